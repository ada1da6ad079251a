"""Which column holds the time at which something happened, and how to read it."""

import re

from liftmart.starter import words
from liftmart.starter.columns import Column
from liftmart.starter.layouts import Layout
from liftmart.starter.sheets import Sheet
from liftmart.warehouse import literal

_WRITTEN = (
    r"\d\d?([-/.])\d\d?[-/.](\d{4}|\d\d)(?:([ T,]+)\d\d?:\d\d(:\d\d)?(\.\d+)?( ?[AaPp][Mm])?)?"
)
_LONGEST_LAG = 3 * 86400


def time_formats(column: Column) -> list[str]:
    """One format if the dates tell, and otherwise day first and then month first. None for ISO."""
    cells = column.cells
    if not cells.values or not (parts := re.match(_WRITTEN, cells.values[0])):
        return []
    mark, year, gap, second, fraction, half = parts.groups("")
    rest = mark + ("%Y" if len(year) == 4 else "%y")
    if gap:
        rest += (
            gap + ("%I" if half else "%H") + ":%M" + ":%S" * bool(second) + ".%f" * bool(fraction)
        )
        rest += half[:-2] + "%p" * bool(half)
    day_first, month_first = f"%d{mark}%m{rest}", f"%m{mark}%d{rest}"
    if cells.has_day_first:
        return [day_first]
    return [month_first] if cells.has_month_first else [day_first, month_first]


def has_clock(column: Column) -> bool:
    return any(re.search(r":(?!00)|[1-9]0?:|^\d{10}", value) for value in column.cells.values)


def seconds(column: Column) -> str:
    """SQL for its time as an epoch, which is good enough to tell before from after."""
    cell = column.sql
    if formats := time_formats(column):
        return f"epoch(try_strptime({cell}, {literal(formats[0])}))"
    if column.cells.share_of_epochs < 0.5:
        return f"epoch(coalesce(try_cast({cell} as timestamptz), try_cast(left({cell}, 10) as timestamptz)))"
    scaled = f"try_cast({cell} as double) / 10 ** (len(split_part({cell}, '.', 1)) - 10)"
    return f"if(len({cell}) = 8, epoch(try_strptime({cell}, '%Y%m%d')), {scaled})"


def find_times(sheet: Sheet, layout: Layout) -> tuple[Column | None, Column | None]:
    """The columns of when each row happened, and of when it arrived."""
    arrival = next((c for c in sheet.all_named(layout.ingested_at) if _is_dated(sheet, c)), None)
    if named := next((c for c in sheet.all_named(layout.time) if _is_dated(sheet, c)), None):
        return named, arrival
    dated = [c for c in sheet.columns if _is_dated(sheet, c) and "birth" not in c.name.lower()]
    dated.sort(key=_doubts)
    if not dated:  # perhaps in a spelling that only time_format can read
        return next(
            (c for c in sheet.all_named(layout.time) if not c.is_amount and c.is_unique), None
        ), None
    best = dated[0]
    for rival in dated[1:]:
        if _doubts(rival) == _doubts(best) and _follows_soon(sheet, best, rival):
            best = rival
    return best, None if arrival is best else arrival


def _is_dated(sheet: Sheet, column: Column) -> bool:
    """A time that only some rows have, such as converted_at, is an outcome."""
    return column.is_time and column.cells.n_filled > 0.9 * sheet.n_rows


def _doubts(column: Column) -> tuple[bool, ...]:
    return (
        words.fits(column.leaf, words.ARRIVAL),
        not words.fits(column.leaf, words.OF_ASSIGNMENT),
        words.fits(column.leaf, words.OF_A_PERSON),
        len(column.path) > 1,
        not has_clock(column),
    )


def _follows_soon(sheet: Sheet, later: Column, earlier: Column) -> bool:
    """As a load follows its event, whatever the two are called."""
    lag = f"{seconds(later)} - {seconds(earlier)}"
    [(least, usual)] = sheet.rows(f"quantile_disc({lag}, 0.05), median({lag})")
    return least is not None and least >= 0 and 0 < usual < _LONGEST_LAG
