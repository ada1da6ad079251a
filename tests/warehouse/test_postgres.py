"""Scheduled runs on Postgres, where other people's views and queries meet the marts."""

from contextlib import closing

import pytest

import liftmart
from liftmart import GuardError, WarehouseError
from liftmart.runs.store import Store
from liftmart.warehouse import files
from tests.marts.oracle import expected_profiles
from tests.marts.world import World
from tests.project import SIMPLE, TWO_RATES, Project
from tests.runs import test_finality
from tests.runs.test_pipeline import CONFIG, EVENTS, LEDGER

pytestmark = pytest.mark.servers
OPTIONS = {"target": "postgres", "as_of": "2026-01-25"}


@pytest.fixture
def sql(postgres):
    import psycopg2

    with closing(psycopg2.connect()) as connection:
        connection.autocommit = True

        def rows(query):
            with connection.cursor() as cursor:
                cursor.execute(query)
                return cursor.description and cursor.fetchall()

        yield rows


def test_experiment_profiles_equals_the_oracle(project, postgres, monkeypatch):
    monkeypatch.setenv("LIFTMART_SCHEMA", "oracle")
    world = World(1)
    world.write(project)
    project.run(as_of=world.as_of, target=postgres)
    rows = liftmart.read_mart("experiment_profiles", project.config, target=postgres).to_dicts()
    assert {(r.pop("experiment_id"), r.pop("profile_id")): r for r in rows} == expected_profiles(
        world
    )


def test_runs_reuse_keep_and_replace_rows_under_a_users_view(project, sql, monkeypatch):
    monkeypatch.setenv("LIFTMART_SCHEMA", "daily")
    project.configure(CONFIG).derive("ledger.parquet", LEDGER)
    project.derive("views.parquet", EVENTS).derive("orders.parquet", EVENTS)
    first = project.run(**OPTIONS)
    sql(
        "create view mine as select experiment_id, sum(spend) from daily.experiment_profiles group by 1 order by 1"
    )
    before = sql("select * from mine")

    project.derive(
        "ledger.parquet", f"from ({LEDGER}) where profile_id > 0 or experiment_id = 'shelf'"
    )
    # The overlap check of shelf reads checkout's rows, so only an unchanged run reuses it.
    assert project.run(**OPTIONS).reused == []
    assert project.run(**OPTIONS).reused == ["shelf", "checkout"]
    after = sql("select * from mine")
    assert (after[0] < before[0], after[1]) == (True, before[1])

    with pytest.raises(GuardError) as stop:
        project.derive("orders.parquet", f"{EVENTS} limit 0").run(**OPTIONS)
    assert stop.value.run.results.select("experiment_id", "is_stale").rows() == [
        ("shelf", False),
        ("checkout", True),
    ]
    assert sql("select * from mine")[0] == after[0]

    # A failure in the middle of publishing shows readers nothing of it.
    project.derive("orders.parquet", f"select * replace (2 * amount as amount) from ({EVENTS})")
    with monkeypatch.context() as patch, pytest.raises(WarehouseError, match="division by zero"):
        patch.setattr(Store, "append", lambda store, *_: store.warehouse.execute("select 1 / 0"))
        project.run(**OPTIONS)
    assert sql("select * from mine")[0] == after[0]
    assert sql("select count(*) from daily.experiment_results where is_stale") == [(1,)]
    left = sql(
        "select table_name from information_schema.tables where table_schema like 'daily%' order by 1"
    )
    assert not [
        name
        for (name,) in left
        if name.startswith(("liftmart_next", "liftmart_source", "int_liftmart__cohort"))
    ]
    assert first.warehouse == "postgres schema daily"


def test_a_run_on_another_machine_is_waited_for(project, sql, monkeypatch):
    monkeypatch.setattr(files, "WAIT_SECONDS", 0.2)
    monkeypatch.setenv("LIFTMART_SCHEMA", "busy")
    sql("select pg_advisory_lock(hashtext('liftmart busy'))")
    with pytest.raises(WarehouseError, match="Another run is writing the schema busy"):
        project.configure(CONFIG).run(**OPTIONS)


def test_results_outlive_their_events_and_another_project(project, sql, monkeypatch):
    monkeypatch.setenv("LIFTMART_SCHEMA", "expiring")
    numbers = test_finality.NUMBERS.replace("experiment_results", "expiring.experiment_results")
    project.configure(test_finality.CONFIG)
    project.derive("ledger.parquet", test_finality.LEDGER)
    project.derive("orders.parquet", test_finality.ORDERS).run(target="postgres")
    before = sql(numbers)
    test_finality.expire(project, "2026-01-15").run(target="postgres")
    assert sql(numbers) == test_finality.same(before)

    project.derive(
        "ledger.parquet", f"from ({test_finality.LEDGER}) where assigned_at >= '2026-01-14'"
    )
    assert set(project.run(target="postgres").status["cause"]) == {"ledger"}
    assert sql(
        "select count(*) from expiring.experiment_profiles where experiment_id = 'shelf'"
    ) == [(208,)]

    other = Project(project.folder / "other").configure(SIMPLE).derive("ledger.csv", TWO_RATES)
    with pytest.raises(WarehouseError, match="postgres schema expiring holds the marts of"):
        other.run(target="postgres")
    assert sql(numbers) == test_finality.same(before)
    assert other.run(target="postgres", take_over=True).status["name"].to_list() == ["test"]
