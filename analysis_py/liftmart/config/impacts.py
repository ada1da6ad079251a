"""A launch that reached everyone, and the series that show what would have happened without it."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from liftmart.config.periods import (
    Holidays,
    Period,
    Periods,
    as_list,
    country_holidays,
    is_date,
    time_number,
)
from liftmart.config.sources import Source
from liftmart.config.studies import StudyConfig
from liftmart.config.values import Name, Names, Section

Seasons = Annotated[list[Annotated[float, Field(ge=2, le=5000)]], BeforeValidator(as_list)]
Sd = Annotated[float, Field(ge=1e-4, le=1)]
Weight = Annotated[float, Field(ge=1e-3, le=1e6)]


class Priors(Section):
    """What is left out keeps the default of `stats.impact.model.Priors`."""

    level_sd: Sd | None = None
    level_weight: Weight | None = None
    slope_sd: Sd | None = None
    slope_weight: Weight | None = None
    season_sd: Sd | None = None
    season_weight: Weight | None = None
    coefficient_sd: Sd | None = None
    coefficient_weight: Weight | None = None
    holiday_sd: float | None = Field(default=None, ge=1e-4, le=100)
    expected_controls: Weight | None = None
    slab_weight: Weight | None = None
    expected_r2: float | None = Field(default=None, ge=0, le=0.9999)
    noise_weight: Weight | None = None


class Impact(StudyConfig):
    data: Source | None = None
    time: Name | None = None
    log: Name | None = None
    every: Literal["day", "week"] = "day"
    where: str | None = None
    by: Name | None = None
    value: Name | None = None
    aggregate: Literal["count", "sum", "distinct"] | None = None
    no_rows: Literal["unknown", "zero"] | None = None
    repeated_rows: Literal["count_once", "count_each"] | None = None
    response: Name | None = None
    controls: Names = Field(default_factory=list, max_length=100)
    since: Period | None = None
    starts: Period
    ends: Period | None = None
    leave_out: Periods = Field(default_factory=list)
    better: Literal["higher", "lower"] = "higher"
    trend: Literal["level", "linear"] = "level"
    seasons: Seasons = Field(default_factory=list, max_length=4)
    holidays: Holidays | None = None
    coefficients: Literal["static", "dynamic"] = "static"
    priors: Priors = Priors()
    draws: int = Field(1000, ge=400, le=10_000)
    chains: int = Field(4, ge=2, le=8)
    seed: int = Field(0, ge=0)

    @field_validator("holidays")
    @classmethod
    def _is_known_country(cls, given: object) -> object:
        if isinstance(given, str):
            country_holidays(given, [])
        return given

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if bool(self.data) == bool(self.log):
            raise ValueError("give either data, or one of your logs as log")
        if self.log:
            shape, needed, refused = "a log", ["aggregate", *["response"] * bool(self.by)], ["time"]
            (refused if self.aggregate == "count" else needed).append("value")
            needed += ["by"] * bool(self.controls)
            refused += ["repeated_rows"]
        else:
            shape = "data with by" if self.by else "data with a column for each series"
            needed, refused = ["time", "response"], ["every", "where"]
            (needed if self.by else refused).append("value")
            if self.repeated_rows and not self.aggregate:
                raise ValueError("repeated_rows is for rows that aggregate: sum adds up")
            if self.aggregate not in (None, "sum"):
                raise ValueError("the only aggregate for data is sum. The others are for a log")
        shape += f" and aggregate {self.aggregate}" if self.aggregate else ""
        for key in (key for key in needed if not getattr(self, key)):
            raise ValueError(f"{key} is required with {shape}")
        for key in (key for key in refused if key in self.model_fields_set):
            raise ValueError(f"{key} does not apply to {shape}")
        names = [name if self.by else name.lower() for name in self.series]
        for name in (name for name in names if names.count(name) > 1):
            raise ValueError(f"{name!r} is listed twice among the response and the controls")
        return self

    @model_validator(mode="after")
    def _has_times_of_one_kind(self) -> Self:
        if not is_date(self.starts) and (self.log or isinstance(self.holidays, str)):
            raise ValueError("with a log or a country's holidays, starts must be a date")
        listed = [period for periods in self.listed_holidays.values() for period in periods]
        bounds = [period for period in (self.since, self.starts, self.ends) if period]
        for period in (
            p for p in bounds + listed + self.leave_out if is_date(p) != is_date(self.starts)
        ):
            raise ValueError(f"{period} and starts must both be dates, or both whole numbers")
        if sorted(set(bounds), key=time_number) != bounds:
            raise ValueError("since, starts and ends must be in that order. ends is exclusive")
        if len(set(self.seasons)) < len(self.seasons):
            raise ValueError("a season is listed twice")
        return self

    @property
    def series(self) -> list[str]:
        """The response, and then the controls."""
        return [self.response or self.log or "", *self.controls]

    @property
    def listed_holidays(self) -> dict[str, list[str]]:
        if isinstance(self.holidays, list):
            return {"holiday": self.holidays}
        return self.holidays if isinstance(self.holidays, dict) else {}

    @property
    def sides(self) -> dict[str, Source]:
        return {"data": self.data} if self.data else {}

    def columns_of(self, side: str) -> list[str]:
        columns = [self.time, *([self.by, self.value] if self.by else self.series)]
        return [column for column in columns if column]

    @property
    def log_readers(self) -> list[dict[str, Any]]:
        values = [self.value, *[self.by] * bool(self.by)] if self.log else []
        return [{"log": self.log, "where": self.where, "value": value} for value in values]

    @property
    def log_stretch(self) -> tuple[datetime | None, datetime | None]:
        """Wider by the most that a time zone can move midnight."""
        if not self.log:
            return None, None
        since, ends = (
            datetime.fromisoformat(day).replace(tzinfo=UTC) + timedelta(hours=hours)
            if day
            else None
            for day, hours in ((self.since, -14), (self.ends, 12))
        )
        return since, ends
