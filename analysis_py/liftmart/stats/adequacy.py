"""Whether a sample is large enough for a t-test to hold its level."""

import numpy as np

from liftmart.stats.moments import Moments
from liftmart.stats.skew import Shape, shape_of

MIN_UNITS = 10
MIN_EXPECTED_EVENTS = 5
MAX_SKEW = 0.2
MIN_EVENTS_TO_CORRECT = 20
MAX_DENOMINATOR_ERROR = 0.2
TOO_SKEWED = "The outcome is too skewed for arms this small and this unequal."


def shortfalls(batch: Moments, corrected_by: Shape | None = None) -> list[str | None]:
    """For each record of a pair, why the test cannot be relied on, or None if it can.

    A test that is corrected for skew needs only enough outcomes to know the shape from.
    """
    n, shares = batch.n[..., :2], batch.shares[..., None]
    sizes, smallest = n.sum(axis=-1), n.sum(axis=-2).min(axis=-1)
    usual = batch.n_usual[..., :2, :].sum(axis=-2)
    commonest = usual.sum(axis=-2, keepdims=True).argmax(axis=-1, keepdims=True)
    events = sizes - np.take_along_axis(usual, commonest, axis=-1)[..., 0]
    expected = ((events / sizes)[..., None] * n).sum(axis=-2).min(axis=-1)
    usual_by_arm = np.take_along_axis(batch.n_usual[..., :2, :], commonest[..., None], axis=-1)
    observed = (n - usual_by_arm[..., 0]).sum(axis=-2).min(axis=-1)
    is_ample = (np.maximum(expected, observed) >= MIN_EVENTS_TO_CORRECT) & bool(corrected_by)
    is_rare = (expected < MIN_EXPECTED_EVENTS) & ~is_ample
    is_dominated = np.zeros_like(is_rare)
    if batch.has_denominator:
        error = np.sqrt((shares**2 * batch.covariance[..., :2, 1, 1].clip(0) / n).sum(axis=-2))
        mean = (shares * batch.mean[..., :2, 1]).sum(axis=-2)
        is_dominated = (error >= MAX_DENOMINATOR_ERROR * np.abs(mean)).any(axis=-1)
    is_skewed = (np.abs((corrected_by or shape_of(batch)).skew) > MAX_SKEW) & ~is_ample

    def reason(i: int) -> str | None:
        if smallest[i] < MIN_UNITS:
            return f"An arm has {smallest[i]:.0f} known units, and a t-test needs {MIN_UNITS}."
        if is_rare[i]:
            return f"Only {events[i].sum():.0f} of {sizes[i].sum():,.0f} outcomes differ from the usual value."
        if is_dominated[i]:
            return "A few units make up most of the denominator."
        return TOO_SKEWED if is_skewed[i] else None

    return [reason(i) for i in range(len(n))]


def shortfall(pair: Moments) -> str | None:
    return shortfalls(pair.at(None))[0]
