"""A made-up geo test: television adverts in three cities of eighteen."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from liftmart.example.parts import Part

_FIRST_WEEK = date(2024, 12, 30)
_WEEKS_BEFORE, _WEEKS_AFTER = 52, 7
_TREATED = ["Denver", "Portland", "Tampa"]
_CONTROLS = """
    Atlanta Austin Boston Charlotte Cleveland Dallas Detroit Houston Memphis Miami Omaha Phoenix
    Raleigh Seattle Tucson
""".split()  # noqa: SIM905
_LIFT = 0.08
_SETTINGS = f"""\
  tv_adverts:                     # a geo test: every other city is a control
    data: {{path: city_trials.csv}}
    time: week
    by: city
    value: trials
    response: [{", ".join(_TREATED)}]
    starts: {_FIRST_WEEK + timedelta(weeks=_WEEKS_BEFORE)}
    method: sdid
"""


def cities(seed: int) -> Part:
    """Free trials by week. Each city feels the national demand and the season in its own measure."""
    rng, weeks = np.random.default_rng(seed), np.arange(_WEEKS_BEFORE + _WEEKS_AFTER)
    names = _TREATED + _CONTROLS
    forces = np.array(
        [rng.normal(0, 0.03, len(weeks)).cumsum(), np.cos(weeks / 52 * 2 * np.pi) / 8]
    )
    demand = np.exp(rng.uniform(0.4, 1.6, (len(names), 2)) @ forces)
    expected = rng.uniform(1500, 4500, (len(names), 1)) * demand
    trials = rng.poisson(expected)
    added = rng.poisson(_LIFT * expected[: len(_TREATED), _WEEKS_BEFORE:])
    trials[: len(_TREATED), _WEEKS_BEFORE:] += added
    dates = [_FIRST_WEEK + timedelta(weeks=int(week)) for week in weeks]
    rows = pl.DataFrame({"week": dates} | dict(zip(names, trials, strict=True))).unpivot(
        index="week", variable_name="city", value_name="trials"
    )
    truth = f"tv_adverts truly added {added.mean():.0f} trials a week in each of its cities."
    return Part({"city_trials.csv": rows}, _SETTINGS, truth)
