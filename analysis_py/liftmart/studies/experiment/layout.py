"""What the strata and the arms of an experiment's records stand for."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from liftmart.config import Config
from liftmart.errors import InputError, suggest
from liftmart.stats.moments import Array

MAX_STRATA = 10_000


@dataclass(frozen=True)
class Layout:
    strata: pl.DataFrame  # stratum, phase
    variants: list[str]  # the control first
    population: dict[str, float]

    def placed(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With the position of each row's stratum as `place`, and of its variant as `arm`."""
        arm = pl.col("variant").replace_strict(self.variants, range(len(self.variants)))
        places = self.strata.with_row_index("place").cast({"place": pl.Int64})
        return rows.join(places, on=["stratum", "phase"]).with_columns(arm=arm.cast(pl.Int64))

    def unit_weights(self, n: Array) -> Array:
        """How much of the stated population each of a stratum's units stands for."""
        if not self.population:
            return np.ones(n.shape[:-1])
        belongs = np.equal.outer(self.strata["stratum"].to_numpy(), list(self.population))
        shares = np.array(list(self.population.values())) / np.maximum(n.sum(axis=-1) @ belongs, 1)
        return np.asarray(shares @ belongs.T)


def layout_of(config: Config, name: str, enrolment: pl.DataFrame) -> Layout:
    experiment = config.experiments[name]
    counted = enrolment.filter(pl.col("status").is_in(["analysed", "not_triggered"]))
    strata = counted.select("stratum", "phase").unique().sort("phase", "stratum")
    if strata.height > MAX_STRATA:
        raise InputError(
            f"experiments.{name}.strata make {strata.height:,} strata, and the limit is "
            f"{MAX_STRATA:,}. List a number that varies freely under covariates instead."
        )
    for stratum in strata["stratum"] if experiment.population else []:
        if stratum not in experiment.population:
            hint = suggest(stratum, experiment.population)
            raise InputError(f"experiments.{name}.population lacks the stratum {stratum!r}. {hint}")
    others = {*counted["variant"], *experiment.declared_variants} - {experiment.control}
    return Layout(strata, [experiment.control, *sorted(others)], experiment.population)
