"""Settles what each file is for."""

import re
from dataclasses import dataclass, field, replace

from liftmart.errors import InputError
from liftmart.starter import words
from liftmart.starter.columns import Column
from liftmart.starter.ledger import Ledger
from liftmart.starter.roles import Event, Table


@dataclass(frozen=True, eq=False)
class Log:
    name: str
    table: Table
    ids: list[Column]


@dataclass
class Files:
    ledger: Ledger
    links: Table | None
    profiles: Table | None = None
    logs: list[Log] = field(default_factory=list)

    def actions(self, table: Table) -> list[Event]:
        """Its events, but for those that assign and those that the tracker sends by itself."""
        layout, exposure = table.layout, self.ledger.exposures.event
        names = [*layout.housekeeping, *(e.event for e in layout.exposures)]
        skipped = {*map(words.plain, names), words.plain(exposure.name) if exposure else ""}
        return [
            event
            for event in table.events
            if words.plain(event.name) not in skipped and not words.fits(event.name, words.EXPOSURE)
        ]


def sort_files(ledger: Ledger, others: list[Table]) -> Files:
    own = ledger.table
    linking = max([own, *others], key=lambda table: table.n_links)
    files = Files(ledger, linking if linking.n_links else None)
    others = [replace(t, time=None) if _lists_people(t) and t is not linking else t for t in others]
    dated = [t for t in others if t.time and words.plain(t.time.name) != "valid_from"]
    undated = [table for table in others if table not in dated]
    for table in undated:
        if table.events and table.user and not table.user.is_unique:
            raise _no_times(table)
    undated = [table for table in undated if table is not files.links]
    files.profiles = next(iter(undated), None)
    ledger.guesses += [
        f"{table.sheet.name} is not used: it has no times, and {undated[0].sheet.name} is the profiles."
        for table in undated[1:]
    ]
    logs = [t for t in dated if files.actions(t) or not (t.events or _only_links(t))]
    if ledger.is_log and (files.actions(own) if own.events else not logs):
        if own.time and ledger.ids:
            logs.insert(0, own)
        elif own.events:
            raise _no_times(own) if ledger.ids else _no_ids(own)
    elif len(own.events) > 1 and not ledger.ids and not _holds_outcomes(own):
        raise _no_ids(own)
    for table in logs:
        files.logs.append(Log(_name(table, files.logs), table, _ids_of(table, files)))
    if ledger.is_log and not (logs or own.events):
        # With no times there are no windows, so rows are measured, and errors allow for whose they are.
        ledger.cluster, ledger.ids = ledger.cluster or ledger.ids[0], []
    return files


def _holds_outcomes(table: Table) -> bool:
    return not table.time and any(column.is_number for column in table.sheet.columns)


def _lists_people(table: Table) -> bool:
    """A table of customers often has a date, such as of their signing up, and is no log for that."""
    if not table.time or words.plain(table.time.name) == "valid_from":
        return False
    is_named_so = words.fits(table.sheet.stem, words.PEOPLE)
    return is_named_so and table.ids[0].cells.n_distinct == table.sheet.n_rows


def _only_links(table: Table) -> bool:
    return bool(table.n_links) and words.fits(table.sheet.stem, words.LINKS)


def _ids_of(table: Table, files: Files) -> list[Column]:
    """The user id comes first, since links lead from it to each device, and do not chain."""
    if table.user and table.user.cells.n_filled == table.sheet.n_rows and table is files.links:
        return [table.user]
    ledger = files.ledger
    is_by_device = bool(ledger.ids) and ledger.ids[0] in ledger.table.anonymous
    if is_by_device and table is not files.links:  # its own pairs of ids may not be among the links
        return [*table.anonymous, *filter(None, [table.user])]
    return table.ids


def _name(table: Table, taken: list[Log]) -> str:
    name = re.sub(r"\W+", "_", table.sheet.stem).strip("_").removeprefix("liftmart_")
    if not name or (table.layout.vendor and len(table.events) > 1):
        name = "events"
    is_taken = any(log.name.lower() == name.lower() for log in taken)
    return f"{name}_{len(taken) + 1}" if is_taken else name


def _no_times(table: Table) -> InputError:
    return InputError(
        f"{table.sheet.name} has events, but no column of times that init can tell. Name it with "
        f"--time. {table.sheet.contents}"
    )


def _no_ids(table: Table) -> InputError:
    return InputError(
        f"{table.sheet.name} has events, but no column of ids that init can tell. Name it with "
        f"--id. {table.sheet.contents}"
    )
