import polars as pl
import pytest

import liftmart
from tests.marts.oracle import expected_profiles, values_on_day, values_so_far
from tests.marts.world import World


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(n, marks=pytest.mark.long) for n in (2, 3))])
def test_experiment_profiles_equals_the_oracle(project, seed):
    world = World(seed)
    world.write(project)
    run = project.run(as_of=world.as_of)

    built = {
        (row.pop("experiment_id"), row.pop("profile_id")): row
        for row in liftmart.read_mart("experiment_profiles", project.config).to_dicts()
    }
    wanted = expected_profiles(world)
    assert built == wanted

    values = [row[metric] for (name, _), row in wanted.items() for metric in world.measured[name]]
    assert min(values.count(None), values.count(0), sum(map(bool, values))) > 100
    assert run.coverage["n_complete"].sum() == len(values) - values.count(None)
    assert run.coverage["n_assigned"].sum() == len(values)

    assert run.so_far["is_early"].sum() > 5
    for row in run.so_far.to_dicts():
        found = row["n_treatment"], row["observed_treatment_mean"]
        assert found == summary(values_so_far(world, row["experiment_id"], row["metric"], "b")), row
    days = (
        run.marts["effect_by_day"]
        .filter(pl.col("day") % 3 == 0, pl.col("experiment_id") != "bounded")
        .drop_nulls("treatment_mean")
    )
    assert days.height > 20
    for row in days.to_dicts():
        values = values_on_day(world, row["experiment_id"], row["metric"], "b", row["day"])
        assert (row["n_treatment"], row["treatment_mean"]) == summary(values), row


def summary(values):
    known = [value for value in values if value is not None]
    return len(known), pytest.approx(sum(known) / len(known)) if known else None


LOGGED = """
ledger: {path: ledger.csv}
logs: {views: {path: views.parquet}}
metrics: {plays: {log: views, aggregate: count}}
experiments: {test: {control: a, primary: [plays]}}
"""
LEDGER = """
    select 'p' || i as profile_id, if(i % 2 = 0, 'a', 'b') as variant,
        timestamp '2026-01-10 12:00' + to_days((i // 10)::int) as assigned_at
    from range(200) t(i)
"""


def test_dates_stored_as_midnight_keep_the_day_of_assignment_out_of_the_covariate(project):
    project.configure(LOGGED).derive("ledger.csv", LEDGER).derive(
        "views.parquet",
        """select 'p0' as profile_id, timestamp '2026-01-01' + to_days(d::int) as occurred_at
        from range(40) t(d), range(20) u(k) where k < 10 or d = 9""",
    ).run()
    assert project.rows(
        "select plays, pre_plays from experiment_profiles where profile_id = 'p0'"
    ) == [(80, 70)]


def test_lateness_comes_from_recent_delays_and_not_from_a_backfill(project):
    project.configure(LOGGED).derive("ledger.csv", LEDGER).derive(
        "views.parquet",
        """select 'p' || i % 200 as profile_id, timestamp '2025-12-01' + to_minutes(10 * i) as occurred_at,
            greatest(timestamp '2026-01-01', occurred_at + to_hours(if(i % 50 = 0, 72, 1))) as ingested_at
        from range(61 * 144 + 1) t(i)
        union all select 'p' || i, timestamp '2025-12-02', timestamp '2026-01-30' from range(20) t(i)""",
    ).run()
    # The last event is at midnight on 31 January. Less three days, windows must open by 20 January.
    assert project.rows("select sum(n_complete), sum(n_waiting) from metric_coverage") == [
        (110, 90)
    ]


def test_column_metrics_and_attributes_keep_their_values(project):
    project.configure("""
        ledger: {path: ledger.csv, columns: {variant: arm}}
        metrics:
          spend: {column: spend, pre_column: before}
          big: {column: spend, at_least: 0.3}
          region: {column: paid}
        experiments: {"it's {{ 1 + 1 }}": {control: on, primary: [spend], also_measure: [big, region]}}
    """).write(
        "ledger.csv",
        "arm,variant,spend,before,paid,region,zip\non,x,0.3,1,TRUE,NA,007\noff,y,NA,,false,EU,7\n",
    ).run()
    assert liftmart.read_mart("experiment_profiles", project.config).sort("profile_id").to_dict(
        as_series=False
    ) == {
        "experiment_id": ["it's {{ 1 + 1 }}"] * 2,
        "profile_id": ["1", "2"],
        "variant": ["on", "off"],
        **{name: [None, None] for name in ("assigned_at", "triggered_at", "first_exposed_at")},
        "spend": [0.3, None],
        "pre_spend": [1, None],
        "big": [1, None],
        "region": [1, 0],
        "variant_attribute": ["x", "y"],
        "before": [1, None],
        "paid": [1, 0],
        "region_attribute": ["NA", "EU"],
        "zip": ["007", "7"],
    }
    assert project.rows("select sum(n_missing) from metric_coverage where metric = 'spend'") == [
        (1,)
    ]
