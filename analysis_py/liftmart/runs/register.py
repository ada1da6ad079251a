"""The marts that repeat the config's own words. Every run writes them, so an edit needs no rebuild."""

from datetime import date, datetime

import polars as pl

from liftmart.config import Config, Experiment
from liftmart.config.experiments import IDLE_DAYS
from liftmart.guard.timeline import naive
from liftmart.report.definitions import metric_in_words
from liftmart.warehouse import Row


def register_rows(
    config: Config, as_of: datetime, enrolment: pl.DataFrame, coverage: pl.DataFrame
) -> dict[str, list[Row]]:
    days, waiting = dict[str, Row](), set[tuple[str, str]]()
    if enrolment.height:
        bounds = {
            "first_assigned_on": pl.min("assigned_on"),
            "last_assigned_on": pl.max("assigned_on"),
        }
        days = (
            enrolment.group_by("experiment_id")
            .agg(**bounds)
            .rows_by_key("experiment_id", named=True, unique=True)
        )
    if coverage.height:
        waiting = set(
            coverage.filter(pl.col("n_waiting") > 0).select("experiment_id", "metric").rows()
        )

    experiments, today = [], as_of.astimezone(config.zone).date()
    for name, own in config.experiments.items():
        is_maturing = any((name, metric) in waiting for metric in own.deciding)
        times = {"starts_at": own.opens, "ends_at": own.ends, "stopped_at": own.stopped}
        experiments.append(
            {
                "experiment_id": name,
                "tags": ", ".join(own.tags) or None,
                "randomised_unit": own.unit,
            }
            | {key: getattr(own, key) for key in ("owner", "hypothesis", "description", "control")}
            | {column: time and naive(time) for column, time in times.items()}
            | days.get(name, dict.fromkeys(["first_assigned_on", "last_assigned_on"]))
            | {"state": _state(own, as_of, today, days.get(name), is_maturing)}
        )
    words = {
        name: {key: getattr(metric, key) for key in ("description", "unit", "better", "percentile")}
        | {"definition": metric_in_words(config, name)}
        for name, metric in config.metrics.items()
    }
    metrics = [
        {"experiment_id": name, "metric": metric, "role": role, "row_order": number}
        | words[metric]
        | (
            {"definition": metric_in_words(config, metric, own.switchback)}
            if own.switchback
            else {}
        )
        for name, own in config.experiments.items()
        for number, (metric, role) in enumerate(own.roles.items(), start=1)
    ]
    return {"experiments": experiments, "experiment_metrics": metrics}


def _state(
    experiment: Experiment, as_of: datetime, today: date, days: Row | None, is_maturing: bool
) -> str:
    if experiment.stopped and experiment.stopped <= as_of:
        return "stopped"
    if (experiment.ends and experiment.ends <= as_of) or (days and not days["last_assigned_on"]):
        return "maturing" if is_maturing else "ended"
    if not days:
        return "planned"
    if experiment.closes or (today - days["last_assigned_on"]).days <= IDLE_DAYS:
        return "running"
    return "maturing" if is_maturing else "idle"
