"""Finds the file, the rows and the column that say who got which variant."""

from dataclasses import dataclass

from liftmart.errors import InputError, suggest
from liftmart.starter import variants, words
from liftmart.starter.columns import Column
from liftmart.starter.options import Options
from liftmart.starter.roles import Event, Table

_OF_A_VENDOR = 100  # the evidence of a field that the vendor's manual names


@dataclass(frozen=True)
class Exposures:
    table: Table
    event: Event | None  # without one, every row that has a variant
    variant: Column

    @property
    def sql(self) -> str:
        return f"{self.event.sql if self.event else 'true'} and {self.variant.sql} is not null"

    def vendor_fields(self, role: str) -> list[Column]:
        return _vendor_fields(self.table, self.event, role)


def find_exposures(tables: list[Table], options: Options) -> Exposures:
    found = [
        (table, event, candidates)
        for table in tables
        for event, candidates in [_best_rows(table, options)]
        if candidates
    ]
    if not found:
        raise InputError(_refusal(tables, options))
    # A log may repeat the variant, but only the ledger has those who did nothing.
    table, event, candidates = max(found, key=lambda f: (f[2][0].evidence, _n_people(f[0])))
    variant = variants.choose(table, candidates, event.sql if event else "true")
    carriers = [] if event else _carriers(table, variant)
    is_one_of_many = len(carriers) == 1 and len(table.events) > 1
    return Exposures(table, carriers[0] if is_one_of_many else event, variant)


def _best_rows(table: Table, options: Options) -> tuple[Event | None, list[variants.Candidate]]:
    for event in _exposure_events(table, options):
        where = event.sql if event else "true"
        if options.variant:
            sure = list(table.sheet.all_named([options.variant]))
            sure = [column for column, n in table.sheet.count(sure, where).items() if n]
        else:
            sure = _vendor_fields(table, event, "variant")
        if sure:
            return event, [variants.Candidate(sure[0], _OF_A_VENDOR)]
        if not options.variant:
            found = variants.candidates(table, where)
            # Of the many columns of a raw export, some will look a little like a variant.
            least = 2 if table.layout.vendor else 1
            if found := [candidate for candidate in found if candidate.evidence >= least]:
                return event, found
    return None, []


def _exposure_events(table: Table, options: Options) -> list[Event | None]:
    """Those to try, in order. None is all the rows."""
    names = [options.exposure] if options.exposure else [e.event for e in table.layout.exposures]
    named = [e for name in names for e in table.events if words.plain(e.name) == words.plain(name)]
    if options.exposure:
        return list(named)
    usual = [e for e in table.events if words.fits(e.name, words.EXPOSURE) and e not in named]
    return [*named, *usual, None]


def _vendor_fields(table: Table, event: Event | None, role: str) -> list[Column]:
    """Those that the event fills, the fullest first."""
    if not event:
        return []
    names = [
        name
        for exposure in table.layout.exposures
        if words.plain(exposure.event) == words.plain(event.name)
        for name in getattr(exposure, role)
    ]
    counts = table.sheet.count(list(dict.fromkeys(table.sheet.fields(names))), event.sql)
    return sorted(filter(counts.get, counts), key=lambda column: -counts[column])


def _carriers(table: Table, variant: Column) -> list[Event]:
    tests = (f"bool_or({event.sql})" for event in table.events)
    [(_, *carries)] = table.sheet.rows(
        ", ".join(["count(*)", *tests]), f"{variant.sql} is not null"
    )
    return [event for event, does in zip(table.events, carries, strict=True) if does]


def _n_people(table: Table) -> tuple[int, int]:
    return max((c.cells.n_distinct for c in table.ids), default=0), -table.sheet.n_rows


def _refusal(tables: list[Table], options: Options) -> str:
    events = [event.name for table in tables for event in table.events]
    seen = " ".join(table.sheet.contents for table in tables)
    if options.exposure and not events:
        return f"--exposure names an event, so name the column of events with --event. {seen}"
    if options.exposure and words.plain(options.exposure) not in map(words.plain, events):
        return f"--exposure: there is no event {options.exposure!r}. {suggest(options.exposure, events)}"
    if options.variant:
        rows = f"every {options.exposure} event" if options.exposure else "every row"
        return f"--variant: {options.variant} is empty in {rows}."
    advice = ", and the event that assigns it with --exposure" if events else ""
    listed = f" The events are {', '.join(events[:20])}." if events else ""
    return f"No file has a column of variants that init can tell. Name it with --variant{advice}. {seen}{listed}"
