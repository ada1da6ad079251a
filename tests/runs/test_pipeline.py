"""Runs that nobody watches: failures, history, and what must survive them."""

import json
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

import liftmart
from liftmart import GuardError, InputError, WarehouseError
from tests.marts.test_dbt_project import copy_project
from tests.project import SIMPLE, TWO_RATES, Project

CONFIG = """
ledger: {path: ledger.parquet}
logs: {views: {path: views.parquet}, orders: {path: orders.parquet}}
metrics:
  plays: {log: views, aggregate: count}
  spend: {log: orders, aggregate: sum, value: amount}
experiments:
  shelf: {control: a, primary: [plays]}
  checkout: {control: a, primary: [spend]}
selection_bias:
  buyers: {sample: {experiment: checkout}, outcomes: [spend], auxiliaries: [pre_spend]}
"""
LEDGER = """
    select experiment_id, i as profile_id, if(i % 2 = 0, 'a', 'b') as variant, timestamp '2026-01-10' as assigned_at
    from range(400) t(i), (values ('shelf'), ('checkout')) e(experiment_id)
"""
EVENTS = """
    select i as event_id, hash(i) % 400 as profile_id, timestamp '2026-01-01' + to_minutes(5 * i) as occurred_at,
        1 + i % 7 as amount, occurred_at + to_days(if(i = 4000, 30, 0)) as ingested_at
    from range(8000) t(i)
"""
COMMAND = [Path(sys.executable).with_name("liftmart"), "run"]


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    project = (
        Project(tmp_path_factory.mktemp("scheduled"))
        .configure(CONFIG)
        .derive("ledger.parquet", LEDGER)
    )
    run = (
        project.derive("views.parquet", EVENTS)
        .derive("orders.parquet", EVENTS)
        .run(as_of="2026-01-25")
    )
    with duckdb.connect(project.database) as connection:
        connection.execute(
            "create table notes as select 7; create view mine as select effect from experiment_results"
        )
    return project, run


@pytest.fixture
def published(first_run, project):
    shutil.copytree(first_run[0].folder, project.folder, dirs_exist_ok=True)
    return project


def kept(project, experiment):
    marts = "experiment_profiles", "metric_coverage", "experiment_estimates", "results_over_time"
    frames = (
        liftmart.read_mart(mart, project.config).filter(experiment_id=experiment) for mart in marts
    )
    return [frame.select(sorted(set(frame.columns) - {"is_stale"})).rows() for frame in frames]


def test_a_broken_log_stops_only_what_depends_on_it_until_it_is_mended(published, first_run):
    before = kept(published, "checkout")
    with pytest.raises(GuardError, match="logs.orders") as stop:
        published.derive("orders.parquet", f"{EVENTS} limit 0").run()
    assert [sorted(rows) for rows in kept(published, "checkout")] == [
        sorted(rows) for rows in before
    ]
    assert stop.value.run.status.select("name", "status", "cause").rows() == [
        ("shelf", "current", None),
        ("checkout", "stale", "logs.orders"),
        ("buyers", "stale", "logs.orders"),
    ]
    assert published.rows(
        "select experiment_id, is_stale, run_id from experiment_results order by 1"
    ) == [
        ("checkout", True, first_run[1].run_id),
        ("shelf", False, stop.value.run.run_id),
    ]
    assert published.rows("select subject from check_history where status = 'fail'") == [
        ("logs.orders",)
    ]
    assert published.rows("select count(distinct log_name) from log_volume") == [(2,)]
    assert (
        published.rows(
            "from duckdb_columns() where table_name = 'experiment_profiles' and coalesce(comment, '') = ''"
        )
        == []
    )

    assert not published.derive("orders.parquet", EVENTS).run().results["is_stale"].any()
    assert published.rows("select status, exit_code from run_history") == [
        ("published", 0),
        ("partial", 1),
        ("published", 0),
    ]
    assert published.rows("select count(*) from result_history") == [(5,)]
    assert published.rows("select count(*), min(n) from mine, notes t(n)") == [(2, 7)]


def test_a_study_of_a_view_on_the_mart_reads_this_runs_rows(published, first_run):
    published.execute(
        "create view cohort as from experiment_profiles where experiment_id = 'checkout'"
    )
    mine = "{sample: {relation: cohort}, population: {relation: cohort}, outcomes: [spend], auxiliaries: [pre_spend]}"
    published.configure(f"{CONFIG}  mine: {mine}\n")
    run = published.derive(
        "orders.parquet", f"select * replace (3 * amount as amount) from ({EVENTS})"
    ).run(as_of="2026-01-25")
    [(mean,)] = published.rows("select avg(spend) from cohort")
    assert mean > 2 * first_run[1].selection_bias["sample_mean"][0]
    assert run.selection_bias["sample_mean"].to_list() == pytest.approx([mean] * 42)


def test_a_warehouse_of_the_first_release_keeps_its_rows_and_history(published, first_run):
    """That release had no row_order and no fingerprints, and left its working tables in the file."""
    published.execute("drop table validation_results; drop table validation_history")
    tables = published.rows(
        "select table_name from duckdb_columns() where column_name = 'row_order'"
    )
    published.execute("""
        drop schema main_liftmart cascade;
        create schema main_liftmart;
        create table main_liftmart.int_liftmart__windows_in_use as select 'views' as log_name
    """)
    for (table,) in tables:
        published.execute(f"alter table {table} drop row_order")
    assert "checkout" in liftmart.rebuild_report(published.config).read_text()
    run = published.run(only="shelf")
    assert run.results.filter(experiment_id="checkout").equals(
        first_run[1].results.filter(experiment_id="checkout")
    )
    assert published.rows("select count(*), count(distinct run_id) from result_history") == [(3, 2)]


def test_only_rebuilds_one_experiment_and_as_of_repeats_its_numbers(published, first_run):
    # The other log is not even read, and an event that arrived later stays hidden.
    run = published.write("orders.parquet", "broken").run(as_of="2026-01-25", only="shelf")
    for mart in "results", "checks", "recommendations":
        found, wanted = (
            getattr(r, mart).filter(experiment_id="shelf").drop("run_id")
            for r in (run, first_run[1])
        )
        assert found.drop("as_of").rows() == [
            pytest.approx(row) for row in wanted.drop("as_of").rows()
        ]
    assert run.results.filter(experiment_id="checkout").equals(
        first_run[1].results.filter(experiment_id="checkout")
    )
    assert set(run.status["status"]) == {"current"}
    with pytest.raises(InputError, match="Did you mean 'shelf'"):
        published.run(only="shlef")


@pytest.mark.slow
def test_a_run_killed_at_any_stage_or_out_of_disk_leaves_the_marts_whole(project):
    project.configure(SIMPLE).derive("ledger.csv", TWO_RATES).run()
    project.derive("ledger.csv", f"select * replace (2 * y as y) from ({TWO_RATES})")
    stages = (
        "Starting",
        "Guarding",
        "Building",
        "Publishing",
    )
    both = "select effect, (select sum(y) from experiment_profiles) from experiment_results"
    for stage in stages:
        with subprocess.Popen(
            COMMAND, cwd=project.folder, stderr=subprocess.PIPE, text=True
        ) as run:
            assert any(stage in line for line in run.stderr)
            run.kill()
        assert project.rows(both) == [pytest.approx((0.05, 450))]

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (project.database.stat().st_size + 1,) * 2)

    full = subprocess.run(
        COMMAND, cwd=project.folder, capture_output=True, text=True, preexec_fn=fill_disk
    )
    assert (full.returncode, "Traceback" in full.stderr) == (1, False), full.stderr
    assert project.rows(both) == [pytest.approx((0.05, 450))]

    # Two at once take turns, and neither needs a clean-up first.
    runs = [
        subprocess.Popen([*COMMAND, "--json"], cwd=project.folder, stdout=subprocess.PIPE)
        for _ in range(2)
    ]
    summaries = [json.loads(run.communicate()[0]) for run in runs]
    assert [summary["exit_code"] for summary in summaries] == [0, 0]
    assert project.rows(both) == [pytest.approx((0.1, 900))]
    history = [status for (status,) in project.rows("select status from run_history")]
    assert history[:5] + history[-2:] == ["published"] + ["interrupted"] * 4 + ["published"] * 2


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("update liftmart_format set version = 99", "has format 99"),
        ("create or replace table step_history as select 1", "has its own step_history"),
        (
            "drop table decision_history; comment on table experiments is 'Ours'",
            "has its own experiments",
        ),
    ],
)
def test_a_later_format_or_someone_elses_table_is_left_alone(published, sql, message):
    with duckdb.connect(published.database) as connection:
        connection.execute(sql)
    before = published.database.read_bytes()
    with pytest.raises(WarehouseError, match=message):
        published.run()
    assert published.database.read_bytes() == before


def test_a_secret_from_the_environment_reaches_no_message_or_file(project, monkeypatch):
    monkeypatch.setenv("WAREHOUSE_KEY", "hunter2secret")
    project.configure(SIMPLE | {"dbt_project": "."}).derive("ledger.csv", TWO_RATES)
    project.write("dbt_project.yml", "{name: shop, profile: shop}")
    output = "{type: duckdb, path: shop.duckdb, settings: {default_order: \"{{ env_var('WAREHOUSE_KEY') }}\"}}"
    project.write("profiles.yml", f"shop: {{target: dev, outputs: {{dev: {output}}}}}")
    copy_project(project.folder / "dbt_packages/liftmart")
    with pytest.raises(WarehouseError, match=r"\*\*\*\*\*") as stop:
        project.run()
    assert "hunter2secret" not in str(stop.value)
    assert not [
        file
        for file in project.folder.rglob("*")
        if file.is_file() and b"hunter2secret" in file.read_bytes()
    ]
