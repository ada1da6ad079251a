"""How to read dates that do not begin with the year."""

import re

from liftmart.starter.survey import Column

_WRITTEN = (
    r"\d\d?([-/.])\d\d?[-/.](\d{4}|\d\d)(?:([ T,]+)\d\d?:\d\d(:\d\d)?(\.\d+)?( ?[AaPp][Mm])?)?"
)


def time_formats(column: Column) -> list[str]:
    """One format if the dates tell, and otherwise day first and then month first. None for ISO."""
    if not column.values or not (parts := re.match(_WRITTEN, column.values[0])):
        return []
    mark, year, gap, seconds, fraction, half = parts.groups("")
    rest = mark + ("%Y" if len(year) == 4 else "%y")
    if gap:
        rest += (
            gap + ("%I" if half else "%H") + ":%M" + ":%S" * bool(seconds) + ".%f" * bool(fraction)
        )
        rest += half[:-2] + "%p" * bool(half)
    formats = {True: f"%d{mark}%m{rest}", False: f"%m{mark}%d{rest}"}
    return [text for day_first, text in formats.items() if column.day_first in (None, day_first)]
