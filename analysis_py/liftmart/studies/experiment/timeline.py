"""An experiment's dates and its pace. Nothing here depends on an outcome."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property

import numpy as np
import polars as pl

from liftmart.config import Config, Experiment
from liftmart.config.experiments import IDLE_DAYS
from liftmart.config.metrics import DAY
from liftmart.stats.moments import Array
from liftmart.stats.sequential import tuned_profiles
from liftmart.warehouse import Row

DAYS_AHEAD = 365


@dataclass(frozen=True)
class Timeline:
    config: Config
    name: str
    as_of: datetime
    enrolled: pl.DataFrame  # the analysed rows of experiment_enrolment that have a day
    spans: Mapping[str, Row]  # of every log
    measured_until: datetime | None  # nothing later bears on the experiment

    @property
    def experiment(self) -> Experiment:
        return self.config.experiments[self.name]

    def day_of(self, moment: datetime) -> date:
        return _aware(moment).astimezone(self.config.zone).date()

    @cached_property
    def first_day(self) -> date:
        return self.enrolled.select(pl.min("assigned_on")).item() or self.day_of(self.as_of)

    @cached_property
    def last_day(self) -> date:
        """Of assignments so far."""
        return self.enrolled.select(pl.max("assigned_on")).item() or self.first_day

    @cached_property
    def day_number(self) -> int:
        """Which day of the experiment its data have reached, from 1."""
        seen = [self.spans[log]["seen_until"] for log in self.config.logs_of(self.name)]
        limits = [
            max(filter(None, seen), default=None),
            self.measured_until,
            self.experiment.stopped,
        ]
        edge = min(_aware(limit) for limit in [self.as_of, *limits] if limit)
        return max((self.day_of(edge) - self.first_day).days + 1, 1) if self.enrolled.height else 1

    @cached_property
    def tuned_profiles(self) -> int:
        """In the control and a variant, counted as two equal arms of the same precision."""
        is_control = pl.col("variant") == self.experiment.control
        n_variants = max(self.enrolled.filter(~is_control)["variant"].n_unique(), 1)
        control = self._by_day(self.enrolled.filter(is_control), "n_units")
        variant = self._by_day(self.enrolled.filter(~is_control), "n_units") / n_variants
        return tuned_profiles(4 * control * variant / np.maximum(control + variant, 1e-9))

    @cached_property
    def pace(self) -> float:
        """Profiles a day in the last week, while enrolment is open."""
        if self.experiment.closes and self.experiment.closes <= self.as_of:
            return 0
        # Today is not over, and the first day may have been a mailing to everyone at once.
        whole_days = self._daily[1:-1] if len(self._daily) > 2 else self._daily[:1]
        return float(whole_days[-IDLE_DAYS:].mean())

    def known_by_day(self, metric: str) -> Array:
        """How many outcomes should be known today, and on each day of the coming year."""
        logged = self.config.log_metrics_in([metric])
        edges = [self._complete_until(part.log) - part.closes for part in logged]
        edge = min(edges, default=self._midnight(self.day_of(self.as_of) + DAY))
        days = (edge - self._midnight(self.first_day)) / DAY + np.arange(DAYS_AHEAD + 1)
        return np.asarray(np.interp(days, np.arange(len(self._projected)), self._projected))

    def days_until_complete(self, metric: str) -> int | None:
        """Until its last window has matured. None while enrolment has no end."""
        experiment = self.experiment
        if not (last := experiment.closes):
            return None
        if experiment.trigger and not experiment.stopped:
            last += experiment.trigger.grace
        waits = [last - self._today]
        if experiment.trigger:
            waits.append(last - self._complete_until(experiment.trigger.log))
        elif last <= self.as_of:
            last = min(last, self._midnight(self.last_day + DAY))
        for part in self.config.log_metrics_in([metric]):
            end = experiment.stopped or experiment.ends or last
            closes = end if part.window == "experiment" else last + part.closes
            waits.append(min(closes, experiment.stopped or closes) - self._complete_until(part.log))
        return max(math.ceil(max(waits) / DAY), 0)

    def day_after(self, metric: str, days: int) -> date:
        """When a run will have so many more days of this metric, if its logs keep up."""
        spans = [self.spans[str(part.log)] for part in self.config.log_metrics_in([metric])]
        edges = [
            self._complete_until(span["log_name"]) + timedelta(seconds=span["lateness_seconds"])
            for span in spans
        ]
        return self.day_of(min([self.as_of, *edges])) + days * DAY

    def look_days(self, metric: str) -> tuple[date, date]:
        """Of the days on which its windows close: the last that is whole by now, and the last planned."""
        experiment, logged = self.experiment, self.config.log_metrics_in([metric])
        assert experiment.ends
        last = experiment.ends + (experiment.trigger.grace if experiment.trigger else timedelta(0))
        last += max((part.closes for part in logged), default=timedelta(0))
        logs = [part.log for part in logged] + (
            [experiment.trigger.log] if experiment.trigger else []
        )
        # Against a log of dates, all of a day's windows close as it begins.
        whole = [
            self.day_of(self._complete_until(log))
            - (not logged or not self.spans[str(log)]["is_date_only"]) * DAY
            for log in logs
        ]
        return min(whole, default=self.day_of(self.as_of) - DAY), self.day_of(
            last - timedelta.resolution
        )

    def stalled_log(self, metric: str) -> Row | None:
        spans = (self.spans[str(part.log)] for part in self.config.log_metrics_in([metric]))
        return next((span for span in spans if span["has_stalled"] and span["last_event_at"]), None)

    def end_of(self, span: Row) -> str:
        """When a log's events end, as the config would say it."""
        last = _aware(span["last_event_at"]).astimezone(self.config.zone)
        return f"{last + DAY:%Y-%m-%d}" if span["is_date_only"] else f"{last:%Y-%m-%d %H:%M}"

    @cached_property
    def _daily(self) -> Array:
        return self._by_day(self.enrolled, "n_profiles")

    @cached_property
    def _projected(self) -> Array:
        """Profiles by the start of each day, going on at the present pace until enrolment closes."""
        daily, closes = self._daily.copy(), self.experiment.closes
        daily[-1] = max(daily[-1], self.pace)
        left = math.ceil((closes - self._today) / DAY) - 1 if closes else DAYS_AHEAD
        return np.concatenate([[0], daily, [self.pace] * max(left, 0)]).cumsum()

    def _by_day(self, rows: pl.DataFrame, size: str) -> Array:
        """Up to today, which is the last."""
        days = (rows["assigned_on"] - self.first_day).dt.total_days().to_numpy()
        length = max((self.day_of(self.as_of) - self.first_day).days + 1, 1)
        return np.bincount(days, rows[size].to_numpy(), length).astype(float)

    @property
    def _today(self) -> datetime:
        return self._midnight(self.day_of(self.as_of))

    def _midnight(self, day: date) -> datetime:
        return datetime.combine(day, time(), self.config.zone).astimezone(UTC)

    def _complete_until(self, log: str | None) -> datetime:
        return _aware(self.spans[str(log)]["complete_until"] or self._midnight(self.first_day))


def _aware(moment: datetime) -> datetime:
    """The warehouse's times are in UTC, and have no zone."""
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
