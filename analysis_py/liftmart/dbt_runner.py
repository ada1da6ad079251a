"""Drives dbt in this process."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from liftmart.checks import Check
from liftmart.dbt_errors import explain
from liftmart.dbt_host import OWN_PROJECT, Host
from liftmart.errors import InputError, WarehouseError, suggest
from liftmart.warehouse import Column, Table
from liftmart.warehouse.duckdb_file import WORKING_DATABASE

_MAIN_MART = "model.liftmart.experiment_profiles"


class Dbt:
    """Parses once, on the part of the var that shapes the graph, so dbt's cache outlasts as_of."""

    def __init__(self, host: Host, scratch: Path, cache: Path, graph_var: dict[str, Any]) -> None:
        os.environ["DBT_SEND_ANONYMOUS_USAGE_STATS"] = "false"
        self.graph_var, self._host = graph_var, host
        host.write_profile(scratch)
        self._options = [
            *("--project-dir", str(host.project), "--profiles-dir", str(scratch)),
            *("--target", host.target, "--profile", host.profile),
            *("--target-path", str(cache / "target"), "--log-path", str(cache / "logs")),
            *("--log-level", "none", "--log-level-file", "none" if host.secrets else "info"),
            *("--no-use-colors", "--no-write-json"),
        ]
        self._manifest: Any = None
        self._manifest = self._invoke(["parse"], graph_var)
        if _MAIN_MART not in self._manifest.nodes:
            raise InputError(
                f"{host.project} lacks the liftmart package. Add this to its packages.yml, "
                f"and run `dbt deps`:\n\npackages:\n  - local: {OWN_PROJECT}"
            )
        if (schema := self._manifest.nodes[_MAIN_MART].schema) != host.schema:
            raise InputError(
                f"{host.project} puts liftmart's marts in {schema}. They belong beside the results, "
                f"in the target's schema, {host.schema}. Remove that +schema."
            )
        self._models = [n for n in self._own(self._manifest.nodes) if n.resource_type == "model"]
        self.published = self._tables()

    @property
    def code(self) -> list[str]:
        """The SQL that liftmart's models may come to, with any that the user's project overrides."""
        macros = sorted(self._manifest.macros.items())
        models = sorted(self._models, key=lambda model: model.name)
        return [macro.macro_sql for _, macro in macros] + [model.raw_code for model in models]

    @property
    def has_downstream_models(self) -> bool:
        nodes = self._manifest.nodes.values()
        return any(self._reads_liftmart(node) for node in nodes if node.package_name != "liftmart")

    def build_aside(self) -> dict[str, Table]:
        """From now on, a model whose table outlasts the run is built under another name."""
        for model in self._models:
            if "liftmart_kept" in model.tags:
                model.alias = f"liftmart_next_{model.name}"
            # A view looks its tables up in its own database, so one on sources stays with them.
            elif self._host.file and "liftmart_reads_sources" not in model.tags:
                model.database = WORKING_DATABASE
            is_plain = model.config.materialized in ("table", "view") and not model.config.post_hook
            if self._host.file and model.schema != self._host.schema and is_plain:
                model.config.materialized = f"liftmart_scratch_{model.config.materialized}"
        return self._tables()

    def working_tables(self) -> list[Table]:
        """Those that would outlast the connection."""
        built = self._tables()
        return [built[m.name] for m in self._models if m.database != WORKING_DATABASE]

    def build_in_place(self) -> None:
        for model in self._models:
            table = self.published[model.name]
            model.database, model.alias = table.database, table.name

    def relation_of(self, ref: str) -> str:
        nodes = {
            n.name: n for n in self._manifest.nodes.values() if n.is_refable and n.relation_name
        }
        if ref not in nodes:
            raise InputError(f"The dbt project has no table or view {ref!r}. {suggest(ref, nodes)}")
        if self._reads_liftmart(nodes[ref]):
            raise InputError(
                f"{ref} reads liftmart's marts, so it is built last and can't be a source."
            )
        return str(nodes[ref].relation_name)

    def build(
        self, var: dict[str, Any], select: str, exclude: str = "", full_refresh: bool = False
    ) -> list[Check]:
        """Builds the selected nodes, and returns a check for each of liftmart's data tests."""
        # An exclusion would take tests along with it, so they follow a model only where there is none.
        arguments = [
            "build",
            "--select",
            select,
            "--indirect-selection",
            "empty" if exclude else "buildable",
        ]
        arguments += ["--exclude", f"resource_type:unit_test {exclude}"]
        results = self._invoke(arguments + ["--full-refresh"] * full_refresh, var)
        return [
            Check("dbt_test", r.node.name, "pass", "The dbt test found no faulty row.", r.failures)
            for r in sorted(results, key=lambda result: result.node.name)
            if r.node.resource_type == "test" and r.node.package_name == "liftmart"
        ]

    def _reads_liftmart(self, node: Any) -> bool:
        """Directly, or through other models."""
        seen, waiting = set(), list(node.depends_on_nodes)
        while waiting:
            if (parent := waiting.pop()) not in seen:
                seen.add(parent)
                waiting += getattr(self._manifest.nodes.get(parent), "depends_on_nodes", [])
        return any(parent.split(".")[1] == "liftmart" for parent in seen)

    def _own(self, nodes: dict[str, Any]) -> list[Any]:
        return [n for n in nodes.values() if n.package_name == "liftmart" and n.relation_name]

    def _tables(self) -> dict[str, Table]:
        return {
            node.name: Table(
                node.database,
                node.schema,
                node.identifier,
                node.description,
                [Column(c.name, c.data_type, c.description) for c in node.columns.values()],
            )
            for node in self._models + self._own(self._manifest.sources)
        }

    def _invoke(self, arguments: Sequence[str], var: dict[str, Any]) -> Any:
        from dbt.cli.main import dbtRunner

        variables = yaml.safe_dump({"liftmart": var}, sort_keys=False)
        outcome = dbtRunner(self._manifest).invoke(
            [*arguments, *self._options, "--vars", variables]
        )
        if isinstance(outcome.exception, KeyboardInterrupt):
            raise outcome.exception
        if outcome.exception:
            kind = InputError if arguments[0] == "parse" else WarehouseError
            raise kind(self._host.scrubbed(f"dbt failed: {outcome.exception}"))
        if not outcome.success:
            failed = next(r for r in outcome.result if r.status in ("error", "fail"))
            raise explain(failed.node.name, self._host.scrubbed(failed.message or ""), var)
        return outcome.result
