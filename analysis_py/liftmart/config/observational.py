"""A treatment whose effect is estimated by adjusting for covariates, and whom to give it to."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from liftmart.config.selection import Side
from liftmart.config.sources import Source
from liftmart.config.values import Name, Names, Section
from liftmart.errors import suggest

MAX_COVARIATES = 200


class Targeting(Section):
    top: Annotated[float, Field(gt=0)] = 0.2
    population: Source | None = None

    @model_validator(mode="after")
    def _is_a_count_or_a_share(self) -> Self:
        if self.top > 1 and self.top % 1:
            raise ValueError("top is a whole number of units, or a share below 1")
        return self

    def count(self, n: int) -> int:
        """How many of `n` units to target."""
        return min(n, max(1, round(self.top * n if self.top < 1 else self.top)))


class Observational(Section):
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
    better: Literal["higher", "lower"] | None = None
    randomised: bool = False
    seed: int = Field(default=0, ge=0)
    uplift: Targeting | None = None

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.data.experiment and not self.treatment:
            raise ValueError("give treatment: the column that says who was treated")
        if self.control and self.control == self.treated:
            raise ValueError("treated and control are the same value")
        roles: dict[str, str] = {}
        for role, names in (
            ("the id", [self.id]),
            ("the treatment", [self.treatment]),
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
        return self
