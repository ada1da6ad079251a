"""What Great Expectations found of each source, for the page and the terminal."""

import polars as pl

from liftmart.report.content import Block, Cell, Table, badge
from liftmart.report.queries import Query, Wanted, select
from liftmart.report.sections import Marts
from liftmart.report.stops import Stop
from liftmart.report.wording import listed
from liftmart.warehouse import Row

_OUTCOMES = {"critical": "fail", "warning": "warn"}
_COLUMNS = "suite severity experiments description n_unexpected n_rows observed_value"


def validation_block(marts: Marts, stop: Stop | None) -> Block | None:
    """After a stop, what an earlier run found of a source is not shown."""
    results = marts["validation_results"]
    if results.is_empty():
        return None
    unmet: dict[str, Wanted] = {"success": False, "severity": list(_OUTCOMES)}
    current = []
    if stop:
        runs = marts["run_history"]["run_id"].to_list()
        current = unmet["run_id"] = runs[runs.index(stop.run_id) :]
    rows, query = select(
        results, Query("validation_results", _COLUMNS.split(), unmet, "suite, row_order")
    )
    cells = [
        {
            "Suite": Cell(row["suite"]),
            "Status": badge(_OUTCOMES[row["severity"]]),
            "Finding": Cell(_sentence(row), style="words"),
        }
        for row in rows
    ]
    counts = [
        f"{suite['suite'][0]} (not checked, since the run stopped)"
        if stop and suite["run_id"][0] not in current
        else f"{suite['suite'][0]} ({suite['success'].sum()} of {suite.height} met)"
        for suite in results.partition_by("suite", maintain_order=True)
    ]
    text = f"Each source has a suite of expectations: {listed(counts)}. The command liftmart data-docs shows them all."
    return Block("Checks on the sources", text, Table(cells, query))


def unread_warnings(marts: Marts, run_id: str) -> list[str]:
    """Those of this run on sources that no experiment reads, and which so are among no experiment's checks."""
    results = marts["validation_results"]
    if results.is_empty():
        return []
    shown = marts["experiment_checks"]["subject"].to_list()
    own = results.filter(
        ~pl.col("source").is_in(shown), run_id=run_id, severity="warning", success=False
    )
    return [f"{row['source']}: {_sentence(row)}" for row in own.to_dicts()]


def _sentence(row: Row) -> str:
    scope = f" for {row['experiments']}" if row["experiments"] else ""
    if row["n_unexpected"] is not None:
        found = f"{row['n_unexpected']:,} of {row['n_rows']:,} rows break it"
    else:
        found = f"Found: {row['observed_value'] or 'no value'}"
    return f"Expected{scope}: {row['description'].removesuffix('.')}. {found}."
