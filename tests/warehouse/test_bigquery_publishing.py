"""Publishing on the stand-in for BigQuery, when the service or the profile gets in the way."""

import time
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime

import pytest
import requests

from liftmart import InputError, WarehouseError
from liftmart.config import read_config
from liftmart.dbt.project import find_project
from liftmart.runs.workspace import working
from liftmart.warehouse import Column, Table
from liftmart.warehouse.base import RowsToKeep
from tests.project import SIMPLE
from tests.warehouse.bigquery_stand_in import OUTPUT, PROJECT, client, rows, serving
from tests.warehouse.bigquery_stand_in.engine import Refusal

pytestmark = pytest.mark.servers
ODD = 'it\'s "\\" `${odd}`\n会員'
ALL = RowsToKeep("true")


@pytest.fixture
def service(monkeypatch):
    """Any wait passes at once, on its clock."""
    with serving() as service:

        def wait(seconds):
            service.database.clock += seconds

        monkeypatch.setattr(time, "sleep", wait)
        yield service


@contextmanager
def opened(project):
    config = project.configure(SIMPLE).config
    with working(find_project(read_config(config), config, "bigquery")) as workspace:
        yield workspace.warehouse


@pytest.fixture
def warehouse(project, service):
    with opened(project) as warehouse:
        put(warehouse, {"x": "bigint"}, [1], None)
        yield warehouse


def put(warehouse, columns, row, kept, description=ODD):
    """One row in the table m. Returns what it then holds."""
    declared = [Column(name, kind, description) for name, kind in columns.items()]
    table = Table(PROJECT, "experiments", "m", ODD, declared)
    time.sleep(10)
    warehouse.put(table, table.frame([dict(zip(columns, row, strict=True))]), kept)
    return warehouse.read_published("m").sort("x").rows()


def fail_at(service, start, refusals):
    def fail(sql):
        if sql.startswith(start) and refusals:
            raise refusals.pop()

    service.database.before_statement = fail


def test_odd_names_texts_and_times_come_back_whole(warehouse):
    names = ["a.b (€)", "_PARTITIONTIME", "100%", "नाम", ODD]
    columns, noon = {"x": "bigint", "at": "timestamp"}, datetime(2026, 1, 1, 12, 0, 0, 7)
    columns |= dict.fromkeys(names, "text")
    assert put(warehouse, columns, [2, noon, *names], None) == [(2, noon, *names)]
    table = warehouse.catalog("experiments", is_fresh=True)["m"]
    assert [(c.name, c.description) for c in table.columns] == [(name, ODD) for name in columns]
    assert table.description == ODD


def test_more_changes_than_a_table_takes_in_ten_seconds_are_waited_out(warehouse, service):
    put(warehouse, {"x": "bigint", "gone": "text"}, [2, "old"], ALL)
    kept = RowsToKeep("x = 2", with_own_columns=False)
    found = put(warehouse, {"x": "bigint", "y": "text"}, [3, "new"], kept, description="é" * 2000)
    assert found == [(2, None), (3, "new")]
    assert ["Exceeded rate limits" in refusal for refusal in service.refusals] == [True]
    assert {field.description for field in client().get_table("experiments.m").schema} == {
        "é" * 1024
    }


def test_a_new_type_keeps_rows_grants_and_views(warehouse):
    rows("""
        grant `roles/bigquery.dataViewer` on table experiments.m to 'group:bi@example.com';
        create view experiments.mine as select x from experiments.m
    """)
    assert put(warehouse, {"x": "double"}, [2.5], ALL) == [(1,), (2.5,)]
    assert sorted(rows("select x from experiments.mine")) == [(1,), (2.5,)]
    [binding] = client().get_iam_policy("experiments.m").bindings
    assert (binding["role"], *binding["members"]) == (
        "roles/bigquery.dataViewer",
        "group:bi@example.com",
    )


def test_a_new_type_takes_no_policy_tag_off(warehouse, service):
    tables, name = service.database.tables, f"{PROJECT}.experiments.m"
    tables[name] = tagged = replace(tables[name], tagged=("x",))
    with pytest.raises(WarehouseError, match="policy tags off x"):
        put(warehouse, {"x": "double"}, [2.5], ALL)
    assert service.database.tables[name] is tagged


def test_a_script_whose_answer_is_lost_is_applied_once(warehouse, service):
    lost = []

    def lose_answer(job):
        if "begin transaction" in str(job["configuration"]) and not lost:
            lost.append(job)
            raise requests.ConnectionError

    service.after_job = lose_answer
    assert put(warehouse, {"x": "bigint"}, [2], ALL) == [(1,), (2,)]
    assert lost


def test_a_transaction_that_meets_another_is_sent_again(warehouse, service):
    conflict = Refusal("Transaction is aborted due to concurrent update against table m.")
    fail_at(service, "commit", [conflict] * 2)
    assert put(warehouse, {"x": "bigint"}, [2], ALL) == [(1,), (2,)]
    fail_at(service, "commit", [conflict] * 3)
    with pytest.raises(WarehouseError, match="concurrent update"):
        put(warehouse, {"x": "bigint"}, [3], None)
    assert sorted(rows("select x from experiments.m")) == [(1,), (2,)]


def test_a_failure_part_way_leaves_the_old_rows(warehouse, service):
    fail_at(service, "insert", [Refusal("Resources exceeded", "resourcesExceeded")])
    with pytest.raises(WarehouseError, match="Resources exceeded"):
        put(warehouse, {"x": "bigint"}, [2], None)
    assert rows("select x from experiments.m") == [(1,)]


def test_the_limits_of_the_profile_hold(project, service, monkeypatch):
    monkeypatch.setitem(OUTPUT, "maximum_bytes_billed", 5000)
    monkeypatch.setitem(OUTPUT, "job_execution_timeout_seconds", 90)
    with opened(project) as warehouse:
        warehouse.execute(
            "create table experiments.big as select * from unnest(generate_array(1, 999)) as a"
        )
        with pytest.raises(WarehouseError, match="bytes billed"):
            warehouse.query("select sum(a) from experiments.big")
    assert {job["configuration"]["jobTimeoutMs"] for job in service.jobs.values()} == {"90000"}
    assert service.database.datasets == {"experiments": "EU"}


def test_a_dataset_in_another_location_is_refused_before_anything_is_made(
    project, service, monkeypatch
):
    client().create_dataset("experiments")
    monkeypatch.delitem(OUTPUT, "location")
    with pytest.raises(InputError, match="Set location: EU"), opened(project):
        pass
    assert not service.jobs


def test_a_time_that_the_clocks_show_twice_is_the_later_one(warehouse):
    times = "2026-11-01 00:30", "2026-11-01 01:30", "2026-03-08 01:30", "2026-03-08 02:30"
    clocks = (warehouse.local_clock(f"datetime '{t}:00'", "America/New_York", "UTC") for t in times)
    assert [time.hour for time in warehouse.query(f"select {', '.join(clocks)}").row(0)] == [
        4,
        6,
        6,
        7,
    ]
