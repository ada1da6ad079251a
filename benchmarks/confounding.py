"""Whether observational studies recover planted effects, and keep their error rates.

python -m benchmarks.confounding [RUNS [DESIGN...]]
"""

import sys
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from liftmart.stats.moments import Array
from liftmart.stats.observational.averages import METHODS, average_effects
from liftmart.stats.observational.boosting import default_learners
from liftmart.stats.observational.learners import Ridge
from liftmart.stats.observational.nuisances import Nuisances, fit_nuisances, fit_propensity, splits
from liftmart.stats.observational.sample import Sample
from liftmart.stats.observational.targeting import Evaluation, one_sided_p, ranks
from liftmart.stats.observational.terms import Terms
from liftmart.stats.observational.uplift import Uplift

ALPHA = 0.05


def curves(x: Array) -> Array:
    """A bend, a step, an interaction and a wave."""
    a, b, c, d, _, flag = x.T
    return np.column_stack([np.abs(a).clip(max=2), b > 0.3, flag * np.tanh(c), np.sin(d)])


@dataclass(frozen=True)
class Design:
    n: int
    is_curved: bool = False
    outcome: str = "normal"  # or "skewed", or "0/1"
    effect: float = 0.5
    spread: float = 0  # of the effect, between units
    is_randomised: bool = False

    def draw(self, rng: np.random.Generator, n: int = 0) -> tuple[Sample, Array]:
        """A sample, and each unit's true effect."""
        x = rng.normal(size=(n or self.n, 6))
        x[:, 5] = x[:, 5] > 0
        a, b, c, d, _, flag = x.T
        pull, level = 0.6 * a - 0.4 * b + 0.4 * flag - 0.5, a - 0.5 * b + 0.5 * c + flag
        if self.is_curved:
            pull, level = curves(x) @ [0.7, 0.8, 0.6, 0] - 1.1, curves(x) @ [1.5, 1, 1, 1]
        chance = np.full(len(x), 0.5) if self.is_randomised else special.expit(pull)
        treated, effect = rng.random(len(x)) < chance, self.effect + self.spread * np.tanh(a + d)
        if self.outcome == "0/1":
            effect = effect / 10
            y = 1.0 * (
                rng.random(len(x)) < 0.05 + 0.4 * special.expit(level - 2) + effect * treated
            )
        else:
            noise = (
                rng.lognormal(size=len(x)) if self.outcome == "skewed" else rng.normal(size=len(x))
            )
            y = level + effect * treated + noise
        known = chance if self.is_randomised else None
        return Sample(x, np.zeros(6, bool), treated, y, propensity=known), effect


DESIGNS = {
    "small": Design(400),
    "curved": Design(2000, is_curved=True, spread=0.5),
    "curved_even": Design(2000, is_curved=True),
    "skewed": Design(1000, outcome="skewed"),
    "binary": Design(2000, outcome="0/1", is_randomised=True),
}


def calibration(design: Design, runs: int, seed: int = 1) -> dict[str, float]:
    """Shares of runs: intervals that held the truth, and rankings that were recommended."""
    rng, rows = np.random.default_rng(seed), []
    everyone, effects = design.draw(rng, 2_000_000)
    truths = {"ate": effects.mean(), "att": effects[everyone.treated].mean()}
    for run in range(runs):
        sample, effects = design.draw(rng)
        learners = default_learners(sample.x, sample.is_category)
        repeats, row = fit_nuisances(sample, learners, run), {}
        for estimand in "ate", "att":
            for method, estimate in average_effects(sample, repeats, estimand).items():
                low, high = estimate.interval(ALPHA)
                row[f"{estimand} {method}"] = low <= truths[estimand] <= high
        learners = default_learners(sample.x, sample.is_category, undersmooth=False)
        uplift = Uplift.fit(sample, learners, run)
        judged = Evaluation.of(sample, Nuisances.mean(repeats), uplift.fold)
        top = ranks(uplift.held_out.cate) <= sample.n // 5
        low, high = judged.mean(top).interval(ALPHA)
        row["top fifth"] = low <= effects[top].mean() <= high
        row["recommended"] = one_sided_p(judged.gradient(uplift.held_out.cate)) < ALPHA
        rows.append(row)
    return {key: float(np.mean([row[key] for row in rows])) for key in rows[0]}


def robustness(wrong: str, other: str, runs: int, n: int = 5000) -> dict[str, tuple[float, float]]:
    """Each method's bias, with its error, when the `wrong` model is a straight line through curves.

    The `other` model is given the true terms ("right"), or must find them ("learned").
    """
    rng, design, errors = np.random.default_rng(2), Design(n, is_curved=True), []
    for run in range(runs):
        sample, _ = design.draw(rng)
        told = replace(sample, x=curves(sample.x), is_category=np.zeros(4, bool))
        bad = sample, [Ridge(Terms.of(sample.x, sample.is_category))]
        good = told, [Ridge(Terms.of(told.x, told.is_category))]
        if other == "learned":
            good = sample, default_learners(sample.x, sample.is_category)
        for_propensity, for_outcome = (bad, good) if wrong == "propensity" else (good, bad)
        propensity = fit_propensity(*for_propensity, next(splits(sample, run)))
        fitted = fit_nuisances(*for_outcome, run, repeats=1, propensities=[propensity])
        found = average_effects(sample, fitted, "ate")
        errors.append([found[method].effect - design.effect for method in METHODS])
    bias, se = np.mean(errors, axis=0), np.std(errors, axis=0, ddof=1) / np.sqrt(runs)
    return {method: (bias[i], se[i]) for i, method in enumerate(METHODS)}


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    for name in sys.argv[2:] or [*DESIGNS, "propensity", "outcome"]:
        if name in DESIGNS:
            shares = calibration(DESIGNS[name], runs)
            print(
                name, *(f"{key} {share:.1%}" for key, share in shares.items()), sep="; ", flush=True
            )
            continue
        for other in "right", "learned":
            biases = robustness(name, other, runs // 4)
            found = (f"{method} {bias:+.3f} ± {se:.3f}" for method, (bias, se) in biases.items())
            print(f"{name} wrong, the other {other}", *found, sep="; ", flush=True)
