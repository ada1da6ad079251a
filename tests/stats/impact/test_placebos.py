import math
from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg

from benchmarks.impacts import series_of, simulated_launch
from liftmart.stats.impact.analysis import Sampling, estimate_bsts, estimate_did, fit_bsts
from liftmart.stats.impact.bands import bands
from liftmart.stats.impact.did import MIN_PRE_TREND_P, did_forecast, pre_trend
from liftmart.stats.impact.effects import Interval, lift, posterior_interval
from liftmart.stats.impact.forecast import Forecast
from liftmart.stats.impact.model import Model
from liftmart.stats.impact.placebos import MIN_PLACEBOS, in_time, periods_needed

quick = settings(max_examples=50, derandomize=True, deadline=None)


def bsts(series):
    fit = fit_bsts(series, Model(), Sampling(draws=400, chains=2), 0.05)
    return fit, estimate_bsts(series, Model(), fit, 0, 0.05)


def test_a_wandering_series_fools_the_model_but_not_its_placebos():
    series = series_of(np.random.default_rng(8).normal(size=(330, 1)).cumsum(axis=0) + 100, 300)
    series = replace(series, response=series.response + np.random.default_rng(0).normal(0, 2, 330))
    fit, estimate = bsts(series)
    assert estimate.own.p_value < 0.05 < estimate.published.p_value

    columns = bands(series, fit.posterior, estimate, 0.05)
    ends = [columns[f"cumulative_{end}"][-1] / 30 for end in ("low", "effect", "high")]
    published = estimate.published
    assert ends == pytest.approx([published.low, estimate.forecast.effect, published.high])
    assert (columns["predicted_low"] <= columns["model_predicted_low"]).all()


def test_a_launch_that_moved_a_control_is_no_effect_on_the_response():
    series = simulated_launch(np.random.default_rng(0), 0, 120, 15, controls=3)
    series.controls[120:, 1] += 12
    for estimate in bsts(series)[1], estimate_did(series, Model(), 0.05):
        assert estimate.own.high < 0
        assert estimate.published.low < 0 < estimate.published.high
        assert 1 in [placebo.control for placebo in estimate.trial.placebos if placebo.has_moved]


def test_a_shock_to_every_series_hides_no_effect():
    series = simulated_launch(np.random.default_rng(0), 0, 120, 15, controls=3)
    series.controls[120:] += 12
    series.response[120:] += 12 + 3
    published = estimate_did(series, Model(), 0.05).published
    assert 1 < published.low < 3 < published.high < 5


@quick
@given(st.integers(0, 80), st.integers(1, 100), st.sampled_from([(), (7,), (12, 4)]))
def test_placebos_stay_before_the_launch_and_the_shortest_past_has_enough(extra, after, seasons):
    model = Model(seasons=seasons)
    series = simulated_launch(np.random.default_rng(0), 0, periods_needed(model) + extra, after)
    placebos = in_time(series, model, lambda launches: [did_forecast(s, model) for s in launches])
    assert len({placebo.start for placebo in placebos}) == len(placebos) >= MIN_PLACEBOS
    assert placebos[-1].end == series.start
    assert len({len(placebo.forecast.actual) for placebo in placebos}) == 1


def test_difference_in_differences_is_the_two_way_regression():
    series = simulated_launch(np.random.default_rng(0), 0.5, 50, 12, controls=3)
    values = np.column_stack([series.response, series.controls])
    treated = np.outer(np.arange(62) >= 50, [1, 0, 0, 0]).ravel()
    fixed = [np.repeat(np.eye(62), 4, axis=0), np.tile(np.eye(4)[:, 1:], (62, 1))]
    wanted = sm.OLS(values.ravel(), np.column_stack([treated, *fixed])).fit().params[0]
    assert did_forecast(series, Model()).effect == pytest.approx(wanted)


def test_its_error_is_that_of_the_true_autoregression():
    rng, contrast = np.random.default_rng(0), np.repeat([-1 / 300, 1 / 30], [300, 30])
    covariance = linalg.toeplitz(0.7 ** np.arange(330)) / (1 - 0.7**2) * (1 + 1 / 2)
    errors = [did_forecast(simulated_launch(rng, 0.7, 300, 30), Model()).se for _ in range(20)]
    assert np.mean(errors) == pytest.approx(np.sqrt(contrast @ covariance @ contrast), rel=0.07)


@pytest.mark.parametrize("memory", [0, 0.8])
def test_its_interval_covers_under_serial_correlation(memory):
    rng = np.random.default_rng(0)
    found = [estimate_did(simulated_launch(rng, memory, 70, 20), Model(), 0.05) for _ in range(120)]
    assert 0.88 <= np.mean([e.own.low < 0 < e.own.high for e in found]) <= 0.99
    assert np.mean([e.published.low < 0 < e.published.high for e in found]) >= 0.94


def test_a_gap_that_was_already_growing_fails_the_pre_trend_check():
    series = simulated_launch(np.random.default_rng(0), 0.3, 100, 20)
    assert pre_trend(series, Model())[1] > MIN_PRE_TREND_P
    slope, p = pre_trend(replace(series, response=series.response + 0.05 * np.arange(120)), Model())
    assert slope == pytest.approx(0.05, abs=0.015)
    assert p < MIN_PRE_TREND_P


def test_a_gap_that_never_changes_is_no_effect():
    control = np.random.default_rng(0).normal(size=60)
    series = series_of(np.column_stack([control + 0.1, control]), 40)
    assert estimate_did(series, Model(), 0.05).published.p_value > 0.9


@quick
@given(st.floats(-5, 5), st.sampled_from([0.01, 0.05, 0.2]), st.integers(999, 2000))
def test_the_tail_probability_is_never_zero_and_agrees_with_the_interval(shift, alpha, count):
    found = posterior_interval(np.random.default_rng(0).normal(shift, size=count), alpha)
    assert 0 < found.p_value <= 1
    assert (found.p_value < alpha) == (found.low > 0 or found.high < 0)


@pytest.mark.parametrize(
    ("actual", "predicted", "wanted"),
    [
        (12, 10, (0.2, 1 / 11, 3 / 9)),
        (-8, -10, (0.2, 1 / 9, 3 / 11)),
        (2.5, 0.5, (4, math.nan, math.nan)),
        (2, 0, (math.nan,) * 3),
    ],
)
def test_lift_has_the_sign_of_the_effect_and_no_limits_near_zero(actual, predicted, wanted):
    forecast = Forecast(*np.array([[actual], [predicted], [1], [0.5], [0]]))
    assert lift(forecast, Interval(1, 3, 0.01)) == pytest.approx(wanted, nan_ok=True)
