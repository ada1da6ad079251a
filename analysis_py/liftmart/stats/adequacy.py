"""Whether a sample is large enough for a t-test to hold its level."""

import math

from liftmart.stats.moments import Moments

MIN_UNITS = 10
MIN_EXPECTED_EVENTS = 5
MAX_SKEW = 0.15


def shortfall(control: Moments, treatment: Moments) -> str | None:
    """Why the test cannot be relied on, or None if it can."""
    smaller, total = min(control.n, treatment.n), control.n + treatment.n
    if smaller < MIN_UNITS:
        return f"An arm has {smaller} known outcomes, and a test needs {MIN_UNITS}."
    usual = max(
        control.n_zero + treatment.n_zero,
        control.n_at_floor + treatment.n_at_floor,
        control.n_at_ceiling + treatment.n_at_ceiling,
    )
    if (total - usual) * smaller / total < MIN_EXPECTED_EVENTS:
        return f"Only {total - usual} of {total:,} outcomes differ from the usual value."
    if abs(skew_of_difference(control, treatment)) > MAX_SKEW:
        return "The outcome is too skewed for arms this small and this unequal."
    return None


def skew_of_difference(control: Moments, treatment: Moments) -> float:
    """The skewness of the difference in means, which is a t-test's leading error.

    It uses both arms' shape: a small arm that missed the tail looks harmless on its own.
    """
    total = control.n + treatment.n
    second = sum((arm.n - 1) * arm.variance for arm in (control, treatment)) / total
    third = sum(arm.n * arm.third_moment for arm in (control, treatment)) / total
    if second <= 0:
        return 0
    spread = second * (1 / control.n + 1 / treatment.n)
    return third * (1 / treatment.n**2 - 1 / control.n**2) / math.pow(spread, 1.5)
