"""Builds in a copy of the warehouse file and swaps it in, so readers see old marts or new."""

import fcntl
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import duckdb

from liftmart.errors import WarehouseError

WAIT_SECONDS = 60.0


@dataclass(frozen=True)
class Workspace:
    """A private copy of the warehouse, in a scratch folder."""

    database: Path
    home: Path  # for what outlasts the run
    _published: Path
    _original: BinaryIO | None
    _state_at_start: tuple[object, ...]

    def previous(self) -> Path | None:
        """An untouched copy of what was last published. Opening the original would drop its lock."""
        copy = self.database.with_name("previous")
        if self._original and not copy.exists():
            _copy(self._original, copy)
        return copy if self._original else None

    def publish(self) -> None:
        with duckdb.connect(self.database) as connection:
            connection.execute("checkpoint")
        with self.database.open("rb") as finished:
            os.fsync(finished.fileno())
        if _state(self._published) != self._state_at_start:
            raise WarehouseError(f"{self._published} changed during the run, so it was left alone.")
        self.database.replace(self._published)


@contextmanager
def working_copy(published: Path) -> Iterator[Workspace]:
    """Nothing changes for readers unless the block calls `publish`."""
    published = published.resolve()
    scratch = published.parent / ".liftmart" / f"building-{published.name}"
    # The same file name keeps DuckDB's catalog name, which stored views refer to.
    working, original = scratch / published.name, None
    with exclusively(published), ExitStack() as stack:
        shutil.rmtree(scratch, ignore_errors=True)
        scratch.mkdir(mode=0o700)
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        if published.exists():
            original = stack.enter_context(_held_against_writers(published))
            _copy(original, working)
            shutil.copymode(published, working)
        yield Workspace(working, scratch.parent, published, original, _state(published))


def _copy(original: BinaryIO, destination: Path) -> None:
    original.seek(0)
    with destination.open("wb") as copy:
        shutil.copyfileobj(original, copy)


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
