import numpy as np
import pytest
from scipy import special
from sklearn.linear_model import LogisticRegression, RidgeCV

from liftmart.stats.observational import stacking
from liftmart.stats.observational.boosting import default_learners
from liftmart.stats.observational.learners import Ridge
from liftmart.stats.observational.sample import Sample
from liftmart.stats.observational.stacking import blend, calibrate, cross_fit
from liftmart.stats.observational.terms import Terms


def fit(x, y, is_category=None, is_binary=False):
    is_category = np.zeros(x.shape[1], bool) if is_category is None else np.array(is_category)
    split = Sample(x, is_category, y > 0.5, y).split(3, np.random.default_rng(0))
    return cross_fit(default_learners(x, is_category), x, y, split, is_binary=is_binary)


def test_the_line_matches_scikit_learns_ridge():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(300, 12))
    y = x @ rng.normal(size=12) / 5 + rng.normal(size=300)
    terms = Terms.of(x, np.zeros(12, bool))
    theirs = RidgeCV(np.logspace(-2, 6, 25)).fit(terms(x), y).predict(terms(x))
    assert Ridge(terms).fit(x, y, None, False).predict(x) == pytest.approx(theirs, abs=1e-6)


def test_the_stack_follows_whichever_learner_fits():
    rng = np.random.default_rng(1)
    x, noise = rng.normal(size=(1500, 4)), rng.normal(size=1500) / 2
    curve = 2 * (x[:, 0] > 0.3) + x[:, 1] * x[:, 2]
    assert fit(x, x[:, 0] + noise).weights[0] > 0.7
    curved = fit(x, curve + noise)
    assert curved.weights[1] > 0.9
    assert np.std(curved.held_out - curve) < 0.25 * curve.std()


def test_levels_and_unknowns_are_learned_as_such():
    rng = np.random.default_rng(2)
    x = np.column_stack(
        [rng.integers(6, size=900), rng.normal(size=900), np.full(900, np.nan), np.ones(900)]
    )
    x[:200, 1] = np.nan
    truth = np.array([0, 3, -2, 5, 1, -4])[x[:, 0].astype(int)] + np.nan_to_num(x[:, 1], nan=4)
    stack = fit(x, truth + rng.normal(size=900) / 5, [True, False, False, False])
    assert np.std(stack.held_out - truth) < 0.1
    assert np.isfinite(stack.predict(np.array([[99, np.nan, 1, 2]]))).all()


def test_the_blend_has_less_error_than_any_other():
    rng = np.random.default_rng(3)
    for _ in range(20):
        errors = rng.normal(size=(50, 3)) @ rng.normal(size=(3, 3))
        weights = blend(errors)
        assert weights.min() >= 0 and weights.sum() == pytest.approx(1)
        others = ((errors @ rng.dirichlet(np.ones(3), 500).T) ** 2).sum(axis=0)
        assert ((errors @ weights) ** 2).sum() <= others.min() + 1e-9


def test_calibration_undoes_overconfidence_as_a_logistic_regression_does():
    rng = np.random.default_rng(4)
    truth = rng.normal(size=20_000) - 1
    y, overconfident = 1.0 * (rng.random(20_000) < special.expit(truth)), 3 * truth[:, None] + 2
    intercept, slopes = calibrate(overconfident, y)
    theirs = LogisticRegression().fit(overconfident, y)
    assert [intercept, *slopes] == pytest.approx([*theirs.intercept_, *theirs.coef_[0]], abs=0.005)


def test_above_the_limit_models_learn_from_a_sample_and_stay_calibrated(monkeypatch):
    monkeypatch.setattr(stacking, "FIT_ROWS", 1500)
    monkeypatch.setattr(stacking, "BATCH_ROWS", 700)
    rng, sizes, ridge_fit = np.random.default_rng(5), [], Ridge.fit
    monkeypatch.setattr(
        Ridge, "fit", lambda self, x, *rest: sizes.append(len(x)) or ridge_fit(self, x, *rest)
    )
    x = rng.normal(size=(20_000, 2))
    chance = special.expit(x[:, 0] - 4)
    stack = fit(x, 1.0 * (rng.random(20_000) < chance), is_binary=True)
    assert max(sizes) <= 1500
    assert np.abs(stack.held_out - chance).mean() < 0.004


def test_folds_share_out_each_arm_and_keep_clusters_whole():
    rng = np.random.default_rng(6)
    cluster = rng.integers(50, size=600) * 3
    sample = Sample(np.zeros((600, 1)), np.zeros(1, bool), cluster < 30, np.zeros(600), cluster)
    split = sample.split(5, rng)
    assert len(set(zip(cluster, split.fold, strict=True))) == 50
    assert [sample.count(sample.treated & (split.fold == k)) for k in range(5)] == [2] * 5
    assert sorted(split.outside(0)) == np.flatnonzero(split.fold != 0).tolist()


def test_a_large_sample_gets_more_trees_for_averages_than_for_scores():
    rng, none = np.random.default_rng(7), np.zeros(2, bool)
    x, noise = rng.normal(size=(15_000, 2)), rng.normal(size=15_000)
    fits = (
        default_learners(x, none, undersmooth=more)[-1].fit(x, noise, None, False)
        for more in (False, True)
    )
    few, many = (fitted.booster.num_trees() for fitted in fits)
    assert few < many == 30
