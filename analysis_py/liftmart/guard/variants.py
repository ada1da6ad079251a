"""A variant that breaks something lowers a log's volume, and that is no loss of data.

A loss takes events from every arm. So where a variant's profiles fell short of the control's, the
difference is put back, and the log is searched again. A dip that is still there is a gap.
"""

from collections.abc import Sequence

import polars as pl

from liftmart.guard.completeness import LogGap

_MIN_SHARE_OF_DIP = 0.1


def with_shortfall_restored(
    volume: pl.DataFrame,
    by_variant: pl.DataFrame,
    gaps: Sequence[LogGap],
    switchbacks: Sequence[str] = (),
) -> pl.DataFrame | None:
    """One log's volume as the controls imply it. None if no experiment accounts for part of the gaps.

    `by_variant` are rows of int_liftmart__variant_volume. Only the experiment that accounts for most
    is used, since two that share a salt would count the same events twice.
    """
    cell = [
        column
        for column in by_variant.columns
        if column == "log_name" or column.startswith("group_")
    ]
    shortfalls = _shortfalls(by_variant, volume["log_name"][0], cell, switchbacks)
    is_in_gap = pl.any_horizontal(
        pl.col("at_hour").is_between(g.start, g.until, "left") for g in gaps
    )
    totals = shortfalls.filter(is_in_gap).group_by("experiment_id").agg(pl.sum("missing"))
    dip = min(gap.expected - gap.observed for gap in gaps)
    totals = totals.filter(pl.col("missing") > _MIN_SHARE_OF_DIP * dip).sort(
        "missing", "experiment_id"
    )
    if totals.is_empty():
        return None
    hours = shortfalls.filter(experiment_id=totals["experiment_id"][-1]).rename(
        {"at_hour": "occurred_hour"}
    )
    keys = [*cell, "occurred_hour"]
    total = pl.sum("n_events").over(keys)
    factor = ((total + pl.col("missing").fill_null(0)) / total).clip(0)
    return (
        volume.join(hours.drop("experiment_id"), on=keys, how="left", nulls_equal=True)
        .with_columns((pl.col("n_events", "^n_input_.*$") * factor).round().cast(pl.Int64))
        .drop("missing")
    )


def _shortfalls(
    rows: pl.DataFrame, log: str, cell: list[str], switchbacks: Sequence[str]
) -> pl.DataFrame:
    """For each experiment and hour, the events that its variants would have had at the control's rate, less theirs."""
    rows = rows.drop_nulls("at_hour")
    by_side = {
        "of_control": pl.col("n").filter("is_control").sum(),
        "of_others": pl.col("n").filter(~pl.col("is_control")).sum(),
    }
    enrolled = (
        rows.filter(pl.col("log_name").is_null())
        .group_by("experiment_id", "at_hour")
        .agg(**by_side)
    )
    so_far = {side: pl.col(side).cum_sum().over("experiment_id") for side in by_side}
    odds = enrolled.sort("at_hour").select(
        "experiment_id", "at_hour", odds=so_far["of_others"] / so_far["of_control"].replace(0, None)
    )
    events = rows.filter(log_name=log).group_by("experiment_id", *cell, "at_hour").agg(**by_side)
    # A switchback's variants may never run at the same time, so their totals over all its hours are compared.
    control, others = (pl.sum(side).over("experiment_id", *cell) for side in by_side)
    last_odds = pl.col("odds").drop_nulls().last().over("experiment_id")
    in_turns = pl.col("of_others") * (control * last_odds / others.replace(0, None) - 1)
    side_by_side = pl.col("of_control") * pl.col("odds") - pl.col("of_others")
    is_switchback = pl.col("experiment_id").is_in(list(switchbacks))
    return (
        events.sort("at_hour")
        .join_asof(odds, on="at_hour", by="experiment_id", check_sortedness=False)
        .select(
            "experiment_id",
            *cell,
            "at_hour",
            missing=pl.when(is_switchback).then(in_turns).otherwise(side_by_side),
        )
    )
