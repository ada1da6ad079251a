"""The user's own rules on a source, under the names and arguments of Great Expectations."""

import re
from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    ValidationInfo,
    WithJsonSchema,
    model_validator,
)

from liftmart.config.values import Label, Name, Names, Section, parse_time
from liftmart.errors import suggest

_BOUNDS = "min_value", "max_value", "strict_min", "strict_max"
# The arguments of each type. macros/sources/expectations.sql counts for each of them.
ARGUMENTS: dict[str, tuple[str, ...]] = {
    "expect_column_values_to_not_be_null": ("column", "mostly"),
    "expect_column_values_to_be_null": ("column", "mostly"),
    "expect_column_values_to_be_unique": ("column", "mostly"),
    "expect_compound_columns_to_be_unique": ("column_list", "mostly"),
    "expect_column_values_to_be_between": ("column", *_BOUNDS, "mostly"),
    "expect_column_values_to_be_in_set": ("column", "value_set", "mostly"),
    "expect_column_values_to_not_be_in_set": ("column", "value_set", "mostly"),
    "expect_column_values_to_match_regex": ("column", "regex", "mostly"),
    "expect_column_values_to_not_match_regex": ("column", "regex", "mostly"),
    "expect_column_value_lengths_to_be_between": ("column", *_BOUNDS, "mostly"),
    "expect_column_mean_to_be_between": ("column", *_BOUNDS),
    "expect_column_min_to_be_between": ("column", *_BOUNDS),
    "expect_column_max_to_be_between": ("column", *_BOUNDS),
    "expect_column_sum_to_be_between": ("column", *_BOUNDS),
    "expect_table_row_count_to_be_between": _BOUNDS,
    "expect_table_row_count_to_equal": ("value",),
}
_REQUIRED = "column", "column_list", "value_set", "regex", "value"
_OF_EVERY_TYPE = "type", "severity", "description"
_OF_COUNTS = "expect_table_row_count_to_be_between", "expect_column_value_lengths_to_be_between"


def _bound(value: object, info: ValidationInfo) -> float | datetime | None:
    if value in ("null", "~"):
        return None
    try:
        return float(str(value))
    except ValueError:
        pass
    zone = (info.context or {})["zone"]
    try:
        return parse_time(value, zone).astimezone(zone)
    except ValueError:
        raise ValueError(
            f"{value!r} is neither a number nor a time like 2026-01-31 09:00"
        ) from None


Bound = Annotated[
    float | datetime | None,
    BeforeValidator(_bound),
    PlainSerializer(lambda bound: bound.isoformat() if isinstance(bound, datetime) else bound),
    WithJsonSchema({"type": ["number", "string", "null"]}),
]
Severity = Annotated[
    Literal["critical", "warning", "info"],
    BeforeValidator(lambda word: "warning" if word == "warn" else word),
]


class Expectation(Section):
    type: Annotated[str, WithJsonSchema({"enum": list(ARGUMENTS)})]
    column: Name | None = None
    column_list: Names | None = Field(None, min_length=2, max_length=20)
    min_value: Bound = None
    max_value: Bound = None
    strict_min: bool | None = None
    strict_max: bool | None = None
    value: int | None = Field(None, ge=0)
    value_set: list[Label] | None = Field(None, min_length=1, max_length=1000)
    regex: str | None = Field(None, min_length=1, max_length=1000)
    mostly: float | None = Field(None, ge=0, le=1)
    severity: Severity = "critical"
    description: str | None = Field(None, max_length=1000)

    @model_validator(mode="before")
    @classmethod
    def _can_be_run(cls, data: Any) -> Any:
        if not (isinstance(data, dict) and isinstance(kind := data.get("type"), str)):
            return data
        if kind not in ARGUMENTS:
            raise ValueError(f"liftmart can't run {kind!r}. It runs: {', '.join(ARGUMENTS)}")
        known = [*ARGUMENTS[kind], *_OF_EVERY_TYPE]
        for key in (key for key in data if key not in known):
            hint = suggest(str(key), known).replace("Found:", "Its keys are:")
            raise ValueError(f"liftmart can't run {kind} with {key}. {hint}")
        return data

    @model_validator(mode="after")
    def _has_its_arguments(self) -> Self:
        for key in self.takes:
            if key in _REQUIRED and getattr(self, key) is None:
                raise ValueError(f"{self.type} needs {key}")
        if "min_value" in self.takes:
            self._check_bounds()
        if self.regex:
            _check_regex(self.regex)
        return self

    def _check_bounds(self) -> None:
        bounds: list[Any] = [b for b in (self.min_value, self.max_value) if b is not None]
        times = [bound for bound in bounds if isinstance(bound, datetime)]
        if not bounds:
            raise ValueError(f"{self.type} needs min_value or max_value")
        if times and self.type != "expect_column_values_to_be_between":
            raise ValueError(f"the bounds of {self.type} must be numbers")
        if 0 < len(times) < len(bounds):
            raise ValueError("min_value and max_value must both be numbers, or both times")
        if bounds[0] > bounds[-1]:
            raise ValueError("min_value is above max_value")
        if self.type in _OF_COUNTS and any(bound < 0 or bound % 1 for bound in bounds):
            raise ValueError(f"the bounds of {self.type} must be whole numbers, 0 or more")

    @property
    def columns(self) -> list[str]:
        return self.column_list or ([self.column] if self.column else [])

    @property
    def takes(self) -> tuple[str, ...]:
        return ARGUMENTS[self.type]

    @property
    def arguments(self) -> dict[str, Any]:
        stated = self.model_dump(include=set(self.takes), exclude_none=True)
        return {
            k: int(v) if isinstance(v, float) and v.is_integer() else v for k, v in stated.items()
        }


def _check_regex(pattern: str) -> None:
    """Python's syntax is that of Great Expectations. Of the warehouses', DuckDB's has least."""
    import duckdb

    try:
        re.compile(pattern)
        with duckdb.connect() as connection:
            connection.execute("select regexp_matches('', ?)", [pattern])
    except (re.error, duckdb.Error) as error:
        cause = str(error).splitlines()[0].removeprefix("Invalid Input Error: ")
        raise ValueError(f"a warehouse can't run the regex {pattern!r}: {cause}") from None
