"""Drives dbt in this process."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from liftmart.checks import Check
from liftmart.dbt_host import OWN_PROJECT, Host
from liftmart.errors import InputError, LiftmartError, WarehouseError, suggest
from liftmart.warehouse import Column, Table

_MAIN_MART = "model.liftmart.experiment_profiles"
_UNREADABLE = re.compile(r"^\s*(?:Invalid Input Error: )?Unreadable input: (.*)$", re.MULTILINE)
_BAD_SQL = re.compile(r"^\s*((?:Binder|Conversion|Parser) Error: .*)$", re.MULTILINE)
_MODELS_WITH_CONDITIONS = re.compile("events|assignments|log_quality")


class Dbt:
    """Parses once, on the part of the var that shapes the graph, so dbt's cache outlasts as_of."""

    def __init__(self, host: Host, database: Path, cache: Path, graph_var: dict[str, Any]) -> None:
        os.environ["DBT_SEND_ANONYMOUS_USAGE_STATS"] = "false"
        self.database, self.graph_var, self._secrets = database, graph_var, host.secrets
        host.write_profile(database.parent, database)
        self._options = [
            *("--project-dir", str(host.project), "--profiles-dir", str(database.parent)),
            *("--target", host.target, "--profile", host.profile),
            *("--target-path", str(cache / "target"), "--log-path", str(cache / "logs")),
            *(
                "--log-level",
                "none",
                "--log-level-file",
                "none" if self._secrets else "info",
                "--no-use-colors",
                "--no-write-json",
            ),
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

    @property
    def tables(self) -> dict[str, Table]:
        nodes = [*self._manifest.nodes.values(), *self._manifest.sources.values()]
        return {
            node.name: Table(
                node.relation_name,
                node.description,
                [Column(c.name, c.data_type, c.description) for c in node.columns.values()],
            )
            for node in nodes
            if node.package_name == "liftmart" and node.relation_name
        }

    def relation_of(self, ref: str) -> str:
        relations = {n.name: n.relation_name for n in self._manifest.nodes.values() if n.is_refable}
        if not relations.get(ref):
            raise InputError(
                f"The dbt project has no table or view {ref!r}. {suggest(ref, relations)}"
            )
        return str(relations[ref])

    def build(
        self, var: dict[str, Any], select: str, exclude: str = "", full_refresh: bool = False
    ) -> list[Check]:
        """Builds the selected nodes, and returns a check for each of their data tests."""
        arguments = ["build", "--select", select, "--indirect-selection", "buildable"]
        arguments += ["--exclude", f"resource_type:unit_test {exclude}"]
        results = self._invoke(arguments + ["--full-refresh"] * full_refresh, var)
        return [
            Check("dbt_test", r.node.name, "pass", "The dbt test found no faulty row.", r.failures)
            for r in results
            if r.node.resource_type == "test" and r.node.package_name == "liftmart"
        ]

    def _invoke(self, arguments: Sequence[str], var: dict[str, Any]) -> Any:
        from dbt.adapters.duckdb.connections import DuckDBConnectionManager
        from dbt.cli.main import dbtRunner

        variables = yaml.safe_dump({"liftmart": var}, sort_keys=False)
        try:
            outcome = dbtRunner(self._manifest).invoke(
                [*arguments, *self._options, "--vars", variables]
            )
        finally:
            # Left open, dbt's connection keeps the file locked.
            DuckDBConnectionManager.close_all_connections()
        if isinstance(outcome.exception, KeyboardInterrupt):
            raise outcome.exception
        if outcome.exception:
            kind = InputError if arguments[0] == "parse" else WarehouseError
            raise kind(self._scrubbed(f"dbt failed: {outcome.exception}"))
        if not outcome.success:
            failed = next(r for r in outcome.result if r.status in ("error", "fail"))
            raise _explain(failed.node.name, self._scrubbed(failed.message or ""), var)
        return outcome.result

    def _scrubbed(self, message: str) -> str:
        for secret in self._secrets:
            message = message.replace(secret, "*****")
        return message


def _explain(node: str, message: str, var: dict[str, Any]) -> LiftmartError:
    if found := _UNREADABLE.search(message):
        return InputError(found[1])
    if (found := _BAD_SQL.search(message)) and _MODELS_WITH_CONDITIONS.search(node):
        conditions = _conditions(var, on_ledger="assignments" in node)
        # DuckDB quotes the line that it failed on.
        quoted = {place: sql for place, sql in conditions.items() if sql.strip()[:30] in message}
        if suspects := quoted or conditions:
            place = next(iter(suspects)) if len(suspects) == 1 else f"One of {', '.join(suspects)}"
            return InputError(f"{place} does not fit its columns' types or values. {found[1]}")
    return WarehouseError(f"dbt failed at {node}: {message.strip()}")


def _conditions(var: dict[str, Any], on_ledger: bool) -> dict[str, str]:
    experiments = var.get("experiments", {}).items()
    sections = {f"experiments.{name}": experiment for name, experiment in experiments}
    if not on_ledger:
        sections = {f"{place}.trigger": e.get("trigger", {}) for place, e in sections.items()}
        sections |= {f"metrics.{name}": metric for name, metric in var.get("metrics", {}).items()}
    return {f"{place}.where": s["where"] for place, s in sections.items() if s.get("where")}
