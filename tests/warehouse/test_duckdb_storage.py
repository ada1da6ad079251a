"""Old DuckDB clients open the file, and converting it loses nothing."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from liftmart.warehouse import files
from tests.runs.test_finality import CONFIG, LEDGER, ORDERS, RELEASED

VERSION = "select tags.storage_version from duckdb_databases() where path is not null"
COMMENTS = """
    select table_name, column_name, comment from duckdb_columns() where not internal
    union all select table_name, '', comment from duckdb_tables()
    union all select view_name, '', comment from duckdb_views() where not internal order by all
"""
OWN_OBJECTS = """
    create schema mine;
    create type mine.mood as enum ('glad', 'sad');
    create sequence mine.numbers start 5;
    create table mine.notes (id int default nextval('mine.numbers'), mood mine.mood, metric text);
    insert into mine.notes (mood, metric) values ('glad', 'spend'), ('sad', 'orders');
    create macro mine.twice(x) as 2 * x;
    create view mine.noted as
        select mine.twice(id) as id, mood::text as mood, experiment_id
        from liftmart.mine.notes join liftmart.main.experiment_results using (metric) where id < 1e3;
    comment on table mine.notes is 'Mine';
    comment on column mine.notes.mood is 'How it felt';
    comment on view mine.noted is 'Also mine';
"""
NOTED = [(10, "glad", "shelf"), (12, "sad", "reached")]


@pytest.fixture
def released(project):
    project.database.write_bytes(gzip.decompress((RELEASED / "format-1.duckdb.gz").read_bytes()))
    project.execute(OWN_OBJECTS)
    return project


def republish(project, sql="select 1", compact=False, **options):
    with files.scratch_folder(project.database) as scratch:
        with files.working_copy(project.database, scratch, **options) as copy:
            with duckdb.connect(copy.file) as connection:
                connection.execute(sql)
            if compact:
                copy.compact()
            copy.publish()


def contents(project):
    names = "select schema_name || '.' || table_name from duckdb_tables()"
    with duckdb.connect(project.database, read_only=True) as connection:
        queries = [COMMENTS, *(f"from {name}" for (name,) in connection.sql(names).fetchall())]
        return {query: repr(connection.sql(query).fetchall()) for query in queries}


def test_a_released_file_is_converted_whole(released):
    released.execute("create unique index one_each on mine.notes (metric)")
    before = contents(released)
    assert released.rows(VERSION) == [("v2.0.0+",)]
    for compact in False, True:
        republish(released, compact=compact)
        assert released.rows(VERSION) == [("v1.0.0+",)]
        assert contents(released) == before
    assert released.rows("from mine.noted order by id") == NOTED
    released.execute("insert into mine.notes (metric) values ('basket')")
    assert released.rows("select max(id) from mine.notes") == [(7,)]
    with pytest.raises(duckdb.ConstraintException):
        released.execute("insert into mine.notes (metric) values ('spend')")


@pytest.mark.parametrize(
    ("sql", "version", "query", "answer"),
    [
        ("create table t as select 7::variant as v", "v1.5.0+", "select v::int from t", 7),
        ("create macro m(x bigint) as typeof(x)", "v1.4.0+", "select m(1::tinyint)", "BIGINT"),
        (
            "create table t (a int); create table u (a int); "
            "create trigger g after insert on t for each statement insert into u values (1)",
            "v2.0.0+",
            "select trigger_name from duckdb_triggers()",
            "g",
        ),
        (
            "create table t (id int primary key, parent int references t (id)); "
            "insert into t values (1, null); insert into t values (2, 1)",
            "v2.0.0+",
            "select count(*) from t",
            2,
        ),
    ],
    ids=["refused", "altered", "dropped", "not copied"],
)
def test_what_an_old_version_cannot_hold_is_kept(project, sql, version, query, answer):
    republish(project, sql, builds_users_models=True)
    assert project.rows(VERSION) == [(version,)]
    assert project.rows(query) == [(answer,)]


def test_the_version_can_be_raised_as_the_manual_says(project):
    republish(project)
    assert project.rows(VERSION) == [("v1.0.0+",)]
    with duckdb.connect() as connection:
        connection.execute(f"attach '{project.database}' (storage_version 'latest')")
        connection.execute("create table liftmart.first (v variant)")
    republish(project, "create table second as select 7::variant as v")
    republish(project, "insert into first from second", compact=True)
    assert project.rows("select v::int from first") == [(7,)]


@pytest.mark.slow
def test_an_old_client_reads_all_that_a_run_publishes(released):
    if not (client := os.environ.get("LIFTMART_TEST_OLD_DUCKDB")):
        pytest.skip("`make test-slow` installs the old client")
    released.configure(CONFIG).derive("ledger.parquet", LEDGER).derive("orders.parquet", ORDERS)
    released.run()
    released.run()  # which changes the converted file in place
    names = "select table_schema || '.' || table_name from information_schema.tables"
    queries = [COMMENTS, *(f"from {name} order by all" for (name,) in released.rows(names))]
    script = """
import duckdb, json, sys
connection = duckdb.connect(sys.argv[1], read_only=True)
rows = [repr(connection.execute(query).fetchall()) for query in json.load(sys.stdin)]
print(json.dumps([duckdb.__version__, rows]))
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", script, released.database],
        input=json.dumps(queries).encode(),
        env=os.environ | {"PYTHONPATH": str(Path(client).absolute())},
    )
    version, rows = json.loads(printed)
    assert version.startswith("1.")
    assert rows == [repr(released.rows(query)) for query in queries]
    assert repr(NOTED) in rows
