"""Coverage, precision and the checks of switchbacks: python -m benchmarks.switchbacks [DRAWS [SEED]]."""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from scipy import signal

from liftmart.config.metrics import DAY
from liftmart.stats import inference, schedules, switchback
from liftmart.stats.moments import Array, rates
from liftmart.stats.schedules import Schedule
from liftmart.stats.sequential import tuned_periods
from liftmart.stats.switchback import Periods
from liftmart.studies.experiment.estimates import Analysis, describe
from liftmart.studies.experiment.looks import by_spending
from liftmart.studies.experiment.switchback_checks import WARN_OF_CARRY_OVER
from liftmart.studies.experiment.testing import THRESHOLD

DATA = Path(__file__).parents[2] / "shared" / "data"
SLOTS = 6  # of ten minutes, in an hour. The first is the washout
CHECKED_DRAWS = 200
TUNING_DAYS = 731
TICKETS = np.array([0, 0, 1, 1])
Rng = np.random.Generator


@dataclass(frozen=True)
class Market:
    """Places of unlike sizes, each with its own daily cycle, and demand that drifts in each and in all."""

    n_places: int = 4
    n_days: int = 14
    lift: float = 0.1
    persistence: float = 0.8  # of demand, from one hour to the next
    carried_slots: int = 1  # for so long, a period still feels the variant before it
    is_ratio: bool = False


def coin_flips(n_places: int, n_periods: int, cycles: list[int], rng: Rng) -> Schedule:
    return rng.integers(2, size=(n_places, n_periods))


def as_assigned(n_places: int, n_periods: int, cycles: list[int], rng: Rng) -> Schedule:
    return np.array([schedules.draw(TICKETS, n_periods, cycles, rng) for _ in range(n_places)])


def all_together(n_places: int, n_periods: int, cycles: list[int], rng: Rng) -> Schedule:
    return rng.integers(2, size=(1, n_periods)).repeat(n_places, axis=0)


Scheduler = Callable[[int, int, list[int], Rng], Schedule]
SCHEDULERS: list[Scheduler] = [coin_flips, as_assigned, all_together]


def as_periods(schedule: Schedule, hours: np.ndarray, *terms: Array) -> Periods:
    place, number = np.indices(schedule.shape).reshape(2, -1)
    columns = np.column_stack([term.ravel() for term in terms]).astype(float)
    blank = Periods(place, number, hours[number], place, place, columns, columns[:, :0])
    return blank.scheduled(schedule)


def simulate(market: Market, scheduler: Scheduler, rng: Rng) -> tuple[Periods, float, float]:
    """The periods, the true effect and the true lift."""
    n_places, hours = market.n_places, np.arange(24 * market.n_days)
    schedule = scheduler(n_places, len(hours), [24, 168], rng)
    peak, size = rng.normal(18, 1.5, (n_places, 1)), rng.lognormal(2, 0.6, (n_places, 1))
    cycle = np.exp(0.8 * np.cos(2 * np.pi * (hours - peak) / 24) + 0.25 * (hours % 168 >= 120))
    shocks = rng.normal(0, 0.12 * math.sqrt(1 - market.persistence**2), (n_places + 1, len(hours)))
    drift = signal.lfilter([1], [1, -market.persistence], shocks)
    demand = size * cycle * np.exp(drift[1:] + drift[:1])
    before = np.roll(schedule, 1, axis=1)
    felt = sum(before if slot < market.carried_slots else schedule for slot in range(1, SLOTS))
    if market.is_ratio:
        requests = rng.poisson((SLOTS - 1) * demand)
        rate = 0.8 / (1 + 0.1 * demand / size)  # fewer are served at the peak
        rides = rng.binomial(requests, rate * (1 + market.lift * felt / (SLOTS - 1)))
        effect = market.lift * (rate * requests).sum() / requests.sum()
        centred = rides - rides.sum() / requests.sum() * requests
        periods = as_periods(schedule, hours, centred, requests)
        return periods, effect, math.nan
    rides = rng.poisson(demand * (SLOTS - 1 + market.lift * felt))
    effect = market.lift * (SLOTS - 1) * demand.mean()
    return as_periods(schedule, hours, rides), effect, market.lift


def chicago(n_days: int, scheduler: Scheduler, rng: Rng) -> tuple[Periods, float, float]:
    """Daily periods at 20 real stations, from any date after the first two years, with a lift of 2% planted."""
    first = rng.integers(TUNING_DAYS, RIDERS.shape[1] - n_days)
    riders, days = RIDERS[:, first : first + n_days], np.arange(first, first + n_days)
    schedule = scheduler(len(riders), n_days, [1, 7], rng)
    planted = riders * (1 + 0.02 * schedule)
    return as_periods(schedule, 24 * days, planted), 0.02 * riders.mean(), 0.02


def measured(trials: Iterator[tuple[Periods, float, float]]) -> dict[str, float]:
    shares = defaultdict(list)
    for number, (periods, effect, lift) in enumerate(trials):
        found = switchback.compare(periods, 0, 1).comparison
        critical = inference.critical_value(found.df, 0.05)
        low, high = inference.lift_interval(found, critical)
        shares["covered"].append(abs(found.effect - effect) <= critical * found.se)
        shares["lift covered"].append(math.nan if math.isnan(lift) else low <= lift <= high)
        shares["bias"].append(found.effect / effect - 1 if effect else math.nan)
        if number < CHECKED_DRAWS:
            arms = [periods.terms[periods.arm == arm] for arm in (0, 1)]
            welch = math.sqrt(sum(own[:, 0].var(ddof=1) / len(own) for own in arms))
            welch /= periods.terms[:, 1].mean() if periods.terms.shape[1] > 1 else 1
            shares["width against Welch's"].append(critical * found.se / (1.96 * welch))
            carried = switchback.carry_over(periods, 0, 1)
            p_value = inference.p_value(carried.effect / carried.se, carried.df)
            shares["carry-over found"].append(p_value < WARN_OF_CARRY_OVER)
            schedule = periods.arm.reshape(periods.place.max() + 1, -1)
            pattern = schedules.strongest_pattern(schedule, [*range(1, 13), 24, 168], {7, 24, 168})
            shares["pattern found"].append(bool(pattern and pattern.p_value < THRESHOLD))
    return {column: float(np.mean(values)) for column, values in shares.items()}


def false_verdicts(rng: Rng, draws: int) -> dict[str, float]:
    """With no effect, and a look on each of 14 days."""
    wrong, first = defaultdict(list), date(2026, 1, 5)
    analysis = Analysis(0.05, "sequential", tuned_periods(Market.n_places, 24))
    for draw in range(draws):
        periods = simulate(Market(lift=0), SCHEDULERS[draw % len(SCHEDULERS)], rng)[0]
        days = {}
        for day in range(14):
            own = periods.only(periods.number < 24 * (day + 1))
            counts = np.bincount(own.arm, minlength=2)[None].astype(float)
            found = switchback.compare(own, 0, 1).comparison
            days[first + day * DAY] = describe("", found, rates(counts / 2, counts), analysis)
        spent = by_spending(days, max(days), max(days), True, analysis.alpha, are_refitted=True)
        wrong["sequential"].append(spent.p_value < analysis.alpha)
        wrong["anytime"].append(any(e.anytime_p_value < analysis.alpha for e in days.values()))
    return {rule: float(np.mean(values)) for rule, values in wrong.items()}


def main(draws: int, seed: int) -> None:
    usual = Market()
    markets = {
        "4 places, 14 days": usual,
        "1 place, 28 days": replace(usual, n_places=1, n_days=28),
        "20 places, 7 days": replace(usual, n_places=20, n_days=7),
        "slow drift": replace(usual, persistence=0.98),
        "a ratio": replace(usual, is_ratio=True),
        "carry-over past the washout": replace(usual, carried_slots=3),
    }
    cases: dict[str, Callable[[Scheduler, Rng], tuple[Periods, float, float]]] = {
        name: lambda scheduler, rng, market=market: simulate(market, scheduler, rng)
        for name, market in markets.items()
    }
    if RIDERS.size:
        cases["Chicago, 56 days"] = lambda scheduler, rng: chicago(56, scheduler, rng)
    for number, (name, case) in enumerate(cases.items()):
        for scheduler in SCHEDULERS[: 2 if name.startswith("1 place") else None]:
            rng = np.random.default_rng([seed, number, SCHEDULERS.index(scheduler)])
            n_draws = CHECKED_DRAWS if name.startswith("carry-over") else draws
            found = measured(case(scheduler, rng) for _ in range(n_draws))
            figures = "  ".join(f"{column} {share:6.1%}" for column, share in found.items())
            print(f"{name:<28}{scheduler.__name__:<14}{figures}", flush=True)
    print("false verdicts", false_verdicts(np.random.default_rng(seed), 3 * CHECKED_DRAWS))


_STATIONS = DATA / "chicago_stations.csv"
RIDERS = (
    pl.read_csv(_STATIONS).drop("date").to_numpy().T if _STATIONS.exists() else np.empty((0, 0))
)

if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 2000, int(sys.argv[2]) if sys.argv[2:] else 3)
