"""Coverage of the intervals, and false winners under daily looks, by seeded simulation.

python -m benchmarks.calibration
"""

from collections import Counter
from collections.abc import Callable

import numpy as np

from benchmarks.samples import moments_of
from liftmart.config import Metric
from liftmart.stats import effects, slopes
from liftmart.stats.moments import Array
from liftmart.stats.planning import Stopping
from liftmart.studies.experiment.estimates import Analysis, describe
from liftmart.studies.experiment.headline import headline
from liftmart.studies.experiment.verdicts import Finding, judge

DRAWS = 10_000
LIFT = 0.3
FIXED = Analysis(alpha=0.05, stopping="fixed", planned_profiles=5000)
METHODS = {
    "welch": slopes.no_slopes,
    "cuped": slopes.pooled_slopes,
    "regression": slopes.slopes_by_arm,
}

# From each unit's expected value to an outcome. The expected values average 1.
OUTCOMES: dict[str, Callable[[np.random.Generator, Array], Array]] = {
    "normal": lambda rng, mean: mean + rng.normal(0, 0.4, len(mean)),
    "count": lambda rng, mean: rng.poisson(mean).astype(float),
    "zero-heavy": lambda rng, mean: (rng.random(len(mean)) < 0.4) * rng.gamma(2, mean / 0.8),
}


def coverage(outcome: str, draws: int, seed: int) -> dict[str, float]:
    """Arms of 600 and 400. The treatment multiplies every unit's expected value by 1.3."""
    rng = np.random.default_rng(seed)
    covered: Counter[str] = Counter()
    for _ in range(draws):
        tables = []
        for n, factor in (600, 1), (400, 1 + LIFT):
            habit = rng.gamma(2, 0.5, n)
            tables.append(np.column_stack([OUTCOMES[outcome](rng, habit * f) for f in (factor, 1)]))
        arms = moments_of(*tables)
        for method, fit in METHODS.items():
            e = describe(method, effects.compare(arms, fit(arms)), arms, FIXED)
            covered[f"{method} effect"] += e.ci_low <= LIFT <= e.ci_high
            covered[f"{method} lift"] += e.lift_ci_low <= LIFT <= e.lift_ci_high
    return {name: count / draws for name, count in covered.items()}


def false_winners(stopping: Stopping, draws: int, seed: int) -> float:
    """The share of A/A tests in which any of 3 primaries is ever better or worse in 30 looks."""
    rng = np.random.default_rng(seed)
    analysis = Analysis(0.05, stopping, planned_profiles=5000)
    metric, per_day = Metric(column="any"), 100
    sizes = np.arange(1, 31) * per_day
    winners = 0
    for _ in range(draws):
        shape = 2, sizes[-1]
        values = np.stack(
            [rng.random(shape) < 0.2, rng.normal(size=shape), rng.exponential(size=shape)]
        )
        means, squares = (np.cumsum(values**k, axis=2)[..., sizes - 1] / sizes for k in (1, 2))
        t = (means[:, 1] - means[:, 0]) / np.sqrt((squares - means**2).sum(axis=1) / (sizes - 1))
        # Below this t the stopping rule can call no winner, which spares most looks.
        for n in sizes[np.abs(t).max(axis=0) > (2.3 if stopping == "fixed" else 2.9)]:
            pairs = [moments_of(both[0, :n], both[1, :n]) for both in values]
            findings = [
                Finding(metric, "primary", headline(pair, 1, "welch", analysis)) for pair in pairs
            ]
            if any(v.verdict in ("better", "worse") for v in judge(findings, analysis)):
                winners += 1
                break
    return winners / draws


if __name__ == "__main__":
    for outcome in OUTCOMES:
        shares = coverage(outcome, DRAWS, seed=1)
        print(outcome, *(f"{name} {share:.1%}" for name, share in shares.items()), sep=", ")
    print(f"false winners, always-valid: {false_winners('anytime', DRAWS, seed=1):.1%}")
    print(f"false winners, a fixed test read daily: {false_winners('fixed', DRAWS, seed=1):.1%}")
