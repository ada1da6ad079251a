"""Fits bsts and did, and turns what they find into the rows of the marts."""

from collections.abc import Iterator

import numpy as np

from liftmart.config.impacts import Impact
from liftmart.stats.impact.analysis import (
    MAX_R_HAT,
    Estimate,
    Fit,
    Sampling,
    estimate_bsts,
    estimate_did,
    fit_bsts,
)
from liftmart.stats.impact.bands import bands
from liftmart.stats.impact.did import MIN_PRE_TREND_P, pre_trend
from liftmart.stats.impact.model import Model, Priors
from liftmart.studies.impact import marts
from liftmart.studies.impact.inputs import Inputs
from liftmart.studies.impact.verdicts import check_limits, judge, obstacle
from liftmart.studies.impact.wording import response_of
from liftmart.warehouse import Row, Rows


def impact_rows(place: str, study: Impact, inputs: Inputs, alpha: float) -> dict[str, Rows]:
    series, priors = inputs.series, Priors(**study.priors.model_dump(exclude_none=True))
    model = Model(
        study.trend == "linear",
        inputs.seasons,
        study.coefficients == "dynamic",
        priors,
        inputs.cycles,
    )
    if stopped := obstacle(study, inputs, model):
        methods = ["bsts", "did"] if inputs.controls else ["bsts"]
        return {
            "impact_results": [marts.result_row(study, inputs, m, *stopped) for m in methods],
            "impact_series": marts.series_rows(study, inputs, {}),
        }
    check_limits(place, study, inputs, model, alpha)

    fit = fit_bsts(series, model, Sampling(study.draws, study.chains, study.seed), alpha)
    bsts = estimate_bsts(series, model, fit, study.seed, alpha)
    checked = {"r_hat": fit.r_hat, "effective_sample_size": fit.convergence["prediction"][1]}
    doubt = f"The chains disagree, with an R-hat of {fit.r_hat:.2f}. Raise draws, or simplify the model."
    found = [("bsts", bsts, checked, None if fit.r_hat <= MAX_R_HAT else doubt)]
    if inputs.controls:
        slope, p = pre_trend(series, model)
        checked = {"pre_trend": slope, "pre_trend_p_value": max(p, marts.SMALLEST_P)}
        doubt = f"The gap to the controls was already moving before the launch, by {slope:+.3g} a period."
        did = estimate_did(series, model, alpha)
        found.append(("did", did, checked, None if p >= MIN_PRE_TREND_P else doubt))

    results, placebos = [], []
    for method, estimate, checked, failure in found:
        row = marts.result_row(
            study, inputs, method, *judge(study, inputs, estimate, failure, alpha)
        )
        own = [row | {"method": method} for row in _placebos(study, inputs, estimate, alpha)]
        results.append(row | _effects(estimate) | marts.placebo_record(own) | checked)
        placebos += own
    return {
        "impact_results": results,
        "impact_series": marts.series_rows(
            study, inputs, bands(series, fit.posterior, bsts, alpha)
        ),
        "impact_placebos": placebos,
        "impact_parameters": list(_parameters(inputs, model, fit, alpha)),
    }


def _effects(estimate: Estimate) -> Row:
    return marts.effect_columns(estimate.forecast, estimate.published) | {
        "model_ci_low": estimate.own.low,
        "model_ci_high": estimate.own.high,
        "tail_probability": max(estimate.own.p_value / 2, marts.SMALLEST_P),
        "widening": estimate.widening,
    }


def _placebos(study: Impact, inputs: Inputs, estimate: Estimate, alpha: float) -> Iterator[Row]:
    for placebo in estimate.trial.placebos:
        forecast, control = placebo.forecast, placebo.control
        yield marts.placebo_columns(forecast.actual, forecast.effect, forecast.se, alpha) | {
            "kind": "earlier" if control is None else "control",
            "series": response_of(study) if control is None else inputs.controls[control],
            "first_period": inputs.periods[placebo.start],
            "has_moved": None if control is None else placebo.has_moved,
        }


def _parameters(inputs: Inputs, model: Model, fit: Fit, alpha: float) -> Iterator[Row]:
    posterior = fit.posterior
    prediction = posterior.paths[:, ~np.isnan(inputs.series.after)].mean(axis=1)
    sds = zip(list(fit.convergence)[1:], np.sqrt(posterior.variances.T), strict=True)
    for kind, named in (
        ("prediction", [("prediction", prediction)]),
        ("sd", sds),
        ("control", zip(inputs.controls, posterior.weights.T, strict=True)),
    ):
        for name, draws in named:
            low, high = np.quantile(draws, [alpha / 2, 1 - alpha / 2]).tolist()
            r_hat, size = (None, None) if kind == "control" else fit.convergence[name]
            is_selected = kind == "control" and not model.is_dynamic
            yield {
                "kind": kind,
                "name": name,
                "estimate": float(draws.mean()),
                "ci_low": low,
                "ci_high": high,
                "inclusion_probability": float((draws != 0).mean()) if is_selected else None,
                "r_hat": r_hat,
                "effective_sample_size": size,
            }
