"""Error rates and samples under each stopping rule, by seeded simulation.

python -m benchmarks.stopping
"""

from datetime import date, timedelta

import numpy as np
from scipy import optimize, special

from benchmarks.calibration import FIXED
from benchmarks.samples import splits
from liftmart.stats import sequential, spending
from liftmart.stats.moments import Array
from liftmart.studies.experiment.headline import headlines
from liftmart.studies.experiment.looks import by_spending
from liftmart.studies.experiment.outlook import is_futile

ALPHA, DRAWS = 0.05, 100_000
DRIFT = special.ndtri(1 - ALPHA / 2) + special.ndtri(0.8)  # gives one look 80% power
# Each day's share of the profiles. Where regulars enrol first, the total grows as a square root.
PACES = {
    "steady": lambda days: np.full(days, 1 / days),
    "slowing": lambda days: np.diff(np.sqrt(np.arange(days + 1) / days)),
}


def paths(pace: Array, drift: float, draws: int, seed: int) -> Array:
    """z at each daily look, with `drift` expected of the last."""
    steps = np.random.default_rng(seed).normal(drift * pace, np.sqrt(pace), (draws, len(pace)))
    return steps.cumsum(axis=1) / np.sqrt(pace.cumsum())


def anytime_bars(daily: Array, planned: int | None = None) -> Array:
    """Each day's bar is tuned on the days up to it, as a run's is."""
    n = daily.cumsum()
    tuned = [planned or sequential.tuned_profiles(daily[: day + 1]) for day in range(len(n))]
    return sequential.anytime_critical_value(
        n - 2, sequential.information(n / 2, n / 2, np.array(tuned)), ALPHA
    )


def outcome(rule: str, drift: float, draws: int, seed: int = 1) -> tuple[float, float]:
    """Of 28 days with 20,000 profiles in all: the share that is decided, and the mean share of the sample used."""
    pace = PACES["steady"](28)
    z, shares = paths(pace, drift, draws, seed), pace.cumsum()
    bars = spending.boundaries(spending.Looks.even(28), ALPHA)
    if rule == "fixed":
        bars = np.append(np.full(27, np.inf), special.ndtri(1 - ALPHA / 2))
    elif rule == "anytime":
        bars = anytime_bars(20_000 * pace)
    is_decided = np.abs(z) >= bars
    is_over = is_decided | (np.arange(28) == 27)
    if rule == "sequential, heeding futility":
        grid = np.linspace(-5, 5, 1001)
        is_over |= z <= [
            max((g for g in grid if is_futile(g, share, ALPHA)), default=-np.inf)
            for share in shares
        ]
    last = is_over.argmax(axis=1)
    return float(is_decided[np.arange(draws), last].mean()), float(shares[last].mean())


def anytime_cost(
    fixed_profiles: int, days: int, pace: str, planned: int | None = None, draws: int = 40_000
) -> float:
    """The always-valid test's sample for 80% power within so many days, over that of one look."""
    shares = PACES[pace](days)

    def power(times: float) -> float:
        z = paths(shares, DRIFT * np.sqrt(times), draws, seed=1)
        return float(
            (z >= anytime_bars(times * fixed_profiles * shares, planned)).any(axis=1).mean()
        )

    return float(optimize.brentq(lambda times: power(times) - 0.8, 1, 4, xtol=0.002))


def false_winners(
    values: Array, share_treated: float, pace: str, draws: int, seed: int = 1
) -> float:
    """Through the estimator and the looks of a run, on 14 days of these outcomes split at random."""
    rng, days = np.random.default_rng(seed), [date(2026, 1, 1) + timedelta(n) for n in range(14)]
    is_in = np.arange(len(values))[:, None] < PACES[pace](14).cumsum() * len(values)
    batch = splits(
        values[:, None] * np.ones(14), is_in, rng.random((draws, len(values))) < share_treated
    )
    [estimates], winners = headlines([batch], 1, "welch", FIXED), 0
    for first in range(0, len(estimates), 14):
        own = estimates[first : first + 14]
        # No boundary is as low as a single look's, which spares most draws.
        if any(estimate.p_value < ALPHA for estimate in own):
            looks = dict(zip(days, own, strict=True))
            winners += by_spending(looks, days[-1], days[-1], True, ALPHA).p_value < ALPHA
    return winners / draws


if __name__ == "__main__":
    print("rule: false winners, their sample; power, its sample")
    for rule in "fixed", "sequential", "sequential, heeding futility", "anytime":
        (false, of_null), (power, of_effect) = (outcome(rule, drift, DRAWS) for drift in (0, DRIFT))
        print(f"{rule}: {false:.1%}, {of_null:.2f}; {power:.1%}, {of_effect:.2f}")
    print(
        f"sequential, for 80% power: {(spending.needed_drift(ALPHA) / DRIFT) ** 2:.3f} times the sample"
    )
    for size in 2_000, 5_000, 50_000, 2_000_000:
        costs = [f"{p} {d}d {anytime_cost(size, d, p):.2f}" for p in PACES for d in (14, 21, 28)]
        print(
            f"anytime, where one look needs {size:,}:",
            *costs,
            f"untuned {anytime_cost(size, 21, 'steady', 5000):.2f}",
            sep="  ",
        )
    generator = np.random.default_rng(2)
    kinds = {
        "rate of 20%": generator.random(8000) < 0.2,
        "90% zeros": (generator.random(8000) < 0.1) * generator.lognormal(0, 1, 8000),
    }
    for kind, outcomes in kinds.items():
        for share, pace in (0.5, "steady"), (0.5, "slowing"), (0.1, "steady"):
            found = false_winners(outcomes * 1.0, share, pace, 20_000)
            print(f"sequential, {kind}, {share:.0%} treated, {pace}: {found:.1%} false winners")
