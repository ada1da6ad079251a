"""Fetches counts by value for the few comparisons that a t-test cannot judge."""

import math

import polars as pl

from liftmart.stats.exact import Stratum, randomisation_p_value
from liftmart.stats.moments import Moments
from liftmart.studies.study import Study
from liftmart.warehouse import literal

MAX_VALUES = 200_000


def exact_p_value(study: Study, metric: str, whole: Moments, arm: int, effect: float) -> float:
    """NaN if the outcomes have too many distinct values to fetch."""
    variants = ", ".join(literal(study.layout.variants[index]) for index in (0, arm))
    rows = study.read(
        "int_liftmart__units",
        f"variant, stratum, phase, terms[1] as y, {'terms[2]' if whole.has_denominator else 1} as d, count(*) as n",
        f"and metric = {literal(metric)} and variant in ({variants}) group by all limit {MAX_VALUES + 1}",
    )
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
