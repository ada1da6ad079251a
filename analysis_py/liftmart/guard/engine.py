"""Has Great Expectations judge counts that the warehouse made, so that no row leaves it.

An expectation names the metrics that it needs, such as the count of nulls. Those are usually worked
out by an execution engine, and none of those runs on DuckDB. Here dbt's counts stand in for them.
"""

import os
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from liftmart.errors import WarehouseError

_IMPORTING = threading.Lock()


@dataclass(frozen=True)
class Counts:
    n_rows: int = 0
    n_unexpected: int = 0
    n_missing: int = 0  # rows that the expectation passes over, since they have no value
    observed: Any = None  # for an expectation on a whole column


@dataclass(frozen=True)
class Expected:
    """An expectation, by Great Expectations' name and arguments, with what was counted for it."""

    type: str
    arguments: Mapping[str, Any]
    counts: Counts
    description: str | None = None  # which Data Docs shows in place of its own words
    meta: Mapping[str, Any] = field(default_factory=dict)


def start_importing() -> None:
    """The import takes a second or two, which can pass while the warehouse works."""
    threading.Thread(target=imported, daemon=True).start()


def imported() -> Any:
    os.environ["GX_ANALYTICS_ENABLED"] = "false"
    with _IMPORTING, _without_spark_connect():
        import great_expectations
    return great_expectations


def validate(expected: Expected, severity: str) -> dict[str, Any]:
    """The validation result, as Great Expectations stores it. It holds counts, and no value of any row."""
    imported()
    from great_expectations.expectations.registry import get_expectation_impl

    expectation = get_expectation_impl(expected.type)(
        **expected.arguments,
        severity=severity,
        description=expected.description,
        meta=dict(expected.meta),
    )
    options = {"result_format": "BASIC"}
    needed = expectation.get_validation_dependencies(runtime_configuration=options)
    metrics = {
        metric.id: _metric(name, expected) for name, metric in needed.metric_configurations.items()
    }
    result: dict[str, Any] = expectation.metrics_validate(metrics, options).to_json_dict()
    return result


def _metric(name: str, expected: Expected) -> Any:
    counts = expected.counts
    # An expectation passes over what is missing, and a count that is missing must not pass.
    if not all(isinstance(n, int) for n in (counts.n_rows, counts.n_unexpected, counts.n_missing)):
        raise WarehouseError(f"The guard could not count for {expected.type}: {counts}.")
    if name == "table.row_count":
        return counts.n_rows
    if name == "column_values.nonnull.unexpected_count":
        return counts.n_missing
    by_ending = {
        "unexpected_count": counts.n_unexpected,
        "filtered_row_count": counts.n_rows - counts.n_missing,
        "unexpected_values": [],
    }
    return by_ending.get(name.rsplit(".", 1)[1], counts.observed)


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
