"""Whether a sample is large enough for a t-test to hold its level."""

import numpy as np

from liftmart.stats.moments import Moments

MIN_UNITS = 10
MIN_EXPECTED_EVENTS = 5
MAX_SKEW = 0.2
MAX_DENOMINATOR_ERROR = 0.2


def shortfall(pair: Moments) -> str | None:
    """Why the test cannot be relied on, or None if it can."""
    n = pair.n[:, :2]
    if n.sum(axis=0).min() < MIN_UNITS:
        return f"An arm has {n.sum(axis=0).min():.0f} known units, and a t-test needs {MIN_UNITS}."
    usual = pair.n_usual[:, :2].sum(axis=1)
    events = n.sum(axis=1) - usual[:, usual.sum(axis=0).argmax()]
    if (events / n.sum(axis=1) @ n).min() < MIN_EXPECTED_EVENTS:
        return f"Only {events.sum():.0f} of {n.sum():,.0f} outcomes differ from the usual value."
    if pair.has_denominator:
        error = np.sqrt(pair.shares**2 @ (pair.covariance[:, :2, 1, 1] / n))
        if (error >= MAX_DENOMINATOR_ERROR * np.abs(pair.shares @ pair.mean[:, :2, 1])).any():
            return "A few units make up most of the denominator."
    if abs(skew_of_difference(pair)) > MAX_SKEW:
        return "The outcome is too skewed for arms this small and this unequal."
    return None


def skew_of_difference(pair: Moments) -> float:
    """The skewness of the estimated effect, which is a t-test's leading error.

    It uses both arms' shape: a small arm that missed the tail looks harmless on its own.
    """
    n, mean, shares = pair.n[:, :2], pair.mean[:, :2, 0], pair.shares
    square, cube = np.moveaxis(pair.powers[:, :2], 2, 0)
    second = np.average(square - mean**2, 1, n)
    third = np.average(cube - 3 * mean * square + 2 * mean**3, 1, n)
    variance = (shares**2 * second) @ (1 / n).sum(axis=1)
    if variance <= 0:
        return 0
    return float((shares**3 * third) @ (1 / n[:, 1] ** 2 - 1 / n[:, 0] ** 2) / variance**1.5)
