"""Results that a release stored before they had their decision intervals."""

import polars as pl

_SOURCES = {
    "decision_ci_low": "ci_low",
    "decision_ci_high": "ci_high",
    "decision_lift_low": "lift_ci_low",
    "decision_lift_high": "lift_ci_high",
}


def with_decision_intervals(results: pl.DataFrame) -> pl.DataFrame:
    if not results.width or "decision_ci_low" in results:
        return results
    is_watched = (pl.col("stopping") == "anytime") | (pl.col("verdict") == "pending")
    return results.with_columns(
        **{
            new: pl.when(is_watched).then(f"anytime_{old}").otherwise(old)
            for new, old in _SOURCES.items()
        },
        chance_to_win=pl.lit(None, pl.Float64),
        days_left=pl.lit(None, pl.Int64),
    )
