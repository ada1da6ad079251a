"""Drives dbt in this process, through dbtRunner."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from liftmart.checks import Check
from liftmart.config import Config
from liftmart.dbt.errors import explain
from liftmart.dbt.flags import FIXED, for_own_models
from liftmart.dbt.project import OWN_PROJECT, DbtProject
from liftmart.errors import InputError, WarehouseError, suggest
from liftmart.warehouse import Table

ASIDE = "liftmart_next_"  # as macros/storage.sql names what a run has yet to publish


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
        self._models = [
            node
            for node in self._nodes.values()
            if node.package_name == "liftmart" and node.resource_type == "model"
        ]
        self.tables = {
            model.name: Table(model.database, model.schema, model.identifier, model.description)
            for model in self._models
        }
        if not self.tables:
            raise InputError(
                f"{project.folder} lacks the liftmart package. Add this to its packages.yml, "
                f"and run `dbt deps`:\n\npackages:\n  - local: {OWN_PROJECT}"
            )
        if (schema := self.tables["experiment_profiles"].schema) != project.schema:
            raise InputError(
                f"{project.folder} puts liftmart's marts in {schema}. They belong beside the results, "
                f"in the target's schema, {project.schema}. Remove that +schema."
            )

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

    @property
    def has_downstream_models(self) -> bool:
        return any(
            self._reads_liftmart(n) for n in self._nodes.values() if n.package_name != "liftmart"
        )

    def relation_of(self, ref: str) -> str:
        nodes = {n.name: n for n in self._nodes.values() if n.is_refable and n.relation_name}
        if ref not in nodes:
            raise InputError(f"The dbt project has no table or view {ref!r}. {suggest(ref, nodes)}")
        if self._reads_liftmart(nodes[ref]):
            raise InputError(
                f"{ref} reads liftmart's marts, so it is built last and can't be a source."
            )
        return str(nodes[ref].relation_name)

    def build(
        self,
        config: Config,
        var: dict[str, Any],
        select: str,
        exclude: str = "",
        full_refresh: bool = False,
    ) -> list[Check]:
        """Builds the selected nodes, and returns a check for each of liftmart's data tests."""
        # An exclusion would take tests along with it, so they follow a model only where there is none.
        arguments = ["build", "--select", select, "--exclude", f"resource_type:unit_test {exclude}"]
        arguments += ["--indirect-selection", "empty" if exclude else "buildable"]
        outcome = self._invoke(arguments + (["--full-refresh"] if full_refresh else []), var)
        results = sorted(outcome.result, key=lambda result: result.node.name)
        for failed in (result for result in results if result.status in ("error", "fail")):
            raise explain(failed.node.name, self._project.scrubbed(failed.message or ""), config)
        return [
            Check("dbt_test", r.node.name, "pass", "The dbt test found no faulty row.", r.failures)
            for r in results
            if r.node.resource_type == "test" and r.node.package_name == "liftmart"
        ]

    def _reads_liftmart(self, node: Any) -> bool:
        """Directly, or through other models."""
        seen, waiting = set(), list(node.depends_on_nodes)
        while waiting:
            if (parent := waiting.pop()) not in seen:
                seen.add(parent)
                waiting += getattr(self._nodes.get(parent), "depends_on_nodes", [])
        return any(parent.split(".")[1] == "liftmart" for parent in seen)

    def _invoke(self, arguments: Sequence[str], var: dict[str, Any]) -> Any:
        from dbt.cli.main import dbtRunner

        stated = yaml.dump({"liftmart": var}, Dumper=yaml.CSafeDumper, sort_keys=False)
        outcome = dbtRunner(self._manifest).invoke(
            [*arguments, *self._options, "--vars", stated],
            **self._flags,
            full_refresh="--full-refresh" in arguments,
        )
        if isinstance(outcome.exception, KeyboardInterrupt):
            raise outcome.exception
        if outcome.exception:
            kind = InputError if arguments[0] == "parse" else WarehouseError
            raise kind(self._project.scrubbed(f"dbt failed: {outcome.exception}"))
        return outcome
