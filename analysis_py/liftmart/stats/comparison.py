"""What every estimator returns."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from liftmart.stats.moments import Array, Numbers


@dataclass(frozen=True)
class Comparison:
    """The estimated values of control and treatment, and the covariance of those estimates."""

    means: Array
    covariance: Array
    df: Numbers

    @cached_property
    def effect(self) -> Numbers:
        return self.means[..., 1] - self.means[..., 0]

    @cached_property
    def se(self) -> Numbers:
        """NaN where the data show no variation, beyond rounding, to measure an error from."""
        own = self.covariance[..., 0, 0] + self.covariance[..., 1, 1]
        variance = own - 2 * self.covariance[..., 0, 1]
        rounding = np.maximum(1e-10 * own, (1e-15 * self.means[..., 0]) ** 2)
        return np.sqrt(np.where((self.df > 0) & (variance > rounding), variance, np.nan))
