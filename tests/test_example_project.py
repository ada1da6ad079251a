"""examples/shop, run as its page of the manual says."""

import shutil

import duckdb
import pytest

import liftmart
from liftmart.dbt.project import OWN_PROJECT
from tests.marts.test_dbt_project import copy_project, dbt
from tests.project import Project


@pytest.mark.slow
def test_the_shop_feeds_extends_and_reads_liftmart(tmp_path):
    copy_project(tmp_path)
    shop = Project(tmp_path / "examples/shop")
    made = shutil.ignore_patterns("dbt_packages", "*.duckdb", ".liftmart", "target")
    shutil.copytree(OWN_PROJECT / "examples/shop", shop.folder, ignore=made)
    shop.database = shop.folder / "shop.duckdb"
    dbt(shop.folder, "deps")

    run = shop.run()
    [(run_id, verdict, won)] = shop.rows(
        "select run_id, verdict, revenue_won from analytics.revenue_won"
    )
    assert (run_id, verdict) == (run.run_id, "better")
    assert won == pytest.approx(4000 * run.results.filter(metric="revenue")["effect"].item())
    assert shop.rows("""
        select count(*), count_if(first_order is distinct from coalesce((
            select amount from analytics.orders
            where customer_id::text = profile_id and ordered_at >= assigned_at and ordered_at < assigned_at + interval 7 day
            order by ordered_at limit 1
        ), 0)) from analytics.experiment_profiles
    """) == [(4000, 0)]

    assert shop.rows("""
        select count_if((first_day = 7) <> (revenue = 0)), count_if(first_day = 7) > 100 from analytics.experiment_profiles
    """) == [(0, True)]

    # The team's own build reads the marts, and adds nothing of liftmart's.
    relations = "select table_schema, table_name from information_schema.tables order by all"
    before = shop.rows(relations)
    shop.execute("drop table analytics.revenue_won")
    dbt(shop.folder, "build")
    assert shop.rows(relations) == before
    assert shop.rows("select revenue_won from analytics.revenue_won") == [(won,)]

    # The user's macros are part of what a metric means. A model of theirs that fails stops no result.
    macro = shop.folder / "macros/aggregate_first.sql"
    macro.write_text(macro.read_text().replace("arg_min", "arg_max"))
    shop.write("models/broken.sql", "select no_column from {{ source('liftmart', 'run_history') }}")
    with pytest.raises(liftmart.WarehouseError, match="dbt failed at broken") as stop:
        shop.write("models/orders.sql", "select no_column").run(skip_upstream=True)
    assert stop.value.run.reused == []
    assert stop.value.run.results["effect"][1] != run.results["effect"][1]
    with duckdb.connect(shop.database, read_only=True) as connection:
        assert connection.sql("select status from analytics.run_history").fetchall()[-1] == (
            "partial",
        )
