"""Hourly counts of made-up logs, clean and broken, for measuring the gap detector."""

from collections.abc import Callable
from typing import Any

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


def cohort(rng: np.random.Generator, enrolment: int, window: int, scale: float = 200) -> Log:
    """Only the experiment's own profiles, so that volume ramps up, holds, and runs down."""
    shape = np.convolve(np.ones(24 * enrolment), np.ones(24 * window + 1) / (24 * window))
    rate = np.concatenate([shape, np.zeros(24 * 7)]).reshape(-1, 24) * EVENINGS * scale
    return rng.poisson(rate).astype(float), int(rng.integers(7))


def date_only(rng: np.random.Generator) -> Log:
    counts, first_weekday = draw(rng, 10 ** rng.uniform(0, 4), daily_noise=0.1)
    return counts.sum(axis=1, keepdims=True), first_weekday


def busy(rng: np.random.Generator) -> Log:
    return draw(rng, 20_000)


def brief(
    rng: np.random.Generator,
    per_day: float | None = None,
    days: int | None = None,
    change: float | None = None,
    **traits: Any,
) -> Log:
    """By default 8 to 21 days that rise or fall up to sixfold. The first hour is unknown."""
    days = days or int(rng.integers(8, 22))
    growth = (change or 6 ** rng.uniform(-1, 1)) ** (1 / days) - 1
    per_day = per_day or 10 ** rng.uniform(1.3, 4)
    traits = {"weekend": rng.uniform(0.5, 1.5), "daily_noise": rng.uniform(0.02, 0.15)} | traits
    first_day = per_day / (1 + growth) ** (days / 2)
    counts, first_weekday = draw(rng, first_day, growth=growth, days=days, **traits)
    counts[0, 0] = np.nan
    return counts, first_weekday


def brief_cohort(rng: np.random.Generator) -> Log:
    return cohort(rng, int(rng.integers(3, 8)), int(rng.integers(3, 8)), 10 ** rng.uniform(0.5, 3))


def by_date(log: Log) -> Log:
    return np.nansum(log[0], axis=1, keepdims=True), log[1]


def maybe_by_date(rng: np.random.Generator, log: Log) -> Log:
    return by_date(log) if rng.random() < 0.5 else log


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
    "one cohort": lambda rng: cohort(rng, int(rng.integers(10, 40)), int(rng.integers(7, 15))),
    "date-only": date_only,
    "brief": lambda rng: maybe_by_date(rng, brief(rng)),
    "brief and sparse": lambda rng: maybe_by_date(rng, brief(rng, 10 ** rng.uniform(-0.3, 1.3))),
    "brief and bursty": lambda rng: maybe_by_date(
        rng, brief(rng, 10 ** rng.uniform(1, 3), burst=rng.uniform(3, 20))
    ),
    "brief and weekday-only": lambda rng: maybe_by_date(
        rng, brief(rng, hours=OFFICE_HOURS, weekend=0)
    ),
    "brief cohort": lambda rng: maybe_by_date(rng, brief_cohort(rng)),
    "under a week": lambda rng: maybe_by_date(
        rng,
        draw(
            rng,
            10 ** rng.uniform(0, 4),
            weekend=rng.uniform(0, 2),
            burst=rng.uniform(1, 5),
            days=int(rng.integers(3, 8)),
        ),
    ),
}


def promotion(rng: np.random.Generator, days: int) -> Log:
    """Two to ten times the usual volume, once or twice, for up to two weeks."""
    counts, first_weekday = ordinary(rng, days)
    surge = np.ones((days, 1))
    for start in rng.integers(days, size=rng.integers(1, 3)):
        surge[start : start + rng.integers(1, 15)] = rng.uniform(2, 10)
    return counts + rng.poisson(counts.mean(axis=0) * (surge - 1)), first_weekday


def launch(rng: np.random.Generator, days: int) -> Log:
    """Begins at any hour, at once or over some days, and may follow a few test events."""
    counts, first_weekday = ordinary(rng, days)
    hours_since = np.arange(counts.size).reshape(counts.shape) - rng.integers(counts.size)
    share = np.clip(hours_since / rng.choice([1, 72, 240]), 0, 1)
    tests = rng.poisson(rng.choice([0, 3]) / counts.size, counts.shape)
    return (rng.binomial(counts.astype(int), share) + tests).astype(float), first_weekday


def retirement(rng: np.random.Generator, days: int) -> Log:
    """Ends at any hour, at once or over some days, and old clients may go on sending a little."""
    counts, first_weekday = ordinary(rng, days)
    hours_left = rng.integers(counts.size) - np.arange(counts.size).reshape(counts.shape)
    share = np.clip(hours_left / rng.choice([1, 72, 240]), rng.choice([0, 0, 0.001, 0.03]), 1)
    return rng.binomial(counts.astype(int), share).astype(float), first_weekday


def incidents(rng: np.random.Generator, days: int) -> Log:
    """A trickle of errors, and storms of them that last for hours."""
    rate = np.full(24 * days, 10 ** rng.uniform(-2, 1))
    for start in rng.integers(rate.size, size=rng.poisson(days * 10 ** rng.uniform(-1, 0.7))):
        rate[start : start + rng.integers(1, 9)] += rng.lognormal(3, 1)
    return rng.poisson(rate).reshape(days, 24).astype(float), int(rng.integers(7))


def ordinary(rng: np.random.Generator, days: int) -> Log:
    return draw(rng, 10 ** rng.uniform(1, 4), daily_noise=rng.uniform(0.02, 0.15), days=days)


# What one kind of event, or one platform, may look like in a clean log of so many days.
PARTS: dict[str, Callable[[np.random.Generator, int], Log]] = {
    "ordinary": ordinary,
    "rare": lambda rng, days: draw(rng, 10 ** rng.uniform(-1, 1), days=days),
    "bursty": lambda rng, days: draw(
        rng, 10 ** rng.uniform(0.5, 3.5), burst=rng.uniform(3, 30), days=days
    ),
    "incidents": incidents,
    "noisy": lambda rng, days: draw(
        rng, 10 ** rng.uniform(1, 4), daily_noise=rng.uniform(0.15, 0.6), days=days
    ),
    "promotion": promotion,
    "launch": launch,
    "retirement": retirement,
    "weekday-only": lambda rng, days: draw(
        rng, 10 ** rng.uniform(1, 3), OFFICE_HOURS, weekend=0, days=days
    ),
}


def any_part(rng: np.random.Generator, kind: str) -> Log:
    """10 to 120 days, with as many under five weeks as over. One in five has only dates."""
    log = PARTS[kind](rng, int(10 * 12 ** rng.random()))
    return by_date(log) if rng.random() < 0.2 else log


def thin(rng: np.random.Generator, counts: Array, start: float, hours: float, kept: float) -> Array:
    """Drops events from hour `start`, which need not be whole, keeping the share `kept`."""
    slots = np.arange(counts.size)
    overlap = np.clip(np.minimum(slots + 1, start + hours) - np.maximum(slots, start), 0, 1)
    survivors = rng.binomial(np.nan_to_num(counts).ravel().astype(int), 1 - overlap * (1 - kept))
    return np.where(np.isnan(counts), np.nan, survivors.reshape(counts.shape))


# Hours, and the share of events kept.
FAULTS = {
    "3-hour silence": (3, 0.0),
    "day at half volume": (24, 0.5),
    "3 days at half volume": (72, 0.5),
    "10-day silence": (240, 0.0),
}

# The volume at a log's end, as a multiple of that at its start.
TRENDS = {"rising": 4.0, "flat": 1.0, "falling": 0.25}
