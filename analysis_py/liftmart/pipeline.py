"""A run from end to end: build aside, estimate, keep what failed as it was, publish, report."""

from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

import polars as pl

from liftmart.build import Progress, build, moment, open_dbt, silent
from liftmart.config import read_config
from liftmart.dbt_host import find_host
from liftmart.errors import GuardError, LiftmartError, combined
from liftmart.journal import Journal
from liftmart.plans import Plans
from liftmart.publishing import Workspace, working_copy
from liftmart.report import read_marts, write_report
from liftmart.report.chart_library import start_bundling
from liftmart.results import STUDY_MARTS, estimate, no_rows, statuses
from liftmart.scope import Scope
from liftmart.store import DBT_EXPERIMENT_MARTS, LOG_MARTS, Store, among
from liftmart.studies.experiment import MARTS
from liftmart.warehouse import Row, Warehouse


@dataclass(frozen=True)
class Run:
    """The marts as a run published them, with any rows that it kept. Times are in UTC."""

    run_id: str
    as_of: datetime
    warehouse: Path
    report: Path
    status: pl.DataFrame
    results: pl.DataFrame
    estimates: pl.DataFrame
    checks: pl.DataFrame
    recommendations: pl.DataFrame
    segments: pl.DataFrame
    over_time: pl.DataFrame
    coverage: pl.DataFrame
    selection_bias: pl.DataFrame


def run(
    config: str | Path = "liftmart.yml",
    *,
    as_of: str | datetime | None = None,
    only: str | None = None,
    target: str | None = None,
    full_refresh: bool = False,
    progress: Progress = silent,
) -> Run:
    """Builds and publishes the marts and the report.

    What depends on a failure keeps its last rows, marked stale, and the rest is published. The
    LiftmartError is raised after that, with the Run as its `run`.
    """
    path = Path(config)
    settings, plans = read_config(path), Plans.beside(path)
    scope, when = Scope.of(settings, only), moment(as_of, settings)
    host = find_host(settings, path, target)
    with working_copy(host.database) as workspace:
        journal = Journal(
            workspace.home / f"unpublished-{host.database.name}", when, only, progress
        )
        chart_library = start_bundling(path.parent / ".liftmart")
        journal.step("Starting dbt")
        dbt = open_dbt(settings, host, workspace)
        store = Store(Warehouse(workspace.database, dbt.tables), host.schema)
        store.check()

        rows, errors = no_rows(), []
        while scope:
            try:
                built = build(
                    dbt, scope.narrowed(), path.parent, when, journal.step, full_refresh, settings
                )
                journal.step("Estimating effects")
                with built.warehouse.connect():
                    rows = estimate(scope, built, plans, journal.entry)
                break
            except LiftmartError as error:
                errors.append(error)
                scope = scope.without_cause_of(error)

        journal.step("Publishing")
        failure = combined(errors)
        status = "published" if not failure else "partial" if scope else "failed"
        journal.close(
            status, failure.exit_code if failure else 0, str(failure) if failure else None
        )
        with store.warehouse.connect() as connection:
            _write_marts(store, workspace, scope, journal, rows)
            _write_history(store, journal, rows, errors)
            marts = read_marts(connection, host.schema)
        workspace.publish()
        journal.forget()
        report = write_report(marts, path.parent / "report", settings.timezone, chart_library)

    done = Run(
        journal.entry.run_id,
        when,
        host.database,
        report,
        status=marts["analysis_status"],
        results=marts["experiment_results"],
        estimates=marts["experiment_estimates"],
        checks=marts["experiment_checks"],
        recommendations=marts["experiment_recommendations"],
        segments=marts["segment_results"],
        over_time=marts["results_over_time"],
        coverage=marts["metric_coverage"],
        selection_bias=marts["selection_bias_results"],
    )
    if failure:
        failure.run = done
        raise failure
    return done


def _write_marts(
    store: Store, workspace: Workspace, scope: Scope, journal: Journal, rows: dict[str, list[Row]]
) -> None:
    warehouse, config = store.warehouse, scope.config
    earlier = warehouse.read("analysis_status").to_dicts() if store.has("analysis_status") else []
    warehouse.write("analysis_status", statuses(scope, journal.entry, earlier))
    for mart, found in rows.items():
        warehouse.write(mart, found)
    if not scope.experiments:
        # Whatever is there is from an attempt that failed, or from an earlier config.
        warehouse.drop([*DBT_EXPERIMENT_MARTS, *LOG_MARTS])

    for marts, column, kept in (
        (
            [*DBT_EXPERIMENT_MARTS, *MARTS],
            "experiment_id",
            config.experiments.keys() - scope.experiments,
        ),
        (STUDY_MARTS, "study", config.selection_bias.keys() - scope.studies),
        (LOG_MARTS, "log_name", config.logs_in_use.keys() - scope.narrowed().logs_in_use.keys()),
    ):
        if kept and (previous := workspace.previous()):
            store.carry(previous, marts, among(column, kept))
    for stamped, column, kind in (
        (MARTS, "experiment_id", "experiment"),
        (STUDY_MARTS, "study", "selection_bias"),
    ):
        if stale := [name for stopped_kind, name in scope.stopped if stopped_kind == kind]:
            store.mark_stale(stamped, among(column, stale))


def _write_history(
    store: Store, journal: Journal, rows: dict[str, list[Row]], errors: list[LiftmartError]
) -> None:
    entry = journal.entry
    stamp = {"run_id": entry.run_id, "as_of": entry.as_of, "experiment_id": None}
    stops = [
        stamp | asdict(check)
        for error in errors
        if isinstance(error, GuardError)
        for check in error.checks
    ]
    store.append("check_history", rows["experiment_checks"] + stops)
    store.append("result_history", rows["experiment_results"])
    store.append(
        "selection_bias_history",
        [r for r in rows["selection_bias_results"] if r["phi"] in (0, 0.5, 1)],
    )
    store.append("step_history", journal.steps())
    known = (
        set(store.warehouse.read("run_history")["run_id"]) if store.has("run_history") else set()
    )
    entries = sorted(
        (e for e in journal.unpublished() if e.run_id not in known), key=lambda e: e.started_at
    )
    store.append("run_history", [e.model_dump() for e in entries])
