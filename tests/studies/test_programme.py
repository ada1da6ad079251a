"""A shop's year: twelve finished experiments, some odd ones, and a holdout for its launches."""

import copy
import json
import shutil
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from liftmart import InputError
from liftmart.config import read_config
from liftmart.report.programme import MARTS
from liftmart.stats.lifts import chance_to_win
from liftmart.studies.programme import programme_rows
from liftmart.studies.programme.inputs import Programme
from tests.project import SIMPLE, Project
from tests.report.snippets import assert_snippets_return_their_tables

pytestmark = pytest.mark.slow

AS_OF, START, N = "2026-04-20", datetime(2026, 1, 5), 1400
ODD = "<img src=x> {{ 7*7 }} {0}"
# Each has the day on which it begins to enrol for two weeks, and its variants' true lifts in orders.
LIFTS = {
    **{f"e{n}": (7 * n, {"b": 0.04}) for n in range(9)},
    "early": (0, {"b": 0.3}),
    ODD: (21, {"b": 0.1, "c": 0.3}),
    "late": (70, {"b": 0.3}),
    "mismatch": (0, {"b": 0.9}),
    "running": (91, {"b": 0.0}),
}
LAUNCH_DAYS = {"early": 21, ODD: 42}
HOLDOUT_DAYS = 84
ORDERS = {"log": "orders", "aggregate": "count"}
CONFIG = {
    "ledger": {"path": "ledger.parquet"},
    "logs": {"orders": {"path": "orders.parquet"}},
    "metrics": {
        "orders": ORDERS | {"unit": "<b>"},
        "all_orders": ORDERS | {"window": "experiment"},
        "ordered": ORDERS | {"aggregate": "any"},
        "faults": {"column": "faults", "better": "lower"},
        "per_fault": {"numerator": "orders", "denominator": "faults"},
    },
    "defaults": {"control": "a", "primary": ["orders"], "secondary": ["faults"], "by_day": []},
    "experiments": {
        name: {"ends": str(START + timedelta(day + 14)), "owner": "ann"}
        for name, (day, _) in LIFTS.items()
    },
}
for name, own in {
    **{f"e{n}": {"launched": "a"} for n in range(1, 9)},
    "early": {"secondary": ["faults", "per_fault"], "owner": ODD},
    "mismatch": {"allocation": {"a": 3, "b": 1}},
    "running": {"ends": "2026-06-01"},
    "held": {
        **{"primary": ["all_orders"], "secondary": ["ordered"]},
        **{
            "ends": str(START + timedelta(HOLDOUT_DAYS)),
            "holdout_for": [*LAUNCH_DAYS, "e1", "running"],
        },
    },
}.items():
    CONFIG["experiments"][name] = CONFIG["experiments"].get(name, {}) | own


def write(project):
    rng, ledger, orders = np.random.default_rng(4), [], []

    def times(days):
        return np.datetime64(START, "ms") + (days * 86_400_000).astype("timedelta64[ms]")

    def add(name, variants, days, steps, rate):
        """`steps` are each a day, and a factor on each profile's rate from then on."""
        ids = pl.Series([f"{name}:{i}" for i in range(len(days))])
        faults = rng.poisson(np.where(variants == "a", 5, 6.5 if name == "e0" else 4.5))
        columns = {
            "profile_id": ids,
            "variant": variants,
            "assigned_at": times(days),
            "faults": faults,
        }
        ledger.append(pl.DataFrame({"experiment_id": name} | columns))
        who = np.repeat(np.arange(len(days)), rng.poisson(2 * rate * 125, len(days)))
        when, kept = rng.uniform(-20, 105, len(who)), 0.5
        for day, factors in steps:
            kept = kept * np.where(when >= np.broadcast_to(day, days.shape)[who], factors[who], 1)
        events = pl.DataFrame({"profile_id": ids.gather(who), "occurred_at": times(when)})
        orders.append(events.filter(rng.random(len(who)) < kept))

    for name, (first, lifts) in LIFTS.items():
        arms, days = np.arange(N) % (len(lifts) + 1), first + 14 * rng.random(N)
        factors = 1 + np.array([0, *lifts.values()])[arms]
        add(name, np.array(["a", *lifts])[arms], days, [(days, factors)], 0.25)
    arms = np.arange(N) % 2
    steps = [(day, 1 + 0.3 * arms) for day in LAUNCH_DAYS.values()]
    add("held", np.array(["a", "b"])[arms], rng.random(N), steps, 0.1)
    # The holdout's profiles are in e1's control if they are held out, and in its variant if not.
    tied = {"experiment_id": pl.lit("e1"), "assigned_at": pl.lit(times(np.array(8.0)).item())}
    ledger.append(ledger[-1].head(200).with_columns(**tied))
    pl.concat(ledger, how="vertical_relaxed").write_parquet(project.folder / "ledger.parquet")
    pl.concat(orders).write_parquet(project.folder / "orders.parquet")
    return project.configure(CONFIG)


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    project = write(Project(tmp_path_factory.mktemp("shop")))
    project.first = project.run(as_of=AS_OF)
    return project


@pytest.fixture
def later(shop, project):
    """A copy, and a way to change its experiments."""
    for name in "liftmart.duckdb", "ledger.parquet", "orders.parquet":
        shutil.copy(shop.folder / name, project.folder)

    def run(changes, **options):
        config = copy.deepcopy(CONFIG)
        for name, own in changes.items():
            merged = config["experiments"][name] | own
            config["experiments"][name] = {k: v for k, v in merged.items() if v is not None}
        return project.configure(config).run(as_of=AS_OF, take_over=True, **options)

    return run


def row(run, mart, name, **only):
    return run.marts[mart].filter(experiment_id=name, **only).row(0, named=True)


def assert_same_numbers(one, other):
    for mart in "experiment_results", *MARTS:
        own, others = (
            run.marts[mart].drop("run_id", "is_stale", "definition_hash", strict=False)
            for run in (one, other)
        )
        assert_frame_equal(own, others)


def test_the_prior_is_from_finished_sound_experiments_that_are_no_holdouts(shop):
    results = shop.first.results
    counted = results.filter("is_in_prior", metric="orders")["experiment_id"]
    assert set(LIFTS) - set(counted) == {"mismatch", "running"}
    assert set(results.filter(metric="orders")["prior_experiments"]) == {12, None}
    unshrunk = results.filter(pl.col("shrunk_lift").is_null())
    assert set(unshrunk["experiment_id"]) == {"mismatch", "held", "early"}
    assert unshrunk.filter(experiment_id="early")["metric"].to_list() == ["per_fault"]
    assert shop.first.marts["lift_priors"]["metric", "roles", "n_experiments"].rows() == [
        ("orders", "primary", 12),
        ("faults", "other", 12),
        ("per_fault", "all", 1),
    ]


def test_shrunk_lifts_are_nearer_the_truth(shop):
    rows = shop.first.results.filter("is_in_prior", metric="orders")
    truth = np.array(
        [LIFTS[name][1][variant] for name, variant in rows["experiment_id", "variant"].rows()]
    )
    raw, shrunk = (((rows[column] - truth) ** 2).mean() for column in ("lift", "shrunk_lift"))
    assert shrunk < raw


def test_chance_to_win_follows_better_and_every_clear_verdict(shop):
    results = shop.first.results
    assert results.filter(verdict="better")["chance_to_win"].min() > 0.5
    harm = row(shop.first, "experiment_results", "e0", metric="faults")
    assert (harm["verdict"], harm["shrunk_lift"]) == ("worse", pytest.approx(0.3, abs=0.06))
    assert harm["chance_to_win"] < 0.001
    assert row(shop.first, "experiment_results", "mismatch")["chance_to_win"] is None


def test_a_holdout_agrees_with_its_launches_once_their_dates_are_allowed_for(shop):
    parts = shop.first.marts["holdout_launches"].filter(metric="all_orders")
    assert parts["launch", "launch_variant", "launch_metric", "status"].rows() == [
        ("early", "b", "orders", "counted"),
        (ODD, "c", "orders", "counted"),
        ("e1", None, None, "not_launched"),
        ("running", None, None, "not_finished"),
    ]
    shares = [(HOLDOUT_DAYS - day) / (HOLDOUT_DAYS - 0.5) for day in LAUNCH_DAYS.values()]
    assert parts["share_live"][:2].to_list() == pytest.approx(shares)
    truth = (21 * 1 + 21 * 1.3 + 42 * 1.3**2) / HOLDOUT_DAYS - 1
    for basis, column in ("raw", "lift"), ("shrunk", "shrunk_lift"):
        found = row(shop.first, "holdout_results", "held", metric="all_orders", basis=basis)
        assert found["summed_lift"] == pytest.approx(parts[column].sum())
        assert found["expected_lift_low"] < truth < found["expected_lift_high"]
        assert found["holdout_lift_low"] < truth < found["holdout_lift_high"]
        assert found["disagrees"] is False


def test_a_launch_that_lacks_the_holdouts_metric_is_named_and_nothing_is_compared(shop):
    found = row(shop.first, "holdout_results", "held", metric="ordered")
    assert (found["expected_lift"], found["disagrees"]) == (None, None)
    assert f"lacks early and {ODD}" in found["note"]


def test_old_experiments_are_dated_by_their_data_and_counted_by_quarter(shop):
    early = row(shop.first, "programme_experiments", "early")
    assert (early["decided_on"], early["days_to_decision"]) == (date(2026, 1, 26), 21)
    assert (early["outcome"], early["outcome_from"]) == ("shipped", "recommendation")
    columns = (
        "quarter",
        "owner",
        "n_experiments",
        "n_decided",
        "n_shipped",
        "median_days_to_decision",
    )
    assert shop.first.marts["programme_quarters"][columns].rows() == [
        ("2026-Q2", None, 2, 1, 1, 21),
        ("2026-Q2", "ann", 2, 1, 1, 21),
        ("2026-Q1", None, 12, 12, 2, 21),
        ("2026-Q1", ODD, 1, 1, 1, 21),
        ("2026-Q1", "ann", 11, 11, 1, 21),
    ]


def test_a_launchs_worth_holds_the_truth_and_a_ratio_has_none(shop):
    worth = row(shop.first, "launch_worth", "early", metric="orders")
    assert (worth["basis"], worth["profiles_a_year"]) == ("shrunk", pytest.approx(N / 14 * 365))
    assert worth["yearly_worth_low"] < 0.3 * 0.25 * 7 * N / 14 * 365 < worth["yearly_worth_high"]
    assert "1,400 in 14 days" in worth["assumptions"] and "7d" in worth["assumptions"]
    ratio = row(shop.first, "launch_worth", "early", metric="per_fault")
    assert ratio["yearly_worth"] is None and "A ratio" in ratio["assumptions"]
    first = {"quarter": "2026-Q1", "metric": "orders"}
    parts, whole = (
        shop.first.marts[m].filter(**first) for m in ("launch_worth", "programme_worth")
    )
    assert whole["n_counted", "yearly_worth"].row(0) == (
        2,
        pytest.approx(parts["yearly_worth"].sum()),
    )


def reworked(shop, project, early=None, history=(), **marts):
    """The programme's rows for the experiment `early`, had its settings or some marts been otherwise."""
    config, marts = copy.deepcopy(CONFIG), shop.first.marts | marts
    config["experiments"]["early"] |= early or {}
    programme = Programme(
        read_config(project.configure(config).config),
        shop.first.as_of,
        marts["experiments"].to_dicts(),
        marts["analysis_status"].to_dicts(),
        marts["experiment_results"].with_row_index("row_order"),
        marts["experiment_recommendations"].with_row_index("row_order"),
        pl.DataFrame(history),
        marts["experiment_enrolment"],
        marts["metric_coverage"],
    )
    return {
        mart: [own for own in rows if own.get("experiment_id") == "early"]
        for mart, rows in programme_rows(programme).items()
    }


def test_the_prior_can_not_turn_a_narrow_harm_into_a_win(shop, project):
    is_own = (pl.col("experiment_id") == "early") & (pl.col("metric") == "faults")
    results = shop.first.results.filter(
        (pl.col("experiment_id") != "e0") | (pl.col("metric") != "faults")
    )

    def judged(verdict):
        own = {"lift": 0.2, "lift_ci_low": 0.001, "lift_ci_high": 0.4, "verdict": verdict}
        changed = (pl.when(is_own).then(pl.lit(v)).otherwise(c).alias(c) for c, v in own.items())
        rows = reworked(shop, project, experiment_results=results.with_columns(changed))
        return next(row for row in rows["experiment_results"] if row["metric"] == "faults")

    unclear, harm = judged("inconclusive"), judged("worse")
    assert unclear["chance_to_win"] > 0.5 > 0.1 > harm["chance_to_win"]
    assert unclear["shrunk_lift"] < 0 < harm["shrunk_lift"]


def test_advice_that_came_before_the_end_dates_the_decision(shop, project):
    change = {
        "experiment_id": "early",
        "variant": "b",
        "recommendation": "ship",
        "change_number": 2,
    }
    rows = reworked(shop, project, history=[change | {"as_of": START + timedelta(9)}])
    assert rows["programme_experiments"][0]["days_to_decision"] == 9


@pytest.mark.parametrize(("day", "why"), [(None, "no times"), (START.date(), "on one day")])
def test_there_is_no_worth_without_a_rate_of_traffic(shop, project, day, why):
    enrolment = shop.first.marts["experiment_enrolment"].with_columns(
        assigned_on=pl.lit(day, pl.Date)
    )
    worth = reworked(shop, project, experiment_enrolment=enrolment)["launch_worth"][0]
    assert worth["yearly_worth"] is None and why in worth["assumptions"]


def test_a_switchbacks_year_includes_its_washouts(shop, project):
    rows = reworked(shop, project, {"switchback": {"period": "1h", "washout": "15m"}})
    assert rows["launch_worth"][0]["profiles_a_year"] == pytest.approx(N / 14 * 365 / 0.75)


def test_the_report_has_the_marts_and_names_stay_text(shop):
    assert assert_snippets_return_their_tables(shop) >= set(MARTS) - {"programme_experiments"}
    page = shop.first.report.read_text()
    assert "<img" not in page and "<b>" not in page
    exported = json.loads(shop.first.report.with_name("results.json").read_text())
    assert all(len(exported[mart]) == shop.first.marts[mart].height for mart in MARTS)


@pytest.mark.long
def test_only_gives_the_numbers_of_a_full_run(shop, later):
    assert_same_numbers(later({}, only="e1"), shop.first)


def test_reused_and_stale_results_give_the_numbers_of_a_full_run(shop, later):
    with pytest.raises(InputError) as failure:
        later({"early": {"covariates": ["nowhere"]}})
    assert_same_numbers(failure.value.run, shop.first)
    assert "e5" in failure.value.run.reused
    assert row(failure.value.run, "experiment_results", "early")["is_stale"]
    assert "uses earlier results for early" in failure.value.run.report.read_text()


def test_only_a_stated_overlap_goes_unwarned_and_a_prior_can_be_lost(shop, later):
    def warned(run):
        checks = run.checks.filter(check_name="dependent_assignment", status="warn")
        return set(checks["experiment_id", "subject"].rows())

    changes = {
        name: {"holdout_for": "early", "launched": None} for name in ("held", "e6", "e7", "e8")
    }
    run = later(changes)
    assert (warned(shop.first), warned(run)) == (set(), {("e1", "held"), ("held", "e1")})
    found = row(run, "experiment_results", "e5", metric="orders")
    assert "e5" in run.reused and found["shrunk_lift"] is None
    assert found["chance_to_win"] == chance_to_win(
        found["effect"], found["se"], found["control_mean"]
    )
    assert row(run, "launch_worth", "early")["basis"] == "raw"

    stated = {"launched": "b", "launched_on": "2026-04-02"}
    edited = later(changes | {"early": stated, "late": {"launched": "typo"}})
    assert len(edited.reused) == len(CONFIG["experiments"])
    assert edited.results["definition_hash"].equals(run.results["definition_hash"])
    early = row(edited, "programme_experiments", "early")
    assert (early["quarter"], early["outcome_from"]) == ("2026-Q2", "config")
    assert row(edited, "holdout_results", "held")["disagrees"]
    assert row(edited, "programme_experiments", "late")["outcome"] == "unknown"


@pytest.mark.parametrize(
    ("test", "other", "message"),
    [
        ({"holdout_for": "othr"}, {}, "test.holdout_for: there is no experiment 'othr'"),
        ({"holdout_for": "test"}, {}, "test.holdout_for: it covers itself"),
        ({"holdout_for": "other"}, {"holdout_for": "test"}, "covers itself, through"),
        ({"holdout_for": "other", "launched": "b"}, {}, "a holdout is not a launch"),
        ({"launched_on": "2026-01-01"}, {}, "launched_on needs launched"),
        ({"launched": "c", "allocation": {"a": 1, "b": 1}}, {}, "launched must name a variant"),
    ],
)
def test_keys_that_make_no_sense_are_refused(project, test, other, message):
    plain = SIMPLE["experiments"]["test"]
    project.configure(SIMPLE | {"experiments": {"test": plain | test, "other": plain | other}})
    with pytest.raises(InputError, match=message):
        project.validate()
