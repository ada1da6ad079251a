"""One warehouse holds many experiments, each with one thing to show."""

import math

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf
from scipy import stats

import liftmart
from tests.project import Project

N = 4000
EXPERIMENTS = {
    "fixed": {"ends": "2026-02-01"},
    "open": {"ends": "2026-06-01"},
    "anytime": {},
    "stopped_early": {"ends": "2026-06-01", "stopped": "2026-02-15"},
    "future": {"starts": "2026-09-01", "allocation": {"a": 1, "b": 1}},
    "adjusted": {
        "covariates": ["age", "plan", "code"],
        "categories": ["code"],
        "primary": ["y", "again"],
    },
    "huge": {},
    "constant": {},
    "mismatch": {},
    "empty_arm": {"allocation": {"a": 1, "b": 1, "c": 1}},
    "drift": {},
    "unbalanced": {"covariates": ["age"]},
    "conflicts": {},
    "dropouts": {"primary": ["y", "again"]},
    "filtered": {"where": "age > 0"},
}


def ledger():
    rng = np.random.default_rng(0)
    index, is_b = pl.col("profile_id"), pl.col("variant") == "b"
    base = pl.DataFrame(
        {
            "profile_id": range(N),
            "variant": ["a", "b"] * (N // 2),
            "day": np.arange(N) // 200 + 1,
            "age": np.where(rng.random(N) < 0.1, np.nan, rng.normal(size=N)),
            "plan": rng.choice(["x", "y", "z"], N),
            "code": rng.integers(4, size=N),
            "before": rng.normal(size=N),
            "noise": rng.normal(size=N),
        }
    ).fill_nan(None)
    y = (
        0.3 * is_b
        + pl.col("before")
        + pl.col("age").fill_null(2)
        + (pl.col("code") == 1)
        + pl.col("noise")
    )
    base = base.with_columns(y=y, again=y, assigned_at=pl.date(2026, 1, "day"))
    altered = {
        "future": base.clear(),
        "huge": base.with_columns(pl.col("y") + 1e9),
        "constant": base.with_columns(y=0.1),
        "mismatch": base.filter(~is_b | (index % 10 > 3)),
        "drift": base.filter((is_b == (pl.col("day") > 10)) | (index % 8 < 2)),
        "unbalanced": base.with_columns(pl.col("age") + 0.3 * is_b),
        "conflicts": pl.concat([base, base.head(100).with_columns(variant=pl.lit("b"))]),
        "dropouts": base.with_columns(y=pl.when(~is_b | (index % 10 > 1)).then("y")),
    }
    return pl.concat(
        altered.get(name, base).with_columns(experiment_id=pl.lit(name)) for name in EXPERIMENTS
    )


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("experiments"))
    ledger().write_parquet(project.folder / "ledger.parquet")
    project.configure(
        {
            "ledger": {"path": "ledger.parquet"},
            "metrics": {
                "y": {"column": "y"},
                "again": {"column": "again", "pre_column": "before", "theta": 0.5},
            },
            "experiments": {
                name: {"control": "a", "primary": ["y"]} | rest
                for name, rest in EXPERIMENTS.items()
            },
        }
    )
    return project, project.run(as_of="2026-03-01")


def result(built, name, metric="y"):
    return (
        built[1].results.filter(experiment_id=name, metric=metric, variant="b").row(0, named=True)
    )


@pytest.mark.parametrize(
    ("name", "stopping", "verdict"),
    [
        ("fixed", "fixed", "better"),
        ("open", "fixed", "pending"),
        ("anytime", "anytime", "better"),
        ("stopped_early", "anytime", "better"),
        ("future", "anytime", "insufficient_data"),
        ("constant", "anytime", "insufficient_data"),
    ],
)
def test_the_stopping_rule_decides_the_verdict(built, name, stopping, verdict):
    assert (result(built, name)["stopping"], result(built, name)["verdict"]) == (stopping, verdict)


def test_the_adjusted_p_value_and_mde_follow_the_stopping_rule(built):
    fixed, anytime = result(built, "fixed"), result(built, "anytime")
    assert (
        fixed["p_adjusted"]
        == fixed["p_value"]
        < anytime["p_adjusted"]
        == anytime["anytime_p_value"]
    )
    assert anytime["mde"] > fixed["mde"] == pytest.approx(2.802 * fixed["se"], rel=1e-3)


def test_each_fault_fails_its_own_check_and_no_other_experiment(built):
    failed = built[1].checks.filter(status="fail").select("experiment_id", "check_name").rows()
    assert failed == [
        ("mismatch", "sample_ratio"),
        ("empty_arm", "sample_ratio"),
        ("drift", "allocation_drift"),
        ("unbalanced", "balance"),
        ("conflicts", "variant_conflicts"),
        ("dropouts", "unknown_outcomes"),
    ]
    untrusted = built[1].results.filter(verdict="untrusted")["experiment_id"]
    assert set(untrusted) == {name for name, _ in failed}
    assert result(built, "dropouts", "again")["verdict"] == "better"


def test_sql_moments_give_scipys_test_even_near_a_billion(built):
    rows = ledger().filter(experiment_id="fixed")
    wanted = stats.ttest_ind(*(rows.filter(variant=v)["y"] for v in "ba"), equal_var=False)
    for name in "fixed", "huge":
        found = result(built, name)
        assert (found["ci_low"], found["ci_high"]) == pytest.approx(
            tuple(wanted.confidence_interval()), rel=1e-5
        )


def test_categories_and_unknown_covariates_enter_the_regression(built):
    rows = ledger().filter(experiment_id="adjusted").to_pandas()
    rows["unknown"], rows["age"] = rows["age"].isna(), rows["age"].fillna(0)
    fit = smf.ols("y ~ variant * (age + unknown + plan + C(code))", rows).fit()
    wanted = (fit.predict(rows.assign(variant="b")) - fit.predict(rows.assign(variant="a"))).mean()
    found = result(built, "adjusted")
    assert (found["method"], found["n_control"], found["effect"]) == (
        "regression",
        N / 2,
        pytest.approx(wanted),
    )


def test_cuped_uses_the_stated_theta(built):
    rows = (
        ledger()
        .filter(experiment_id="adjusted")
        .group_by("variant")
        .agg((pl.col("y") - pl.col("before") / 2).mean())
    )
    means = dict(rows.rows())
    found = built[1].estimates.filter(experiment_id="adjusted", metric="again", method="cuped")
    assert found["effect"].item() == pytest.approx(means["b"] - means["a"])


def test_exclusions_are_counted_in_each_arm(built):
    left_out = ledger().filter(pl.col("age").fill_null(0) <= 0, experiment_id="filtered")
    checks = built[1].checks.filter(check_name="exclusions")
    assert dict(checks.select("subject", "value").rows()) == dict(
        left_out["variant"].value_counts().rows()
    )


def test_nothing_undefined_is_stored_as_a_number(built):
    constant = result(built, "constant")
    assert (constant["effect"], constant["se"], constant["p_value"]) == (0, None, None)
    for name in "experiment_results", "experiment_estimates", "experiment_checks":
        cells = [cell for row in liftmart.read_mart(name, built[0].config).rows() for cell in row]
        assert all(math.isfinite(cell) for cell in cells if isinstance(cell, float))


def test_every_mart_column_has_a_description(built):
    columns = built[0].rows(
        "select table_name, column_name, comment from duckdb_columns() where schema_name = 'main' and not internal"
    )
    assert len(columns) > 100
    assert [(table, column) for table, column, comment in columns if not comment] == []


def test_hillstroms_published_effects(project, real_data):
    project.configure(f"""
        ledger: {{path: {real_data / "hillstrom.csv"}, columns: {{variant: segment}}}}
        metrics: {{spend: {{column: spend}}}}
        experiments: {{email: {{control: No E-Mail, primary: [spend]}}}}
    """)
    assert project.run().results["effect"].to_list() == pytest.approx([0.77, 0.42], abs=0.005)
