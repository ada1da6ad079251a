import math

import numpy as np
import polars as pl
import pytest
import statsmodels.api as sm
import tea_tasting as tt
from scipy import stats
from statsmodels.sandbox.regression.gmm import IV2SLS

from benchmarks import calibration, designs
from benchmarks.samples import moments_of, record
from liftmart.stats import effects, slopes
from liftmart.studies.experiment.estimates import describe
from liftmart.studies.experiment.headline import headline


def draw(seed, sizes=(700, 400), covariates=3):
    rng = np.random.default_rng(seed)
    tables = []
    for arm, n in enumerate(sizes):
        x = rng.normal(size=(n, covariates))
        y = 5 + 0.2 * arm + x.sum(axis=1) * (1 + 0.1 * arm) + rng.normal(0, 1 + arm, n)
        tables.append(np.column_stack([y, x]))
    return tables


def welch(pair):
    return effects.compare(pair)


def cuped(pair, theta=None):
    return effects.compare(pair, slopes.pooled_slopes(pair, theta))


def regression(pair):
    return effects.compare(pair, slopes.slopes_by_arm(pair))


def described(estimator, tables, **kind):
    pair = moments_of(*tables, **kind)
    return describe("any", estimator(pair), pair, calibration.FIXED)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("estimator", "equal_var"), [(welch, False), (effects.student, True)])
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
    found = described(regression, tables)
    assert found.effect == pytest.approx(wanted.effect.item())
    assert found.se == pytest.approx(wanted.sd.item(), rel=0.01)


def test_cuped_agrees_with_tea_tasting():
    tables = draw(1, sizes=(5000, 5000), covariates=1)
    frame = pl.DataFrame(np.vstack(tables), ["y", "x"]).with_columns(
        variant=np.repeat([0, 1], 5000)
    )
    wanted = tt.Mean("y", "x").analyze(frame, 0, 1, "variant")
    found = described(cuped, tables)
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
    found = described(lambda arms: cuped(arms, theta=0.6), tables)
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
    plain, found = described(regression, tables), described(regression, padded)
    assert (found.effect, found.se, found.df) == pytest.approx((plain.effect, plain.se, plain.df))


@pytest.mark.parametrize("estimator", [welch, effects.student, cuped, regression])
def test_swapping_the_arms_only_changes_the_sign(estimator):
    tables = draw(3)
    forward, backward = described(estimator, tables), described(estimator, tables[::-1])
    assert (forward.effect, forward.se) == pytest.approx((-backward.effect, backward.se))


def test_nothing_to_measure_an_error_from_gives_no_p_value():
    x = np.arange(100.0) % 7
    copied = [np.column_stack([0.1 * x, x]), np.column_stack([0.1 * x + 1, x])]
    for estimator, tables in (
        (welch, [np.zeros(50), np.ones(50)]),
        (welch, [np.array([1.0]), x]),
        (regression, copied),
    ):
        assert math.isnan(described(estimator, tables).p_value)


def test_adjustment_needs_a_covariate_that_varies_and_ten_units_a_coefficient():
    assert slopes.can_adjust(moments_of(*draw(0, (40, 40))))
    assert not slopes.can_adjust(moments_of(*draw(0, (39, 400))))
    assert not slopes.can_adjust(moments_of(*(t * [1, 0, 0, 0] for t in draw(0))))


def test_intervals_cover_94_to_96_percent():
    for interval, share in calibration.coverage("count", draws=4000, seed=1).items():
        assert 0.94 <= share <= 0.96, interval


@pytest.mark.parametrize("covariates", [False, True])
def test_a_ratio_agrees_with_tea_tasting(covariates):
    rng = np.random.default_rng(0)
    visits = rng.poisson(3, 8000) + 1
    before = visits * rng.gamma(2, 1, 8000)
    arm = np.arange(8000) % 2
    frame = pl.DataFrame(
        {"y": before + rng.gamma(visits, 1 + 0.1 * arm), "d": visits, "x": before, "variant": arm}
    )
    pair = record(frame.select("y", "d", "x").to_numpy(), arm, has_denominator=True)
    found = describe("any", (regression if covariates else welch)(pair), pair, calibration.FIXED)
    wanted = tt.RatioOfMeans("y", "d").analyze(frame, 0, 1, "variant")
    if covariates:
        assert found.ci_low < 0.1 < found.ci_high
        assert found.ci_high - found.effect < 0.6 * (
            wanted.effect_size_ci_upper - wanted.effect_size
        )
    else:
        assert (found.control_mean, found.ci_low, found.ci_high) == pytest.approx(
            (wanted.control, wanted.effect_size_ci_lower, wanted.effect_size_ci_upper)
        )


def test_strata_agree_with_a_saturated_regression():
    rng = np.random.default_rng(0)
    stratum = rng.integers(4, size=3000)
    arm = (rng.random(3000) < 0.2 + 0.2 * stratum).astype(int)
    y = stratum * (1 + 0.3 * arm) + rng.normal(0, 1 + stratum)
    fit = sm.OLS(y, np.eye(8)[2 * stratum + arm]).fit(cov_type="HC2")
    wanted = fit.t_test(np.kron(np.bincount(stratum) / 3000, [-1, 1]))
    found = welch(record(y, arm, stratum))
    assert (found.effect, found.se) == pytest.approx((wanted.effect.item(), wanted.sd.item()))


def test_matched_pairs_are_the_paired_t_test():
    y = np.random.default_rng(0).normal(np.arange(15)[:, None], size=(15, 2))
    pair = record(y.ravel(), np.tile([0, 1], 15), np.repeat(np.arange(15), 2))
    found = describe("any", welch(pair), pair, calibration.FIXED)
    assert found.p_value == pytest.approx(stats.ttest_rel(y[:, 1], y[:, 0]).pvalue)


def test_the_complier_effect_agrees_with_two_stage_least_squares():
    rng = np.random.default_rng(0)
    arm, keenness = np.arange(6000) % 2, rng.normal(size=6000)
    exposed = (keenness + 1.5 * arm > 1).astype(float)
    y = 2 * exposed + keenness + rng.normal(size=6000)
    instruments, regressors = sm.add_constant(arm), sm.add_constant(exposed)
    wanted = IV2SLS(y, regressors, instruments).fit()
    bread = np.linalg.inv(instruments.T @ regressors)
    robust = bread @ (instruments.T * wanted.resid**2) @ instruments @ bread.T
    pair = record(np.column_stack([y, exposed]), arm, has_exposure=True)
    found = effects.compare(pair, (), effects.per_complier)
    assert found.effect == pytest.approx(wanted.params[1])
    assert found.se == pytest.approx(np.sqrt(robust[1, 1]), rel=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_merging_records_equals_one_record_of_all_their_units(seed):
    tables = draw(seed)
    stratum = np.random.default_rng(seed).integers(3, size=1100)
    merged = record(np.vstack(tables), np.repeat([0, 1], [700, 400]), stratum).unstratified()
    whole = moments_of(*tables)
    for name in "n", "mean", "covariance", "powers", "n_usual":
        assert getattr(merged, name) == pytest.approx(getattr(whole, name))


@pytest.mark.parametrize(
    "design", ["50 clusters", "capped ratio, covariates, strata, clusters", "diluted effect"]
)
def test_other_designs_cover(design):
    judged, covered = designs.coverage(design, "zero-heavy", draws=1500)
    assert judged > 0.8
    assert 0.935 <= covered <= 0.97


def test_one_slope_on_a_few_clusters_is_least_squares_with_a_term_for_the_arm():
    rng = np.random.default_rng(3)
    arm, past = np.repeat([0, 1], 11), rng.normal(size=22)
    outcome = 2 * past + arm + rng.normal(size=22)
    found = headline(record(np.column_stack([outcome, past]), arm), 1, "cluster", designs.FIXED)
    fit = sm.OLS(outcome, np.column_stack([np.ones(22), arm, past])).fit()
    assert (found.method, found.effect) == ("cuped", pytest.approx(fit.params[1]))
    assert found.se == pytest.approx(fit.bse[1], rel=0.05)
    assert 0.935 <= designs.coverage("36 clusters, one slope", "zero-heavy", draws=1500)[1] <= 0.97
