"""The steps that a run and a rehearsal share: read the sources, guard them, and build the dbt models."""

import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from liftmart.checks import Check
from liftmart.config import Config
from liftmart.config.project import STUDY_KINDS
from liftmart.config.values import parse_time
from liftmart.dbt.errors import UnreadableValue
from liftmart.dbt.runner import Dbt
from liftmart.errors import InputError, LiftmartError, WarehouseError
from liftmart.guard.engine import start_importing
from liftmart.ingest.needs import needs_of, place_of_source
from liftmart.ingest.resolve import Sources
from liftmart.ingest.scans import NeedsWholeRead
from liftmart.runs.batches import batch_counts
from liftmart.runs.fetching import FOR_THE_GUARD, FOR_THE_RESULTS
from liftmart.runs.finality import Finality
from liftmart.runs.guarding import Guarding
from liftmart.runs.misplaced_state import adopt_misplaced_state
from liftmart.runs.partitions import Partitioning, ReadFurther
from liftmart.runs.reuse import Reuse
from liftmart.runs.user_models import UserModels
from liftmart.runs.variables import Var, add_sources, graph_var, metrics_beyond, run_var
from liftmart.runs.workspace import Workspace
from liftmart.studies.kind import EXPERIMENTS_AT_ONCE, OF_EACH_EXPERIMENT, Built
from liftmart.warehouse import Column, Row, Table
from liftmart.warehouse.duckdb_file import WORKING_DATABASE, DuckDBFile

Progress = Callable[[str], None]
_LOGS = "+tag:liftmart_logs"
_GUARDED = [_LOGS, "+tag:liftmart_guarded"]
_DAYS, _ON_DEMAND, _LINKS = "tag:liftmart_days", "tag:liftmart_on_demand", "tag:liftmart_links"
_EXPECTATIONS = "tag:liftmart_expectations"
_STUDIES = {kind: f"tag:liftmart_{kind}" for kind in STUDY_KINDS}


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
        self._whole, self._progress = config, progress
        self._workspace, self._warehouse = workspace, workspace.warehouse
        graph = graph_var(config) | ({"rehearsal": rehearsal} if rehearsal else {})
        if config.identities:  # an experiment may read logs only for a study's sake
            graph["identities"] = {"ref": config.identities.ref}
        self._cache = workspace.scratch.parent / ("rehearsal" if rehearsal else "")
        self._dbt = Dbt(workspace.project, workspace.scratch, self._cache, graph)
        self._warehouse.tables = self._dbt.tables
        self._warehouse.published = {**self._warehouse.published, **self._dbt.published}
        self._warehouse.clear_leftovers(self._dbt.tables.values())
        if not rehearsal:
            adopt_misplaced_state(self._dbt, self._warehouse)
        self._users = UserModels(self._dbt, config, full_refresh)
        self._sources = Sources(folder, workspace.scratch, self._warehouse, self._users.relation_of)
        self.guarding = Guarding(self._warehouse)
        self.partitioning: Partitioning | None = None  # of a run, and not of a rehearsal
        self._carried: set[str] = set()  # the tables of sources' rows that the next run adds to
        self._outdated: list[Table] = []  # those that earlier runs left, once the run has published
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
        if not reuse:
            return self._build(config, as_of, reuse, finality)
        partitioning = self.partitioning = self.partitioning or Partitioning(reuse)
        while True:
            changed = self._sources.use_scans(partitioning.plan(config, self._dbt.code))
            self.guarding.forget(changed)
            try:
                return self._build(config, as_of, reuse, finality)
            except ReadFurther:
                pass
            except NeedsWholeRead as need:
                partitioning.widen(need)
            except LiftmartError as error:
                if not partitioning.doubts(error):
                    raise

    def _build(
        self, config: Config, as_of: datetime, reuse: Reuse | None, finality: Finality | None
    ) -> Built:
        self._progress("Reading the sources")
        self._users.build_sources(config)
        self._dbt.start_again()
        self._warehouse.built.clear()
        waiting = self._may_read_profiles(config)
        self._read(config, [label for label in config.sources if label not in waiting])
        var = run_var(config, self._whole, self._sources, as_of)
        var["rehearsal"] = self._dbt.graph_var.get("rehearsal")
        if "identities" not in config.sources:
            var.pop("identities", None)
        if reuse and finality:
            reuse.add_to(var, config, self._sources, self._dbt.code)
            finality.add_to(var, config)
        self.checks = [c for label in config.sources for c in self._sources.checks.get(label, [])]
        if self.partitioning:
            self.partitioning.add_to(var)
            self.checks += self.partitioning.checks()
        self._expect(config, var, [label for label in config.sources if label not in waiting])
        if config.experiments or config.logs_in_use:
            self._guard(config, var, as_of, finality)

        self._progress("Building the marts")
        if config.experiments:
            has_times = self._sources.has(config, "ledger", "assigned_at")
            has_days = any(config.log_metrics_in(e.followed) for e in config.experiments.values())
            names = self._marts(config, var, waiting, has_days)
            return Built(config, self._warehouse, as_of, has_times, names, has_days)
        unread = [] if config.logs_in_use else ["int_liftmart__events"]
        self._run_dbt(config, var, _studies_of(config), unread)
        self._warehouse.prefetch(FOR_THE_RESULTS)
        return Built(config, self._warehouse, as_of)

    def _expect(self, config: Config, var: Var, labels: list[str]) -> None:
        def count(some: list[str]) -> None:
            start_importing()
            self._run_dbt(config, var | {"sources_to_validate": some}, [_EXPECTATIONS], [])

        self.checks += self.guarding.apply_own(config, labels, count, self._sources.scans)

    def _guard(self, config: Config, var: Var, as_of: datetime, finality: Finality | None) -> None:
        start_importing()
        if config.experiments:
            self.ledger = None
            self._run_dbt(config, var, _GUARDED, [_ON_DEMAND])
            self.ledger = self._warehouse.tables["stg_liftmart__ledger"]
        else:
            self._run_dbt(config, var, [_LOGS], [])
        self._warehouse.prefetch(FOR_THE_GUARD)
        if self.partitioning:
            self.partitioning.check(config)
        var["expired_logs"] = finality.check(config, as_of) if finality else []
        self._progress("Guarding the data")
        self.checks += self.guarding.apply_rules(
            config, as_of, partial(self._build_variant_volume, config, var)
        )

    def _build_variant_volume(self, config: Config, var: Var) -> None:
        if self.partitioning:
            self.partitioning.before_variant_volume()
        self._run_dbt(config, var, [_ON_DEMAND], [])

    def _marts(self, config: Config, var: Var, waiting: list[str], has_days: bool) -> list[str]:
        """Returns the experiments that were built. The sources that are `waiting` are read after them."""
        warehouse, studies = self._warehouse, _studies_of(config)
        to_build = set(warehouse.read("int_liftmart__experiments_to_build")["experiment_id"])
        names = [name for name in config.experiments if name in to_build]
        var["idle_metrics"] = metrics_beyond(config, names)
        unfinished = set(
            warehouse.read("int_liftmart__windows_in_use", "status = 'immature'")["experiment_id"]
        )
        running = [name for name in names if name in unfinished or config.experiments[name].stopped]
        var["settled_metrics"] = metrics_beyond(config, running)
        var["n_batches"] = batch_counts(config, names, warehouse)
        later = [tag for tag in _STUDIES.values() if waiting or tag not in studies]
        metrics = config.metrics.values()
        needs = {
            _DAYS: has_days,
            "tag:liftmart_funnels": any(metric.steps for metric in metrics),
            "tag:liftmart_quantiles": any(metric.quantile_share for metric in metrics),
        }
        unneeded = [_EXPECTATIONS, *(tag for tag, is_needed in needs.items() if not is_needed)]
        self.checks += self._run_dbt(config, var, ["package:liftmart"], _GUARDED + later + unneeded)
        few = OF_EACH_EXPERIMENT if len(names) <= EXPERIMENTS_AT_ONCE else ()
        warehouse.prefetch(FOR_THE_RESULTS + few)
        self._describe_profiles()
        if waiting:
            assert isinstance(warehouse, DuckDBFile)
            others = warehouse.among("experiment_id", self._whole.experiments.keys() - to_build)
            with warehouse.previewing("experiment_profiles", others):
                self._read(config, waiting)
                add_sources(var, config, self._sources)
                self._expect(config, var, waiting)
                self._run_dbt(config, var, studies, [])
        return names

    def _describe_profiles(self) -> None:
        """On a server, where Python describes the columns of what it publishes."""
        warehouse, model = self._warehouse, "int_liftmart__column_descriptions"
        if model in warehouse.built:
            table = self._dbt.published["experiment_profiles"]
            own = [Column(name, "", text) for name, text in warehouse.read(model).rows()]
            described = replace(table, columns=table.columns + own)
            warehouse.published = {**warehouse.published, table.name: described}

    def state_of_logs(self, config: Config) -> Collection[str]:
        """The models that the next run adds to. `config` is what the run publishes."""
        return self.partitioning.state if self.partitioning and config.logs_in_use else ()

    def log_reads(self, config: Config, run_id: str) -> list[Row]:
        """The rows to publish. The tables that they name then outlast the run."""
        if not self.partitioning:
            return []
        self._carried = self.partitioning.carried(config.logs_in_use)
        return self.partitioning.rows(run_id, config.logs_in_use)

    def finish(self, has_published: bool) -> None:
        """Builds the user's models that read the marts, and fires the project's on-run-end."""
        self._warehouse.clear(self._outdated)
        if has_published and self._dbt.lineage.readers:
            self._progress("Building your models")
        self._users.finish(has_published)

    def forget_logs(self) -> None:
        """dbt's logs quote its errors, and so whatever those quoted."""
        for folder in "logs", "rehearsal/logs", "downstream/logs":
            shutil.rmtree(self._cache / folder, ignore_errors=True)

    @contextmanager
    def tidying_up(self, will_finish: bool = False) -> Iterator[None]:
        """Working tables may hold only some experiments, so none is left for a reader to find.

        Unless the caller `will_finish`, as one that publishes does, the work ends here.
        """
        try:
            yield
        except Exception:
            with suppress(LiftmartError):
                self.finish(has_published=False)
            raise
        else:
            if not will_finish:
                self.finish(has_published=False)
            elif self.partitioning:
                self._keep_carried(self.partitioning)
        finally:
            lasting = (
                table for table in self._dbt.tables.values() if table.database != WORKING_DATABASE
            )
            with suppress(WarehouseError):  # the next run replaces them
                self._warehouse.clear([*lasting, *self._sources.loaded.values()])

    def _keep_carried(self, partitioning: Partitioning) -> None:
        """The rest hold the ids of people who may since have been deleted."""
        for name in self._carried:
            self._sources.loaded.pop(name, None)
        found = partitioning.all_carried()
        self._outdated = [table for name, table in found.items() if name not in self._carried]

    def _read(self, config: Config, labels: list[str]) -> None:
        self._sources.find(config, labels)
        self._sources.prepare(
            config, self._whole, labels, self._warehouse.published["int_liftmart__log_counts"]
        )

    def _run_dbt(
        self, config: Config, var: Var, select: list[str], exclude: list[str]
    ) -> list[Check]:
        if "identities" in self._dbt.graph_var and "identities" not in var:
            exclude = [*exclude, _LINKS]
        # Each key test is a pass over its mart, so those are left to `dbt test`.
        selected, excluded = (
            " ".join(f"{selector},package:liftmart" for selector in selectors)
            for selectors in (select, [*exclude, "test_name:unique_key"])
        )
        try:
            known = {"column_types": self._warehouse.known_types}
            return self._dbt.build(config, var | known, selected, excluded)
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
        finally:
            self._warehouse.note_built(self._dbt.built)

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


def _studies_of(config: Config) -> list[str]:
    return [tag for kind, tag in _STUDIES.items() if getattr(config, kind)]
