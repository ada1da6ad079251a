"""Draws a switchback's schedule, and tests whether one looks drawn.

A schedule has a row for each place and a column for each period. It holds arms, or -1 for none.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import special

Schedule = NDArray[np.int64]


def draw(
    tickets: Schedule, n_periods: int, cycles: Iterable[int], rng: np.random.Generator
) -> Schedule:
    """One place's arms. `tickets` hold the arms in their shares, twice over and sorted.

    Each block of periods is a shuffle of the tickets. The next days or weeks then take turns, so
    that each hour has every arm in its share. `cycles` are their lengths, in periods.
    """
    n_turns = len(tickets) // 2
    cycle = max((own for own in cycles if len(tickets) <= own <= n_periods / n_turns), default=0)
    length, n_turns = (cycle, n_turns) if cycle else (n_periods, 1)
    n_rounds, n_blocks = math.ceil(n_periods / length / n_turns), math.ceil(length / len(tickets))
    drawn = rng.random((n_rounds, n_blocks, len(tickets))).argsort().reshape(n_rounds, 1, -1)
    turns = 2 * np.arange(n_turns)[:, None]
    arms: Schedule = tickets[(drawn[..., :length] + turns) % len(tickets)]
    return arms.ravel()[:n_periods]


def places_per_draw(schedule: Schedule) -> float:
    """How many places switch as one: 1 if each has a draw of its own, and all of them if they share it."""
    is_on = schedule >= 0
    together = apart = 0.0
    for arm in np.unique(schedule[is_on]):
        deviations = ((schedule == arm) - (schedule == arm).sum() / is_on.sum()) * is_on
        together += (deviations.sum(axis=0) ** 2).sum()
        apart += (deviations**2).sum()
    ratio = together / apart if apart else 1.0
    # Separate draws give a ratio about 1, with this error.
    return float(ratio) if ratio > 1 + 3 * math.sqrt(2 / max(is_on.any(axis=0).sum(), 1)) else 1.0


@dataclass(frozen=True)
class Pattern:
    """How often a period has the arm of the one `lag` periods before."""

    lag: int
    agreement: float
    chance: float
    p_value: float
    coin_p_value: float  # against coin flips, where it never fails. Otherwise NaN


def strongest_pattern(schedule: Schedule, lags: list[int], cycles: set[int]) -> Pattern | None:
    """Of those that balancing would not explain. None if no periods lie that far apart.

    Shuffled blocks make neighbours differ more than coin flips would, and pairs do so most: they
    leave half of chance's agreement. They never make neighbours alike. Days or weeks that take
    turns may always differ, so the lags in `cycles` are tested only for likeness.
    """
    shares = np.bincount(schedule[schedule >= 0]) / max((schedule >= 0).sum(), 1)
    chance, n_tied, found = float(shares @ shares), places_per_draw(schedule), []
    for lag in (lag for lag in lags if lag < schedule.shape[1] and chance < 1):
        earlier, later = schedule[:, :-lag], schedule[:, lag:]
        is_pair = (earlier >= 0) & (later >= 0)
        if not (n := round(is_pair.sum() / n_tied)):
            continue
        agreement = float((earlier == later)[is_pair].mean())
        n_alike = round(n * agreement)
        most = chance if lag == 1 else (1 + chance) / 2
        least = 0 if lag in cycles else max(chance - (1 - chance) / 2, 0)
        p = 2 * min(special.bdtr(n_alike, n, least), special.bdtrc(n_alike - 1, n, most))
        coin = (1 - chance) ** n if lag == 1 and not agreement else math.nan
        # Neighbours take half of the level, and the other lags share the rest.
        n_tests = 2 if lag == 1 else 2 * len(lags)
        found.append(Pattern(lag, agreement, chance, min(float(p) * n_tests, 1), coin))
    return min(found, key=lambda own: (own.p_value, own.lag), default=None)
