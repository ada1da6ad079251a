"""Many observational studies in one run."""

import numpy as np
import polars as pl
import pytest
from scipy import special

from liftmart.errors import InputError
from tests.project import Project

N = 800
ODD = "<b>it's {{ x }}</b>"


def people(seed, n=N):
    """Older people are likelier to be treated. The effect is 3 in the north, and 0 elsewhere."""
    rng = np.random.default_rng(seed)
    age, region = rng.normal(size=n), rng.choice(["north", "NA", ODD], n)
    treated = rng.random(n) < special.expit(age)
    effect, noise = 3.0 * (region == "north"), rng.normal(size=n)
    return pl.DataFrame(
        {
            "id": [f"{i:04}" for i in range(n)],
            "age": age,
            "region": region,
            "joined": np.datetime64("2025-01-01") + rng.integers(300, size=n),
            "patchy": pl.Series(
                np.where(rng.random(n) < 0.3, np.nan, rng.normal(size=n)), nan_to_null=True
            ),
            "treated": treated,
            "effect": effect,
            "y": 2 * age + effect * treated + noise,
            "even": 2 * age + treated + noise,
            "before": age + rng.normal(size=n),
            "clicked": treated * 1,
        }
    )


def trial():
    """A ramp-up. Treatment stops cancellations among the new, and does nothing for the rest."""
    rng, n = np.random.default_rng(3), 1200
    is_late, is_new = np.arange(n) >= n // 2, rng.random(n) < 0.5
    treated = rng.random(n) < np.where(is_late, 0.5, 0.25)
    return pl.DataFrame(
        {
            "profile_id": np.arange(n),
            "variant": np.where(treated, "on", "off"),
            "assigned_at": np.where(is_late, "2026-01-20", "2026-01-10"),
            "is_new": is_new,
            "cancelled": rng.random(n) < np.where(is_new, np.where(treated, 0.15, 0.75), 0.2),
        }
    )


def study(path="people.csv", **settings):
    return {
        "data": {"path": path},
        "treatment": "treated",
        "outcomes": ["even"],
        "covariates": ["age"],
    } | settings


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project, rows = Project(tmp_path_factory.mktemp("observational")), people(0)
    place = pl.int_range(pl.len())
    files = {
        "people.csv": rows,
        "messy.csv": pl.concat([rows, rows.head(50)]).with_columns(
            y=pl.when(~pl.col("id").str.ends_with("00")).then("y"),
            treated=pl.when(pl.col("treated")).then(pl.lit("sent")).otherwise(pl.lit("held")),
        ),
        "new.csv": people(1, 300).with_columns(
            region=pl.when(place > 0).then("region").otherwise(pl.lit("west"))
        ),
        "cut.csv": rows.filter(~pl.col("treated") | (pl.col("region") != "NA")),
        "dated.csv": rows.with_columns(
            day=(pl.date(2025, 1, 1) + pl.duration(days=(100 * pl.col("age")).round())).dt.strftime(
                "%d/%m/%Y"
            )
        ),
        "months.csv": rows.with_columns(age=480 + 120 * pl.col("age")),
        "tiny.csv": rows.head(12),
        "ledger.csv": pl.concat(
            [
                trial().with_columns(experiment_id=pl.lit(name))
                for name in ("ramp", "lopsided", "running")
            ]
        ),
    }
    for name, frame in files.items():
        frame.write_csv(project.folder / name)
    phases = [
        {"from": "2026-01-01", "allocation": {"off": 3, "on": 1}},
        {"from": "2026-01-15", "allocation": {"off": 1, "on": 1}},
    ]
    experiment = {"control": "off", "primary": ["cancelled"], "ends": "2026-02-01"}
    on_trial = {"outcomes": ["cancelled"], "covariates": ["is_new"]}
    studies = {
        "messy": study(
            "messy.csv",
            id="id",
            treated="sent",
            outcomes=["y"],
            covariates=["age", "region", "joined", "patchy"],
            uplift={"top": 100},
            population={"path": "new.csv"},
        ),
        "even": study(placebos=["before"], better="lower", uplift={"top": 0.1}),
        "confounded": study(covariates=["patchy"], placebos=["before"]),
        "cut": study("cut.csv", covariates=["age", "region"]),
        "leaky": study(covariates=["age", "clicked"], uplift={"top": 10}),
        "tiny": study("tiny.csv", uplift={"top": 5}),
        "not_random": study(randomised=True),
        "ramp": on_trial | {"data": {"experiment": "ramp"}, "uplift": {"top": 300}},
        "lopsided": on_trial | {"data": {"experiment": "lopsided"}},
        "running": on_trial | {"data": {"experiment": "running"}},
        "dated": study()
        | {"data": {"path": "dated.csv", "time_format": "%d/%m/%Y"}, "covariates": ["day"]},
        "other_units": study(uplift={"top": 10}, population={"path": "months.csv"}),
        "repeated": study(id="joined"),
    }
    project.configure(
        {
            "ledger": {"path": "ledger.csv"},
            "metrics": {"cancelled": {"column": "cancelled", "better": "lower"}},
            "experiments": {
                "ramp": experiment | {"phases": phases},
                "lopsided": experiment,
                "running": experiment | {"phases": phases, "ends": "2026-04-01"},
            },
            "observational": studies,
        }
    )
    with pytest.raises(InputError) as refusal:
        project.run(as_of="2026-03-01")
    project.error = str(refusal.value)
    return project


def mart(project, name, study, columns, where="true"):
    return project.rows(
        f"select {columns} from {name} where study = '{study}' and {where} order by row_order"
    )


def headline(project, study, columns, estimand="ate"):
    where = f"method = 'doubly_robust' and estimand = '{estimand}'"
    return mart(project, "observational_results", study, columns, where)[0]


def test_adjusting_finds_the_effect_that_the_naive_difference_misses(project):
    rows = mart(
        project, "observational_results", "even", "method, ci_low < 1 and 1 < ci_high, verdict"
    )
    adjusted = [(method, True, "worse") for method in ("regression", "ipw", "doubly_robust")]
    assert rows == [("naive", False, "untrusted"), *adjusted] * 2
    assert mart(project, "observational_checks", "even", "check_name", "status = 'fail'") == []


def test_repeats_count_once_and_unknowns_drop_only_their_own_outcome(project):
    n, low, high, verdict = headline(
        project, "messy", "n_treated + n_untreated, ci_low, ci_high, verdict"
    )
    assert (n, verdict) == (N - 8, "better")
    assert low < people(0)["effect"].mean() < high
    assert mart(
        project, "observational_checks", "messy", "value", "check_name = 'missing_outcome'"
    )[0] == (8,)
    levels = mart(
        project, "observational_balance", "messy", "covariate, level", "level is not null"
    )
    assert set(levels) == {
        ("region", "north"),
        ("region", "NA"),
        ("region", ODD),
        ("patchy", "(unknown)"),
    }


def test_those_who_gain_are_targeted_in_the_data_and_in_a_new_population(project):
    for name, truth in ("uplift_scores", people(0)), ("uplift_population_scores", people(1, 300)):
        rows = mart(project, name, "messy", "unit_id, rank, targeted")
        effects = dict(zip(truth["id"], truth["effect"], strict=True))
        assert [rank for _, rank, _ in rows] == list(range(1, truth.height + 1))
        assert [targeted for *_, targeted in rows] == [True] * 100 + [False] * (truth.height - 100)
        assert np.mean([effects[unit] for unit, *_ in rows[:100]]) > 2.7
    assert mart(project, "uplift_population_scores", "messy", "unit_id", "not has_overlap") == [
        ("0000",)
    ]
    assert mart(project, "uplift_importance", "messy", "covariate, favours")[0] == (
        "region",
        "north",
    )


def test_the_ranking_beats_random_and_the_likeliest_responders(project):
    rows = mart(
        project, "uplift_targeting", "messy", "policy, ci_low < 3 and 3 < ci_high, advantage > 0"
    )
    assert rows[0] == ("uplift", True, None) and rows[2] == ("random", False, True)
    assert rows[1][0] == "responders"
    ends = mart(project, "uplift_curve", "messy", "total", "share = 1")
    assert [total for (total,) in ends] == pytest.approx(
        [N * headline(project, "messy", "effect")[0]] * 3
    )
    bins = mart(
        project, "uplift_calibration", "messy", "ci_low < predicted and predicted < ci_high"
    )
    assert sum(holds for (holds,) in bins) >= 4


def test_nobody_is_targeted_where_effects_do_not_differ(project):
    assert mart(project, "uplift_results", "even", "verdict, n_scored, n_targeted") == [
        ("no_evidence", N, 0)
    ]
    assert mart(project, "uplift_scores", "even", "unit_id", "targeted") == []


def test_a_placebo_exposes_a_hidden_confounder(project):
    verdict, reason = headline(project, "confounded", "verdict, reason")
    assert verdict == "untrusted" and "can't affect before" in reason


def test_without_overlap_the_ate_is_untrusted_and_the_overlap_has_its_own_name(project):
    verdict, reason = headline(project, "cut", "verdict, reason")
    assert verdict == "untrusted" and reason.startswith("region alone gives the treatment away")
    for estimand in "att", "ate_overlap":
        assert headline(project, "cut", "verdict, ci_low < 1 and 1 < ci_high", estimand) == (
            "better",
            True,
        )
    assert mart(project, "observational_results", "even", "1", "estimand = 'ate_overlap'") == []


def test_a_covariate_that_is_the_treatment_leaves_nothing_to_trust(project):
    assert set(mart(project, "observational_results", "leaky", "verdict")) == {("untrusted",)}
    assert set(
        mart(project, "observational_checks", "leaky", "subject", "check_name = 'giveaway'")
    ) == {("clicked",)}
    assert mart(project, "uplift_results", "leaky", "verdict, n_targeted") == [("untrusted", 0)]


def test_too_few_rows_give_no_adjusted_number(project):
    assert headline(project, "tiny", "effect, se, verdict") == (None, None, "insufficient_data")
    assert mart(project, "uplift_results", "tiny", "verdict") == [("insufficient_data",)]


def test_a_claim_of_randomising_is_checked(project):
    assert headline(project, "not_random", "verdict, reason like '%differ most in age%'") == (
        "untrusted",
        True,
    )
    assert headline(project, "lopsided", "verdict") == ("untrusted",)
    assert ("sample_ratio",) in mart(
        project, "observational_checks", "lopsided", "check_name", "status = 'fail'"
    )


def test_an_experiment_gives_its_propensities_and_its_metrics_direction(project):
    assert headline(project, "ramp", "verdict, ci_low < -0.3 and -0.3 < ci_high") == (
        "better",
        True,
    )
    found = project.rows("""
        select distinct assigned_at > '2026-01-15', propensity, is_new, likeliest_group
        from uplift_scores join experiment_profiles on unit_id = profile_id and study = experiment_id
        where targeted or not is_new order by all
    """)
    groups = [(False, "sure_thing"), (True, "persuadable")]
    assert found == [(*phase, *group) for phase in [(False, 0.25), (True, 0.5)] for group in groups]
    ((low, high),) = mart(
        project, "uplift_groups", "ramp", "low, high", "unit_group = 'persuadable'"
    )
    assert (low, high) == pytest.approx((0.3, 0.475), abs=0.05)


def test_an_id_with_rows_that_disagree_stops_only_its_own_study(project):
    assert "observational.repeated.data (people.csv), column joined: '2025-01-0" in project.error
    stopped = project.rows("select name from analysis_status where status <> 'current' order by 1")
    assert stopped == [("other_units",), ("repeated",)]


def test_a_population_in_other_units_is_not_scored(project):
    assert "(months.csv), column age: most rows are unlike any" in project.error


def test_a_date_in_a_stated_format_is_a_number(project):
    assert headline(project, "dated", "verdict, ci_low < 1 and 1 < ci_high") == ("better", True)


def test_a_running_experiment_gets_no_verdict(project):
    verdict, reason = headline(project, "running", "verdict, reason")
    assert verdict == "untrusted" and "is still enrolling" in reason


def test_the_report_draws_the_study_and_keeps_its_text_as_text(project):
    page = (project.folder / "report" / "index.html").read_text()
    for caption in (
        "Overlap: each arm",
        "Balance, for the treated",
        "Qini curve",
        "What drives the effect",
    ):
        assert caption in page
    assert ODD not in page
    assert (
        "no evidence that effects differ" in (project.folder / "report" / "results.md").read_text()
    )
