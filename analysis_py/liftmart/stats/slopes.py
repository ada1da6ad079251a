"""How much of the outcome to put down to the covariates, in the control and the treatment."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from liftmart.stats.moments import Array, Moments, Numbers

UNITS_PER_COEFFICIENT = 10
# With fewer, the slope's own error outweighs what it removes.
_MIN_RESIDUAL_DF = 5


@dataclass(frozen=True)
class Fit:
    """One arm's slopes, with a row for each outcome term. The rest is set if they were fitted."""

    slopes: Array
    rank: Numbers = 0
    residual: Array | None = None
    inverse: Array | None = None


def no_slopes(pair: Moments) -> list[Fit]:
    return [Fit(np.zeros((pair.n_outcomes, pair.mean.shape[-1] - pair.n_outcomes)))] * 2


def pooled_slopes(pair: Moments, theta: float | None = None) -> list[Fit]:
    """CUPED (Deng, Xu, Kohavi and Walker, 2013): one slope for all arms, fitted or stated."""
    if theta is not None:
        return [Fit(theta * np.eye(pair.n_outcomes, 1))] * 2
    return _least_squares(pair, [slice(None)]) * 2


def slopes_by_arm(pair: Moments) -> list[Fit]:
    """Lin (2013): least squares in each arm, within strata."""
    return _least_squares(pair, [slice(0, 1), slice(1, 2)])


def spread_of_covariates(pair: Moments) -> Array:
    """Each one's standard deviation within cells. It is 0 where it is no more than rounding."""
    x = slice(pair.n_outcomes, None)
    scale = np.sqrt(np.maximum(_within(pair, slice(None)).diagonal(0, -2, -1)[..., x], 0))
    return np.where(
        scale > 1e-7 * np.abs(pair.mean[..., x]).max(axis=(-3, -2), initial=0), scale, 0
    )


def can_adjust(pair: Moments) -> Numbers:
    """Whether some covariate varies, and both arms have enough units to fit them all."""
    rank, df = pooled_slopes(pair)[0].rank, pair.df[..., :2].sum(axis=-2).min(axis=-1)
    return (rank > 0) & (df + 1 >= UNITS_PER_COEFFICIENT * (rank + 1))


def for_cuped(pair: Moments) -> Moments:
    """CUPED uses the metric's own past. A metric that has none takes the listed covariates."""
    return pair.with_covariates(pair.past) if pair.past else pair


def can_pool(pair: Moments) -> Numbers:
    """Whether some covariate varies, and the arms together can fit it. A past needs few units."""
    rank, df = pooled_slopes(pair)[0].rank, np.maximum(pair.n[..., :2] - 1, 0).sum(axis=(-2, -1))
    is_few = rank <= max(len(pair.past), 1)
    return (rank > 0) & (
        df >= np.where(is_few, rank + _MIN_RESIDUAL_DF, UNITS_PER_COEFFICIENT * rank)
    )


def best_method(pair: Moments) -> Numbers:
    """The fullest adjustment that the units can bear: regression, cuped, or an empty name."""
    is_ample = can_adjust(pair)
    lesser = "" if is_ample.all() else np.where(can_pool(for_cuped(pair)), "cuped", "")
    return np.where(is_ample, "regression", lesser)[()]


def fit(method: str, pair: Moments) -> tuple[Moments, Sequence[Fit]]:
    """The terms that a method uses, and its slopes."""
    if method == "cuped":
        return (terms := for_cuped(pair)), pooled_slopes(terms)
    return pair, slopes_by_arm(pair) if method else ()


def _within(pair: Moments, arms: slice) -> Array:
    """The covariance about each cell's own mean, pooled."""
    weights = np.maximum(pair.n[..., arms] - 1, 0)[..., None, None]
    scatter = (weights * pair.covariance[..., arms, :, :]).sum(axis=(-4, -3))
    return np.asarray(scatter / np.maximum(weights.sum(axis=(-4, -3)), 1))


def _least_squares(pair: Moments, groups: list[slice]) -> list[Fit]:
    """For each group of arms, by a generalised inverse, so that constant and collinear terms get no weight."""
    y, x = slice(None, pair.n_outcomes), slice(pair.n_outcomes, None)
    covariance = np.array([_within(pair, arms) for arms in groups])
    # On a common scale the cut-off does not depend on units.
    scale = spread_of_covariates(pair)
    weights = np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0)[..., None]
    values, vectors = np.linalg.eigh(covariance[..., x, x] * weights * weights.mT)
    kept, basis = values > 1e-9, vectors * weights
    inverse = (basis / np.where(kept, values, np.inf)[..., None, :]) @ basis.mT
    slopes = covariance[..., y, x] @ inverse
    residual = covariance[..., y, y] - slopes @ covariance[..., x, y]
    return [Fit(*parts) for parts in zip(slopes, kept.sum(axis=-1), residual, inverse, strict=True)]
