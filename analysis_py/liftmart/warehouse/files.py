"""Builds in a copy of the warehouse file and swaps it in, so readers see old marts or new."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import duckdb

from liftmart.errors import WarehouseError

WAIT_SECONDS = 60.0


@dataclass(frozen=True)
class WorkingCopy:
    file: Path
    _published: Path
    _state_at_start: tuple[object, ...]

    def compact(self) -> None:
        """Deleted rows linger in a file's free blocks, so only a new file is rid of them."""
        used = self.file.rename(self.file.with_name("liftmart_used.db"))
        with duckdb.connect(self.file) as connection:
            name = connection.sql("select current_database()").fetchall()[0][0].replace('"', '""')
            path = str(used).replace("'", "''")
            connection.execute(f"attach '{path}' as liftmart_used (read_only)")
            connection.execute(f'copy from database liftmart_used to "{name}"')
        used.unlink()

    def publish(self) -> None:
        with duckdb.connect(self.file) as connection:
            connection.execute("checkpoint")
        with self.file.open("rb") as finished:
            os.fsync(finished.fileno())
        if _state(self._published) != self._state_at_start:
            raise WarehouseError(f"{self._published} changed during the run, so it was left alone.")
        swap_in(self.file, self._published)


def swap_in(new: Path, old: Path) -> None:
    """Replaces a file at once, and keeps who may read it as far as this user is allowed to."""
    if old.exists():
        status = old.stat()
        for owner in (-1, status.st_gid), (status.st_uid, -1):
            with suppress(PermissionError):
                os.chown(new, *owner)
        shutil.copystat(old, new)  # with any access control list
        os.utime(new)
    new.replace(old)


@contextmanager
def scratch_folder(warehouse: Path) -> Iterator[Path]:
    """A private, empty folder, for as long as it is this process's turn."""
    scratch = warehouse.parent / ".liftmart" / f"building-{warehouse.name}"
    with exclusively(warehouse):
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(mode=0o700)
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def working_copy(published: Path, scratch: Path) -> Iterator[WorkingCopy]:
    """Nothing changes for readers unless the block calls `publish`."""
    published = published.resolve()
    # The same file name keeps DuckDB's catalog name, which stored views refer to.
    working = scratch / published.name
    with ExitStack() as stack:
        if published.exists():
            # Opening the file again, and closing it, would drop the lock.
            original = stack.enter_context(_held_against_writers(published))
            with working.open("wb") as copy:
                shutil.copyfileobj(original, copy, 2**22)
        yield WorkingCopy(working, published, _state(published))


@contextmanager
def exclusively(path: Path) -> Iterator[None]:
    """Takes turns with any other liftmart process that writes this file."""
    home = path.parent / ".liftmart"
    try:
        home.mkdir(exist_ok=True)
        (home / ".gitignore").write_text("*\n")
        with (home / f"{path.name}.lock").open("wb") as turn:
            _wait_for(turn, fcntl.LOCK_EX, f"Another run is writing {path}.", whole=True)
            yield
    except (OSError, duckdb.Error) as error:
        raise WarehouseError(f"{path} can't be written: {error}") from error


@contextmanager
def _held_against_writers(published: Path) -> Iterator[BinaryIO]:
    """Takes the lock that a DuckDB reader takes. Work written under a swap would be lost."""
    busy = f"{published} is open for writing elsewhere. Close it there, or open it read-only."
    _refuse_own_writer(published, busy)
    with published.open("rb") as file:
        _wait_for(file, fcntl.LOCK_SH, busy)
    if _log_of(published).exists():
        # A writer died. Opening the file folds its log in, so that the copy has its work.
        duckdb.connect(published).close()
    with published.open("rb") as file:
        _wait_for(file, fcntl.LOCK_SH, busy)
        yield file


def _refuse_own_writer(published: Path, busy: str) -> None:
    """File locks do not apply within a process, but DuckDB knows its own connections."""
    try:
        duckdb.connect(published, read_only=True).close()
    except duckdb.ConnectionException:
        raise WarehouseError(busy) from None
    except duckdb.IOException as error:
        if "lock" not in str(error):
            raise


def _wait_for(file: BinaryIO, mode: int, busy: str, whole: bool = False) -> None:
    lock = fcntl.flock if whole else fcntl.lockf
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            lock(file, mode | fcntl.LOCK_NB)
            return
        except (BlockingIOError, PermissionError):
            if time.monotonic() > deadline:
                raise WarehouseError(f"{busy} Gave up after {WAIT_SECONDS:g} seconds.") from None
            time.sleep(0.2)


def _log_of(published: Path) -> Path:
    return published.with_name(published.name + ".wal")


def _state(published: Path) -> tuple[object, ...]:
    if not published.exists():
        return ()
    status = published.stat()
    return status.st_ino, status.st_mtime_ns, _log_of(published).exists()
