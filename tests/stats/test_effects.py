import math

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
import tea_tasting as tt
from scipy import stats

from benchmarks import calibration
from benchmarks.samples import moments_of
from liftmart.stats import effects
from liftmart.studies.estimates import describe


def draw(seed, sizes=(700, 400), covariates=3):
    rng = np.random.default_rng(seed)
    tables = []
    for arm, n in enumerate(sizes):
        x = rng.normal(size=(n, covariates))
        y = 5 + 0.2 * arm + x.sum(axis=1) * (1 + 0.1 * arm) + rng.normal(0, 1 + arm, n)
        tables.append(np.column_stack([y, x]))
    return tables


def described(estimator, tables):
    arms = moments_of(*tables)
    return describe("any", estimator(arms), arms[0], arms[1], calibration.FIXED)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("estimator", "equal_var"), [(effects.welch, False), (effects.student, True)]
)
def test_plain_tests_agree_with_scipy(seed, estimator, equal_var):
    control, treatment = draw(seed, sizes=(12, 30))
    found = described(estimator, [control, treatment])
    wanted = stats.ttest_ind(treatment[:, 0], control[:, 0], equal_var=equal_var)
    assert (found.p_value, found.df) == pytest.approx((wanted.pvalue, wanted.df))
    assert (found.ci_low, found.ci_high) == pytest.approx(tuple(wanted.confidence_interval()))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("sizes", [(700, 400), (700, 400, 500)])
def test_regression_agrees_with_interacted_least_squares(seed, sizes):
    tables = draw(seed, sizes)
    data = np.vstack(tables)
    arms = np.repeat(np.eye(len(sizes)), sizes, axis=0)
    centred = data[:, 1:] - data[:, 1:].mean(axis=0)
    design = np.column_stack([arms, *(centred * arm[:, None] for arm in arms.T)])
    fit = sm.OLS(data[:, 0], design).fit(cov_type="HC2")
    wanted = fit.t_test(np.eye(design.shape[1])[1] - np.eye(design.shape[1])[0])
    found = described(effects.regression, tables)
    assert found.effect == pytest.approx(wanted.effect.item())
    assert found.se == pytest.approx(wanted.sd.item(), rel=0.01)


def test_cuped_agrees_with_tea_tasting():
    tables = draw(1, sizes=(5000, 5000), covariates=1)
    frame = pl.DataFrame(np.vstack(tables), ["y", "x"]).with_columns(
        variant=np.repeat([0, 1], 5000)
    )
    wanted = tt.Mean("y", "x").analyze(frame, 0, 1, "variant")
    found = described(effects.cuped, tables)
    assert (found.control_mean, found.effect, found.ci_low, found.ci_high) == pytest.approx(
        (
            wanted.control,
            wanted.effect_size,
            wanted.effect_size_ci_lower,
            wanted.effect_size_ci_upper,
        ),
        rel=1e-3,
    )


def test_a_stated_theta_is_welch_on_the_adjusted_outcome():
    tables = draw(2, covariates=1)
    found = described(lambda arms: effects.cuped(arms, theta=0.6), tables)
    control, treatment = (table @ [1, -0.6] for table in tables)
    assert found.p_value == pytest.approx(
        stats.ttest_ind(treatment, control, equal_var=False).pvalue
    )


@pytest.mark.parametrize("seed", range(5))
def test_regression_ignores_units_copies_and_constants(seed):
    tables = draw(seed)
    padded = [
        np.column_stack([t * [1, 1e9, 1e-9, 1], t[:, 1] + t[:, 2], np.full(len(t), 4)])
        for t in tables
    ]
    plain, found = described(effects.regression, tables), described(effects.regression, padded)
    assert (found.effect, found.se, found.df) == pytest.approx((plain.effect, plain.se, plain.df))


@pytest.mark.parametrize(
    "estimator", [effects.welch, effects.student, effects.cuped, effects.regression]
)
def test_swapping_the_arms_only_changes_the_sign(estimator):
    tables = draw(3)
    forward, backward = described(estimator, tables), described(estimator, tables[::-1])
    assert (forward.effect, forward.se) == pytest.approx((-backward.effect, backward.se))


def test_nothing_to_measure_an_error_from_gives_no_p_value():
    x = np.arange(100.0) % 7
    copied = [np.column_stack([0.1 * x, x]), np.column_stack([0.1 * x + 1, x])]
    for estimator, tables in (
        (effects.welch, [np.zeros(50), np.ones(50)]),
        (effects.welch, [np.array([1.0]), x]),
        (effects.regression, copied),
    ):
        assert math.isnan(described(estimator, tables).p_value)


def test_adjustment_needs_a_covariate_that_varies_and_ten_units_a_coefficient():
    assert effects.can_adjust(moments_of(*draw(0, (40, 40))))
    assert not effects.can_adjust(moments_of(*draw(0, (39, 400))))
    assert not effects.can_adjust(moments_of(*(t * [1, 0, 0, 0] for t in draw(0))))


def test_intervals_cover_94_to_96_percent():
    for interval, share in calibration.coverage("count", draws=10_000, seed=1).items():
        assert 0.94 <= share <= 0.96, interval
