"""What Great Expectations found of each source, for the page and the terminal."""

import polars as pl

from liftmart.report.sections import Marts
from liftmart.warehouse import Row

_OUTCOMES = {"critical": "fail", "warning": "warn"}


def suite_views(marts: Marts) -> list[Row]:
    """Each suite, with a sentence for each expectation that stopped something or warns."""
    results = marts["validation_results"]
    return [
        {
            "name": rows["suite"][0],
            "n_met": rows["success"].sum(),
            "n_expectations": rows.height,
            "unmet": [(_OUTCOMES[row["severity"]], _sentence(row)) for row in _unmet(rows)],
        }
        for rows in (results.partition_by("suite", maintain_order=True) if results.height else [])
    ]


def unread_warnings(marts: Marts, run_id: str) -> list[str]:
    """Those of this run on sources that no experiment reads, and which so are among no experiment's checks."""
    results = marts["validation_results"]
    if results.is_empty():
        return []
    shown = marts["experiment_checks"]["subject"].to_list()
    own = results.filter(~pl.col("source").is_in(shown), run_id=run_id, severity="warning")
    return [f"{row['source']}: {_sentence(row)}" for row in _unmet(own)]


def _unmet(results: pl.DataFrame) -> list[Row]:
    return results.filter(~pl.col("success"), pl.col("severity") != "info").to_dicts()


def _sentence(row: Row) -> str:
    scope = f" for {row['experiments']}" if row["experiments"] else ""
    if row["n_unexpected"] is not None:
        found = f"{row['n_unexpected']:,} of {row['n_rows']:,} rows break it"
    else:
        found = f"Found: {row['observed_value'] or 'no value'}"
    return f"Expected{scope}: {row['description'].removesuffix('.')}. {found}."
