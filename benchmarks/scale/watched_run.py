"""`liftmart`, which also notes the seconds of each model and step, and how much data Python reads."""

import atexit
import json
import os
from pathlib import Path
from typing import Any

import polars as pl

from liftmart.cli import main
from liftmart.dbt.runner import Dbt
from liftmart.runs.journal import Journal
from liftmart.warehouse.duckdb_file import DuckDBFile

notes: dict[str, Any] = {"bytes_read": 0, "steps": {}}
query, invoke, close = DuckDBFile.query, Dbt._invoke, Journal.close


def counted_query(warehouse: DuckDBFile, sql: str) -> pl.DataFrame:
    rows = query(warehouse, sql)
    notes["bytes_read"] += rows.estimated_size()
    return rows


def timed_invoke(dbt: Dbt, arguments: list[str], var: dict[str, Any]) -> Any:
    # Models that run side by side slow each other, so their own times need one thread.
    alone = ["--threads", "1"] if os.environ.get("ONE_MODEL_AT_A_TIME") else []
    outcome = invoke(dbt, arguments + alone, var)
    if arguments[0] == "build":
        notes["steps"] |= {result.node.name: result.execution_time for result in outcome.result}
    return outcome


def noted_close(journal: Journal, *arguments: Any) -> None:
    notes["steps"] |= {f"[{row['step']}]": row["seconds"] for row in journal.steps()}
    close(journal, *arguments)


if __name__ == "__main__":
    DuckDBFile.query, Dbt._invoke, Journal.close = counted_query, timed_invoke, noted_close
    atexit.register(lambda: Path("notes.json").write_text(json.dumps(notes)))
    main()
