"""Fetches counts by value for the few comparisons that a t-test cannot judge."""

import math
from collections.abc import Collection

import polars as pl

from liftmart.stats.exact import Stratum, randomisation_p_value
from liftmart.stats.moments import Moments
from liftmart.studies.experiment.data import ExperimentData

MAX_VALUES = 200_000


def value_counts(data: ExperimentData, metrics: Collection[str]) -> pl.DataFrame:
    """Of each of these metrics that has few enough distinct values to fetch."""
    warehouse, cell = data.built.warehouse, "metric, variant, stratum, phase, outcome, denominator"
    own = (
        f"{warehouse.among('experiment_id', [data.name])} and {warehouse.among('metric', metrics)}"
    )
    rows = warehouse.query(f"""
        select * from (
            select {cell}, count(*) as n, count(*) over (partition by metric) as n_values
            from {warehouse.relation(warehouse.tables["int_liftmart__units"])} as units
            where {own} group by {cell}
        ) as counted
        where n_values <= {MAX_VALUES}
    """)
    return data.layout.placed(rows).rename({"outcome": "y", "denominator": "d"})


def exact_p_value(
    rows: pl.DataFrame, whole: Moments, pair: tuple[int, int], effect: float
) -> float:
    """`rows` are one metric's counts by value. NaN if there are none."""
    rows = rows.filter(pl.col("arm").is_in(pair))
    if rows.is_empty() or math.isnan(effect):
        return math.nan
    # With no effect both arms share one ratio, and what it leaves of each unit is exchangeable.
    ratio = (pl.col("y") * pl.col("n")).sum() / (pl.col("d") * pl.col("n")).sum()
    residual = pl.col("y") - (ratio * pl.col("d") if whole.has_denominator else 0)
    counts = (
        rows.group_by("place", value=residual)
        .agg(
            control=pl.col("n").filter(arm=pair[0]).sum(),
            treated=pl.col("n").filter(arm=pair[1]).sum(),
        )
        .sort("place", "value")
    )
    strata = [
        Stratum(*part.drop("place").to_numpy().astype(float).T, whole.shares[place])  # type: ignore[call-arg]
        for (place,), part in counts.group_by("place", maintain_order=True)
        if whole.n[place, list(pair)].all()
    ]
    return randomisation_p_value(strata, effect)
