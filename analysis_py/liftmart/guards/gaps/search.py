"""Sets aside the worst gap and looks again, so that one outage cannot hide another."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from liftmart.guards.gaps.days import CHANCE, Calendar, Spell
from liftmart.guards.gaps.hours import quiet_hours
from liftmart.guards.gaps.noise import Noise
from liftmart.guards.gaps.pattern import Pattern, fit_pattern
from liftmart.stats.moments import Array

# A gap's edges are drawn where the count returns to this share of the expected.
_RECOVERED_SHARE = 0.8
# Each try refits the pattern, so a dip is tried at only its likeliest few extents.
_TRIES = 4
_POISSON = Noise(burstiness=1, steadiness=1e6, sample_size=1e6)


@dataclass(frozen=True)
class Gap:
    """Periods `start` up to `stop`, counted from the first period of the first day."""

    start: int
    stop: int
    observed: float
    expected: float


def find_gaps(counts: Array, first_weekday: int) -> list[Gap]:
    """`counts` has a row for each day and a column for each hour, or one for a date-only log.

    NaN marks a period that is not to be judged or learnt from. Monday is weekday 0.
    """
    counts = counts.astype(float)
    weekdays = (first_weekday + np.arange(len(counts))) % 7
    gaps: list[Gap] = []
    with np.errstate(divide="ignore", invalid="ignore"):
        while found := _apart(_candidates(counts, weekdays), margin=7 * counts.shape[1]):
            for gap in found:
                counts.flat[gap.start : gap.stop] = np.nan
            gaps += found
    return sorted(gaps, key=lambda gap: gap.start)


def _apart(candidates: Iterator[Gap], margin: int) -> list[Gap]:
    """The worst candidates that are too far apart to have affected each other."""
    chosen: list[Gap] = []
    for gap in sorted(candidates, key=_surplus):
        if all(gap.start > kept.stop + margin or gap.stop < kept.start - margin for kept in chosen):
            chosen.append(gap)
    return chosen


def _candidates(counts: Array, weekdays: NDArray[np.int64]) -> Iterator[Gap]:
    if pattern := fit_pattern(counts, weekdays):
        calendar = Calendar.of(pattern)
        yield from _whole_days(counts, weekdays, pattern, calendar)
        if counts.shape[1] > 1:
            expected = _expected_hours(pattern, calendar)
            for start, stop in quiet_hours(counts.ravel(), expected):
                yield from _trimmed(counts, expected, start, stop)


def _whole_days(
    counts: Array, weekdays: NDArray[np.int64], pattern: Pattern, calendar: Calendar
) -> Iterator[Gap]:
    shares = np.nan_to_num(pattern.hour_shares) + 1e-9
    at_unit_level = pattern.weekday_factors[:, None] * shares / shares.sum(axis=1, keepdims=True)
    periods = counts.shape[1]
    tries = np.zeros(len(calendar.days))
    for spell in calendar.silences() + sorted(calendar.dips(), key=_surplus):
        evidence = spell.observed, spell.expected, CHANCE, spell.independent_days
        if tries[spell.start : spell.stop].max() >= _TRIES or not _POISSON.is_beyond(*evidence):
            continue
        tries[spell.start : spell.stop] += 1
        first, last = calendar.days[spell.start], calendar.days[spell.stop - 1]
        # An outage must not widen the scatter that it is judged by.
        rest = counts.copy()
        rest[max(first - 1, 0) : last + 2] = np.nan
        refitted = fit_pattern(rest, weekdays)
        noise = refitted and Calendar.of(refitted).noise()
        if noise and noise.is_beyond(*evidence):
            tries[spell.start : spell.stop] = _TRIES
            expected = spell.level * at_unit_level.ravel()
            yield from _trimmed(counts, expected, first * periods, (last + 1) * periods)


def _expected_hours(pattern: Pattern, calendar: Calendar) -> Array:
    forward, backward = calendar.forward, calendar.backward
    one_sided = np.fmin(forward.projected(1)[:-1], backward.projected(1)[:-1][::-1])
    level = np.where(np.isnan(calendar.level_around(1)), one_sided, calendar.level_around(1))
    # Where the days around give no level to go by, a day's hours are held to its own total.
    is_unsure = forward.is_fading[:-1] | backward.is_fading[:-1][::-1] | np.isnan(level)
    level = np.where(is_unsure, np.fmin(level, forward.totals / forward.weights), level)
    by_day = np.interp(np.arange(len(pattern.totals)), calendar.days, np.nan_to_num(level))
    factors = pattern.weekday_factors
    totals = np.where(np.isnan(factors), pattern.totals, by_day * factors)
    return np.asarray((totals[:, None] * pattern.hour_shares).ravel())


def _surplus(stretch: Gap | Spell) -> float:
    return stretch.observed - _RECOVERED_SHARE * stretch.expected


def _trimmed(counts: Array, expected: Array, start: int, stop: int) -> Iterator[Gap]:
    """The run of periods, within a day of start to stop, that falls furthest short."""
    reach, counts = counts.shape[1], counts.ravel()
    first, last = max(start - reach, 0), min(stop + reach, len(counts))
    shortfall = np.nan_to_num(_RECOVERED_SHARE * expected[first:last] - counts[first:last])
    # The small cost per period keeps idle hours off the ends.
    running = np.concatenate([[0], np.cumsum(shortfall - 1e-3)])
    may_open = np.where(np.arange(len(running)) < stop - first, running, np.inf)
    gains = (running - np.minimum.accumulate(may_open))[start - first + 1 :]
    if gains.max() > 0:
        end = start - first + 1 + int(gains.argmax())
        run = slice(first + int(may_open[:end].argmin()), first + end)
        is_known = ~np.isnan(counts[run])
        yield Gap(run.start, run.stop, np.nansum(counts[run]), np.nansum(expected[run] * is_known))
