"""Launches that never happened, which show how far a method's errors really run.

It assumes only that the method would have erred after the launch as it did before it.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

from liftmart.stats.impact.forecast import Forecast, Forecaster
from liftmart.stats.impact.model import Model, Series, varies
from liftmart.stats.inference import critical_value, p_value

MIN_FITTED = 8
MIN_HELD_OUT = 4
MIN_PLACEBOS = 3
MAX_PLACEBOS = 20
MAX_CONTROL_PLACEBOS = 10
# Real forecast errors have heavy tails, which no number of calm placebos rules out.
MAX_DF = 6


@dataclass(frozen=True)
class Placebo:
    start: int
    end: int
    forecast: Forecast
    control: int | None = None  # the control that stood in for the response
    has_moved: bool = False  # whether that control broke from the others, enough to matter


@dataclass(frozen=True)
class Calibration:
    """The real error is taken as `scale` of the method's standard errors, times a t with `df`."""

    scale: float
    df: float
    pointwise_scale: float

    def half_width(self, se: float, alpha: float) -> float:
        return float(critical_value(self.df, alpha) * self.scale * se)

    def p_value(self, distance: float, se: float) -> float:
        return float(p_value(distance / max(self.scale * se, 1e-300), self.df))


def periods_needed(model: Model) -> int:
    """Before the launch: enough to fit each season once, and then some to hold out."""
    return _periods_fitted(model) + max(MIN_HELD_OUT, max(model.cycles, default=0) // 2)


def _periods_fitted(model: Model) -> int:
    """A cycle's means need two turns of it, or nothing would be left to show the noise."""
    for_seasons = math.ceil(sum(model.other_seasons)) + 4
    return max(MIN_FITTED, for_seasons, 2 * max(model.cycles, default=0))


def in_time(series: Series, model: Model, forecaster: Forecaster) -> list[Placebo]:
    """Spread over the last two thirds of the pre-period, each fitted only on what precedes it.

    They last as long as the real launch, unless three of those don't fit.
    """
    known = np.flatnonzero(series.is_known[: series.start])
    first = max(len(known) // 3, _periods_fitted(model))
    while first < len(known) and not varies(series.response[known[:first]]):
        first += 1
    spare = len(known) - first
    length = min(int(series.is_known[series.start :].sum()), spare // MIN_PLACEBOS)
    if length < 1:
        return []
    count = min(MAX_PLACEBOS, spare - length + 1, math.ceil(1.5 * spare / length))
    origins = np.linspace(first, len(known) - length, count).round().astype(int)
    if model.cycles:
        origins = _at_the_launchs_hour(origins, (known - series.start) % min(model.cycles) == 0)
    spans = [(int(known[origin]), int(known[origin + length - 1]) + 1) for origin in origins]
    forecasts = forecaster([series.launched(*span) for span in spans])
    return [Placebo(*span, forecast) for span, forecast in zip(spans, forecasts, strict=True)]


def _at_the_launchs_hour(
    origins: NDArray[np.int_], is_that_hour: NDArray[np.bool_]
) -> NDArray[np.int_]:
    """The night's small errors say little of an evening's. A short past has to do with any hour."""
    choices = origins[0] + np.flatnonzero(is_that_hour[origins[0] : origins[-1] + 1])
    if len(choices) < MIN_PLACEBOS:
        return origins
    spread = np.linspace(0, len(choices) - 1, len(origins)).round().astype(int)
    return np.unique(choices[spread])


def calibrate(placebos: list[Placebo], periods: int, alpha: float) -> Calibration:
    """For a launch of that many periods, from the placebos' root mean square score."""
    forecasts = [placebo.forecast for placebo in placebos]
    length = len(forecasts[0].actual)

    def spread(count: int) -> float:
        return max(math.sqrt(np.mean([f.score(count) ** 2 for f in forecasts])), 1e-9)

    scale = spread(length)
    if periods > length:
        # Drift that the method misses weighs more in a longer launch: carry on its growth so far.
        short = max(length // 4, 1)
        growth = math.log(scale / spread(short), length / short) if length > 1 else 0.5
        scale *= (periods / length) ** min(max(growth, 0), 1)

    # Placebos that share periods count for less (Satterthwaite).
    starts, ends = np.array([(placebo.start, placebo.end) for placebo in placebos]).T
    shared = (np.minimum.outer(ends, ends) - np.maximum.outer(starts, starts)).clip(0)
    df = len(placebos) ** 2 / (shared**2 / np.outer(ends - starts, ends - starts)).sum()

    errors = np.concatenate([np.abs(f.actual - f.predicted) / f.sd for f in forecasts])
    pointwise = np.quantile(errors, 1 - alpha) / special.ndtri(1 - alpha / 2)
    return Calibration(scale, min(float(df), MAX_DF), float(pointwise))


def on_controls(
    series: Series, model: Model, forecaster: Forecaster, real: Forecast, se: float, alpha: float
) -> list[Placebo]:
    """The real launch, on each of the controls that weigh most, forecast from the other controls.

    A control has moved if it fails its own calibrated test, and pulls the real prediction by more
    than `se`. A lone control has nothing to be compared with.
    """
    before = series.controls[: series.start][series.is_known[: series.start]]
    candidates = np.flatnonzero(varies(before))
    if len(candidates) < 2:
        return []
    influence = (np.abs(real.weights) * before.std(axis=0))[candidates]
    chosen = sorted(candidates[np.argsort(-influence, kind="stable")[:MAX_CONTROL_PLACEBOS]])
    level, placebos = alpha / len(chosen), []
    for index in map(int, chosen):
        stand_in = series.of_control(index)
        (forecast,) = forecaster([stand_in])
        has_moved = abs(forecast.effect * real.weights[index]) > se
        has_moved &= abs(forecast.effect) > special.ndtri(1 - level / 2) * forecast.se
        # Its own placebos cost many fits, and can only clear it, so they come last.
        if has_moved and (own := in_time(stand_in, model, forecaster)):
            calibration = calibrate(own, len(forecast.actual), alpha)
            has_moved = calibration.p_value(forecast.effect, forecast.se) < level
        placebos.append(
            Placebo(series.start, len(series.response), forecast, index, bool(has_moved))
        )
    return placebos
