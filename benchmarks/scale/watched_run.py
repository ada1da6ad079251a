"""`liftmart`, which also notes each model's seconds and how much data Python reads."""

import atexit
import json
from pathlib import Path
from typing import Any

import polars as pl

from liftmart.cli import main
from liftmart.dbt.runner import Dbt
from liftmart.warehouse.duckdb_file import DuckDBFile

notes: dict[str, Any] = {"bytes_read": 0, "models": {}}
query, invoke = DuckDBFile.query, Dbt._invoke


def counted_query(warehouse: DuckDBFile, sql: str) -> pl.DataFrame:
    rows = query(warehouse, sql)
    notes["bytes_read"] += rows.estimated_size()
    return rows


def timed_invoke(dbt: Dbt, arguments: list[str], var: dict[str, Any]) -> Any:
    results = invoke(dbt, arguments, var)
    if arguments[0] == "build":
        notes["models"] |= {result.node.name: result.execution_time for result in results}
    return results


if __name__ == "__main__":
    DuckDBFile.query, Dbt._invoke = counted_query, timed_invoke
    atexit.register(lambda: Path("notes.json").write_text(json.dumps(notes)))
    main()
