"""One run, from files to marts, against what R printed for the same rows."""

import numpy as np
import pytest
from scipy import special

from tests.project import Project
from tests.references import recorded, tables

UNEVEN = {"allocation": {"a": 3, "b": 2}}
EXPERIMENTS = {
    "three_arms": {},
    "ratio": {"primary": ["per_visit"], **UNEVEN},
    "covariates": {"covariates": ["age"], **UNEVEN},
    "compliers": {"exposure": "saw", **UNEVEN},
    "strata": {"strata": ["region"], "allocation": "by_stratum"},
    "pairs": {"strata": ["pair"]},
    "clusters": {"cluster": "account", "primary": ["y", "passed"]},
    "equal_clusters": {"cluster": "account", "weight_by": "cluster"},
    "clusters_in_strata": {"cluster": "account", "strata": ["region"], "allocation": "by_stratum"},
}
CONFIG = {
    "ledger": {"path": "ledger.parquet"},
    "metrics": {name: {"column": name} for name in ("y", "passed", "visits", "saw")}
    | {"per_visit": {"numerator": "y", "denominator": "visits"}},
    "experiments": {
        name: {"control": "a", "primary": ["y"]} | design for name, design in EXPERIMENTS.items()
    },
    "selection_bias": {
        "survey": {
            "sample": {"path": "answers.parquet"},
            "population": {"path": "everyone.parquet"},
            "outcomes": ["score", "renews"],
            "auxiliaries": ["age", "tenure", "plan"],
        }
    },
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project, people = Project(tmp_path_factory.mktemp("references")), tables.survey()
    tables.ledger().write_parquet(project.folder / "ledger.parquet")
    people.filter("answered").write_parquet(project.folder / "answers.parquet")
    people.select("age", "tenure", "plan").write_parquet(project.folder / "everyone.parquet")
    return project.configure(CONFIG).run()


def beside_r(rows, experiment, metric="y", variant="b"):
    """Our effect, standard error and degrees of freedom, each as a multiple of R's."""
    found = rows.filter(experiment_id=experiment, metric=metric, variant=variant)
    wanted = recorded("designs")[f"{experiment} {metric} {variant}"]
    return [found[name].item() / value for name, value in wanted.items()]


@pytest.mark.parametrize("variant", "bc")
def test_each_of_three_arms_gets_rs_welch_test(run, variant):
    assert beside_r(run.results, "three_arms", variant=variant) == pytest.approx([1, 1, 1])


def test_a_ratio_agrees_with_the_survey_package(run):
    assert beside_r(run.results, "ratio", "per_visit") == pytest.approx([1, 1])


@pytest.mark.parametrize("experiment", ["pairs", "equal_clusters"])
def test_pairs_and_the_means_of_clusters_agree_with_estimatr(run, experiment):
    assert beside_r(run.results, experiment) == pytest.approx([1, 1, 1])


def test_strata_and_the_complier_effect_agree_with_estimatr(run):
    """Its degrees of freedom count rows, where ours are Satterthwaite's."""
    compliers = run.estimates.filter(method="complier")
    for *estimate, df in beside_r(run.results, "strata"), beside_r(compliers, "compliers"):
        assert estimate == pytest.approx([1, 1])
        assert 0.4 < df < 1


def test_regression_agrees_with_lins_estimator_in_estimatr(run):
    """Ours also counts the error in the covariate's mean."""
    effect, se, _ = beside_r(run.results, "covariates")
    assert effect == pytest.approx(1)
    assert 1 < se < 1.02


def test_clusters_agree_with_clubsandwich_unless_welch_has_fewer_degrees_of_freedom(run):
    assert beside_r(run.results, "clusters", "passed") == pytest.approx([1, 1, 1])
    *estimate, df = beside_r(run.results, "clusters")
    assert estimate == pytest.approx([1, 1])
    assert 0.9 < df < 1


def test_clusters_in_strata_agree_with_the_survey_package_but_for_the_cr2_correction(run):
    effect, se = beside_r(run.results, "clusters_in_strata")
    assert effect == pytest.approx(1)
    assert 1 < se < 1.1


@pytest.mark.parametrize("wanted", recorded("selection")["score"], ids=lambda row: row["phi"])
def test_smub_agrees_with_its_authors_functions(run, wanted):
    found = run.selection_bias.filter(outcome="score", phi=wanted["phi"]).row(0, named=True)
    assert (found["smub"], found["smab"]) == pytest.approx((wanted["smub"], wanted["smab"]))
    limits = wanted["adjusted_limits"]
    assert [found["adjusted_low"], found["adjusted_high"]] == pytest.approx(
        limits, abs=0.08 * np.ptp(limits)
    )


@pytest.mark.parametrize("wanted", recorded("selection")["renews"], ids=lambda row: row["phi"])
def test_mubp_agrees_with_its_authors_functions(run, wanted):
    found = run.selection_bias.filter(outcome="renews", phi=wanted["phi"]).row(0, named=True)
    for name in "mub", "proxy_correlation":
        assert found[name] == pytest.approx(wanted[name], rel=1e-3)
    # Our interval is for this population's rate, and theirs for the process that drew it.
    rate, size = found["adjusted_mean"], tables.survey().height
    of_drawing = 2 * special.ndtri(0.975) * np.sqrt(rate * (1 - rate) / size)
    width = np.hypot(found["adjusted_high"] - found["adjusted_low"], of_drawing)
    assert width == pytest.approx(np.ptp(wanted["adjusted_limits"]), rel=0.07)
