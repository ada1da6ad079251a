"""How far a hidden confounder could move a doubly robust estimate.

Chernozhukov, Cinelli, Newey, Sharma and Syrgkanis (2022), "Long story short". A confounder's
strength is the share that it explains of what the covariates leave unexplained, taken as equal for
the outcome and for the weights.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from liftmart.stats.moments import Array
from liftmart.stats.observational.averages import Estimand, weights
from liftmart.stats.observational.nuisances import Nuisances
from liftmart.stats.observational.sample import Sample
from liftmart.stats.observational.terms import Terms

_YARDSTICK_ROWS = 50_000


@dataclass(frozen=True)
class Sensitivity:
    scale: float  # the root of the residuals' mean square times the weights'

    @classmethod
    def of(cls, sample: Sample, repeats: Sequence[Nuisances], estimand: Estimand) -> Self:
        squares = [
            np.mean(r.residuals(sample) ** 2)
            * np.mean((sample.n * weights(sample, r.propensity, estimand)) ** 2)
            for r in repeats
        ]
        return cls(math.sqrt(np.mean(squares)))

    def bias(self, strength: float) -> float:
        """The most that a confounder of this strength can add or take away."""
        return self.scale * strength / math.sqrt(1 - strength)

    def robustness(self, distance: float) -> float:
        """The least strength that can move the estimate this far."""
        if not self.scale > 0:
            return math.nan
        f = max(distance, 0) / self.scale
        return 2 * f / (math.sqrt(f**2 + 4) + f)


def covariate_strengths(sample: Sample) -> Array:
    """A yardstick: each covariate's own strength, were it hidden, in linear models.

    It is the geometric mean of its partial R² with the treatment and with the outcome.
    """
    sample = sample.take(np.arange(0, sample.n, sample.n // _YARDSTICK_ROWS + 1))
    terms = Terms.of(sample.x, sample.is_category)
    design = np.column_stack([terms(sample.x), sample.treated, sample.y / (sample.y.std() or 1)])
    products, owners = np.cov(design, rowvar=False), terms.owners
    treatment, outcome = len(owners), len(owners) + 1

    def unexplained(of: int, by: Sequence[int]) -> float:
        slopes, _, rank, _ = np.linalg.lstsq(products[np.ix_(by, by)], products[by, of], 1e-10)
        left = max(products[of, of] - products[by, of] @ slopes, 1e-12)
        return float(left / max(sample.n - 1 - rank, 1))

    def both(by: list[int]) -> Array:
        return np.array([unexplained(treatment, by), unexplained(outcome, [*by, treatment])])

    with_all = both(list(range(len(owners))))
    without = [both(np.flatnonzero(owners != j).tolist()) for j in range(sample.x.shape[1])]
    return np.asarray(np.sqrt((1 - with_all / np.array(without)).clip(0).prod(axis=1)))
