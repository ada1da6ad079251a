import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg
from statsmodels.tsa.statespace.kalman_smoother import KalmanSmoother
from statsmodels.tsa.statespace.structural import UnobservedComponents

from liftmart.stats.impact.state_space import Component, StateSpace

LEVEL, SLOPE = (1, -1), (1, -2, 1)


def kalman(components, variances, series):
    """statsmodels' smoother. A component's state holds its next `order` values."""
    firsts = np.cumsum([0, *(c.order for c in components)])
    size, periods = firsts[-1], len(series)
    design, selection = np.zeros((1, size, periods)), np.zeros((size, len(components)))
    blocks = [np.eye(c.order, k=1) for c in components]
    for i, component in enumerate(components):
        blocks[i][-1] = -np.array(component.lags[:0:-1])
        design[0, firsts[i]], selection[firsts[i + 1] - 1, i] = component.loading[:periods], 1
    model = KalmanSmoother(1, size, len(components), tolerance=0)
    model.bind(series.copy())
    model["design"], model["selection"] = design, selection
    model["transition"] = linalg.block_diag(*blocks)
    model["obs_cov"], model["state_cov"] = [variances[:1]], np.diag(variances[1:])
    model.initialize_known(np.zeros(size), np.eye(size))
    return model.smooth(), firsts[:-1]


def example(seed, lags, drifting=0, periods=40):
    rng = np.random.default_rng(seed)
    components = [Component(each, np.ones(periods)) for each in lags]
    components += [Component(LEVEL, rng.normal(size=periods)) for _ in range(drifting)]
    series = np.where(rng.random(periods) < 0.2, np.nan, rng.normal(size=periods))
    return components, np.exp(rng.uniform(-9, 0, 1 + len(components))), series


@settings(max_examples=30, derandomize=True, deadline=None)
@given(
    st.integers(0, 1000), st.booleans(), st.sets(st.integers(2, 12), max_size=2), st.integers(0, 2)
)
def test_the_likelihood_and_smoothed_states_match_the_kalman_filter(seed, slope, seasons, drifting):
    lags = [LEVEL, *[SLOPE] * slope, *((1,) * season for season in seasons)]
    components, variances, series = example(seed, lags, drifting)
    space, filled = StateSpace(components, ~np.isnan(series)), np.nan_to_num(series)
    smoother = space.given(variances)
    wanted, firsts = kalman(components, variances, series)

    assert smoother.log_likelihood(filled) == pytest.approx(wanted.llf, rel=1e-7)
    states = smoother.states(smoother.whiten(space.spread(filled)))
    assert states == pytest.approx(wanted.smoothed_state[firsts].T, abs=1e-6)


def test_a_walk_and_an_integrated_walk_are_the_local_linear_trend_of_statsmodels():
    components, _, series = example(1, [LEVEL, SLOPE, (1,) * 7])
    space, filled = StateSpace(components, ~np.isnan(series), 1e5), np.nan_to_num(series)
    model = UnobservedComponents(series, "lltrend", seasonal=7, use_exact_diffuse=True)
    gaps = []
    for variances in np.array([[1, 0.1, 0.01, 0.05], [0.3, 0.02, 0.2, 0.01]]):
        wanted, smoother = model.smooth(variances), space.given(variances)
        level, slope, season = smoother.states(smoother.whiten(space.spread(filled))).T
        assert level + slope == pytest.approx(wanted.level.smoothed, abs=1e-3)
        assert season == pytest.approx(wanted.seasonal.smoothed, abs=1e-3)
        gaps.append(smoother.log_likelihood(filled) - wanted.llf)
    # A diffuse likelihood is defined only up to a constant.
    assert gaps[0] == pytest.approx(gaps[1], abs=1e-3)


def test_drawn_states_have_the_smoothed_covariance():
    components, variances, series = example(2, [LEVEL, (1,) * 4], drifting=1)
    smoother = StateSpace(components, ~np.isnan(series)).given(variances)
    # A draw is linear in its normals, so unit vectors give its covariance exactly.
    responses = np.array([smoother.states(unit) for unit in np.eye(40 * 3)])
    wanted, firsts = kalman(components, variances, series)
    assert np.einsum("nti,ntj->ijt", responses, responses) == pytest.approx(
        wanted.smoothed_state_cov[np.ix_(firsts, firsts)], abs=1e-8
    )


@pytest.mark.parametrize("lags", [LEVEL, SLOPE, (1,) * 5])
def test_an_extended_path_has_the_shocks_that_it_was_given(lags):
    rng = np.random.default_rng(0)
    last, shocks = rng.normal(size=(3, len(lags) - 1)), rng.normal(size=(3, 9))
    paths = np.hstack([last, Component(lags, np.ones(1)).extend(last, shocks)])
    assert np.array([np.convolve(path, lags, "valid") for path in paths]) == pytest.approx(shocks)
