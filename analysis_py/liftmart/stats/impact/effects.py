"""A launch's average effect: the method's own interval, and the one that its placebos allow."""

import math
from dataclasses import dataclass

import numpy as np

from liftmart.stats.impact.forecast import Forecast, Forecaster
from liftmart.stats.impact.model import Model, Series
from liftmart.stats.impact.placebos import Calibration, Placebo, calibrate, in_time, on_controls
from liftmart.stats.moments import Array


@dataclass(frozen=True)
class Interval:
    """Of the average effect. The p-value is two-sided."""

    low: float
    high: float
    p_value: float


@dataclass(frozen=True)
class Trial:
    """How a method did on its placebos. None of it depends on the response after the launch."""

    placebos: list[Placebo]
    calibration: Calibration | None  # None if no placebo fits
    pull: float = 0  # the most that a control that moved can have shifted the prediction

    def widen(self, forecast: Forecast, own: Interval, alpha: float) -> Interval:
        """Never narrower than the method's own: a few good placebos may be luck."""
        if not self.calibration:
            return own
        effect, half_width = forecast.effect, self.calibration.half_width(forecast.se, alpha)
        p_value = self.calibration.p_value(max(abs(effect) - self.pull, 0), forecast.se)
        return Interval(
            min(own.low, effect - half_width - self.pull),
            max(own.high, effect + half_width + self.pull),
            max(own.p_value, p_value),
        )


def try_placebos(
    series: Series, model: Model, forecaster: Forecaster, real: Forecast, alpha: float
) -> Trial:
    if not (earlier := in_time(series, model, forecaster)):
        return Trial([], None)
    calibration = calibrate(earlier, len(real.actual), alpha)
    se = real.se * max(calibration.scale, 1)
    controls = on_controls(series, model, forecaster, real, se, alpha)
    pulls = [abs(p.forecast.effect * real.weights[p.control]) for p in controls if p.has_moved]
    return Trial(earlier + controls, calibration, float(max(pulls, default=0)))


def posterior_interval(effects: Array, alpha: float) -> Interval:
    """From a draw of the effect for each path. What happened counts as a path too, so p is never 0.

    The limits are the order statistics that exclude 0 just when p is under α.
    """
    ordered, count = np.sort(effects), len(effects)
    beyond = max(math.ceil((count + 1) * alpha / 2) - 2, 0)
    tail = (min((ordered <= 0).sum(), (ordered >= 0).sum()) + 1) / (count + 1)
    return Interval(float(ordered[beyond]), float(ordered[-1 - beyond]), min(2 * float(tail), 1))


def lift(forecast: Forecast, interval: Interval) -> tuple[float, float, float]:
    """The effect over the absolute prediction, and its limits. NaN stands for undefined.

    What happened is known, so the lift is monotone in the prediction on either side of 0.
    """
    actual, predicted = float(forecast.actual.mean()), float(forecast.predicted.mean())
    rounding = 1e-9 * float(np.abs(forecast.predicted).max() + forecast.se)
    point = forecast.effect / abs(predicted) if abs(predicted) > rounding else math.nan
    if interval.low <= actual <= interval.high:  # the prediction's interval holds 0
        return point, math.nan, math.nan
    low, high = sorted(effect / abs(actual - effect) for effect in (interval.low, interval.high))
    return point, low, high
