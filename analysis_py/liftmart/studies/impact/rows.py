"""Fits each method, and turns what it finds into the rows of the marts."""

import math
from collections.abc import Iterator
from datetime import date

import numpy as np
import polars as pl
from scipy import special

from liftmart.config.impacts import Impact
from liftmart.config.periods import is_date
from liftmart.stats.impact.analysis import (
    MAX_R_HAT,
    Estimate,
    Fit,
    Sampling,
    estimate_bsts,
    estimate_did,
    fit_bsts,
)
from liftmart.stats.impact.bands import COLUMNS, bands
from liftmart.stats.impact.did import MIN_PRE_TREND_P, pre_trend
from liftmart.stats.impact.effects import lift
from liftmart.stats.impact.model import Model, Priors
from liftmart.stats.moments import Array
from liftmart.studies.impact.inputs import Inputs
from liftmart.studies.impact.verdicts import check_limits, judge, obstacle
from liftmart.studies.impact.wording import response_of
from liftmart.warehouse import Row, Rows

_SMALLEST_P = 1e-300
_NUMBERS = """
    actual_mean predicted_mean effect ci_low ci_high cumulative_effect cumulative_ci_low
    cumulative_ci_high lift lift_ci_low lift_ci_high p_value model_se model_ci_low model_ci_high
    tail_probability widening n_placebos placebo_coverage placebo_error control_placebo_coverage
    r_hat effective_sample_size pre_trend pre_trend_p_value
""".split()  # noqa: SIM905


def impact_rows(place: str, study: Impact, inputs: Inputs, alpha: float) -> dict[str, Rows]:
    series, priors = inputs.series, Priors(**study.priors.model_dump(exclude_none=True))
    model = Model(study.trend == "linear", inputs.seasons, study.coefficients == "dynamic", priors)
    after = series.after[~np.isnan(series.after)]
    shared: Row = dict.fromkeys(_NUMBERS) | {
        "response": response_of(study),
        "unit": _unit(study),
        "note": " ".join(inputs.notes) or None,
        "n_before": int(series.is_known.sum()) - len(after),
        "n_after": len(after),
        "n_missing": int((~series.is_known).sum()),
        "actual_mean": float(after.mean()) if len(after) else None,
    }
    if stopped := obstacle(study, inputs, model):
        shared |= {"verdict": stopped[0], "reason": stopped[1]}
        methods = ["bsts", "did"] if inputs.controls else ["bsts"]
        unknown = dict.fromkeys(COLUMNS, np.full(len(inputs.periods), np.nan))
        return {
            "impact_results": [shared | {"method": method} for method in methods],
            "impact_series": _series(study, inputs, unknown),
        }
    check_limits(place, study, inputs, model, alpha)

    fit = fit_bsts(series, model, Sampling(study.draws, study.chains, study.seed), alpha)
    bsts = estimate_bsts(series, model, fit, study.seed, alpha)
    checked = {"r_hat": fit.r_hat, "effective_sample_size": fit.convergence["prediction"][1]}
    doubt = f"The chains disagree, with an R-hat of {fit.r_hat:.2f}. Raise draws, or simplify the model."
    found = [("bsts", bsts, checked, None if fit.r_hat <= MAX_R_HAT else doubt)]
    if inputs.controls:
        slope, p = pre_trend(series, model)
        checked = {"pre_trend": slope, "pre_trend_p_value": max(p, _SMALLEST_P)}
        doubt = f"The gap to the controls was already moving before the launch, by {slope:+.3g} a period."
        did = estimate_did(series, model, alpha)
        found.append(("did", did, checked, None if p >= MIN_PRE_TREND_P else doubt))

    results, placebos = [], []
    for method, estimate, checked, failure in found:
        verdict, reason = judge(study, inputs, estimate, failure, alpha)
        own = [row | {"method": method} for row in _placebos(study, inputs, estimate, alpha)]
        judged = {"method": method, "verdict": verdict, "reason": reason}
        results.append(shared | _effects(estimate) | _record(own) | checked | judged)
        placebos += own
    return {
        "impact_results": results,
        "impact_series": _series(study, inputs, bands(series, fit.posterior, bsts, alpha)),
        "impact_placebos": placebos,
        "impact_parameters": list(_parameters(inputs, model, fit, alpha)),
    }


def _unit(study: Impact) -> str | None:
    counted = {"count": "events", "distinct": f"different values of {study.value}"}
    return counted.get(study.aggregate or "", study.value)


def _effects(estimate: Estimate) -> Row:
    forecast, own, published = estimate.forecast, estimate.own, estimate.published
    count = len(forecast.actual)
    lifts = zip(("lift", "lift_ci_low", "lift_ci_high"), lift(forecast, published), strict=True)
    return dict(lifts) | {
        "predicted_mean": float(forecast.predicted.mean()),
        "effect": forecast.effect,
        "ci_low": published.low,
        "ci_high": published.high,
        "cumulative_effect": count * forecast.effect,
        "cumulative_ci_low": count * published.low,
        "cumulative_ci_high": count * published.high,
        "p_value": max(published.p_value, _SMALLEST_P),
        "model_se": forecast.se,
        "model_ci_low": own.low,
        "model_ci_high": own.high,
        "tail_probability": max(own.p_value / 2, _SMALLEST_P),
        "widening": estimate.widening,
    }


def _placebos(study: Impact, inputs: Inputs, estimate: Estimate, alpha: float) -> Iterator[Row]:
    for placebo in estimate.trial.placebos:
        forecast, control = placebo.forecast, placebo.control
        yield {
            "kind": "earlier" if control is None else "control",
            "series": response_of(study) if control is None else inputs.controls[control],
            "first_period": inputs.periods[placebo.start],
            "n_periods": len(forecast.actual),
            "actual_mean": float(forecast.actual.mean()),
            "effect": forecast.effect,
            "model_se": forecast.se,
            "is_covered": bool(abs(forecast.effect) <= special.ndtri(1 - alpha / 2) * forecast.se),
            "has_moved": None if control is None else placebo.has_moved,
        }


def _record(placebos: list[Row]) -> Row:
    earlier, controls = (
        [p for p in placebos if p["kind"] == kind] for kind in ("earlier", "control")
    )

    def mean(values: list[float]) -> float:
        return sum(values) / len(values) if values else math.nan

    return {
        "n_placebos": len(earlier),
        "placebo_coverage": mean([p["is_covered"] for p in earlier]),
        "placebo_error": math.sqrt(mean([p["effect"] ** 2 for p in earlier])),
        "control_placebo_coverage": mean([p["is_covered"] for p in controls]),
    }


def _series(study: Impact, inputs: Inputs, columns: dict[str, Array]) -> pl.DataFrame:
    dates = [date.fromisoformat(p[:10]) if is_date(study.starts) else None for p in inputs.periods]
    return pl.DataFrame(
        {
            "period": pl.Series(inputs.periods, dtype=pl.String),
            "period_date": pl.Series(dates, dtype=pl.Date),
            "period_number": np.arange(len(dates)) - inputs.series.start,
            "actual": inputs.treated.mean(axis=1),
            **columns,
        }
    )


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
