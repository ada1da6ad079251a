"""Series of hours, with a daily and a weekly cycle."""

import numpy as np
import pytest

from liftmart.stats.impact.bsts import placebo_forecasts
from liftmart.stats.impact.did import did_forecast
from liftmart.stats.impact.model import Model, Series
from liftmart.stats.impact.periods import hour_grid
from liftmart.stats.impact.placebos import in_time

HOURLY = Model(seasons=(24, 168), cycles=(24, 168))
HOURS = np.arange(5 * 168)
# A rush at 08:00 on working days, and at 14:00 at weekends.
SHAPE = 10 + 100 * (np.where(HOURS % 168 < 120, 8, 14) == HOURS % 24)
NOISE = np.random.default_rng(0).normal(size=(len(HOURS), 2))
SERIES = Series(SHAPE + NOISE[:, 0], 50 + NOISE[:, 1:], np.empty((len(HOURS), 0)), 800)


def test_the_forecast_of_a_saturday_has_a_saturdays_shape():
    (forecast,) = placebo_forecasts([SERIES.launched(792, 816)], HOURLY, np.random.default_rng(0))
    np.testing.assert_allclose(forecast.predicted, SHAPE[792:816], atol=2)


def test_placebos_begin_at_the_launchs_hour_of_the_day():
    placebos = in_time(
        SERIES.launched(800, 806), HOURLY, lambda own: [did_forecast(s, HOURLY) for s in own]
    )
    assert len(placebos) > 10
    assert {placebo.start % 24 for placebo in placebos} == {800 % 24}


@pytest.mark.parametrize(("hours", "length"), [(range(9, 17), 1), (range(0, 24, 3), 3)])
def test_a_day_has_only_the_hours_that_occur(hours, length):
    times = np.delete(HOURS[np.isin(HOURS % 24, hours)], 20)
    grid = hour_grid(times, 5000)
    assert (len(grid.labels), grid.season(24), grid.season(168)) == (35 * 8, 8, 56)
    assert set(grid.ends - grid.labels) == {length}
    assert grid.opens_after(7) == 24 + hours[0]
