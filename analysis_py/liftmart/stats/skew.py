"""A t statistic that can be trusted where the estimate is skewed, as with rare outcomes in unequal arms.

Welch's test takes each arm's variance from that arm, so a small arm that missed the tail looks
precise. A score test takes the shape of the outcome from both arms. The statistic here is the lesser
of the two, so it holds its level wherever either does.
"""

from dataclasses import dataclass

import numpy as np

from liftmart.stats.moments import Moments, Numbers


@dataclass(frozen=True)
class Shape:
    """Of an estimated effect, if both arms have the same spread about their means."""

    inflation: Numbers = 1.0  # its variance then, over Welch's
    skew: Numbers = 0.0

    def only(self, where: Numbers) -> "Shape":
        """Elsewhere it leaves Welch's test as it is."""
        return Shape(np.where(where, self.inflation, 1), np.where(where, self.skew, 0))


def shape_of(pair: Moments) -> Shape:
    n, mean, shares = pair.n[..., :2], pair.mean[..., :2, 0], pair.shares
    square, cube = pair.powers[..., :2, 0], pair.powers[..., :2, 1]
    weights, spread = n / n.sum(axis=-1, keepdims=True), np.maximum(square - mean**2, 0)
    second = (weights * spread).sum(axis=-1)
    third = (weights * (cube - 3 * mean * square + 2 * mean**3)).sum(axis=-1)
    pooled = (shares**2 * second * (1 / n).sum(axis=-1)).sum(axis=-1)
    own = (shares**2 * (spread / n).sum(axis=-1)).sum(axis=-1)
    skew = (shares**3 * third * (1 / n[..., 1] ** 2 - 1 / n[..., 0] ** 2)).sum(axis=-1)
    varies = (pooled > 0) & (own > 0)
    return Shape(
        np.where(varies, pooled, 1) / np.where(varies, own, 1),
        skew / np.where(varies, pooled, np.inf) ** 1.5,
    )


def guarded(t: Numbers, shape: Shape) -> Numbers:
    """The long tail is read off a gamma distribution, by Wilson and Hilferty's (1931) cube root."""
    score, g = np.abs(t) / np.sqrt(shape.inflation), _towards(np.sign(t), shape)
    normal = 6 / g * np.expm1(np.log1p(g * score / 2) / 3) + g / 6
    return np.sign(t) * np.minimum(np.abs(t), np.minimum(score, normal))


def reaches(t: Numbers, shape: Shape, critical: Numbers) -> tuple[Numbers, Numbers]:
    """How many standard errors an interval runs below the estimate, and above it.

    It holds 0 exactly when `guarded` is within the critical value. Under an effect, the score's
    variance moves with the skew, as that of a count does with its mean.
    """
    scale, found = np.sqrt(shape.inflation), []
    for side in -1, 1:
        g = _towards(-side, shape)
        step = (critical - g / 6) / 6
        q = np.maximum(critical, 2 * step * (3 + 3 * g * step + (g * step) ** 2))
        # Any steeper, and the variance would turn negative inside the interval.
        slope = np.clip(shape.skew, -2 / q, 2 / q)
        shift = q**2 * slope / 2
        width = np.sqrt(np.maximum(q**2 * (1 + slope * t / scale) + shift**2, 0))
        found.append(np.maximum(critical, scale * (side * shift + width)))
    return found[0], found[1]


def _towards(side: Numbers, shape: Shape) -> Numbers:
    """The skew on that side. The short tail gets no credit, since one outlier can feign it."""
    return np.maximum(side * shape.skew, 1e-12)
