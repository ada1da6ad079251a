"""Refuses a column that a few stray values keep from being numbers, truths or times."""

import re
from contextlib import suppress
from datetime import datetime

from liftmart.config import Source
from liftmart.ingest.kinds import patterns
from liftmart.warehouse import Warehouse

_MAX_SHAPES = 10_000
_USUAL_SHARE = 0.75
_WITH_MARKS = "[+-]?([0-9]{1,3}([ ,.'][0-9]{3})+([.,][0-9]+)?|[0-9]+[.,][0-9]+)"
_ON_MARKS = (
    'For marks between thousands, as in 1,246, set thousands: "," on the source. '
    'For a decimal comma, as in 12,5, set decimal: ",", and for 1.246,5 set thousands: ".". '
)


def shapes_query(warehouse: Warehouse, relation: str, column: str) -> str:
    """One value of each shape, such as 99.9, with the count of that shape. Empty cells are left out."""
    cell = f"trim({warehouse.quoted(column)})"
    return f"""
        select min(cell) as example, count(*) as n
        from (select {cell} as cell from {relation} as liftmart_given) as cells
        where cell not in ('', 'NA')
        group by translate(cell, '012345678', '999999999'), cell like '0%'
        order by n desc, example limit {_MAX_SHAPES}
    """


def are_mostly_times(shapes: dict[str, int], source: Source) -> bool:
    """By the source's `time_format`."""
    n_times = 0
    for text, n in shapes.items() if source.time_format else ():
        with suppress(ValueError):
            datetime.strptime(text, str(source.time_format).replace("%-", "%"))
            n_times += n
    return 2 * n_times > sum(shapes.values())


def are_numbers_or_words(shapes: dict[str, int], source: Source) -> bool:
    """Whether some are numbers, and the rest have no digit, so that none is a number spelt another way."""
    figures = [text for text in shapes if re.search("[0-9]", text)]
    return bool(figures) and all(re.fullmatch(patterns(source)["number"], text) for text in figures)


def stray_word(shapes: dict[str, int], source: Source) -> tuple[str, str] | None:
    """A value that is unlike the rest, and what to say of it."""
    spelt = patterns(source)
    if any(all(re.fullmatch(p, text) for text in shapes) for p in [*spelt.values(), "[0-9]+"]):
        return None
    for kind, called in {
        "number": "a number",
        "boolean": "true or false",
        "instant": "a time",
    }.items():
        usual = spelt[kind] + (f"|{_WITH_MARKS}" if kind == "number" else "")
        n_usual = sum(n for text, n in shapes.items() if re.fullmatch(usual, text))
        if n_usual >= _USUAL_SHARE * sum(shapes.values()):
            stray = min(text for text in shapes if not re.fullmatch(spelt[kind], text))
            return stray, (
                f"is not {called}, as the rest are. Correct it, or leave it empty. "
                f"{_ON_MARKS if kind == 'number' else ''}If the values are labels, list the column "
                "under categories, or compare it with quoted text."
            )
    return None
