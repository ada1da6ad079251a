import tracemalloc

import numpy as np
import polars as pl
import pytest

from benchmarks.gaps import (
    catch_rate,
    empty_days_catch_rate,
    false_stop_rate,
    fortnight,
    kind_of_event,
    part_false_stops,
    sudden_ends,
)
from benchmarks.simulated_logs import CLEAN, PARTS, TRENDS, by_date, draw, thin
from liftmart.stats.gaps import find_gaps


def bounds(counts, first_weekday=0, n_parts=0):
    return [(gap.start, gap.stop) for gap in find_gaps(counts, first_weekday, n_parts)]


@pytest.fixture
def steady():
    return np.random.default_rng(0).poisson(200, (42, 24)).astype(float)


@pytest.mark.slow
def test_at_most_one_clean_log_in_two_hundred_is_stopped():
    rates = {kind: false_stop_rate(kind, runs=100, seed=0) for kind in CLEAN}
    assert np.mean(list(rates.values())) <= 0.005
    assert max(rates.values()) <= 0.02, rates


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
    assert bounds(counts, first_weekday=2) == bounds(counts, first_weekday=2, n_parts=1) == []
    counts[200:202] = 0
    assert bounds(counts, first_weekday=2) == [(200, 202)]
    counts[200:205] = 0
    assert bounds(counts, first_weekday=2, n_parts=100) == [(200, 205)]


@pytest.mark.parametrize("trend", TRENDS)
@pytest.mark.parametrize("n_days", range(1, 6))
def test_empty_days_in_a_fortnight_are_caught(trend, n_days):
    assert empty_days_catch_rate(fortnight(trend), n_days, runs=20, seed=n_days) >= 0.9


@pytest.mark.parametrize("empty", [[2, 3, 4], [1], [1, 3, 9], [7, 8, 9, 10, 11]])
@pytest.mark.parametrize("levels", [(200, 800), (800, 200)])
@pytest.mark.parametrize("width", [1, 24])
def test_exactly_the_empty_days_of_a_short_log_are_found(empty, levels, width):
    rates = np.linspace(*levels, 13)[:, None] / width
    counts = np.random.default_rng(0).poisson(rates, (13, width)).astype(float)
    counts[empty] = 0
    middays = np.arange(13) * width + width // 2
    found = [any(start <= noon < stop for start, stop in bounds(counts)) for noon in middays]
    assert np.flatnonzero(found).tolist() == empty


def test_a_late_nightly_batch_is_no_gap_and_a_missing_one_is():
    counts = np.zeros((28, 24))
    counts[:, 2] = np.random.default_rng(0).poisson(5000, 28)
    counts[10] = np.roll(counts[10], 2)
    assert bounds(counts) == []
    counts[17] = 0
    [(start, stop)] = bounds(counts)
    assert 16 * 24 + 2 < start <= 17 * 24 + 2 < stop <= 18 * 24 + 2


@pytest.mark.parametrize("kind", PARTS)
def test_clean_parts_are_not_stopped(kind):
    assert part_false_stops(kind, n_parts=1, runs=60, seed=0) == 0


@pytest.mark.parametrize("n_days", [1, 5])
def test_a_lost_kind_of_event_is_caught_among_a_hundred(n_days):
    assert empty_days_catch_rate(kind_of_event(200), n_days, 30, seed=0, n_parts=100) >= 0.95


def test_more_parts_ask_for_more_evidence():
    counts = np.random.default_rng(0).poisson(1, (42, 24)).astype(float)
    counts[20] = 0
    assert len(bounds(counts, n_parts=1)) == 1
    assert bounds(counts, n_parts=100) == []


@pytest.mark.parametrize("absent", [slice(0, 24 * 12), slice(24 * 30, None)])
@pytest.mark.parametrize("strays", [0, 1])
def test_a_part_may_begin_or_end_where_a_whole_log_may_not(steady, absent, strays):
    steady.flat[absent] = 0
    steady.flat[[0, -1]] += strays
    assert bounds(steady) == [absent.indices(steady.size)[:2]]
    assert bounds(steady, n_parts=1) == []


def test_each_silence_of_a_part_is_found_to_the_hour(steady):
    silences = [(243, 246), (400, 470), (700, 800)]
    for start, stop in silences:
        steady.flat[start:stop] = 0
    assert bounds(steady, n_parts=100) == silences


@pytest.mark.parametrize("n_parts", [0, 3])
@pytest.mark.parametrize("shape", [(1, 1), (1, 24), (2, 24), (30, 1), (30, 24)])
@pytest.mark.parametrize("value", [0, 50, np.nan])
def test_a_log_with_nothing_to_compare_has_no_gap(shape, value, n_parts):
    assert bounds(np.full(shape, value), n_parts=n_parts) == []


@pytest.mark.parametrize("n_parts", [0, 3])
def test_memory_is_linear_in_the_days(n_parts):
    peaks = []
    for days in 500, 2000:
        counts, first_weekday = by_date(draw(np.random.default_rng(0), 500, days=days))
        tracemalloc.start()
        find_gaps(counts, first_weekday, n_parts)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 5 * peaks[0]


def test_a_kind_of_event_that_is_lost_for_good_is_found_and_one_that_goes_on_is_not():
    assert sudden_ends("ordinary", 100, seed=1, days_lost=5) > 70
    assert not sum(sudden_ends(kind, 200, seed=1) for kind in ("rare", "bursty", "weekday-only"))
