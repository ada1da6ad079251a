"""Finds the even grid that a series' times lie on, so that a missing period keeps its place."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Times = NDArray[np.int64]  # whole numbers, or days or hours since 1970

_THURSDAY = 3  # 1 January 1970, with Monday as 0
_MONTHS_FROM = 26  # days between values
_MAX_STRAYS = 10  # at either end


@dataclass(frozen=True)
class Grid:
    """Period i covers the times from `labels[i]` up to `ends[i]`."""

    labels: Times
    ends: Times
    positions: Times  # of each time that was given
    days_a_week: int = 7  # fewer, if some weekdays never occur
    has_coded_months: bool = False  # as in 202603
    periods_a_day: int | None = None  # of a grid of hours

    @property
    def days(self) -> Times:
        """Each period's length. Of whole numbers other than months, only that it is even."""
        if not self.has_coded_months:
            return self.ends - self.labels
        first, last = (
            (12 * (coded // 100 - 1970) + coded % 100 - 1).astype("datetime64[M]")
            for coded in (self.labels, self.ends)
        )
        return np.asarray(last.astype("datetime64[D]") - first, np.int64)

    def season(self, length: float) -> float:
        """Where weekdays are skipped, a week or a year given in days is meant in the days kept."""
        if self.periods_a_day:
            return length * self.periods_a_day / 24 if length % 24 == 0 else length
        is_in_days = length == 7 or 364 <= length <= 366
        return length * self.days_a_week / 7 if is_in_days else length

    def opens_after(self, position: int) -> int:
        """When the next period opens, which may be after hours that are skipped."""
        ends = int(self.ends[position])
        return ends + int(((self.labels - ends) % 24).min()) if self.periods_a_day else ends

    def holds(self, times: Times) -> NDArray[np.bool_]:
        """Whether each period covers any of those times."""
        times = np.sort(times)
        return np.searchsorted(times, self.labels) < np.searchsorted(times, self.ends)


class NoGridError(ValueError):
    """Its message follows the name of the time column."""


def number_grid(times: Times, limit: int) -> Grid:
    """`times` are sorted and distinct. 202612 is followed by 202701."""
    years, parts = np.divmod(times, 100)
    is_coded = 1900 <= years[0] < years[-1] <= 2100 and parts.min() >= 1 and parts.max() <= 53
    if is_coded and parts.max() > 12:
        raise NoGridError("seems to hold years and weeks, as in 202653. Give each week's date")
    if not is_coded:
        return _even(times, limit)
    grid = _even(12 * years + parts - 1, limit)
    labels, ends = (100 * (months // 12) + months % 12 + 1 for months in (grid.labels, grid.ends))
    return Grid(labels, ends, grid.positions, has_coded_months=True)


def date_grid(days: Times, limit: int) -> Grid:
    """`days` are sorted and distinct. They may step by days, working days, weeks or months."""
    gaps = np.diff(days)
    step, usual = (int(np.gcd.reduce(gaps)), np.median(gaps)) if len(gaps) else (1, 1)
    if step >= 7:
        return _even(days, limit)
    if usual >= _MONTHS_FROM and (grid := _by_calendar(days, "M", limit)):
        return grid
    if step == 1 and np.mean(gaps % 7 == 0) >= 0.7 and (grid := _by_calendar(days, "W", limit)):
        return grid
    if step == 1 and usual > 3:
        raise NoGridError(
            f"is unevenly spaced: its dates are mostly {usual:g} days apart. Give each row the first "
            "date of its week or month"
        )
    grid, weekdays = _even(days, limit), np.unique((days + _THURSDAY) % 7)
    if step > 1 or len(grid.labels) < 21:
        return grid
    labels = grid.labels[np.isin((grid.labels + _THURSDAY) % 7, weekdays)]
    return Grid(labels, labels + 1, np.searchsorted(labels, days), len(weekdays))


def hour_grid(hours: Times, limit: int) -> Grid:
    """`hours` are sorted and distinct. Hours of the day that never occur, as in a shop, are skipped."""
    step = math.gcd(int(np.gcd.reduce(np.diff(hours))), 24) if len(hours) > 1 else 1
    every = np.arange(hours[0], hours[-1] + 1, step)
    occurring = np.unique(hours % 24) if hours[-1] - hours[0] >= 3 * 24 else every[:24] % 24
    labels = every[np.isin(every % 24, occurring)]
    _check_length(len(labels), limit)
    periods_a_day = len(set(occurring)) if len(labels) < len(every) else 24 // step
    return Grid(labels, labels + step, np.searchsorted(labels, hours), periods_a_day=periods_a_day)


def strays(times: Times) -> NDArray[np.bool_]:
    """The few times, such as 1970 or 9999, that lie further from the rest than the rest is long."""
    few = min(len(times) // 5, _MAX_STRAYS)
    years, parts = np.divmod(times, 100)
    if ((years >= 1900) & (parts >= 1) & (parts <= 53)).all():  # 202512 is next to 202601
        times = max(parts.max(initial=0), 12) * years + parts
    for n_strays in range(2 * few, 0, -1):
        for early in range(max(n_strays - few, 0), min(n_strays, few) + 1):
            late = n_strays - early
            first, last = times[early], times[-1 - late]
            gaps = [first - times[early - 1]] * bool(early) + [times[-late] - last] * bool(late)
            if min(gaps) > last - first:
                return np.asarray((times < first) | (times > last))
    return np.zeros(len(times), bool)


def _check_length(count: int, limit: int) -> None:
    if count > limit:
        raise NoGridError(
            f"spans {count:,} periods, over the limit of {limit:,}. Shorten it with since"
        )


def _even(times: Times, limit: int) -> Grid:
    step = max(int(np.gcd.reduce(np.diff(times))), 1)
    _check_length(count := (times[-1] - times[0]) // step + 1, limit)
    labels = times[0] + step * np.arange(count)
    return Grid(labels, labels + step, (times - times[0]) // step)


def _by_calendar(days: Times, unit: Literal["M", "W"], limit: int) -> Grid | None:
    """For a value a week or a month, on whichever day of it. None if two fall in one."""
    if unit == "M":
        counted = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    else:  # weeks are centred on the usual weekday, from which a holiday may move a value
        usual = int(np.bincount(days % 7).argmax())
        counted = (days - usual + 3) // 7
    if not np.diff(counted).all():
        return None
    grid = _even(counted, limit)
    edges = np.append(grid.labels, grid.ends[-1])
    if unit == "W":
        edges = 7 * edges + usual
        edges[grid.positions] = days
        return Grid(edges[:-1], edges[1:], grid.positions)
    if (
        (days + 4).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) > counted
    ).all():
        edges -= edges[1] - edges[0] - 1  # 31 March closes a quarter, and does not open one
    firsts = edges.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)
    return Grid(firsts[:-1], firsts[1:], grid.positions)
