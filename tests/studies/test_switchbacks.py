"""Switchbacks from raw rows to the report, beside an ordinary experiment on the same log."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from scipy import stats

import liftmart
from tests.project import Project

START, HOUR, N_HOURS = datetime(2026, 1, 12), timedelta(hours=1), 240
SIZES = {"Rome": 30, "L'Aquila": 10, "Milan": 60, "Turin": 20}
CONFIG = """
ledger: {path: ledger.csv}
profiles: {path: places.csv}
logs:
  rides: {path: rides.parquet, complete_from: 2026-01-01, complete_until: 2026-01-23}
metrics:
  rides: {log: rides, aggregate: count, window: 20m}
  fares: {log: rides, aggregate: sum, value: fare}
  fare: {log: rides, aggregate: mean, value: fare}
  dear: {log: rides, value: fare, event_quantile: 0.9}
defaults: {control: a, ends: 2026-01-22}
experiments:
  pricing:
    switchback: {period: 1h, washout: 20m}
    where: profile_id <> 'Turin'
    primary: [rides]
    secondary: [fares, fare, dear]
    segments: [switchback_place, region]
  no_washout: {switchback: {period: 1h}, primary: [rides], secondary: [fare]}
  alternating: {switchback: {period: 1h}, primary: [rides]}
  together: {switchback: {period: 2h}, primary: [fare], ends: 2026-03-01, stopping: sequential}
  too_long: {switchback: {period: 3h}, primary: [rides]}
  untidy: {switchback: {period: 20m}, primary: [rides], covariates: [forecast]}
  by_city: {primary: [fares]}
"""
AS_OF = "2026-01-23"


def write(project):
    """b adds a third to the rides, from 20 minutes into its hour until 20 minutes into the next."""
    rng, hours = np.random.default_rng(0), np.arange(-264, N_HOURS + 24)
    is_on, ledger, rides = (hours >= 0) & (hours < N_HOURS), [], []
    shared = rng.integers(2, size=N_HOURS)
    for place, size in SIZES.items():
        arms = rng.integers(2, size=len(hours)) * is_on
        felt = np.repeat(np.column_stack([np.roll(arms, 1), arms, arms]), 1)
        demand = np.repeat(size * np.exp(np.cos(2 * np.pi * hours / 24)), 3) * (1 + felt / 3)
        third = np.repeat(np.arange(len(felt)), rng.poisson(demand / 3))
        seconds = 3600 * hours[0] + 1200 * third + rng.integers(1200, size=len(third))
        times = np.datetime64(START, "ms") + seconds.astype("timedelta64[s]")
        fares = rng.gamma(4, 3, len(third))
        rides.append(pl.DataFrame({"profile_id": place, "occurred_at": times, "fare": fares}))
        for hour, arm in zip(hours[is_on].tolist(), arms[is_on], strict=True):
            own = {"pricing": arm, "no_washout": arm, "too_long": arm, "alternating": hour % 2}
            own |= {} if hour % 2 else {"together": shared[hour]}
            ledger += [(name, place, "ab"[n], START + hour * HOUR) for name, n in own.items()]
        ledger.append(("by_city", place, "ab"[size < 25], START))
    first = {row[3]: row[2] for row in ledger if row[:2] == ("pricing", "Rome")}
    retry, overridden = START + 5 * HOUR, START + 9 * HOUR
    ledger.append(("pricing", "Rome", first[retry], retry + HOUR / 60))
    ledger.append(("pricing", "Rome", "ab"[first[overridden] == "a"], overridden + HOUR / 2))
    untidy = [("untidy", *row[1:]) for row in ledger if row[0] == "no_washout"]
    ledger += [(name, place.replace("Turin", "Torino"), *rest) for name, place, *rest in untidy]
    columns = ["experiment_id", "profile_id", "variant", "assigned_at"]
    hourly = pl.concat(rides).group_by(
        "profile_id", assigned_at=pl.col("occurred_at").dt.truncate("20m").dt.cast_time_unit("us")
    )
    # As a very good forecast of a period's first 20 minutes would be.
    pl.DataFrame(ledger, columns, orient="row").join(
        hourly.agg(forecast=pl.len() + pl.first("fare") / 6),
        on=["profile_id", "assigned_at"],
        how="left",
        maintain_order="left",
    ).with_columns(pl.col("forecast").fill_null(2)).write_csv(project.folder / "ledger.csv")
    pl.concat(rides).write_parquet(project.folder / "rides.parquet")
    project.write(
        "places.csv", "profile_id,region\nRome,mid\nL'Aquila,mid\nMilan,north\nTurin,north\n"
    )
    return project.configure(CONFIG)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = write(Project(tmp_path_factory.mktemp("switchbacks")))
    return project, project.run(as_of=AS_OF)


def result(run, experiment, metric):
    return run.results.filter(experiment_id=experiment, metric=metric).row(0, named=True)


def check(run, experiment, name, subject="ledger"):
    return run.checks.filter(experiment_id=experiment, check_name=name, subject=subject).row(
        0, named=True
    )


def test_each_period_counts_its_places_events_after_the_washout(built):
    project, _ = built
    assert project.rows(f"""
        select count(*), count(distinct profile_id), count(distinct switchback_place), count(pre_fares),
            count_if(rides <> n or abs(fares - total) > 1e-9)
        from experiment_profiles as own, lateral (
            select count(*) as n, coalesce(sum(fare), 0) as total from '{project.folder}/rides.parquet' as log
            where log.profile_id = own.switchback_place
                and occurred_at >= assigned_at + interval 20 minute and occurred_at < assigned_at + interval 1 hour
        )
        where experiment_id = 'pricing'
    """) == [(3 * N_HOURS - 1, 3 * N_HOURS - 1, 3, 0, 0)]


def test_an_ordinary_experiment_keeps_its_own_windows_and_pasts(built):
    project, _ = built
    assert project.rows(f"""
        select count(*), count(switchback_place), count_if(abs(fares - after) + abs(pre_fares - before) < 1e-6)
        from experiment_profiles as own, lateral (
            select sum(fare) filter (occurred_at >= assigned_at) as after,
                sum(fare) filter (occurred_at < assigned_at) as before
            from '{project.folder}/rides.parquet' as log
            where log.profile_id = own.profile_id
                and occurred_at >= assigned_at - interval 7 day and occurred_at < assigned_at + interval 7 day
        )
        where experiment_id = 'by_city'
    """) == [(4, 0, 4)]


def test_the_planted_lift_is_found_with_a_far_smaller_error_than_welchs(built):
    project, run = built
    found = result(run, "pricing", "rides")
    assert (found["method"], found["verdict"]) == ("switchback", "better")
    assert found["lift_ci_low"] < 1 / 3 < found["lift_ci_high"] < 0.38
    assert found["variance_removed"] > 0.9
    assert result(run, "pricing", "fare")["verdict"] == "inconclusive"
    arms = project.rows(
        "select list(rides) from experiment_profiles where experiment_id = 'pricing' group by variant order by variant desc"
    )
    welch = run.estimates.filter(experiment_id="pricing", metric="rides", method="welch")
    wanted = stats.ttest_ind(arms[0][0], arms[1][0], equal_var=False)
    assert welch["p_value"].item() == pytest.approx(wanted.pvalue)


def test_segments_and_days_are_adjusted_as_the_headline_is(built):
    _, run = built
    segments = run.segments.filter(experiment_id="pricing", metric="rides")
    assert sorted(segments["segment"]) == ["L'Aquila", "Milan", "Rome", "mid", "north"]
    assert segments["lift"].to_list() == pytest.approx([1 / 3] * 5, abs=0.1)
    milan, north = (segments.filter(segment=name)["se"].item() for name in ("Milan", "north"))
    assert milan == pytest.approx(north)
    days = run.over_time.filter(experiment_id="pricing", metric="rides").sort("day")
    assert days["se"][-1] == pytest.approx(result(run, "pricing", "rides")["se"])
    assert days["se"][1] > 1.5 * days["se"][-1]


def test_a_retry_counts_once_and_an_overridden_period_is_left_out(built):
    _, run = built
    assert check(run, "pricing", "repeated_assignments")["value"] >= 1
    conflicts = check(run, "pricing", "variant_conflicts")
    assert conflicts["status"] == "warn" and "periods" in conflicts["message"]
    assert check(run, "pricing", "carry_over", "rides")["status"] == "pass"


def test_carry_over_past_the_washout_distrusts_that_metric_alone(built):
    _, run = built
    found = result(run, "no_washout", "rides")
    assert found["verdict"] == "untrusted" and "Carry-over outlasts" in found["reason"]
    assert result(run, "no_washout", "fare")["verdict"] == "inconclusive"


def test_strict_alternation_and_a_wrong_period_give_no_verdict(built):
    _, run = built
    assert "alternate" in check(run, "alternating", "schedule")["message"]
    assert "shorten period" in check(run, "too_long", "variant_conflicts")["message"]
    assert {result(run, name, "rides")["verdict"] for name in ("alternating", "too_long")} == {
        "untrusted"
    }


def test_a_short_period_and_a_misspelt_place_are_named_and_a_covariate_is_used(built):
    _, run = built
    assert check(run, "untidy", "period_gaps")["value"] == 0
    assert "1 of 4 places have no events" in check(run, "untidy", "silent_places")["message"]
    assert "with its covariates" in check(run, "untidy", "covariates", "rides")["message"]
    tidy = set(run.checks.filter(experiment_id="pricing")["check_name"])
    assert not tidy & {"period_gaps", "silent_places"}


def test_places_may_switch_together(built):
    _, run = built
    assert "switch together" in check(run, "together", "schedule")["message"]
    assert run.checks.filter(experiment_id="together", status="fail").is_empty()
    found = result(run, "together", "fare")
    assert found["verdict"] == "pending" and 38 <= found["days_left"] <= 39


def test_the_report_speaks_of_periods(built):
    _, run = built
    page = run.report.read_text("utf-8")
    assert (
        "The switchback" in page and "For each period of a place, the number of its events" in page
    )
    assert "in the 40 minutes after the washout" in page


@pytest.mark.slow
def test_later_runs_reuse_it_rebuild_it_for_a_new_washout_and_keep_it_past_its_log(built, tmp_path):
    project = write(Project(tmp_path))
    project.run(as_of=AS_OF)
    run = project.configure(CONFIG.replace("washout: 20m", "washout: 30m")).run(as_of=AS_OF)
    assert "no_washout" in run.reused and "pricing" not in run.reused
    before, after = (result(own, "pricing", "rides")["control_mean"] for own in (built[1], run))
    assert after / before == pytest.approx(3 / 4, abs=0.02)

    totals = "select count(*), sum(rides) from experiment_profiles where experiment_id = 'pricing'"
    published, file = project.rows(totals), project.folder / "rides.parquet"
    pl.read_parquet(file).filter(pl.col("occurred_at") >= datetime(2026, 1, 17)).write_parquet(file)
    run = project.run(as_of=AS_OF)
    assert run.status.filter(name="pricing")["status"].item() == "kept"
    assert result(run, "pricing", "rides")["control_mean"] == pytest.approx(after)
    project.run(as_of=AS_OF, only="too_long", full_refresh=True)
    assert project.rows(totals) == published


@pytest.mark.slow
def test_power_compares_lengths_on_the_log_and_foretells_the_error(built):
    project, run = built
    plans = liftmart.compare_periods(
        "rides", project.config, experiment="pricing", periods=["30m"], mde=1, days=10, as_of=START
    )
    assert plans.select("period", "n_places", "n_periods").rows() == [
        ("30m", 3, 1440),
        ("1h", 3, 720),
    ]
    assert plans["lift"][0] > 1.3 * plans["lift"][1]
    assert plans["mde"][1] == pytest.approx(result(run, "pricing", "rides")["mde"], rel=0.3)
    assert plans["days_needed"][1] == np.ceil(10 * plans["mde"][1] ** 2)


@pytest.mark.slow
def test_a_log_of_whole_hours_can_not_be_cut_by_a_washout(project):
    write(project).configure(CONFIG.partition("  no_washout")[0])
    rides = pl.read_parquet(file := project.folder / "rides.parquet")
    rides.with_columns(pl.col("occurred_at").dt.truncate("1h")).write_parquet(file)
    with pytest.raises(
        liftmart.InputError, match=r"logs.rides gives only times to the last whole 1h"
    ):
        project.run(as_of=AS_OF)


@pytest.mark.slow
def test_a_variant_that_empties_its_periods_is_harm_and_a_loss_is_still_a_gap(project):
    project.configure("""
ledger: {path: ledger.parquet}
logs: {orders: {path: orders.parquet}}
metrics: {orders: {log: orders, aggregate: count}}
experiments: {test: {control: a, primary: [orders], switchback: {period: 8h}}}
""")
    schedule = """
        select 'shop' as profile_id, timestamp '2026-02-02' + to_hours(8 * n) as assigned_at,
            if(hash(n) % 2 = 0, 'a', 'b') as variant
        from range(30) t(n)
    """
    orders = f"""
        select 'shop' as profile_id, occurred_at
        from (select i, timestamp '2026-01-05' + to_seconds(hash(i, 1) % (38 * 86400)) as occurred_at from range(90000) t(i))
        asof left join ({schedule}) on occurred_at >= assigned_at
        where (variant is distinct from 'b' or i % 5 = 0)
    """
    project.derive("ledger.parquet", schedule).derive("orders.parquet", orders)
    assert project.run(as_of="2026-02-12").so_far["is_harm"].item()
    project.derive(
        "orders.parquet", f"{orders} and (occurred_at::date <> '2026-02-06' or i % 4 = 0)"
    )
    with pytest.raises(liftmart.GuardError, match="2026-02-06"):
        project.run(as_of="2026-02-12")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("washout: 20m", "washout: 1h", "washout must be shorter than period"),
        (
            "where: profile_id <> 'Turin'",
            "strata: [region]",
            "strata does not apply to a switchback",
        ),
        ("window: 20m", "delay: 1d", "a switchback can't measure rides"),
    ],
)
def test_what_a_period_can_not_have_is_refused(project, old, new, message):
    with pytest.raises(liftmart.InputError, match=message):
        project.configure(CONFIG.replace(old, new)).validate()


def test_assign_draws_each_period_once_and_days_follow_the_calendar(project):
    project.write("places.csv", "profile_id\nRome\nMilan\nRome\n").configure("""
timezone: Europe/Rome
ledger: {path: ledger.csv}
metrics: {y: {column: y}}
experiments:
  test: {control: a, allocation: {a: 1, b: 1}, primary: [y], switchback: {period: 1d}, starts: 2026-03-23, ends: 2026-04-06}
""")
    places = project.folder / "places.csv"
    later = liftmart.assign(
        places, project.config, at="2026-04-01", out=project.folder / "late.csv"
    )
    rows = liftmart.assign(places, project.config)
    assert rows.group_by("profile_id", "variant").len()["len"].to_list() == [7] * 4
    assert {"2026-03-28T23:00:00Z", "2026-03-29T22:00:00Z"} <= set(rows["assigned_at"])
    assert later.rows() == rows.tail(10).rows()
    assert liftmart.assign(places, project.config).is_empty()
