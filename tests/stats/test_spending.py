from datetime import date, timedelta

import numpy as np
import pytest

from benchmarks import stopping
from benchmarks.calibration import FIXED
from liftmart import power
from liftmart.stats import spending
from liftmart.stats.comparison import Comparison
from liftmart.stats.moments import rates
from liftmart.stats.spending import Looks
from liftmart.studies.experiment.estimates import describe
from liftmart.studies.experiment.looks import by_spending

FIRST = date(2026, 1, 1)


# These are from R's gsDesign 3.9.0, with test.type = 2, sfu = sfPower and sfupar = 2.
@pytest.mark.parametrize(
    ("looks", "alpha", "shown", "wanted"),
    [
        (Looks.even(5), 0.05, range(5), [3.090232, 2.714112, 2.472777, 2.279863, 2.114027]),
        (
            Looks.even(28),
            0.05,
            [0, 1, 6, 13, 27],
            [3.998387, 3.717399, 3.154908, 2.748086, 2.237633],
        ),
        (
            Looks((0.55, 0.8, 0.93, 1), (0.25, 0.5, 0.75, 1)),
            0.01,
            range(4),
            [3.420527, 3.064818, 2.821309, 2.622623],
        ),
    ],
)
def test_boundaries_agree_with_gsdesign(looks, alpha, shown, wanted):
    assert spending.boundaries(looks, alpha)[list(shown)] == pytest.approx(wanted, abs=1e-4)


def test_the_plan_agrees_with_gsdesign():
    fixed, sequential = (
        power(0, sd=1, mde=0.01, stopping=rule) for rule in ("fixed", "sequential")
    )
    assert sequential.n_total / fixed.n_total == pytest.approx(1.095317, abs=1e-4)
    assert sequential.expected_total / fixed.n_total == pytest.approx(0.7473777, abs=1e-4)


def test_looks_with_nothing_new_spend_as_one_look_would():
    assert spending.boundaries(Looks((1, 1, 1), (0.2, 0.5, 1)), 0.05)[-1] == pytest.approx(
        1.959964, abs=1e-4
    )


@pytest.mark.parametrize("seed", range(5))
def test_any_pace_spends_alpha_and_a_p_value_is_the_level_of_its_boundary(seed):
    rng = np.random.default_rng(seed)
    information = (rng.exponential(size=12) ** 3 + 1e-3).cumsum()
    looks = Looks(tuple(information), Looks.even(12).elapsed)
    z = stopping.paths(np.diff(information, prepend=0), 0, 200_000, seed)
    assert (np.abs(z) >= spending.boundaries(looks, 0.05)).any(axis=1).mean() == pytest.approx(
        0.05, abs=0.002
    )
    assert spending.p_values(looks, spending.boundaries(looks, 0.05 / 3), 0.05) == pytest.approx(
        0.05 / 3, rel=0.02
    )


def days_with(*t_values):
    days = {}
    for day, t in enumerate(t_values):
        pair = rates(np.full((1, 2), 500 * (day + 1)), np.full((1, 2), 1000 * (day + 1)))
        comparison = Comparison(np.array([10, 10 + t]), np.eye(2) / 2, 1e9)
        days[FIRST + timedelta(day)] = describe("welch", comparison, pair, FIXED)
    return days


def evidence(days, through, is_final=False):
    return by_spending(days, FIRST + timedelta(through), FIRST + timedelta(4), is_final, 0.05)


def test_a_day_that_crossed_has_decided_and_an_unfinished_day_is_no_look():
    days = days_with(1, 2.8, 1, 1, 1)
    assert evidence(days, 0).p_value > 0.05 > evidence(days, 1).p_value
    later = evidence(days, 3)
    assert later.p_value == pytest.approx(evidence(days, 1).p_value, rel=1e-3)
    assert later.interval[:2] == pytest.approx((2.8 - 2.714112, 2.8 + 2.714112), abs=1e-3)
    assert "2026-01-02" in later.remark


def test_the_last_look_spends_what_is_left():
    days = days_with(0, 0, 0, 0, 2.15)
    assert evidence(days, 9).p_value > 0.05 > evidence(days, 9, is_final=True).p_value


def test_daily_looks_through_the_estimator_hold_their_level():
    values = np.random.default_rng(0).exponential(size=1400)
    assert 0.035 < stopping.false_winners(values, 0.5, "slowing", 1500) < 0.065


@pytest.mark.parametrize(
    ("size", "days", "pace"), [(2000, 14, "steady"), (2_000_000, 28, "slowing")]
)
def test_the_tuned_always_valid_test_needs_under_1_9_times_the_sample(size, days, pace):
    assert 1.6 < stopping.anytime_cost(size, days, pace, draws=5000) < 1.9


def test_refitted_looks_hold_their_level_even_if_they_are_unrelated():
    looks = spending.Looks.even(14, are_refitted=True)
    z = np.random.default_rng(0).normal(size=(100_000, 14))
    assert 0.045 < (np.abs(z) > spending.boundaries(looks, 0.05)).any(axis=1).mean() < 0.051
    assert (np.abs(z) > spending.boundaries(spending.Looks.even(14), 0.05)).any(axis=1).mean() > 0.1
