"""Difference in differences: the gap between the response and the controls' mean, after less before.

It assumes that the gap would have stayed level, but for its seasons and holidays. The errors take
what is left of the gap as first-order autoregressive, as fitted before the launch.
"""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from liftmart.stats.impact.effects import Interval
from liftmart.stats.impact.forecast import Forecast
from liftmart.stats.impact.model import Model, Series, harmonics
from liftmart.stats.inference import critical_value, p_value
from liftmart.stats.moments import Array

MIN_PRE_TREND_P = 0.01


@dataclass(frozen=True)
class GapFit:
    """Least squares on the known periods before the launch, with AR(1) errors."""

    coefficients: Array
    covariance: Array  # of the coefficients
    with_errors: Array  # each period's error's covariance with the coefficients
    autocovariance: Array  # of the errors, by lag
    df: float


def did_forecast(series: Series, model: Model) -> Forecast:
    terms = _terms(series, model)
    fit = _fit(series, terms)
    times = series.start + np.flatnonzero(~np.isnan(series.after))
    ahead = terms[times]
    predicted = series.controls[times].mean(axis=1) + ahead @ fit.coefficients

    shared = fit.with_errors[times] @ ahead.T
    errors = fit.autocovariance[np.abs(times[:, None] - times)] - shared - shared.T
    errors += ahead @ fit.covariance @ ahead.T
    running = errors.cumsum(axis=0).cumsum(axis=1).diagonal() / np.arange(1, len(times) + 1) ** 2
    count = series.controls.shape[1]
    return Forecast(
        series.response[times],
        predicted,
        np.sqrt(errors.diagonal()),
        np.sqrt(running),
        np.full(count, 1 / count),
    )


def did_interval(series: Series, model: Model, forecast: Forecast, alpha: float) -> Interval:
    df = _fit(series, _terms(series, model)).df
    effect, half_width = forecast.effect, critical_value(df, alpha) * forecast.se
    return Interval(effect - half_width, effect + half_width, p_value(effect / forecast.se, df))


def pre_trend(series: Series, model: Model) -> tuple[float, float]:
    """The gap's slope a period before the launch, and the p-value of its being 0."""
    time = np.arange(len(series.response)) / series.start - 0.5
    fit = _fit(series, np.column_stack([_terms(series, model), time]))
    slope, se = fit.coefficients[-1], np.sqrt(fit.covariance[-1, -1])
    return float(slope / series.start), p_value(slope / se, fit.df)


def _terms(series: Series, model: Model) -> Array:
    periods = len(series.response)
    waves = harmonics(list(model.seasons), periods)[0]
    return np.column_stack([np.ones(periods), waves, series.holidays])


def _fit(series: Series, terms: Array) -> GapFit:
    times = np.flatnonzero(series.is_known[: series.start])
    response, controls = series.response[times], series.controls[times].mean(axis=1)
    gaps, solver = response - controls, np.linalg.pinv(terms[times], rtol=1e-9)
    coefficients = np.asarray(solver @ gaps)
    residuals = gaps - terms[times] @ coefficients
    count, rank = len(times), round(np.einsum("pt,tp->", solver, terms[times]))

    is_next = np.diff(times) == 1
    earlier, later = residuals[:-1][is_next], residuals[1:][is_next]
    seen = float(earlier @ later / (earlier @ earlier)) if earlier.any() else 0
    # Least squares understates the correlation by about (1 + 3r) / n (Kendall, 1954).
    correlation = float(np.clip(seen + (1 + 3 * seen) / count, 0, 1 - 1 / count))
    # The residuals of a wandering gap understate its variance, but their steps don't.
    steps = later - correlation * earlier if correlation else residuals
    variance = np.mean(steps**2) * count / max(count - rank, 1) / (1 - correlation**2)
    # A gap that never changes is still known only to rounding error.
    rounding = 1e-12 * (np.abs(response).max() + np.abs(controls).max())
    autocovariance = max(variance, rounding**2) * correlation ** np.arange(len(terms))

    by_period = np.zeros(terms.shape)
    by_period[times] = solver.T
    with_errors = linalg.matmul_toeplitz(autocovariance, by_period)
    # Periods that follow one another closely count for less.
    df = max((count - rank) * (1 - correlation**2) / (1 + correlation**2), 2)
    return GapFit(coefficients, by_period.T @ with_errors, with_errors, autocovariance, df)
