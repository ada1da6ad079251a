"""One run on day 40 of a service, with experiments at every stage of their lives."""

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
from scipy import stats

import liftmart
from liftmart.cli.display import show_run
from tests.project import Project

CONFIG = """
ledger: {path: ledger.parquet}
logs:
  events: {path: events.parquet}
  export: {path: export.parquet}
metrics:
  y: {log: events, aggregate: count, description: Things <b>done</b>, unit: things}
  long: {log: events, aggregate: count, window: 3d, lookback: 10d}
  spend: {log: events, aggregate: sum, value: amount, cap: 0.9}
  basket: {numerator: spend, denominator: y}
  all_y: {log: events, aggregate: count, window: experiment}
  exported: {log: export, aggregate: count}
defaults: {control: a, primary: [y]}
experiments:
  broken: {ends: 2026-02-20, primary: [long], guardrails: [y], secondary: [spend, basket], owner: shop, tags: [x, z]}
  promising: {}
  brief: {stopped: 2026-01-20}
  fading: {secondary: [basket, long], by_day: [y, basket]}
  homes: {cluster: home, strata: [region], ends: 2026-01-25}
  growing: {primary: [all_y]}
  sooner: {ends: 2026-02-11, stopping: sequential, segments: [region]}
  hopeless: {ends: 2026-02-11, stopping: sequential}
  three: {ends: 2026-01-25, segments: [region]}
  unfinished: {ends: 2026-01-25, primary: [exported]}
"""
# Each one's first day, its days of enrolment, and what b and c add to the chance of an event on day t.
PLANS = {
    "broken": (38, 2, "-0.35"),
    "promising": (37, 3, "0.2"),
    "brief": (14, 5, "0.15"),
    "fading": (11, 0, "0.4 * exp(-t / 2)"),
    "homes": (14, 10, "0"),
    "growing": (20, 19, "0.1"),
    "sooner": (20, 20, "0.1"),
    "hopeless": (20, 20, "-0.012"),
    "three": (14, 10, "if(variant = 'c', 0.2, 0.1)"),
    "unfinished": (14, 10, "0"),
}
DRAW = "(md5_number_lower({}) % 100000 / 100000)"
LEDGER = f"""
    select name as experiment_id, name || i as profile_id, i // 4 as home, i // 4 % 5 < 2 as region,
        ['a', 'b', 'c'][1 + (i // 4 % if(name = 'three', 3, 2))::int] as variant,
        timestamp '2026-01-01' + to_seconds((86400 * (first + days * {DRAW.format("name || i")}))::bigint) as assigned_at
    from (values {", ".join(f"('{name}', {a}, {b})" for name, (a, b, _) in PLANS.items())}) p(name, first, days),
        range(1200) t(i)
"""
EVENTS = f"""
    select profile_id, occurred_at, round(-10 * ln(1e-5 + {DRAW.format("'m' || profile_id || d")}), 2) as amount
    from (
        select *, timestamp '2026-01-01' + to_seconds((86400 * (d + {DRAW.format("'t' || profile_id || d")}))::bigint)
            as occurred_at, epoch(occurred_at - assigned_at) / 86400 as t
        from ({LEDGER}), range(41) u(d)
    )
    where {DRAW.format("profile_id || d || 'e'")} < 0.25 + 0.3 * {DRAW.format("'habit' || profile_id")} + case
        when t < 0 or variant = 'a' then 0
        {" ".join(f"when experiment_id = '{name}' then {gain}" for name, (*_, gain) in PLANS.items())}
    end
"""


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("running")).configure(CONFIG)
    project.derive("ledger.parquet", LEDGER).derive("events.parquet", EVENTS)
    events = project.folder / "events.parquet"
    return project.derive("export.parquet", f"from '{events}' where occurred_at < '2026-01-26'")


@pytest.fixture(scope="module")
def run(service):
    return service.run(as_of="2026-02-10")


def row(run, mart, name, **more):
    return run.marts[mart].filter(experiment_id=name, **more).row(0, named=True)


def advice(run, name, variant="b"):
    found = row(run, "experiment_recommendations", name, variant=variant)
    return found["recommendation"], found["reason"]


def totals(service, name, since="assigned_at", until="timestamp '2026-02-10'"):
    """Each profile's events between two times."""
    folder = service.folder
    rows = service.rows(f"""
        select variant = 'b', home, region, count(occurred_at), coalesce(sum(amount), 0)
        from '{folder}/ledger.parquet' as ledger
        left join '{folder}/events.parquet' as events
            on ledger.profile_id = events.profile_id and occurred_at >= {since} and occurred_at < {until}
        where experiment_id = '{name}' group by variant, home, region, ledger.profile_id
    """)
    return pl.DataFrame(rows, ["treated", "home", "region", "y", "spend"], orient="row")


def test_harm_shows_before_any_window_has_closed(service, run, capsys):
    result = row(run, "experiment_results", "broken")
    assert (result["n_units"], result["days_left"]) == (0, 19)
    so_far, own = run.so_far.filter(experiment_id="broken"), totals(service, "broken")
    assert dict(so_far["metric", "is_harm"].rows()) == {
        "long": True,
        "spend": False,
        "basket": False,
        "y": True,
    }
    cap = own.filter(pl.col("spend") > 0)["spend"].quantile(0.9, "linear")
    treated = own.filter("treated").with_columns(pl.col("spend").clip(0, cap))
    means = {
        "y": treated["y"].mean(),
        "spend": treated["spend"].mean(),
        "basket": treated["spend"].sum() / treated["y"].sum(),
    }
    assert dict(
        so_far.filter(pl.col("metric") != "long")["metric", "observed_treatment_mean"].rows()
    ) == pytest.approx(means)
    assert advice(run, "broken")[0] == "do_not_ship"
    show_run(run)
    assert "Alarm: y is worse" in capsys.readouterr().out
    assert "Things &lt;b&gt;done" in run.report.read_text()


def test_a_good_start_is_no_win_and_says_when_to_look_again(run):
    assert row(run, "results_so_far", "promising")["ci_low"] > 0
    assert advice(run, "promising") == (
        "wait",
        "No window has matured yet. There should be more to go on by about 2026-02-15.",
    )


def test_cut_windows_decide_where_none_could_close(service, run):
    result, own = (
        row(run, "experiment_results", "brief"),
        totals(service, "brief", until="timestamp '2026-01-20'"),
    )
    assert result["observed_treatment_mean"] == pytest.approx(own.filter("treated")["y"].mean())
    assert (result["verdict"], "each is cut there" in result["note"]) == ("better", True)


@pytest.mark.parametrize(("name", "day"), [("brief", 6), ("growing", 21)])
def test_windows_that_grew_are_held_to_their_days_share_of_alpha(run, name, day):
    result = row(run, "experiment_results", name)
    critical = stats.t.isf(0.025 * 14 / (day + 13) / (day + 14), result["df"])
    assert result["decision_ci_low"] == pytest.approx(
        result["effect"] - critical * result["se"], rel=0.01
    )


def test_a_day_agrees_with_scipy_and_a_fading_effect_is_named(service, run):
    own = totals(service, "fading", "assigned_at + interval 1 day", "assigned_at + interval 2 day")
    wanted = stats.ttest_ind(
        own.filter("treated")["y"], own.filter(treated=False)["y"], equal_var=False
    )
    found = row(run, "effect_by_day", "fading", metric="y", day=1)
    assert (found["ci_low"], found["ci_high"]) == pytest.approx(tuple(wanted.confidence_interval()))
    assert run.marts["effect_by_day"].filter(experiment_id="fading", metric="basket").height == 27
    warned = run.checks.filter(check_name="novelty", status="warn")
    assert warned["experiment_id", "subject"].rows() == [("fading", "y")]
    assert advice(run, "fading")[0] == "ship"
    assert "fades" in advice(run, "fading")[1]


def test_a_day_counts_clusters_within_strata(service, run):
    homes = (
        totals(service, "homes", until="assigned_at + interval 1 day")
        .group_by("treated", "home", "region")
        .mean()
    )
    cells = homes.group_by("region", "treated").agg(
        mean=pl.mean("y"), variance=pl.var("y") / pl.len(), n=pl.len()
    )
    share = pl.sum("n").over("region") / pl.sum("n")
    effect, variance = cells.select(
        (share * pl.col("mean") * (2 * pl.col("treated") - 1)).sum(),
        (share**2 * pl.col("variance")).sum().alias("v"),
    ).row(0)
    found = row(run, "effect_by_day", "homes", day=0)
    assert (found["effect"], found["se"] ** 2) == pytest.approx((effect, variance))


def test_a_lookback_adjusts_by_each_past(service, run):
    profiles = liftmart.read_mart("experiment_profiles", service.config).filter(
        experiment_id="fading"
    )
    pasts, treated = (
        profiles["pre_long", "pre_long_5d", "pre_long_10d"].to_numpy(),
        (profiles["variant"] == "b").to_numpy(),
    )
    centred = pasts - pasts.mean(axis=0)
    terms = np.column_stack([treated, np.ones(len(treated)), centred, centred * treated[:, None]])
    wanted = sm.OLS(profiles["long"].to_numpy(), terms).fit(cov_type="HC2")
    found = row(run, "experiment_results", "fading", metric="long")
    assert found["effect"] == pytest.approx(wanted.params[0])
    assert found["se"] == pytest.approx(wanted.bse[0], rel=0.01)


def test_a_sequential_test_ships_or_gives_up_before_its_end(run):
    sooner, hopeless = (row(run, "experiment_results", name) for name in ("sooner", "hopeless"))
    assert (sooner["verdict"], sooner["days_left"], advice(run, "sooner")[0]) == (
        "better",
        0,
        "ship",
    )
    assert 0 < sooner["decision_lift_low"] < sooner["lift_ci_low"]
    assert hopeless["verdict"] == "pending"
    assert advice(run, "hopeless")[1].startswith("Stop early")
    prior = (0.1 * hopeless["control_mean"]) ** -2
    precision = prior + hopeless["se"] ** -2
    belief = stats.norm(hopeless["effect"] / hopeless["se"] ** 2 / precision, precision**-0.5)
    assert hopeless["chance_to_win"] == pytest.approx(belief.sf(0))


def test_of_two_winners_the_better_ships(run):
    pairs = run.marts["variant_comparisons"].filter(experiment_id="three")
    assert pairs["baseline", "variant", "verdict"].rows() == [
        ("a", "b", "better"),
        ("a", "c", "better"),
        ("b", "c", "better"),
    ]
    assert [advice(run, "three", variant)[0] for variant in "bc"] == ["do_not_ship", "ship"]


def test_segments_have_both_p_values(run):
    closed, watched = (row(run, "segment_results", name) for name in ("three", "sooner"))
    assert closed["heterogeneity_p_value"] == closed["heterogeneity_one_look_p_value"]
    assert watched["heterogeneity_p_value"] > watched["heterogeneity_one_look_p_value"]


def test_an_export_that_cannot_mature_says_what_to_set(run):
    recommendation, reason = advice(run, "unfinished")
    assert recommendation == "wait"
    assert "set complete_until: 2026-01-25 23:59 on it and stopped: 2026-01-25 23:59" in reason


def test_the_register_has_each_experiments_words_and_state(service, run):
    states = dict(run.marts["experiments"]["experiment_id", "state"].rows())
    assert [states[name] for name in ("broken", "brief", "fading", "three", "unfinished")] == [
        *("running", "stopped", "idle", "ended", "maturing")
    ]
    assert service.rows("select owner, tags from experiments where owner is not null") == [
        ("shop", "x, z")
    ]
