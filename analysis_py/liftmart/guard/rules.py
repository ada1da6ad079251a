"""What a rule of the guard is, and the expectations that rules are stated in."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal

from liftmart.guard.engine import Counts, Expected
from liftmart.warehouse import Row

PATIENCE = timedelta(days=3)  # with a window that has ended, and is still not complete

# As Great Expectations has them. The first stops what reads the source, and the last is routine.
Severity = Literal["critical", "warning", "info"]
Words = str | Callable[[Row], str]
Expect = Callable[[Row], Expected]


@dataclass(frozen=True)
class Rule:
    """It is applied to rows of counts. Each has its source's place as `subject`, and may have an `experiment_id`."""

    check_name: str
    expect: Expect
    severity: Severity
    complaint: Words
    all_clear: Words
    value: str  # the count to publish
    # A warning for where it is met, though `value` is not 0, since `mostly` allows for a few rows.
    tolerated: Words | None = None


def has_rows(row: Row) -> Expected:
    return Expected("expect_table_row_count_to_be_between", {"min_value": 1}, Counts(row["n_rows"]))


def not_null(column: str, n_null: int, n_rows: int, share: float = 0) -> Expected:
    """`share` of the rows may break it."""
    arguments = {"column": column, **_mostly(share)}
    return Expected(
        "expect_column_values_to_not_be_null", arguments, Counts(n_rows, n_null, n_null)
    )


def in_set(column: str, values: Collection[str], counts: Counts, share: float) -> Expected:
    arguments = {"column": column, "value_set": sorted(values), **_mostly(share)}
    return Expected("expect_column_values_to_be_in_set", arguments, counts)


def between(column: str, low: Any, high: Any, counts: Counts, share: float = 0) -> Expected:
    bounds = {k: v for k, v in (("min_value", low), ("max_value", high)) if v is not None}
    return Expected(
        "expect_column_values_to_be_between", {"column": column, **bounds, **_mostly(share)}, counts
    )


def unique(columns: list[str], counts: Counts, description: str | None = None) -> Expected:
    if len(columns) > 1:
        return Expected(
            "expect_compound_columns_to_be_unique", {"column_list": columns}, counts, description
        )
    return Expected(
        "expect_column_values_to_be_unique", {"column": columns[0]}, counts, description
    )


def finds_nothing(count: str, description: str) -> Expect:
    """For a search that no expectation on one column can state. Its findings are the rows of a table."""
    return lambda row: Expected(
        "expect_table_row_count_to_equal", {"value": 0}, Counts(row[count]), description
    )


def _mostly(share: float) -> dict[str, float]:
    return {"mostly": round(1 - share, 12)} if share else {}


NOT_EMPTY = Rule(
    "not_empty",
    has_rows,
    "critical",
    "It has no rows. Check the export, or the path.",
    "It has rows.",
    "n_rows",
)
