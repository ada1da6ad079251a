"""The estimates that stand beside the headline in experiment_estimates."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from liftmart.stats import adequacy, effects, slopes
from liftmart.stats.moments import Moments
from liftmart.studies.experiment.data import ExperimentData
from liftmart.studies.experiment.estimates import Estimate, describe

MIN_FIRST_STAGE_F = 10
_LEVELS = ["control_mean", "treatment_mean", "lift", "lift_ci_low", "lift_ci_high"]
_NO_LEVELS: dict[str, Any] = dict.fromkeys(
    [*_LEVELS, "anytime_lift_ci_low", "anytime_lift_ci_high"], math.nan
)


def other_methods(
    data: ExperimentData, metric: str, whole: Moments, arm: int
) -> Iterator[Estimate]:
    stated, analysis = data.config.metrics[metric], data.analysis
    by_profile = data.by_profile(metric)
    if isinstance(by_profile, Moments) and (plain := by_profile.unstratified().pair(0, arm)).n.size:
        caveat = adequacy.shortfall(plain)
        if data.plain_method != "welch":
            caveat = "It ignores the strata or clusters of the design."
        yield describe("welch", effects.compare(plain), plain, analysis, caveat)
        if not plain.has_denominator:
            yield describe("student", effects.student(plain), plain, analysis, caveat)

    if not (pair := whole.pair(0, arm)).n.size:
        return
    caveat = adequacy.shortfall(pair)
    if data.plain_method != "welch":
        yield describe(data.plain_method, effects.compare(pair), pair, analysis, caveat)

    cuped = slopes.for_cuped(pair)
    if stated.theta is not None or slopes.can_pool(cuped):
        comparison = effects.compare(cuped, slopes.pooled_slopes(cuped, stated.theta))
        yield describe("cuped", comparison, cuped, analysis, caveat)
    if not analysis.adjust and slopes.can_adjust(pair):
        yield describe("regression", effects.adjusted(pair), pair, analysis, caveat)

    if data.experiment.trigger and not stated.parts:
        yield _diluted(data, analysis.allowed(pair), caveat)
    exposed = data.record("complier", metric).whole
    if isinstance(exposed, Moments) and (pair := exposed.pair(0, arm)).n.size:
        yield _complier(data, analysis.allowed(pair))


def _diluted(data: ExperimentData, pair: Moments, caveat: str | None) -> Estimate:
    assigned = data.enrolment.filter(pl.col("status").is_in(["analysed", "not_triggered"]))
    size = pl.col("n_units" if data.experiment.weight_by == "cluster" else "n_profiles")
    share = size.filter(status="analysed").sum() / size.sum()
    comparison = effects.diluted(
        effects.adjusted(pair), *assigned.select(share=share, n=pl.sum("n_units")).row(0)
    )
    return replace(describe("diluted", comparison, pair, data.analysis, caveat), **_NO_LEVELS)


def _complier(data: ExperimentData, pair: Moments) -> Estimate:
    first_stage = effects.adjusted(pair, effects.exposure)
    # An exposure that does not vary within arms has no error, and is as strong as can be.
    is_strong = abs(first_stage.effect) > 1e-9 and not (
        (first_stage.effect / first_stage.se) ** 2 < MIN_FIRST_STAGE_F
    )
    comparison = effects.adjusted(pair, effects.per_complier)
    found = describe("complier", comparison, pair, data.analysis, adequacy.shortfall(pair))
    if is_strong:
        return replace(found, **_NO_LEVELS)
    caveat = f"Assignment hardly moves {data.experiment.exposure}, so it is too weak an instrument."
    return Estimate("complier", found.n_control, found.n_treatment, found.n_units, caveat)
