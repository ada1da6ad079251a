"""A run from end to end: build aside, estimate, keep what failed as it was, publish, report."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

import polars as pl

from liftmart.build import Builder, Built, Progress, moment, silent
from liftmart.config import read_config
from liftmart.connections import working
from liftmart.dbt_host import find_host
from liftmart.errors import GuardError, LiftmartError, combined
from liftmart.finality import AreFinal, Finality
from liftmart.history import Redactor
from liftmart.journal import Journal
from liftmart.ownership import check_owner, identity
from liftmart.plans import Plans
from liftmart.report import read_marts, write_report
from liftmart.report.chart_library import start_bundling
from liftmart.results import Estimator, statuses
from liftmart.scope import Scope
from liftmart.store import Store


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
    settings, plans = read_config(path), Plans.beside(path)
    scope, when = Scope.of(settings, only), moment(as_of, settings)
    reopened = [reopen] if isinstance(reopen, str) else list(reopen)
    scope.must_include(reopened, "--reopen")
    host, redacted = find_host(settings, path, target), Redactor(settings)
    chart_library = start_bundling(path.parent / ".liftmart")
    with working(host) as workspace:
        journal = Journal(
            workspace.scratch.with_name(f"unpublished-{host.name}"), when, only, progress
        )
        journal.step("Starting dbt")
        builder = Builder(settings, path.parent, workspace, journal.step)
        warehouse, store = workspace.warehouse, Store(workspace.warehouse)
        store.check()
        owner, finality = identity(settings, path, host), Finality(warehouse, settings, reopened)
        if not take_over:
            check_owner(settings, owner, warehouse, host)

        with builder.tidying_up():
            scope, built, rows, errors = _analyse(
                scope,
                builder,
                Estimator(warehouse, plans, journal.entry),
                journal,
                when,
                {} if full_refresh else store.previous,
                finality,
                full_refresh,
            )
            journal.step("Publishing")
            earlier = warehouse.read_published("analysis_status").to_dicts()
            scope = scope.sparing([(r["kind"], r["name"]) for r in earlier if r["run_id"]], only)
            with warehouse.transaction():
                store.write("analysis_status", statuses(scope, built, journal.entry, earlier))
                store.write("liftmart_project", [owner])
                store.write_results(scope, rows)
                store.write_inputs(scope)
                store.keep_models(
                    scope, built.reused, _forgotten(scope, builder, store, full_refresh)
                )
                _write_history(store, journal, rows, errors, redacted)

        try:
            if scope:
                builder.build_downstream(full_refresh)
        except LiftmartError as error:
            errors.append(error)
        failure = combined(errors)
        status = "published" if not failure else "partial" if scope else "failed"
        journal.close(
            status, failure.exit_code if failure else 0, redacted(str(failure)) if failure else None
        )
        with warehouse.transaction():
            _write_journal(store, journal)
        if full_refresh:
            with warehouse.transaction():
                store.rewrite("run_history", "error", redacted)
                store.rewrite("check_history", "message", redacted)
            builder.forget_logs()
        marts = read_marts(warehouse)
        workspace.publish(full_refresh)
        journal.forget()
        report = write_report(marts, path.parent / "report", settings.timezone, chart_library)

    done = Run(journal.entry.run_id, when, host.place, report, built.reused, marts)
    if failure:
        failure.run = done
        raise failure
    return done


def _analyse(
    scope: Scope,
    builder: Builder,
    estimator: Estimator,
    journal: Journal,
    as_of: datetime,
    previous: dict[str, str],
    finality: Finality,
    full_refresh: bool,
) -> tuple[Scope, Built, dict[str, pl.DataFrame], list[LiftmartError]]:
    """Tries again without whatever a failure takes down, until what is left succeeds."""
    built: Built | None = None
    errors: list[LiftmartError] = []
    # While another experiment has the ledger staged, these need no attempt.
    settled = {key: final for key, final in finality.settled.items() if key[1] in scope.experiments}
    if len(settled) < len(scope.experiments):
        scope = scope.keeping(settled)
    while True:
        try:
            if not scope:
                built = Built({}, [])
            built = built or builder.build(
                scope.narrowed(), as_of, previous, finality, full_refresh
            )
            journal.step("Estimating effects")
            return scope, built, estimator.rows(scope, built), errors
        except AreFinal as found:
            scope = scope.keeping(found.final)
        except LiftmartError as error:
            errors.append(error)
            tried, scope = scope, scope.without_cause_of(error)
            # A study that fails in Python leaves the models fit for the rest.
            if scope.narrowed().logs_in_use != tried.narrowed().logs_in_use or (
                (scope.experiments, scope.metrics) != (tried.experiments, tried.metrics)
            ):
                built = None


def _forgotten(scope: Scope, builder: Builder, store: Store, full_refresh: bool) -> str:
    """The rows of those who have left the ledger, in experiments that are not built again."""
    names = {name for kind, name in scope.final if kind == "experiment"}
    if full_refresh and "ledger" not in scope.stopped.values():
        names |= scope.left_out("experiment")
    if not (names and builder.ledger):
        return "false"
    ids = f"select profile_id as staged_id from {store.warehouse.relation(builder.ledger)}"
    staged = f"select 1 from ({ids}) as staged where staged_id = profile_id"
    return f"{store.warehouse.among('experiment_id', names)} and not exists ({staged})"


def _write_history(
    store: Store,
    journal: Journal,
    rows: dict[str, pl.DataFrame],
    errors: list[LiftmartError],
    redacted: Redactor,
) -> None:
    stamp = {"run_id": journal.entry.run_id, "as_of": journal.entry.as_of}
    stops = [
        stamp | asdict(check)
        for error in errors
        if isinstance(error, GuardError)
        for check in error.checks
    ]
    checks = rows["experiment_checks"].to_dicts() + stops
    store.append("check_history", [row | {"message": redacted(row["message"])} for row in checks])
    # A downstream model may read these, so they are there from the first run.
    store.append("step_history", [])
    store.append("run_history", [])


def _write_journal(store: Store, journal: Journal) -> None:
    store.append("step_history", list(journal.steps()))
    known = set(store.warehouse.read_published("run_history")["run_id"])
    entries = sorted(
        (e for e in journal.unpublished() if e.run_id not in known), key=lambda e: e.started_at
    )
    store.append("run_history", [e.model_dump() for e in entries])
