"""Whether a sample is large enough for a t-test to hold its level."""

import numpy as np

from liftmart.stats.moments import Moments, Numbers

MIN_UNITS = 10
MIN_EXPECTED_EVENTS = 5
MAX_SKEW = 0.2
MAX_DENOMINATOR_ERROR = 0.2


def shortfalls(batch: Moments) -> list[str | None]:
    """For each record of a pair, why the test cannot be relied on, or None if it can."""
    n, shares = batch.n[..., :2], batch.shares[..., None]
    sizes, smallest = n.sum(axis=-1), n.sum(axis=-2).min(axis=-1)
    usual = batch.n_usual[..., :2, :].sum(axis=-2)
    commonest = usual.sum(axis=-2, keepdims=True).argmax(axis=-1, keepdims=True)
    events = sizes - np.take_along_axis(usual, commonest, axis=-1)[..., 0]
    is_rare = ((events / sizes)[..., None] * n).sum(axis=-2).min(axis=-1) < MIN_EXPECTED_EVENTS
    is_dominated = np.zeros_like(is_rare)
    if batch.has_denominator:
        error = np.sqrt((shares**2 * batch.covariance[..., :2, 1, 1].clip(0) / n).sum(axis=-2))
        mean = (shares * batch.mean[..., :2, 1]).sum(axis=-2)
        is_dominated = (error >= MAX_DENOMINATOR_ERROR * np.abs(mean)).any(axis=-1)
    is_skewed = np.abs(skew_of_difference(batch)) > MAX_SKEW

    def reason(i: int) -> str | None:
        if smallest[i] < MIN_UNITS:
            return f"An arm has {smallest[i]:.0f} known units, and a t-test needs {MIN_UNITS}."
        if is_rare[i]:
            return f"Only {events[i].sum():.0f} of {sizes[i].sum():,.0f} outcomes differ from the usual value."
        if is_dominated[i]:
            return "A few units make up most of the denominator."
        return (
            "The outcome is too skewed for arms this small and this unequal."
            if is_skewed[i]
            else None
        )

    return [reason(i) for i in range(len(n))]


def shortfall(pair: Moments) -> str | None:
    return shortfalls(pair.at(None))[0]


def skew_of_difference(pair: Moments) -> Numbers:
    """The skewness of the estimated effect, which is a t-test's leading error.

    It uses both arms' shape: a small arm that missed the tail looks harmless on its own.
    """
    n, mean, shares = pair.n[..., :2], pair.mean[..., :2, 0], pair.shares
    square, cube = pair.powers[..., :2, 0], pair.powers[..., :2, 1]
    weights = n / n.sum(axis=-1, keepdims=True)
    second = (weights * (square - mean**2)).sum(axis=-1)
    third = (weights * (cube - 3 * mean * square + 2 * mean**3)).sum(axis=-1)
    variance = (shares**2 * second * (1 / n).sum(axis=-1)).sum(axis=-1)
    skew = (shares**3 * third * (1 / n[..., 1] ** 2 - 1 / n[..., 0] ** 2)).sum(axis=-1)
    return skew / np.where(variance > 0, variance, np.inf) ** 1.5
