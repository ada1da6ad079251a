"""Sets aside the worst gap and looks again, so that one outage cannot hide another."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from liftmart.stats.gaps.blackouts import blackouts
from liftmart.stats.gaps.days import CHANCE, Calendar, Spell
from liftmart.stats.gaps.edges import RECOVERED_SHARE, Gap, trimmed
from liftmart.stats.gaps.holidays import Day, Holidays, Kinds
from liftmart.stats.gaps.hours import quiet_hours
from liftmart.stats.gaps.noise import Noise
from liftmart.stats.gaps.pattern import Pattern, fit_pattern, usual_hour_shares
from liftmart.stats.gaps.strictness import Strictness
from liftmart.stats.gaps.working_days import low_weekdays
from liftmart.stats.moments import Array

# Each try refits the pattern, so a dip is tried at only its likeliest few extents.
_TRIES = 4
_POISSON = Noise(burstiness=1, steadiness=1e6, sample_size=1e6)


def find_gaps(
    counts: Array, first_weekday: int, n_parts: int = 0, kinds: Kinds | None = None
) -> list[Gap]:
    """`counts` has a row for each day and a column for each hour, or one for a date-only log.

    NaN marks a period that is not to be judged or learnt from. Monday is weekday 0.
    `n_parts` is 0 for a whole log. For a part of one, it is how many parts are being searched.
    A part has a gap only where it is all but silent, and then comes back.
    `kinds` gives each day's place among the holidays. Without it, every day is ordinary.
    """
    counts = counts.astype(float, order="C")
    weekdays = (first_weekday + np.arange(len(counts))) % 7
    kinds = np.full(len(counts), Day.ORDINARY) if kinds is None else kinds
    counts[kinds == Day.CLOSED] = np.nan
    strictness = Strictness(n_parts)
    if strictness.is_part:
        # A part may begin or end at any time, as a new or retired kind of event does.
        for periods in counts.ravel(), counts.ravel()[::-1]:
            periods[: np.argmax(np.append(periods > 0, True))] = np.nan
    gaps: list[Gap] = []
    holidays = Holidays(counts.copy(), weekdays, kinds, strictness)
    with np.errstate(divide="ignore", invalid="ignore"):
        while found := _apart(
            _candidates(counts, weekdays, kinds, strictness), margin=7 * counts.shape[1]
        ):
            for gap in found:
                counts.flat[gap.start : gap.stop] = np.nan
            gaps += found
        gaps = [gap for gap in gaps if not holidays.excuses(gap)]
    return sorted(gaps, key=lambda gap: gap.start)


def _apart(candidates: Iterator[Gap], margin: int) -> list[Gap]:
    """The worst candidates that are too far apart to have affected each other."""
    chosen: list[Gap] = []
    for gap in sorted(candidates, key=_surplus):
        if all(gap.start > kept.stop + margin or gap.stop < kept.start - margin for kept in chosen):
            chosen.append(gap)
    return chosen


def _candidates(
    counts: Array, weekdays: NDArray[np.int64], kinds: Kinds, strictness: Strictness
) -> Iterator[Gap]:
    is_holiday = np.broadcast_to(kinds[:, None] >= Day.BRIDGE, counts.shape)
    ordinary = np.where(is_holiday, np.nan, counts)
    holidays = Holidays(counts, weekdays, kinds, strictness)
    # Empty days bend the pattern, so they are set aside before it is fitted.
    if found := list(blackouts(ordinary, weekdays, strictness)) or list(holidays.gaps()):
        yield from found
    elif pattern := fit_pattern(ordinary, weekdays):
        calendar = Calendar.of(pattern)
        if not strictness.is_part:
            yield from _whole_days(ordinary, weekdays, pattern, calendar)
            yield from _single_weekdays(ordinary, weekdays, kinds)
        if counts.shape[1] > 1:
            expected = _expected_hours(pattern, calendar)
            if is_holiday.any():
                expected = np.where(is_holiday.ravel(), holidays.least_by_hour().ravel(), expected)
            for start, stop in quiet_hours(
                counts.ravel(), expected, is_holiday.ravel(), strictness
            ):
                yield from trimmed(counts, expected, start, stop)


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
            yield from trimmed(counts, expected, first * periods, (last + 1) * periods)


def _single_weekdays(counts: Array, weekdays: NDArray[np.int64], kinds: Kinds) -> Iterator[Gap]:
    width, shares = counts.shape[1], usual_hour_shares(counts[weekdays < 5])
    is_whole = ~np.isnan(counts) @ shares > 0.95
    totals = np.where(is_whole, np.nansum(counts, axis=1), np.nan)
    for day, expected in low_weekdays(totals, weekdays, kinds == Day.ORDINARY):
        by_hour = np.zeros(counts.shape)
        by_hour[day] = expected * shares
        yield from trimmed(counts, by_hour.ravel(), day * width, (day + 1) * width)


def _expected_hours(pattern: Pattern, calendar: Calendar) -> Array:
    forward, backward = calendar.forward, calendar.backward
    one_sided = np.fmin(forward.projected(1)[:-1], backward.projected(1)[:-1][::-1])
    level = np.where(np.isnan(calendar.level_around(1)), one_sided, calendar.level_around(1))
    # Where the days around give no level to go by, a day's hours are held to its own total.
    is_unsure = forward.is_fading[:-1] | backward.is_fading[:-1][::-1] | np.isnan(level)
    level = np.where(is_unsure, np.fmin(level, forward.totals / forward.weights), level)
    # A day whose weekday is otherwise empty has no weight, and so no finite level.
    level = np.nan_to_num(level, posinf=0)
    by_day = np.interp(np.arange(len(pattern.totals)), calendar.days, level)
    factors = pattern.weekday_factors
    totals = np.where(np.isnan(factors), pattern.totals, by_day * factors)
    return np.asarray((totals[:, None] * pattern.hour_shares).ravel())


def _surplus(stretch: Gap | Spell) -> float:
    return stretch.observed - RECOVERED_SHARE * stretch.expected
