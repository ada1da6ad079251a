"""A made-up viewer survey, which the satisfied and the long-standing are likelier to answer."""

import numpy as np
import polars as pl
from scipy import special


def survey(profiles: pl.DataFrame, seed: int) -> tuple[pl.DataFrame, float]:
    """The answers, and the mean satisfaction of all profiles."""
    rng = np.random.default_rng(seed)
    loyalty = (
        np.log(profiles["tenure_days"].to_numpy())
        + 0.2 * (profiles["plan"] == "premium").to_numpy()
    )
    loyalty = (loyalty - loyalty.mean()) / loyalty.std()
    liking = 0.7 * loyalty + rng.normal(0, np.sqrt(1 - 0.7**2), len(loyalty))
    satisfaction = (60 + 12 * liking).round()
    has_answered = rng.random(len(loyalty)) < special.expit(-2.5 + 0.25 * (loyalty + liking))
    answers = profiles.select("profile_id", "plan", "tenure_days", satisfaction=satisfaction)
    return answers.filter(has_answered), float(satisfaction.mean())
