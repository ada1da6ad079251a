"""Whether there is enough data for a weighted estimate's interval to hold its level."""

import numpy as np

from liftmart.stats.moments import Array
from liftmart.stats.observational.sample import Sample

MIN_UNITS = 20
MIN_EXPECTED_EVENTS = 5
MAX_SKEW = 0.5


def unfit(sample: Sample) -> str | None:
    """Why no model can be learned, or None if one can."""
    arms = sample.treated, ~sample.treated
    if (least := min(map(sample.count, arms))) < MIN_UNITS:
        return f"An arm has {least} independent units with a known outcome, and the models need {MIN_UNITS}."
    if not any(np.ptp(sample.y[arm]) for arm in arms):
        return "The outcome does not vary within either arm."
    return None


def shortfall(sample: Sample, residuals: Array, signed: Array) -> str | None:
    """Why the interval cannot be relied on, or None if it can. `signed` are the weights."""
    events = sample.n - np.unique(sample.y, return_counts=True)[1].max()
    smaller = min(1 / (signed[arm] @ signed[arm]) for arm in (sample.treated, ~sample.treated))
    if events / sample.n * smaller < MIN_EXPECTED_EVENTS:
        return f"Only {events:,} of {sample.n:,} outcomes differ from the usual value."
    if abs(skew(residuals, signed)) > MAX_SKEW:
        return "The outcome is too skewed for arms this small and this unequal."
    return None


def skew(residuals: Array, signed: Array) -> float:
    """Of the estimate, with both arms' shape: a small arm that missed the tail looks harmless."""
    shape = np.mean((residuals / residuals.std()) ** 3)
    return float(shape * (signed**3).sum() / (signed @ signed) ** 1.5)
