"""Lays a log's hourly volume on the local calendar."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Self
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from liftmart.config import Config
from liftmart.guard.parts import Part
from liftmart.stats.gaps.pattern import usual_hour_shares
from liftmart.stats.moments import Array
from liftmart.warehouse import Row

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
Bounds = tuple[datetime, datetime]


def naive(moment: datetime | None) -> datetime:
    """A time as the warehouse holds it. An open end is the end of time."""
    return moment.astimezone(UTC).replace(tzinfo=None) if moment else datetime.max


def grid_of(config: Config, span: Row, first: datetime, last: datetime) -> pl.DataFrame:
    """The log's periods between those times, each with its UTC bounds and its local date."""
    first, last = max(first, span["complete_from"]), min(last, span["complete_until"])
    zone = _zone_of_days(config, span)

    def local(moments: pl.Expr) -> pl.Expr:
        return moments.dt.replace_time_zone("UTC").dt.convert_time_zone(zone.key)

    hours = pl.datetime_range(pl.lit(first).dt.truncate("1h"), last, "1h", closed="left")
    grid = pl.select(start=hours).with_columns(until=pl.col("start") + HOUR)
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
        grid = grid.with_columns(until=pl.col("start").shift(-1).fill_null(pl.col("start") + DAY))
    return grid.with_columns(
        occurred_hour=pl.col("start").dt.truncate("1h"),
        date=local(pl.col("start")).dt.date(),
        period=0 if span["is_date_only"] else local(pl.col("start")).dt.hour(),
        width=1 if span["is_date_only"] else 24,
        is_whole=(pl.col("start") >= first) & (pl.col("until") <= last),
    )


def _zone_of_days(config: Config, span: Row) -> ZoneInfo:
    """A log's own zone says how its times are written. Its people live by the project's."""
    own = config.zone_of(config.logs[span["log_name"]])
    return own if span["is_date_only"] or config.timezone == "UTC" else config.zone


@dataclass(frozen=True)
class Timeline:
    periods: pl.DataFrame  # the grid, with each period's events
    slots: np.ndarray  # each period's place in `counts`, flattened
    counts: Array  # by day and hour, or by day alone. NaN where nothing is to be judged

    @classmethod
    def of(cls, grid: pl.DataFrame, part: Part, also_unknown: list[Bounds]) -> Self:
        """`grid` is not empty."""
        hourly = part.volume.group_by("occurred_hour").agg(
            pl.sum("n_events"), pl.min("first_event_at"), pl.max("last_event_at")
        )
        periods = grid.join(hourly, on="occurred_hour", how="left", maintain_order="left")
        declared = [(naive(stretch.start), naive(stretch.until)) for stretch in part.declared]
        for start, until in declared + also_unknown:
            periods = periods.with_columns(
                pl.col("is_whole") & ((pl.col("until") <= start) | (pl.col("start") >= until))
            )
        width, days = grid["width"][0], (grid["date"] - grid["date"][0]).dt.total_days()
        slots = (days * width + grid["period"]).to_numpy()
        counts = np.full((slots[-1] // width + 1) * width, np.nan)
        counts[slots] = np.where(periods["is_whole"], periods["n_events"].fill_null(0), np.nan)
        return cls(periods, slots, counts.reshape(-1, width))

    @property
    def first_day(self) -> date:
        first: date = self.periods["date"][0]
        return first

    def totals_from(self, first: date, n_days: int) -> Array:
        """Scaled up to whole days, and NaN where under half of a day is known."""
        with np.errstate(divide="ignore", invalid="ignore"):
            known_share = ~np.isnan(self.counts) @ usual_hour_shares(self.counts)
            own = np.where(known_share >= 0.5, np.nansum(self.counts, axis=1) / known_share, np.nan)
        places = np.arange(n_days) + (first - self.first_day).days
        return np.where((places >= 0) & (places < len(own)), own.take(places, mode="clip"), np.nan)

    def bounds(self, start_slot: int, stop_slot: int, to_the_minute: bool) -> Bounds:
        """To the minute, they reach into the hour on either side where that fell silent part-way."""
        first, last = (int(i) for i in np.searchsorted(self.slots, [start_slot, stop_slot]))
        start, until = self.periods["start"][first], self.periods["until"][last - 1]
        for index in (first - 1, last) if to_the_minute else ():
            if not 0 <= index < self.periods.height:
                continue
            hour = self.periods.row(index, named=True)
            if (hour["n_events"] or 0) < 2:
                continue
            spacing = (hour["last_event_at"] - hour["first_event_at"]) / (hour["n_events"] - 1)
            unusual = max(10 * spacing, timedelta(minutes=1))
            if index < first and start - hour["last_event_at"] > unusual:
                start = hour["last_event_at"].replace(second=0, microsecond=0)
            if index == last and hour["first_event_at"] - until > unusual:
                until = hour["first_event_at"].replace(second=0, microsecond=0)
                until += timedelta(minutes=1)
        return start, until
