"""Lays a log's hourly volume on its local calendar, and reports gaps inside windows in use."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from liftmart.guard.parts import Part
from liftmart.stats.gaps import Gap, find_gaps, sudden_end
from liftmart.stats.moments import Array
from liftmart.warehouse import Row

_CONTEXT_DAYS = 56
_HOUR, _DAY = timedelta(hours=1), timedelta(days=1)
_WINDOW = ["owner", "window_name"]
Search = Callable[[Array, int], list[Gap]]


@dataclass(frozen=True)
class LogGap:
    """Times are in UTC, without a zone, as the warehouse holds them."""

    start: datetime
    until: datetime
    observed: float
    expected: float
    part: Part
    is_ongoing: bool
    # The experiments and studies whose own windows it touches, each with the cause to give.
    stops: dict[str, str] = field(default_factory=dict)


def undeclared_gaps(
    parts: list[Part], span: Row, windows: pl.DataFrame, readings: pl.DataFrame, zone: ZoneInfo
) -> list[LogGap]:
    """The first part is the whole log. `readings` say which input each `owner` reads in which window."""
    if parts[0].volume.is_empty() or windows.is_empty():
        return []
    grid = _grid(span, parts[0].volume, windows, zone)
    n_selected = sum(part.is_selected for part in parts)
    found: list[LogGap] = []
    for part in parts:
        declared = [(naive(stretch.start), naive(stretch.until)) for stretch in part.declared]
        # A gap in the whole log shows in every part of it, and is reported once.
        declared += [(gap.start, gap.until) for gap in found if not gap.part.only]
        own = windows.with_columns(cause=pl.lit(f"logs.{span['log_name']}"))
        if part.inputs:
            reading = readings.filter(pl.col("input_name").is_in(part.inputs)).sort("cause")
            own = windows.join(reading.unique(_WINDOW, keep="first"), on=_WINDOW)
        searches: list[Search] = [partial(find_gaps, n_parts=n_selected * part.is_selected)]
        searches += [sudden_end] * (part.is_selected and _outlasts_enrolment(part, own))
        for gap in _search(grid, part, declared, span["is_date_only"], searches):
            # Before a log begins there is no past to miss, so only outcomes can suffer.
            has_begun = gap.until > part.volume["first_event_at"].min() + _HOUR  # type: ignore[operator]
            touched = (pl.col("window_from") < gap.until) & (pl.col("window_until") > gap.start)
            if (hit := own.filter(touched & (pl.col("is_outcome") | has_begun))).height:
                found.append(
                    replace(gap, stops=dict(hit.select("owner", "cause").sort("cause").rows()))
                )
    return found


def _outlasts_enrolment(part: Part, windows: pl.DataFrame) -> bool:
    """An event that assignment itself causes ends when enrolment does, and that is no loss."""
    hours, opens = part.volume["occurred_hour"], windows.filter("is_outcome")["window_from"]
    came_first, ended_first = (opens - _DAY > hours.min()).all(), (opens - _DAY > hours.max()).any()
    return bool(came_first or ended_first)


def naive(moment: datetime | None) -> datetime:
    """A time as the warehouse holds it. An open end is the end of time."""
    return moment.astimezone(UTC).replace(tzinfo=None) if moment else datetime.max


def _grid(span: Row, volume: pl.DataFrame, windows: pl.DataFrame, zone: ZoneInfo) -> pl.DataFrame:
    """The periods to judge, each with its UTC bounds and its place on the local calendar."""
    first, last = windows.select(pl.min("window_from"), pl.max("window_until")).row(0)
    # The pattern is learnt from the nearest days that have events, however far off they are.
    days = volume["occurred_hour"].dt.truncate("1d").unique().sort()
    earlier, later = days.filter(days < first).tail(_CONTEXT_DAYS), days.filter(days > last)
    reach = timedelta(days=3 * 365)
    first = max(min([first, *earlier]), first - reach, span["complete_from"])
    last = min(max([last, *later.head(_CONTEXT_DAYS) + timedelta(days=1)]), last + reach)
    last = min(last, span["complete_until"])

    def local(moments: pl.Expr) -> pl.Expr:
        return moments.dt.replace_time_zone("UTC").dt.convert_time_zone(zone.key)

    hours = pl.datetime_range(pl.lit(first).dt.truncate("1h"), last, "1h", closed="left")
    grid = pl.select(start=hours).with_columns(until=pl.col("start") + _HOUR)
    if span["is_date_only"]:
        # A date is stored as its local midnight, which may fall in the middle of a UTC hour.
        is_midnight = (
            local(pl.col("until") - timedelta(minutes=1)).dt.date()
            != local(pl.col("start") - timedelta(minutes=1)).dt.date()
        )
        midnight = local(pl.col("until") - timedelta(minutes=1)).dt.truncate("1d")
        grid = grid.filter(is_midnight).select(
            start=midnight.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
        )
        grid = grid.with_columns(
            until=pl.col("start").shift(-1).fill_null(pl.col("start") + timedelta(days=1))
        )
    date = local(pl.col("start")).dt.date()
    return grid.with_columns(
        occurred_hour=pl.col("start").dt.truncate("1h"),
        day=(date - date.first()).dt.total_days(),
        period=0 if span["is_date_only"] else local(pl.col("start")).dt.hour(),
        weekday=date.dt.weekday() - 1,
        is_whole=(pl.col("start") >= first) & (pl.col("until") <= last),
    )


def _search(
    grid: pl.DataFrame,
    part: Part,
    declared: list[tuple[datetime, datetime]],
    is_date_only: bool,
    searches: list[Search],
) -> Iterator[LogGap]:
    hourly = part.volume.group_by("occurred_hour").agg(
        pl.sum("n_events"), pl.min("first_event_at"), pl.max("last_event_at")
    )
    periods = grid.join(hourly, on="occurred_hour", how="left", maintain_order="left")
    for start, until in declared:
        periods = periods.with_columns(
            pl.col("is_whole") & ((pl.col("until") <= start) | (pl.col("start") >= until))
        )
    if periods.is_empty():
        return
    width = 1 if is_date_only else 24
    slots = (periods["day"] * width + periods["period"]).to_numpy()
    counts = np.full((slots[-1] // width + 1) * width, np.nan)
    counts[slots] = np.where(periods["is_whole"], periods["n_events"].fill_null(0), np.nan)

    runs: list[list[float]] = []
    by_day, weekday = counts.reshape(-1, width), periods["weekday"][0]
    found = (gap for search in searches for gap in search(by_day, weekday))
    for gap in sorted(found, key=lambda gap: gap.start):
        if runs and gap.start <= runs[-1][1]:
            start_slot, stop, observed, expected = runs[-1]
            runs[-1] = [
                start_slot,
                max(stop, gap.stop),
                observed + gap.observed,
                expected + gap.expected,
            ]
        else:
            runs.append([gap.start, gap.stop, gap.observed, gap.expected])
    for start_slot, stop, observed, expected in runs:
        first, last = (int(i) for i in np.searchsorted(slots, [start_slot, stop]))
        start, until = periods["start"][first], periods["until"][last - 1]
        # The times of an hour's first and last events are not those of a selection from it.
        if not (is_date_only or part.is_selected):
            start, until = _to_the_minute(periods, first, last, start, until)
        is_ongoing = not np.nansum(counts[int(stop) :])
        yield LogGap(start, until, observed, expected, part, is_ongoing)


def _to_the_minute(
    periods: pl.DataFrame, first: int, last: int, start: datetime, until: datetime
) -> tuple[datetime, datetime]:
    """Widens a gap into the hour on either side, where a busy log fell silent part-way through."""
    for index in (index for index in (first - 1, last) if 0 <= index < periods.height):
        hour = periods.row(index, named=True)
        if (hour["n_events"] or 0) < 2:
            continue
        spacing = (hour["last_event_at"] - hour["first_event_at"]) / (hour["n_events"] - 1)
        unusual = max(10 * spacing, timedelta(minutes=1))
        if index < first and start - hour["last_event_at"] > unusual:
            start = hour["last_event_at"].replace(second=0, microsecond=0)
        if index == last and hour["first_event_at"] - until > unusual:
            until = hour["first_event_at"].replace(second=0, microsecond=0) + timedelta(minutes=1)
    return start, until
