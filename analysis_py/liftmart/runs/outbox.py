"""What has yet to be told. A line leaves only once its channel has taken it."""

import json
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from liftmart.config import read_config
from liftmart.config.reader import read_channels
from liftmart.errors import InputError, LiftmartError
from liftmart.runs.delivery import deliver
from liftmart.runs.redaction import Redactor
from liftmart.runs.store import Store

_TABLE = "liftmart_outbox"


class Outbox:
    """It is kept in the warehouse. A run that can't write there leaves its line in a file, for the next."""

    def __init__(self, config: Path, progress: Callable[[str], None]) -> None:
        self._config, self._progress = config, progress
        self._file = config.parent / ".liftmart" / f"unsent-{config.name}.json"
        self._lines: dict[str, list[str]] = {}
        self.undelivered: list[str] = []  # the channels that were not reached

    def open(self, store: Store, channels: Iterable[str]) -> None:
        self._lines = {channel: [] for channel in channels}
        stored = store.warehouse.read_published(_TABLE).to_dicts() if self._lines else []
        for row in sorted(stored, key=lambda row: row["row_order"]):
            self._lines.get(row["channel"], []).append(row["line"])
        self._take_file()

    def add(self, lines: Iterable[str]) -> None:
        for line in lines:
            for waiting in self._lines.values():
                waiting.append(line)

    def add_stop(self, error: Exception) -> None:
        """Without any value that it quotes from the data."""
        settings = None
        with suppress(InputError):
            settings = read_config(self._config) if self._lines else None
        cause = (
            str(error)
            if isinstance(error, LiftmartError)
            else f"It failed with {type(error).__name__}."
        )
        self.add([f"A run of {self._config.name} stopped. {Redactor(settings)(cause)}"])

    def send(self) -> None:
        for channel, lines in self._lines.items():
            if lines and (cause := deliver(channel, lines)):
                self.undelivered.append(channel)
                self._progress(f"Nothing was sent to {channel}: {cause}. The next run tries again.")
            else:
                lines.clear()

    def save(self, store: Store) -> None:
        waiting = [(channel, line) for channel, lines in self._lines.items() for line in lines]
        if self._lines:
            rows = [
                {"channel": c, "line": line, "row_order": n}
                for n, (c, line) in enumerate(waiting, 1)
            ]
            store.write(_TABLE, rows)

    def forget_file(self) -> None:
        """Once what it held is published or sent."""
        if self._lines:
            self._file.unlink(missing_ok=True)

    def tell_of_failure(self, error: Exception) -> None:
        """Of a run that could not go on to publish."""
        self._lines = {channel.url_from_env: [] for channel in read_channels(self._config)}
        self._take_file()
        self.add_stop(error)
        self.send()
        with suppress(OSError):  # the error that is on its way says more
            if any(self._lines.values()):
                self._file.parent.mkdir(exist_ok=True)
                self._file.write_text(json.dumps(self._lines), "utf-8")
            else:
                self.forget_file()

    def _take_file(self) -> None:
        with suppress(OSError, ValueError):
            for channel, lines in json.loads(self._file.read_bytes()).items():
                self._lines.get(channel, []).extend(lines)
