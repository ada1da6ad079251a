import numpy as np
import polars as pl
import pytest

from benchmarks.gaps import catch_rate, false_stop_rate
from benchmarks.simulated_logs import CLEAN, draw, thin
from liftmart.guards.gaps import find_gaps


def bounds(counts, first_weekday=0):
    return [(gap.start, gap.stop) for gap in find_gaps(counts, first_weekday)]


@pytest.fixture
def steady():
    return np.random.default_rng(0).poisson(200, (42, 24)).astype(float)


@pytest.mark.parametrize("kind", CLEAN)
def test_at_most_one_clean_log_in_a_hundred_is_stopped(kind):
    assert false_stop_rate(kind, runs=100, seed=0) <= 0.01


@pytest.mark.parametrize(
    ("fault", "rate"),
    [("3-hour silence", 0.98), ("day at half volume", 0.9), ("10-day silence", 1)],
)
def test_faults_in_a_busy_log_are_caught(fault, rate):
    assert catch_rate(fault, runs=60, seed=0) >= rate


def test_each_of_several_gaps_is_found_to_the_hour(steady):
    rng = np.random.default_rng(0)
    for start, hours, kept in (243, 3, 0), (300, 24, 0.5), (700, 100, 0):
        steady = thin(rng, steady, start, hours, kept)
    assert bounds(steady) == [(243, 246), (300, 324), (700, 800)]


@pytest.mark.parametrize("quiet", [slice(0, 24 * 12), slice(24 * 30, None)])
def test_the_stretch_between_the_body_and_a_stray_event_is_a_gap(steady, quiet):
    steady.flat[quiet] = 0
    steady.flat[[0, -1]] += 1
    assert bounds(steady) == [quiet.indices(steady.size)[:2]]


def test_volume_that_halves_and_stays_low_is_a_gap(steady):
    assert bounds(thin(np.random.default_rng(0), steady, 24 * 34, 1e4, 0.5)) == [
        (24 * 34, steady.size)
    ]


def test_a_long_silence_in_a_sparse_log_is_a_gap():
    counts, first_weekday = draw(np.random.default_rng(0), per_day=3, days=200)
    counts[100:130] = 0
    [(start, stop)] = bounds(counts, first_weekday)
    assert (start / 24, stop / 24) == pytest.approx((100, 130), abs=2)


def test_a_weekly_maintenance_window_is_pattern_and_a_declared_stretch_is_passed_over(steady):
    steady[6::7, 2:6] = 0
    steady[10, 3:9] = np.nan
    assert bounds(steady) == []


def test_a_real_purchase_log_has_no_gap_until_one_is_cut_into_it(real_data):
    purchases = pl.read_csv(real_data / "cdnow_purchases.csv").group_by("date").len().sort("date")
    counts = purchases["len"].to_numpy().astype(float)[:, None]
    assert bounds(counts, first_weekday=2) == []
    counts[200:202] = 0
    assert bounds(counts, first_weekday=2) == [(200, 202)]
