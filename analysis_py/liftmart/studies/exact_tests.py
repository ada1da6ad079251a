"""Fetches counts by value for the few comparisons that a t-test cannot judge."""

import math

import polars as pl

from liftmart.stats.exact import Stratum, randomisation_p_value
from liftmart.stats.moments import Moments
from liftmart.studies.study import Study

MAX_VALUES = 200_000


def exact_p_value(study: Study, metric: str, whole: Moments, arm: int, effect: float) -> float:
    """NaN if the outcomes have too many distinct values to fetch."""
    among, variants = study.warehouse.among, study.layout.variants
    cell = "variant, stratum, phase, outcome, denominator"
    rows = study.read(
        "int_liftmart__units",
        f"{cell}, count(*) as n",
        f"and {among('metric', [metric])} and {among('variant', [variants[0], variants[arm]])} "
        f"group by {cell} limit {MAX_VALUES + 1}",
    ).rename({"outcome": "y", "denominator": "d"})
    if rows.height > MAX_VALUES or math.isnan(effect):
        return math.nan
    # With no effect both arms share one ratio, and what it leaves of each unit is exchangeable.
    ratio = (pl.col("y") * pl.col("n")).sum() / (pl.col("d") * pl.col("n")).sum()
    residual = pl.col("y") - (ratio * pl.col("d") if whole.has_denominator else 0)
    counts = (
        study.layout.placed(rows)
        .group_by("place", value=residual)
        .agg(control=pl.col("n").filter(arm=0).sum(), treated=pl.col("n").filter(arm=arm).sum())
        .sort("place", "value")
    )
    strata = [
        Stratum(*part.drop("place").to_numpy().astype(float).T, whole.shares[place])  # type: ignore[call-arg]
        for (place,), part in counts.group_by("place", maintain_order=True)
        if whole.n[place, [0, arm]].all()
    ]
    return randomisation_p_value(strata, effect)
