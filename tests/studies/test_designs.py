"""Each design through the warehouse, held to the same sums taken from the ledger's own rows."""

from datetime import date

import numpy as np
import polars as pl
import pytest

import liftmart
from benchmarks.designs import FIXED
from benchmarks.samples import record
from liftmart import InputError
from liftmart.studies.experiment.headline import headline
from tests.project import SIMPLE, Project

N = 6000
PHASES = [
    {"from": "2026-01-01", "allocation": {"a": 3, "b": 1}},
    {"from": "2026-01-11", "allocation": {"a": 1, "b": 1}},
]
EXPERIMENTS = {
    "plain": {"primary": ["y", "per_visit", "p90"], "segments": ["plan"], "exposure": "saw"},
    "population": {"strata": ["plan"], "population": {"x": 9, "y": 1, "z": 5, "gone": 2}},
    "lacking": {"strata": ["plan"], "allocation": "by_stratum"},
    "skewed_strata": {"strata": ["plan"]},
    "ramp": {"phases": PHASES},
    "clusters": {"cluster": "account", "segments": ["plan"]},
    "equal_clusters": {"cluster": "account", "weight_by": "cluster"},
    "split_clusters": {"cluster": "account"},
    "everything": {
        "primary": ["per_visit"],
        "cluster": "account",
        "strata": ["region"],
        "covariates": ["age"],
    },
    "club": {"cluster": "account", "allocation": {"a": 2, "b": 1}, "ends": "2026-02-01"},
    "weak": {"exposure": "saw"},
    "tiny": {"ends": "2026-02-01"},
    "outlier": {},
    "first": {},
    "same_salt": {},
    "interacting": {},
}
METRICS = {
    "y": {"column": "y"},
    "saw": {"column": "saw"},
    "visits": {"column": "visits"},
    "per_visit": {"numerator": "y", "denominator": "visits", "cap": 0.95},
    "p90": {"column": "y", "quantile": 0.9},
}
INDEX, IS_B = pl.col("index"), pl.col("variant") == "b"


def arms(is_b):
    return pl.when(is_b).then(pl.lit("b")).otherwise(pl.lit("a")).alias("variant")


def ledger():
    rng = np.random.default_rng(0)
    base = pl.DataFrame(
        {
            "index": range(N),
            "day": rng.integers(1, 21, N),
            "plan": rng.choice(["x", "y", "z"], N),
            "account": np.sort(rng.choice(240, N, p=rng.dirichlet(np.full(240, 3)))),
            "age": rng.normal(size=N),
            "visits": np.where(rng.random(N) < 0.02, np.nan, rng.poisson(2, N)),
            "noise": rng.gamma(2, 1, N),
            "coin": rng.random(N),
        }
    ).fill_nan(None)
    base = base.with_columns(
        arms(INDEX % 2 == 1), region=pl.col("account") // 80, assigned_at=pl.date(2026, 1, "day")
    )
    base = base.with_columns(
        saw=IS_B & (pl.col("coin") < 0.6), y=pl.col("noise") + pl.col("age").abs()
    )
    by_account = base.with_columns(arms(pl.col("account") % 2 == 1))
    square = INDEX.sqrt().floor().cast(pl.Int64)
    altered = {
        "plain": base.with_columns(pl.col("y") + pl.col("saw") * 2 * (pl.col("plan") == "x")),
        "lacking": base.filter(~IS_B | (pl.col("plan") != "z")),
        "skewed_strata": base.filter(
            (pl.col("coin") < 0.6)
            | (pl.col("plan") != pl.when(IS_B).then(pl.lit("x")).otherwise(pl.lit("y")))
        ),
        "ramp": base.with_columns(
            arms(INDEX % pl.when(pl.col("day") < 11).then(4).otherwise(2) == 1),
            pl.col("y") + 3 * (pl.col("day") > 10),
        ),
        "clusters": by_account,
        "equal_clusters": by_account,
        "everything": by_account.with_columns(pl.col("y") + pl.col("age") + 4),
        "split_clusters": by_account.with_columns(arms(IS_B | (INDEX % 300 == 0))),
        "club": base.head(600).with_columns(
            arms(square % 3 == 0), account=square, y=INDEX * 37 % 11 + square * 7 % 5
        ),
        "weak": base.with_columns(saw=pl.col("coin") < 0.3),
        "tiny": base.head(10).with_columns(pl.col("y") + 30 * IS_B),
        "outlier": base.with_columns(pl.col("y") + 1e4 * (INDEX == 0)),
        "interacting": base.with_columns(arms(INDEX % 4 > 1), pl.col("y") + (INDEX % 4 == 3)),
    }
    shared = {"same_salt": "first", "interacting": "first"}
    return pl.concat(
        (
            altered.get(name, base).with_columns(
                experiment_id=pl.lit(name),
                profile_id=pl.format("{}-{}", pl.lit(shared.get(name, name)), INDEX),
            )
            for name in EXPERIMENTS
        ),
        how="vertical_relaxed",
    )


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("designs"))
    ledger().write_parquet(project.folder / "ledger.parquet")
    experiments = {
        name: {"control": "a", "primary": ["y"]} | rest for name, rest in EXPERIMENTS.items()
    }
    project.configure(
        {"ledger": {"path": "ledger.parquet"}, "metrics": METRICS, "experiments": experiments}
    )
    return project, project.run(as_of="2026-03-01")


def rows(name):
    return ledger().filter(experiment_id=name)


def result(built, name, metric="y"):
    return built[1].results.filter(experiment_id=name, metric=metric).row(0, named=True)


def difference(frame, value):
    values = dict(frame.group_by("variant").agg(value).rows())
    return values["b"] - values["a"]


def capped(column):
    return pl.col(column).clip(
        upper_bound=pl.col(column).filter(pl.col(column) != 0).quantile(0.95, "linear")
    )


def test_only_the_planted_faults_are_flagged(built):
    assert set(
        built[1]
        .checks.filter(pl.col("status") != "pass")
        .select("experiment_id", "check_name", "status")
        .rows()
    ) == {
        ("population", "strata", "warn"),
        ("lacking", "strata", "warn"),
        ("lacking", "sample_ratio", "warn"),
        ("skewed_strata", "stratum_ratio", "fail"),
        ("split_clusters", "variant_conflicts", "fail"),
        ("outlier", "dominance", "warn"),
        ("first", "dependent_assignment", "warn"),
        ("same_salt", "dependent_assignment", "warn"),
        ("interacting", "interaction", "warn"),
    }
    assert "One profile makes 100%" in result(built, "outlier")["note"]


def test_a_capped_ratio_and_a_quantile(built):
    known = rows("plain").drop_nulls("visits").with_columns(capped("y"), capped("visits"))
    assert result(built, "plain", "per_visit")["effect"] == pytest.approx(
        difference(known, pl.sum("y") / pl.sum("visits"))
    )
    assert result(built, "plain", "p90")["effect"] == pytest.approx(
        difference(rows("plain"), pl.col("y").quantile(0.9, "linear"))
    )


def test_strata_follow_a_stated_population_and_leave_out_one_that_lacks_an_arm(built):
    def effects(name, plans):
        return [difference(rows(name).filter(plan=plan), pl.mean("y")) for plan in plans]

    assert result(built, "population")["effect"] == pytest.approx(
        np.average(effects("population", "xyz"), weights=[9, 1, 5])
    )
    sizes = [rows("lacking").filter(plan=plan).height for plan in "xy"]
    found = result(built, "lacking")
    assert found["effect"] == pytest.approx(np.average(effects("lacking", "xy"), weights=sizes))
    assert (found["n_control"] + found["n_treatment"], "(z)" in found["note"]) == (sum(sizes), True)


def test_phases_remove_the_effect_that_pooling_invents(built):
    estimates = dict(
        built[1].estimates.filter(experiment_id="ramp").select("method", "effect").rows()
    )
    assert abs(estimates["stratified"]) < 0.1 < 0.7 < estimates["welch"]
    assert result(built, "ramp")["verdict"] == "inconclusive"


def test_clusters_agree_with_clubsandwich(built):
    # coef_test(lm(y ~ t), vcov = "CR2", cluster = account), in R's clubSandwich 0.5.8.
    found = result(built, "club")
    assert (found["effect"], found["se"]) == pytest.approx((-0.1375, 0.644856024))
    assert found["df"] == pytest.approx(11.44623)
    assert (found["n_units"], found["n_control"] + found["n_treatment"]) == (25, 600)
    assert (
        built[1].checks.filter(experiment_id="club", check_name="sample_ratio")["value"].item()
        == 25
    )


def test_clusters_may_weigh_the_same(built):
    means = rows("equal_clusters").group_by("account", "variant").agg(pl.mean("y"))
    assert result(built, "equal_clusters")["effect"] == pytest.approx(
        difference(means, pl.mean("y"))
    )


def test_everything_at_once_equals_the_same_record_taken_in_numpy(built):
    known = rows("everything").with_columns(pl.col("age") - pl.mean("age")).drop_nulls("visits")
    units = known.with_columns(capped("y"), capped("visits")).group_by(
        "account", "region", arm=IS_B.cast(pl.Int64)
    )
    units = units.agg(pl.sum("y", "visits", "age"), size=pl.len().cast(pl.Float64))
    columns = (units[name].to_numpy() for name in ("arm", "region", "size"))
    wanted = headline(
        record(units.select("y", "visits", "age").to_numpy(), *columns, has_denominator=True),
        1,
        "",
        FIXED,
    )
    found = result(built, "everything", "per_visit")
    assert found["method"] == "regression"
    for column in "effect", "se", "df", "anytime_ci_low", "lift_ci_high":
        assert found[column] == pytest.approx(getattr(wanted, column))


def test_exposure_gives_a_funnel_and_a_complier_effect_unless_it_is_weak(built):
    complier = built[1].estimates.filter(method="complier", metric="y")
    wald = difference(rows("plain"), pl.mean("y")) / difference(rows("plain"), pl.mean("saw"))
    assert dict(complier.select("experiment_id", "effect").rows()) == {
        "plain": pytest.approx(wald),
        "weak": None,
    }
    funnel = liftmart.read_mart("experiment_funnel", built[0].config).filter(
        experiment_id="plain", metric="y"
    )
    assert funnel.sort("variant").select("n_assigned", "n_exposed").rows() == [
        (N / 2, 0),
        (N / 2, rows("plain")["saw"].sum()),
    ]


def test_segments_are_estimated_alone_and_tested_together(built):
    segments = built[1].segments.filter(experiment_id="plain", metric="y")
    assert segments["effect"].to_list() == pytest.approx(
        [difference(rows("plain").filter(plan=p), pl.mean("y")) for p in "xyz"]
    )
    assert segments["heterogeneity_p_value"].max() < 1e-6
    assert (
        built[1].segments.filter(experiment_id="clusters")["heterogeneity_p_value"].null_count()
        == 3
    )


@pytest.mark.parametrize(
    ("name", "metric", "value"),
    [
        ("plain", "y", pl.mean("y")),
        ("plain", "p90", pl.col("y").quantile(0.9, "linear")),
        ("clusters", "y", pl.mean("y")),
    ],
)
def test_each_day_is_the_estimate_from_what_was_known_by_then(built, name, metric, value):
    days = built[1].over_time.filter(experiment_id=name, metric=metric)
    assert days.filter(day=date(2026, 1, 7))["effect"].item() == pytest.approx(
        difference(rows(name).filter(pl.col("day") <= 7), value)
    )
    assert (days.height, days["se"][-1]) == (20, pytest.approx(result(built, name, metric)["se"]))


def test_a_tiny_sample_is_judged_by_enumeration(built):
    found = result(built, "tiny")
    assert (found["p_adjusted"], found["verdict"]) == (pytest.approx(2 / 252), "better")


def test_a_trigger_moves_the_window_and_a_mask_blanks_hours(project):
    project.configure("""
        ledger: {path: ledger.parquet}
        logs:
          views:
            path: views.parquet
            outages: [{from: 2026-01-16 00:00, until: 2026-01-16 12:00, mask: true}]
          pages: {path: pages.parquet, complete_until: 2026-01-30}
        metrics: {plays: {log: views, aggregate: count}}
        experiments:
          fair: {control: a, primary: [plays], ends: 2026-01-11, trigger: {log: pages, where: "page = 'home'"}}
          unfair: {control: a, primary: [plays], trigger: {log: pages, where: "page = 'new'"}}
    """)
    project.derive(
        "ledger.parquet",
        """select experiment_id, i as profile_id, if(i % 2 = 0, 'a', 'b') as variant, timestamp '2026-01-10' as assigned_at
        from range(400) t(i), (values ('fair'), ('unfair')) e(experiment_id)""",
    )
    project.derive(
        "pages.parquet",
        """select i as profile_id, timestamp '2026-01-05 09:00' + to_days(d::int) as occurred_at,
            case when i < 100 and d % 7 = 0 then 'home' when i < 40 or i % 2 = 1 then 'new' else 'other' end as page
        from range(400) t(i), range(25) u(d)""",
    )
    project.derive(
        "views.parquet",
        """select i as profile_id, timestamp '2026-01-01 10:00' + to_days(d::int) as occurred_at
        from range(400) t(i), range(30) u(d), range(4) v(k)
        where k < 1 + i // 2 % 2 + (i < 100 and i % 2 = 1 and d >= 11)::int""",
    )
    run = project.run()
    profile = project.rows(
        "select triggered_at::text, plays, pre_plays from experiment_profiles "
        "where experiment_id = 'fair' and profile_id = '1'"
    )
    assert profile == [("2026-01-12 09:00:00", 12, 7)]
    estimates = dict(run.estimates.filter(experiment_id="fair").select("method", "effect").rows())
    assert (estimates["welch"], estimates["diluted"]) == pytest.approx((6, 1.5))
    fair, unfair = run.results.to_dicts()
    assert (fair["n_control"], "masked" in fair["note"]) == (50, True)
    assert (unfair["verdict"], "different rates" in unfair["reason"]) == ("untrusted", True)


def test_a_profile_with_no_cluster_is_named(project):
    project.configure(
        SIMPLE | {"experiments": {"test": {"control": "a", "primary": ["y"], "cluster": "account"}}}
    )
    with pytest.raises(InputError, match='randomised by account, and the profile "p2" has none'):
        project.write("ledger.csv", "profile_id,variant,account,y\np1,a,1,0\np2,b,,1\n").run()


def test_randomised_schools_agree_with_clubsandwich(project, real_data):
    project.configure(f"""
        ledger: {{path: {real_data / "school_awards.csv"}, columns: {{variant: treated}}}}
        metrics: {{passed: {{column: Bagrut_status}}}}
        experiments: {{awards: {{control: 0, primary: [passed], cluster: school_id}}}}
    """)
    found = project.run().results.row(0, named=True)
    assert (found["se"], found["df"]) == (
        pytest.approx(0.04886942084),
        pytest.approx(27.013, rel=0.05),
    )
