"""The demo's switchback: data centres take turns with two ways of routing, and one stalls less."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl

from liftmart.stats import schedules

_FIRST_LOGGED, _DAYS_BEFORE, _DAYS_RUN, _DAYS_AFTER = datetime(2026, 1, 26), 7, 14, 3
_STALLS_AN_HOUR = {"dublin": 9, "frankfurt": 14, "ohio": 20}
_SHARE_SAVED, _SECONDS_TO_DRAIN = 0.12, 600
TRUTH = f"In routing, the switchback, nearest saves {_SHARE_SAVED:.0%} of stalls."


def streams(seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Its rows of the ledger, and the log of stalls."""
    rng, first = np.random.default_rng(seed), 24 * _DAYS_BEFORE
    hours = np.arange(24 * (_DAYS_BEFORE + _DAYS_RUN + _DAYS_AFTER))
    starts = [_FIRST_LOGGED + timedelta(hours=first + n) for n in range(24 * _DAYS_RUN)]
    ledger, stalls = [], []
    for place, rate in _STALLS_AN_HOUR.items():
        arms = schedules.draw(np.array([0, 0, 1, 1]), len(starts), [24, 168], rng)
        evenings = np.exp(0.7 * np.cos(2 * np.pi * (hours - 21) / 24))
        seconds = 3600 * np.repeat(hours, rng.poisson(rate * evenings))
        seconds += rng.integers(3600, size=len(seconds))
        # Streams that began before a switch keep their route for a while.
        period = (seconds - _SECONDS_TO_DRAIN) // 3600 - first
        is_saved = np.isin(period, np.flatnonzero(arms)) & (rng.random(len(seconds)) < _SHARE_SAVED)
        times = np.datetime64(_FIRST_LOGGED, "ms") + seconds[~is_saved].astype("timedelta64[s]")
        stalls.append(pl.DataFrame({"data_centre": place, "occurred_at": times}))
        variants = np.where(arms, "nearest", "least_busy")
        own = {"experiment_id": "routing", "profile_id": place, "variant": variants}
        ledger.append(
            pl.DataFrame(own | {"assigned_at": pl.Series(starts, dtype=pl.Datetime("ms"))})
        )
    return pl.concat(ledger), pl.concat(stalls).sort("occurred_at", "data_centre")
