import numpy as np
import pytest

from liftmart.stats.observational.averages import average_effects
from liftmart.stats.observational.boosting import default_learners
from liftmart.stats.observational.nuisances import Nuisances, fit_nuisances
from liftmart.stats.observational.sample import Sample
from liftmart.stats.observational.sensitivity import Sensitivity
from tests.references import recorded, tables

ROWS = tables.adopters()
SAMPLE = Sample(
    ROWS.select("income", "age").to_numpy(),
    np.zeros(2, bool),
    ROWS["treated"].to_numpy() == 1,
    ROWS["y"].to_numpy(),
)


@pytest.mark.parametrize("estimand", ["ate", "att"])
def test_with_the_true_models_the_estimate_and_its_sensitivity_agree_with_doubleml(estimand):
    fitted = [Nuisances(*ROWS.select("propensity", "without", "given").to_numpy().T)]
    found = average_effects(SAMPLE, fitted, estimand)["doubly_robust"]
    sensitivity = Sensitivity.of(SAMPLE, fitted, estimand)
    assert {
        "effect": found.effect,
        "se": found.se,
        "robustness": sensitivity.robustness(found.effect),
        "upper": found.effect + sensitivity.bias(0.05),
    } == pytest.approx(recorded("observational")[estimand]["true_models"], rel=0.01)
    assert sensitivity.bias(sensitivity.robustness(0.3)) == pytest.approx(0.3)


def test_the_default_learners_come_close_to_doubleml_with_models_of_the_right_form():
    fitted = fit_nuisances(SAMPLE, default_learners(SAMPLE.x, SAMPLE.is_category), repeats=1)
    for estimand, results in recorded("observational").items():
        found = average_effects(SAMPLE, fitted, estimand)["doubly_robust"]
        wanted = results["fitted_models"]
        assert found.effect == pytest.approx(wanted["effect"], abs=0.6 * wanted["se"])
        assert found.se == pytest.approx(wanted["se"], rel=0.1)
