"""What check-warehouse takes for a difference, and how it says so."""

import polars as pl
import pytest
from typer.testing import CliRunner

from liftmart import parity
from liftmart.cli import main
from liftmart.parity.comparison import differences

WANTED = pl.DataFrame(
    {"metric": ["a", "b"], "n": [1, 2], "effect": [0.5, None], "means": [[1.0], []], "run_id": "x"}
)


def test_order_letter_case_stamps_and_rounding_are_no_difference():
    found = WANTED.reverse().with_columns(pl.col("effect") + 1e-12, run_id=pl.lit("y"))
    assert differences(found.select(WANTED.columns[::-1]).rename(str.upper), WANTED) == []


@pytest.mark.parametrize(
    ("found", "said"),
    [
        (WANTED.with_columns(pl.col("effect") + 1e-6), "a, 1: effect is 0.500001 in place of 0.5."),
        (WANTED.fill_null(0), "b, 2: effect is 0.0 in place of None."),
        (WANTED.with_columns(means=[1.0]), "b, 2: means is [1.0] in place of []."),
        (WANTED.head(1), "It has 1 rows in place of 2."),
        (WANTED.drop("n"), "Only one of the two has the columns n."),
    ],
)
def test_any_other_change_is_named(found, said):
    assert differences(found, WANTED) == [said]


def test_a_difference_fails_the_command(monkeypatch):
    row = {
        "step": "files",
        "mart": "log_volume",
        "n_rows": 9,
        "n_differences": 2,
        "example": "Odd.",
    }
    check = parity.WarehouseCheck("postgres schema x", pl.DataFrame([row]))
    monkeypatch.setattr(parity, "check_warehouse", lambda *_, **__: check)
    result = CliRunner().invoke(main, ["check-warehouse"], catch_exceptions=False)
    assert result.exit_code == 1
    assert "does not give DuckDB's results" in result.output
    assert "0 of 1 marts agree (9 rows).\n  log_volume (2 differences) Odd." in result.output


def test_duckdb_is_not_compared_with_itself(project):
    result = CliRunner().invoke(main, ["check-warehouse", "--config", str(project.config)])
    assert result.exit_code == 2
    assert "Name another with --target" in result.output
