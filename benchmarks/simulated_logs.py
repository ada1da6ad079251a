"""Hourly counts of made-up logs, clean and broken, for measuring the gap detector."""

from collections.abc import Callable

import numpy as np

from liftmart.stats.moments import Array

Log = tuple[Array, int]  # counts by day and hour, and the first day's weekday

HOURS = np.arange(24)
EVENINGS = 0.08 + np.exp(-(((HOURS - 20.5 + 12) % 24 - 12) ** 2) / 32)
OFFICE_HOURS = ((HOURS >= 9) & (HOURS < 18)).astype(float)


def draw(
    rng: np.random.Generator,
    per_day: float,
    hours: Array = EVENINGS,
    weekend: float = 1.3,
    growth: float = 0.0,
    burst: float = 1.0,
    daily_noise: float = 0.05,
    days: int | None = None,
) -> Log:
    """Sessions of `burst` events on average, at a rate that wanders by the day and the hour."""
    days = days or int(rng.integers(21, 91))
    first_weekday = int(rng.integers(7))
    day = np.arange(days)
    level = per_day * (1 + growth) ** day * np.where((first_weekday + day) % 7 >= 5, weekend, 1)
    level *= rng.lognormal(0, daily_noise, days)
    rate = np.outer(level, hours / hours.sum()) * rng.lognormal(0, 0.1, (days, 24))
    sessions = rng.poisson(rate / burst)
    extra = rng.negative_binomial(np.maximum(sessions, 1), 1 / burst) * (sessions > 0)
    return (sessions + extra).astype(float), first_weekday


def nightly(rng: np.random.Generator) -> Log:
    """One batch a night, which now and then runs an hour or two late."""
    counts, first_weekday = draw(rng, 5000, hours=(HOURS == 2).astype(float))
    late = rng.choice(3, len(counts), p=[0.85, 0.1, 0.05])
    return np.array([np.roll(day, by) for day, by in zip(counts, late, strict=True)]), first_weekday


def campaigns(rng: np.random.Generator) -> Log:
    """Surges of up to five times the usual volume, for one to three days."""
    counts, first_weekday = busy(rng)
    for start in rng.integers(len(counts), size=len(counts) // 20):
        counts[start : start + rng.integers(1, 4)] *= rng.integers(2, 6)
    return counts, first_weekday


def cohort(rng: np.random.Generator) -> Log:
    """Only the experiment's own profiles, so that volume ramps up, holds, and runs down."""
    enrolment, window = int(rng.integers(10, 40)), int(rng.integers(7, 15))
    shape = np.convolve(np.ones(24 * enrolment), np.ones(24 * window + 1) / (24 * window))
    rate = np.concatenate([shape, np.zeros(24 * 7)]).reshape(-1, 24) * EVENINGS * 200
    return rng.poisson(rate).astype(float), int(rng.integers(7))


def date_only(rng: np.random.Generator) -> Log:
    counts, first_weekday = draw(rng, 10 ** rng.uniform(0, 4), daily_noise=0.1)
    return counts.sum(axis=1, keepdims=True), first_weekday


def busy(rng: np.random.Generator) -> Log:
    return draw(rng, 20_000)


CLEAN: dict[str, Callable[[np.random.Generator], Log]] = {
    "dense": lambda rng: draw(rng, 10 ** rng.uniform(3, 6), daily_noise=rng.uniform(0.02, 0.2)),
    "sparse": lambda rng: draw(rng, 10 ** rng.uniform(-0.7, 1.7), days=int(rng.integers(30, 200))),
    "bursty": lambda rng: draw(rng, 10 ** rng.uniform(0.5, 4), burst=rng.uniform(3, 20)),
    "nightly batch": nightly,
    "weekday-only": lambda rng: draw(rng, 10 ** rng.uniform(1, 4), OFFICE_HOURS, weekend=0),
    "growing": lambda rng: draw(rng, 10 ** rng.uniform(0, 3), growth=rng.uniform(0.01, 0.1)),
    "shrinking": lambda rng: draw(rng, 10 ** rng.uniform(3, 5), growth=-rng.uniform(0.01, 0.1)),
    "short": lambda rng: draw(rng, 5000, weekend=rng.uniform(0, 2), days=int(rng.integers(3, 21))),
    "campaigns": campaigns,
    "one cohort": cohort,
    "date-only": date_only,
}


def thin(rng: np.random.Generator, counts: Array, start: float, hours: float, kept: float) -> Array:
    """Drops events from hour `start`, which need not be whole, keeping the share `kept`."""
    slots = np.arange(counts.size)
    overlap = np.clip(np.minimum(slots + 1, start + hours) - np.maximum(slots, start), 0, 1)
    survivors = rng.binomial(counts.ravel().astype(int), 1 - overlap * (1 - kept))
    return survivors.reshape(counts.shape).astype(float)


# Hours, and the share of events kept.
FAULTS = {
    "3-hour silence": (3, 0.0),
    "day at half volume": (24, 0.5),
    "3 days at half volume": (72, 0.5),
    "10-day silence": (240, 0.0),
}
