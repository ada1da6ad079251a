"""A run from end to end: build aside, estimate, keep what failed as it was, publish, report."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import polars as pl

from liftmart.config import read_config
from liftmart.dbt.project import DbtProject, find_project
from liftmart.errors import LiftmartError, combined
from liftmart.report import read_marts, write_report
from liftmart.report.sections import Marts, Origin
from liftmart.runs.build import Builder, Progress, moment, silent
from liftmart.runs.fetching import AT_THE_START, marts_of
from liftmart.runs.finality import AreFinal, Finality
from liftmart.runs.journal import Journal
from liftmart.runs.locks import Locks
from liftmart.runs.outbox import Outbox
from liftmart.runs.outcome import Outcome
from liftmart.runs.ownership import check_owner, identity
from liftmart.runs.plan import RunPlan
from liftmart.runs.publishing import Publisher
from liftmart.runs.redaction import Redactor
from liftmart.runs.results import Results
from liftmart.runs.reuse import Reuse
from liftmart.runs.store import Store
from liftmart.runs.workspace import working
from liftmart.studies import SECTIONS


@dataclass(frozen=True)
class Run:
    """The marts as a run published them, with any rows that it kept. Times are in UTC."""

    run_id: str
    as_of: datetime
    warehouse: Path | str  # the DuckDB file, or the name of a server's schema
    report: Path
    reused: list[str]  # the experiments whose rows had no need to be built again
    marts: dict[str, pl.DataFrame]  # all that the report reads, by name
    undelivered: list[str] = field(default_factory=list)  # the channels that could not be told
    is_preview: bool = False

    status = property(lambda self: self.marts["analysis_status"])
    results = property(lambda self: self.marts["experiment_results"])
    so_far = property(lambda self: self.marts["results_so_far"])
    estimates = property(lambda self: self.marts["experiment_estimates"])
    checks = property(lambda self: self.marts["experiment_checks"])
    validations = property(lambda self: self.marts["validation_results"])
    recommendations = property(lambda self: self.marts["experiment_recommendations"])
    segments = property(lambda self: self.marts["segment_results"])
    over_time = property(lambda self: self.marts["results_over_time"])
    coverage = property(lambda self: self.marts["metric_coverage"])
    selection_bias = property(lambda self: self.marts["selection_bias_results"])


@dataclass(frozen=True)
class Request:
    config: Path
    as_of: str | datetime | None
    only: str | None
    target: str | None
    full_refresh: bool
    reopened: list[str]
    take_over: bool
    preview: bool
    skip_upstream: bool
    project: DbtProject | None = None  # in place of the one that the config implies


def run(
    config: str | Path = "liftmart.yml",
    *,
    as_of: str | datetime | None = None,
    only: str | None = None,
    target: str | None = None,
    full_refresh: bool = False,
    reopen: str | Sequence[str] = (),
    take_over: bool = False,
    preview: bool = False,
    skip_upstream: bool = False,
    progress: Progress = silent,
) -> Run:
    """Builds and publishes the marts and the report.

    What depends on a failure keeps its last rows, marked stale, and the rest is published. The
    LiftmartError is raised after that, with the Run as its `run`. `reopen` names what is to be worked
    out from the sources alone, even if they no longer have all its rows. A `preview` returns the same
    Run, and publishes, records and sends nothing.
    """
    reopened = [reopen] if isinstance(reopen, str) else list(reopen)
    request = Request(
        Path(config), as_of, only, target, full_refresh, reopened, take_over, preview, skip_upstream
    )
    return _answered(request, progress)


def run_in(project: DbtProject, config: Path, as_of: str) -> Run:
    """A plain run in a scratch schema, whose marts it may replace."""
    return _answered(
        Request(config, as_of, None, None, False, [], True, False, False, project), silent
    )


def _answered(request: Request, progress: Progress) -> Run:
    outbox = Outbox(request.config, progress)
    try:
        done, failure = _run(request, outbox, progress)
    except Exception as error:
        if not request.preview:
            outbox.tell_of_failure(error)
        raise
    if failure:
        failure.run = done
        raise failure
    return done


def _run(request: Request, outbox: Outbox, progress: Progress) -> tuple[Run, LiftmartError | None]:
    path, only, full_refresh = request.config, request.only, request.full_refresh
    settings, locks = read_config(path), Locks.beside(path)
    if request.skip_upstream:
        settings = settings.model_copy(update={"build_upstream": False})
    plan, when = RunPlan.of(settings, only), moment(request.as_of, settings)
    plan.must_include(request.reopened, "--reopen")
    project = request.project or find_project(settings, path, request.target)
    with working(project) as workspace:
        # A preview's journal goes with its scratch folder, so that no later run takes it for an interrupted one.
        place = workspace.scratch if request.preview else workspace.scratch.parent
        journal = Journal(place / f"unpublished-{project.name}", when, only, progress)
        journal.step("Starting")
        warehouse = workspace.warehouse
        warehouse.prefetch_published(AT_THE_START)
        store = Store(workspace.warehouse)
        owner = identity(settings, path, project)
        store.check()
        if not request.take_over:
            check_owner(settings, owner, warehouse, project)
        results = Results(warehouse, locks, journal.entry)
        reuse = Reuse(
            settings, path.parent, locks, warehouse, when, not full_refresh, request.reopened
        )

        builder, errors = None, list[LiftmartError]()
        if plan.is_whole and reuse.has_nothing_changed():
            plan = replace(plan, reused=plan.active)
        else:
            builder = Builder(
                settings, path.parent, workspace, journal.step, full_refresh=full_refresh
            )
        with ExitStack() as building:
            if builder:
                building.enter_context(builder.tidying_up(will_finish=not request.preview))
                finality = Finality(warehouse, settings, request.reopened)
                plan, errors = _analyse(plan, builder, results, journal, reuse, finality)
            earlier = warehouse.read_published("analysis_status").to_dicts()
            plan = plan.sparing([(r["kind"], r["name"]) for r in earlier if r["run_id"]], only)
            warehouse.prefetch_published(marts_of({kind for kind, _ in plan.reused}))
            rows = results.frames(plan, builder.checks if builder else None)
            statuses = results.statuses(plan, earlier, builder is not None)
            validations = results.validations(plan, builder.guarding.suites if builder else {})
            reads = builder.log_reads(plan.narrowed, journal.entry.run_id) if builder else []
            outcome = Outcome(
                warehouse, plan, when, rows, statuses, validations, builder is not None, reads
            )
            if request.preview:
                marts = _previewed(outcome, journal, combined(errors))
            else:
                journal.step("Publishing")
                publisher = Publisher(
                    workspace, store, journal, outbox, plan, builder, errors, full_refresh
                )
                publisher.put_in_place(outcome, owner, reuse)
                building.close()
                marts = publisher.finish()
        folder = path.parent / (".liftmart/preview" if request.preview else "report")
        report = write_report(
            marts, SECTIONS, folder, Origin(settings.timezone, warehouse, Redactor(settings))
        )

    reused = [name for name in settings.experiments if ("experiment", name) in plan.reused]
    stamp = journal.entry.run_id, when, project.place
    return Run(*stamp, report, reused, marts, outbox.undelivered, request.preview), combined(errors)


def _analyse(
    plan: RunPlan,
    builder: Builder,
    results: Results,
    journal: Journal,
    reuse: Reuse,
    finality: Finality,
) -> tuple[RunPlan, list[LiftmartError]]:
    """Tries again without whatever a failure takes down, until what is left succeeds."""
    built, errors = None, list[LiftmartError]()
    # While another experiment has the ledger staged, these need no attempt.
    settled = {key: final for key, final in finality.settled.items() if key in plan.active}
    if len(settled) < len(plan.names("experiment")):
        plan = plan.keeping(settled)
    while plan.active:
        try:
            built = built or builder.build(plan.narrowed, reuse.as_of, reuse, finality)
            reused = set(plan.names("experiment")).difference(built.experiments)
            done = replace(plan, reused=frozenset(("experiment", name) for name in reused))
            journal.step("Estimating effects")
            results.estimate(done, built, builder.checks)
            reuse.note_validity(built.config)
            return done, errors
        except AreFinal as found:
            plan = plan.keeping(found.final)
        except LiftmartError as error:
            errors.append(error)
            tried, plan = plan.narrowed, plan.without_cause_of(error)
            # A study that fails in Python leaves the models fit for the rest.
            if any(
                getattr(tried, k) != getattr(plan.narrowed, k)
                for k in ("experiments", "metrics", "logs_in_use")
            ):
                built = None
    return plan, errors


def _previewed(outcome: Outcome, journal: Journal, failure: LiftmartError | None) -> Marts:
    journal.close("preview", 0, str(failure) if failure else None)
    history = outcome.warehouse.published["run_history"].frame([journal.entry.model_dump()])
    return read_marts(
        lambda mart: history if mart == "run_history" else outcome.read(mart), SECTIONS
    )
