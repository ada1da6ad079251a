"""A made-up campaign that reached everyone in one region, beside three that it left alone."""

from datetime import date, timedelta

import numpy as np
import polars as pl

from liftmart.example.cities import cities
from liftmart.example.parts import Part

_FIRST_DAY = date(2025, 6, 2)
_DAYS_BEFORE, _DAYS_AFTER = 231, 28
_SIZES = {"east": 600, "west": 800, "north": 450, "south": 550}
_LIFT = 0.12
_SETTINGS = """\
impacts:
  east_campaign:                  # it reached the whole region, so the others stand in for a control
    data: {path: signups.csv}
    time: date
    by: region
    value: signups
    response: east
    controls: [west, north, south]
    starts: 2026-01-19
    seasons: [7]
"""


def launch(seed: int) -> Part:
    """Both impact studies, which share a section of the config."""
    east, tv = east_campaign(seed), cities(seed)
    return Part(east.files | tv.files, east.settings + tv.settings, f"{east.truth} {tv.truth}")


def east_campaign(seed: int) -> Part:
    """Sign-ups by day and region, which share a drifting demand and busier weekends."""
    rng, days = np.random.default_rng(seed), np.arange(_DAYS_BEFORE + _DAYS_AFTER)
    demand = np.exp(rng.normal(0, 0.02, len(days)).cumsum()) * np.where(days % 7 >= 5, 1.3, 1)
    signups = {region: rng.poisson(size * demand) for region, size in _SIZES.items()}
    added = rng.poisson(_LIFT * _SIZES["east"] * demand[_DAYS_BEFORE:])
    signups["east"][_DAYS_BEFORE:] += added
    dates = [_FIRST_DAY + timedelta(days=int(day)) for day in days]
    truth = f"east_campaign truly added {added.mean():.0f} sign-ups a day."
    rows = pl.DataFrame({"date": dates} | signups).unpivot(
        index="date", variable_name="region", value_name="signups"
    )
    return Part({"signups.csv": rows}, _SETTINGS, truth)
