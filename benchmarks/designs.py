"""Coverage of the headline's 95% interval, for each design and kind of outcome.

python -m benchmarks.designs [DRAWS]

Samples are drawn from a large population whose outcomes are known under both arms.
"""

import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass

import numpy as np

from benchmarks.samples import distribution, record
from liftmart.stats import adequacy, effects
from liftmart.stats.moments import Array
from liftmart.studies.experiment.estimates import Analysis, Estimate, describe
from liftmart.studies.experiment.headline import headline

POPULATION = 100_000
FIXED = Analysis(0.05, "fixed", 5000)

# From each profile's expected size to an outcome.
OUTCOMES: dict[str, Callable[[np.random.Generator, Array], Array]] = {
    "skewed": lambda rng, size: size * rng.lognormal(0, 1, len(size)),
    "zero-heavy": lambda rng, size: (rng.random(len(size)) < 0.1) * rng.gamma(2, size),
    "rare": lambda rng, size: (rng.random(len(size)) < 0.01 * size).astype(float),
}


@dataclass(frozen=True)
class Design:
    cells: tuple[tuple[int, int], ...] = ((2100, 900),)  # control and treated units, by stratum
    covariates: bool = False
    clusters: str = ""  # weighted by "profile" or by "cluster"
    ratio: bool = False
    cap: bool = False
    quantile: float = 0
    complier: bool = False
    trigger: float = 0
    anytime: bool = False


RAMP = (1350, 150), (750, 750)
DESIGNS = {
    "plain": Design(),
    "covariates": Design(covariates=True),
    "strata or ramp-up": Design(RAMP),
    "strata, covariates": Design(RAMP, covariates=True),
    "a ramp-up of twice the size": Design(((2700, 300), (1500, 1500))),
    "a 90/10 split of 25,000": Design(((22500, 2500),)),
    "matched pairs of clusters": Design(((1, 1),) * 40, clusters="profile"),
    "36 clusters, one slope": Design(((18, 18),), True, "profile"),
    "50 clusters": Design(((30, 20),), clusters="profile"),
    "200 clusters": Design(((140, 60),), clusters="profile"),
    "200 clusters, equal weights": Design(((140, 60),), clusters="cluster"),
    "ratio": Design(ratio=True),
    "cap": Design(cap=True),
    "95th percentile": Design(quantile=0.95),
    "95th percentile, strata": Design(((2400, 600), (1500, 1500)), quantile=0.95),
    "complier effect": Design(complier=True),
    "diluted effect": Design(trigger=0.3),
    "capped ratio, covariates, strata, clusters": Design(
        ((120, 60), (70, 70)), True, "profile", True, True
    ),
    "the same, always valid": Design(
        ((120, 60), (70, 70)), True, "profile", True, True, anytime=True
    ),
}


def population(design: Design, outcome: str, level: float, rng: np.random.Generator) -> Array:
    """Each unit's terms under control and treatment: outcome, denominator, exposure, covariate, size."""
    n_units = POPULATION // 5 if design.clusters else POPULATION * 4
    sizes = 1 + rng.negative_binomial(2, 0.1, n_units) if design.clusters else np.ones(n_units, int)
    unit = np.repeat(np.arange(n_units), sizes)
    habit = level * rng.gamma(4, 0.25, len(unit)) * rng.lognormal(0, 0.3, n_units)[unit]
    past = habit * rng.lognormal(0, 0.3, len(unit))
    complies = rng.random(len(unit)) < (np.minimum(0.5 * habit, 0.9) if design.complier else 1)
    visits = 1 + rng.poisson(habit) if design.ratio else np.ones(len(unit))
    y = np.array([OUTCOMES[outcome](rng, habit * (1 + lift * complies)) for lift in (0, 0.2)])
    if design.cap and design.clusters:
        y = np.minimum(y, np.quantile(y[y != 0], 0.99))
    profiles = [[y[arm], visits, arm * complies, past - level, 1 + 0 * past] for arm in (0, 1)]
    terms = np.array([[np.bincount(unit, column) for column in columns] for columns in profiles])
    if design.clusters == "cluster":
        terms[:, :4] /= sizes
    return terms.swapaxes(1, 2)


def true_effect(design: Design, strata: list[Array], shares: Array) -> float:
    if design.quantile:
        weights = np.repeat(shares, strata[0].shape[1])
        values = np.concatenate(strata, axis=1)[..., 0]
        return float(
            np.diff(
                [
                    np.quantile(v, design.quantile, weights=weights, method="inverted_cdf")
                    for v in values
                ]
            )[0]
        )
    means = np.average([terms.mean(axis=1) for terms in strata], 0, shares)
    if design.cap and not design.clusters:
        [y], sizes = (terms[..., 0] for terms in strata), design.cells[0]
        pooled = np.concatenate([y[arm, : 100 * sizes[arm]] for arm in (0, 1)])
        means[:, 0] = np.minimum(y, np.quantile(pooled[pooled != 0], 0.99)).mean(axis=1)
    effect = float(np.diff(means[:, 0] / means[:, 1])[0])
    return effect / means[1, 2] if design.complier else effect * (design.trigger or 1)


def estimate(
    design: Design, terms: Array, arm: Array, stratum: Array, rng: np.random.Generator
) -> Estimate:
    if design.quantile:
        return headline(distribution(design.quantile, terms[:, 0], arm, stratum), 1, "", FIXED)
    if design.cap and not design.clusters and terms[:, 0].any():
        terms[:, 0] = np.minimum(terms[:, 0], np.quantile(terms[terms[:, 0] != 0, 0], 0.99))
    is_summed = design.clusters == "profile"
    has_denominator = design.ratio or is_summed
    columns = np.flatnonzero([True, has_denominator, design.complier, design.covariates])
    kind = {"has_denominator": has_denominator, "has_exposure": design.complier}
    pair = record(terms[:, columns], arm, stratum, terms[:, 4] if is_summed else None, **kind)
    if design.complier:
        comparison = effects.compare(pair, (), effects.per_complier)
    elif design.trigger:
        n_assigned = len(arm) + rng.negative_binomial(len(arm), design.trigger)
        comparison = effects.diluted(effects.compare(pair), len(arm) / n_assigned, n_assigned)
    else:
        return headline(pair, 1, "", FIXED)
    return describe("", comparison, pair, FIXED, adequacy.shortfall(pair))


def coverage(name: str, outcome: str, draws: int, seed: int = 1) -> tuple[float, float]:
    """The share of draws that could get a verdict, and the share of those that cover."""
    design, rng = DESIGNS[name], np.random.default_rng(seed)
    levels = [
        population(design, outcome, 1 + 0.6 * level, rng)
        for level in range(min(len(design.cells), 2))
    ]
    sizes = np.sum(design.cells, axis=1)
    stratum = np.repeat(np.arange(len(sizes)), sizes)
    arm = np.concatenate([np.repeat([0, 1], cell) for cell in design.cells])
    level = stratum % len(levels)
    truth = true_effect(design, levels, np.bincount(level) / len(level))
    stacked, covered = np.array(levels), []
    for _ in range(draws):
        terms = stacked[level, arm, rng.integers(stacked.shape[2], size=len(arm))]
        e = estimate(design, terms, arm, stratum, rng)
        low, high = (
            (e.anytime_ci_low, e.anytime_ci_high) if design.anytime else (e.ci_low, e.ci_high)
        )
        if not e.caveat:
            covered.append(low <= truth <= high)
    return len(covered) / draws, float(np.mean(covered)) if covered else np.nan


def ramp_up_errors(
    outcome: str, cells: tuple[tuple[int, int], ...], draws: int, seed: int = 1
) -> tuple[float, float, float]:
    """With no effect, among draws that have 20 outcomes above 0 in each arm: no verdict, false wins and false losses."""
    rng = np.random.default_rng(seed)
    stratum = np.repeat(np.arange(len(cells)), np.sum(cells, axis=1))
    arm, found = np.concatenate([np.repeat([0, 1], cell) for cell in cells]), []
    while len(found) < draws:
        y = OUTCOMES[outcome](rng, (1 + 0.6 * stratum) * rng.gamma(4, 0.25, len(arm)))
        if np.bincount(arm, y != 0).min() >= 20:
            e = headline(record(y, arm, stratum), 1, "", FIXED)
            found.append(
                [
                    bool(e.caveat),
                    *(not e.caveat and shown for shown in (e.ci_low > 0, e.ci_high < 0)),
                ]
            )
    return tuple(np.mean(found, axis=0))


def table_row(name: str, draws: int) -> str:
    cells = []
    for outcome in OUTCOMES:
        judged, covered = coverage(name, outcome, draws)
        withheld = f" ({1 - judged:.0%} no verdict)" if judged < 0.995 else ""
        cells.append(f"{covered:.1%}{withheld}" if judged else "no verdict")
    return f"| {name} | {' | '.join(cells)} |"


if __name__ == "__main__":
    draws = int(sys.argv[1]) if len(sys.argv) > 1 else 5000
    print(f"| design | {' | '.join(OUTCOMES)} |\n|---|---|---|---|")
    with ProcessPoolExecutor() as pool:
        for row in pool.map(table_row, DESIGNS, [draws] * len(DESIGNS)):
            print(row, flush=True)
    for outcome in OUTCOMES:
        cells = DESIGNS["a ramp-up of twice the size"].cells if outcome == "rare" else RAMP
        print(outcome, *(f"{share:.1%}" for share in ramp_up_errors(outcome, cells, draws)))
