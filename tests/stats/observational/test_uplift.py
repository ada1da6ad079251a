from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm

from benchmarks.confounding import Design
from liftmart.stats.observational.averages import arm_scores
from liftmart.stats.observational.boosting import default_learners
from liftmart.stats.observational.groups import GROUPS, likeliest, share_bounds
from liftmart.stats.observational.nuisances import Nuisances
from liftmart.stats.observational.sample import Sample
from liftmart.stats.observational.targeting import Evaluation, one_sided_p, ranks
from liftmart.stats.observational.uplift import Uplift

DESIGN = Design(1500, is_curved=True, spread=1.5)


@pytest.fixture(scope="module")
def learned():
    sample, effects = DESIGN.draw(np.random.default_rng(0))
    learners = default_learners(sample.x, sample.is_category)
    return sample, effects, learners, Uplift.fit(sample, learners)


def test_scores_follow_the_true_effects_in_the_sample_and_in_a_new_population(learned):
    _, effects, _, uplift = learned
    new, new_effects = DESIGN.draw(np.random.default_rng(1))
    assert np.corrcoef(uplift.held_out.cate, effects)[0, 1] > 0.85
    assert np.corrcoef(uplift.score(new.x).cate, new_effects)[0, 1] > 0.85


def test_no_outcome_reaches_the_scores_of_its_own_fold(learned):
    sample, _, learners, uplift = learned
    own = uplift.fold == 0
    changed = Uplift.fit(replace(sample, y=sample.y + 50 * own), learners).held_out.cate
    assert (changed[own] == uplift.held_out.cate[own]).all()
    assert (changed[~own] != uplift.held_out.cate[~own]).all()


def test_shap_values_add_up_to_the_score_and_find_its_drivers(learned):
    sample, _, _, uplift = learned
    shap = uplift.contributions(sample.x, uplift.fold)
    assert np.ptp((uplift.held_out.cate - shap.sum(axis=1))[uplift.fold == 2]) < 1e-9
    assert set(np.argsort(-np.abs(shap).mean(axis=0))[:2]) == {0, 3}


def test_noise_is_seldom_recommended_though_each_fold_teaches_the_others():
    rng, n, recommended, covered = np.random.default_rng(2), 300, [], []
    fold, sample = (
        np.arange(n) % 5,
        Sample(np.empty((n, 0)), np.empty(0, bool), np.ones(n, bool), np.zeros(n)),
    )
    for _ in range(400):
        x, scores, cate = sm.add_constant(rng.normal(size=(n, 10))), rng.normal(size=n), np.empty(n)
        for k in range(5):
            cate[fold == k] = x[fold == k] @ np.linalg.lstsq(x[fold != k], scores[fold != k])[0]
        judged = Evaluation(sample, scores, np.ones(n), fold)
        recommended.append(one_sided_p(judged.gradient(cate)) < 0.05)
        low, high = judged.mean(ranks(cate) <= 60).interval(0.05)
        covered.append(low <= 0 <= high)
    assert np.mean(recommended) <= 0.05
    assert np.mean(covered) >= 0.93


def test_the_value_of_a_pick_is_its_difference_in_means():
    sample, effects = Design(20_000, spread=1, is_randomised=True).draw(np.random.default_rng(3))
    blind = Nuisances(sample.propensity, np.zeros(sample.n), np.zeros(sample.n))
    judged, top = Evaluation.of(sample, blind, np.zeros(sample.n, int)), ranks(effects) <= 5000
    assert abs(judged.mean(top).effect - effects[top].mean()) < 2 * judged.mean(top).se
    gain = judged.advantage(top, np.ones(sample.n, bool))
    assert abs(gain.effect - (effects[top].mean() - effects.mean())) < 2 * gain.se
    assert one_sided_p(judged.gradient(effects)) < 1e-6
    assert one_sided_p(judged.gradient(-effects)) == 1


def test_ranks_break_ties_and_put_the_ineligible_last():
    rank = ranks(np.array([1.0, 9, 5, 5]), eligible=np.array([True, False, True, True]))
    assert (rank[0], rank[1], set(rank[2:])) == (3, 4, {1, 2})


@pytest.mark.parametrize("is_informed", [True, False])
def test_bounds_hold_the_true_shares_whatever_the_model(is_informed):
    rng, n = np.random.default_rng(4), 40_000
    kind, luck = rng.integers(2, size=n), rng.random(n)
    chances = np.array([0.1, 0.6])[kind], np.array([0.5, 0.4])[kind]
    without, given = luck < chances[0], (luck + 0.2) % 1 < chances[1]
    treated = rng.random(n) < 0.5
    sample = Sample(
        kind[:, None] * 1.0, np.ones(1, bool), treated, np.where(treated, given, without) * 1.0
    )
    predicted = chances if is_informed else tuple(rng.random((2, n)))
    bounds = share_bounds(
        sample, predicted, arm_scores(sample, Nuisances(np.full(n, 0.5), *predicted)), 0.05
    )
    members = ~without & given, without & given, ~without & ~given, without & ~given
    for group, is_member in zip(GROUPS, members, strict=True):
        assert bounds[group].ci_low <= is_member.mean() <= bounds[group].ci_high
    if is_informed:
        # Fréchet's bounds are 0.4 to 0.5 for one kind, and 0 to 0.4 for the other.
        found = bounds["persuadable"]
        assert (found.low, found.high) == pytest.approx((0.2, 0.45), abs=0.01)


def test_each_corner_gets_its_group():
    found = likeliest(np.array([0.1, 0.9, 0.1, 0.9]), np.array([0.9, 0.9, 0.1, 0.1]))
    assert [GROUPS[i] for i in found] == ["persuadable", "sure_thing", "lost_cause", "sleeping_dog"]
