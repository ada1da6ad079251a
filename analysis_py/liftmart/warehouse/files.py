"""Builds in a copy of the warehouse file and swaps it in, so readers see old marts or new."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from liftmart.errors import WarehouseError
from liftmart.warehouse import duckdb_storage
from liftmart.warehouse.tables import literal

WAIT_SECONDS = 60.0
_LOCKED = "Could not set lock", "already open in"  # as DuckDB says it on Unix, and on Windows


@dataclass(frozen=True)
class WorkingCopy:
    file: Path
    _published: Path
    _state_at_start: tuple[object, ...]
    _hold: ExitStack  # keeps writers out of the published file

    def compact(self) -> None:
        self._checkpoint()
        duckdb_storage.compact(self.file)

    def publish(self) -> None:
        self._checkpoint()
        duckdb_storage.make_portable(self.file)
        with self.file.open("r+b") as finished:
            os.fsync(finished.fileno())
        _wait_for(self._swap, f"{self._published} can't be replaced. Close whatever has it open.")

    def _checkpoint(self) -> None:
        with duckdb.connect(self.file) as connection:
            connection.execute("checkpoint")

    def _swap(self) -> bool:
        if _state(self._published) != self._state_at_start:
            raise WarehouseError(f"{self._published} changed during the run, so it was left alone.")
        try:
            swap_in(self.file, self._published)
        except PermissionError:
            # Windows replaces no file that is open. Elsewhere, letting go first would let a writer in.
            self._hold.close()
            return False
        return True


def swap_in(new: Path, old: Path) -> None:
    """Replaces a file at once, and keeps who may read it as far as this user is allowed to."""
    if old.exists():
        if hasattr(os, "chown"):  # on Windows, the folder says who may read a new file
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
        # On Windows, a file would take a private folder's permissions along when it is published.
        scratch.mkdir(mode=0o777 if os.name == "nt" else 0o700)
        try:
            yield scratch
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def working_copy(
    published: Path, scratch: Path, builds_users_models: bool = False
) -> Iterator[WorkingCopy]:
    """Nothing changes for readers unless the block calls `publish`."""
    published = published.resolve()
    # The same file name keeps DuckDB's catalog name, which stored views refer to.
    working = scratch / published.name
    with ExitStack() as hold:
        if published.exists():
            hold.enter_context(_held_against_writers(published))
            # On Unix, closing any handle of a file drops this process's lock, so this one stays open.
            original = hold.enter_context(published.open("rb"))
            with working.open("wb") as copy:
                shutil.copyfileobj(original, copy, 2**22)
        elif not builds_users_models:  # whose types may need a later storage version
            duckdb_storage.create(working)
        yield WorkingCopy(working, published, _state(published), hold)


@contextmanager
def exclusively(path: Path) -> Iterator[None]:
    """Takes turns with any other liftmart process that writes this file."""
    home = path.parent / ".liftmart"
    try:
        home.mkdir(exist_ok=True)
        (home / ".gitignore").write_bytes(b"*\n")
        with FileLock(home / f"{path.name}.lock", timeout=WAIT_SECONDS):
            yield
    except Timeout:
        raise _gave_up(f"Another run is writing {path}.") from None
    except (OSError, duckdb.Error) as error:
        raise WarehouseError(f"{path} can't be written: {error}") from error


@contextmanager
def _held_against_writers(published: Path) -> Iterator[None]:
    """Reads the file, so that DuckDB refuses writers. Work written under a swap would be lost."""
    busy = f"{published} is open for writing elsewhere. Close it there, or open it read-only."

    def attach(options: str = "") -> bool:
        try:
            connection.execute(f"attach {literal(published)} as published {options}")
        except duckdb.ResourceInUseException:  # by this very process, so waiting would not help
            raise WarehouseError(busy) from None
        except duckdb.IOException as error:
            if not any(words in str(error) for words in _LOCKED):
                raise
            return False
        return True

    with duckdb.connect() as connection:
        _wait_for(lambda: attach("(read_only)"), busy)
        if _log_of(published).exists():
            # A writer died. Opening the file folds its log in, so that the copy has its work.
            connection.execute("detach published")
            _wait_for(attach, busy)
            connection.execute("checkpoint published; detach published")
            _wait_for(lambda: attach("(read_only)"), busy)
        yield


def _wait_for(succeeds: Callable[[], bool], busy: str) -> None:
    deadline = time.monotonic() + WAIT_SECONDS
    while not succeeds():
        if time.monotonic() > deadline:
            raise _gave_up(busy)
        time.sleep(0.2)


def _gave_up(busy: str) -> WarehouseError:
    return WarehouseError(f"{busy} Gave up after {WAIT_SECONDS:g} seconds.")


def _log_of(published: Path) -> Path:
    return published.with_name(published.name + ".wal")


def _state(published: Path) -> tuple[object, ...]:
    if not published.exists():
        return ()
    status = published.stat()
    return status.st_ino, status.st_mtime_ns, _log_of(published).exists()
