"""A self-selected sample, and the population that it is meant to speak for."""

from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, PositiveFloat, Tag, model_validator

from liftmart.config.sources import Source
from liftmart.config.studies import Side, StudyConfig
from liftmart.config.values import Name, Names
from liftmart.errors import suggest

Shares = dict[str, Annotated[float, Field(ge=0, le=1)]]
MeanOrShares = Annotated[
    Annotated[float, Tag("mean")] | Annotated[Shares, Tag("shares")],
    Discriminator(lambda value: "shares" if isinstance(value, dict) else "mean"),
]


class Frame(Side):
    weight: Name | None = None


class SelectionBias(StudyConfig):
    sample: Side
    population: Frame | None = None
    population_means: dict[Name, MeanOrShares] = Field(default_factory=dict)
    population_size: PositiveFloat | None = None
    outcomes: Names = Field(min_length=1, max_length=200)
    auxiliaries: Names = Field(min_length=1, max_length=100)
    categories: Names = Field(default_factory=list)
    thresholds: dict[Name, float] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _an_arm_is_its_own_population(cls, data: Any) -> Any:
        sample = data.get("sample") if isinstance(data, dict) else None
        if isinstance(sample, dict) and "experiment" in sample and not data.get("population_means"):
            return data | {"population": data.get("population") or sample}
        return data

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if bool(self.population) == bool(self.population_means):
            raise ValueError("give either population or population_means")
        if self.population_size and self.population and not self.population.weight:
            raise ValueError("population_size is for population_means, or a population with weight")
        names = [name.lower() for name in self.outcomes + self.auxiliaries]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"{repeated[0]!r} is listed twice among the outcomes and auxiliaries")
        for key, listed, among, known in (
            ("categories", self.categories, "auxiliaries", self.auxiliaries),
            ("thresholds", self.thresholds, "outcomes", self.outcomes),
            (
                "auxiliaries",
                self.population_means and self.auxiliaries,
                "population_means",
                self.population_means,
            ),
        ):
            for name in (name for name in listed if name not in known):
                raise ValueError(
                    f"{key} lists {name!r}, which is not in {among}. {suggest(name, known)}"
                )
        for name, shares in self.population_means.items():
            if isinstance(shares, dict) and abs(sum(shares.values()) - 1) > 0.02:
                raise ValueError(f"the shares of {name} add up to {sum(shares.values()):g}, not 1")
        return self

    @property
    def sides(self) -> dict[str, Source]:
        found = {"sample": self.sample, "population": self.population}
        return {key: side for key, side in found.items() if side}

    def columns_of(self, side: str) -> list[str]:
        weights = [self.population.weight] if self.population and self.population.weight else []
        return self.auxiliaries + (self.outcomes if side == "sample" else weights)
