"""A switchback's rows of int_liftmart__switchback_outcomes, as its estimator takes them."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property

import numpy as np
import polars as pl

from liftmart.config.switchbacks import MAX_PERIODS, Switchback
from liftmart.config.values import spell_duration
from liftmart.errors import InputError
from liftmart.stats.moments import Array, Moments
from liftmart.stats.schedules import Schedule
from liftmart.stats.switchback import Periods
from liftmart.studies.experiment.records import Label, Record
from liftmart.studies.kind import Built
from liftmart.warehouse import Row

_MODEL = "int_liftmart__switchback_outcomes"
_A_MONDAY = datetime(1900, 1, 1)


@dataclass(frozen=True)
class PeriodSample:
    """Some periods, beside their moments, which count them and show their shape."""

    periods: Periods
    moments: Moments

    @property
    def n(self) -> Array:
        return self.moments.n


@dataclass(frozen=True)
class PeriodRecord:
    """A record of moments, with the periods behind each of its slices."""

    record: Record
    periods: Periods
    labels: np.ndarray  # each period's slice

    @property
    def whole(self) -> PeriodSample | None:
        moments = self.record.whole
        return PeriodSample(self.periods, moments) if isinstance(moments, Moments) else None

    def slices(
        self, running: bool = False, weights: Array | None = None
    ) -> Iterator[tuple[list[Label], list[PeriodSample]]]:
        belongs = np.less_equal if running else np.equal
        for labels, batch in self.record.slices(running, weights):
            assert isinstance(batch, Moments)
            for position, label in enumerate(labels):
                periods = self.periods.only(belongs(self.labels, label[1]))
                yield [label], [PeriodSample(periods, batch.at(position))]


@dataclass(frozen=True)
class PeriodTable:
    rows: pl.DataFrame  # one for each metric and analysed period
    n_places: int

    @cached_property
    def schedule(self) -> Schedule:
        place, number, arm = self.rows.select("place_number", "number", "arm").to_numpy().T
        schedule = np.full((self.n_places, number.max(initial=-1) + 1), -1)
        schedule[place, number] = arm
        return schedule

    def record(
        self, record: Record, analysis: Row, kind: str, segment_by: str, late: Collection[str]
    ) -> PeriodRecord:
        """`analysis` is the metric's row of int_liftmart__analyses, which says what each slot holds."""
        is_counted = pl.col("outcome").is_not_null() if kind == "so_far" else pl.col("is_known")
        rows = self.rows.filter(is_counted, metric=analysis["metric"])
        slots = [slot for slot, name in _slots(analysis, "name_") if name not in late]
        segments = (
            f"segment_{slot}"
            for slot, by in _slots(analysis, "segment_by_")
            if by == segment_by.lower()
        )
        terms = rows.select("outcome", *(["denominator"] if analysis["is_ratio"] else []))
        place, number, hour, arm = rows.select("place_number", "number", "hour", "arm").to_numpy().T
        periods = Periods(place, number, hour, arm, arm, terms.to_numpy(), _covariates(rows, slots))
        label = pl.col(next(segments, "closes_on")).cast(pl.String)
        return PeriodRecord(
            record,
            periods.scheduled(self.schedule),
            rows.select(label).to_series().to_numpy().astype(str),
        )


def read_periods(built: Built, name: str, design: Switchback, variants: list[str]) -> PeriodTable:
    """`variants` are in the order of their arms."""
    if (n := built.rows_of(name, "experiment_enrolment")["n_profiles"].sum()) > MAX_PERIODS:
        raise InputError(
            f"experiments.{name} has {n:,} periods of places, over the limit of {MAX_PERIODS:,}. "
            "In a switchback, the ledger's profile_id is a place, such as a city."
        )
    rows = built.warehouse.read(_MODEL, built.warehouse.among("experiment_id", [name]))
    _check_clocks(built, name, design, rows["starts_at"].unique().dt.replace_time_zone("UTC"))
    start = pl.col("starts_at")
    # A switch that was logged a little early belongs to the hour that it was meant for.
    local = (start + min(design.period / 20, timedelta(minutes=10))).dt.replace_time_zone("UTC")
    local = local.dt.convert_time_zone(built.config.timezone)
    rows = rows.sort("place", "starts_at").with_columns(
        place_number=pl.col("place").rank("dense").cast(pl.Int64) - 1,
        number=((start - start.min()) / design.period).round().cast(pl.Int64),
        hour=(local.dt.replace_time_zone(None) - _A_MONDAY).dt.total_hours(),
        arm=pl.col("variant").replace_strict(variants, range(len(variants)), return_dtype=pl.Int64),
    )
    return PeriodTable(rows, rows["place"].n_unique())


def _slots(analysis: Row, prefix: str) -> list[tuple[str, str]]:
    """Each slot in use, with what it holds."""
    return [(k.removeprefix(prefix), v) for k, v in analysis.items() if k.startswith(prefix) and v]


def _covariates(rows: pl.DataFrame, slots: list[str]) -> Array:
    """Numbers, and a column for each level of a category. Those that never vary are left out."""
    columns = [rows[f"covariate_{slot}"].fill_null(0) for slot in slots]
    for levels in (rows[f"level_{slot}"] for slot in slots):
        columns += [levels.eq_missing(level) for level in levels.drop_nulls().unique().sort()]
    varying = [column.cast(pl.Float64).to_numpy() for column in columns if column.n_unique() > 1]
    return np.array(varying).reshape(len(varying), rows.height).T


def _check_clocks(built: Built, name: str, design: Switchback, starts: pl.Series) -> None:
    """A log that writes only hours or dates can't tell on which side of any other time an event fell."""
    config = built.config
    for log in sorted(config.logs_of(name)):
        span = built.spans[log]
        tick = timedelta(seconds=86400 if span["is_date_only"] else span["resolution_seconds"])
        if not tick:
            continue
        opens = starts.dt.convert_time_zone(
            config.zone_of(config.logs[log]).key if span["is_date_only"] else "UTC"
        ).dt.replace_time_zone(None)
        opens -= timedelta(microseconds=span["tick_offset"] or 0)
        is_off = (opens - opens.dt.truncate(tick)) > max(design.period / 20, timedelta(minutes=1))
        if design.period % tick or design.washout % tick or is_off.sum() > 0.01 * len(is_off):
            unit = (
                "dates"
                if span["is_date_only"]
                else f"times to the last whole {spell_duration(tick)}"
            )
            raise InputError(
                f"experiments.{name}.switchback: logs.{log} gives only {unit}, so it can't tell which events "
                "fell in a window. Each period's start, its length and the washout must be whole ones too, or the log finer."
            )
