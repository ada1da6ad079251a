"""A finished result outlives its raw rows."""

import gzip
import shutil
from pathlib import Path

import pytest
import yaml

import liftmart
from liftmart import GuardError, InputError, WarehouseError

RELEASED = Path(__file__).parents[1] / "released"
CONFIG = """
ledger: {path: ledger.parquet}
logs: {orders: {path: orders.parquet}}
metrics:
  orders: {log: orders, aggregate: count}
  spend: {log: orders, aggregate: sum, value: amount, cap: 0.9}
  basket: {numerator: spend, denominator: orders}
experiments:
  shelf: {control: a, primary: [spend], secondary: [basket], ends: 2026-01-20}
  reached: {control: a, primary: [orders], ends: 2026-01-20, trigger: {log: orders, where: amount > 20, grace: 1d}}
"""
LEDGER = """
    select experiment_id, 'person-' || i as profile_id, if(i % 2 = 0, 'a', 'b') as variant,
        timestamp '2026-01-10' + to_minutes(30 * i) as assigned_at
    from range(400) t(i), (values ('shelf'), ('reached')) e(experiment_id)
"""
ORDERS = """
    select 'person-' || md5_number_lower(i::text) % 400 as profile_id, 1 + i * i % 29 as amount,
        timestamp '2026-01-01' + to_seconds(481 * i) as occurred_at
    from range(8000) t(i)
"""
NUMBERS = "select experiment_id, metric, n_control, effect, se, verdict from experiment_results order by 1, 2"
STATUS = "select name, status, cause from analysis_status order by 1"


@pytest.fixture
def released(project):
    """The warehouse and the lock file are as the release of format 1 wrote them, from these sources."""
    project.database.write_bytes(gzip.decompress((RELEASED / "format-1.duckdb.gz").read_bytes()))
    shutil.copy(RELEASED / "format-1.lock", project.folder / "liftmart.lock")
    return (
        project.configure(CONFIG).derive("ledger.parquet", LEDGER).derive("orders.parquet", ORDERS)
    )


def same(rows):
    return [pytest.approx(row) for row in rows]


def expire(project, until, rows=ORDERS):
    return project.derive("orders.parquet", f"from ({rows}) where occurred_at >= '{until}'")


@pytest.mark.slow
def test_results_outlive_their_events_and_take_corrections_until_reopened(released):
    before, history = released.rows(NUMBERS), released.rows("from result_history")
    assert "shelf" in liftmart.rebuild_report(released.config).read_text()

    run = expire(released, "2026-01-15 10:20").run()
    assert released.rows(NUMBERS) == same(before)
    kept = released.rows("from result_history")[: len(history)]
    assert [row[: len(history[0])] for row in kept] == history
    assert released.rows("select count(*), max(change_number) from decision_history") == [(2, 1)]
    assert set(run.checks.filter(check_name="plan")["status"]) == {"pass"}
    assert released.rows(STATUS) == [
        ("reached", "kept", "logs.orders"),
        ("shelf", "kept", "logs.orders"),
    ]
    assert "--reopen shelf" in run.report.read_text()

    # One profile is deleted, and the last one's events are corrected while the log still has them.
    profiles = (
        "select profile_id, orders, spend from experiment_profiles where experiment_id = 'shelf'"
    )
    rows = {row[0]: row for row in released.rows(profiles)}
    first_day = (
        "select n_control, effect from effect_by_day where experiment_id = 'shelf' and day = 0"
    )
    [day] = released.rows(first_day)
    released.derive("ledger.parquet", f"from ({LEDGER}) where profile_id <> 'person-123'")
    corrected = f"from ({ORDERS}) where profile_id not in ('person-123', 'person-399')"
    expire(released, "2026-01-17", corrected).run(full_refresh=True)
    assert released.rows(first_day) == [day]
    del rows["person-123"]
    assert rows["person-399"][1] > 0
    assert {row[0]: row for row in released.rows(profiles)} == rows | {
        "person-399": ("person-399", 0, 0)
    }

    # What can no longer be measured stands as it was, but for the one that is reopened.
    numbers, changed = released.rows(NUMBERS), CONFIG.replace("count}", "count, window: 3d}")
    expire(released.configure(changed), "2026-02-05").run(reopen="reached")
    assert released.rows(STATUS) == [("reached", "current", None), ("shelf", "kept", "logs.orders")]
    assert released.rows(NUMBERS)[-2:] == numbers[-2:]
    assert released.rows(
        "select sum(n_complete) from metric_coverage where experiment_id = 'reached'"
    ) in ([(0,)], [(None,)])


def test_results_outlive_their_ledger_rows_unless_the_experiment_is_running(released):
    before = released.rows(NUMBERS)
    released.configure(CONFIG.replace("[orders], ends: 2026-01-20", "[orders], ends: 2099-01-01"))
    released.derive(
        "ledger.parquet",
        f"""from ({LEDGER}) where assigned_at >= '2026-01-14'
        union all select 'reached', 'newcomer', 'a', timestamp '2026-02-28'""",
    )
    with pytest.raises(GuardError, match="^experiments.reached: the ledger no longer reaches back"):
        released.run(as_of="2026-03-02")
    assert released.rows(NUMBERS) == before
    assert released.rows(STATUS) == [("reached", "stale", "ledger"), ("shelf", "kept", "ledger")]
    assert released.rows("select distinct decision_ci_low = ci_low from experiment_results") == [
        (True,)
    ]
    assert released.rows(
        "select count(*) from experiment_profiles where experiment_id = 'shelf'"
    ) == [(208,)]


def test_an_impact_study_that_has_ended_outlives_the_start_of_its_series(project):
    project.configure("""
        logs: {orders: {path: orders.parquet}}
        impacts: {launch: {log: orders, aggregate: sum, value: amount, starts: 2026-02-01, ends: 2026-02-10}}
    """).derive("orders.parquet", ORDERS).run()
    before = project.rows("from impact_results")
    expire(project, "2026-01-08").run()
    project.run(as_of="2026-02-05")
    assert project.rows("from impact_results") == before
    assert project.rows(STATUS) == [("launch", "kept", "logs.orders")]


def test_a_mistyped_name_drops_nothing_and_another_project_is_refused(released):
    before = released.rows(NUMBERS)
    with pytest.raises(InputError, match="Did you mean 'shelf'"):
        released.configure(CONFIG.replace("shelf:", "shlef:")).run()
    assert released.rows(NUMBERS) == same(before)
    assert released.rows(STATUS)[1:] == [
        ("shelf", "stale", "experiments.shlef"),
        ("shlef", "failed", "experiments.shlef"),
    ]
    other = yaml.safe_load(CONFIG) | {
        "experiments": {"theirs": {"control": "a", "primary": "spend"}}
    }
    released.write("other.yml", yaml.safe_dump(other))
    with pytest.raises(WarehouseError, match=r"holds the marts of liftmart.yml \(reached, shelf\)"):
        liftmart.run(released.folder / "other.yml")


def test_a_full_refresh_leaves_no_bytes_of_a_deleted_profile(released):
    """The released warehouse's history quotes person-77, from a run that its guard stopped."""
    assert any(
        "person-77" in error
        for (error,) in released.rows("select coalesce(error, '') from run_history")
    )
    released.execute("create view mine as from experiment_results; comment on view mine is 'ours'")
    for name, rows in {"ledger": LEDGER, "orders": ORDERS}.items():
        released.derive(f"{name}.parquet", f"from ({rows}) where profile_id <> 'person-77'")
    released.run(full_refresh=True)
    for table in "run_history", "check_history", "experiment_profiles":
        assert not [row for row in released.rows(f"from {table}") if "person-77" in str(row)]
    files = [file for file in released.folder.rglob("*") if file.is_file()]
    assert not [file for file in files if b"person-77" in file.read_bytes()]
    assert released.rows("select count(*) from mine") == [(3,)]
    assert (
        released.rows("from duckdb_tables() where schema_name = 'main' and comment is null") == []
    )


@pytest.mark.slow
def test_funnels_and_formulas_outlive_their_events_and_a_quantile_of_events_stands(project):
    config = yaml.safe_load(CONFIG)
    config["metrics"] |= {
        "grew": {"steps": [{"log": "orders", "where": f"amount {sign} 15"} for sign in "<>"]},
        "net": {"formula": "spend - 2 * orders"},
        "large": {"log": "orders", "value": "amount", "event_quantile": 0.7},
    }
    config["experiments"]["shelf"]["secondary"] = ["grew", "net"]
    config["experiments"]["reached"]["secondary"] = ["large"]
    project.configure(config).derive("ledger.parquet", LEDGER).derive(
        "orders.parquet", ORDERS
    ).run()
    steps = "from funnel_steps order by all"
    before, funnel = project.rows(NUMBERS), project.rows(steps)

    run = expire(project, "2026-01-15 10:20").run()
    assert (project.rows(NUMBERS), project.rows(steps)) == (same(before), funnel)
    assert "large needs the events themselves" in run.status.filter(name="reached")["note"].item()
