"""Reads a study's values from the warehouse, and refuses those that can't make a series."""

from datetime import datetime, timedelta, tzinfo

import numpy as np
import polars as pl

from liftmart.config.impacts import MAX_REGIONS, Impact
from liftmart.config.periods import is_date
from liftmart.errors import InputError, suggest
from liftmart.stats.impact.periods import strays
from liftmart.studies.impact.wording import response_of, spelt
from liftmart.warehouse import Warehouse

MAX_PERIODS = 5000
MAX_UNDATED = 0.01  # of the rows that are added up


def read_values(place: str, name: str, study: Impact, warehouse: Warehouse) -> pl.DataFrame:
    bounds = [(">=", study.since), ("<", study.ends)]
    within = [f"time_number {sign} {study.number_of(period)}" for sign, period in bounds if period]
    limit = (MAX_PERIODS + 1) * (MAX_REGIONS + 1 if study.finds_controls else len(study.series))
    values = warehouse.query(
        f"select * from {warehouse.relation(warehouse.tables['int_liftmart__impact_values'])} as own "
        f"where {warehouse.among('study', [name])} and (time_number is null or "
        f"n_series > {MAX_REGIONS} or {' and '.join(within) or 'true'}) limit {limit + 1}"
    )
    if values.height and (n_series := values["n_series"][0]) > MAX_REGIONS:
        raise InputError(
            f"{place}: {study.by} has {n_series:,} values, and the limit is {MAX_REGIONS} regions. "
            "Use a coarser column, keep fewer regions with where, or list the controls."
        )
    if values.height > limit:
        raise InputError(
            f"{place} has more than the limit of {MAX_PERIODS:,} periods. Shorten it with since."
        )
    return values


def usable_values(
    place: str, study: Impact, values: pl.DataFrame, zone: tzinfo
) -> tuple[pl.DataFrame, list[str]]:
    """Sorted by time, with notes on what is left out."""
    is_unnamed = pl.col("series_name") == ""
    n_unnamed = values.filter(is_unnamed)["n_rows"].sum()
    values, notes = _without_strays(place, study, values.filter(~is_unnamed))
    if n_unnamed:
        notes.append(f"Rows whose {study.by} is empty or NA are left out ({n_unnamed:,} of them).")
    if study.is_hourly:
        _check_hours(place, study, values)
        values = _without_clock_changes(values, zone)
    return _checked(place, study, values), notes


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


def _check_hours(place: str, study: Impact, values: pl.DataFrame) -> None:
    days = values.filter(pl.col("n_rows") > 0)["time_number"].drop_nulls().unique() // 24
    if len(days) > 2 and days.is_unique().all():
        raise InputError(
            f"{place}: the study is hourly, but no day has rows in more than one hour. To measure "
            "by day, give starts as a date and remove every. If the launch came during a day, give "
            "the next day as starts, and list its own day under leave_out."
        )


def _without_clock_changes(values: pl.DataFrame, zone: tzinfo) -> pl.DataFrame:
    """An hour that the clock skips or shows twice has no amount like the others'."""

    def change_at(hour: int) -> timedelta:
        clock = datetime(1970, 1, 1, tzinfo=zone) + timedelta(hours=hour, minutes=59)
        earlier, later = (clock.replace(fold=fold).utcoffset() or timedelta() for fold in (0, 1))
        return later - earlier

    hours = values["time_number"].drop_nulls().unique().to_list()
    time, is_repeated = pl.col("time_number"), pl.col("other_amount").is_not_null()
    # A row that is written in a skipped hour is read as in the next.
    is_lost = time.is_in([hour for hour in hours if change_at(hour)]) | (
        time.is_in([hour for hour in hours if change_at(hour - 1) > timedelta()]) & is_repeated
    )
    amounts = pl.col("amount", "other_amount", "amount_once")
    return values.with_columns(pl.when(~is_lost.fill_null(False)).then(amounts))


def _checked(place: str, study: Impact, values: pl.DataFrame) -> pl.DataFrame:
    values = values.sort("time_number", "series_name")
    if values.filter(pl.col("time_number").is_null())["amount"].is_not_null().any():
        raise InputError(
            f"{place}: {study.time} is empty in a row that has values. Fill it in or, if the row is a total, remove it."
        )
    values = values.drop_nulls("time_number")
    for row in values.drop_nulls("other_amount").head(1).to_dicts():
        low, high = (f"{row[column]:.15g}" for column in ("amount", "other_amount"))
        has_hours = row["n_times"] > 1 and is_date(study.starts) and not study.is_hourly
        hours = "If each hour is a period, state every: hour. " if has_hours else ""
        raise InputError(
            f"{place}: {study.time} {spelt(study, row['time_number'])!r} is repeated, and its rows give "
            f"{row['series_name']} as both {low!r} and {high!r}. {hours}"
            "If they are parts of a total, such as its hours, add them up with aggregate: sum. If they "
            "are rates or levels, or one corrects another, give one row a period."
        )
    if not values.height:
        raise InputError(f"{place} has no rows of {response_of(study)} in the study's periods.")
    present = set(values.filter(pl.col("n_rows") > 0)["series_name"])
    for name in (name for name in study.series if name not in present):
        others = sorted(present - set(study.series))
        hint = f" {suggest(name, others)}" if others else ""
        cause = f"has {study.by} {name!r}" if study.by else "is counted"
        raise InputError(
            f"{place}: no row in the periods of the study {cause}. Check the spelling, and the "
            f"dates in since and ends.{hint}"
        )
    filled = set(values.drop_nulls("amount")["series_name"])
    for name in (name for name in study.treated if name not in filled and not study.log):
        raise InputError(f"{place}: {name} is empty in every row.")
    return values
