"""Columns that the config never names, of types that a warehouse can't compare."""

import pytest

import liftmart
from tests.project import SIMPLE
from tests.warehouse.test_postgres import sql  # noqa: F401

pytestmark = pytest.mark.servers


def configure(project, schema):
    return project.configure(
        SIMPLE
        | {
            "ledger": {"relation": f"{schema}.ledger"},
            "profiles": {"relation": f"{schema}.people", "predates_assignment": True},
            "experiments": {"test": {"control": "a", "primary": ["y"], "where": "age < 90"}},
        }
    )


def test_postgres_carries_them_and_still_drops_repeated_rows(project, sql, monkeypatch):  # noqa: F811
    monkeypatch.setenv("LIFTMART_SCHEMA", "unused")
    sql("""
        create schema odd;
        create table odd.ledger as
        select i as profile_id, case when i < 100 then 'a' else 'b' end as variant, i % 3 as y,
            '{}'::json as context, point(i, i) as spot
        from generate_series(0, 199) as i;
        create table odd.people as
        select i as profile_id, (i % 100)::numeric * scale as age, json_build_object('n', i) as traits,
            '<a/>'::xml as card, point(i, 0) as home, array['{}'::json] as pasts
        from generate_series(0, 199) as i, unnest(array[1, 1.0]) as scale
    """)
    configure(project, "odd").run(target="postgres")
    assert sql("""
        select count(*), count(case when traits ->> 'n' = profile_id and home[0] = spot[1] then 1 end)
        from unused.experiment_profiles
    """) == [(180, 180)]


@pytest.mark.long
def test_spark_leaves_out_those_that_it_cannot_compare(project, spark, monkeypatch):
    from pyspark.sql import SparkSession

    monkeypatch.setenv("LIFTMART_SCHEMA", "unused")
    session = SparkSession.builder.enableHiveSupport().getOrCreate()
    session.sql("create schema odd")
    session.sql("""
        create view odd.ledger as
        select id as profile_id, if(id < 100, 'a', 'b') as variant, id % 3 as y, map('k', id) as context
        from range(200)
    """)
    session.sql("""
        create view odd.people as
        select id % 200 as profile_id, id % 100 as age, array(map('k', 1)) as traits, array(1) as plans
        from range(400)
    """)
    configure(project, "odd").run(target=spark)
    rows = liftmart.read_mart("experiment_profiles", project.config, target=spark)
    assert rows.height == 180
    assert {"context", "traits", "plans", "age"} & set(rows.columns) == {"plans", "age"}
