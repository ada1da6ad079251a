"""The tables that gain rows with each run."""

from collections.abc import Sequence

import polars as pl

from liftmart.config import Config
from liftmart.errors import GuardError, LiftmartError
from liftmart.runs.journal import Journal
from liftmart.runs.redaction import Redactor
from liftmart.runs.store import Store


class History:
    def __init__(self, store: Store, journal: Journal, config: Config) -> None:
        self._store, self._journal, self._redacted = store, journal, Redactor(config)

    def add_checks(self, checks: pl.DataFrame, errors: Sequence[LiftmartError]) -> None:
        """The run's own, and those of the guard that stopped anything."""
        entry, table = self._journal.entry, self._store.warehouse.published["check_history"]
        failed = (
            check for error in errors if isinstance(error, GuardError) for check in error.checks
        )
        stops = [vars(check) | {"run_id": entry.run_id, "as_of": entry.as_of} for check in failed]
        rows = pl.concat([table.frame(checks), table.frame(stops)])
        self._store.append("check_history", self._with_redacted(rows, "message"))
        # A downstream model may read these, so they are there from the first run.
        self._store.append("step_history", [])
        self._store.append("run_history", [])

    def close(self, failure: LiftmartError | None, has_published: bool) -> None:
        """Writes the run's own row, after any of runs that never could."""
        if failure:
            self._journal.close(
                "partial" if has_published else "failed",
                failure.exit_code,
                self._redacted(str(failure)),
            )
        else:
            self._journal.close("published", 0, None)
        self._journal.entry.bytes_scanned = self._store.warehouse.bytes_scanned()
        known = set(self._store.warehouse.read_published("run_history")["run_id"])
        entries = sorted(
            (e for e in self._journal.unpublished() if e.run_id not in known),
            key=lambda e: e.started_at,
        )
        with self._store.warehouse.transaction():
            self._store.append("step_history", list(self._journal.steps()))
            self._store.append("run_history", [entry.model_dump() for entry in entries])

    def redact_stored(self) -> None:
        """For rows of releases that stored messages whole."""
        with self._store.warehouse.transaction():
            for table, column in {"run_history": "error", "check_history": "message"}.items():
                rows = self._store.warehouse.read_published(table)
                if not (redacted := self._with_redacted(rows, column)).equals(rows):
                    self._store.write(table, redacted)

    def _with_redacted(self, rows: pl.DataFrame, column: str) -> pl.DataFrame:
        changes = {
            text: new
            for text in rows[column].drop_nulls().unique()
            if (new := self._redacted(text)) != text
        }
        return rows.with_columns(pl.col(column).replace(changes)) if changes else rows
