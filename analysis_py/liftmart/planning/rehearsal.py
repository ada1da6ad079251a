"""Builds one experiment's marts on a past cohort, aside, and never publishes them."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from liftmart.config import Config, Experiment
from liftmart.config.metrics import DAY
from liftmart.config.project import STUDY_KINDS
from liftmart.config.sources import Ledger
from liftmart.config.switchbacks import MAX_PERIODS, Switchback
from liftmart.config.values import spell_duration
from liftmart.dbt.project import find_project
from liftmart.errors import InputError, suggest
from liftmart.ingest.resolve import REHEARSAL_LEDGER, REHEARSAL_PERIODS
from liftmart.runs.build import Builder, Progress, moment
from liftmart.runs.workspace import working
from liftmart.studies.experiment.data import ExperimentData
from liftmart.studies.kind import Built

_ENROLMENT_KEYS = "starts", "ends", "stopped", "stopping", "allocation"


@contextmanager
def rehearse(
    path: Path,
    config: Config,
    name: str,
    cohort: str,
    awaited: list[str],
    days: int,
    as_of: str | datetime | None,
    target: str | None,
    progress: Progress,
) -> Iterator[ExperimentData]:
    """`cohort` is "ledger", or a log whose profiles enrol over `days` days.

    Those are the latest days from which the windows of the `awaited` metrics have matured.
    """
    experiment, ledger, rehearsal = config.experiments[name], config.ledger, None
    if cohort != "ledger":
        _check_cohort(config, name, cohort, days)
        ledger, experiment = Ledger(ref=REHEARSAL_LEDGER), _undated(experiment)
        longest = max((m.closes for m in config.log_metrics_in(awaited)), default=timedelta(0))
        rehearsal = {"log": cohort, "days": days, "variant": experiment.control}
        rehearsal |= {"longest_seconds": int(longest.total_seconds())}
    with _built(
        path, config, {name: experiment}, ledger, rehearsal, as_of, target, progress
    ) as built:
        yield ExperimentData(built, name)


@contextmanager
def rehearse_periods(
    path: Path,
    config: Config,
    name: str,
    designs: Sequence[Switchback],
    log: str,
    days: int,
    as_of: str | datetime | None,
    target: str | None,
    progress: Progress,
) -> Iterator[list[ExperimentData]]:
    """A switchback under each design, in all the places of the log, on its latest whole days."""
    _check_cohort(config, name, log, days)
    experiments = {
        f"{name} ({spell_duration(design.period)})": _undated(config.experiments[name]).model_copy(
            update={"switchback": design}
        )
        for design in designs
    }
    most_periods = math.ceil(days * DAY / min(design.period for design in designs))
    rehearsal = {"log": log, "days": days, "most_periods": most_periods}
    rehearsal |= {"most_places": MAX_PERIODS // most_periods}
    ledger = Ledger(ref=REHEARSAL_PERIODS)
    with _built(path, config, experiments, ledger, rehearsal, as_of, target, progress) as built:
        yield [ExperimentData(built, own) for own in experiments]


def _check_cohort(config: Config, name: str, log: str, days: int) -> None:
    if log not in config.logs_of(name):
        hint = suggest(log, ["ledger", *sorted(config.logs_of(name))])
        raise InputError(f"--cohort is ledger, or a log that {name} uses, not {log!r}. {hint}")
    if not 1 <= days <= 3660:
        raise InputError("--days must be from 1 to 3660.")


def _undated(experiment: Experiment) -> Experiment:
    return experiment.model_copy(update=dict.fromkeys(_ENROLMENT_KEYS) | {"phases": []})


@contextmanager
def _built(
    path: Path,
    config: Config,
    experiments: dict[str, Experiment],
    ledger: Ledger | None,
    rehearsal: dict[str, Any] | None,
    as_of: str | datetime | None,
    target: str | None,
    progress: Progress,
) -> Iterator[Built]:
    project, when = find_project(config, path, target), moment(as_of, config)
    unfollowed = {name: own.model_copy(update={"by_day": []}) for name, own in experiments.items()}
    narrowed = config.model_copy(
        update={"ledger": ledger, "experiments": unfollowed, **{kind: {} for kind in STUDY_KINDS}}
    )
    narrowed = narrowed.model_copy(
        update={"metrics": narrowed.measured_in(next(iter(experiments)))}
    )
    with working(project) as workspace:
        builder = Builder(narrowed, path.parent, workspace, progress, rehearsal)
        with builder.tidying_up():
            yield builder.build(narrowed, when)
