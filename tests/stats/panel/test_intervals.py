import math

import numpy as np
import pytest

from liftmart.stats.panel import METHODS, analyse_panel
from liftmart.stats.panel.analysis import estimate_panel
from liftmart.stats.panel.estimators import Panel
from tests.stats.panel.markets import markets


def launch(values, group, method="sdid", start=50):
    return estimate_panel(Panel(values[:, group], np.delete(values, group, axis=1), start), method)


@pytest.mark.parametrize("method", METHODS)
def test_an_effect_and_a_change_of_unit_move_the_interval_and_nothing_else(method):
    values = markets(0)
    lifted = 1000 * values
    lifted[50:, [4, 5]] += 30_000
    plain, moved = launch(values, [4, 5], method), launch(lifted, [4, 5], method)
    assert moved.interval.low == pytest.approx(1000 * (plain.interval.low + 30))
    assert moved.interval.high == pytest.approx(1000 * (plain.interval.high + 30))
    assert moved.interval.p_value < 0.001 < plain.interval.p_value
    assert moved.lift[1] < 30 / values[50:, [4, 5]].mean() < moved.lift[2]


def test_the_running_total_ends_on_the_interval_and_its_band_never_narrows():
    estimate = launch(markets(1), [3])
    bands, interval = estimate.bands, estimate.interval
    ends = [bands["cumulative_low"][-1], bands["cumulative_high"][-1]]
    assert ends == pytest.approx([10 * interval.low, 10 * interval.high])
    assert (np.diff((bands["cumulative_high"] - bands["cumulative_low"])[50:]) > -1e-9).all()
    assert np.isnan(bands["cumulative_effect"][:50]).all()
    assert (bands["effect_low"] < bands["effect_high"]).all()


@pytest.mark.parametrize("method", METHODS)
def test_intervals_cover_for_a_region_far_noisier_than_its_controls(method):
    covered, pointwise, found = [], [], []
    for seed in range(50):
        estimate = launch(
            markets(seed, count=7, noise=np.r_[[0.01] * 3, 0.05, [0.01] * 3]), [3], method
        )
        covered.append(estimate.interval.p_value >= 0.05)
        pointwise.append((estimate.bands["effect_low"] * estimate.bands["effect_high"])[50:] < 0)
        found.append(estimate.interval.low + 0.2 * estimate.forecast.actual.mean() > 0)
    assert np.mean(covered) >= 0.9
    assert 0.92 < np.mean(pointwise) < 0.995
    assert np.mean(found) > 0.8


def test_a_boom_everywhere_is_no_effect_in_the_largest_markets():
    verdicts = 0
    for seed in range(20):
        values = markets(seed, spread=1, noise=0.005)
        values[50:] *= 1.3
        verdicts += launch(values, [7, 8, 9]).interval.p_value < 0.05
    assert verdicts <= 2


def test_only_the_synthetic_control_is_doubted_outside_the_controls_range():
    values = markets(2)
    found = analyse_panel(values[:, -1:] + 500, values[:, :-1], 50)
    assert found["sdid"].doubt is None
    assert "above the best one" in found["synthetic_control"].doubt
    assert launch(values, [5], "synthetic_control").doubt is None


def test_a_gap_in_level_is_doubted_though_it_is_under_the_noise_of_one_period():
    counts = np.random.default_rng(0).poisson([3, 4, 5, 6, 7, 8, 10], (700, 7)).astype(float)
    assert "above the best one" in launch(counts, [6], "synthetic_control", 532).doubt
    assert launch(counts, [3], "synthetic_control", 532).doubt is None


@pytest.mark.parametrize(
    ("values", "start", "cause"),
    [
        (markets(0, count=3), 50, "need 3 controls, and the study has 2"),
        (markets(0), 9, "need 10 usable periods, and the study has 9"),
        (np.zeros((60, 6)), 50, "constant or copies"),
        (np.tile(markets(0)[:, :1], 6), 50, "constant or copies"),
    ],
)
def test_there_is_no_interval_where_placebos_can_show_nothing(values, start, cause):
    for estimate in analyse_panel(values[:, :1], values[:, 1:], start).values():
        assert cause in estimate.obstacle
        assert math.isnan(estimate.interval.p_value)
        assert math.isfinite(estimate.effect)


def test_the_smallest_study_and_sparse_counts_have_finite_intervals():
    for seed in range(10):
        counts = np.random.default_rng(seed).poisson(0.7, (11, 4)).astype(float)
        for estimate in analyse_panel(counts[:, :1], counts[:, 1:], 10).values():
            assert estimate.obstacle or 0 < estimate.uncertainty.se < math.inf
