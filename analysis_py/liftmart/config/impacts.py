"""A launch that reached everyone in some series, and the others that show what would have happened without it."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Discriminator, Field, Tag, field_validator, model_validator

from liftmart.config.periods import (
    Holidays,
    Period,
    Periods,
    as_list,
    country_holidays,
    hour_number,
    is_date,
    time_number,
)
from liftmart.config.sources import Source
from liftmart.config.studies import StudyConfig
from liftmart.config.values import Name, Names, Section

MAX_REGIONS = 500  # as in the macro select_found_series
MAX_BSTS_CONTROLS = 100
HOURLY_SEASONS = 24, 168
_ONLY_FOR_BSTS = "trend", "coefficients", "priors", "draws", "chains"

Response = Annotated[
    Annotated[Name, Tag("one")]
    | Annotated[list[Name], Field(min_length=1, max_length=MAX_REGIONS), Tag("several")],
    Discriminator(lambda value: "several" if isinstance(value, list) else "one"),
]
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
    method: Literal["bsts", "sdid", "synthetic_control"] = "bsts"
    data: Source | None = None
    time: Name | None = None
    log: Name | None = None
    every: Literal["hour", "day", "week"] = "day"  # before the periods, which are read by it
    where: str | None = None
    by: Name | None = None
    value: Name | None = None
    aggregate: Literal["count", "sum", "distinct"] | None = None
    no_rows: Literal["unknown", "zero"] | None = None
    repeated_rows: Literal["count_once", "count_each"] | None = None
    response: Response | None = None
    controls: Names = Field(default_factory=list, max_length=MAX_REGIONS)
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

    @model_validator(mode="before")
    @classmethod
    def _is_hourly_if_data_starts_at_an_hour(cls, given: Any) -> Any:
        if not (isinstance(given, dict) and given.get("data") and not given.get("every")):
            return given
        starts = str(given.get("starts"))
        has_hour = ":" in starts and not re.search(r"[ T]0?0:00", starts)
        return given | {"every": "hour"} if has_hour else given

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
            needed += ["by"] if len(self.series) > 1 or self.is_geo_test else []
            refused += ["repeated_rows"]
        else:
            shape = "data with by" if self.by else "data with a column for each series"
            needed, refused = ["time", "response"], ["where"]
            refused += [] if self.is_hourly else ["every"]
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
    def _suits_its_method(self) -> Self:
        if not self.is_geo_test:
            if len(self.controls) > MAX_BSTS_CONTROLS:
                raise ValueError(
                    f"bsts takes at most {MAX_BSTS_CONTROLS} controls. For more, use method: sdid"
                )
            return self
        for key in (key for key in _ONLY_FOR_BSTS if key in self.model_fields_set):
            raise ValueError(f"{key} applies only to bsts, and the method is {self.method}")
        if not (self.by or self.controls):
            raise ValueError(
                f"{self.method} needs controls. List the columns of the regions that the launch "
                "did not reach, since the data's other columns may hold anything"
            )
        if len(self.series) > MAX_REGIONS:
            raise ValueError(f"the response and the controls may be {MAX_REGIONS} regions in all")
        return self

    @model_validator(mode="after")
    def _has_times_of_one_kind(self) -> Self:
        needs_dates = self.log or self.is_hourly or isinstance(self.holidays, str)
        if needs_dates and not is_date(self.starts):
            raise ValueError("with a log, hours or a country's holidays, starts must be a date")
        listed = [period for periods in self.listed_holidays.values() for period in periods]
        bounds = [period for period in (self.since, self.starts, self.ends) if period]
        for period in (
            p for p in bounds + listed + self.leave_out if is_date(p) != is_date(self.starts)
        ):
            raise ValueError(f"{period} and starts must both be dates, or both whole numbers")
        if sorted(set(numbers := [*map(self.number_of, bounds)])) != numbers:
            raise ValueError("since, starts and ends must be in that order. ends is exclusive")
        if len(set(self.seasons)) < len(self.seasons):
            raise ValueError("a season is listed twice")
        if self.is_hourly and 7 in self.seasons:
            raise ValueError("seasons are counted in periods, so a week of hours is 168, and not 7")
        return self

    @property
    def is_geo_test(self) -> bool:
        return self.method != "bsts"

    @property
    def finds_controls(self) -> bool:
        """Whether they are all the other values of `by`."""
        return self.is_geo_test and not self.controls

    @property
    def is_hourly(self) -> bool:
        return self.every == "hour"

    @property
    def treated(self) -> list[str]:
        """The series that the launch reached. The response is their mean."""
        response = self.response or self.log or ""
        return [response] if isinstance(response, str) else response

    @property
    def series(self) -> list[str]:
        """Those that it names: the treated, and then the controls."""
        return [*self.treated, *self.controls]

    def number_of(self, period: str) -> int:
        """As the warehouse numbers this study's periods."""
        return hour_number(period) if self.is_hourly else time_number(period)

    def numbers_in(self, periods: list[str]) -> list[int]:
        """Among hours, a date stands for all of its day."""
        return [
            self.number_of(period) + later
            for period in periods
            for later in range(24 if self.is_hourly and ":" not in period else 1)
        ]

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
