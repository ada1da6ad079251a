"""Whether a log's clock is the ledger's. People act as they are assigned, which gives it away."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from liftmart.config import Config
from liftmart.warehouse import Row

_REACH = 60  # quarters of an hour, either way
_MIN_PILE = 20


def clock_counts(config: Config, lags: pl.DataFrame) -> Iterator[Row]:
    """A row for the guard's rules for each experiment and log that has times of day."""
    keys = "experiment_id", "log_name"
    for (name, log), rows in lags.sort(keys).group_by(keys, maintain_order=True):
        is_stated = config.sources["ledger"].timezone and config.logs[str(log)].timezone
        if log in config.logs_of(str(name)) and not is_stated:
            hours = hours_off(rows)
            yield {
                "experiment_id": name,
                "subject": f"logs.{log}",
                "stops": {f"experiments.{name}": f"logs.{log}"},
                "hours_off": hours,
                "is_behind": int(hours < 0),
                "is_ahead": int(hours > 0),
                "zone": config.timezone,
            }


def hours_off(lags: pl.DataFrame) -> float:
    """How long after assignment events pile up, if that is as far as two time zones lie apart."""
    lags = lags.filter(pl.col("quarter_hours").abs() <= _REACH)
    counts, spread = np.zeros((2, 2 * _REACH + 1))
    counts[lags["quarter_hours"] + _REACH] = lags["n_profiles"]
    spread[lags["quarter_hours"] + _REACH] = lags["n_hours_of_day"]
    usual = float(np.median(counts))
    surplus, noise = counts - usual, math.sqrt(usual + 1)
    peak = int(surplus.argmax())
    offset = peak - _REACH
    # Everyone who is assigned at one hour of the day shares that day's rhythm, which piles up too.
    if not 4 <= abs(offset) <= _REACH - 4 or offset % 2 or spread[peak] < 4:
        return 0.0
    is_pile = surplus[peak] >= max(_MIN_PILE, 2 * usual, 8 * noise)
    is_alone = max(surplus[[peak - 4, peak + 4]]) < surplus[peak] / 2
    is_quiet_at_once = surplus[_REACH] < surplus[peak] / 4
    # A message sent an hour after someone left piles up too, but with nothing after the pile.
    goes_on = surplus[peak + 1] >= (surplus[peak - 1] - surplus[peak] / 3) / 2 - 3 * noise
    return offset / 4 if is_pile and is_alone and is_quiet_at_once and goes_on else 0.0
