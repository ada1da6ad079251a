"""What is measured."""

from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, PositiveFloat, Tag, model_validator

from liftmart.config.values import Duration, Name, Section, Words, spell_duration

AGGREGATES = "count", "any", "sum", "max", "distinct", "active_days"
WEEK, DAY = timedelta(days=7), timedelta(days=1)
_TIMING = "window", "delay", "lookback"
_KEYS_OF_ANY = {"cap", "better", "margin", "description", "unit"}
_KEYS_OF_KIND = {
    "log": {"aggregate", "value", "where", "at_least", "theta", "quantile", *_TIMING},
    "column": {"pre_column", "at_least", "theta", "quantile"},
    "numerator": {"denominator"},
}

Window = Annotated[
    Annotated[Duration, Tag("length")] | Annotated[Literal["experiment"], Tag("word")],
    Discriminator(lambda value: "word" if value == "experiment" else "length"),
]


class Step(Section):
    log: Name
    where: str | None = None


class Metric(Section):
    log: Name | None = None
    aggregate: str | None = Field(None, pattern=r"^[A-Za-z0-9_]+$", examples=list(AGGREGATES))
    value: Name | None = None
    where: str | None = None
    window: Window = WEEK
    delay: Duration = timedelta(0)
    lookback: Duration | None = None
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
    description: Words = None
    unit: Words = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        kinds = self.model_fields_set & _KEYS_OF_KIND.keys()
        if len(kinds) != 1 or bool(self.numerator) != bool(self.denominator):
            raise ValueError("give log and aggregate, or column, or numerator and denominator")
        [kind] = kinds
        if stray := self.model_fields_set - _KEYS_OF_KIND[kind] - {kind, *_KEYS_OF_ANY}:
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
        if self.lookback is not None and (self.lookback % DAY or self.lookback <= self.past):
            raise ValueError(
                f"lookback must be whole days, and longer than the {spell_duration(self.past)} "
                "that the metric's own past covers"
            )
        clashes = {"at_least", "cap", "quantile"}, {"quantile", "theta"}, {"quantile", "lookback"}
        for clash in clashes:
            if len(given := sorted(clash & self.model_fields_set)) > 1:
                raise ValueError(f"{given[0]} can't be combined with {given[1]}")
        if self.theta is not None and not self.has_own_covariate:
            raise ValueError("theta is the slope on the metric's past, so it needs pre_column")
        if self.column and self.column.lower() == (self.pre_column or "").lower():
            raise ValueError("pre_column must be measured before assignment, so it can't be column")
        return self

    @property
    def readings(self) -> dict[str, Step]:
        """The events that it takes from logs, by the keys within it that name them."""
        return {"": Step(log=self.log, where=self.where)} if self.log else {}

    @property
    def has_own_covariate(self) -> bool:
        return bool(self.log or self.pre_column)

    @property
    def past(self) -> timedelta:
        """How long its own past is."""
        return self.window if isinstance(self.window, timedelta) else WEEK

    @property
    def closes(self) -> timedelta:
        """How long after its anchor a window ends. One that ends with the experiment adds no wait."""
        return self.delay + self.window if isinstance(self.window, timedelta) else timedelta(0)

    def gain(self, effect: float) -> float:
        """The effect, signed so that above 0 is good."""
        return effect if self.better == "higher" else -effect

    def past_columns(self, name: str) -> list[str]:
        """Its own past, and then the longer ones, as macros/metrics.sql names them."""
        days = [self.lookback.days // 2, self.lookback.days] if self.lookback else []
        longer = [f"pre_{name}_{n}d" for n in days if n * DAY > self.past]
        return [f"pre_{name}", *longer] if self.has_own_covariate else []

    @property
    def parts(self) -> list[str]:
        """The metrics that a ratio is made of."""
        return [part for part in (self.numerator, self.denominator) if part]
