"""Whether a mart on one warehouse is what it is on another."""

import math
from typing import Any

import polars as pl

from liftmart.warehouse import Row

TOLERANCE = 1e-9
_STAMPS = "run_id", "as_of", "definition_hash"  # the last covers the names of the sources
MARTS = (
    *(
        "experiment_profiles",
        "metric_coverage",
        "experiment_enrolment",
        "experiment_funnel",
        "funnel_steps",
    ),
    *("experiment_moments", "experiment_results", "experiment_estimates", "experiment_checks"),
    *("experiment_recommendations", "segment_results", "results_over_time", "analysis_status"),
    *("profile_windows", "log_volume", "log_outages"),
    *(
        "results_so_far",
        "variant_comparisons",
        "effect_by_day",
        "experiments",
        "experiment_attrition",
        "result_attrition",
        "programme_experiments",
    ),
)
OF_STUDIES = (
    "selection_bias_results",
    "observational_results",
    "impact_results",
    "impact_series",
    "impact_weights",
)


def differences(found: pl.DataFrame, wanted: pl.DataFrame) -> list[str]:
    """Apart from the order of rows and columns, the letter case of columns, and a run's stamps."""
    found, wanted = (rows.rename(str.lower) for rows in (found, wanted))
    if odd := sorted(set(found.columns) ^ set(wanted.columns)):
        return [f"Only one of the two has the columns {', '.join(odd)}."]
    if found.height != wanted.height:
        return [f"It has {found.height:,} rows in place of {wanted.height:,}."]
    wanted = wanted.drop(*_STAMPS, strict=False)
    keys = wanted.select(pl.exclude(pl.Float64, pl.List(pl.Float64), pl.List(pl.String))).columns
    left, right = (rows.sort(keys, nulls_last=True).to_dicts() for rows in (found, wanted))
    return [
        f"{_named(other, keys)}: {column} is {row[column]!r} in place of {value!r}."
        for row, other in zip(left, right, strict=True)
        for column, value in other.items()
        if not _is_same(row[column], value)
    ]


def _named(row: Row, keys: list[str]) -> str:
    return ", ".join(str(row[key])[:40] for key in keys[:4])


def _is_same(left: Any, right: Any) -> bool:
    if left is None or right is None:
        return left is right
    if isinstance(right, list):
        return len(left) == len(right) and all(map(_is_same, left, right))
    if isinstance(right, float) and not isinstance(left, str):
        return math.isclose(left, right, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return bool(left == right)
