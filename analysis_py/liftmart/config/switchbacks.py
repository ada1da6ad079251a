"""An experiment whose units are the periods of places."""

from datetime import timedelta
from typing import Self

from pydantic import model_validator

from liftmart.config.metrics import DAY, WEEK, Metric
from liftmart.config.values import Duration, Section

PLACE = "switchback_place"  # the attribute that the models give each period
MAX_PERIODS = 2_000_000  # of all places together
# Each of these takes a unit to be a profile that enters once.
KEYS_OF_PROFILES = "phases", "strata", "cluster", "trigger", "exposure", "by_day"


class Switchback(Section):
    period: Duration
    washout: Duration = timedelta(0)

    @model_validator(mode="after")
    def _leaves_time_to_measure(self) -> Self:
        if not timedelta(minutes=1) <= self.period <= timedelta(days=28):
            raise ValueError("period must be from 1m to 28d")
        if self.washout >= self.period:
            raise ValueError("washout must be shorter than period")
        return self

    @property
    def cycles(self) -> list[int]:
        """How many periods make a day and a week, where they make it exactly."""
        return [length // self.period for length in (DAY, WEEK) if not length % self.period]

    def measuring(self, metric: Metric) -> Metric:
        """The metric with the window that it has in each period."""
        window = {"delay": self.washout, "window": self.period - self.washout, "lookback": None}
        return metric.model_copy(update=window) if metric.logs else metric


def why_unfit(metric: Metric) -> str | None:
    """Why a period has no value of this metric."""
    if metric.steps:
        return "different people may take a place's steps. Use a ratio of two counts"
    if metric.delay or metric.aggregate == "time_to_first":
        return "it is timed from when a profile enters"
    return None
