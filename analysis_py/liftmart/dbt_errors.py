"""Tells a fault in the input from a fault in the warehouse, in what dbt reports."""

import re
from typing import Any

from liftmart.errors import InputError, LiftmartError, WarehouseError

# As DuckDB, Postgres and Spark wrap the message of liftmart.raise_error.
_UNREADABLE = re.compile(
    r'(?:^\s*|Invalid Input Error: |(for type bigint: ")|\[USER_RAISED_EXCEPTION\] )'
    r'Unreadable input: (.*?)(?(1)")(?: SQLSTATE: \w+)?$',
    re.MULTILINE,
)
_BAD_SQL = re.compile(
    r"^\s*((?:(?:Binder|Conversion|Parser) Error: |operator does not exist|invalid input syntax"
    r"|\[(?:DATATYPE_MISMATCH|UNRESOLVED_ROUTINE|PARSE_SYNTAX_ERROR)).*)$",
    re.MULTILINE,
)
_NO_AGGREGATE = re.compile(r"No macro named 'aggregate_(\w+)'")
_MODELS_WITH_CONDITIONS = re.compile("events|assignments|log_counts|log_ids|repeated_keys")


def explain(node: str, message: str, var: dict[str, Any]) -> LiftmartError:
    if found := _UNREADABLE.search(message):
        return InputError(found[2])
    if found := _NO_AGGREGATE.search(message):
        metric = next(n for n, m in var["metrics"].items() if m.get("aggregate") == found[1])
        return InputError(
            f"metrics.{metric}: {found[1]} is not one of liftmart's aggregates, and your dbt "
            f"project has no macro default__aggregate_{found[1]}."
        )
    if (found := _BAD_SQL.search(message)) and _MODELS_WITH_CONDITIONS.search(node):
        conditions = _conditions(var, on_ledger="assignments" in node)
        # Most warehouses quote the line that they failed on.
        quoted = {place: sql for place, sql in conditions.items() if sql.strip()[:30] in message}
        if suspects := quoted or conditions:
            place = next(iter(suspects)) if len(suspects) == 1 else f"One of {', '.join(suspects)}"
            return InputError(f"{place} does not fit its columns' types or values. {found[1]}")
    return WarehouseError(f"dbt failed at {node}: {message.strip()[:2000]}")


def _conditions(var: dict[str, Any], on_ledger: bool) -> dict[str, str]:
    experiments = var.get("experiments", {}).items()
    sections = {f"experiments.{name}": experiment for name, experiment in experiments}
    if not on_ledger:
        sections = {f"{place}.trigger": e.get("trigger", {}) for place, e in sections.items()}
        sections |= {f"metrics.{name}": metric for name, metric in var.get("metrics", {}).items()}
    found = {f"{place}.where": s["where"] for place, s in sections.items() if s.get("where")}
    for name, log in () if on_ledger else var.get("logs", {}).items():
        for key in "outages", "quiet":
            for number, stretch in enumerate(log.get(key, [])):
                if isinstance(stretch.get("only"), str):
                    found[f"logs.{name}.{key}.{number}.only"] = stretch["only"]
    return found
