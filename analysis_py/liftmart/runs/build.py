"""The steps that a run and a rehearsal share: read the sources, guard them, and build the dbt models."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from liftmart.checks import Check
from liftmart.config import Config
from liftmart.config.project import STUDY_KINDS
from liftmart.config.values import parse_time
from liftmart.dbt.errors import UnreadableValue
from liftmart.dbt.runner import Dbt, as_vars
from liftmart.errors import InputError, LiftmartError, WarehouseError
from liftmart.guard.expectations import start_importing
from liftmart.ingest.needs import needs_of, place_of_source
from liftmart.ingest.resolve import Sources
from liftmart.runs.finality import Finality
from liftmart.runs.reuse import Reuse
from liftmart.runs.variables import Var, add_sources, graph_var, metrics_beyond, run_var
from liftmart.runs.workspace import Workspace
from liftmart.studies.kind import Built
from liftmart.warehouse import Table
from liftmart.warehouse.duckdb_file import WORKING_DATABASE, DuckDBFile

Progress = Callable[[str], None]
# What the LEFT JOIN holds in memory for each cell of experiment_profiles, and for each value counted as distinct.
_BYTES_A_CELL, _BYTES_A_VALUE = 28, 10
_BYTES_AN_ANALYSIS = 400_000  # in groups of profiles, for one metric of one experiment
_LISTS_AT_ONCE = 5  # the rest are in blocks that see other events


def silent(step: str) -> None:
    """The progress of a caller that does not want any."""


def moment(time: str | datetime | None, config: Config, option: str = "--as-of") -> datetime:
    try:
        return parse_time(time, config.zone) if time else datetime.now(UTC)
    except ValueError as error:
        raise InputError(f"{option}: {error}.") from None


class Builder:
    """Builds aside, so that nothing changes for readers until the tables are put in place."""

    def __init__(
        self,
        config: Config,
        folder: Path,
        workspace: Workspace,
        progress: Progress,
        rehearsal: dict[str, Any] | None = None,
        full_refresh: bool = False,
    ) -> None:
        self._whole, self._progress, self._full_refresh = config, progress, full_refresh
        self._workspace, self._warehouse = workspace, workspace.warehouse
        graph = graph_var(config) | ({"rehearsal": rehearsal} if rehearsal else {})
        self._cache = workspace.scratch.parent / ("rehearsal" if rehearsal else "")
        self._cache.mkdir(exist_ok=True)
        self._dbt = Dbt(workspace.project, workspace.scratch, self._cache, graph)
        self._warehouse.tables = self._dbt.tables
        self._warehouse.published = {**self._warehouse.published, **self._dbt.published}
        self._sources = Sources(folder, workspace.scratch, self._warehouse, self._built_ref)
        self._refs: dict[str, str] = {}
        self.ledger: Table | None = None  # once it has been staged
        self.checks: list[Check] = []  # of the last build's sources and SQL

    def build(
        self,
        config: Config,
        as_of: datetime,
        reuse: Reuse | None = None,
        finality: Finality | None = None,
    ) -> Built:
        """`config` may be a part of the whole. A rehearsal reuses nothing, and keeps nothing that was published."""
        from liftmart.guard.runner import guard

        self._progress("Reading the sources")
        waiting = self._may_read_profiles(config)
        self._read(config, [label for label in config.sources if label not in waiting])
        var = run_var(config, self._whole, self._sources, as_of) | {
            "rehearsal": self._dbt.graph_var.get("rehearsal")
        }
        if reuse and finality:
            reuse.add_to(var, config, self._sources, self._dbt.code)
            finality.add_to(var, config)

        self.checks = [
            check for label in config.sources for check in self._sources.checks.get(label, [])
        ]
        guarded = ["+tag:liftmart_logs"] if config.experiments or config.logs_in_use else []
        guarded += ["+tag:liftmart_guarded"] if config.experiments else []
        if guarded:
            start_importing()
            self.ledger = None if config.experiments else self.ledger
            self._run_dbt(config, var, guarded, [])
            self.ledger = (
                self._warehouse.tables["stg_liftmart__ledger"]
                if config.experiments
                else self.ledger
            )
            var["expired_logs"] = finality.check(config, as_of) if finality else []
            self._progress("Guarding the data")
            self.checks += guard(config, self._warehouse, as_of)

        self._progress("Building the marts")
        studies = [f"tag:liftmart_{kind}" for kind in STUDY_KINDS if getattr(config, kind)]
        if not config.experiments:
            self._run_dbt(
                config, var, studies, [] if config.logs_in_use else ["int_liftmart__events"]
            )
            return Built(config, self._warehouse, as_of)
        to_build = set(self._warehouse.read("int_liftmart__experiments_to_build")["experiment_id"])
        names = [name for name in config.experiments if name in to_build]
        var["idle_metrics"] = metrics_beyond(config, names)
        n_analyses = sum(len(config.experiments[name].roles) for name in names)
        var["n_batches"] = {
            "profile": self._warehouse.batches_for(
                self._bytes_to_join(config, var["idle_metrics"])
            ),
            "experiment": self._warehouse.batches_for(n_analyses * _BYTES_AN_ANALYSIS),
        }
        idle = [
            f"tag:liftmart_{kind}" for kind in STUDY_KINDS if waiting or not getattr(config, kind)
        ]
        self.checks += self._run_dbt(config, var, ["package:liftmart"], guarded + idle)
        if waiting:
            assert isinstance(self._warehouse, DuckDBFile)
            published, built = (
                t["experiment_profiles"]
                for t in (self._warehouse.published, self._warehouse.tables)
            )
            others = self._warehouse.among(
                "experiment_id", self._whole.experiments.keys() - to_build
            )
            with self._warehouse.previewing(published, built, others):
                self._read(config, waiting)
                add_sources(var, config, self._sources)
                self._run_dbt(config, var, studies, [])
        return Built(
            config,
            self._warehouse,
            as_of,
            self._sources.has(config, "ledger", "assigned_at"),
            names,
        )

    def build_downstream(self) -> None:
        """The user's models that read the marts, with whatever else they need."""
        if self._dbt.has_downstream_models:
            self._progress("Building your models")
            # With this var, the marts have their published names.
            var = self._dbt.graph_var | {"is_run": False}
            dbt = Dbt(
                self._workspace.project, self._workspace.scratch, self._cache / "downstream", var
            )
            done = " ".join(["package:liftmart", *(f"+{ref}" for ref in self._refs)])
            dbt.build(self._whole, var, "@package:liftmart", done, self._full_refresh)

    def forget_logs(self) -> None:
        """dbt's logs quote its errors, and so whatever those quoted."""
        for folder in "logs", "rehearsal/logs", "downstream/logs":
            shutil.rmtree(self._cache / folder, ignore_errors=True)

    @contextmanager
    def tidying_up(self) -> Iterator[None]:
        """Working tables may hold only some experiments, so none is left for a reader to find."""
        try:
            yield
        finally:
            lasting = (
                table for table in self._dbt.tables.values() if table.database != WORKING_DATABASE
            )
            with suppress(WarehouseError):  # the next run replaces them
                self._warehouse.clear([*lasting, *self._sources.loaded.values()])

    def _read(self, config: Config, labels: list[str]) -> None:
        self._sources.find(config, labels)
        self._sources.prepare(
            config, self._whole, labels, self._warehouse.published["int_liftmart__log_counts"]
        )

    def _run_dbt(
        self, config: Config, var: Var, select: list[str], exclude: list[str]
    ) -> list[Check]:
        (self._cache / "vars.yml").write_text(
            as_vars(var), "utf-8"
        )  # for `dbt compile` and `dbt docs`
        # Each key test is a pass over its mart, so those are left to `dbt test`.
        selected, excluded = (
            " ".join(f"{selector},package:liftmart" for selector in selectors)
            for selectors in (select, [*exclude, "test_name:unique_key"])
        )
        try:
            return self._dbt.build(config, var, selected, excluded)
        except UnreadableValue as error:
            stops = list(error.stops)
            if error.label in config.sources:
                needing = needs_of(config, error.label).places.get(error.column.lower())
                stops = needing or [place_of_source(error.label, config)]
            stops += [
                f"{k}.{n}"
                for (k, n), s in config.studies.items()
                for side in s.sides
                if error.label == f"{k}.{n}.{side}"
            ]
            raise InputError(str(error), stops) from None

    def _built_ref(self, ref: str) -> str:
        """The relation of one of the user's models, which is built the first time that it is asked for."""
        if ref not in self._refs:
            try:
                relation = self._dbt.relation_of(ref)
                self._dbt.build(self._whole, self._dbt.graph_var, f"+{ref}", "", self._full_refresh)
            except LiftmartError as error:
                label = next(
                    label for label, source in self._whole.sources.items() if source.ref == ref
                )
                raise type(error)(f"{label} ({ref}): {error}") from None
            self._refs[ref] = relation
        return self._refs[ref]

    def _may_read_profiles(self, config: Config) -> list[str]:
        """Studies' relations, which may be experiment_profiles or a view of it, so they wait for it."""
        relations = {
            ".".join(keys): source.relation
            for keys, source in config.sources_by_keys.items()
            if keys[0] in STUDY_KINDS and source.relation and config.experiments
        }
        if isinstance(self._warehouse, DuckDBFile):
            return list(relations)
        for label in (
            label for label, sql in relations.items() if "experiment_profiles" in sql.lower()
        ):
            message = f"{label}: that relation holds the last run's rows. Use experiment: NAME."
            raise InputError(message, [place_of_source(label, config)])
        return []

    def _bytes_to_join(self, config: Config, idle: list[str]) -> int:
        if not isinstance(self._warehouse, DuckDBFile):
            return 0
        counts = "count(*), approx_count_distinct(profile_id)"
        n_assignments, n_profiles = self._warehouse.read(
            "int_liftmart__assignments", columns=counts
        ).row(0)
        n_events = self._warehouse.read("int_liftmart__events_in_reach", columns="count(*)").item()
        n_distinct = sum(
            m.aggregate == "distinct" for name, m in config.metrics.items() if name not in idle
        )
        n_matches = n_events * n_assignments // max(n_profiles, 1) // 2
        return int(
            2
            * (
                n_assignments * len(config.metrics) * _BYTES_A_CELL
                + n_matches * min(n_distinct, _LISTS_AT_ONCE) * _BYTES_A_VALUE
            )
        )
