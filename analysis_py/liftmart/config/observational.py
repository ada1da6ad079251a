"""A treatment whose effect is estimated by adjusting for covariates, and whom to give it to."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from liftmart.config.sources import Source
from liftmart.config.studies import Side, StudyConfig
from liftmart.config.values import Name, Names, Section
from liftmart.errors import suggest

MAX_COVARIATES = 200


class Targeting(Section):
    top: Annotated[float, Field(gt=0)] = 0.2

    @model_validator(mode="after")
    def _is_a_count_or_a_share(self) -> Self:
        if self.top > 1 and self.top % 1:
            raise ValueError("top is a whole number of units, or a share below 1")
        return self

    def count(self, n: int) -> int:
        """How many of `n` units to target."""
        return min(n, max(1, round(self.top * n if self.top < 1 else self.top)))


class Observational(StudyConfig):
    data: Side
    id: Name | None = None
    treatment: Name | None = None
    treated: Name | None = None
    control: Name | None = None
    outcomes: Names = Field(min_length=1, max_length=20)
    placebos: Names = Field(default_factory=list, max_length=10)
    covariates: Names = Field(min_length=1, max_length=MAX_COVARIATES)
    categories: Names = Field(default_factory=list)
    cluster: Name | None = None
    empty_outcomes: dict[Name, Literal["unknown", "zero"]] = Field(default_factory=dict)
    better: Literal["higher", "lower"] | None = None
    randomised: bool = False
    seed: int = Field(default=0, ge=0, lt=2**32)
    uplift: Targeting | None = None
    population: Source | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.data.experiment and not self.treatment:
            raise ValueError("give treatment: the column that says who was treated")
        if self.population and not self.uplift:
            raise ValueError("population is scored for uplift, so add uplift: {top: ...}")
        if self.is_designed and (self.treated or self.control):
            raise ValueError(
                "an experiment has its own control. Name the treated arm in data, as variant"
            )
        if self.data.experiment and self.empty_outcomes:
            raise ValueError(
                "empty_outcomes does not apply to an experiment, whose empty outcomes are unknown. "
                "Fill in a column's zeros at its source"
            )
        if self.control and self.control == self.treated:
            raise ValueError("treated and control are the same value")
        roles: dict[str, str] = {}
        for role, names in (
            ("the id", [self.id]),
            ("the treatment", ["variant" if self.is_designed else self.treatment]),
            ("an outcome", self.outcomes),
            ("a placebo", self.placebos),
            ("a covariate", self.covariates),
        ):
            for name in filter(None, names):
                if earlier := roles.get(name.lower()):
                    both = f"twice as {role}" if earlier == role else f"as {earlier} and as {role}"
                    raise ValueError(f"{name!r} is listed {both}. A column has one role")
                roles[name.lower()] = role
        for name in (name for name in self.categories if name not in self.covariates):
            raise ValueError(
                f"categories lists {name!r}, which is not in covariates. {suggest(name, self.covariates)}"
            )
        measured = self.outcomes + self.placebos
        for name in (name for name in self.empty_outcomes if name not in measured):
            raise ValueError(
                f"empty_outcomes lists {name!r}, which is not in outcomes or placebos. {suggest(name, measured)}"
            )
        return self

    @property
    def is_designed(self) -> bool:
        """Whether the treatment is an experiment's own variant, whose chances are known."""
        return bool(self.data.experiment) and (self.treatment or "variant").lower() == "variant"

    @property
    def sides(self) -> dict[str, Source]:
        return {"data": self.data} | ({"population": self.population} if self.population else {})

    def columns_of(self, side: str) -> list[str]:
        if side == "population":
            return [
                *filter(None, [self.id or (self.data.experiment and "profile_id")]),
                *self.covariates,
            ]
        named = filter(None, [self.id, self.treatment, self.cluster])
        return [*named, *self.outcomes, *self.placebos, *self.covariates]
