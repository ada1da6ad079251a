"""What either method makes of a series: the course that it would have taken without the launch."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from liftmart.stats.impact.model import Series
from liftmart.stats.moments import Array


@dataclass(frozen=True)
class Forecast:
    """Each array runs over the treated periods whose response is known."""

    actual: Array
    predicted: Array
    sd: Array
    running_sd: Array  # of the prediction's mean up to each period
    weights: Array  # how far the prediction moves with each control, in their own units

    @property
    def effect(self) -> float:
        return float((self.actual - self.predicted).mean())

    @property
    def se(self) -> float:
        return float(self.running_sd[-1])

    def score(self, count: int) -> float:
        """The mean error over the first `count` periods, in standard errors."""
        return float((self.actual - self.predicted)[:count].mean() / self.running_sd[count - 1])


class Forecaster(Protocol):
    """Fits each series in turn. They are one series, with ever later launches."""

    def __call__(self, launches: list[Series]) -> list[Forecast]: ...


def summarise(series: Series, paths: Array, weights: Array) -> Forecast:
    """`paths` has a row for each draw, and a column for each treated period."""
    is_known = ~np.isnan(series.after)
    paths = paths[:, is_known]
    predicted = paths.mean(axis=0)
    running = (paths - predicted).cumsum(axis=1) / np.arange(1, paths.shape[1] + 1)
    return Forecast(
        series.after[is_known], predicted, paths.std(axis=0), running.std(axis=0), weights
    )
