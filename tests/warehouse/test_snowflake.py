"""Whole runs on Snowflake's stand-in."""

import re

import polars as pl
import pytest
from dbt.cli.main import dbtRunner
from typer.testing import CliRunner

import liftmart
from liftmart import InputError, WarehouseError, example
from liftmart.cli import main
from liftmart.dbt.connection import connected
from liftmart.dbt.project import project_beside
from liftmart.example.checkout import AS_OF
from liftmart.warehouse import Column, Table
from tests.marts.test_dbt_project import copy_project

pytestmark = pytest.mark.servers


def test_the_parity_projects_agree_and_leave_nothing(project, snowflake):
    options = "--config", str(project.config), "--target", "snowflake"
    result = CliRunner().invoke(main, ["check-warehouse", *options], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    assert result.stdout.count("29 of 29 marts agree") == 3
    with connected(project_beside(project.config, "snowflake")) as server:
        schemas = server.query("select schema_name from information_schema.schemata").to_series()
    assert not schemas.str.contains("CHECK").any()
    assert snowflake.tags == {"liftmart experiments"}


def test_the_demo_takes_under_100_requests(project, snowflake):
    config = example.write_demo(project.folder)[0]
    run = liftmart.run(config, as_of=AS_OF, target="snowflake")
    assert set(run.status["status"]) == {"current"}
    assert len(snowflake.requests) < 100
    (created,) = (s for s in snowflake.statements if '"EXPERIMENT_PROFILES" (' in s)
    assert '"MINUTES" double comment \'Metric: sum of views.minutes over 7d' in created
    assert '"PLAN" text comment \'Attribute from the ledger' in created


def test_plain_dbt_describes_each_metric(project, snowflake, monkeypatch):
    copy_project(project.folder)
    monkeypatch.chdir(project.folder)
    options = ["--select", "+experiment_profiles", "--indirect-selection", "empty"]
    options += ["--target", "snowflake", "--log-level", "none"]
    outcome = dbtRunner().invoke(["build", *options])
    assert outcome.success, outcome.exception or [r.message for r in outcome.result]
    assert snowflake.comments["SECONDS"].startswith("Metric: sum of views.seconds over 7d")
    assert snowflake.comments["PRE_SECONDS"].startswith("Covariate: sum of views.seconds")
    assert snowflake.comments["VARIANT"] == "The variant that was assigned."


def test_a_publish_that_fails_changes_nothing_and_a_view_outlasts_the_next(project, snowflake):
    with connected(project_beside(project.config, "snowflake")) as server:

        def publish(value, *columns):
            declared = [Column(name, "bigint") for name in columns]
            with server.transaction():
                for name in "first", "second":
                    table = Table(server.database, server.schema, name, "Mine.", declared)
                    server.put(table, table.frame([dict.fromkeys(columns, value)] * 1000), None)

        publish(1, "x")
        server.execute(
            "create view mine as select max(a.x) as a, max(b.x) as b from first a, second b"
        )
        snowflake.failing = 'insert into .*"SECOND"'
        with pytest.raises(WarehouseError, match="suspended"):
            publish(2, "x", "y")
        assert server.query("select * from mine").row(0) == (1, 1)

    snowflake.failing = None
    snowflake.reset()
    with connected(project_beside(project.config, "snowflake")) as server:
        publish(3, "x", "z")
        assert server.query("select * from mine").row(0) == (3, 3)
        assert server.query("select * from first").columns == ["x", "z"]
    assert not [s for s in snowflake.statements if re.search('(drop|replace) table.*"FIRST"', s)]


def test_a_check_leaves_a_schema_with_tables_alone(project, snowflake):
    with connected(project_beside(project.config, "snowflake")) as server:
        server.make_schema(server.schema)
        server.execute("create table orders as select 1 as id")
        with pytest.raises(InputError, match="The schema experiments has tables"):
            liftmart.check_warehouse(project.config, target="snowflake", schema="experiments")
        assert server.query("select id from orders").item() == 1


def test_arrays_are_read_as_the_service_writes_them():
    from liftmart.warehouse.snowflake import _lists

    def read(*texts):
        return _lists(pl.Series(texts)).to_list()

    assert read("[\n  1.5e+00,\n  undefined,\n  2\n]", None) == [[1.5, None, 2.0], None]
    assert read('["undefined", undefined]', "[]") == [["undefined", None], []]
    assert read('{"a": 1}', "[1]") == ['{"a": 1}', "[1]"]
