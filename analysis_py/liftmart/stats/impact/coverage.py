"""Which periods a source's rows cover in full, judged by the rows that its other periods have.

No amount is looked at, so a real fall is never taken for a hole.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from liftmart.stats.moments import Array

Counts = NDArray[np.int64]
Mask = NDArray[np.bool_]

_MARK = 300  # seconds: totals for parts of a day fall on such round times
_BUSY = 0.95  # of the days have an event in a busy hour
_CROWDED = 20  # events an hour, at which even one empty hour is no chance


@dataclass(frozen=True)
class Coverage:
    """One series. Each array runs over the periods that have a row."""

    n_rows: Counts
    n_times: Counts
    hours: Mask  # a column for each hour of the local day
    first_second: Counts
    last_second: Counts
    days: Counts  # in the period
    weekday: Counts  # the same for all, unless periods are days
    extra_hours: Counts  # 1 or −1 on a day when the clocks change
    is_after: Mask
    is_first: Mask  # the source has nothing before it
    is_last: Mask

    @cached_property
    def has_clock(self) -> bool:
        """Whether rows have times of day, and not only the period's own."""
        return bool((self.last_second > self.first_second).mean() > 0.1)

    @cached_property
    def is_regular(self) -> bool:
        """Whether rows are totals on a timetable, such as hours or regions, and not events."""
        if not self.has_clock:
            return _agreement(self.n_rows / self._size) > 0.5
        is_round = (self.first_second % _MARK == 0) & (self.last_second % _MARK == 0)
        if is_round.mean() > 0.9 and _agreement(self.n_rows / self.n_times) > 0.5:
            return True
        return bool(_agreement(self.n_rows) > 0.5 and np.median(self.n_times) > 2)

    def has_usual_rows(self, n_rows: Counts) -> Mask:
        """For regular rows: whether that many are what such a period has."""
        usual = self._usual_rows
        with_extra_hour = usual * (1 + self.extra_hours.clip(0) / self._n_hours)
        return np.isclose(n_rows, usual) | self.has_clock & np.isclose(n_rows, with_extra_hour)

    @cached_property
    def lacks_hours(self) -> Mask:
        if not self.has_clock:
            return np.zeros(len(self.n_rows), bool)
        return self._lacks_usual_hours() if self.is_regular else self._lacks_busy_hours()

    @cached_property
    def is_cut_short(self) -> Mask:
        """For events: whether the source began or ended inside the period, or may have."""
        if not self.has_clock:
            return self.is_first | self.is_last
        opens, closes = np.empty((2, len(self.n_rows)))
        for own, peers in self._weekdays():
            opens[own] = np.median(self.first_second[peers])
            closes[own] = np.median(self.last_second[peers])
        slack = np.minimum(5 * (closes - opens) / np.median(self.n_rows), 3600)
        is_late, is_early = self.first_second > opens + slack, self.last_second < closes - slack
        return np.asarray(self.is_first & is_late | self.is_last & is_early)

    @cached_property
    def is_thin(self) -> Mask:
        """Far fewer rows than usual, where their number is too steady for events: working days, say."""
        usual = np.median(self.n_rows)
        spread = max(float(np.quantile(np.abs(self.n_rows - usual), 0.75)), 1)
        is_steady = not self.has_clock and len(self.n_rows) >= 12 and spread < 0.5 * usual**0.5
        return np.asarray(is_steady & (self.n_rows < usual - 4 * spread))

    @cached_property
    def _n_hours(self) -> Counts:
        return np.asarray(self.hours.sum(axis=1))

    @cached_property
    def _size(self) -> Counts:
        """What a period's rows are in proportion to: its days, if a longer month has more."""
        is_daily = _agreement(self.n_rows / self.days) > _agreement(self.n_rows)
        return self.days if is_daily else np.ones_like(self.days)

    @cached_property
    def _usual_rows(self) -> Array:
        usual = np.empty(len(self.n_rows))
        if self.has_clock:
            timetables = self.hours @ 2 ** np.arange(24)
            for own in (timetables == timetable for timetable in np.unique(timetables)):
                seen = self.n_rows[own]
                usual[own] = _commonest(seen) if _agreement(seen) > 0.5 else seen.max()
            return usual
        each = self.n_rows / self._size
        for own, peers in self._weekdays():
            usual[own] = _commonest(each[peers] if _agreement(each[peers]) > 0.5 else each)
        return usual * self._size

    def _weekdays(self) -> list[tuple[Mask, Mask]]:
        """Each weekday's periods, and those to compare them with: all, if it has too few."""
        days = [self.weekday == day for day in np.unique(self.weekday)]
        return [(own, own if own.sum() >= 3 else np.ones_like(own)) for own in days]

    def _lacks_usual_hours(self) -> Mask:
        """Either side of the launch sets the standard, so hours that stop or start there are seen."""
        needed = np.zeros(len(self.n_rows))
        for own, peers in self._weekdays():
            for side in peers, peers & self.is_after, peers & ~self.is_after:
                if side.sum() >= 2:
                    usual = (self.hours[side].mean(axis=0) > 0.5).sum()
                    needed[own] = np.maximum(needed[own], usual)
        return np.asarray(self._n_hours < np.minimum(needed, 24 + self.extra_hours))

    def _lacks_busy_hours(self) -> Mask:
        is_inside = ~self.is_first & ~self.is_last & (self.extra_hours == 0)
        shares = np.zeros(24)
        for side in is_inside, is_inside & self.is_after, is_inside & ~self.is_after:
            if side.sum() >= 20:
                shares = np.maximum(shares, self.hours[side].mean(axis=0))
        is_silent = ~self.hours & (shares >= _BUSY)
        is_long = (is_silent[:, 1:] & is_silent[:, :-1]).any(axis=1)
        is_crowded = np.median(self.n_rows / self._n_hours) >= _CROWDED
        is_alone = (is_silent & ((~self.hours[is_inside]).sum(axis=0) == 1)).any(axis=1)
        return np.asarray(is_long | is_crowded & is_alone & is_inside)


def _commonest(values: Array | Counts) -> float:
    found, counts = np.unique(values, return_counts=True)
    return float(found[counts.argmax()])


def _agreement(values: Array | Counts) -> float:
    return float(np.mean(values == _commonest(values)))
