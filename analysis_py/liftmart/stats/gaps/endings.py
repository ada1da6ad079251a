"""A steady kind of event that falls silent at once, and has yet to come back."""

import numpy as np

from liftmart.stats.gaps.edges import Gap
from liftmart.stats.gaps.holidays import Day, Kinds
from liftmart.stats.gaps.search import find_gaps
from liftmart.stats.moments import Array

_RECENT_DAYS = 14
# Each working day of those has at least this many events, and this share of their median.
_STEADY_EVENTS = 10
_STEADY_SHARE = 0.25
_LEAST_EXPECTED = 50


def sudden_end(counts: Array, first_weekday: int, kinds: Kinds | None = None) -> list[Gap]:
    """The silence at the end of a part, if it is a day long. Its arguments are those of `find_gaps`."""
    width, active = counts.shape[1], np.flatnonzero(counts > 0)
    if not active.size or np.isfinite(counts.ravel()[active[-1] + 1 :]).sum() < width:
        return []
    days = np.arange(active[0] // width + 1, active[-1] // width)
    days = (days if kinds is None else days[kinds[days] < Day.BRIDGE])[-_RECENT_DAYS:]
    totals = counts[days[(first_weekday + days) % 7 < 5]].sum(axis=1)
    totals = totals[np.isfinite(totals)]
    if len(totals) < 3 or totals.min() < max(_STEADY_EVENTS, _STEADY_SHARE * np.median(totals)):
        return []
    # It is judged as a whole log's end would be, from the time that it began.
    begun = counts.astype(float)
    begun.flat[: active[0]] = np.nan
    silent_weekdays = (first_weekday + np.arange(active[-1] // width + 1, len(counts))) % 7
    if np.median(totals) * (silent_weekdays < 5).sum() < _LEAST_EXPECTED:
        return []
    return [
        gap for gap in find_gaps(begun, first_weekday, kinds=kinds) if gap.stop > active[-1] + width
    ]
