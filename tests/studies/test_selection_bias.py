import re

import numpy as np
import polars as pl
import pytest
import statsmodels.formula.api as smf

from liftmart import InputError
from tests.project import Project

N = 6000
AUXILIARIES = ["age", "plan"]
STUDY = {"sample": {"path": "answers.csv"}, "outcomes": ["score"], "auxiliaries": AUXILIARIES}
FRAME = {"population": {"path": "frame.parquet"}}


def people():
    rng = np.random.default_rng(0)
    age, plan = rng.normal(40, 10, N).round(), rng.choice(["basic", "it's premium", ""], N)
    score = age / 10 + (plan == "basic") + rng.normal(0, 0.8, N)
    frame = pl.DataFrame(
        {
            "profile_id": range(N),
            "variant": ["a", "b"] * (N // 2),
            "age": age,
            "plan": plan,
            "income": np.where(rng.random(N) < 0.1, np.nan, 1e9 + age + rng.normal(0, 5, N)),
            "score": np.where(rng.random(N) < 0.1 * score, score, np.nan),
            "weight": 1 + (age > 40),
        }
    )
    return frame.fill_nan(None).with_columns(happy=pl.col("score") > 5, twice=2 * pl.col("age"))


def written(project):
    frame = people()
    frame.drop("score", "happy").write_parquet(project.folder / "frame.parquet")
    frame.filter(pl.col("profile_id") % 100 > 0).write_csv(project.folder / "answers.csv")
    frame.write_csv(project.folder / "ledger.csv")
    frame.filter(pl.col("profile_id") % (5 * pl.col("weight")) == 0).write_csv(
        project.folder / "reference.csv"
    )
    return project


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    frame = people()
    shares = {plan or "(unknown)": n / N for plan, n in frame["plan"].value_counts().rows()}
    studies = {
        "frame": STUDY | FRAME | {"outcomes": ["score", "happy"]},
        "means": STUDY | {"population_means": {"age": frame["age"].mean(), "plan": shares}},
        "weighted": STUDY | {"population": {"path": "reference.csv", "weight": "weight"}},
        "collinear": STUDY | FRAME | {"auxiliaries": ["age", "twice", "plan"]},
        "gaps": STUDY | FRAME | {"auxiliaries": ["income"]},
        "weak": STUDY | FRAME | {"auxiliaries": ["variant"]},
        "an.arm": STUDY | {"sample": {"experiment": "test", "variant": "a"}},
    }
    config = {
        "ledger": {"path": "ledger.csv"},
        "metrics": {"score": {"column": "score"}},
        "selection_bias": studies,
    }
    config["experiments"] = {"test": {"control": "a", "primary": ["score"]}}
    return (
        written(Project(tmp_path_factory.mktemp("selection")))
        .configure(config)
        .run()
        .selection_bias
    )


def at(results, study, phi=0.0, outcome="score"):
    return results.filter(study=study, phi=phi, outcome=outcome).row(0, named=True)


def regression_estimate(sample, population, terms="age + plan", weights=None):
    """At φ = 0, the adjusted mean is the population's mean prediction."""
    return np.average(
        smf.ols(f"score ~ {terms}", sample.to_pandas()).fit().predict(population.to_pandas()),
        weights=weights,
    )


def test_each_kind_of_population_gives_the_regression_estimate(results):
    frame = people()
    answers, arm = frame.filter(pl.col("profile_id") % 100 > 0), frame.filter(variant="a")
    for study in "frame", "means", "collinear":
        assert at(results, study)["adjusted_mean"] == pytest.approx(
            regression_estimate(answers, frame)
        )
    reference = frame.filter(pl.col("profile_id") % (5 * pl.col("weight")) == 0)
    wanted = regression_estimate(answers, reference, weights=reference["weight"])
    assert at(results, "weighted")["adjusted_mean"] == pytest.approx(wanted)
    assert at(results, "an.arm")["adjusted_mean"] == pytest.approx(regression_estimate(arm, arm))
    assert (at(results, "an.arm")["n_sample"], at(results, "an.arm")["n_population"]) == (
        arm["score"].count(),
        N / 2,
    )


def test_an_unknown_auxiliary_drops_nobody(results):
    frame = people().with_columns(
        unknown=pl.col("income").is_null(), income=(pl.col("income") - 1e9).fill_null(0)
    )
    wanted = regression_estimate(
        frame.filter(pl.col("profile_id") % 100 > 0), frame, "income + unknown"
    )
    assert at(results, "gaps")["adjusted_mean"] == pytest.approx(wanted)


def test_a_probability_samples_own_error_widens_the_interval(results):
    frame, weighted = (at(results, study) for study in ("frame", "weighted"))
    assert weighted["adjusted_high"] - weighted["adjusted_low"] > 2 * (
        frame["adjusted_high"] - frame["adjusted_low"]
    )


def test_the_outcome_picks_the_method_and_a_weak_proxy_says_so(results):
    assert (at(results, "frame")["method"], at(results, "frame", outcome="happy")["method"]) == (
        "smub",
        "mubp",
    )
    assert (at(results, "frame")["verdict"], at(results, "weak")["verdict"]) == (
        "bounded",
        "cannot_bound",
    )


@pytest.mark.parametrize(
    ("study", "message"),
    [
        (
            {"outcomes": ["happy"], "auxiliaries": ["age"], "population_means": {"age": 40}},
            "happy is 0/1, and MUBP needs",
        ),
        (
            {"sample": {"path": "narrow.csv"}} | FRAME,
            "plan is 'basic' in the population, but never among those who answered",
        ),
        (
            {"sample": {"path": "narrow.csv"}, "auxiliaries": ["weight"]} | FRAME,
            "weight is constant or collinear",
        ),
    ],
)
def test_what_the_data_cannot_answer_is_named(project, study, message):
    people().filter(pl.col("plan") != "basic", weight=1).write_csv(
        written(project).folder / "narrow.csv"
    )
    with pytest.raises(InputError, match=message):
        project.configure({"selection_bias": {"survey": STUDY | study}}).run()


MISMATCHES = {
    "months": (["age"], "age averages .* Give both in the same units"),
    "asked": (["income"], "income is unknown for .* If answering fills it in"),
    "skipped": (["twice"], "twice is unknown for .* whose answers differ from the rest"),
    "others": (["plan"], "plan is 'basic' for .* It must include them"),
    "percent": (["is_old"], "is_old averages .* but 50 in the population"),
}


@pytest.fixture(scope="module")
def mismatched(tmp_path_factory):
    project, everyone = Project(tmp_path_factory.mktemp("mismatched")), people()
    score, plan = pl.col("score"), pl.col("plan")
    asked = everyone.with_columns(income=pl.when(score.is_not_null()).then("age"))
    asked = asked.with_columns(income=pl.when(pl.col("profile_id") % 70 > 0).then("income"))
    sides = {
        "months": (everyone.with_columns(age=12 * pl.col("age")), everyone),
        "asked": (asked, asked),
        "skipped": (everyone.with_columns(twice=pl.when(score > 4).then("twice")), everyone),
        "others": (everyone, everyone.filter((plan != "basic") | (pl.col("profile_id") % 3 == 0))),
        "zeros": (everyone.with_columns(score.fill_null(0)), everyone),
        "percent": (everyone.with_columns(is_old=pl.col("age") > 40), everyone),
        "logged": (everyone, everyone),
        "narrowed": (everyone.filter(plan != "basic"),) * 2,
    }
    studies = {}
    for name, (sample, population) in sides.items():
        sample.write_csv(project.folder / f"{name}.csv")
        population.write_csv(project.folder / f"{name}_frame.csv")
        studies[name] = STUDY | {
            "sample": {"path": f"{name}.csv"},
            "population": {"path": f"{name}_frame.csv"},
            "auxiliaries": MISMATCHES.get(name, [AUXILIARIES])[0],
        }
    del studies["percent"]["population"]
    studies["percent"]["population_means"] = {"is_old": 50}
    studies["logged"] = {
        "sample": {"experiment": "test"},
        "outcomes": ["rating"],
        "auxiliaries": ["age"],
    }
    everyone.with_columns(assigned_at=pl.lit("2026-01-10")).write_csv(project.folder / "ledger.csv")
    project.derive(
        "ratings.csv",
        "select i as profile_id, timestamp '2026-01-01' + to_minutes(7 * i) as occurred_at, 4 as stars "
        f"from range({N}) t(i)",
    )
    project.configure(
        {
            "ledger": {"path": "ledger.csv"},
            "logs": {"ratings": {"path": "ratings.csv"}},
            "metrics": {"rating": {"log": "ratings", "aggregate": "sum", "value": "stars"}},
            "experiments": {"test": {"control": "a", "primary": ["rating"]}},
            "selection_bias": studies,
        }
    )
    with pytest.raises(InputError) as refusal:
        project.run(as_of="2026-03-01")
    return refusal.value


@pytest.mark.parametrize("study", MISMATCHES)
def test_sides_that_do_not_describe_the_same_people_are_refused(mismatched, study):
    assert re.search(f"selection_bias.{study}: .*{MISMATCHES[study][1]}", str(mismatched))


def test_no_answer_that_was_filled_in_with_zero_gets_no_verdict(mismatched):
    for study, outcome, cause in (
        ("zeros", "score", "nobody is missing"),
        ("logged", "rating", "on a log"),
    ):
        row = at(mismatched.run.selection_bias, study, outcome=outcome)
        assert (row["verdict"], row["adjusted_mean"]) == ("insufficient_data", None)
        assert cause in row["reason"]


def test_a_population_without_those_who_never_answer_gives_the_mean_of_the_rest(mismatched):
    rest = people().filter(pl.col("plan") != "basic")
    found = at(mismatched.run.selection_bias, "narrowed")["adjusted_mean"]
    assert found == pytest.approx(regression_estimate(rest, rest))


def test_the_range_covers_the_true_means_of_a_real_survey(project, real_data):
    project.configure(f"""
        selection_bias:
          phones:
            sample: {{path: {real_data / "nsfg_smartphone_users.csv"}}}
            population: {{path: {real_data / "nsfg_population.csv"}}}
            outcomes: [WRK12MOS, marcat_4]
            auxiliaries: [Race, educat, kidflag, inccat, agecat, rwrkst, census_region]
    """)
    population = pl.read_csv(real_data / "nsfg_population.csv")
    for row in project.run().selection_bias.filter(phi=0).to_dicts():
        assert row["overall_low"] < population[row["outcome"]].mean() < row["overall_high"]
