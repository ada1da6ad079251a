"""The weights solve the paper's problems, and give the published estimates."""

import numpy as np
import polars as pl
import pytest
from scipy import optimize

from liftmart.stats.panel.estimators import MAX_PERIOD_WEIGHTS, Panel, sdid, synthetic_control
from liftmart.stats.panel.simplex import evenest_weights, ridge_weights


def by_general_solver(gaps, penalty):
    count = gaps.shape[1]
    products = gaps.T @ gaps + penalty * np.eye(count)
    return optimize.minimize(
        lambda w: w @ products @ w,
        np.full(count, 1 / count),
        jac=lambda w: 2 * products @ w,
        bounds=[(0, 1)] * count,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        method="SLSQP",
        options={"ftol": 1e-15, "maxiter": 2000},
    ).x


@pytest.mark.parametrize(("shape", "penalty"), [((30, 8), 0), ((30, 8), 5), ((6, 20), 0.5)])
def test_ridge_weights_match_a_general_solver_in_any_unit(shape, penalty):
    for seed in range(5):
        gaps = np.random.default_rng(seed).normal(0.5, 1, shape)
        expected = by_general_solver(gaps, penalty)
        for unit in 1e-9, 1, 1e9:
            found = ridge_weights(gaps * unit, penalty * unit**2)
            assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("offset", [0.2, 3], ids=["many exact fits", "no exact fit"])
def test_evenest_weights_are_those_of_a_vanishing_penalty(offset):
    for seed in range(10):
        gaps = np.random.default_rng(seed).normal(offset, 1, (5, 40))
        assert evenest_weights(gaps) == pytest.approx(ridge_weights(gaps, 1e-5), abs=1e-4)


def test_a_giant_control_does_not_blur_the_weights_of_small_ones():
    controls = np.random.default_rng(0).normal(10, 1, (60, 4)) * [1, 1, 1, 1e7]
    treated = controls @ [[0.7], [0.3], [0], [0]]
    weights = synthetic_control(Panel(treated, controls, 50)).region_weights
    assert weights == pytest.approx([0.7, 0.3, 0, 0], abs=1e-5)


def test_a_control_that_copies_the_treated_takes_all_the_weight():
    controls = np.random.default_rng(0).normal(size=(20, 3))
    assert synthetic_control(Panel(controls[:, 1:2], controls, 15)).region_weights.tolist() == [
        0,
        1,
        0,
    ]


@pytest.mark.parametrize("before", [30, 2 * MAX_PERIOD_WEIGHTS + 7])
def test_sdid_is_the_weighted_regression_with_region_and_period_effects(before):
    rng = np.random.default_rng(1)
    values = rng.normal(size=(before + 5, 8)) + 3 * rng.normal(size=8)
    panel = Panel(values[:, :2], values[:, 2:], before)
    fit = sdid(panel)
    assert [fit.region_weights.sum(), fit.period_weights.sum()] == pytest.approx([1, 1])

    of_regions = np.r_[0.5, 0.5, fit.region_weights]
    of_periods = np.r_[fit.period_weights, [0.2] * 5]

    def without_effects(cells):
        cells = cells - of_periods @ cells / of_periods.sum()
        return cells - (cells @ of_regions)[:, None] / of_regions.sum()

    dummy = without_effects(np.outer(np.arange(before + 5) >= before, np.arange(8) < 2) * 1.0)
    weighted = np.outer(of_periods, of_regions) * dummy
    slope = (weighted * without_effects(values)).sum() / (weighted * dummy).sum()
    assert (panel.actual - fit.predicted)[before:].mean() == pytest.approx(slope)


def test_proposition_99_has_the_published_effects(real_data):
    """Arkhangelsky and others (2021), table 1. Their iterative solver stops short of the optimum."""
    rows = pl.read_csv(real_data / "california_smoking.csv", separator=";")
    packs = rows.pivot("State", index="Year", values="PacksPerCapita").drop("Year")
    panel = Panel(packs.select("California").to_numpy(), packs.drop("California").to_numpy(), 19)
    effects = [
        (panel.actual - fit(panel).predicted)[19:].mean() for fit in (sdid, synthetic_control)
    ]
    assert effects[0] == pytest.approx(-15.6, abs=0.05)
    assert effects[1] == pytest.approx(-19.6, abs=0.15)
