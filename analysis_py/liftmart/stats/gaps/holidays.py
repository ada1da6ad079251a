"""Holidays follow no weekly pattern, so they are kept out of it and held to a far lower bar."""

from collections.abc import Iterator
from enum import IntEnum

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


def is_holiday_lull(gap: Gap, kinds: Kinds, width: int) -> bool:
    """Whether a dip is no deeper than the days beside a holiday often are."""
    own = kinds[np.arange(gap.start, gap.stop) // width]
    if np.mean(own == Day.ORDINARY) > 0.25 or not (own == Day.BESIDE).any():
        return False
    share = _BESIDE_SHARE if len(own) > width / 2 else _BESIDE_SHARE_BY_HOURS
    return gap.observed >= share * gap.expected


def lost_holidays(
    counts: Array, weekdays: NDArray[np.int64], kinds: Kinds, strictness: Strictness
) -> Iterator[Gap]:
    """Holidays that are silent in a log that never is, and bridge days far below their holiday."""
    holidays = np.flatnonzero(kinds >= Day.BRIDGE)
    if not (len(holidays) and np.nansum(counts)):
        return
    known_share = ~np.isnan(counts) @ usual_hour_shares(counts)
    totals = np.where(known_share >= 0.5, np.nansum(counts, axis=1) / known_share, np.nan)
    is_peer = ~np.isnan(totals) & (kinds < Day.BRIDGE)
    if is_peer.sum() < 7:
        # A log that is mostly holidays has only its other holidays to go by.
        is_peer |= totals > HOLIDAY_SILENCE * np.nanmax(totals, initial=0)
    for day in holidays[~np.isnan(totals[holidays])]:
        peers = _nearest(is_peer, day)
        if not (weekdays[peers] >= 5).any():
            continue
        observed, known = np.nansum(counts[day]), np.flatnonzero(~np.isnan(counts[day]))
        start, stop = day * counts.shape[1] + known[[0, -1]] + [0, 1]
        # One empty day nearby may be a fault. Two are a habit.
        quietest = np.sort(totals[peers])[int(len(peers) > 9)] * known_share[day]
        silence = min(HOLIDAY_SILENCE, strictness.fullest_share) * quietest
        if quietest >= _FEW_EVENTS and observed < silence:
            yield Gap(int(start), int(stop), observed, quietest)
        elif kinds[day] == Day.BRIDGE and not strictness.is_part:
            is_weekend = weekdays[peers] >= 5
            alike = totals[peers[is_weekend == (weekdays[day] >= 5)]]
            usual = np.quantile(alike, 0.25) if len(alike) else 0
            # It may fall by the share that the holiday fell against the busiest days.
            kept = min(_holiday_beside(totals, kinds, day) / np.quantile(totals[peers], 0.75), 1)
            expected = kept * usual * known_share[day]
            if observed < _BRIDGE_SHARE * expected:
                is_judged = np.isin(np.arange(len(totals)), peers)
                bursts = burstiness_within_days(counts[is_judged]) or strictness.most_burstiness
                scatter = Scatter.measure(totals, is_judged, weekdays >= 5, bursts)
                if scatter.chance_of(observed, expected, 1) < _CHANCE:
                    yield Gap(int(start), int(stop), observed, expected)


def holiday_hours(counts: Array, weekdays: NDArray[np.int64], kinds: Kinds) -> Array:
    """Each day's own total, spread by the least share that each hour has on any day of the week."""
    is_busy = np.nansum(counts, axis=1) > 0
    days = [is_busy & (kinds < Day.BRIDGE) & (weekdays == weekday) for weekday in range(7)]
    shares = np.min([usual_hour_shares(counts[own]) for own in days if own.any()], axis=0)
    return np.asarray(np.nansum(counts, axis=1, keepdims=True) * shares)


def _nearest(is_peer: Mask, day: int) -> NDArray[np.int64]:
    others = np.setdiff1d(np.flatnonzero(is_peer), day)
    return others[np.argsort(np.abs(others - day), kind="stable")[:_NEARBY_DAYS]]


def _holiday_beside(totals: Array, kinds: Kinds, day: int) -> float:
    """The lowest of the holidays within a week, or 0 if any of them is unknown."""
    week = slice(max(day - 7, 0), day + 8)
    holidays = totals[week][kinds[week] == Day.HOLIDAY]
    return float(np.nan_to_num(holidays).min()) if len(holidays) else 0.0
