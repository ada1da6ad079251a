"""Amounts that look like lost data, where a period's rows can't show whether it is whole."""

from collections.abc import Iterable

import numpy as np

from liftmart.stats.impact.coverage import Mask
from liftmart.stats.moments import Array

_MIN_PERIODS = 10
_MIN_FALL = 0.15
_SPREADS = 3.5
_RARE = 0.025
_LEAD_IN = 7  # periods before a launch, which set the level that is carried forward
_FAR_FROM_ZERO = 0.2  # of the median
_BUSY_COUNT = 5


def falls_at_end(amounts: Array, seasons: Iterable[int]) -> bool:
    """Whether the last step is a fall that the other steps, and their seasons, leave no room for."""
    steps = np.diff(np.log(np.where(amounts > 0, amounts, np.nan)))
    if np.isfinite(steps).sum() < _MIN_PERIODS or not steps[-1] < np.inf:
        return False
    fits = [_surprises(steps, season) for season in {1, *seasons} if 4 * season < len(steps)]
    surprises = min(fits, key=lambda found: np.nanmean(np.abs(found[:-1])))
    others = surprises[:-1][np.isfinite(surprises[:-1])]
    spread = 1.25 * np.abs(others).clip(max=np.quantile(np.abs(others), 0.9)).mean()
    limit = min(np.log1p(-_MIN_FALL), -_SPREADS * spread, np.quantile(others, _RARE))
    return bool(surprises[-1] < limit)


def sudden_zeros(amounts: Array, start: int) -> Mask:
    """Exact zeros from shortly before the launch on, in a series that otherwise stays far from 0."""
    is_late = np.arange(len(amounts)) >= start - _LEAD_IN
    is_zero, is_above = amounts == 0, amounts > 0
    usual, later = amounts[is_above & ~is_late], amounts[is_above & is_late]
    if len(usual) < _MIN_PERIODS or (amounts[~is_late] <= 0).sum() > _RARE * len(usual):
        return np.zeros_like(is_zero)
    floor = max(_FAR_FROM_ZERO * float(np.median(usual)), _BUSY_COUNT * (usual % 1 == 0).all())
    # A series that really collapses passes through small values too.
    is_steady = np.quantile(usual, 0.05) >= floor and (later < floor / 2).sum() <= 2
    return np.asarray(is_zero & is_late & is_steady)


def _surprises(steps: Array, season: int) -> Array:
    """Each step less what is usual at its place in the season. The last teaches nothing."""
    surprises = np.full(len(steps), np.nan)
    for place in range(season):
        seen = steps[:-1][place::season]
        seen = seen[np.isfinite(seen)]
        if season == 1 or len(seen) >= 3:
            # The median lies close to the steps that it was taken from, and further from a new one.
            surprises[place::season] = steps[place::season] - np.median(seen)
            surprises[:-1][place::season] *= 1 + 1.5 / len(seen)
        else:
            return _surprises(steps, 1)
    return surprises
