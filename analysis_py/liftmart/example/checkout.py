"""The demo's running experiment: it is three days old, and its variant has broken the checkout."""

from datetime import datetime

import numpy as np
import polars as pl

AS_OF = datetime(2026, 2, 19)
_N_PROFILES, _DAYS_RUNNING, _DAYS_LOGGED = 6000, 3, 21
_RENTALS_A_DAY, _SHARE_LOST = 0.12, 0.6
TRUTH = f"one_click began {_DAYS_RUNNING} days ago, and its new checkout loses {_SHARE_LOST:.0%} of rentals."


def checkout(ids: pl.Series, seed: int) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Its rows of the ledger, and the log of rentals."""
    rng = np.random.default_rng(seed)
    is_new, days_in = rng.random(_N_PROFILES) < 0.5, rng.uniform(0, _DAYS_RUNNING, _N_PROFILES)
    who = np.repeat(np.arange(_N_PROFILES), rng.poisson(_RENTALS_A_DAY * _DAYS_LOGGED, _N_PROFILES))
    days_ago = rng.uniform(0, _DAYS_LOGGED, len(who))
    is_lost = is_new[who] & (days_ago < days_in[who]) & (rng.random(len(who)) < _SHARE_LOST)

    def times(days: np.ndarray) -> pl.Series:
        return pl.Series(np.datetime64(AS_OF, "ms") - (days * 86400).astype("timedelta64[s]"))

    ledger = pl.select(
        experiment_id=pl.lit("one_click"),
        profile_id=ids[:_N_PROFILES],
        variant=pl.Series(np.where(is_new, "new", "old")),
        assigned_at=times(days_in),
    )
    rentals = pl.DataFrame({"profile_id": ids.gather(who), "occurred_at": times(days_ago)})
    return ledger.sort("assigned_at", "profile_id"), rentals.filter(~is_lost).sort(
        "occurred_at", "profile_id"
    )
