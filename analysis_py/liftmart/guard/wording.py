"""An expectation as a sentence."""

from collections.abc import Mapping
from typing import Any

from liftmart.guard.engine import Expected

_MAX_VALUES = 10
_SENTENCES = {
    "expect_column_values_to_not_be_null": "{column} has a value",
    "expect_column_values_to_be_null": "{column} is empty",
    "expect_column_values_to_be_unique": "{column} is unique",
    "expect_compound_columns_to_be_unique": "{column_list} are unique together",
    "expect_column_values_to_be_between": "{column} is {bounds}",
    "expect_column_values_to_be_in_set": "{column} is one of {value_set}",
    "expect_column_values_to_not_be_in_set": "{column} is none of {value_set}",
    "expect_column_values_to_match_regex": "{column} matches {regex}",
    "expect_column_values_to_not_match_regex": "{column} does not match {regex}",
    "expect_column_value_lengths_to_be_between": "The length of {column} is {bounds}",
    "expect_column_mean_to_be_between": "The mean of {column} is {bounds}",
    "expect_column_min_to_be_between": "The least {column} is {bounds}",
    "expect_column_max_to_be_between": "The greatest {column} is {bounds}",
    "expect_column_sum_to_be_between": "The sum of {column} is {bounds}",
    "expect_table_row_count_to_be_between": "The number of rows is {bounds}",
    "expect_table_row_count_to_equal": "The number of rows is {value}",
}


def statement(expected: Expected) -> str:
    if expected.description:
        return expected.description
    arguments = expected.arguments
    words = {key: shown(value) for key, value in arguments.items()}
    sentence = _SENTENCES[expected.type].format(**words, bounds=_bounds(arguments))
    mostly = arguments.get("mostly", 1)
    return sentence + (f" in at least {percent(mostly)} of rows." if mostly < 1 else ".")


def percent(share: float) -> str:
    return f"{100 * share:.6g}%"


def rows_of(n: int, n_all: int, noun: str) -> str:
    return f"{n:,} of {n_all:,} {noun} ({100 * n / max(n_all, 1):.3g}%)"


def shown(value: Any) -> str:
    if isinstance(value, list):
        more = f" and {len(value) - _MAX_VALUES:,} more" if value[_MAX_VALUES:] else ""
        return ", ".join(map(shown, value[:_MAX_VALUES])) + more
    return f"{value:,.12g}" if isinstance(value, int | float) else str(value)


def _bounds(arguments: Mapping[str, Any]) -> str:
    ends = {"min": ("at least", "above"), "max": ("at most", "below")}
    return " and ".join(
        f"{words[bool(arguments.get(f'strict_{end}'))]} {shown(arguments[f'{end}_value'])}"
        for end, words in ends.items()
        if f"{end}_value" in arguments
    )
