"""What a log's own history leads one to expect of each day and hour.

Every choice errs low, because a stretch is a gap only if it is quiet by any fair comparison.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from liftmart.stats.moments import Array

Mask = NDArray[np.bool_]

# A weekday below this share of the average day is a day off, and says nothing of the level.
DAY_OFF = 0.15
# Below this share of the expected, a log is as good as silent.
SILENT_SHARE = 0.1


@dataclass(frozen=True)
class Pattern:
    """Arrays with a row for each day. A day's expected count is its weight times the level."""

    totals: Array  # NaN where less than half of the day is known
    weights: Array  # from the day's weekday, less any unknown hours
    held_out_weights: Array  # the same, without the day's own say
    weekday_factors: Array  # held out, for the whole day
    hour_shares: Array

    @property
    def is_working_day(self) -> Mask:
        return ~np.isnan(self.totals) & (np.fmax(self.weights, self.held_out_weights) > DAY_OFF)


def fit_pattern(counts: Array, weekdays: NDArray[np.int64]) -> Pattern | None:
    """None if the log has too few days to show a pattern."""
    if (np.nansum(counts, axis=1) > 0).sum() < 3:
        return None
    is_weekend = weekdays >= 5
    known_share = ~np.isnan(counts) @ usual_hour_shares(counts)
    totals = np.where(known_share >= 0.5, np.nansum(counts, axis=1), np.nan)
    whole_days = totals / known_share

    is_active = whole_days > 0
    hour_shares = np.fmin(
        _typical(counts, whole_days[:, None], _peers(is_weekend, is_active, 8), quantile=0.25),
        _typical(counts, whole_days[:, None], _peers(weekdays, is_active, 6)),
    )

    living = np.where(_is_in_long_silence(totals), np.nan, totals)
    factors = np.ones(len(counts))
    # A week's mean finds the days off. A fortnight's median then shrugs off short outages.
    for span, quantile in (7, 1.0), (15, 0.5):
        weekly = _level_around(living, factors * known_share, span, quantile)
        is_alive = (weekly > 0) & ~np.isnan(living)
        factors = _typical(whole_days, weekly, _peers(weekdays, is_alive, 12, with_self=True))
    held_out = _typical(whole_days, weekly, _peers(weekdays, is_alive, 12))
    # In a short log, weekdays stand in for each other. Nothing stands in for a weekend day.
    stand_in = _typical(whole_days, weekly, _peers(is_weekend, is_alive, 12))
    held_out = np.where(np.isnan(held_out) & ~is_weekend, stand_in, held_out)
    pattern = Pattern(totals, factors * known_share, held_out * known_share, held_out, hour_shares)
    return pattern if pattern.is_working_day.sum() >= 3 else None


def usual_hour_shares(counts: Array) -> Array:
    """Each hour's share of a day, over all the days."""
    means = np.nan_to_num(np.nansum(counts, axis=0) / (~np.isnan(counts)).sum(axis=0))
    return np.asarray(means / means.sum())


def level_before(totals: Array, weights: Array, days: int) -> Array:
    """The typical level of the `days` before each position, up to one past the end."""
    padding = np.full(days, np.nan)
    counts, sizes = (
        sliding_window_view(np.concatenate([padding, values]), days) for values in (totals, weights)
    )
    level = _resistant_rate(counts, sizes, 0.5)
    return np.where(np.arange(len(level)) >= 3, level, np.nan)


def nan_quantile(values: Array, quantile: float) -> Array:
    """Along the last axis, rounding down to a member. Far quicker than NumPy's own."""
    position = ((~np.isnan(values)).sum(axis=-1, keepdims=True) - 1) * quantile
    index = np.maximum(position, 0).astype(int)
    return np.asarray(np.take_along_axis(np.sort(values, axis=-1), index, axis=-1)[..., 0])


def _resistant_rate(counts: Array, sizes: Array, quantile: float) -> Array:
    """The mean rate, unless a few surges carry it. The extra event spares sparse logs a zero."""
    is_known = ~np.isnan(counts + sizes)
    mean = np.nansum(counts * is_known, axis=-1) / np.nansum(sizes * is_known, axis=-1)
    return np.asarray(np.minimum(mean, nan_quantile((counts + 1) / sizes, quantile)))


def _peers(
    kinds: NDArray[np.int64] | Mask, is_eligible: Mask, nearest: int, with_self: bool = False
) -> NDArray[np.int64]:
    """For each day, the nearest eligible days of its kind. -1 fills the places left over."""
    n_days = len(kinds)
    # Kinds lie far apart on one line, so that one sorted search serves them all.
    places = kinds * 2 * n_days + np.arange(n_days)
    padding = np.full(nearest + 1, -n_days)
    line = np.concatenate([padding, np.sort(places[is_eligible]), padding])
    after = np.searchsorted(line[len(padding) : -len(padding)], places) + len(padding)
    around = line[after[:, None] + np.arange(-nearest, nearest + 1)]
    distance = np.abs(around - places[:, None])
    if not with_self:
        distance[distance == 0] = n_days
    order = np.argsort(distance, axis=1, kind="stable")[:, :nearest]
    rows = np.arange(n_days)[:, None]
    return np.where(distance[rows, order] < n_days, around[rows, order] % n_days, -1)


def _typical(counts: Array, sizes: Array, peers: NDArray[np.int64], quantile: float = 0.5) -> Array:
    """For each day, the resistant rate over its peers."""
    gathered = (
        np.moveaxis(np.concatenate([values, values[:1] * np.nan])[peers], 1, -1)
        for values in (counts, sizes)
    )
    return _resistant_rate(next(gathered), next(gathered), quantile)


def _level_around(totals: Array, weights: Array, span: int, quantile: float) -> Array:
    """The level of the days centred on each day. Near an edge the span shrinks to a week."""
    days = np.arange(len(totals))
    reach = np.clip(np.minimum(days, days[::-1]), 3, span // 2)
    centres = np.clip(days, 3, max(len(days) - 4, 3))
    offsets = np.arange(span) - span // 2
    around = centres[:, None] + offsets
    is_near = (np.abs(offsets) <= reach[:, None]) & np.isin(around, days[weights > DAY_OFF])
    return _typical(totals, weights, np.where(is_near, around, -1), quantile)


def _is_in_long_silence(totals: Array) -> Mask:
    """Four days or more with next to nothing, which no weekend explains."""
    is_empty = totals < 0.01 * np.nanmean(totals) - 0.05
    four = np.ones(4)
    return np.asarray(np.convolve(np.convolve(is_empty, four) == 4, four)[3:-3] > 0)
