"""A run from end to end: load, guard, build, estimate, publish."""

import tempfile
import uuid
from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

from liftmart.checks import Check
from liftmart.config import Config, read_config
from liftmart.config.values import parse_time
from liftmart.dbt_host import find_host
from liftmart.dbt_runner import Dbt
from liftmart.errors import InputError
from liftmart.guards.guard import guard
from liftmart.publishing import working_copy
from liftmart.sources import resolve_sources
from liftmart.studies.experiment import Marts, analyse
from liftmart.warehouse import Row, Warehouse, peek, quoted

_TO_GUARD = "+tag:liftmart_quality,package:liftmart"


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
    coverage: pl.DataFrame


def run(
    config: str | Path = "liftmart.yml",
    *,
    as_of: str | datetime | None = None,
    target: str | None = None,
    full_refresh: bool = False,
    progress: Callable[[str], None] = lambda step: None,
) -> Run:
    """Builds and publishes the marts. On a LiftmartError, the last published ones stand."""
    path = Path(config)
    settings = read_config(path)
    moment = _moment(as_of, settings)
    host = find_host(settings, path, target)
    with working_copy(host.database) as database:
        progress("Reading the sources")
        graph = _graph_var(settings)
        dbt = Dbt(host, database, database.parent.parent, graph)
        if refs := [source.ref for source in settings.sources.values() if source.ref]:
            dbt.build(graph, " ".join(f"+{ref}" for ref in refs), full_refresh=full_refresh)
        sources = resolve_sources(settings, path.parent, database, database.parent, dbt.relation_of)
        var = sources.dbt_var(moment)
        warehouse = Warehouse(database, dbt.tables)
        checks = dbt.build(var, _TO_GUARD)

        progress("Guarding the data")
        checks += guard(settings, warehouse, moment)

        progress("Building the marts")
        checks += dbt.build(var, "package:liftmart", exclude=_TO_GUARD)

        progress("Estimating effects")
        run_id = uuid.uuid4().hex[:12]
        has_times = sources.has("ledger", "assigned_at")
        frames = _estimate(settings, warehouse, checks, run_id, moment, has_times)
        progress("Publishing")
    return Run(run_id, moment, settings.alpha, host.database, **frames)


def validate(config: str | Path = "liftmart.yml", *, target: str | None = None) -> None:
    """Checks the config and its sources' columns, and builds nothing."""
    path = Path(config)
    settings = read_config(path)
    host = find_host(settings, path, target)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)

        def relation_of(ref: str) -> str:
            parsed = Dbt(host, scratch / host.database.name, scratch, _graph_var(settings))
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


def _moment(as_of: str | datetime | None, config: Config) -> datetime:
    try:
        return parse_time(as_of, config.zone) if as_of else datetime.now(UTC)
    except ValueError as error:
        raise InputError(f"--as-of: {error}.") from None


def _graph_var(config: Config) -> dict[str, Any]:
    """The part of the var that decides which models depend on which."""
    graph: dict[str, Any] = {"ledger": {"ref": config.ledger.ref}}
    if config.profiles and config.profiles.ref:
        graph["profiles"] = {"ref": config.profiles.ref}
    return graph | {
        "logs": {n: {"ref": log.ref} for n, log in config.logs_in_use.items() if log.ref}
    }


def _estimate(
    config: Config,
    warehouse: Warehouse,
    shared_checks: list[Check],
    run_id: str,
    as_of: datetime,
    has_times: bool,
) -> dict[str, pl.DataFrame]:
    marts = Marts(
        *map(warehouse.read, ("experiment_enrolment", "metric_coverage", "experiment_moments"))
    )
    rows: dict[str, list[Row]] = {"results": [], "estimates": [], "checks": []}
    for name, experiment in config.experiments.items():
        stamp = {
            "experiment_id": name,
            "run_id": run_id,
            "as_of": as_of.replace(tzinfo=None),
            "definition_hash": config.definition_hash(name),
        }
        outcome = analyse(config, name, marts, as_of, has_times)
        used = {f"logs.{config.metrics[metric].log}" for metric in experiment.roles}
        relevant = [
            c for c in shared_checks if c.subject in used or not c.subject.startswith("logs.")
        ]
        rows["results"] += [stamp | row for row in outcome.results]
        rows["estimates"] += [stamp | row for row in outcome.estimates]
        rows["checks"] += [stamp | asdict(check) for check in outcome.checks + relevant]
    frames = {kind: warehouse.write(f"experiment_{kind}", rows[kind]) for kind in rows}
    return frames | {"coverage": marts.coverage.sort("experiment_id", "metric", "variant")}
