"""Gaps of a day or more. Positions here count working days only."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from liftmart.stats.gaps.noise import Noise
from liftmart.stats.gaps.pattern import SILENT_SHARE, Mask, Pattern, level_before
from liftmart.stats.moments import Array

DIP_SHARE = 0.7
# Weather or an event can take a third off a day or two of real traffic.
BRIEF_DIP_SHARE = 0.62
CHANCE = 2e-5
_LONGEST_DIP = 28
# A log's first days are often low for good reasons, so only a short dip there counts.
_LONGEST_OPENING_DIP = 4


@dataclass(frozen=True)
class Spell:
    """Days that look too quiet, yet to be held against the log's scatter."""

    start: int
    stop: int
    level: float
    observed: float
    expected: float
    independent_days: int = 1


@dataclass(frozen=True)
class History:
    """The days as seen in one direction: the levels that lead up to each position."""

    totals: Array
    weights: Array
    near: Array
    fortnight: Array
    season: Array
    is_fading: Mask

    @classmethod
    def of(cls, totals: Array, weights: Array, held_out_weights: Array) -> Self:
        near, fortnight, season = (level_before(totals, weights, days) for days in (5, 14, 42))
        # A log that has been running down for days, as a cohort's does, was not cut off.
        at_most = np.concatenate([[np.inf, np.inf], (totals + 2 * np.sqrt(totals + 1)) / weights])
        is_fading = np.maximum(at_most[:-1], at_most[1:]) < 0.75 * fortnight
        return cls(totals, held_out_weights, near, fortnight, season, is_fading)

    def level(self, length: int) -> Array:
        """A longer stretch must be low against a longer past, or any lull would count."""
        pasts = [self.near] + [self.fortnight] * (length > 2) + [self.season] * (length > 5)
        return np.asarray(np.minimum.reduce(pasts))

    def projected(self, length: int) -> Array:
        """The level of a stretch that has only a past, should any decline go on."""
        # The middles of these two pasts lie 4.5 days apart, which gives the rate of decline.
        decline = np.minimum(self.near / self.fortnight, 1) ** ((3 + length / 2) / 4.5)
        return np.asarray(np.minimum(self.level(length), self.fortnight) * decline)

    def spell(self, start: int, length: int, level: float) -> Spell:
        totals, weights = self.totals[start:][:length], self.weights[start:][:length]
        observed = totals[~np.isnan(weights)].sum()
        return Spell(start, start + length, level, observed, level * np.nansum(weights))


@dataclass(frozen=True)
class Calendar:
    """A log's working days, seen from both ends."""

    days: np.ndarray
    forward: History
    backward: History

    @classmethod
    def of(cls, pattern: Pattern) -> Self:
        days = np.flatnonzero(pattern.is_working_day)
        series = pattern.totals[days], pattern.weights[days], pattern.held_out_weights[days]
        return cls(days, History.of(*series), History.of(*(values[::-1] for values in series)))

    @property
    def sides(self) -> Array:
        """The level just before each day, and just after it."""
        return np.array([self.forward.near[:-1], self.backward.near[:-1][::-1]])

    def noise(self) -> Noise | None:
        sides, totals = self.sides, self.forward.totals
        if not totals.any():
            return None
        expected = np.nansum(sides, axis=0) / (sides > 0).sum(axis=0) * self.forward.weights
        # Days deep in a silence or among stray events say nothing about the log's scatter.
        is_judged = expected > 0.01 * np.quantile(totals[totals > 0], 0.9)
        is_judged &= ~(np.fmin(*sides) < SILENT_SHARE * np.fmax(*sides))
        if is_judged.sum() < 3:
            return None
        return Noise.measure(totals[is_judged], expected[is_judged], is_judged.sum())

    def level_around(self, length: int) -> Array:
        """For each stretch of this length, the lower of its two sides. NaN at the log's ends."""
        before, after = slice(None, -length), slice(length, None)
        nearby = np.minimum(
            self.forward.level(length)[before], self.backward.level(length)[::-1][after]
        )
        # A normal day between two surges is low against both, but not against the month.
        month = np.sqrt(self.forward.fortnight[before] * self.backward.fortnight[::-1][after])
        return np.asarray(np.minimum(nearby, month))

    def silences(self) -> list[Spell]:
        return [*_silences(self.forward), *map(self._mirrored, _silences(self.backward))]

    def dips(self) -> list[Spell]:
        opening = map(self._mirrored, _last_dips(self.backward, _LONGEST_OPENING_DIP))
        return [*opening, *self._inner_dips(), *_last_dips(self.forward, _LONGEST_DIP)]

    def _inner_dips(self) -> Iterator[Spell]:
        """Stretches well below the days on both sides, so that growth and steps do not count."""
        totals, weights = self.forward.totals, self.forward.weights
        counts = np.concatenate([[0], np.cumsum(totals * ~np.isnan(weights))])
        sizes = np.concatenate([[0], np.nancumsum(weights)])
        for length in range(1, min(_LONGEST_DIP, len(totals)) + 1):
            levels = self.level_around(length)
            expected = levels * (sizes[length:] - sizes[:-length])
            observed = counts[length:] - counts[:-length]
            for start in np.flatnonzero(observed < _dip_share(length) * expected):
                yield self.forward.spell(int(start), length, levels[start])

    def _mirrored(self, spell: Spell) -> Spell:
        return replace(spell, start=len(self.days) - spell.stop, stop=len(self.days) - spell.start)


def _dip_share(length: int) -> float:
    return DIP_SHARE if length > 2 else BRIEF_DIP_SHARE


def _silences(history: History) -> Iterator[Spell]:
    """Runs of days with next to nothing after a steady past, however long and whatever follows."""
    totals, weights = history.totals, history.weights
    levels = np.where(history.season < 3, history.season, history.level(_LONGEST_DIP))
    start = 5
    while start < len(totals):
        bar, length = SILENT_SHARE * levels[start], 0
        # With under two weeks behind it, a decline may have been fitted as a quiet weekend.
        has_run_down = start < 14 and totals[start - 1] < 0.6 * totals[start - 5 : start].max()
        if totals[start] < bar * weights[start] and not (history.is_fading[start] or has_run_down):
            length = int(np.append(totals[start:] > bar * weights[start:], True).argmax())
            empty_share = (totals[max(start - 42, 0) : start] == 0).mean()
            if empty_share < 0.1 or empty_share**length < CHANCE / 100:
                yield replace(history.spell(start, length, levels[start]), independent_days=length)
        start += max(length, 1)


def _last_dips(history: History, longest: int) -> Iterator[Spell]:
    """With too few days after it to compare, only a sudden, level drop from a long past counts."""
    n_days = len(history.totals)
    rates = history.totals / history.weights
    for stop in range(n_days - 2, n_days + 1):
        for length in range(1, min(longest, stop // 3, stop - 5) + 1):
            start = stop - length
            spell = history.spell(start, length, history.projected(length)[start])
            is_sudden = rates[start] < 0.75 * rates[start - 2 : start].max()
            # The first day may be only partly hit. From the second on, a decline is a fade.
            n_ends = 3 if length > 4 else 1
            opening = rates[min(start + 1, stop - 1) :][:n_ends]
            is_level = sorted(opening)[n_ends // 2] <= 1.3 * sorted(rates[-n_ends:])[n_ends // 2]
            is_low = spell.observed < _dip_share(length) * spell.expected
            if is_low and is_sudden and is_level and not history.is_fading[start]:
                yield spell
