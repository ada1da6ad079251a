"""One series' amount in each period, which is unknown where its rows cover only part of it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta, tzinfo

import numpy as np
import polars as pl

from liftmart.config.impacts import HOURLY_SEASONS, Impact
from liftmart.config.periods import EPOCH, is_date
from liftmart.errors import InputError
from liftmart.stats.impact.coverage import Counts, Coverage, Mask
from liftmart.stats.impact.lapses import falls_at_end, sudden_zeros
from liftmart.stats.impact.periods import Grid
from liftmart.stats.moments import Array
from liftmart.studies.impact.wording import counted, spelt

MAX_PARTS = 0.2  # of the response's periods, before the launch or after it
CHANCE_REPEATS = 0.02  # of a period's events
SMALL_COUNT = 2  # a series that falls this low could also fall to 0
BUSY_PERIOD = 10  # events

_ASK_NO_ROWS = (
    "If a time with no row means that nothing happened, state no_rows: zero. If its data were "
    "lost, state no_rows: unknown, and such periods are left out."
)


@dataclass(frozen=True)
class Settled:
    amounts: Array
    is_part: Mask
    notes: list[str]


@dataclass(frozen=True)
class Totals:
    place: str
    study: Impact
    name: str
    rows: pl.DataFrame  # in order, each with its `position` on the grid
    grid: Grid
    start: int
    zone: tzinfo
    left_out: list[int]  # times

    def settle(self) -> Settled:
        own = Settled(self.rows["amount"].to_numpy(), np.zeros(self.rows.height, bool), [])
        if self.study.log:
            own = replace(own, is_part=self._is_untracked())
        elif self.study.aggregate:
            own = self._added_up()
        at = self._column("position")
        amounts = np.full(len(self.grid.labels), np.nan)
        is_part = np.zeros_like(self.grid.labels, bool)
        if self.study.no_rows == "zero":
            amounts[self._quiet_stretch(len(amounts))] = 0
        elif self.study.data and not self.study.no_rows:
            self._refuse_absent_zeros(own.amounts)
            self._refuse_many_parts(own.is_part)
        amounts[at], is_part[at] = np.where(own.is_part, np.nan, own.amounts), own.is_part
        amounts[self.grid.holds(np.array(self.left_out, int))] = np.nan
        is_part |= self._lost_zeros(amounts)
        amounts[is_part], notes = np.nan, list(own.notes)
        for edge, end in self._short_edges(amounts):
            amounts[edge] = np.nan
            notes.append(
                f"{self.name} is left out in {self._label(edge)}: its source {end} there, so much "
                "lower that the period may be only partly counted."
            )
        return Settled(amounts, is_part, notes)

    @property
    def _is_treated(self) -> bool:
        return self.name in self.study.treated

    @property
    def _is_one_of_many(self) -> bool:
        """A geo test can spare a control, and among hundreds some will look odd by chance."""
        return self.study.is_geo_test and not self._is_treated

    def _quiet_stretch(self, n_periods: int) -> slice:
        """Where no row means 0. A small region is no less open for being quiet on the first or last day."""
        at = self._column("position")
        usual = np.diff(at).max(initial=1) - 1 if self.study.is_geo_test else 0
        return slice(
            0 if at[0] <= usual else at[0], n_periods if n_periods - 1 - at[-1] <= usual else at[-1]
        )

    def _lost_zeros(self, amounts: Array) -> Mask:
        """An export or a log gives 0 for a period whose data were lost, as for one with nothing."""
        if self.study.no_rows == "zero":
            return np.zeros(len(amounts), bool)
        is_lost = sudden_zeros(amounts, self.start) & (self.grid.ends <= self._today)
        if is_lost.any() and not (self.study.no_rows or self._is_one_of_many):
            periods = counted([repr(self._label(int(at))) for at in np.flatnonzero(is_lost)])
            raise InputError(
                f"{self.place}: {self.name} is 0 in {periods}, though it is otherwise far from 0. "
                "If nothing happened then, state no_rows: zero. If the data were lost or are not "
                "in yet, state no_rows: unknown, and such periods are left out."
            )
        return is_lost

    def _short_edges(self, amounts: Array) -> Iterator[tuple[int, str]]:
        """A total that was exported while its period ran has only its size to show for it."""
        known, at = np.flatnonzero(~np.isnan(amounts)), self._column("position")
        if self.study.log or self._is_one_of_many:
            return
        if not len(known) or np.median(self._column("n_times")) > 1:
            return
        first, last = int(known[0]), int(known[-1])
        usual = HOURLY_SEASONS if self.study.is_hourly else (7, 12)
        seasons = [round(self.grid.season(length)) for length in (*usual, *self.study.seasons)]
        given = at[self.rows["amount"].is_not_null()]
        opens = first == given[0] and (first > at[0] or self.rows["previous_time"][0] is None)
        closes = last == given[-1] and (last < at[-1] or self.rows["next_time"][-1] is None)
        if opens and falls_at_end(amounts[first:][::-1], seasons):
            yield first, "begins"
        # A lone period after the launch may fall by the effect itself. `ends` vouches for it.
        is_vouched = last == self.start and self.study.ends
        is_over = self.grid.ends[last] <= self._today
        if closes and is_over and not is_vouched and falls_at_end(amounts[: last + 1], seasons):
            yield last, "ends"

    @property
    def _today(self) -> float:
        return float(self.rows["today"][0]) if is_date(self.study.starts) else np.inf

    def _label(self, position: int) -> str:
        own = self.rows.filter(position=position)["time_number"]
        return spelt(self.study, own[0] if len(own) else self.grid.labels[position])

    def _column(self, name: str) -> Counts:
        return self.rows[name].to_numpy()

    def _period(self, marked: Mask) -> str:
        """The first of those rows' periods, quoted for a message."""
        return repr(spelt(self.study, self._column("time_number")[marked][0]))

    def _added_up(self) -> Settled:
        stated = self.study.repeated_rows
        n_rows = self._column("n_distinct_rows" if stated == "count_once" else "n_rows")
        n_once = self._column("n_rows" if stated == "count_each" else "n_distinct_rows")
        coverage = self._coverage(n_once)
        # Equal values are no repeats if each period needs them all: a week's seven rows, say.
        whole = self._coverage(n_rows)
        if whole.is_regular and (
            not coverage.is_regular
            or whole.has_usual_rows(n_rows).sum() > coverage.has_usual_rows(n_once).sum()
        ):
            coverage = whole

        if coverage.is_regular:
            is_once = ~coverage.has_usual_rows(n_rows) & (n_once < n_rows)
            is_part = ~coverage.has_usual_rows(np.where(is_once, n_once, n_rows))
            if is_once.mean() > 0.5 and (n_once > coverage.n_times).any() | (
                not coverage.has_clock
            ):
                self._refuse_repeats(is_once)
            # A second row for a lone row's time is what the user asked to have added.
            is_part &= coverage.has_clock or np.median(n_once) > 1
        else:
            repeats = n_rows - n_once
            is_many = repeats > np.maximum(CHANCE_REPEATS * n_rows, 2)
            if is_many.any() or repeats.sum() > max(CHANCE_REPEATS / 2 * n_rows.sum(), 2):
                self._refuse_repeats(repeats == repeats.max())
            is_once, is_part = np.zeros(len(n_rows), bool), coverage.is_thin
            if self.study.is_hourly:  # an outage seldom begins or ends on the hour
                is_gap = np.diff(self._column("position")) > 1
                is_part = is_part | np.append(is_gap, False) | np.append(False, is_gap)
        is_part = is_part | coverage.lacks_hours
        if self.study.no_rows == "zero":
            is_part &= coverage.is_first | coverage.is_last
        if not coverage.is_regular:
            is_part |= coverage.is_cut_short

        notes = []
        if n_repeats := int((n_rows - n_once)[is_once].sum()):
            notes.append(f"Identical rows of {self.name} count once, which drops {n_repeats:,}.")
        amounts = np.where(
            is_once | (stated == "count_once"), self.rows["amount_once"], self.rows["amount"]
        )
        return Settled(amounts, is_part, notes)

    def _coverage(self, n_rows: Counts) -> Coverage:
        times, at = self._column("time_number"), self._column("position")
        days = self.grid.days[at]
        has_days = is_date(self.study.starts) and not self.study.is_hourly
        is_daily = has_days and bool((days == 1).all())
        # `since` and `ends` may cut the series where the source goes on.
        reach = max(times[-1] - times[0], 1)
        return Coverage(
            n_rows,
            self._column("n_times"),
            (self._column("hours")[:, None] >> np.arange(24)) % 2 == 1,
            self._column("first_second"),
            self._column("last_second"),
            days,
            times % 7 * is_daily,
            np.array([self._extra_hours(int(day)) if is_daily else 0 for day in times]),
            at >= self.start,
            (times == times[0]) & ~(times - self._column("previous_time") <= reach),
            (times == times[-1]) & ~(self._column("next_time") - times <= reach),
        )

    def _extra_hours(self, day: int) -> int:
        midnight = datetime.combine(EPOCH + timedelta(day), time(), self.zone)
        return round(((midnight + timedelta(1)).timestamp() - midnight.timestamp()) / 3600) - 24

    def _is_untracked(self) -> Mask:
        """A busy series of a log that begins late, or a busy control that stops, is not 0 out there."""
        n_rows, is_part = self._column("n_rows"), np.zeros(self.rows.height, bool)
        known = np.flatnonzero(self.rows["amount"].is_not_null())
        # The response's own silence after the launch may be the effect.
        for order in [known] if self._is_treated else [known, known[::-1]]:
            heard = np.flatnonzero(n_rows[order])
            if len(heard) < 2 or heard[0] < np.diff(heard).max():
                continue
            if np.median(n_rows[order][heard[:7]]) >= BUSY_PERIOD:
                is_part[order[: heard[0] + 1]] = True
        return is_part

    def _refuse_repeats(self, marked: Mask) -> None:
        raise InputError(
            f"{self.place}: some rows of {self.name} are identical in every column, as at "
            f"{self.study.time} {self._period(marked)}. If they are copies, as exports that overlap "
            "leave, state repeated_rows: count_once. If each is an event of its own, state repeated_rows: count_each."
        )

    def _refuse_absent_zeros(self, amounts: Array) -> None:
        """To leave out just the periods that were 0 would raise the mean, and hide a fall."""
        is_before_gap = np.append(np.diff(self._column("position")) > 1, False)
        known, n_rows = amounts[~np.isnan(amounts)], self._column("n_rows")[1:-1]
        if not is_before_gap.any() or not len(known) or not len(n_rows) or (known == 0).any():
            return
        is_small_count = (known % 1 == 0).all() and 0 < known.min() <= SMALL_COUNT
        is_few_events = (
            self.study.aggregate
            and n_rows.min() <= SMALL_COUNT
            and np.unique(n_rows, return_counts=True)[1].max() < 0.8 * len(n_rows)
        )
        if is_small_count or is_few_events:
            raise InputError(
                f"{self.place}: {self.name} is often small but never 0, and some periods have no "
                f"row, such as the {self.study.time} after {self._period(is_before_gap)}. {_ASK_NO_ROWS}"
            )

    def _refuse_many_parts(self, is_part: Mask) -> None:
        """So many holes may be a timetable that changed, or quiet hours that have no row."""
        is_inner = is_part.copy()
        is_inner[[0, -1]] = False
        is_after = self._column("position") >= self.start
        for side, own in ("before", ~is_after), ("after", is_after):
            n_parts = int(is_inner[own].sum())
            if self._is_treated and n_parts > max(MAX_PARTS * own.sum(), 2):
                raise InputError(
                    f"{self.place}: in {n_parts:,} of the {own.sum():,} periods {side} the launch, "
                    f"{self.name} does not have the rows that other periods have, as at "
                    f"{self.study.time} {self._period(is_inner & own)}. {_ASK_NO_ROWS}"
                )
