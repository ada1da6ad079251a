"""A run's own account of itself. It is kept on disk until it is published, so none goes missing."""

import time
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from pydantic import BaseModel, ValidationError

from liftmart.warehouse import Row


class Entry(BaseModel):
    """A row of run_history. Until the run ends, it reads as it should if the run is killed."""

    run_id: str
    started_at: datetime
    as_of: datetime
    only: str | None
    liftmart_version: str
    status: str = "interrupted"
    exit_code: int | None = None
    error: str | None = None
    seconds: float | None = None
    bytes_scanned: int | None = None


class Journal:
    def __init__(
        self, folder: Path, as_of: datetime, only: str | None, progress: Callable[[str], None]
    ) -> None:
        self.entry = Entry(
            run_id=uuid.uuid4().hex[:12],
            started_at=datetime.now(UTC).replace(tzinfo=None),
            as_of=as_of.replace(tzinfo=None),
            only=only,
            liftmart_version=version("liftmart"),
        )
        self._folder, self._progress = folder, progress
        self._steps: list[tuple[str, float]] = []
        self._started = time.monotonic()
        folder.mkdir(exist_ok=True)
        self._files = [*folder.glob("*.json"), folder / f"{self.entry.run_id}.json"]
        self._files[-1].write_text(self.entry.model_dump_json(), "utf-8")

    def step(self, name: str) -> None:
        self._steps.append((name, time.monotonic()))
        self._progress(name)

    def close(self, status: str, exit_code: int, error: str | None) -> None:
        self.entry.status, self.entry.exit_code, self.entry.error = status, exit_code, error
        self.entry.seconds = time.monotonic() - self._started

    def steps(self) -> Iterator[Row]:
        ends = [started for _, started in self._steps[1:]] + [time.monotonic()]
        for position, ((step, started), ended) in enumerate(
            zip(self._steps, ends, strict=True), start=1
        ):
            yield {
                "run_id": self.entry.run_id,
                "position": position,
                "step": step,
                "seconds": ended - started,
            }

    def unpublished(self) -> Iterator[Entry]:
        for file in self._files[:-1]:
            try:
                yield Entry.model_validate_json(file.read_bytes())
            except ValidationError:
                continue  # the run died before it could say who it was
        yield self.entry

    def forget(self) -> None:
        for file in self._files:
            file.unlink(missing_ok=True)
