"""Every experiment's aggregates, as the run will leave them, whether or not it built them."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property

import polars as pl

from liftmart.config import Config, Metric
from liftmart.stats.lifts import Amount
from liftmart.warehouse import Row

ByExperiment = defaultdict[str, list[Row]]


@dataclass(frozen=True)
class Programme:
    config: Config
    as_of: datetime
    register: list[Row]  # the mart `experiments`
    statuses: list[Row]
    results: pl.DataFrame
    advice: pl.DataFrame
    history: pl.DataFrame  # decision_history, before this run
    enrolment: pl.DataFrame
    coverage: pl.DataFrame

    @cached_property
    def about(self) -> dict[str, Row]:
        return {row["experiment_id"]: row for row in self.register}

    @cached_property
    def status(self) -> dict[str, Row]:
        return {row["name"]: row for row in self.statuses if row["kind"] == "experiment"}

    @cached_property
    def results_of(self) -> ByExperiment:
        return _by_experiment(self.results, "row_order")

    @cached_property
    def advice_of(self) -> ByExperiment:
        return _by_experiment(self.advice, "row_order")

    @cached_property
    def history_of(self) -> ByExperiment:
        return _by_experiment(self.history, "change_number")

    @cached_property
    def coverage_of(self) -> ByExperiment:
        return _by_experiment(self.coverage, "metric")

    @cached_property
    def arrivals(self) -> defaultdict[str, dict[date, int]]:
        """Each one's analysed profiles, by their day of assignment. Empty if the ledger has no times."""
        found = defaultdict[str, dict[date, int]](dict)
        if self.enrolment.height:
            dated = self.enrolment.filter(status="analysed").drop_nulls("assigned_on")
            days = dated.group_by("experiment_id", "assigned_on").agg(pl.sum("n_profiles"))
            for name, day, n in days.sort("assigned_on").rows():
                found[name][day] = n
        return found

    def is_finished(self, name: str) -> bool:
        """One with no end is told to wait for ever, so for that it is enough to have gone idle."""
        advice = {row["recommendation"] for row in self.advice_of[name]}
        state = self.about[name]["state"]
        is_over = state in ("ended", "stopped") and "wait" not in advice
        return bool(advice) and (is_over or state == "idle")

    def day(self, time: datetime) -> date:
        return time.astimezone(self.config.zone).date()

    def window(self, name: str, metric: str) -> tuple[timedelta, timedelta] | None:
        """When it opens and closes, after assignment. None for a column, or if it ends with the experiment."""
        parts = self.config.as_measured_in(name).log_metrics_in([metric])
        if not parts or any(part.window == "experiment" for part in parts):
            return None
        return min(part.delay for part in parts), max(part.closes for part in parts)


def grows_evenly(metric: Metric) -> bool:
    """Whether its lift is the same over any window, as that of `any` or of a quantile is not."""
    return metric.aggregate in ("sum", "count", "mean") and not (metric.at_least or metric.quantile)


def amount(row: Row, *columns: str) -> Amount | None:
    """From a result's columns for a value and its interval, if it has them and they can be relied on."""
    if row["caveat"] or row["verdict"] == "untrusted" or any(row[c] is None for c in columns):
        return None
    return Amount(*(row[column] for column in columns))


def _by_experiment(rows: pl.DataFrame, order: str) -> ByExperiment:
    found = ByExperiment(list)
    for row in rows.sort(order).to_dicts() if rows.height else ():
        found[row["experiment_id"]].append(row)
    return found
