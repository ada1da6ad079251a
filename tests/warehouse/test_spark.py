"""Publishing and turns on a Spark Connect server, and on Databricks' stand-in."""

import re
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import liftmart
from liftmart import WarehouseError, example
from liftmart.config import read_config
from liftmart.dbt.connection import connected
from liftmart.dbt.errors import explain
from liftmart.dbt.project import project_beside
from liftmart.example.checkout import AS_OF
from liftmart.runs.workspace import working
from liftmart.warehouse import Column, Table, turns
from liftmart.warehouse.base import RowsToKeep
from tests.ingest.reading import read_sources, rows_of
from tests.project import SIMPLE, TWO_RATES

pytestmark = pytest.mark.servers
OLD = RowsToKeep("id = 'old'", with_own_columns=False)


class Killed(BaseException):
    pass


@pytest.fixture
def run_on(project, request, monkeypatch):
    """Opens a warehouse as a run does, in a schema of the test's own."""
    monkeypatch.setenv("LIFTMART_SCHEMA", re.sub(r"\W", "_", request.node.name)[5:].lower())

    @contextmanager
    def opened(target):
        request.getfixturevalue(target)
        with working(project_beside(project.config, target)) as workspace:
            yield workspace.warehouse

    return opened


def put(warehouse, name, kept=None, **row):
    kinds = {str: "text", int: "bigint"}
    columns = [Column(key, kinds[type(value)], f"Its {key}.") for key, value in row.items()]
    table = Table(warehouse.database, warehouse.schema, name, "Mine.", columns)
    warehouse.put(table, table.frame([row]), kept)


def rows(warehouse, name, columns="*"):
    relation = warehouse.relation(warehouse.mart(name))
    return sorted(warehouse.query(f"select {columns} from {relation}").rows())


@pytest.mark.parametrize("target", ["spark", "databricks"])
def test_a_mart_keeps_its_views_and_properties_as_its_columns_change(run_on, target):
    with run_on(target) as warehouse:
        mart, view = (warehouse.relation(warehouse.mart(name)) for name in ("m", "v"))
        # As 0.7 made a mart: under another name, which it then changed.
        warehouse.execute(f"create table {view} (id string, gone bigint) comment 'Mine.'")
        warehouse.execute(f"insert into {view} values ('old', 1), ('replaced', 2)")
        warehouse.execute(f"alter table {view} rename to {mart}")
        warehouse.execute(f"alter table {mart} set tblproperties ('reader' = 'analysts')")
        warehouse.execute(f"create view {view} as select id from {mart}")
    with run_on(target) as warehouse:
        put(warehouse, "m", OLD, **{"a, (b)": 3, "id": "new"})
        assert rows(warehouse, "v") == [("new",), ("old",)]
        assert ("reader", "analysts") in warehouse.query(f"show tblproperties {mart}").rows()
        found = warehouse.query(f"select * from {mart} order by id")
        assert found["a, (b)"].to_list() == [3, None]
        assert found["gone"].is_null().all() if target == "spark" else "gone" not in found
        warehouse.catalog(warehouse.schema, is_fresh=True)
        assert Column("id", "string", "Its id.") in warehouse.columns(warehouse.mart("m"))


def publish(warehouse, run, kept):
    with warehouse.transaction([warehouse.mart("digests")]):
        for name in "first", "digests", "second":
            put(warehouse, name, kept, id=run)


@pytest.mark.parametrize(
    ("statement", "meanwhile", "afterwards"),
    [
        ("insert into.*ready_second", [("old",)], [("old",)]),
        ("insert overwrite.*second", [], [("new",), ("old",)]),
    ],
    ids=["early", "halfway"],
)
def test_a_killed_publish_on_spark_is_undone_or_finished(run_on, statement, meanwhile, afterwards):
    with run_on("spark") as warehouse:
        publish(warehouse, "old", None)
        execute = warehouse.execute

        def dying(sql):
            if re.match(statement, sql):
                if "overwrite" in sql:  # which deletes the files first
                    execute(f"truncate table {sql.split()[2]}")
                raise Killed
            execute(sql)

        warehouse.execute = dying
        with pytest.raises(Killed):
            publish(warehouse, "new", OLD)
        assert rows(warehouse, "digests") == meanwhile
    with run_on("spark") as warehouse:
        names = {name for name in warehouse.descriptions(warehouse.schema) if "turn" not in name}
        assert names == {"first", "digests", "second"}
        with warehouse.transaction([warehouse.mart("digests")]):  # which leaves them alone
            put(warehouse, "third", id="new")
        assert [rows(warehouse, name) for name in names] == [afterwards] * 3


def test_files_that_a_killed_run_left_on_spark_are_no_obstacle(run_on):
    with run_on("spark") as warehouse:
        about = dict(warehouse.query(f"describe schema {warehouse.schema}").rows())
        for name in "model", "loaded":
            (Path(about["Location"].removeprefix("file:")) / name / "_temporary").mkdir(
                parents=True
            )
        with pytest.raises(WarehouseError, match="LOCATION_ALREADY_EXISTS"):
            warehouse.execute(f"create table {warehouse.schema}.model as select 1 as one")
        warehouse.execute(f"create table {warehouse.schema}.liftmart_turn_0_until_0 (one int)")
    with run_on("spark") as warehouse:
        warehouse.clear_leftovers([warehouse.mart("model")])
        warehouse.execute(f"create table {warehouse.schema}.model as select 1 as one")
        warehouse.store("select 2 as two", warehouse.mart("loaded"), Path())
        assert rows(warehouse, "model") + rows(warehouse, "loaded") == [(1,), (2,)]


def test_a_killed_publish_on_databricks_leaves_whole_marts_and_no_digest(run_on, databricks):
    with run_on("databricks") as warehouse:
        publish(warehouse, "old", None)
        databricks.failing = "insert overwrite.*second"
        with pytest.raises(WarehouseError, match="was stopped"):
            publish(warehouse, "new", OLD)
        found = [rows(warehouse, name) for name in ("first", "second", "digests")]
        assert found == [[("new",), ("old",)], [("old",)], []]
        databricks.failing = None
        put(warehouse, "digests", id="old")
        publish(warehouse, "new", OLD)
        assert rows(warehouse, "digests") == [("new",), ("old",)]
    assert not [s for s in databricks.statements if re.match("drop.*`(first|second)`|.*rename", s)]


def test_runs_on_two_machines_take_turns_on_spark(project, run_on):
    with run_on("spark"), connected(project_beside(project.config, "spark")) as other:
        with (
            pytest.raises(WarehouseError, match="Another run is writing"),
            other.turn(-turns.LEASE_SECONDS, project.folder / "elsewhere"),
        ):
            pass
    with run_on("spark") as warehouse:
        assert len(warehouse.descriptions(warehouse.schema)) == 1


def test_files_are_sent_to_spark_whole_in_several_statements(project, run_on, monkeypatch):
    monkeypatch.setattr("liftmart.warehouse.spark_sql._LITERAL", 300)
    project.derive(
        "rows.parquet",
        r"""select i, ['${a} ''\ "', e'会員😀\n;\n', '', null][1 + i % 4] as "a b",
            [0.1e0 + 0.2e0, 'inf'::double, 'nan'::double, 5e-324, null][1 + i % 5] as x, i % 2 = 0 as is_even,
            timestamp '2026-03-08 02:30:00.000001' as clock, timestamptz '2026-11-01 09:30+00' as instant
        from range(20) t(i)""",
    )
    file = project.folder / "rows.parquet"
    with run_on("spark") as warehouse:
        warehouse.longest_query = 3000
        (relation,) = warehouse.expose([[file]], warehouse.mart("loaded"))
        found = warehouse.query(f"select * from {relation} as loaded order by i")
        assert warehouse.column_types(relation)["instant"] == "timestamptz"
    in_utc = pl.col("instant").dt.convert_time_zone("UTC")
    wanted = pl.read_parquet(file).with_columns(in_utc)
    assert_frame_equal(found.with_columns(in_utc), wanted, check_exact=True)


def test_a_local_spark_reads_files_in_place(project, run_on):
    project.configure(SIMPLE | {"ledger": {"path": "ledger/*/*/*.parquet"}})
    for folder in "variant=a%2Fb c+d/y=1", "variant=007/y=__HIVE_DEFAULT_PARTITION__":
        (project.folder / "ledger" / folder).mkdir(parents=True)
        project.derive(f"ledger/{folder}/0.parquet", "select 1 as profile_id")
    with run_on("spark") as warehouse:
        warehouse.is_remote = False  # this server sees the same files
        sources = read_sources(project, warehouse=warehouse)
        found = rows_of(sources, "ledger", "variant", "y")
        assert "parquet.`file:" in sources.settings["ledger"]["relation"]
    assert found == [("007", None), ("a/b c+d", 1)]


def test_an_old_databricks_runtime_is_refused(project, databricks, monkeypatch):
    monkeypatch.setenv("DATABRICKS_HTTP_PATH", "sql/protocolv1/o/0/cluster")
    databricks.runtime = "15.4.x-scala2.12"
    with pytest.raises(WarehouseError, match=r"Runtime 16\.3 or later"):
        project.configure(SIMPLE).run(target="databricks")


def test_a_small_project_runs_on_databricks(project, run_on, databricks):
    """Its times have no zone, though the driver reports them as if they had one."""
    ledger = f"select *, timestamp '2026-03-08 02:30' as assigned_at from ({TWO_RATES})"
    project.configure(SIMPLE).derive("ledger.csv", ledger)
    wanted, found = project.run(), project.run(target="databricks")
    compared = "effect", "p_value", "n_control"
    assert_frame_equal(found.results.select(compared), wanted.results.select(compared))
    assert len(databricks.requests) < 100
    assert all("liftmart:a_small_project" in tags for tags in databricks.tags)
    profiles = [
        liftmart.read_mart("experiment_profiles", project.config, target=target)
        .select("profile_id", "assigned_at", "y")
        .sort("profile_id")
        for target in ("databricks", None)
    ]
    assert_frame_equal(*profiles, check_dtypes=False)


@pytest.mark.parametrize(
    "where",
    [
        "y > 'few'",
        *(
            pytest.param(where, marks=pytest.mark.long)
            for where in ("y / (y - y) > 0", "upper(variant, y) = 'A'", "y + true > 0")
        ),
    ],
)
def test_a_bad_condition_is_named_on_databricks(project, run_on, where):
    experiments = {"test": {"control": "a", "primary": ["y"], "where": where}}
    config = read_config(project.configure(SIMPLE | {"experiments": experiments}).config)
    with run_on("databricks") as warehouse, pytest.raises(WarehouseError) as failure:
        warehouse.query(
            f"select 1 from (select 'a' as variant, id as y from range(2)) where {where}"
        )
    message = f"Database Error in model int_liftmart__assignments\n  {failure.value.__cause__}"
    error = explain("int_liftmart__assignments", message, config)
    assert str(error).startswith("experiments.test.where does not fit its columns")


def test_an_unreadable_value_is_named_on_databricks(project, run_on):
    blaming = "raise_error('Unreadable input ⟦ledger⟧⟦y⟧ It is ' || id || '.')"
    with run_on("databricks") as warehouse, pytest.raises(WarehouseError) as failure:
        warehouse.store(f"select {blaming} || '' as y from range(1)", warehouse.mart("m"), Path())
    config = read_config(project.configure(SIMPLE).config)
    error = explain("stg_liftmart__ledger", str(failure.value.__cause__), config)
    assert (str(error), error.label, error.column) == ("It is 0.", "ledger", "y")


@pytest.mark.long
def test_the_demo_takes_under_100_requests_on_databricks(project, run_on, databricks, monkeypatch):
    for name in "LEASE_SECONDS", "RENEWAL_SECONDS":  # renewals would count the stand-in's slowness
        monkeypatch.setattr(turns, name, 100 * getattr(turns, name))
    config, views = example.write_demo(project.folder)[0], project.folder / "views.parquet"
    # One view in 20 will do. All of them would take 4 more requests to send.
    pl.read_parquet(views).gather_every(20).write_parquet(views)
    run = liftmart.run(config, as_of=AS_OF, target="databricks")
    assert set(run.status["status"]) == {"current"}
    assert len(databricks.requests) + 4 < 100
