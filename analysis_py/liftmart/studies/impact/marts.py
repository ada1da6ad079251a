"""The columns of the marts that every method fills in the same way."""

import math
from datetime import datetime

import numpy as np
import polars as pl
from scipy import special

from liftmart.config.impacts import Impact
from liftmart.config.periods import is_date
from liftmart.stats.impact.bands import COLUMNS
from liftmart.stats.impact.effects import Interval, lift
from liftmart.stats.impact.forecast import Forecast
from liftmart.stats.moments import Array
from liftmart.studies.impact.inputs import Inputs
from liftmart.studies.impact.wording import response_of
from liftmart.warehouse import Row

SMALLEST_P = 1e-300
_OPTIONAL = """
    actual_mean predicted_mean effect ci_low ci_high cumulative_effect cumulative_ci_low
    cumulative_ci_high lift lift_ci_low lift_ci_high p_value model_se model_ci_low model_ci_high
    tail_probability widening n_placebos placebo_coverage placebo_error control_placebo_coverage
    r_hat effective_sample_size pre_trend pre_trend_p_value fit_error warning
""".split()  # noqa: SIM905


def result_row(study: Impact, inputs: Inputs, method: str, verdict: str, reason: str) -> Row:
    """A row of impact_results, with no estimate yet."""
    series = inputs.series
    after = series.after[~np.isnan(series.after)]
    units = {"count": "events", "distinct": f"different values of {study.value}"}
    return dict.fromkeys(_OPTIONAL) | {
        "method": method,
        "is_headline": method == study.method,
        "verdict": verdict,
        "reason": reason,
        "response": response_of(study),
        "unit": units.get(study.aggregate or "", study.value),
        "note": " ".join(inputs.notes) or None,
        "n_controls": len(inputs.controls),
        "n_before": int(series.is_known.sum()) - len(after),
        "n_after": len(after),
        "n_missing": int((~series.is_known).sum()),
        "actual_mean": float(after.mean()) if len(after) else None,
    }


def effect_columns(forecast: Forecast, published: Interval) -> Row:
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
        "p_value": max(published.p_value, SMALLEST_P),
        "model_se": forecast.se,
    }


def placebo_columns(actual: Array, effect: float, se: float, alpha: float) -> Row:
    return {
        "n_periods": len(actual),
        "actual_mean": float(actual.mean()),
        "effect": effect,
        "model_se": se,
        "is_covered": bool(abs(effect) <= special.ndtri(1 - alpha / 2) * se),
    }


def placebo_record(placebos: list[Row]) -> Row:
    """How one method's rows of impact_placebos fared, for its row of impact_results."""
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


def series_rows(study: Impact, inputs: Inputs, bands: dict[str, Array]) -> pl.DataFrame:
    """Any column that `bands` lacks is unknown."""
    starts = [datetime.fromisoformat(p) if is_date(study.starts) else None for p in inputs.periods]
    times = pl.Series(starts, dtype=pl.Datetime("us"))
    return pl.DataFrame(
        {
            "period": pl.Series(inputs.periods, dtype=pl.String),
            "period_date": times.dt.date(),
            "period_time": times if study.is_hourly else times.clear(len(times)),
            "period_number": np.arange(len(times)) - inputs.series.start,
            "actual": inputs.treated.mean(axis=1),
            **dict.fromkeys(COLUMNS, np.full(len(times), np.nan)),
            **bands,
        }
    )
