"""A run from end to end: build aside, estimate, keep what failed as it was, publish, report."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import polars as pl

from liftmart.config import read_config
from liftmart.dbt.project import find_project
from liftmart.errors import LiftmartError, combined
from liftmart.report import read_marts, write_report
from liftmart.runs.build import Builder, Progress, moment, silent
from liftmart.runs.finality import AreFinal, Finality
from liftmart.runs.history import History
from liftmart.runs.journal import Journal
from liftmart.runs.locks import Locks
from liftmart.runs.ownership import check_owner, identity
from liftmart.runs.plan import RunPlan
from liftmart.runs.results import Results
from liftmart.runs.reuse import EXPERIMENT_STATE, Reuse
from liftmart.runs.store import Store
from liftmart.runs.workspace import working
from liftmart.studies import SECTIONS
from liftmart.warehouse import Table, Warehouse


@dataclass(frozen=True)
class Run:
    """The marts as a run published them, with any rows that it kept. Times are in UTC."""

    run_id: str
    as_of: datetime
    warehouse: Path | str  # the DuckDB file, or the name of a server's schema
    report: Path
    reused: list[str]  # the experiments whose rows had no need to be built again
    marts: dict[str, pl.DataFrame]  # all that the report reads, by name

    status = property(lambda self: self.marts["analysis_status"])
    results = property(lambda self: self.marts["experiment_results"])
    estimates = property(lambda self: self.marts["experiment_estimates"])
    checks = property(lambda self: self.marts["experiment_checks"])
    recommendations = property(lambda self: self.marts["experiment_recommendations"])
    segments = property(lambda self: self.marts["segment_results"])
    over_time = property(lambda self: self.marts["results_over_time"])
    coverage = property(lambda self: self.marts["metric_coverage"])
    selection_bias = property(lambda self: self.marts["selection_bias_results"])


def run(
    config: str | Path = "liftmart.yml",
    *,
    as_of: str | datetime | None = None,
    only: str | None = None,
    target: str | None = None,
    full_refresh: bool = False,
    reopen: str | Sequence[str] = (),
    take_over: bool = False,
    progress: Progress = silent,
) -> Run:
    """Builds and publishes the marts and the report.

    What depends on a failure keeps its last rows, marked stale, and the rest is published. The
    LiftmartError is raised after that, with the Run as its `run`. `reopen` names what is to be worked
    out from the sources alone, even if they no longer have all its rows.
    """
    path = Path(config)
    settings, locks = read_config(path), Locks.beside(path)
    plan, when = RunPlan.of(settings, only), moment(as_of, settings)
    reopened = [reopen] if isinstance(reopen, str) else list(reopen)
    plan.must_include(reopened, "--reopen")
    project = find_project(settings, path, target)
    with working(project) as workspace:
        journal = Journal(
            workspace.scratch.with_name(f"unpublished-{project.name}"), when, only, progress
        )
        journal.step("Starting")
        warehouse = workspace.warehouse
        store = Store(workspace.warehouse)
        owner = identity(settings, path, project)
        store.check()
        if not take_over:
            check_owner(settings, owner, warehouse, project)
        history = History(store, journal, settings)
        results = Results(warehouse, locks, journal.entry)
        reuse = Reuse(settings, path.parent, locks, warehouse, when, not full_refresh, reopened)

        builder, errors = None, list[LiftmartError]()
        if plan.is_whole and reuse.has_nothing_changed():
            plan = replace(plan, reused=plan.active)
        else:
            builder = Builder(
                settings, path.parent, workspace, journal.step, full_refresh=full_refresh
            )
        with builder.tidying_up() if builder else nullcontext():
            if builder:
                finality = Finality(warehouse, settings, reopened)
                plan, errors = _analyse(plan, builder, results, journal, reuse, finality)
            journal.step("Publishing")
            earlier = warehouse.read_published("analysis_status").to_dicts()
            plan = plan.sparing([(r["kind"], r["name"]) for r in earlier if r["run_id"]], only)
            rows = results.frames(plan, builder.checks if builder else None)
            with warehouse.transaction():
                store.write("analysis_status", results.statuses(plan, earlier, builder is not None))
                store.write("liftmart_project", [owner])
                store.write_results(plan, rows)
                if builder:
                    store.write_inputs(plan)
                    forgotten = _forgotten(plan, builder.ledger, warehouse, full_refresh)
                    store.move_in_models(plan, EXPERIMENT_STATE[-1] in reuse.previous, forgotten)
                if not plan.active:
                    reuse.of_logs = {}
                store.write(
                    "liftmart_digests",
                    reuse.rows(journal.entry.run_id, plan.is_whole and not errors),
                )
                history.add_checks(rows["experiment_checks"], errors)

        try:
            if builder and plan.active:
                store.drop_leftovers()
                builder.build_downstream()
        except LiftmartError as error:
            errors.append(error)
        failure = combined(errors)
        history.close(failure, has_published=bool(plan.active))
        if builder and full_refresh:
            history.redact_stored()
            builder.forget_logs()
        marts = read_marts(warehouse, SECTIONS)
        workspace.publish(full_refresh)
        journal.forget()
        report = write_report(marts, SECTIONS, path.parent / "report", settings.timezone)

    reused = [name for name in settings.experiments if ("experiment", name) in plan.reused]
    done = Run(journal.entry.run_id, when, project.place, report, reused, marts)
    if failure:
        failure.run = done
        raise failure
    return done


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


def _forgotten(
    plan: RunPlan, ledger: Table | None, warehouse: Warehouse, full_refresh: bool
) -> str:
    """The rows of those who have left the ledger, in experiments that are not built again."""
    names = {name for kind, name in plan.final if kind == "experiment"}
    if full_refresh and "ledger" not in plan.stopped.values():
        names |= plan.left_out("experiment")
    if not (names and ledger):
        return "false"
    ids = f"select profile_id as staged_id from {warehouse.relation(ledger)}"
    staged = f"select 1 from ({ids}) as staged where staged_id = profile_id"
    return f"{warehouse.among('experiment_id', names)} and not exists ({staged})"
