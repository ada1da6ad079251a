"""Covariates that came too late, or that adjusting cannot remove, and where the advice leads."""

import numpy as np
import pytest
from scipy import special

from liftmart.studies.observational.effects import Assessor
from liftmart.studies.observational.units import Covariate, Units

N = 2000
RNG = np.random.default_rng(0)
AGE, NOISE, OTHER = RNG.normal(size=(3, N))
LUCK, CHANCE = RNG.random((2, N))
TREATED = 1.0 * (special.expit(AGE) > LUCK)


def effects(y, treated=TREATED, levels=None, design=None, **columns):
    covariates = [Covariate(name, levels if name == "group" else None) for name in columns]
    units = Units(
        covariates, np.column_stack([*columns.values()]), treated, {"y": y}, design=design
    )
    return Assessor(units, {}, [], 0.05).effects("y")


def assert_withheld(found, check, subject):
    for effect in found.values():
        assert (check, subject, "fail") in {
            (c.check_name, c.subject, c.status) for c in effect.checks
        }
        assert effect.judge("doubly_robust", 0, 0.05, 1)[0] == "untrusted"


def assert_finds(found, truth):
    low, high = found["ate"].headline.interval(0.01)
    assert low < truth < high
    assert not found["ate"].distrust


def test_a_click_that_only_the_treated_can_make_leaves_no_overlap_to_report():
    clicked = TREATED * (CHANCE < 0.4)
    y = AGE + 2 * clicked + NOISE
    assert_withheld(effects(y, age=AGE, clicked=clicked), "consequence", "clicked")
    assert_finds(effects(y, age=AGE), 0.8)


@pytest.mark.parametrize("is_randomised", [False, True])
def test_an_attribute_that_signing_up_fills_in_is_named(is_randomised):
    treated, design = 1.0 * (LUCK < 0.5), np.full(N, 0.5) if is_randomised else None
    has_joined = 0.3 + 0.05 * treated > CHANCE
    y = 1.0 * (has_joined & (NOISE > -1))
    found = effects(y, treated, design=design, age=np.where(has_joined, AGE, np.nan))
    assert_withheld(found, "consequence", "age")
    plan = np.where(has_joined, 1 + (AGE > 0), 0.0)
    found = effects(y, treated, ["Unknown", "basic", "plus"], design, group=plan)
    assert_withheld(found, "consequence", "group")


def test_a_count_that_is_zero_just_when_the_outcome_is_is_a_copy():
    orders = np.random.default_rng(1).poisson(0.5 + 0.3 * TREATED)
    found = effects(orders * np.exp(NOISE / 2), age=AGE, orders=orders)
    assert_withheld(found, "outcome_leak", "orders")


def test_a_confounder_that_many_lack_withholds_the_verdict():
    y, is_known = AGE + NOISE, CHANCE > 0.3
    assert_withheld(effects(y, age=np.where(is_known, AGE, np.nan)), "patchy_covariate", "age")
    assert_finds(effects(y[is_known], TREATED[is_known], age=AGE[is_known]), 0)


def test_an_empty_cell_that_is_itself_the_value_does_no_harm():
    tenure = np.where(CHANCE > 0.3, AGE, np.nan)
    pull = np.nan_to_num(tenure, nan=-0.5)
    assert_finds(effects(pull + NOISE, 1.0 * (special.expit(pull) > LUCK), tenure=tenure), 0)


def test_stores_too_small_to_learn_withhold_the_verdict_until_they_are_described():
    store, names = np.arange(N) % 400, [f"s{i}" for i in range(400)]
    wealth = OTHER[store]
    treated, y = 1.0 * (special.expit(wealth) > LUCK), wealth + NOISE
    assert_withheld(effects(y, treated, names, group=store), "thin_levels", "group")
    assert_finds(effects(y, treated, names, group=store, wealth=wealth), 0)
    assert_finds(effects(AGE + NOISE, TREATED, names, group=store, age=AGE), 0)
