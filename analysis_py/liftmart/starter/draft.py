"""Writes the config's text, and says what was guessed."""

import os
from pathlib import Path

from liftmart.starter import words
from liftmart.starter.columns import Column
from liftmart.starter.files import Files, Log
from liftmart.starter.proposals import Proposal
from liftmart.starter.roles import Table
from liftmart.starter.spelling import Value, column_sql, flow
from liftmart.starter.times import time_formats
from liftmart.starter.variants import likeliest_control

SCHEMA = "liftmart.schema.json"

Keys = dict[str, Column | list[Column] | None]


class Draft:
    def __init__(self, files: Files, chosen: dict[str, list[Proposal]], folder: Path) -> None:
        self.files, self.ledger, self.chosen, self.folder = files, files.ledger, chosen, folder
        self.guesses: list[str] = []
        self.metrics = list(dict.fromkeys(p for listed in chosen.values() for p in listed))

    def text(self, proposals: list[Proposal]) -> str:
        formulas = " ".join(p.settings.get("formula", "") for p in self.metrics).split()
        used = [p for p in proposals if p in self.metrics or p.name in formulas]
        sections = {
            "ledger:  # who was assigned to what, and when": self._ledger(),
            "identities:  # two ids that are one person": self._identities(),
            "profiles:  # what was known of them beforehand": self._profiles(),
            "logs:  # what they did": [line for log in self.files.logs for line in self._log(log)],
            "metrics:  # on a log, each covers the 7 days from assignment. Change that with window: 14d": [
                f"{flow(p.name)}: {flow(p.settings)}" for p in used
            ],
            "experiments:": [line for name in self.chosen for line in self._experiment(name)],
        }
        lower = [p.name for p in used if "better" in p.settings]
        self.guesses.append(
            f"Lower is better for {', '.join(lower)}, and higher for the other metrics."
            if lower
            else "Higher is better for every metric."
        )
        lines = [f"# yaml-language-server: $schema={SCHEMA}", ""]
        lines.append("timezone: UTC  # of every time that has no offset")
        for heading, body in sections.items():
            lines += ["", heading, *_indented(body)] if body else []
        return "\n".join(lines) + "\n"

    def _ledger(self) -> list[str]:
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

    def _identities(self) -> list[str]:
        table = self.files.links
        if not (table and table.user and self.files.logs):
            return []
        keys: Keys = {
            "profile_id": table.anonymous,
            "alias_id": table.user,
            "linked_at": table.time,
        }
        anonymous = " or ".join(f"{column_sql(column)} is not null" for column in table.anonymous)
        anonymous = f"({anonymous})" if len(table.anonymous) > 1 else anonymous
        self.guesses.append(
            f"A row of {table.sheet.name} that has both {table.user.name} and "
            f"{' or '.join(column.name for column in table.anonymous)} links them."
        )
        where = f"{column_sql(table.user)} is not null and {anonymous}"
        return self._source(table, keys, where, is_told=False)

    def _profiles(self) -> list[str]:
        table = self.files.profiles
        return (
            self._source(table, {"profile_id": table.ids, "valid_from": table.time})
            if table
            else []
        )

    def _log(self, log: Log) -> list[str]:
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
        return [f"{flow(log.name)}:", *_indented(lines)]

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

    def _experiment(self, name: str) -> list[str]:
        ledger, (primary, *secondary) = self.ledger, self.chosen[name]
        control = ledger.control(name)
        is_stated = control.lower() == (ledger.options.control or "").lower()
        doubt = (
            ""
            if is_stated or likeliest_control([control])
            else " only because it sorts first (see --control)"
        )
        self.guesses.append(
            f"In {name}, {control} is the control{doubt}, and {primary.name} is the primary metric."
        )
        lines = [
            f"control: {flow(control)}",
            self._allocation(name),
            f"primary: {flow([primary.name])}",
        ]
        if secondary:
            lines.append(f"secondary: {flow([p.name for p in secondary])}")
        if ledger.cluster:
            lines.append(f"cluster: {flow(ledger.cluster.name)}  # what was randomised")
            self.guesses.append(
                f"Rows that share a {ledger.cluster.name} share a variant, so that is what was randomised."
            )
        if ledger.table.time:
            lines += [
                "# ends: 2026-02-01  # if it was planned: an end gives narrower intervals",
                "# stopping: sequential  # with ends, this decides as soon as the data allow",
            ]
        elif self.files.logs:
            lines.append("# starts: 2026-01-01  # when everyone was assigned")
            self.guesses.append(
                f"{ledger.table.sheet.name} has no times. Set starts, or name their column with --time."
            )
        if known := self._known_beforehand():
            lines.append(
                f"# covariates: {flow(known[:5])}  # only what was known before assignment"
            )
        return [f"{flow(name)}:", *_indented(lines)]

    def _allocation(self, name: str) -> str:
        """Unless stated, a comment: a split that was copied from the data could never fail its check."""
        sizes, stated = self.ledger.arms[name], self.ledger.options.allocation
        if stated.keys() == sizes.keys():
            return f"allocation: {flow({variant: f'{weight:g}' for variant, weight in stated.items()})}"
        shares = {
            variant: str(max(1, round(100 * n / sum(sizes.values()))))
            for variant, n in sizes.items()
        }
        even = sum(sizes.values()) / len(sizes)
        if any(abs(n - even) > max(3 * even**0.5, 0.05 * even) for n in sizes.values()):
            self.guesses.append(
                f"{name} is split {' to '.join(shares.values())}. If that was planned, state it as "
                "allocation, or with --allocation. Until then, a run calls it a sample ratio mismatch."
            )
        else:
            shares = dict.fromkeys(sizes, "1")
            self.guesses.append("The arms were meant to be equal.")
        return f"# allocation: {flow(shares)}  # the planned split"

    def _known_beforehand(self) -> list[str]:
        table = self.ledger.table
        if table.events:
            return []
        used = {value for p in self.metrics for value in p.settings.values()}
        return [
            column.name
            for column in table.sheet.columns
            if column not in self.ledger.keys
            and column.name not in used
            and not words.fits(column.leaf, words.ID, words.UPTAKE, *words.GOALS)
        ]


def _indented(lines: list[str]) -> list[str]:
    return ["  " + line for line in lines]
