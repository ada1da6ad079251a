"""Lays a study's values out period by period, and decides which periods and controls count."""

from dataclasses import dataclass
from datetime import UTC, tzinfo

import numpy as np
import polars as pl

from liftmart.config.impacts import Impact
from liftmart.config.periods import country_holidays, is_date, time_number
from liftmart.errors import InputError
from liftmart.stats.impact.model import Series, varies
from liftmart.stats.impact.periods import Grid, NoGridError, date_grid, number_grid, strays
from liftmart.stats.moments import Array
from liftmart.studies.impact.totals import Totals
from liftmart.studies.impact.wording import counted, spelt
from liftmart.warehouse import Warehouse

MAX_PERIODS = 5000
GRACE_DAYS = 7
MAX_HOLES = 0.2  # of a control's periods, before the launch or after it
MAX_UNDATED = 0.01  # of the rows that are added up


@dataclass(frozen=True)
class Inputs:
    series: Series
    actual: Array  # the response, even in periods that `series` leaves out
    periods: list[str]
    controls: list[str]  # those in use
    seasons: tuple[float, ...]
    notes: list[str]
    is_running: bool  # whether more treated periods are awaited before a verdict


def read_values(place: str, name: str, study: Impact, warehouse: Warehouse) -> pl.DataFrame:
    bounds = [(">=", study.since), ("<", study.ends)]
    within = [f"time_number {sign} {time_number(period)}" for sign, period in bounds if period]
    limit = (MAX_PERIODS + 1) * len(study.series)
    values = warehouse.query(
        f"select * from {warehouse.relation(warehouse.tables['int_liftmart__impact_values'])} as own "
        f"where {warehouse.among('study', [name])} "
        f"and (time_number is null or {' and '.join(within) or 'true'}) limit {limit + 1}"
    )
    if values.height > limit:
        raise InputError(
            f"{place} has more than the limit of {MAX_PERIODS:,} periods. Shorten it with since."
        )
    return values


def lay_out(place: str, study: Impact, values: pl.DataFrame, zone: tzinfo = UTC) -> Inputs:
    values, notes = _without_strays(place, study, values)
    values = _checked(place, study, values)
    has_dates, starts, today = is_date(study.starts), time_number(study.starts), values["today"][0]
    times = np.unique(values["time_number"].to_numpy()).astype(np.int64)
    try:
        grid = (date_grid if has_dates else number_grid)(times, MAX_PERIODS)
    except NoGridError as error:
        raise InputError(f"{place}: {study.time or 'the log'} {error}.") from None
    labels = grid.labels.copy()
    labels[grid.positions] = times
    periods = [spelt(study, label) for label in labels]
    values = values.with_columns(
        position=grid.positions[np.searchsorted(times, values["time_number"].to_numpy())]
    )
    # `starts` may name a period by its own date, even where that is not the period's first day.
    is_named = starts in times
    start = int(np.searchsorted(labels if is_named else grid.labels, starts))
    totals = [
        Totals(place, study, name, values.filter(series_number=i), grid, start, zone).settle()
        for i, name in enumerate(study.series)
    ]
    table = np.column_stack([own.amounts for own in totals])

    # A period that had not ended at as_of may be only partly counted.
    seen = int(np.searchsorted(grid.ends, today, "right")) if has_dates else len(labels)
    known = np.flatnonzero(~np.isnan(table[:seen, 0]))
    # A last period that is only partly covered still shows that the launch has come.
    given = values.filter(pl.col("amount").is_not_null(), series_number=0)["position"].to_numpy()
    has_begun = len(known) and known[-1] >= start
    reaches_launch = has_begun or ((given >= start) & (given < seen)).any()
    # A series that is still being added to may yet reach its launch.
    next_ends = 2 * grid.ends[-1] - grid.labels[-1]
    is_awaited = has_dates and (bool(study.log) or today < next_ends + GRACE_DAYS)
    if starts <= times[0] or not (reaches_launch or is_awaited):
        span = " to ".join(repr(periods[at]) for at in (known[[0, -1]] if len(known) else [0, -1]))
        raise InputError(
            f"{place}: starts is {study.starts}, but {study.series[0]} runs from {span}. "
            "It needs values both before starts and from it on."
        )
    kept = slice(min(int(known[0]), start), int(known[-1]) + 1) if len(known) else slice(0, 0)

    whole = Series(
        table[kept, 0], table[kept, 1:], _holidays(study, grid, periods)[kept], start - kept.start
    )
    series, controls, holes = _without_holes(study, whole, periods[kept])
    for name, own in zip(study.series, totals, strict=True):
        notes += own.notes
        if parts := [periods[at] for at in np.flatnonzero(own.is_part[:seen])]:
            notes.append(f"{name} is not wholly covered in {counted(parts)}, so is unknown there.")
    notes += holes
    if not is_named and grid.ends[start - 1] > starts and kept.start < start <= kept.stop:
        series.response[series.start - 1] = np.nan
        notes.append(
            f"The period of {periods[start - 1]} is left out, since starts falls inside it."
        )
    ends = time_number(study.ends) if study.ends and has_dates else None
    if ends and has_begun and grid.ends[known[-1]] > ends:
        series.response[-1] = np.nan
        notes.append(f"The period of {periods[known[-1]]} is left out, since ends falls inside it.")
    # The last period's values may arrive some days after it has ended.
    is_running = (
        bool(ends and grid.ends[known[-1]] < ends and today < ends + GRACE_DAYS)
        if has_begun
        else is_awaited
    )
    return Inputs(
        series,
        table[kept, 0],
        periods[kept],
        controls,
        tuple(dict.fromkeys(grid.season(length) for length in study.seasons)),
        notes,
        is_running,
    )


def _without_strays(
    place: str, study: Impact, values: pl.DataFrame
) -> tuple[pl.DataFrame, list[str]]:
    """A date such as 1970-01-01 or 9999-12-31 stands in for one that was lost."""
    times = np.unique(values["time_number"].drop_nulls().to_numpy()).astype(np.int64)
    found = times[strays(times)].tolist()
    if not found:
        return values, []
    is_stray = pl.col("time_number").is_in(found).fill_null(False)
    lost = values.filter(is_stray, pl.col("amount").is_not_null())
    first = spelt(study, found[0])
    n_lost, n_rows = (int(rows["n_rows"].sum()) for rows in (lost, values))
    if study.aggregate and n_lost > max(MAX_UNDATED * n_rows, lost.height):
        raise InputError(
            f"{place}: {n_lost / n_rows:.0%} of its rows have a {study.time} far from the rest, such "
            f"as {first!r}. The periods that they belong to would be too low. Correct those times."
        )
    note = f"Rows whose {study.time} lies far from the rest are left out, such as {first!r}."
    return values.filter(~is_stray), [note]


def _checked(place: str, study: Impact, values: pl.DataFrame) -> pl.DataFrame:
    values = values.sort("time_number", "series_number")
    if values.filter(pl.col("time_number").is_null())["amount"].is_not_null().any():
        raise InputError(
            f"{place}: {study.time} is empty in a row that has values. Fill it in or, if the row is a total, remove it."
        )
    values = values.drop_nulls("time_number")
    for row in values.drop_nulls("other_amount").head(1).to_dicts():
        low, high = (f"{row[column]:.15g}" for column in ("amount", "other_amount"))
        raise InputError(
            f"{place}: {study.time} {spelt(study, row['time_number'])!r} is repeated, and its rows give "
            f"{study.series[row['series_number']]} as both {low!r} and {high!r}. "
            "If they are parts of a total, such as its hours, add them up with aggregate: sum. If they "
            "are rates or levels, or one corrects another, give one row a period."
        )
    if not values.height:
        raise InputError(f"{place} has no rows of {study.series[0]} in the study's periods.")
    present = set(values.filter(pl.col("n_rows") > 0)["series_number"])
    for name in (name for i, name in enumerate(study.series) if i not in present):
        cause = f"has {study.by} {name!r}" if study.by else "is counted"
        raise InputError(
            f"{place}: no row in the periods of the study {cause}. Check the spelling, and the "
            "dates in since and ends."
        )
    if values.filter(series_number=0)["amount"].is_null().all() and not study.log:
        raise InputError(f"{place}: {study.series[0]} is empty in every row.")
    return values


def _without_holes(
    study: Impact, series: Series, periods: list[str]
) -> tuple[Series, list[str], list[str]]:
    """A hole in a control takes its period out. A control with many holes goes instead."""
    is_before = np.arange(len(periods)) < series.start
    sides = {"before": series.is_known & is_before, "after": series.is_known & ~is_before}
    response, used, notes = series.response.copy(), [], []
    if gaps := [period for period, value in zip(periods, response, strict=True) if np.isnan(value)]:
        notes.append(f"{study.series[0]} is unknown in {counted(gaps)}.")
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
    columns = [grid.holds(np.array(list(map(time_number, days)))) for days in calendar.values()]
    columns = [column for column in columns if column.any() and not column.all()]
    return np.array(columns, dtype=float).reshape(len(columns), len(periods)).T
