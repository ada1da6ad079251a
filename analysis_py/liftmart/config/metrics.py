"""What is measured."""

import itertools
import re
from datetime import timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    Discriminator,
    Field,
    PlainValidator,
    Tag,
    WithJsonSchema,
    model_validator,
)

from liftmart.config.formulas import parse_formula
from liftmart.config.values import Duration, Name, Section, Words, spell_duration

_OF_VALUES = "sum", "mean", "max", "distinct"
AGGREGATES = "count", "any", "active_days", "time_to_first", *_OF_VALUES
WEEK, DAY = timedelta(days=7), timedelta(days=1)
MAX_STEPS = 12
_TIMING = "window", "delay", "lookback"
_PER_PROFILE = "at_least", "theta", "quantile"
_KEYS_OF_ANY = {"better", "margin", "description", "unit"}
# By the key that makes a metric of that kind: what it is called, and its other keys.
_KINDS = {
    "event_quantile": ("an event_quantile", {"log", "value", "where", "window", "delay"}),
    "log": ("a log metric", {"aggregate", "value", "where", "cap", *_PER_PROFILE, *_TIMING}),
    "steps": ("a funnel", {"theta", *_TIMING}),
    "column": ("a column metric", {"pre_column", "cap", *_PER_PROFILE}),
    "formula": ("a formula", {"cap", *_PER_PROFILE}),
    "numerator": ("a ratio metric", {"denominator", "cap"}),
}
UNADJUSTED = "A quantile is not adjusted by covariates, since it is no sum over profiles"
_WHY_NOT = {
    ("event_quantile", "aggregate"): "It takes each event's value as it is",
    **{("event_quantile", key): UNADJUSTED for key in ("lookback", "theta")},
    **{("formula", key): "Give it to the formula's parts" for key in (*_TIMING, "where")},
    ("steps", "where"): "Give it to a step",
}

Window = Annotated[
    Annotated[Duration, Tag("length")] | Annotated[Literal["experiment"], Tag("word")],
    Discriminator(lambda value: "word" if value == "experiment" else "length"),
]


def _margin(value: object) -> float | str:
    parts = re.fullmatch(r"\+?((?:\d+\.?\d*|\.\d+)(?:e[+-]?\d{1,2})?) ?(%?)", str(value).lower())
    if not parts or not 0 < float(parts[1]) < (100 if parts[2] else 1e300):
        raise ValueError(
            f"{value!r} is not a margin. Give an amount above 0, or a share of the control's value, like 2%"
        )
    return f"{float(parts[1]):g}%" if parts[2] else float(parts[1])


Margin = Annotated[
    float | str,
    PlainValidator(_margin),
    WithJsonSchema({"type": ["number", "string"], "examples": [0.5, "2%"]}),
]


class Step(Section):
    log: Name
    where: str | None = None


class Metric(Section):
    log: Name | None = None
    aggregate: str | None = Field(None, pattern=r"^[A-Za-z0-9_]+$", examples=list(AGGREGATES))
    value: Name | None = None
    where: str | None = None
    steps: list[Step] | None = Field(None, min_length=1, max_length=MAX_STEPS)
    window: Window = WEEK
    delay: Duration = timedelta(0)
    lookback: Duration | None = None
    column: Name | None = None
    pre_column: Name | None = None
    numerator: Name | None = None
    denominator: Name | None = None
    formula: Annotated[str, AfterValidator(lambda text: str(parse_formula(text)))] | None = None
    at_least: float | None = None
    cap: float | None = Field(None, gt=0, lt=1)
    quantile: float | None = Field(None, gt=0, lt=1)
    event_quantile: float | None = Field(None, gt=0, lt=1)
    theta: float | None = None
    better: Literal["higher", "lower"] = "higher"
    margin: Margin | None = None
    description: Words = None
    unit: Words = None

    @model_validator(mode="before")
    @classmethod
    def _sooner_is_better(cls, data: Any) -> Any:
        """An event is taken to be good, as it is when it is counted."""
        if isinstance(data, dict) and data.get("aggregate") == "time_to_first":
            return data | {"better": data.get("better") or "lower"}
        return data

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        given = self.model_fields_set
        kinds = (given & _KINDS.keys()) - ({"log"} if self.event_quantile else set())
        if len(kinds) != 1 or bool(self.numerator) != bool(self.denominator):
            raise ValueError(
                "give log and aggregate, or steps, or column, or formula, or numerator and denominator"
            )
        [kind] = kinds
        called, keys = _KINDS[kind]
        for key in sorted(given - keys - {kind, *_KEYS_OF_ANY}):
            raise ValueError(
                f"{key} does not apply to {called}. {_WHY_NOT.get((kind, key), '')}".strip()
            )
        if self.event_quantile and not (self.log and self.value):
            raise ValueError("event_quantile needs a log, and its column as value")
        return self

    @model_validator(mode="after")
    def _fits_its_aggregate(self) -> Self:
        if self.log and self.quantile and not self.aggregate:
            raise ValueError(
                "quantile is over profiles, so it needs an aggregate that gives each profile one value. "
                "For a quantile of all events, such as p95 latency, use event_quantile"
            )
        if self.log and not (self.aggregate or self.event_quantile):
            raise ValueError(f"add an aggregate: {', '.join(AGGREGATES)}")
        if self.aggregate in AGGREGATES and (self.aggregate in _OF_VALUES) != bool(self.value):
            need = (
                "takes no value. Filter events with where" if self.value else "needs a value column"
            )
            raise ValueError(f"aggregate {self.aggregate} {need}")
        for key in self.model_fields_set.intersection(_PER_PROFILE) if self.is_ratio else ():
            hint = ". For a quantile of all events, use event_quantile" if key == "quantile" else ""
            raise ValueError(
                f"{key} needs a value for each profile, and a mean is over all of an arm's events{hint}"
            )
        for number, (one, other) in enumerate(itertools.pairwise(self.steps or []), start=1):
            if one == other:
                raise ValueError(
                    f"steps {number} and {number + 1} are the same, so one event would take both. "
                    "For a repeat, use aggregate: count with at_least: 2"
                )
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
        if len(given := sorted({"at_least", "cap", "quantile"} & self.model_fields_set)) > 1:
            raise ValueError(f"{given[0]} can't be combined with {given[1]}")
        for key in self.model_fields_set & {"theta", "lookback"} if self.quantile else ():
            raise ValueError(f"quantile can't be combined with {key}. {UNADJUSTED}")
        if self.theta is not None and self.column and not self.pre_column:
            raise ValueError("theta is the slope on the metric's past, so it needs pre_column")
        if self.column and self.column.lower() == (self.pre_column or "").lower():
            raise ValueError("pre_column must be measured before assignment, so it can't be column")
        return self

    @property
    def readings(self) -> dict[str, Step]:
        """The events that it takes from logs, by the keys within it that name them."""
        if self.log:
            return {"": Step(log=self.log, where=self.where)}
        return {f".steps.{number}": step for number, step in enumerate(self.steps or [])}

    @property
    def logs(self) -> set[str]:
        return {self.log} if self.log else {step.log for step in self.steps or []}

    @property
    def parts(self) -> list[str]:
        """The metrics that a ratio or a formula names."""
        if self.formula:
            return list(parse_formula(self.formula).weights)
        return [part for part in (self.numerator, self.denominator) if part]

    @property
    def is_ratio(self) -> bool:
        return bool(self.numerator) or self.aggregate == "mean"

    @property
    def quantile_share(self) -> float | None:
        return self.quantile or self.event_quantile

    @property
    def percentile(self) -> str | None:
        """What a quantile is of, in the words that go beside its name."""
        share, of = self.quantile_share, "profiles" if self.quantile else "events"
        return f"p{100 * share:g} over {of}" if share else None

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

    @property
    def is_margin_relative(self) -> bool:
        return isinstance(self.margin, str)

    @property
    def allowed_loss(self) -> float:
        """The margin, as a lift if it is relative. 0 if there is none."""
        if isinstance(self.margin, str):
            return float(self.margin.removesuffix("%")) / 100
        return self.margin or 0
