"""Drives dbt in this process, through dbtRunner."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import yaml

from liftmart.checks import Check
from liftmart.config import Config
from liftmart.dbt.errors import explain
from liftmart.dbt.flags import FIXED, for_own_models
from liftmart.dbt.hooks import END, START, firing
from liftmart.dbt.lineage import Lineage
from liftmart.dbt.manifest import CHOSEN, choose, rename, restore_own_settings
from liftmart.dbt.nodes import forget_compiled, table_of
from liftmart.dbt.project import OWN_PROJECT, WITHOUT_THE_PROJECT, DbtProject
from liftmart.errors import InputError, LiftmartError, WarehouseError
from liftmart.warehouse import Table

ASIDE = "liftmart_next_"  # as macros/storage.sql names what a run has yet to publish
_FORCED_CONTRACT = (
    "\nIf your project enforces contracts on every package, add this under models in its "
    "dbt_project.yml:\n\nliftmart:\n  +contract: {enforced: false}"
)


class Dbt:
    """Parses once, on the part of the var that shapes the graph, so dbt's cache outlasts as_of."""

    def __init__(
        self, project: DbtProject, scratch: Path, cache: Path, graph_var: dict[str, Any]
    ) -> None:
        os.environ["DBT_SEND_ANONYMOUS_USAGE_STATS"] = "false"
        self.graph_var, self._project = graph_var, project
        project.write_profile(scratch)
        folders = ["--project-dir", str(project.folder), "--profiles-dir", str(scratch)]
        self._flags = FIXED | for_own_models(folders)
        self._options = [
            *folders,
            *("--target", project.target, "--profile", project.profile),
            *("--target-path", str(cache / "target"), "--log-path", str(cache / "logs")),
            *("--log-level", "none", "--log-level-file", "none" if project.secrets else "info"),
            *("--no-use-colors", "--no-write-json"),
        ]
        self._manifest: Any = None
        self._manifest = self._invoke(["parse"], graph_var).result
        self._nodes = self._manifest.nodes
        own = [node for node in self._nodes.values() if node.package_name == "liftmart"]
        models = {node.name: node for node in own if node.resource_type == "model"}
        self._check_installed(models)
        self.projects_schema_for_state: str = models["int_liftmart__log_counts"].schema
        if project.folder != OWN_PROJECT:
            restore_own_settings((n for n in own if n.resource_type in ("model", "test")), project)
        self._models = [model for model in models.values() if model.config.enabled]
        self.tables = {model.name: table_of(model) for model in self._models}
        self.built: dict[str, Table] = {}  # by the last command
        self._own_nodes = own
        self._marts = {m.unique_id: m for m in self._models if m.config.meta["kind"] == "mart"}
        self._marts_built: dict[str, Any] = {}  # the latest result of each
        self.lineage = Lineage(self._manifest)
        self._check_readers()
        self.hooks = {START, END} & {
            tag for n in self._nodes.values() if n.resource_type == "operation" for tag in n.tags
        }

    @property
    def published(self) -> dict[str, Table]:
        """Where the tables that outlast a run go."""
        return {
            name: table.named(name) for name, table in self.tables.items() if ASIDE in table.name
        }

    @property
    def code(self) -> list[str]:
        """The SQL that liftmart's models may come to, with any that the user's project overrides."""
        macros = sorted(self._manifest.macros.items())
        models = sorted(self._models, key=lambda model: model.name)
        return [macro.macro_sql for _, macro in macros] + [model.raw_code for model in models]

    def build(self, config: Config, var: dict[str, Any], select: str, exclude: str) -> list[Check]:
        """Builds the selected nodes of liftmart's, and returns a check for each data test."""
        self.built = {}
        inline = [m for m in self._models if m.is_ephemeral_model and not m.compiled]
        forget_compiled(node for node in self._own_nodes if not node.is_ephemeral_model)
        with firing((), (), set()):
            outcome = self._invoke(
                [*_building(select), "--exclude", exclude, "--no-populate-cache"], var
            )
        done = [r.node for r in outcome.result if r.status == "success"]
        self.built = {model.name: table_of(model) for model in done + inline if model.compiled}
        results = sorted(outcome.result, key=lambda result: result.node.name)
        for failure in self.failures(results, config).values():
            raise failure
        self._marts_built |= {r.node.name: r for r in results if r.node.unique_id in self._marts}
        return [
            Check("dbt_test", r.node.name, "pass", "The dbt test found no faulty row.", r.failures)
            for r in results
            if r.node.resource_type == "test"
        ]

    def start_again(self) -> None:
        """Before the same models are built with another var."""
        forget_compiled(self._models)

    def build_users(
        self,
        keys: Collection[str],
        hooks: Collection[str],
        earlier: Sequence[Any],
        has_published: bool,
        full_refresh: bool,
    ) -> list[Any]:
        """Builds exactly these nodes, fires these hooks, and returns dbt's results."""
        choose(self.lineage.nodes.values(), keys)
        # dbt fires no hook unless something is selected, and an exposure sends no statement.
        select = f"tag:{CHOSEN}" if keys else "exposure:liftmart.liftmart_report"
        flags = FIXED | {"full_refresh": full_refresh} | ({} if keys else {"populate_cache": False})
        mart = self.tables["experiment_profiles"]
        with firing(hooks, earlier, {(mart.database, mart.schema)} if has_published else set()):
            return list(self._call(_building(select), self.graph_var, flags).result)

    def point_at_published(self) -> list[Any]:
        """From now on a ref() finds the published marts. Returns the results of those that were built."""
        for mart in self._marts.values():
            rename(mart, mart.name, self._project)
        self._manifest.build_flat_graph()
        return list(self._marts_built.values())

    def failures(self, results: Sequence[Any], config: Config) -> dict[str, LiftmartError]:
        return {
            r.node.unique_id: explain(r.node.name, self._project.scrubbed(r.message or ""), config)
            for r in sorted(results, key=lambda result: result.node.name)
            if r.status in ("error", "fail", "partial success")
        }

    def _check_installed(self, models: Collection[str]) -> None:
        if {"experiment_profiles", "int_liftmart__log_counts"} <= set(models):
            return
        if any(key.startswith("model.liftmart.") for key in self._manifest.disabled):
            raise InputError(
                f"{self._project.folder} disables liftmart's models. Set +enabled: true for "
                "liftmart, under models in its dbt_project.yml."
            )
        raise InputError(
            f"{self._project.folder} lacks the liftmart package. Add this to its packages.yml, "
            f"and run `dbt deps`:\n\npackages:\n  - local: {OWN_PROJECT}\n\n{WITHOUT_THE_PROJECT}"
        )

    def _check_readers(self) -> None:
        for key, readers in self.lineage.read.items():
            if key.startswith("model.") and key not in self._marts:
                raise InputError(
                    f"{self._nodes[min(readers)].name} refers to {self._nodes[key].name}, which in a "
                    "run holds only the experiments that changed. Refer to a mart."
                )

    def _invoke(self, arguments: Sequence[str], var: dict[str, Any]) -> Any:
        return self._call(arguments, var, self._flags)

    def _call(self, arguments: Sequence[str], var: dict[str, Any], flags: dict[str, Any]) -> Any:
        from dbt.cli.main import dbtRunner

        stated = yaml.dump({"liftmart": var}, Dumper=yaml.CSafeDumper, sort_keys=False)
        arguments = [*arguments, *self._options, "--vars", stated]
        outcome = dbtRunner(self._manifest).invoke(arguments, **flags)
        if isinstance(outcome.exception, KeyboardInterrupt):
            raise outcome.exception
        if outcome.exception:
            message = self._project.scrubbed(f"dbt failed: {outcome.exception}")
            if arguments[0] != "parse":
                raise WarehouseError(message)
            raise InputError(
                message + (_FORCED_CONTRACT if "Contract enforcement" in message else "")
            )
        return outcome


def _building(select: str) -> list[str]:
    """A test runs only if it is selected itself."""
    return ["build", "--select", select, "--indirect-selection", "empty"]
