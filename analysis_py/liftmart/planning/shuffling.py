"""Which variant each unit gets. The same salt always gives the same draw."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from fractions import Fraction

import numpy as np
import polars as pl

from liftmart.config.metrics import DAY
from liftmart.config.switchbacks import Switchback
from liftmart.stats import schedules


def draw_variants(
    fresh: pl.DataFrame,
    earlier: pl.DataFrame,
    unit: str,
    variant: str,
    strata: list[str],
    weights: dict[str, float],
    salt: str,
) -> list[str]:
    """By the unit's hash or, within strata, by its place in a shuffled block."""

    def uniform(*parts: object) -> float:
        return _hashed(salt, *parts) / 2**48

    known = dict(earlier.select(unit, variant).rows())
    filled = Counter(row[1:] for row in earlier.select(unit, *strata).unique().rows())
    tickets = block(weights) if strata else []
    names = sorted(weights)
    shares = [weights[name] / sum(weights.values()) for name in names]
    variants = []
    for key, *values in fresh.select(unit, *strata).rows():
        if key not in known and strata:
            number, place = divmod(filled[tuple(values)], len(tickets))
            filled[tuple(values)] += 1
            known[key] = _shuffled(tickets, uniform, values, number)[place]
        elif key not in known:
            point = uniform(key)
            known[key] = names[sum(point >= sum(shares[:end]) for end in range(1, len(names)))]
        variants.append(known[key])
    return variants


def period_starts(
    design: Switchback, opens: datetime, ends: datetime, zone: tzinfo
) -> list[datetime]:
    """Periods of whole days follow the calendar, whatever the clocks do."""
    first = opens.astimezone(UTC if design.period % DAY else zone)
    starts = (first + n * design.period for n in range((ends - opens) // design.period + 2))
    return [start.astimezone(UTC) for start in starts if start < ends]


def draw_schedule(
    design: Switchback, place: str, n_periods: int, weights: dict[str, float], salt: str
) -> list[str]:
    """The variant of each of a place's periods."""
    tickets, rng = block(weights), np.random.default_rng(_hashed(salt, place))
    return [
        tickets[n] for n in schedules.draw(np.arange(len(tickets)), n_periods, design.cycles, rng)
    ]


def block(weights: dict[str, float]) -> list[str]:
    """The smallest list that holds the variants in their planned shares, twice over."""
    ratios = {
        v: Fraction(weight / min(weights.values())).limit_denominator(50)
        for v, weight in weights.items()
    }
    scale = 2 * math.lcm(*(ratio.denominator for ratio in ratios.values()))
    return [variant for variant in sorted(ratios) for _ in range(int(ratios[variant] * scale))]


def _shuffled(tickets: list[str], uniform: Callable[..., float], *label: object) -> list[str]:
    return [
        tickets[place] for place in sorted(range(len(tickets)), key=lambda p: uniform(*label, p))
    ]


def _hashed(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:6])
