"""Lays a study's values out period by period, and decides which periods and controls count."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, tzinfo
from functools import cached_property

import numpy as np
import polars as pl

from liftmart.config.impacts import HOURLY_SEASONS, Impact
from liftmart.config.periods import country_holidays, is_date
from liftmart.errors import InputError
from liftmart.stats.impact.coverage import Mask
from liftmart.stats.impact.model import Series, varies
from liftmart.stats.impact.periods import Grid, NoGridError, date_grid, hour_grid, number_grid
from liftmart.stats.moments import Array
from liftmart.studies.impact.regions import usable_regions
from liftmart.studies.impact.totals import Settled, Totals
from liftmart.studies.impact.values import MAX_PERIODS, usable_values
from liftmart.studies.impact.wording import counted, response_of, some_of, spelt

GRACE_DAYS = 7
MAX_HOLES = 0.2  # of a control's periods, before the launch or after it


@dataclass(frozen=True)
class Tabulated:
    """Every series on one grid, before any is left out."""

    values: pl.DataFrame  # each with its `position` on the grid
    grid: Grid
    periods: list[str]
    start: int
    seen: int  # how many periods had ended at as_of
    totals: dict[str, Settled]  # the treated series first
    notes: list[str]

    @cached_property
    def amounts(self) -> Array:
        """A row for each period and a column for each series. NaN stands for unknown."""
        return np.column_stack([own.amounts for own in self.totals.values()])

    def periods_where(self, marked: Mask) -> list[str]:
        return [self.periods[at] for at in np.flatnonzero(marked[: self.seen])]


@dataclass(frozen=True)
class Inputs:
    series: Series
    treated: Array  # a column each, even in periods that `series` leaves out
    periods: list[str]
    controls: list[str]  # those in use
    seasons: tuple[float, ...]
    cycles: tuple[int, ...]  # those of the seasons that are a day or a week of hours
    notes: list[str]
    is_running: bool  # whether more treated periods are awaited before a verdict


def tabulate(place: str, study: Impact, values: pl.DataFrame, zone: tzinfo = UTC) -> Tabulated:
    values, notes = usable_values(place, study, values, zone)
    times = np.unique(values["time_number"].to_numpy()).astype(np.int64)
    lay = hour_grid if study.is_hourly else date_grid if is_date(study.starts) else number_grid
    try:
        grid = lay(times, MAX_PERIODS)
    except NoGridError as error:
        raise InputError(f"{place}: {study.time or 'the log'} {error}.") from None
    labels = grid.labels.copy()
    labels[grid.positions] = times
    values = values.with_columns(
        position=grid.positions[np.searchsorted(times, values["time_number"].to_numpy())]
    )
    # `starts` may name a period by its own date, even where that is not the period's first day.
    starts = study.number_of(study.starts)
    start = int(np.searchsorted(labels if starts in times else grid.labels, starts))
    rows = {key[0]: own for key, own in values.partition_by("series_name", as_dict=True).items()}
    left_out = study.numbers_in(study.leave_out)
    totals = {
        name: Totals(place, study, name, rows[name], grid, start, zone, left_out).settle()
        for name in [*study.series, *sorted(rows.keys() - set(study.series))]
    }
    # A period that had not ended at as_of may be only partly counted.
    today = values["today"][0] if is_date(study.starts) else np.inf
    seen = int(np.searchsorted(grid.ends, today, "right"))
    periods = [spelt(study, label) for label in labels]
    return Tabulated(values, grid, periods, start, seen, totals, notes)


def lay_out(place: str, study: Impact, values: pl.DataFrame, zone: tzinfo = UTC) -> Inputs:
    laid = tabulate(place, study, values, zone)
    grid, periods, start, seen, values = laid.grid, laid.periods, laid.start, laid.seen, laid.values
    has_dates, today = is_date(study.starts), values["today"][0]
    starts, grace = study.number_of(study.starts), GRACE_DAYS * (24 if study.is_hourly else 1)
    treated, others = np.hsplit(laid.amounts, [len(study.treated)])
    response = treated.mean(axis=1)

    known = np.flatnonzero(~np.isnan(response[:seen]))
    # A last period that is only partly covered still shows that the launch has come.
    given = values.filter(
        pl.col("amount").is_not_null(), pl.col("series_name").is_in(study.treated)
    )
    has_begun = len(known) and known[-1] >= start
    reaches_launch = has_begun or given["position"].is_between(start, seen, "left").any()
    # A series that is still being added to may yet reach its launch.
    next_ends = 2 * grid.ends[-1] - grid.labels[-1]
    is_awaited = has_dates and (bool(study.log) or today < next_ends + grace)
    if starts <= values["time_number"][0] or not (reaches_launch or is_awaited):
        span = " to ".join(repr(periods[at]) for at in (known[[0, -1]] if len(known) else [0, -1]))
        raise InputError(
            f"{place}: starts is {study.starts}, but {response_of(study)} runs from {span}. "
            "It needs values both before starts and from it on."
        )
    kept = slice(min(int(known[0]), start), int(known[-1]) + 1) if len(known) else slice(0, 0)

    whole = Series(
        response[kept], others[kept], _holidays(study, grid, periods)[kept], start - kept.start
    )
    if study.is_geo_test:
        names = list(laid.totals)[len(study.treated) :]
        series, controls, holes = usable_regions(study, whole, treated[kept], names, periods[kept])
    else:
        series, controls, holes = _without_holes(study, whole, periods[kept])
    notes = [*laid.notes, *_notes_on_series(study, laid, kept), *holes]
    is_inside = grid.ends[start - 1] > starts and starts not in values["time_number"]
    if is_inside and kept.start < start <= kept.stop:
        series.response[series.start - 1] = np.nan
        notes.append(
            f"The period of {periods[start - 1]} is left out, since starts falls inside it."
        )
    ends = study.number_of(study.ends) if study.ends and has_dates else None
    if ends and has_begun and grid.ends[known[-1]] > ends:
        series.response[-1] = np.nan
        notes.append(f"The period of {periods[known[-1]]} is left out, since ends falls inside it.")
    # The last period's values may arrive some days after it has ended.
    is_running = (
        bool(ends and grid.opens_after(known[-1]) < ends and today < ends + grace)
        if has_begun
        else is_awaited
    )
    lengths = [24, *(study.seasons or HOURLY_SEASONS)] if study.is_hourly else study.seasons
    seasons = tuple(dict.fromkeys(map(grid.season, lengths)))
    return Inputs(
        series,
        treated[kept],
        periods[kept],
        controls,
        seasons,
        tuple(int(grid.season(n)) for n in HOURLY_SEASONS if study.is_hourly and n in lengths),
        notes,
        is_running,
    )


def _notes_on_series(study: Impact, laid: Tabulated, kept: slice) -> Iterator[str]:
    """A geo test has too many controls to give each a note."""
    for name in study.treated if study.is_geo_test else study.series:
        yield from laid.totals[name].notes
        if parts := laid.periods_where(laid.totals[name].is_part):
            yield f"{name} is not wholly covered in {counted(parts)}, so is unknown there."
    is_unknown = np.isnan(laid.amounts[:, : len(study.treated)])
    # A treated series that opens late or closes early shortens the whole study.
    is_wanted = np.asarray(~is_unknown.all(axis=1))
    is_wanted[kept] = True
    lacking = defaultdict(list)
    for name, own in zip(study.treated, is_unknown.T, strict=True):
        if gaps := laid.periods_where(own & is_wanted):
            lacking[counted(gaps)].append(name)
    for gaps_named, names in lacking.items():
        yield f"{some_of(names)} {'are' if names[1:] else 'is'} unknown in {gaps_named}."


def _without_holes(
    study: Impact, series: Series, periods: list[str]
) -> tuple[Series, list[str], list[str]]:
    """A hole in a control takes its period out. A control with many holes goes instead."""
    is_before = np.arange(len(periods)) < series.start
    sides = {"before": series.is_known & is_before, "after": series.is_known & ~is_before}
    response, used, notes = series.response.copy(), [], []
    for i, (name, control) in enumerate(zip(study.controls, series.controls.T, strict=True)):
        holes = np.isnan(control) & series.is_known
        fitted = control[sides["before"] & ~holes]
        if side := next(
            (s for s, own in sides.items() if holes[own].sum() > MAX_HOLES * own.sum()), None
        ):
            share = holes[sides[side]].mean()
            notes.append(
                f"{name} is not used: it is unknown in {share:.0%} of the periods {side} the launch."
            )
        elif len(fitted) and not varies(fitted):
            notes.append(f"{name} is not used: it is constant before the launch.")
        else:
            used.append(i)
            response[holes] = np.nan
            if holes.any():
                lost = counted([periods[at] for at in np.flatnonzero(holes)])
                notes.append(f"{name} is unknown in {lost}, left out for every series.")
    usable = Series(response, series.controls[:, used], series.holidays, series.start)
    return usable, [study.controls[i] for i in used], notes


def _holidays(study: Impact, grid: Grid, periods: list[str]) -> Array:
    """A column for each holiday that falls in some periods and not in others."""
    calendar = study.listed_holidays
    if isinstance(study.holidays, str):
        years = range(int(periods[0][:4]), int(periods[-1][:4]) + 2)
        calendar = country_holidays(study.holidays, list(years))
    columns = [grid.holds(np.array(study.numbers_in(days))) for days in calendar.values()]
    columns = [column for column in columns if column.any() and not column.all()]
    return np.array(columns, dtype=float).reshape(len(columns), len(periods)).T
