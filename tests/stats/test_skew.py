import numpy as np
import pytest
from scipy import stats

from benchmarks import designs, running
from benchmarks.calibration import FIXED
from benchmarks.samples import moments_of
from liftmart.stats import skew
from liftmart.stats.skew import Shape
from liftmart.studies.experiment.headline import headline


def test_an_interval_holds_0_exactly_when_the_statistic_is_within_the_bar():
    rng = np.random.default_rng(0)
    t, critical = rng.normal(0, 4, 20_000), rng.uniform(1.6, 4.5, 20_000)
    shape = Shape(rng.lognormal(0, 0.7, 20_000), rng.normal(0, 0.7, 20_000))
    below, above = skew.reaches(t, shape, critical)
    assert (
        ((t - below > 0) | (t + above < 0)) == (np.abs(skew.guarded(t, shape)) > critical)
    ).all()
    assert (np.minimum(below, above) >= critical).all()


@pytest.mark.parametrize("hits", [20, 26, 32])
def test_a_rare_outcome_in_a_small_arm_is_judged_about_as_fishers_test_would(hits):
    found = headline(moments_of(np.arange(9000) < 130, np.arange(1000) < hits), 1, "welch", FIXED)
    exact = stats.fisher_exact([[hits, 1000 - hits], [130, 8870]], "greater").pvalue
    assert found.is_corrected
    assert found.p_value / 2 >= stats.hypergeom.sf(hits, 10_000, 130 + hits, 1000)
    assert (found.p_value < 0.05) == (exact < 0.025)


@pytest.mark.parametrize("outcome", ["skewed", "zero-heavy"])
def test_a_ramp_up_gets_a_verdict_and_holds_its_level(outcome):
    withheld, *errors = designs.ramp_up_errors(outcome, designs.RAMP, 1000, seed=2)
    assert withheld == 0
    assert 0.01 < sum(errors) < 0.06


@pytest.mark.parametrize(("outcome", "share"), [("count", 0.5), ("revenue", 0.1), ("revenue", 0.9)])
def test_thirty_daily_looks_at_growing_windows_seldom_raise_a_false_alarm(outcome, share):
    assert running.false_alarms(outcome, share, 1000, seed=2) <= 0.025


def test_a_broken_variant_raises_the_alarm_within_days():
    assert running.alarm_day("count", 0.8, 10, seed=2) <= 2


def test_only_an_effect_that_changes_both_ways_is_a_novelty():
    assert running.novelties(lambda day: 1.3 + 0 * day, 20, seed=2) == 0
    assert running.novelties(lambda day: 1 + 0 * day, 20, added=0.1, seed=2) == 0
    assert running.novelties(lambda day: 1 + 0.5 * 0.5 ** (day / 2), 20, seed=2) > 0.8
