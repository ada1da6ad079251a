from dataclasses import replace

import numpy as np
import pytest
from scipy import special
from sklearn.metrics import roc_auc_score

from liftmart.stats.observational.averages import weights
from liftmart.stats.observational.balance import balance
from liftmart.stats.observational.overlap import (
    auc,
    effective_size,
    given_away,
    overlap,
    overlapping,
)
from liftmart.stats.observational.sample import Sample
from liftmart.stats.observational.twins import find_twins


def drawn(x, chance, is_category=False):
    x, treated = x.reshape(len(x), -1), np.random.default_rng(99).random(len(x)) < chance
    return Sample(x * 1.0, np.full(x.shape[1], is_category), treated, np.zeros(len(x)))


X = np.random.default_rng(0).normal(size=20_000)


def test_a_rare_treatment_is_not_a_lack_of_overlap():
    chance = special.expit(X / 2 - 5)
    assert overlap(drawn(X, chance), chance, "ate").scarce == 0


def test_units_who_are_never_treated_spoil_the_ate_but_not_the_att():
    chance = np.where(X > 1, 1e-4, 0.4)
    sample = drawn(X, chance * (X <= 1))
    assert overlap(sample, chance, "ate").alone == (X > 1).mean()
    assert overlap(sample, chance, "att").scarce == 0
    assert (overlapping(sample, chance) == (X <= 1)).all()


def test_a_uniform_propensity_is_cut_where_crump_and_others_cut_it():
    chance = np.linspace(0.0001, 0.9999, 20_000)
    assert chance[overlapping(drawn(X, chance), chance)].min() == pytest.approx(0.1, abs=0.003)


def test_auc_and_effective_size():
    sample = drawn(X, special.expit(X))
    assert auc(X.round(), sample.treated) == pytest.approx(roc_auc_score(sample.treated, X.round()))
    assert effective_size(sample, np.array([1.0, 1, 2])) == pytest.approx(16 / 6)


def test_true_weights_remove_an_imbalance():
    chance = special.expit(X)
    sample = drawn(X, chance)
    (found,) = balance(sample, weights(sample, chance, "ate"))
    arms = X[sample.treated], X[~sample.treated]
    assert found.before == pytest.approx(
        (arms[0].mean() - arms[1].mean()) / np.sqrt((arms[0].var() + arms[1].var()) / 2)
    )
    assert abs(found.after) < 0.04 and found.p_value > 0.01


def test_a_covariate_gives_the_treatment_away_by_value_or_by_being_known():
    sample = drawn(X, special.expit(X / 2))
    clicks = sample.treated * np.abs(X) * (np.arange(len(X)) % 3 == 0)
    x = np.column_stack([X, clicks, np.where(sample.treated, X, np.nan)])
    sample = replace(sample, x=x, is_category=np.zeros(3, bool))
    honest, partly, wholly = (given_away(sample, j)[0] for j in range(3))
    assert not honest.any() and wholly.all()
    assert partly[clicks > 0].mean() > 0.95 and not partly[clicks == 0].any()


def test_jittered_copies_are_twins_but_coarse_covariates_are_not():
    rng = np.random.default_rng(1)
    people = drawn(np.column_stack([rng.normal(size=(300, 2)), rng.integers(2, size=300)]), 0.4)
    people.x[:50, 0] = np.nan
    person = rng.integers(300, size=2000)
    copies = people.take(person)
    copies.x[:, 1] += rng.normal(size=2000) * 1e-5
    found = find_twins(copies)
    assert len(set(zip(found, person, strict=True))) == len(set(person)) <= len(set(found)) + 3
    assert find_twins(people) is None
    coarse = rng.integers(8, size=(5000, 3))
    for chance in 0.01, special.expit(coarse[:, 0] - 3.5):
        assert find_twins(drawn(coarse, chance)) is None
