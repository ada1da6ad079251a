"""What a dip is held against beyond the weeks around it: earlier levels, earlier years, other logs.

Logs that share a pipeline lose data together, so their agreement alone excuses nothing. Another
log speaks for a dip only if its own past accounts for the same fall.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from liftmart.stats.gaps.holidays import HOLIDAY_SILENCE, Day
from liftmart.stats.gaps.pattern import fit_pattern, nan_quantile
from liftmart.stats.moments import Array

YEARS = 3
_LONGEST_SURGE = 42
_LEAST_RISE = 1.3
# A level is the earlier one again if it is within these multiples of it.
_SAME_LEVEL = 0.85, 1.3
# A dip that is over sooner than this was a hole in the surge, and not its end.
_SHORTEST_LULL = 4
# Two falls are alike if this one keeps at least this share of what the other kept.
_ALIKE = 0.8
# Days that kept more than this share of the usual did not fall.
_NO_FALL = 0.8
# No one day of a dip may be below this share of what accounts for it.
_WORST_DAY = 0.65
# With fewer events than this, days may be low by chance.
_FEW_EVENTS = 50


@dataclass(frozen=True)
class Explanation:
    """Days that belong to no pattern. The log is to be searched again with them of this kind."""

    days: range
    kind: Day


@dataclass(frozen=True)
class Traffic:
    """A log's daily totals, NaN on holidays and where unknown. Logs are compared on the same days."""

    totals: Array
    first_weekday: int

    @cached_property
    def rates(self) -> Array:
        """The totals with the weekday's effect taken out. NaN on the log's days off."""
        weekdays = (self.first_weekday + np.arange(len(self.totals))) % 7
        pattern = fit_pattern(self.totals[:, None], weekdays)
        if pattern is None:
            return self.totals * np.nan
        return np.where(pattern.is_working_day, self.totals / pattern.weights, np.nan)

    def share_kept(self, days: range) -> float:
        """Of the level in the week before those days."""
        return _median(self.rates, days.start, days.stop) / _level_before(self.rates, days.start)

    def surge_before(self, days: range, share: float) -> range | None:
        """The days of a rise from a settled level, if the dip is a return to that level."""
        rates, start = self.rates, days.start
        high, low = _level_before(rates, start), _median(rates, start, days.stop)
        low = share * high if np.isnan(low) else low
        if (
            len(days) < _SHORTEST_LULL
            and _median(rates, days.stop, days.stop + 3) > _LEAST_RISE * low
        ):
            return None
        for rise in range(start - 2, max(start - _LONGEST_SURGE, 4) - 1, -1):
            before = rates[max(rise - 28, 0) : rise]
            before = before[~np.isnan(before)]
            if len(before) < max(5, (start - rise) / 3):
                continue
            recent, settled = np.median(before[-7:]), np.median(before)
            if not _SAME_LEVEL[0] * settled <= low <= _SAME_LEVEL[1] * recent:
                continue
            # A growing log passes through every level, so the rise must outrun its growth.
            half = min(len(before) // 2, 14)
            growth = max(np.median(before[-half:]) / np.median(before[-2 * half : -half]), 1)
            is_low = before[-2:].mean() < _LEAST_RISE * recent and low >= _SAME_LEVEL[0] * recent
            risen = _median(rates, rise, min(rise + 7, start))
            if is_low and risen > _LEAST_RISE * recent * growth ** (7 / half):
                return range(rise, start)
        return None

    def fall_in_earlier_years(self, days: range) -> float | None:
        """The share that these days kept in most earlier years, if they fell as they have now."""
        now, usual = self._against_usual(days)
        is_known = ~np.isnan(now + usual)
        if not usual[is_known].sum():
            return None
        kept, worst = now[is_known].sum() / usual[is_known].sum(), np.nanmin(now / usual)
        alike, n_years = [], 0
        for years in range(1, YEARS + 1):
            # An occasion keeps either its date or its weekday.
            by_date = 365.25 * years
            shifts = {int(by_date), int(np.ceil(by_date))}
            shifts |= {7 * int(by_date / 7), 7 * int(by_date / 7) + 7}
            falls = [f for s in sorted(shifts) if (f := self._fall(days.start - s, is_known))]
            n_years += bool(falls)
            alike += [
                then
                for then, worst_then in falls
                if then < _NO_FALL and kept >= _ALIKE * then and worst >= _WORST_DAY * worst_then
            ][:1]
        return max(alike) if alike and 2 * len(alike) > n_years else None

    def _fall(self, start: int, is_judged: Array) -> tuple[float, float] | None:
        """The share of the usual that days from `start` kept, in all and at their lowest."""
        if start < 0:
            return None
        seen, usual = self._against_usual(range(start, start + len(is_judged)))
        is_known = ~np.isnan(seen + usual) & is_judged
        if 2 * is_known.sum() <= is_judged.sum() or usual[is_known].sum() < _FEW_EVENTS:
            return None
        return seen[is_known].sum() / usual[is_known].sum(), np.nanmin((seen / usual)[is_known])

    def _against_usual(self, days: range) -> tuple[Array, Array]:
        """Their totals, and those of the same weekdays in the four weeks before the first."""
        month = np.concatenate([np.full(28, np.nan), self.totals])[days.start : days.start + 28]
        usual = nan_quantile(month.reshape(4, 7).T, 0.5)
        return self.totals[days.start : days.stop], np.resize(usual, len(days))


def explain(
    days: range, share: float, own: Traffic, others: Sequence[Traffic]
) -> Explanation | None:
    """Why a dip to `share` of the expected, on these days, is no loss. None if nothing says so."""
    with np.errstate(divide="ignore", invalid="ignore"):
        if (then := own.fall_in_earlier_years(days)) is not None:
            return Explanation(days, Day.CLOSED if then < HOLIDAY_SILENCE else Day.HOLIDAY)
        if share < HOLIDAY_SILENCE:
            return None
        if surge := own.surge_before(days, share):
            is_over = not any(_surges_on(other, surge, days) for other in others)
            return Explanation(surge, Day.HOLIDAY) if is_over else None
        for other in others:
            if not own.share_kept(days) >= _ALIKE * (kept := other.share_kept(days)):
                continue
            if other.fall_in_earlier_years(days) is not None:
                return Explanation(days, Day.HOLIDAY)
            # A log that has seen the time before the surge can speak for itself.
            surge = other.surge_before(days, kept) if kept < _NO_FALL else None
            if surge and np.isfinite(own.rates[: surge.start]).sum() < 7:
                return Explanation(range(days.start), Day.HOLIDAY)
    return None


def _surges_on(log: Traffic, surge: range, dip: range) -> bool:
    """Whether a log rose with the surge and has stayed up, so that the surge is not over."""
    settled = _level_before(log.rates, surge.start)
    has_risen = _level_before(log.rates, dip.start) > _LEAST_RISE * settled
    return bool(settled >= _FEW_EVENTS and has_risen and log.share_kept(dip) > 0.9)


def _level_before(rates: Array, day: int) -> float:
    known = rates[:day][~np.isnan(rates[:day])]
    return _median(known, len(known) - 5, len(known))


def _median(values: Array, start: int, stop: int) -> float:
    known = values[max(start, 0) : stop]
    known = known[~np.isnan(known)]
    return np.median(known) if len(known) else np.float64(np.nan)
