"""Holidays follow no weekly pattern, so they are kept out of it and held to a far lower bar."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from liftmart.stats.gaps.edges import Gap
from liftmart.stats.gaps.pattern import Mask, usual_hour_shares
from liftmart.stats.gaps.scatter import Scatter, burstiness_within_days
from liftmart.stats.gaps.strictness import Strictness
from liftmart.stats.moments import Array

Kinds = NDArray[np.int64]  # a Day for each day

# A holiday is silent below this share of the quietest days around it.
HOLIDAY_SILENCE = 0.05
# A holiday has at least this share of the quietest day of the week.
_LOWEST_HOLIDAY = 0.2
# A day beside a holiday is a gap below this share of the expected, and some hours of it below the next.
_BESIDE_SHARE = 0.58
_BESIDE_SHARE_BY_HOURS = 0.15
# A bridge day is a gap below this share of the holiday beside it.
_BRIDGE_SHARE = 0.6
_CHANCE = 2e-3
_NEARBY_DAYS = 28
# A log is never silent if its quietest days have this many events.
_FEW_EVENTS = 20


class Day(IntEnum):
    ORDINARY = 0
    BESIDE = 1  # a little lower, at most
    BRIDGE = 2  # many take it off, so it may be as low as the holiday
    HOLIDAY = 3  # anything but silent
    CLOSED = 4  # not judged at all


def kinds_of_day(is_holiday: Mask, is_year_end: Mask, first_weekday: int) -> Kinds:
    """A break is a run of holidays and weekend days that has a holiday in it."""
    is_off = is_holiday | ((first_weekday + np.arange(len(is_holiday))) % 7 >= 5)
    runs = np.split(np.arange(len(is_off)), np.flatnonzero(np.diff(is_off)) + 1)
    kinds = np.full(len(is_off), Day.ORDINARY)
    for index, run in enumerate(runs):
        if not is_holiday[run].any():
            continue
        kinds[run] = Day.BESIDE
        for step in -1, 1:
            if 0 <= index + step < len(runs):
                working = runs[index + step][::step]
                kinds[working[0]] = max(kinds[working[0]], Day.BESIDE)
                beyond = working[-1] + step
                is_between = 0 <= beyond < len(is_off) and is_holiday[beyond]
                if len(working) == 1 or (len(working) <= 3 and is_between):
                    kinds[working] = Day.BRIDGE
                    if 0 <= beyond < len(is_off):
                        kinds[runs[index + 2 * step]] = Day.BESIDE
    kinds[is_year_end] = Day.BRIDGE
    kinds[is_holiday] = Day.HOLIDAY
    return kinds


@dataclass(frozen=True)
class Holidays:
    """A log's holidays and the days around them, each held against the ordinary days nearby."""

    counts: Array
    weekdays: NDArray[np.int64]
    kinds: Kinds
    strictness: Strictness

    def gaps(self) -> Iterator[Gap]:
        """Days that are silent in a log that never is, and bridge days far below their holiday."""
        for day in np.flatnonzero(self.kinds > Day.ORDINARY).tolist():
            total, quietest = self._totals[day], self._quietest(day)
            silence = min(HOLIDAY_SILENCE, self.strictness.fullest_share) * quietest
            if quietest >= _FEW_EVENTS and total < silence:
                expected = quietest
            elif self.kinds[day] == Day.BRIDGE and not self.strictness.is_part:
                expected = self._least_of_bridge(day)
                if not (total < _BRIDGE_SHARE * expected and self._is_beyond_chance(day, expected)):
                    continue
            else:
                continue
            known = day * self.counts.shape[1] + np.flatnonzero(~np.isnan(self.counts[day]))
            seen, due = np.array([total, expected]) * self._known_shares[day]
            yield Gap(int(known[0]), int(known[-1]) + 1, seen, due)

    def excuses(self, gap: Gap) -> bool:
        days = np.arange(gap.start, gap.stop) // self.counts.shape[1]
        alive = gap.expected / (days[-1] + 1 - days[0]) / 2
        return self._is_lull(gap, self.kinds[days]) or self._is_run_down(days[0], days[-1], alive)

    def least_by_hour(self) -> Array:
        """A holiday's total, spread by the least share that each hour has on any day of the week."""
        totals = np.nansum(self.counts, axis=1)
        is_usual = (totals > 0) & (self.kinds < Day.BRIDGE)
        days = (is_usual & (self.weekdays == weekday) for weekday in range(7))
        shares = np.min([usual_hour_shares(self.counts[own]) for own in days if own.any()], axis=0)
        for day in np.flatnonzero(self.kinds >= Day.BRIDGE).tolist():
            # A holiday that has only just begun has no total to go by.
            if np.isnan(self._totals[day]):
                totals[day] = max(totals[day], _LOWEST_HOLIDAY * self._quietest(day))
        return np.asarray(totals[:, None] * shares)

    @cached_property
    def _known_shares(self) -> Array:
        return np.asarray(~np.isnan(self.counts) @ usual_hour_shares(self.counts))

    @cached_property
    def _totals(self) -> Array:
        whole = np.nansum(self.counts, axis=1) / self._known_shares
        return np.where(self._known_shares >= 0.5, whole, np.nan)

    def _peers(self, day: int) -> NDArray[np.int64]:
        is_peer = ~np.isnan(self._totals) & (self.kinds < Day.BRIDGE)
        if is_peer.sum() < 7:
            # A log that is mostly holidays has only its other holidays to go by.
            is_peer |= self._totals > HOLIDAY_SILENCE * np.nanmax(self._totals, initial=0)
            is_peer |= ~np.isnan(self._totals) & (self.weekdays >= 5)
        is_peer[day] = False
        peers = np.flatnonzero(is_peer)
        return peers[np.argsort(np.abs(peers - day), kind="stable")[:_NEARBY_DAYS]]

    def _quietest(self, day: int) -> float:
        """What the quietest days nearby hold. 0 if there is no weekend to show it."""
        peers = self._peers(day)
        totals, weekdays = self._totals[peers], self.weekdays[peers]
        if not (weekdays >= 5).any():
            return 0
        by_weekday = (np.median(totals[weekdays == weekday]) for weekday in set(weekdays))
        # One empty day nearby may be a fault. Two are a habit.
        return float(min(np.sort(totals)[int(len(peers) > 9)], *by_weekday))

    def _least_of_bridge(self, day: int) -> float:
        """It may fall by the share that the lowest holiday within a week fell."""
        week, peers = slice(max(day - 7, 0), day + 8), self._peers(day)
        holidays = np.nan_to_num(self._totals[week][self.kinds[week] == Day.HOLIDAY])
        alike = peers[(self.weekdays[peers] >= 5) == (self.weekdays[day] >= 5)]
        if not (len(holidays) and len(alike)):
            return 0
        kept = np.fmin(holidays.min() / np.quantile(self._totals[peers], 0.75), 1)
        return float(kept * np.quantile(self._totals[alike], 0.25))

    def _is_beyond_chance(self, day: int, expected: float) -> bool:
        is_peer = np.isin(np.arange(len(self.counts)), self._peers(day))
        bursts = burstiness_within_days(self.counts[is_peer]) or self.strictness.most_burstiness
        scatter = Scatter.measure(self._totals, is_peer, self.weekdays >= 5, bursts)
        return scatter.chance_of(self._totals[day], expected, 1) < _CHANCE

    def _is_lull(self, gap: Gap, own: Kinds) -> bool:
        """No deeper than the days beside a holiday often are."""
        if np.mean(own == Day.ORDINARY) > 0.25 or not (own == Day.BESIDE).any():
            return False
        is_long = len(own) > self.counts.shape[1] / 2
        return gap.observed >= (_BESIDE_SHARE if is_long else _BESIDE_SHARE_BY_HOURS) * gap.expected

    def _is_run_down(self, first: int, last: int, alive: float) -> bool:
        """Holidays can hide from the pattern that a log dwindled to nothing, as a cohort's does."""
        if not self.kinds[max(first - 10, 0) : last + 11].any():
            return False
        back, forth = np.arange(last, -1, -1), np.arange(first, len(self.counts))
        living = [
            days for days in (back, forth) if (self._totals[days[last - first + 1 :]] > alive).any()
        ]
        if len(living) != 1:
            return False
        # A part may begin or end at any time.
        if self.strictness.is_part:
            return True
        days = living[0][np.argmax(self._totals[living[0]] > 0) :]
        totals = np.pad(self._totals[days], (0, 9), constant_values=np.nan)
        is_falling = totals[0] < 0.6 * totals[1] and totals[1] < 0.8 * totals[2]
        # The days into a holiday fall in steps too, and so does a weekend, as the last one did.
        return is_falling and self.kinds[days[0]] < Day.HOLIDAY and not totals[1] > 0.8 * totals[8]
