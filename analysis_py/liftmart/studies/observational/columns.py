"""Refuses a column that has two readings, where the wrong one would mislead."""

import numpy as np
import polars as pl

from liftmart.config.observational import Observational
from liftmart.errors import InputError
from liftmart.stats.moments import Array

MAX_LEVELS = 1000
FEW_VALUES = 20
MANY_EMPTY = 0.1

# A number or a date with marks or a unit about it: $1,200, 35%, 12 kg, 31/01/2026.
_DRESSED_NUMBER = r"^[^\w\s]{0,2}\s?\d[\d.,:/'\s-]*(\D{1,5})?$"


def levels_of(place: str, name: str, column: pl.Series, is_declared: bool) -> list[str]:
    counts = column.rename("level").drop_nulls().value_counts()
    levels = counts.sort(["count", "level"], descending=[True, False])["level"]
    if not is_declared and len(levels) > FEW_VALUES:
        _refuse_numbers(f"{place}, column {name}", levels)
    if len(levels) > (limit := min(MAX_LEVELS, max(len(column) // 3, 50))):
        raise InputError(
            f"{place}, column {name}: it is a category with {len(levels):,} levels, such as "
            f"{levels[0][:60]!r}, and {len(column):,} rows allow {limit:,}. Replace it with numbers "
            "that describe each level, such as its past outcome and its past rate of treatment."
        )
    return levels.to_list()


def _refuse_numbers(place: str, levels: pl.Series) -> None:
    """As a category, a number loses its order, and most of its confounding stays."""
    words = levels.filter(~levels.cast(pl.Float64, strict=False).is_finite().fill_null(False))
    codes = "If the numbers are only codes, list the column under categories."
    if 0 < len(words) < len(levels) / 5:
        raise InputError(
            f"{place}: {words[0][:60]!r} is not a finite number, though the rest are. "
            f"Correct it, or leave it empty. {codes}"
        )
    if levels.str.contains(_DRESSED_NUMBER).sum() > 0.8 * len(levels):
        raise InputError(
            f"{place}: it is text, but holds numbers or dates such as {[*words[:1], levels[0]][0][:60]!r}. "
            f"Give plain numbers, or state the time_format of dates. {codes}"
        )


def outcome_values(place: str, study: Observational, name: str, values: Array) -> Array:
    """A LEFT JOIN leaves the spend of those who spent nothing empty."""
    is_empty, stated = np.isnan(values), study.empty_outcomes.get(name)
    if stated == "zero":
        return np.where(is_empty, 0, values)
    known = values[~is_empty]
    if stated or study.data.experiment or is_empty.mean() < MANY_EMPTY or not len(known):
        return values
    is_count = (known % 1 == 0).all() and (known == 1).mean() > 0.25
    is_amount = known.min() < np.median(known) / 2 and len(np.unique(known)) > FEW_VALUES
    if known.min() > 0 and (is_count or is_amount):
        raise InputError(
            f"{place}, column {name}: it is empty on {is_empty.mean():.0%} of the rows, and never 0. "
            f"If an empty cell means that nothing happened, state empty_outcomes: {{{name}: zero}}. "
            "If it was not measured, state unknown there, and the effect is for the other units."
        )
    return values
