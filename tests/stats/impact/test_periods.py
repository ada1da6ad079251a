import numpy as np
import pandas as pd
import pytest

from liftmart.stats.impact.periods import NoGridError, date_grid, number_grid


def days(dates):
    return np.array(dates, dtype="datetime64[D]").astype(np.int64)


@pytest.mark.parametrize(
    "step", ["D", "2D", "B", "W", "2W", "4W", "MS", "ME", "BME", "QS", "QE", "YS", "YE"]
)
def test_a_missing_period_keeps_its_place(step):
    every = days(pd.date_range("1968-11-04", periods=60, freq=step))
    kept = np.delete(np.arange(60), [3, 4, 17, 40])
    grid = date_grid(every[kept], 100)
    assert list(grid.positions) == list(kept)
    assert ((grid.labels <= every) & (every < grid.ends)).all()


def test_a_week_of_working_days_has_five_and_skips_a_weekend_holiday():
    grid = date_grid(days(pd.date_range("2026-01-05", periods=30, freq="B")), 100)
    assert [grid.season(length) for length in (7, 5, 21)] == [5, 5, 21]
    assert list(np.flatnonzero(grid.holds(days(["2026-01-10", "2026-01-12"])))) == [5]


def test_a_weekly_value_may_be_moved_by_a_holiday():
    weeks = days(pd.date_range("2026-01-05", periods=20, freq="W-MON"))
    weeks[[4, 9]] += [1, -3]
    assert list(date_grid(weeks, 100).labels) == list(weeks)


@pytest.mark.parametrize(
    ("times", "positions"),
    [
        ([-2, -1, 2], [0, 1, 4]),
        ([1990, 1995, 2005], [0, 1, 3]),
        ([202611, 202612, 202702], [0, 1, 3]),
        ([7], [0]),
    ],
)
def test_whole_numbers_step_by_what_divides_them(times, positions):
    grid = number_grid(np.array(times), 100)
    assert list(grid.positions) == positions
    assert list(grid.labels[positions]) == times


@pytest.mark.parametrize(
    ("find", "times", "cause"),
    [
        (number_grid, [1, 2, 10**12], "over the limit"),
        (number_grid, [202651, 202652, 202701], "years and weeks"),
        (date_grid, [0, 14, 31, 45, 59, 73, 90, 104, 120], "unevenly spaced"),
        (date_grid, [0, 4, 9, 10, 15, 19], "unevenly spaced"),
    ],
)
def test_times_on_no_grid_are_refused(find, times, cause):
    with pytest.raises(NoGridError, match=cause):
        find(np.array(times), 100)
