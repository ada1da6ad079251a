"""Makes up the demo's data, and works out its true effects.

Each profile plays titles as a Poisson process. From assignment on, a variant multiplies the
rate of plays and their length, so each metric's expected value has a closed form.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from liftmart.stats.moments import Array

_START = datetime(2026, 1, 1)
_DAYS = 49
_PROFILES_EACH = 24_000
_ENROLMENT_DAYS = 10, 31
_OUTAGE_DAYS = 12 + 15 / 24, 12 + 21 / 24
_MINUTES_PER_PLAY = 24
_ANIME_SHARE = 0.3

# Each variant's share of profiles, and its factors on the rate and on the length of plays.
_VARIANTS: dict[str, dict[str, tuple[float, float, float]]] = {
    "new_recommender": {"old": (0.5, 1, 1), "new": (0.5, 1.10, 1)},
    "autoplay": {"off": (0.5, 1, 1), "next_episode": (0.25, 1, 1.15), "previews": (0.25, 1, 1)},
}


@dataclass(frozen=True)
class Service:
    ledger: pl.DataFrame
    profiles: pl.DataFrame
    views: pl.DataFrame
    true_effects: pl.DataFrame


def simulate(seed: int) -> Service:
    rng = np.random.default_rng(seed)
    n = _PROFILES_EACH * len(_VARIANTS)
    is_premium = rng.random(n) < 0.3
    weekly_plays = rng.gamma(0.9, 2.2, n) * np.where(is_premium, 1.6, 1)
    profiles = pl.DataFrame(
        {
            "profile_id": [f"P{number:05}" for number in range(n)],
            "plan": np.where(is_premium, "premium", "basic"),
            "tenure_days": rng.poisson(200 + 30 * weekly_plays),
            "is_staff": rng.random(n) < 0.005,
        }
    )
    arms = pl.DataFrame(
        [
            (name, variant, *rest)
            for name, arms in _VARIANTS.items()
            for variant, rest in arms.items()
        ],
        {"experiment_id": str, "variant": str, "share": float, "rate": float, "length": float},
        orient="row",
    )
    assigned = arms[rng.choice(arms.height, n, p=arms["share"] / len(_VARIANTS))]
    assigned_day = rng.uniform(*_ENROLMENT_DAYS, n)
    ledger = assigned.select(
        "experiment_id", profiles["profile_id"], "variant", assigned_at=_times(assigned_day)
    )
    views = _views(rng, weekly_plays, assigned, assigned_day, profiles["profile_id"])
    truth = pl.DataFrame(
        _true_effects(weekly_plays),
        ["experiment_id", "variant", "metric", "true_effect"],
        orient="row",
    )
    return Service(ledger.sort("assigned_at", "profile_id"), profiles, views, truth)


def _times(days: Array) -> pl.Series:
    return pl.Series(np.datetime64(_START, "ms") + (days * 86400).astype("timedelta64[s]"))


def _views(
    rng: np.random.Generator,
    weekly_plays: Array,
    arms: pl.DataFrame,
    assigned_day: Array,
    ids: pl.Series,
) -> pl.DataFrame:
    """Draws plays at twice each rate, and keeps the share that the variant calls for."""
    who = np.repeat(np.arange(len(ids)), rng.poisson(2 * weekly_plays * _DAYS / 7))
    evenings = (rng.vonmises(0, 0.9, len(who)) / (2 * np.pi) + 20 / 24) % 1
    day = rng.integers(_DAYS, size=len(who)) + evenings
    is_treated = day >= assigned_day[who]
    rate, length = (np.where(is_treated, arms[c].to_numpy()[who], 1) for c in ("rate", "length"))
    is_logged = (day < _OUTAGE_DAYS[0]) | (day >= _OUTAGE_DAYS[1])
    views = pl.DataFrame(
        {
            "profile_id": ids.gather(who),
            "occurred_at": _times(day),
            "platform": rng.choice(["tv", "phone", "web"], len(who), p=[0.5, 0.35, 0.15]),
            "genre": np.where(rng.random(len(who)) < _ANIME_SHARE, "anime", "drama"),
            "minutes": (rng.gamma(2, _MINUTES_PER_PLAY / 2, len(who)) * length).round(1),
        }
    )
    kept = views.filter(is_logged & (rng.random(len(who)) < rate / 2))
    return kept.sort("occurred_at", "profile_id", "minutes").with_row_index("event_id")


def _true_effects(weekly_plays: Array) -> Iterator[tuple[str, str, str, float]]:
    def expected(rate: float, length: float) -> dict[str, Array]:
        plays = weekly_plays * rate
        return {
            "viewed": 1 - np.exp(-plays),
            "plays": plays,
            "minutes": plays * _MINUTES_PER_PLAY * length,
            "anime_plays": plays * _ANIME_SHARE,
        }

    untreated = expected(1, 1)
    for name, arms in _VARIANTS.items():
        for variant, (_, rate, length) in list(arms.items())[1:]:
            for metric, values in expected(rate, length).items():
                yield name, variant, metric, float((values - untreated[metric]).mean())
