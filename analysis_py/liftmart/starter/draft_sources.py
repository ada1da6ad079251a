"""Writes the sources of the config, and says what was guessed of them."""

import os
from pathlib import Path

from liftmart.starter import words
from liftmart.starter.columns import Column
from liftmart.starter.files import Files, Log
from liftmart.starter.proposals import Proposal
from liftmart.starter.roles import Table
from liftmart.starter.spelling import Value, flow, indented
from liftmart.starter.times import time_formats

Keys = dict[str, Column | list[Column] | None]


class DraftSources:
    def __init__(self, files: Files, metrics: list[Proposal], folder: Path) -> None:
        self.files, self.ledger, self.metrics, self.folder = files, files.ledger, metrics, folder
        self.guesses: list[str] = []

    def ledger_lines(self) -> list[str]:
        ledger, table, event = self.ledger, self.ledger.table, self.ledger.exposures.event
        if event:
            self.guesses.append(f"The event {event.name} assigns a variant.")
        elif any(log.table is table for log in self.files.logs):
            self.guesses.append(
                f"A profile is assigned at its first row of {table.sheet.name} that has a variant, and "
                "one with no row is not counted. If one event assigns, name it with --exposure."
            )
        if not (ledger.ids or ledger.cluster):
            self.guesses.append(
                f"Each row of {table.sheet.name} is a profile. If one may have several, name its id with --id."
            )
        keys: Keys = {
            "experiment_id": ledger.experiment,
            "profile_id": ledger.ids,
            "variant": ledger.exposures.variant,
            "assigned_at": table.time,
        }
        return self._source(table, keys, " and ".join(ledger.conditions))

    def identities_lines(self) -> list[str]:
        table = self.files.links
        if not (table and table.user and self.files.logs):
            return []
        keys: Keys = {
            "profile_id": table.anonymous,
            "alias_id": table.user,
            "linked_at": table.time,
        }
        self.guesses.append(
            f"A row of {table.sheet.name} that has both {table.user.name} and "
            f"{' or '.join(column.name for column in table.anonymous)} links them."
        )
        return self._source(table, keys, is_told=False)

    def profiles_lines(self) -> list[str]:
        table = self.files.profiles
        return (
            self._source(table, {"profile_id": table.ids, "valid_from": table.time})
            if table
            else []
        )

    def log_lines(self, log: Log) -> list[str]:
        table = log.table
        keys: Keys = {
            "profile_id": log.ids,
            "occurred_at": table.time,
            "event_id": table.event_id,
            "ingested_at": table.arrival,
        }
        conditions = self.ledger.log_conditions if table is self.ledger.table else {}
        lines = self._source(table, keys, " and ".join(conditions))
        if table.layout.lateness and not table.arrival:
            lines.append(
                f"lateness: {table.layout.lateness}  # how long {table.layout.vendor} takes late events"
            )
        lines += [
            "# Windows count only from the log's first event until a little before its last, unless you state:",
            "# complete_from: 2026-01-01",
            "# complete_until: 2026-03-01",
        ]
        for currency in table.sheet.fields(["currency"])[:1]:
            summed = [p.settings.get("value", "") for p in self.metrics if p.source is log]
            if currency.cells.n_distinct > 1 and any(s and "usd" not in s.lower() for s in summed):
                self.guesses.append(
                    f"{currency.name} has several currencies, and amounts are added as they are. Convert them first."
                )
        return [f"{flow(log.name)}:", *indented(lines)]

    def _source(self, table: Table, keys: Keys, where: str = "", is_told: bool = True) -> list[str]:
        given, options = table.sheet.path, self.ledger.options
        path = (
            given
            if Path(given).is_absolute() or given[0] == "~"
            else os.path.relpath(given, self.folder)
        )
        lines = [f"path: {flow(path)}"]
        if table.sheet.tab:
            lines.append(f"sheet: {flow(table.sheet.tab)}")
        if table.layout.vendor:
            self.guesses.append(f"{given} is an export from {table.layout.vendor}.")
        if where:
            lines.append(f"where: {flow(where)}")
        renames: dict[str, Value] = {}
        for ours, found in keys.items():
            names = [found.name] if isinstance(found, Column) else [c.name for c in found or []]
            if names and [name.lower() for name in names] != [ours]:
                renames[ours] = names if len(names) > 1 else names[0]
        if renames:
            lines.append(f"columns: {flow(renames)}  # ours: yours")
        if renames and is_told:
            told = (
                f"{k} is {v if isinstance(v, str) else ' or else '.join(map(str, v))}"
                for k, v in renames.items()
            )
            self.guesses.append(f"In {table.sheet.name}, {', '.join(told)}.")
        if options.encoding != "utf-8":
            lines.append(f"encoding: {flow(options.encoding)}")
            self.guesses.append(
                f"{given} is {options.encoding} text. If not, correct its encoding."
            )
        return lines + self._times(table)

    def _times(self, table: Table) -> list[str]:
        time, path = table.time, table.sheet.name
        if not time:
            return []
        lines = (
            [f"timezone: UTC  # as {table.layout.vendor} writes its times"]
            if table.layout.vendor
            else []
        )
        if not lines:
            self.guesses.append("Times with no offset are in UTC.")
        if words.fits(time.leaf, words.ARRIVAL):
            self.guesses.append(
                f"In {path}, {time.name} seems to be when a row was loaded. If another column says "
                "when it happened, name it with --time."
            )
        formats, example = time_formats(time), next(iter(time.cells.values), "")
        if len(formats) == 1:
            lines.append(f"time_format: {flow(formats[0])}")
            self.guesses.append(f"In {path}, {example!r} is written as {formats[0]}.")
        elif formats:
            orders = zip(formats, ("day", "month"), strict=True)
            lines += [
                f"# time_format: {flow(f)}  # if the {part} comes first" for f, part in orders
            ]
            self.guesses.append(
                f"In {path}, {example!r} may begin with the day or the month. Set time_format."
            )
        elif not time.is_time:
            self.guesses.append(f"In {path}, {example!r} is no usual time. Set time_format.")
        return lines
