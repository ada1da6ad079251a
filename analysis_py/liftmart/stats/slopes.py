"""How much of the outcome to put down to the covariates, in the control and the treatment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from liftmart.stats.moments import Array, Moments

UNITS_PER_COEFFICIENT = 10
# With fewer, the slope's own error outweighs what it removes.
_MIN_RESIDUAL_DF = 5


@dataclass(frozen=True)
class Fit:
    """One arm's slopes, with a row for each outcome term. The rest is set if they were fitted."""

    slopes: Array
    rank: int = 0
    residual: Array | None = None
    inverse: Array | None = None


def no_slopes(pair: Moments) -> list[Fit]:
    return [Fit(np.zeros((pair.n_outcomes, pair.mean.shape[2] - pair.n_outcomes)))] * 2


def pooled_slopes(pair: Moments, theta: float | None = None) -> list[Fit]:
    """CUPED (Deng, Xu, Kohavi and Walker, 2013): one slope for all arms, fitted or stated."""
    if theta is not None:
        return [Fit(theta * np.eye(pair.n_outcomes, 1))] * 2
    return [_least_squares(pair, _within(pair, slice(None)))] * 2


def slopes_by_arm(pair: Moments) -> list[Fit]:
    """Lin (2013): least squares in each arm, within strata."""
    return [_least_squares(pair, _within(pair, slice(arm, arm + 1))) for arm in (0, 1)]


def can_adjust(pair: Moments) -> bool:
    """Whether some covariate varies, and both arms have enough units to fit them all."""
    rank = pooled_slopes(pair)[0].rank
    return rank > 0 and pair.df[:, :2].sum(axis=0).min() + 1 >= UNITS_PER_COEFFICIENT * (rank + 1)


def for_cuped(pair: Moments) -> Moments:
    """CUPED uses the metric's own past. A metric that has none takes the listed covariates."""
    return pair.with_covariates(pair.past) if pair.past else pair


def can_pool(pair: Moments) -> bool:
    """Whether some covariate varies, and the arms together can fit it. A past needs few units."""
    rank, df = pooled_slopes(pair)[0].rank, np.maximum(pair.n[:, :2] - 1, 0).sum()
    is_few = rank <= max(len(pair.past), 1)
    return rank > 0 and df >= (rank + _MIN_RESIDUAL_DF if is_few else UNITS_PER_COEFFICIENT * rank)


def best_fit(pair: Moments) -> tuple[str | None, Moments, Sequence[Fit]]:
    """The fullest adjustment that the units can bear: its method, its terms and its slopes."""
    if can_adjust(pair):
        return "regression", pair, slopes_by_arm(pair)
    if can_pool(cuped := for_cuped(pair)):
        return "cuped", cuped, pooled_slopes(cuped)
    return None, pair, ()


def _within(pair: Moments, arms: slice) -> Array:
    """The covariance about each cell's own mean, pooled."""
    weights = np.maximum(pair.n[:, arms] - 1, 0)
    scatter = np.einsum("sa,saij->ij", weights, pair.covariance[:, arms])
    return np.asarray(scatter / max(weights.sum(), 1))


def _least_squares(pair: Moments, covariance: Array) -> Fit:
    """By a generalised inverse, so that constant and collinear terms get no weight."""
    outcomes, covariates = slice(None, pair.n_outcomes), slice(pair.n_outcomes, None)
    # On a common scale the cut-off does not depend on units. Rounding is not variation.
    scale = np.sqrt(np.diag(_within(pair, slice(None)))[covariates].clip(0))
    varies = scale > 1e-7 * np.abs(pair.mean[..., covariates]).max(axis=(0, 1), initial=0)
    weights = np.divide(1, scale, out=np.zeros_like(scale), where=varies)
    values, vectors = np.linalg.eigh(
        covariance[covariates, covariates] * np.outer(weights, weights)
    )
    kept = values > 1e-9
    basis = vectors[:, kept] * weights[:, None]
    inverse = (basis / values[kept]) @ basis.T
    slopes = covariance[outcomes, covariates] @ inverse
    residual = covariance[outcomes, outcomes] - slopes @ covariance[covariates, outcomes]
    return Fit(slopes, int(kept.sum()), residual, inverse)
