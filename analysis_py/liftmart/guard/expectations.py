"""Runs rules on a small frame of counts through Great Expectations."""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from liftmart.checks import Check
from liftmart.errors import WarehouseError
from liftmart.warehouse import Row

_IMPORTING = threading.Lock()


@dataclass(frozen=True)
class Rule:
    """A count that must lie within bounds on every row."""

    check_name: str
    column: str
    severity: Literal["warn", "fail"]
    complaint: Callable[[Row], str]
    all_clear: str | Callable[[Row], str]
    at_least: int | None = None
    at_most: int | None = 0
    value: str | None = None  # the column to publish, if not that one


def start_importing() -> None:
    """The import takes a second or two, which can pass while the warehouse works."""
    threading.Thread(target=_imported, daemon=True).start()


def _imported() -> tuple[Any, Any]:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    with _IMPORTING, _without_spark_connect():
        import great_expectations as gx
        from great_expectations.data_context.types import base
    return gx, base


def apply_rules(suites: Sequence[tuple[Sequence[Rule], Sequence[Row]]]) -> list[Check]:
    """One check for each rule and row. Each row names what it is about as its `subject`."""
    gx, base = _imported()
    settings = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        progress_bars=base.ProgressBarsConfig(globally=False),
        analytics_enabled=False,
    )
    context = gx.get_context(project_config=settings, mode="ephemeral")
    asset = context.data_sources.add_pandas("liftmart").add_dataframe_asset("counts")
    definition = asset.add_batch_definition_whole_dataframe("all")

    checks = []
    for rules, rows in suites:
        if not rows:
            continue
        counts = pl.DataFrame({rule.column: [row[rule.column] for row in rows] for rule in rules})
        # An expectation passes over nulls, and a count that is missing must not pass.
        if counts.null_count().sum_horizontal().item():
            raise WarehouseError(
                f"The guard is missing counts for {[row['subject'] for row in rows]}."
            )
        expectations = [
            gx.expectations.ExpectColumnValuesToBeBetween(
                column=rule.column, min_value=rule.at_least, max_value=rule.at_most
            )
            for rule in rules
        ]
        batch = definition.get_batch({"dataframe": counts.to_pandas()})
        suite = gx.ExpectationSuite(name="guard", expectations=expectations)
        results = batch.validate(suite, result_format="COMPLETE").results
        by_column = {result.expectation_config.kwargs["column"]: result for result in results}
        for rule in rules:
            result = by_column[rule.column]
            if "unexpected_index_list" not in result.result:
                raise WarehouseError(
                    f"The {rule.check_name} check could not run: {result.exception_info}"
                )
            broken = set(result.result["unexpected_index_list"])
            checks += [_check(rule, row, index in broken) for index, row in enumerate(rows)]
    return checks


@contextmanager
def _without_spark_connect() -> Iterator[None]:
    """Great Expectations imports this if it can, and under `python -c` that import exits with 0."""
    name = "pyspark.sql.connect"
    sys.modules.setdefault(name, None)  # type: ignore[arg-type]
    try:
        yield
    finally:
        if sys.modules[name] is None:
            del sys.modules[name]


def _check(rule: Rule, row: Row, is_broken: bool) -> Check:
    said = rule.complaint if is_broken else rule.all_clear
    message = said if isinstance(said, str) else said(row)
    status = rule.severity if is_broken else "pass"
    return Check(
        rule.check_name,
        row["subject"],
        status,
        message,
        float(row[rule.value or rule.column]),
        experiment_id=row.get("experiment_id"),
        stops=row.get(f"{rule.check_name}_stops") or row.get("stops"),
    )
