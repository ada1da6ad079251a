"""How often the alarm and the novelty check go off when they should not, and when they should.

python -m benchmarks.running [cdnow_purchases.csv]
"""

import sys
from collections.abc import Callable

import numpy as np
import polars as pl

from benchmarks.calibration import FIXED
from benchmarks.samples import splits
from liftmart.config import Metric
from liftmart.stats.moments import Array
from liftmart.stats.sequential import share_of_day
from liftmart.studies.experiment.days import THRESHOLD, change_in
from liftmart.studies.experiment.early import is_harm
from liftmart.studies.experiment.headline import headlines

DAYS, PROFILES = 30, 6000
METRIC = Metric(column="any")
# From each profile's expected events in each period to what it adds to the metric.
OUTCOMES: dict[str, Callable[[np.random.Generator, Array], Array]] = {
    "count": lambda rng, rate: rng.poisson(0.3 * rate).astype(float),
    "rare": lambda rng, rate: rng.poisson(0.005 * rate).astype(float),
    "revenue": lambda rng, rate: rng.poisson(0.02 * rate) * rng.lognormal(0, 1, rate.shape),
}


def alarm_looks(
    amounts: Array,
    starts: Array,
    is_treated: Array,
    window: int,
    looks_a_day: int = 1,
    is_rate: bool = False,
) -> Array:
    """For each split, the first look with an alarm, or infinity. `amounts` are by profile and look."""
    age = np.arange(amounts.shape[1]) - starts[:, None]
    values = (amounts * (age >= 0) * (age < window * looks_a_day)).cumsum(axis=1)
    batch = splits(np.sign(values) if is_rate else values, age >= 0, is_treated)
    [estimates] = headlines([batch], 1, "welch", FIXED)
    levels = FIXED.alpha * share_of_day(np.arange(age.shape[1]) // looks_a_day + 1)
    harms = np.reshape(
        [
            e.effect < -2 * e.se and is_harm(e, METRIC, level)
            for e, level in zip(estimates, np.tile(levels, len(is_treated)), strict=True)
        ],
        (len(is_treated), -1),
    )
    return np.where(harms.any(axis=1), harms.argmax(axis=1) + 1, np.inf)


def false_alarms(
    outcome: str, share: float, draws: int, looks_a_day: int = 1, seed: int = 1
) -> float:
    """Each made-up service enrols for 30 days, has 7-day windows, and is split at random 250 times."""
    rng, firsts, n_looks = np.random.default_rng(seed), [], DAYS * looks_a_day
    for _ in range(draws // 250):
        rate = rng.gamma(1, 1, (PROFILES, 1)) * np.ones(n_looks) / looks_a_day
        is_treated = rng.random((250, PROFILES)) < share
        starts = rng.integers(n_looks, size=PROFILES)
        firsts.append(
            alarm_looks(
                OUTCOMES[outcome](rng, rate), starts, is_treated, 7, looks_a_day, outcome == "rare"
            )
        )
    return float(np.isfinite(firsts).mean())


def alarm_day(outcome: str, loss: float, draws: int, seed: int = 1) -> float:
    """The median, where the variant loses this share of its events."""
    rng, firsts = np.random.default_rng(seed), []
    for _ in range(draws):
        is_treated = rng.random((1, PROFILES)) < 0.5
        rate = rng.gamma(1, 1, (PROFILES, 1)) * (1 - loss * is_treated.T) * np.ones(DAYS)
        starts = rng.integers(DAYS, size=PROFILES)
        firsts.append(
            alarm_looks(OUTCOMES[outcome](rng, rate), starts, is_treated, 7, 1, outcome == "rare")
        )
    return float(np.median(firsts))


def false_alarms_on_purchases(path: str, share: float, draws: int, seed: int = 1) -> float:
    """Spend in 28 days, of real customers who enrol at random over each of ten months."""
    log = pl.read_csv(path, infer_schema=False).select(
        who=pl.col("customer_id").rank("dense") - 1,
        day=(pl.col("date").str.to_date("%Y%m%d") - pl.date(1997, 7, 1)).dt.total_days(),
        dollars=pl.col("dollar_value").cast(float),
    )
    rng, firsts, n = np.random.default_rng(seed), [], log["who"].n_unique()
    for month in range(10):
        own = log.filter(pl.col("day") // DAYS == month)
        amounts = np.zeros((n, DAYS))
        np.add.at(
            amounts,
            (own["who"].to_numpy(), own["day"].to_numpy() % DAYS),
            own["dollars"].to_numpy(),
        )
        is_treated = rng.random((draws // 10, n)) < share
        firsts.append(alarm_looks(amounts, rng.integers(DAYS, size=n), is_treated, 28))
    return float(np.isfinite(firsts).mean())


def novelties(
    factor: Callable[[Array], Array], draws: int, added: float = 0, seed: int = 1
) -> float:
    """The share that warn, where the variant multiplies each day's events by `factor`, and adds to them.

    Profiles differ for good, have busy weeks, and are three times as busy on their first day.
    """
    rng, day, warnings = np.random.default_rng(seed), np.arange(28), 0
    for _ in range(draws):
        is_treated = rng.random((1, PROFILES)) < 0.5
        habit = rng.gamma(1, 0.3, (PROFILES, 1)) * rng.gamma(2, 0.5, (PROFILES, 4)).repeat(
            7, axis=1
        )
        rate = habit * (1 + 2 * (day == 0))
        events = rng.poisson(np.where(is_treated.T, rate * factor(day) + added, rate)).astype(float)
        n_known, p_values = rng.integers(14, 43, (PROFILES, 1)), []
        for length in 1, 7:
            firsts = day[::length]
            batch = splits(
                events.reshape(PROFILES, -1, length).sum(axis=2),
                firsts + length <= n_known,
                is_treated,
            )
            [estimates] = headlines([batch], 1, "welch", FIXED)
            change = change_in(
                dict(zip(firsts.tolist(), estimates, strict=True)), length, FIXED.alpha
            )
            p_values.append(change[0] if change else 1)
        warnings += 2 * min(p_values) < THRESHOLD
    return warnings / draws


if __name__ == "__main__":
    for kind in OUTCOMES:
        rates = [f"{false_alarms(kind, share, 10_000):.2%}" for share in (0.5, 0.1, 0.9)]
        often = false_alarms(kind, 0.5, 2000, looks_a_day=24)
        days = [alarm_day(kind, loss, 200) for loss in (0.8, 0.5)]
        print(
            f"{kind}: false alarms with 50%, 10%, 90% treated {rates}, hourly {often:.2%}; "
            f"median day at 80%, 50% lost {days}",
            flush=True,
        )
    for file in sys.argv[1:]:
        print(
            "purchases:",
            [f"{false_alarms_on_purchases(file, share, 10_000):.2%}" for share in (0.5, 0.1, 0.9)],
        )
    courses = {
        "no effect": (lambda day: 1 + 0 * day, 0),
        "a steady lift of 30%": (lambda day: 1.3 + 0 * day, 0),
        "a steady gain of 0.1": (lambda day: 1 + 0 * day, 0.1),
        "a lift of 50% that halves every 2 days": (lambda day: 1 + 0.5 * 0.5 ** (day / 2), 0),
        "a lift of 50% that halves every week": (lambda day: 1 + 0.5 * 0.5 ** (day / 7), 0),
        "a lift that grows from 0 to 50%": (lambda day: 1 + 0.5 * day / 27, 0),
    }
    for course, (by_day, more) in courses.items():
        print(f"novelty, {course}: {novelties(by_day, 1000, more):.1%}", flush=True)
