"""What is measured."""

from datetime import timedelta
from typing import Literal, Self

from pydantic import Field, PositiveFloat, model_validator

from liftmart.config.values import Duration, Name, Section

AGGREGATES = "count", "any", "sum", "max", "distinct", "active_days"
_KEYS_OF_KIND = {
    "log": {"aggregate", "value", "where", "window", "delay", "at_least", "theta", "quantile"},
    "column": {"pre_column", "at_least", "theta", "quantile"},
    "numerator": {"denominator"},
}


class Metric(Section):
    log: Name | None = None
    aggregate: str | None = Field(None, pattern=r"^[A-Za-z0-9_]+$", examples=list(AGGREGATES))
    value: Name | None = None
    where: str | None = None
    window: Duration = timedelta(days=7)
    delay: Duration = timedelta(0)
    column: Name | None = None
    pre_column: Name | None = None
    numerator: Name | None = None
    denominator: Name | None = None
    at_least: float | None = None
    cap: float | None = Field(None, gt=0, lt=1)
    quantile: float | None = Field(None, gt=0, lt=1)
    theta: float | None = None
    better: Literal["higher", "lower"] = "higher"
    margin: PositiveFloat | None = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        kinds = self.model_fields_set & _KEYS_OF_KIND.keys()
        if len(kinds) != 1 or bool(self.numerator) != bool(self.denominator):
            raise ValueError("give log and aggregate, or column, or numerator and denominator")
        [kind] = kinds
        if stray := self.model_fields_set - _KEYS_OF_KIND[kind] - {kind, "cap", "better", "margin"}:
            raise ValueError(
                f"{min(stray)} does not apply to a {kind.replace('numerator', 'ratio')} metric"
            )
        if self.log and not self.aggregate:
            raise ValueError("add an aggregate: count, any, sum, max, distinct or active_days")
        takes_value = self.aggregate in ("sum", "max", "distinct")
        if self.aggregate in AGGREGATES and takes_value != bool(self.value):
            need = (
                "takes no value. Filter events with where" if self.value else "needs a value column"
            )
            raise ValueError(f"aggregate {self.aggregate} {need}")
        return self

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.window:
            raise ValueError("window must be longer than 0")
        for clash in {"at_least", "cap", "quantile"}, {"quantile", "theta"}:
            if len(given := sorted(clash & self.model_fields_set)) > 1:
                raise ValueError(f"{given[0]} can't be combined with {given[1]}")
        if self.theta is not None and not self.has_own_covariate:
            raise ValueError("theta is the slope on the metric's past, so it needs pre_column")
        if self.column and self.column.lower() == (self.pre_column or "").lower():
            raise ValueError("pre_column must be measured before assignment, so it can't be column")
        return self

    @property
    def has_own_covariate(self) -> bool:
        return bool(self.log or self.pre_column)

    @property
    def parts(self) -> list[str]:
        """The metrics that a ratio is made of."""
        return [part for part in (self.numerator, self.denominator) if part]
