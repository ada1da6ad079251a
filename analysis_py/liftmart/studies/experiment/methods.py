"""The estimates that stand beside the headline in experiment_estimates."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import polars as pl

from liftmart.stats import adequacy, effects, slopes
from liftmart.stats.comparison import Comparison
from liftmart.stats.moments import Moments, together
from liftmart.studies.experiment.data import ExperimentData
from liftmart.studies.experiment.estimates import Analysis, Estimate, describe, describe_all
from liftmart.studies.experiment.records import Reduced

MIN_FIRST_STAGE_F = 10
_LEVELS = ["control_mean", "treatment_mean", "lift", "lift_ci_low", "lift_ci_high"]
_NO_LEVELS: dict[str, Any] = dict.fromkeys(
    [*_LEVELS, "anytime_lift_ci_low", "anytime_lift_ci_high"], math.nan
)


def other_methods(data: ExperimentData, arm: int) -> Iterator[tuple[str, Estimate]]:
    """Each with its metric."""
    analysis, metrics, method = data.analysis, data.config.metrics, data.plain_method
    pairs = _pairs({m: data.record("outcome", m).whole for m in data.experiment.roles}, arm)
    by_profile = {m: data.by_profile(m).whole for m in data.experiment.roles}
    plain = _pairs(
        {m: r.unstratified() for m, r in by_profile.items() if isinstance(r, Moments)}, arm
    )

    design = "places and hours" if data.experiment.switchback else "strata or clusters"
    ignoring = None if method == "welch" else f"It ignores the {design} of the design."
    yield from _each("welch", effects.compare, plain, analysis, ignoring)
    means = {metric: pair for metric, pair in plain.items() if not pair.has_denominator}
    yield from _each("student", effects.student, means, analysis, ignoring)
    if data.experiment.switchback:
        return
    yield from _each(method, effects.compare, pairs if ignoring else {}, analysis)

    cuped = {metric: slopes.for_cuped(pair) for metric, pair in pairs.items()}
    can_pool = together(slopes.can_pool, [pair.at(None) for pair in cuped.values()])
    fitted = {
        m: cuped[m]
        for m, [can] in zip(cuped, can_pool, strict=True)
        if can and metrics[m].theta is None
    }
    yield from _each(
        "cuped", lambda p: effects.compare(p, slopes.pooled_slopes(p)), fitted, analysis
    )

    for metric, pair in pairs.items():
        if (theta := metrics[metric].theta) is not None:
            comparison = effects.compare(cuped[metric], slopes.pooled_slopes(cuped[metric], theta))
            yield metric, describe("cuped", comparison, pair, analysis, adequacy.shortfall(pair))
        if not analysis.adjust and slopes.can_adjust(pair):
            yield (
                metric,
                describe(
                    "regression", effects.adjusted(pair), pair, analysis, adequacy.shortfall(pair)
                ),
            )
        if data.experiment.trigger and not metrics[metric].is_ratio:
            yield metric, _diluted(data, analysis.allowed(pair), adequacy.shortfall(pair))
    for metric, pair in _pairs({m: data.record("complier", m).whole for m in pairs}, arm).items():
        yield metric, _complier(data, analysis.allowed(pair))


def _pairs(records: Mapping[str, Reduced | None], arm: int) -> dict[str, Moments]:
    pairs = {metric: r.pair(0, arm) for metric, r in records.items() if isinstance(r, Moments)}
    return {metric: pair for metric, pair in pairs.items() if pair.n.size}


def _each(
    method: str,
    compare: Callable[[Moments], Comparison],
    pairs: Mapping[str, Moments],
    analysis: Analysis,
    caveat: str | None = None,
) -> Iterator[tuple[str, Estimate]]:
    def estimates(batch: Moments) -> list[Estimate]:
        caveats = [caveat or own for own in adequacy.shortfalls(batch)]
        return describe_all(method, compare(batch), batch, analysis, caveats)

    found = together(estimates, [pair.at(None) for pair in pairs.values()])
    return ((metric, estimate) for metric, [estimate] in zip(pairs, found, strict=True))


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
