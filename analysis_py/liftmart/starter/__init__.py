"""`liftmart init`: a first config, from the files' own columns."""

import itertools
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from liftmart.config.experiments import MAX_VARIANTS
from liftmart.config.schema import json_schema
from liftmart.errors import InputError
from liftmart.ingest.needs import column_key
from liftmart.starter.survey import Column, Sheet, survey
from liftmart.starter.time_formats import time_formats

_SCHEMA = "liftmart.schema.json"
# Names of a control, the likeliest first.
_CONTROLS = (
    r"(control|ctrl)([\W_\d].*|group)?|.*[\W_]control|対照.*",
    r"placebo|baseline|holdout|original|default|current|existing|old|旧.*",
    r"off|none|no|false|0",
    r"no[ _-].*|a",
)
_MAX_VALUES = 8
_LOOKBACK_WEEKS = range(2, 17)


def init(
    files: Sequence[str | Path], config: str | Path = "liftmart.yml", *, encoding: str = "utf-8"
) -> list[str]:
    """Writes the config and its schema, and returns the guesses that it made."""
    path = Path(config)
    if path.exists():
        raise InputError(
            f"{path} exists already. Name another with --config, and give `liftmart run` the same."
        )
    try:
        "a".encode(encoding)
    except LookupError:
        raise InputError(
            f"--encoding: {encoding!r} is not an encoding. Try shift_jis or cp1252."
        ) from None
    sheets = [survey(str(file), encoding) for file in files]
    ledgers = sorted(
        (sheet for sheet in sheets if sheet.arms),
        key=lambda s: column_key(s.variant.name if s.variant else "") != "variant",
    )
    if not ledgers:
        seen = "; ".join(f"{s.path} has {', '.join(c.name for c in s.columns)}" for s in sheets)
        raise InputError(
            f"No file has a column of variants. Name it variant, group or arm, with at most "
            f"{MAX_VARIANTS} values. {seen}."
        )
    draft = _Draft(ledgers[0], [sheet for sheet in sheets if sheet is not ledgers[0]], path.parent)
    text = draft.text()
    try:
        path.with_name(_SCHEMA).write_text(json_schema())
        path.write_text(text, "utf-8")
    except OSError as error:
        raise InputError(f"{path} can't be written: {error.strerror}.") from None
    return draft.guesses


class _Draft:
    def __init__(self, ledger: Sheet, others: list[Sheet], folder: Path) -> None:
        self.ledger, self.others, self.folder = ledger, others, folder
        self.guesses: list[str] = []
        self.metrics: dict[str, str] = {}

    def text(self) -> str:
        ledger = self.ledger
        keys = {
            "experiment_id": ledger.named("experiment_id"),
            "profile_id": ledger.named("profile_id")
            or next((self._id(s) for s in self.others), None),
            "variant": ledger.variant,
            "assigned_at": ledger.time,
        }
        lines = [
            f"# yaml-language-server: $schema={_SCHEMA}",
            "",
            "timezone: UTC  # of every time that has no offset",
            "",
        ]
        if ledger.time:
            self.guesses.append("Times with no offset are in UTC.")
        lines += [
            "ledger:  # who was assigned to what, and when",
            *self._source(ledger, keys, "  "),
            "",
        ]

        logs = [s for s in self.others if s.time and column_key(s.time.name) != "valid_from"]
        undated = [sheet for sheet in self.others if sheet not in logs]
        for sheet in undated[1:]:
            self.guesses.append(
                f"{sheet.path} is not used: it has no times, and {undated[0].path} is the profiles."
            )
        for sheet in undated[:1]:
            source = self._source(
                sheet, {"profile_id": self._id(sheet), "valid_from": sheet.time}, "  "
            )
            lines += ["profiles:  # what was known of them beforehand", *source, ""]
        if logs:
            lines += [
                "logs:  # what they did",
                *(line for sheet in logs for line in self._log(sheet)),
                "",
            ]

        numbers = [c.name for c in ledger.columns if c.is_number and c not in keys.values()]
        if not logs:
            # Outcomes tend to follow the variant, and what was known beforehand to precede it.
            is_after = itertools.accumulate(c is ledger.variant for c in ledger.columns)
            after = [
                c.name for c in itertools.compress(ledger.columns, is_after) if c.name in numbers
            ]
            self.metrics = {
                name: f"{{column: {_text(name)}}}" for name in (after or numbers)[:_MAX_VALUES]
            }
        unread = [
            f"In {sheet.path}, {column.name} is no metric, since {column.misfit[:40]!r} is not a plain number."
            for sheet in logs or [ledger]
            for column in sheet.columns
            if column.misfit and column not in (sheet.named("profile_id"), sheet.variant)
        ]
        self.guesses += unread
        if not self.metrics:
            raise InputError(
                f"{ledger.path} has no column of numbers to be an outcome. Add one, with yes and no as "
                f"1 and 0, or give a log of events that has a time for each. {' '.join(unread)}".strip()
            )
        lines.append(
            "metrics:  # on a log, each covers the 7 days from assignment. Change that with window: 14d"
        )
        lines += [f"  {_text(name)}: {settings}" for name, settings in self.metrics.items()]
        attributes = [
            c.name for c in ledger.columns if c not in keys.values() and c.name not in self.metrics
        ]
        return "\n".join([*lines, "", "experiments:", *self._experiments(attributes)]) + "\n"

    def _id(self, sheet: Sheet) -> Column:
        """The column that joins a file to the ledger: by the ledger's name for it, or a usual one."""
        own = self.ledger.named("profile_id")
        in_ledger = [
            column_key(c.name)
            for c in ([own] if own else self.ledger.columns)
            if c is own or (c.is_unique and not c.is_time)
        ]
        shared = next((c for c in sheet.columns if column_key(c.name) in in_ledger), None)
        usual = sheet.named("profile_id")
        # Beside a user_id, a plain id numbers the file's own rows.
        if found := usual if shared and column_key(shared.name) == "id" else shared or usual:
            return found
        raise InputError(
            f"{sheet.path} shares no id column with {self.ledger.path}. Name it profile_id in both."
        )

    def _source(self, sheet: Sheet, keys: dict[str, Column | None], indent: str) -> list[str]:
        path = (
            sheet.path
            if Path(sheet.path).is_absolute()
            else os.path.relpath(sheet.path, self.folder)
        )
        lines = [f"path: {_text(path)}"]
        if renames := [
            f"{ours}: {_text(c.name)}" for ours, c in keys.items() if c and c.name.lower() != ours
        ]:
            lines.append(f"columns: {{{', '.join(renames)}}}  # ours: yours")
            self.guesses.append(
                f"In {sheet.path}, {', '.join(rename.replace(':', ' is', 1) for rename in renames)}."
            )
        if sheet.encoding != "utf-8":
            lines.append(f"encoding: {sheet.encoding}")
            self.guesses.append(
                f"{sheet.path} is {sheet.encoding} text. If not, correct its encoding."
            )
        if sheet.time and (formats := time_formats(sheet.time)):
            example = sheet.time.values[0]
            if len(formats) == 1:
                lines.append(f"time_format: {_text(formats[0])}")
                self.guesses.append(f"In {sheet.path}, {example!r} is written as {formats[0]}.")
            else:
                orders = zip(formats, ("day", "month"), strict=True)
                lines += [
                    f"# time_format: {_text(f)}  # if the {part} comes first" for f, part in orders
                ]
                self.guesses.append(
                    f"In {sheet.path}, {example!r} may begin with the day or the month. Set time_format."
                )
        return [indent + line for line in lines]

    def _log(self, sheet: Sheet) -> list[str]:
        stem = (
            re.sub(r"\W+", "_", Path(re.split(r"/?[*?]", sheet.path)[0]).name.split(".")[0]).strip(
                "_"
            )
            or "events"
        )
        name = stem if f"any_{stem}" not in self.metrics else f"{stem}_{len(self.metrics)}"
        keys = {"profile_id": self._id(sheet), "occurred_at": sheet.time}
        keys |= {ours: sheet.named(ours) for ours in ("event_id", "ingested_at")}
        lookback = self._lookback(sheet)
        self.metrics[f"any_{name}"] = f"{{log: {_text(name)}, aggregate: any{lookback}}}"
        self.metrics[f"n_{name}"] = f"{{log: {_text(name)}, aggregate: count{lookback}}}"
        for column in [c for c in sheet.columns if c.is_number and c not in keys.values()][
            :_MAX_VALUES
        ]:
            self.metrics[f"{name}_{column_key(column.name)}"] = (
                f"{{log: {_text(name)}, aggregate: sum, value: {_text(column.name)}{lookback}}}"
            )
        return [
            f"  {_text(name)}:",
            *self._source(sheet, keys, "    "),
            "    # Windows count only from the log's first event to a day before its last, unless you state:",
            "    # complete_from: 2026-01-01",
            "    # complete_until: 2026-03-01",
        ]

    def _lookback(self, log: Sheet) -> str:
        """The setting for as many whole weeks as the log has before the first assignment."""
        first_event, first_assignment = (s.time and s.time.earliest for s in (log, self.ledger))
        if not (first_event and first_assignment):
            return ""
        weeks = min(((first_assignment - first_event).days - 1) // 7, _LOOKBACK_WEEKS[-1])
        if weeks not in _LOOKBACK_WEEKS:
            return ""
        self.guesses.append(
            f"{log.path} reaches back far enough for its metrics to be adjusted by {weeks} weeks of their past."
        )
        return f", lookback: {7 * weeks}d"

    def _experiments(self, attributes: list[str]) -> list[str]:
        primary, *secondary = map(_text, self.metrics)
        lines = []
        for name, variants in self.ledger.arms.items():
            named = (
                v for pattern in _CONTROLS for v in variants if re.fullmatch(pattern, v.lower())
            )
            control = next(named, variants[0])
            self.guesses.append(
                f"In {name or 'the experiment'}, {control} is the control, and the arms were meant to be equal."
            )
            lines += [
                f"  {_text(name or 'experiment')}:",
                f"    control: {_text(control)}",
                f"    # allocation: {{{', '.join(f'{_text(v)}: 1' for v in variants)}}}  # the planned split",
                f"    primary: [{primary}]",
                f"    secondary: [{', '.join(secondary)}]",
            ]
            if self.ledger.time:
                lines += [
                    "    # ends: 2026-02-01  # if it was planned: an end gives narrower intervals",
                    "    # stopping: sequential  # with ends, this decides as soon as the data allow",
                ]
            if attributes:
                lines.append(
                    f"    # covariates: [{', '.join(map(_text, attributes[:5]))}]  # only what was known before assignment"
                )
        self.guesses.append(
            f"{next(iter(self.metrics))} is the primary metric, and higher is better for all."
        )
        return lines


def _text(value: str) -> str:
    return value if re.fullmatch(r"\w[\w./*-]*", value) else json.dumps(value, ensure_ascii=False)
