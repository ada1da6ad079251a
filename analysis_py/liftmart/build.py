"""The steps that a run and a rehearsal share: load, guard, and build the dbt models."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from liftmart.checks import Check
from liftmart.config import Config
from liftmart.config.values import parse_time
from liftmart.dbt_host import Host
from liftmart.dbt_runner import Dbt
from liftmart.errors import InputError, LiftmartError
from liftmart.guards.guard import guard
from liftmart.publishing import Workspace
from liftmart.sources import REHEARSAL_LEDGER, resolve_sources
from liftmart.studies.study import Study
from liftmart.warehouse import Warehouse

Progress = Callable[[str], None]

_TO_GUARD = "+tag:liftmart_quality,package:liftmart"


def silent(step: str) -> None:
    """The progress of a caller that does not want any."""


@dataclass(frozen=True)
class Built:
    studies: dict[str, Study]
    warehouse: Warehouse
    checks: list[Check]


def open_dbt(
    config: Config, host: Host, workspace: Workspace, rehearsal: dict[str, Any] | None = None
) -> Dbt:
    graph = graph_var(config) | ({"rehearsal": rehearsal} if rehearsal else {})
    return Dbt(host, workspace.database, workspace.home / ("rehearsal" if rehearsal else ""), graph)


def build(
    dbt: Dbt,
    config: Config,
    folder: Path,
    as_of: datetime,
    progress: Progress,
    full_refresh: bool = False,
    whole: Config | None = None,
) -> Built:
    """`config` may be a part of `whole`, whose other experiments then count only as overlaps."""
    progress("Reading the sources")
    for label, source in config.sources.items():
        if source.ref and source.ref != REHEARSAL_LEDGER:
            try:
                dbt.relation_of(source.ref)
                dbt.build(dbt.graph_var, f"+{source.ref}", full_refresh=full_refresh)
            except LiftmartError as error:
                raise type(error)(f"{label} ({source.ref}): {error}") from None
    sources = resolve_sources(config, folder, dbt.database, dbt.database.parent, dbt.relation_of)
    others = {
        name: {"starts": e.opens and e.opens.isoformat(), "ends": e.ends and e.ends.isoformat()}
        for name, e in (whole or config).experiments.items()
        if name not in config.experiments
    }
    var = sources.dbt_var(as_of) | {
        "other_experiments": others,
        "rehearsal": dbt.graph_var.get("rehearsal"),
    }
    warehouse = Warehouse(dbt.database, dbt.tables)
    if not config.experiments:
        progress("Building the marts")
        return Built({}, warehouse, dbt.build(var, "tag:liftmart_studies,package:liftmart"))
    checks = dbt.build(var, _TO_GUARD)

    progress("Guarding the data")
    with warehouse.connect():
        checks += guard(config, warehouse, as_of)

    progress("Building the marts")
    checks += dbt.build(var, "package:liftmart", exclude=_TO_GUARD)
    has_times = sources.has("ledger", "assigned_at")
    studies = {
        name: Study(config, name, warehouse, as_of, has_times) for name in config.experiments
    }
    return Built(studies, warehouse, checks)


def moment(time: str | datetime | None, config: Config, option: str = "--as-of") -> datetime:
    try:
        return parse_time(time, config.zone) if time else datetime.now(UTC)
    except ValueError as error:
        raise InputError(f"{option}: {error}.") from None


def graph_var(config: Config) -> dict[str, Any]:
    """The part of the var that decides which models depend on which."""
    graph: dict[str, Any] = {"ledger": {"ref": None}, "selection_bias": {}}
    for keys, source in config.sources_by_keys.items():
        if source.ref and keys[0] != "selection_bias":
            section = graph.setdefault(keys[0], {}) if len(keys) > 1 else graph
            section[keys[-1]] = {"ref": source.ref}
    for name, study in config.selection_bias.items():
        sides = study.sides.items()
        graph["selection_bias"][name] = {
            k: side.model_dump(include={"ref", "experiment"}) for k, side in sides
        }
    return graph
