"""What every estimator returns."""

import math
from dataclasses import dataclass

from liftmart.stats.moments import Array


@dataclass(frozen=True)
class Comparison:
    """The estimated values of control and treatment, and the covariance of those estimates."""

    means: Array
    covariance: Array
    df: float

    @property
    def effect(self) -> float:
        return float(self.means[1] - self.means[0])

    @property
    def se(self) -> float:
        """NaN where the data show no variation, beyond rounding, to measure an error from."""
        own = self.covariance[0, 0] + self.covariance[1, 1]
        variance = own - 2 * self.covariance[0, 1]
        rounding = max(1e-10 * own, (1e-15 * self.means[0]) ** 2)
        return math.sqrt(variance) if self.df > 0 and variance > rounding else math.nan
