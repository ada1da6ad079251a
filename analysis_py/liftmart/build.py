"""The steps that a run and a rehearsal share: load, guard, and build the dbt models."""

import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from liftmart import incremental
from liftmart.checks import Check
from liftmart.config import Config
from liftmart.config.project import STUDY_KINDS
from liftmart.config.values import parse_time
from liftmart.connections import Workspace
from liftmart.dbt_runner import Dbt
from liftmart.errors import InputError, LiftmartError, WarehouseError
from liftmart.finality import Finality
from liftmart.guards.guard import guard
from liftmart.sources import REHEARSAL_LEDGER, Resolved, resolve_sources
from liftmart.sources.resolve import relation_columns
from liftmart.studies.study import Study
from liftmart.warehouse import Table
from liftmart.warehouse.duckdb_file import DuckDBFile

Progress = Callable[[str], None]


def silent(step: str) -> None:
    """The progress of a caller that does not want any."""


@dataclass(frozen=True)
class Built:
    studies: dict[str, Study]
    checks: list[Check]

    @property
    def reused(self) -> list[str]:
        return [name for name, study in self.studies.items() if study.is_reused]


class Builder:
    """Builds aside, so that nothing changes for readers until the tables are put in place."""

    def __init__(
        self,
        config: Config,
        folder: Path,
        workspace: Workspace,
        progress: Progress,
        rehearsal: dict[str, Any] | None = None,
    ) -> None:
        self._whole, self._folder, self._progress = config, folder, progress
        self._scratch, self._warehouse = workspace.scratch, workspace.warehouse
        graph = graph_var(config) | ({"rehearsal": rehearsal} if rehearsal else {})
        cache = workspace.scratch.parent / ("rehearsal" if rehearsal else "")
        self._dbt = Dbt(workspace.host, workspace.scratch, cache, graph)
        self._warehouse.published = self._dbt.published
        self._warehouse.tables = self._dbt.build_aside()
        self.ledger: Table | None = None  # once it has been staged
        self._refs = [s.ref for s in config.sources.values() if s.ref and s.ref != REHEARSAL_LEDGER]

    def build(
        self,
        config: Config,
        as_of: datetime,
        previous: dict[str, str],
        finality: Finality | None = None,
        full_refresh: bool = False,
    ) -> Built:
        """`config` may be a part of the whole, whose other experiments then count only as overlaps.

        `previous` names the last run's tables, where their rows may be reused. Without `finality`,
        nothing that was published is kept.
        """
        self._progress("Reading the sources")
        later = self._may_read_profiles(config)
        sources = self._read_sources(config, later, full_refresh)
        var = self._var(sources, as_of, previous, finality)
        before_guard = ["+tag:liftmart_quality"] if config.experiments else []
        before_guard += ["tag:liftmart_logs"] if config.logs_in_use else []
        unused = [f"tag:liftmart_{kind}" for kind in STUDY_KINDS if not getattr(config, kind)]
        unused += [] if config.logs_in_use else ["tag:liftmart_logs"]

        checks = list(sources.checks)
        if before_guard:
            self.ledger = None if config.experiments else self.ledger
            checks += self._dbt.build(var, _own(before_guard), _own(unused))
            if config.experiments:
                self.ledger = self._warehouse.tables["stg_liftmart__ledger"]
            if finality:
                finality.check(config, as_of)
            self._progress("Guarding the data")
            checks += guard(config, self._warehouse, as_of)

        self._progress("Building the marts")
        rest = ["tag:liftmart_studies", *["log_volume", "log_outages"] * bool(config.logs_in_use)]
        select = "package:liftmart" if config.experiments else _own(rest)
        waiting = ["tag:liftmart_studies"] if later else []
        checks += self._dbt.build(var, select, _own(before_guard + unused + waiting))
        if not config.experiments:
            return Built({}, checks)
        has_times = sources.has("ledger", "assigned_at")
        reused = set(
            self._warehouse.read("int_liftmart__fingerprints", "is_reused")["experiment_id"]
        )
        if later:
            with self._new_profiles_in_view(
                reused | self._whole.experiments.keys() - config.experiments
            ):
                for label, relation in later.items():
                    relation_columns(config, label, relation, self._warehouse)
                self._dbt.build(var, _own(waiting), _own(unused))
        studies = {
            name: Study(config, name, self._warehouse, as_of, has_times, name in reused)
            for name in config.experiments
        }
        return Built(studies, checks)

    def build_downstream(self, full_refresh: bool) -> None:
        """The user's models that read the marts, with whatever else they need."""
        self._dbt.build_in_place()
        if self._dbt.has_downstream_models:
            self._progress("Building your models")
            done = " ".join(["package:liftmart", *(f"+{ref}" for ref in self._refs)])
            self._dbt.build(self._dbt.graph_var, "@package:liftmart", done, full_refresh)

    def forget_logs(self) -> None:
        """dbt's logs quote its errors, and so whatever those quoted."""
        for folder in "logs", "rehearsal/logs":
            shutil.rmtree(self._scratch.parent / folder, ignore_errors=True)

    @contextmanager
    def tidying_up(self) -> Iterator[None]:
        """Working tables may hold only some experiments, so none is left for a reader to find."""
        warehouse = self._warehouse
        loaded = [
            self._loaded(n) for n in range(len(self._whole.sources)) if not warehouse.reads_files
        ]
        try:
            yield
        finally:
            with suppress(WarehouseError):  # the next run replaces them
                warehouse.clear([*self._dbt.working_tables(), *loaded])

    def _may_read_profiles(self, config: Config) -> dict[str, str]:
        """Studies' relations, which may be experiment_profiles or a view of it, so they wait for it."""
        relations = {
            ".".join(keys): source.relation
            for keys, source in config.sources_by_keys.items()
            if keys[0] in STUDY_KINDS and source.relation and config.experiments
        }
        if isinstance(self._warehouse, DuckDBFile):
            return relations
        for label in (
            label for label, sql in relations.items() if "experiment_profiles" in sql.lower()
        ):
            raise InputError(
                f"{label}: that relation holds the last run's rows. Use experiment: NAME."
            )
        return {}

    def _new_profiles_in_view(self, kept: set[str]) -> AbstractContextManager[None]:
        warehouse, name = self._warehouse, "experiment_profiles"
        assert isinstance(warehouse, DuckDBFile)
        where = warehouse.among("experiment_id", kept)
        return warehouse.previewing(warehouse.published[name], warehouse.tables[name], where)

    def _read_sources(self, config: Config, later: Collection[str], full_refresh: bool) -> Resolved:
        for label, source in config.sources.items():
            if source.ref in self._refs:
                try:
                    self._dbt.relation_of(source.ref)
                    self._dbt.build(self._dbt.graph_var, f"+{source.ref}", "", full_refresh)
                except LiftmartError as error:
                    raise type(error)(f"{label} ({source.ref}): {error}") from None
        warehouse = self._warehouse
        sources = resolve_sources(
            config, self._folder, warehouse, self._scratch, self._dbt.relation_of, later
        )
        sources = sources if warehouse.reads_files else sources.exposed(warehouse, self._loaded)
        return sources.respelt(self._whole, warehouse)

    def _loaded(self, number: int) -> Table:
        return self._dbt.published["stg_liftmart__ledger"].named(f"liftmart_source_{number}")

    def _var(
        self,
        sources: Resolved,
        as_of: datetime,
        previous: dict[str, str],
        finality: Finality | None,
    ) -> dict[str, Any]:
        var = sources.dbt_var(as_of) | {"reopened": list(finality.reopened) if finality else []}
        if finality:
            var["published"] = finality.published
            var["unchanged_inputs"] = finality.unchanged_inputs(sources.config)
        var["other_experiments"] = {
            name: {
                "starts": e.opens and e.opens.isoformat(),
                **e.model_dump(include={"ends", "stopped"}),
            }
            for name, e in self._whole.experiments.items()
            if name not in sources.config.experiments
        }
        var["rehearsal"] = self._dbt.graph_var.get("rehearsal")
        incremental.add_marks(var, sources, as_of, self._warehouse, self._dbt.code)
        var["previous"] = previous
        incremental.add_new_files(var, sources, as_of, self._warehouse)
        return var


def moment(time: str | datetime | None, config: Config, option: str = "--as-of") -> datetime:
    try:
        return parse_time(time, config.zone) if time else datetime.now(UTC)
    except ValueError as error:
        raise InputError(f"{option}: {error}.") from None


def graph_var(config: Config) -> dict[str, Any]:
    """The part of the var that decides which models depend on which, and how they are stored."""
    graph: dict[str, Any] = {"ledger": {"ref": None}}
    graph["is_clustered"] = any(experiment.cluster for experiment in config.experiments.values())
    for keys, source in config.sources_by_keys.items():
        if source.ref and keys[0] not in STUDY_KINDS:
            section = graph.setdefault(keys[0], {}) if len(keys) > 1 else graph
            section[keys[-1]] = {"ref": source.ref}
    for (kind, name), study in config.studies.items():
        graph.setdefault(kind, {})[name] = {
            key: side.model_dump(include={"ref", "experiment"}) for key, side in study.sides.items()
        }
    return graph


def _own(selectors: list[str]) -> str:
    return " ".join(f"{selector},package:liftmart" for selector in selectors)
