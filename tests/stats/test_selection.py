import numpy as np
import pytest
import statsmodels.api as sm

from benchmarks.selection import calibration, survey
from liftmart.stats.selection.diagnostics import tipping_point
from liftmart.stats.selection.means import MeanBias
from liftmart.stats.selection.proportions import ProportionBias, probit
from liftmart.stats.selection.sides import Population, Sample
from liftmart.studies.selection.analysis import curve


def drawn(seed, is_binary=False):
    return survey(np.random.default_rng(seed), 0.5, is_binary)[0]


@pytest.mark.parametrize("seed", range(3))
def test_smub_is_the_papers_formula_on_a_least_squares_proxy(seed):
    index = drawn(seed)
    y = index.sample.rows[:, -1]
    fit = sm.OLS(y, sm.add_constant(index.sample.rows[:, :-1])).fit()
    r = np.sqrt(fit.rsquared)
    shift = (y.mean() - fit.params @ [1, *index.population.mean]) / fit.fittedvalues.std(ddof=1)
    assert index.bias(np.array([0, 0.5, 1])) / y.std(ddof=1) == pytest.approx(
        [r * shift, shift, shift / r]
    )


def test_the_probit_agrees_with_statsmodels():
    rows = drawn(0, is_binary=True).sample.rows
    terms = sm.add_constant(rows[:, :-1])
    wanted = sm.Probit(rows[:, -1], terms).fit(disp=False)
    coefficients, information = probit(terms, rows[:, -1])
    assert coefficients == pytest.approx(wanted.params, abs=1e-4)
    assert np.sqrt(np.diag(np.linalg.inv(information))) == pytest.approx(wanted.bse, rel=1e-3)


@pytest.mark.parametrize("is_binary", [False, True])
@pytest.mark.parametrize("reference", [0, 1000])
def test_a_planted_bias_is_recovered_and_covered(is_binary, reference):
    found = calibration(is_binary, runs=400, reference=reference)
    assert found.pop("recovered") == pytest.approx(1, abs=0.04)
    assert all(0.925 <= share <= 0.98 for share in found.values()), found


@pytest.mark.parametrize("is_binary", [False, True])
def test_collinear_auxiliaries_change_nothing(is_binary):
    index = drawn(1, is_binary)
    mix = np.column_stack([np.eye(4), [1, 1, 0, 0], np.zeros(4)])
    sample = Sample.of(np.column_stack([index.sample.rows[:, :-1] @ mix, index.sample.rows[:, -1]]))
    population = Population(
        index.population.mean @ mix,
        mix.T @ index.population.covariance @ mix,
        index.population.size,
    )
    assert type(index)(sample, population).bias(0.7) == pytest.approx(index.bias(0.7), rel=1e-4)


def test_an_adjusted_proportion_stays_inside_0_to_1():
    sample = drawn(2, is_binary=True).sample
    far = ProportionBias(sample, Population(np.full(4, -2.0), np.eye(4)))
    assert all(
        0 <= row["adjusted_low"] <= row["adjusted_high"] < 0.01
        for row in curve(far, None, 0.05)
        if row["phi"] == 1
    )


def test_the_tipping_point_is_where_the_adjusted_mean_meets_the_threshold():
    index = drawn(3)
    mean = index.sample.mean[-1]
    assert tipping_point(index, mean - index.bias(0.37)) == pytest.approx(0.37)
    assert tipping_point(index, mean - index.bias(0) / 2) == 0
    assert np.isnan(
        [tipping_point(index, mean + 1), tipping_point(index, mean - 2 * index.bias(1))]
    ).all()


@pytest.mark.parametrize(
    ("n", "k", "signal", "cause"), [(2000, 2, 0.3, "weak"), (60, 30, 0, "overfits")]
)
def test_a_weak_or_overfitted_proxy_bounds_nothing(n, k, signal, cause):
    rows = np.random.default_rng(0).normal(size=(n, k + 1))
    rows[:, -1] += signal * rows[:, 0]
    row = next(curve(MeanBias(Sample.of(rows), Population(np.full(k, 0.2))), 0, 0.05))
    assert (row["verdict"], cause in row["reason"], np.isnan(row["overall_low"])) == (
        "cannot_bound",
        True,
        True,
    )
