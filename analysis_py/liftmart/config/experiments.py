"""How an experiment was designed."""

import itertools
from collections import Counter
from datetime import datetime, timedelta
from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, NonNegativeFloat, PositiveFloat, Tag, model_validator

from liftmart.config.switchbacks import KEYS_OF_PROFILES, Switchback
from liftmart.config.values import Duration, Name, Names, Section, Time, Words
from liftmart.errors import suggest

MAX_VARIANTS = 50
DEFAULT_PROFILES = 5000
IDLE_DAYS = 7  # with no assignment for so long, an experiment has finished

Role = Literal["primary", "secondary", "guardrail"]
Weights = Annotated[dict[Name, PositiveFloat], Field(min_length=2, max_length=MAX_VARIANTS)]
Allocation = Annotated[
    Annotated[Weights, Tag("weights")] | Annotated[Literal["by_stratum"], Tag("word")],
    Discriminator(lambda value: "word" if isinstance(value, str) else "weights"),
]


class Phase(Section):
    start: Time = Field(alias="from")
    allocation: dict[Name, NonNegativeFloat] = Field(min_length=1, max_length=MAX_VARIANTS)

    @property
    def weights(self) -> dict[str, float]:
        return {variant: weight for variant, weight in self.allocation.items() if weight}


class Trigger(Section):
    log: Name
    where: str | None = None
    grace: Duration = timedelta(days=7)


class Experiment(Section):
    control: Name
    allocation: Allocation | None = None
    phases: list[Phase] = Field(default_factory=list, max_length=100)
    primary: Names = Field(min_length=1)
    secondary: Names = Field(default_factory=list)
    guardrails: Names = Field(default_factory=list)
    also_measure: Names = Field(default_factory=list)
    starts: Time | None = None
    ends: Time | None = None
    stopped: Time | None = None
    where: str | None = None
    covariates: Names = Field(default_factory=list)
    adjust: bool = True
    categories: Names = Field(default_factory=list)
    strata: Names = Field(default_factory=list, max_length=10)
    population: dict[str, PositiveFloat] = Field(default_factory=dict)
    cluster: Name | None = None
    weight_by: Literal["profile", "cluster"] = "profile"
    segments: Names = Field(default_factory=list, max_length=20)
    exposure: Name | None = None
    trigger: Trigger | None = None
    switchback: Switchback | None = None
    stopping: Literal["fixed", "sequential", "anytime"] | None = None
    planned_profiles: int = Field(DEFAULT_PROFILES, ge=20)
    by_day: Names | None = None
    owner: Words = None
    hypothesis: Words = None
    description: Words = None
    tags: Names = Field(default_factory=list, max_length=50, exclude=True)
    # These change no estimate and are often stated afterwards, so they too break no lock.
    holdout_for: Names = Field(default_factory=list, max_length=500, exclude=True)
    launched: Name | None = Field(None, exclude=True)
    launched_on: Time | None = Field(None, exclude=True)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.declared_variants and self.control not in self.declared_variants:
            hint = suggest(self.control, self.declared_variants)
            raise ValueError(f"the control {self.control!r} is not in allocation. {hint}")
        for key, time in ("ends", self.ends), ("stopped", self.stopped):
            if self.opens and time and time <= self.opens:
                raise ValueError(f"{key} must come after starts")
        for names in self.primary + self.secondary + self.guardrails, *self.attributes.values():
            if repeated := [name for name, count in Counter(names).items() if count > 1]:
                raise ValueError(f"{repeated[0]!r} is listed twice")
        if stray := [name for name in self.categories if name not in self.covariates]:
            raise ValueError(f"categories lists {stray[0]!r}, which is not in covariates")
        if stray := [name for name in self.by_day or [] if name not in self.roles]:
            raise ValueError(
                f"by_day lists {stray[0]!r}, which is no primary, secondary or guardrail"
            )
        return self

    @model_validator(mode="after")
    def _is_one_design(self) -> Self:
        rules = {
            "give allocation or phases, not both": not (self.phases and self.allocation),
            f"stopping: {self.stopping} needs ends": self.ends
            or self.stopping in (None, "anytime"),
            "allocation: by_stratum needs strata": self.allocation != "by_stratum" or self.strata,
            "population weighs strata, so it needs strata": not self.population or self.strata,
            "weight_by: cluster needs cluster": self.weight_by == "profile" or self.cluster,
            "cluster can't be one of the strata: it lies in one arm": self.cluster
            not in self.strata,
            "phases must be in order of time": all(
                earlier.start < later.start for earlier, later in itertools.pairwise(self.phases)
            ),
            "each phase needs a weight above 0": all(phase.weights for phase in self.phases),
            "starts can't come before the first phase": not (self.phases and self.starts)
            or self.starts >= self.phases[0].start,
        }
        for message, holds in rules.items():
            if not holds:
                raise ValueError(message)
        for key in (key for key in KEYS_OF_PROFILES if self.switchback and getattr(self, key)):
            raise ValueError(f"{key} does not apply to a switchback, whose units are periods")
        return self

    @model_validator(mode="after")
    def _could_be_launched(self) -> Self:
        if self.holdout_for and (self.launched or self.launched_on):
            raise ValueError(
                "a holdout is not a launch. Give launched to the experiments it covers"
            )
        if self.launched_on and self.launched in (None, self.control):
            raise ValueError("launched_on needs launched, which names the variant that went live")
        if self.launched_on and self.opens and self.launched_on < self.opens:
            raise ValueError("launched_on can't come before starts")
        if self.declared_variants and self.launched not in (None, *self.declared_variants):
            hint = suggest(self.launched or "", self.declared_variants)
            raise ValueError(
                f"launched must name a variant, or the control if none went live. {hint}"
            )
        return self

    @property
    def roles(self) -> dict[str, Role]:
        lists: dict[Role, list[str]] = {
            "primary": self.primary,
            "secondary": self.secondary,
            "guardrail": self.guardrails,
        }
        return {metric: role for role, metrics in lists.items() for metric in metrics}

    @property
    def deciding(self) -> list[str]:
        """The metrics that a recommendation rests on."""
        return self.primary + self.guardrails

    @property
    def followed(self) -> list[str]:
        """The metrics that get an effect by day, where their kind allows one."""
        return self.deciding if self.by_day is None and not self.switchback else self.by_day or []

    @property
    def unit(self) -> str:
        """What is randomised."""
        return "period" if self.switchback else "cluster" if self.cluster else "profile"

    @property
    def stated_profiles(self) -> int | None:
        return self.planned_profiles if "planned_profiles" in self.model_fields_set else None

    @property
    def closes(self) -> datetime | None:
        """When enrolment does."""
        return min(filter(None, (self.ends, self.stopped)), default=None)

    @property
    def metrics(self) -> list[str]:
        return [*self.roles, *filter(None, [self.exposure])]

    @property
    def attributes(self) -> dict[str, list[str]]:
        """The columns from before assignment that it uses, by the key that names them."""
        return {
            "covariates": self.covariates,
            "strata": self.strata,
            "segments": self.segments,
            "cluster": [self.cluster] if self.cluster else [],
        }

    @property
    def opens(self) -> datetime | None:
        return self.starts or (self.phases[0].start if self.phases else None)

    @property
    def allocations(self) -> dict[int, dict[str, float]]:
        """The stated weights by phase, which count from 1. Without phases, all is phase 0."""
        if isinstance(self.allocation, dict):
            return {0: self.allocation}
        return {number: phase.weights for number, phase in enumerate(self.phases, start=1)}

    @property
    def declared_variants(self) -> list[str]:
        return list(dict.fromkeys(itertools.chain(*self.allocations.values())))

    @property
    def planned_weights(self) -> list[float]:
        """The control's weight and then the others', in the last allocation that has both."""
        for weights in reversed(self.allocations.values()):
            if self.control in weights and len(weights) > 1:
                return [
                    weights[self.control],
                    *(w for v, w in weights.items() if v != self.control),
                ]
        return [1.0, 1.0]
