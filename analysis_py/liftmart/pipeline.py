"""A run from end to end: build aside, estimate, publish."""

import tempfile
import uuid
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import duckdb
import polars as pl

from liftmart.build import Built, Progress, build, graph_var, moment, silent
from liftmart.config import Config, read_config
from liftmart.dbt_host import find_host
from liftmart.dbt_runner import Dbt
from liftmart.errors import InputError
from liftmart.plans import Plans
from liftmart.publishing import working_copy
from liftmart.sources import resolve_sources
from liftmart.studies.experiment import MARTS, analyse
from liftmart.studies.selection_bias import selection_rows
from liftmart.warehouse import Row, peek, quoted


@dataclass(frozen=True)
class Run:
    """What a run published. Its times are in UTC."""

    run_id: str
    as_of: datetime
    alpha: float
    warehouse: Path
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
    target: str | None = None,
    full_refresh: bool = False,
    progress: Progress = silent,
) -> Run:
    """Builds and publishes the marts. On a LiftmartError, the last published ones stand."""
    path = Path(config)
    settings, plans = read_config(path), Plans.beside(path)
    when = moment(as_of, settings)
    host = find_host(settings, path, target)
    with working_copy(host.database) as database:
        built = build(settings, path.parent, host, database, when, progress, full_refresh)
        progress("Estimating effects")
        run_id = uuid.uuid4().hex[:12]
        frames = _write_results(built, plans, run_id)
        selection = _write_selection_bias(settings, built, run_id, when)
        coverage = pl.DataFrame()
        if built.studies:
            coverage = built.warehouse.read("metric_coverage").sort(
                "experiment_id", "metric", "variant"
            )
        progress("Publishing")
    return Run(
        run_id,
        when,
        settings.alpha,
        host.database,
        results=frames["experiment_results"],
        estimates=frames["experiment_estimates"],
        checks=frames["experiment_checks"],
        recommendations=frames["experiment_recommendations"],
        segments=frames["segment_results"],
        over_time=frames["results_over_time"],
        coverage=coverage,
        selection_bias=selection,
    )


def validate(config: str | Path = "liftmart.yml", *, target: str | None = None) -> None:
    """Checks the config and its sources' columns, and builds nothing."""
    path = Path(config)
    settings = read_config(path)
    host = find_host(settings, path, target)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)

        def relation_of(ref: str) -> str:
            parsed = Dbt(host, scratch / host.database.name, scratch, graph_var(settings))
            return parsed.relation_of(ref)

        resolve_sources(settings, path.parent, host.database, scratch, relation_of)


def read_mart(
    name: str, config: str | Path = "liftmart.yml", *, target: str | None = None
) -> pl.DataFrame:
    """A whole published table, such as experiment_profiles."""
    host = find_host(read_config(Path(config)), Path(config), target)
    with peek(host.database) as connection:
        try:
            return pl.DataFrame(connection.sql(f"from {quoted(host.schema)}.{quoted(name)}").pl())
        except duckdb.CatalogException:
            raise InputError(
                f"{host.database} has no mart {name!r}. Has a run published?"
            ) from None


def _write_results(built: Built, plans: Plans, run_id: str) -> dict[str, pl.DataFrame]:
    rows: dict[str, list[Row]] = {mart: [] for mart in MARTS}
    for name, study in built.studies.items():
        stamp = {
            "experiment_id": name,
            "run_id": run_id,
            "as_of": study.as_of.replace(tzinfo=None),
            "definition_hash": study.config.definition_hash(name),
        }
        used = {f"logs.{log}" for log in study.config.logs_of(name)}
        checks = [c for c in built.checks if c.subject in used or not c.subject.startswith("logs.")]
        for mart, found in analyse(study, [*plans.checks(study.config, name), *checks]).items():
            rows[mart] += [stamp | row for row in found]
    return {mart: built.warehouse.write(mart, rows[mart]) for mart in MARTS}


def _write_selection_bias(
    config: Config, built: Built, run_id: str, as_of: datetime
) -> pl.DataFrame:
    rows: list[Row] = []
    for name in config.selection_bias:
        stamp = {"study": name, "run_id": run_id, "as_of": as_of.replace(tzinfo=None)}
        stamp["definition_hash"] = config.study_hash(name)
        rows += [stamp | row for row in selection_rows(config, name, built.warehouse)]
    return built.warehouse.write("selection_bias_results", rows)
