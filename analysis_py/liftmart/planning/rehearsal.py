"""Builds one experiment's marts on a past cohort, aside, and never publishes them."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path

from liftmart.config import Config
from liftmart.config.project import STUDY_KINDS
from liftmart.config.sources import Ledger
from liftmart.dbt.project import find_project
from liftmart.errors import InputError, suggest
from liftmart.ingest.resolve import REHEARSAL_LEDGER
from liftmart.runs.build import Builder, Progress, moment
from liftmart.runs.workspace import working
from liftmart.studies.experiment.data import ExperimentData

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
    project = find_project(config, path, target)
    experiment, ledger, rehearsal = config.experiments[name], config.ledger, None
    if cohort != "ledger":
        if cohort not in config.logs_of(name):
            hint = suggest(cohort, ["ledger", *sorted(config.logs_of(name))])
            raise InputError(
                f"--cohort is ledger, or a log that {name} uses, not {cohort!r}. {hint}"
            )
        if not 1 <= days <= 3660:
            raise InputError("--days must be from 1 to 3660.")
        ledger = Ledger(ref=REHEARSAL_LEDGER)
        experiment = experiment.model_copy(update=dict.fromkeys(_ENROLMENT_KEYS) | {"phases": []})
        longest = max((m.closes for m in config.log_metrics_in(awaited)), default=timedelta(0))
        rehearsal = {"log": cohort, "days": days, "variant": experiment.control}
        rehearsal |= {"longest_seconds": int(longest.total_seconds())}
    narrowed = config.model_copy(
        update={
            "ledger": ledger,
            "experiments": {name: experiment.model_copy(update={"by_day": []})},
            "metrics": config.measured_in(name),
            **{kind: {} for kind in STUDY_KINDS},
        }
    )
    when = moment(as_of, config)
    with working(project) as workspace:
        builder = Builder(narrowed, path.parent, workspace, progress, rehearsal)
        with builder.tidying_up():
            yield ExperimentData(builder.build(narrowed, when), name)
