"""A day or more with next to nothing, judged without the log's fitted pattern.

In a short log a few empty days bend that pattern until they look like days off. So each empty
stretch is set aside first, and only then held against the days around it.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from liftmart.stats.gaps.edges import Gap, trimmed
from liftmart.stats.gaps.hours import NEARBY_HOURS
from liftmart.stats.gaps.pattern import DAY_OFF, SILENT_SHARE, Mask, usual_hour_shares
from liftmart.stats.gaps.scatter import Scatter, burstiness_within_days
from liftmart.stats.gaps.strictness import Strictness
from liftmart.stats.moments import Array

# Shared among a log's days. A stretch of hours has more places to start than one of dates.
_CHANCE_BY_HOUR = 2e-3
_CHANCE_BY_DATE = 1e-2
_CONTEXT_DAYS = 28
# An hour belongs to the stretch that is judged while it is below this share of the expected.
_CORE_SHARE = 0.25
# Less than this much of a day's events is left to the search by hours.
_LEAST_DAYS = 0.7
# The last day before a sudden stop has this share of the busier days before it.
_SUDDEN_SHARE = 0.6
# A log is written in batches if one hour has this share of a day.
_BATCH_SHARE = 0.25
# A batch ran early or late if a stretch has this share of the expected, with the hours beside it.
_ARRIVED_SHARE = 0.6
# With fewer events than this, an empty day is no surprise and a side of a stretch shows no life.
_FEW_EVENTS = 10


def blackouts(counts: Array, weekdays: NDArray[np.int64], strictness: Strictness) -> Iterator[Gap]:
    if not np.nansum(counts):
        return
    width = counts.shape[1]
    chance = strictness.chance(_CHANCE_BY_HOUR if width > 1 else _CHANCE_BY_DATE) / len(counts)
    is_empty, peaks = _empty_periods(counts)
    for start, stop in np.flatnonzero(np.diff(is_empty, prepend=0, append=0)).reshape(-1, 2):
        if peaks[start:stop].sum() < -np.log(chance):
            continue
        days = slice(max(start // width - _CONTEXT_DAYS, 0), stop // width + _CONTEXT_DAYS)
        offset = days.start * width
        around = Surroundings.of(counts[days], weekdays[days], start - offset, stop - offset)
        if around is None:
            continue
        was_empty = is_empty.reshape(counts.shape)[days]
        for gap in around.gaps(was_empty, chance, strictness):
            yield Gap(int(gap.start + offset), int(gap.stop + offset), gap.observed, gap.expected)


def _empty_periods(counts: Array) -> tuple[Mask, Array]:
    """Periods within 24 hours that are all but empty, and what the busiest day nearby has."""
    busiest = sliding_window_view(np.pad(np.nansum(counts, axis=1), 7), 15).max(axis=1)
    peaks = (busiest[:, None] * usual_hour_shares(counts) * ~np.isnan(counts)).ravel()
    day = np.ones(counts.shape[1])
    seen, due = (np.convolve(v, day, "valid") for v in (np.nan_to_num(counts).ravel(), peaks))
    is_known = np.convolve(~np.isnan(counts).ravel(), day, "valid") > 0
    return np.convolve((seen <= SILENT_SHARE * due) & is_known, day) > 0, peaks


@dataclass(frozen=True)
class Surroundings:
    """An empty stretch, and the log around it."""

    counts: Array
    weekdays: NDArray[np.int64]
    start: int
    stop: int
    rest: Array  # the counts without the stretch
    shares: Array
    totals: Array  # of the rest, scaled up to whole days. NaN where under half is known

    @classmethod
    def of(cls, counts: Array, weekdays: NDArray[np.int64], start: int, stop: int) -> Self | None:
        rest = counts.copy()
        rest.flat[start:stop] = np.nan
        shares = usual_hour_shares(rest)
        known_share = ~np.isnan(rest) @ shares
        totals = np.where(known_share >= 0.5, np.nansum(rest, axis=1) / known_share, np.nan)
        if (totals > 0).sum() < 2:
            return None
        return cls(counts, weekdays, start, stop, rest, shares, totals)

    def gaps(self, is_empty: Mask, chance: float, strictness: Strictness) -> Iterator[Gap]:
        is_active = (self.totals > 0) & (is_empty @ self.shares <= 0.5)
        sides = self._sides(is_active)
        if is_active.sum() < 2:
            return
        levels = [float(np.median(self.totals[side[:3]])) for side in sides]
        level = min(levels)
        # A few test events before a launch, or stragglers after a retirement, are not a side.
        is_inner = sum(self.totals[side].sum() >= _FEW_EVENTS for side in sides) == 2
        is_inner &= level > SILENT_SHARE * max(levels)
        if strictness.is_part and not is_inner:
            return
        if not any(self._ends_suddenly(side, is_inner) for side in sides):
            return
        profile = self._by_weekday(is_active, level)[self.weekdays]
        is_working = profile.sum(axis=1) > DAY_OFF * level
        least = np.nan_to_num(profile).ravel()
        silent_share = min(SILENT_SHARE, strictness.fullest_share)
        for core in trimmed(self.counts, least, self.start, self.stop, _CORE_SHARE):
            day_shares = is_working[:, None] * self.shares * ~np.isnan(self.counts)
            n_days = day_shares.ravel()[core.start : core.stop].sum()
            if n_days < _LEAST_DAYS or core.observed >= silent_share * core.expected:
                continue
            scatter = self._scatter(is_working, is_active, level, strictness)
            if scatter.chance_of(core.observed, core.expected, n_days) > chance:
                continue
            if not self._is_late_batch(core, least):
                # A weekend that is seen nowhere else may have been lost with the days beside it.
                by_day = np.nan_to_num(profile.sum(axis=1, keepdims=True), nan=level / 2)
                yield from trimmed(
                    self.counts, (by_day * self.shares).ravel(), core.start, core.stop
                )

    def _scatter(
        self, is_working: Mask, is_active: Mask, level: float, strictness: Strictness
    ) -> Scatter:
        is_judged = is_working & ~np.isnan(self.totals)
        if level >= _FEW_EVENTS and strictness.may_be_outages(~is_active[is_judged]):
            is_judged &= is_active
        burstiness = burstiness_within_days(self.rest[is_judged]) or strictness.most_burstiness
        return Scatter.measure(self.totals, is_judged, self.weekdays >= 5, burstiness)

    def _is_late_batch(self, gap: Gap, expected: Array) -> bool:
        if self.counts.shape[1] == 1 or self.shares.max() < _BATCH_SHARE:
            return False
        wider = slice(max(gap.start - NEARBY_HOURS, 0), gap.stop + NEARBY_HOURS)
        return bool(np.nansum(self.counts.flat[wider]) > _ARRIVED_SHARE * expected[wider].sum())

    def _sides(self, is_active: Mask) -> list[NDArray[np.int64]]:
        """The active days before the stretch and those after it, nearest first."""
        days = np.flatnonzero(is_active)
        is_before = days < (self.start + self.stop) / 2 / self.counts.shape[1] - 0.5
        return [side for side in (days[is_before][::-1], days[~is_before]) if len(side)]

    def _ends_suddenly(self, side: NDArray[np.int64], is_inner: bool) -> bool:
        """A log that runs down to nothing, as a cohort's does, was not cut off."""
        usual = np.sort(self.totals[side[:5]])[-2:].mean()
        # A quiet weekend looks like running down, but not if the log comes back.
        if is_inner and self.weekdays[side[0]] >= 5:
            twins = side[1:][self.weekdays[side[1:]] == self.weekdays[side[0]]]
            usual = self.totals[twins[:1]].min(initial=usual)
        width = self.counts.shape[1]
        first = self.start - width if side[0] * width < self.start else self.stop
        beside = np.arange(max(first, 0), min(first + width, self.counts.size))
        seen = self.counts.flat[beside]
        due = usual * self.shares[beside % width] @ ~np.isnan(seen)
        return bool(np.nansum(seen) - np.sqrt(np.nansum(seen)) >= _SUDDEN_SHARE * due)

    def _by_weekday(self, is_active: Mask, level: float) -> Array:
        """The least that each hour of the week should hold, and no day more than `level`, or NaN."""
        middle = (self.start + self.stop) / 2 / self.counts.shape[1]
        days = np.flatnonzero(~np.isnan(self.totals))
        days = days[np.argsort(np.abs(days - middle), kind="stable")]
        profile = np.zeros((7, len(self.shares)))
        for weekday in range(7):
            peers = days[self.weekdays[days] == weekday][:6]
            # A weekday that is busy as often as not is no day off.
            if level >= _FEW_EVENTS and 2 * is_active[peers].sum() >= len(peers):
                peers = peers[is_active[peers]]
            # Weekdays stand in for each other. Nothing stands in for a weekend day.
            if not len(peers) and weekday < 5:
                peers = days[(self.weekdays[days] < 5) & is_active[days]][:6]
                peers = peers if len(peers) else days[is_active[days]]
            if not len(peers):
                profile[weekday] = np.nan
            elif total := np.sort(self.totals[peers])[(len(peers) - 1) // 2]:
                profile[weekday] = min(total, level) * usual_hour_shares(self.rest[peers])
        return profile
