"""Coverage of the headline's 95% interval, for each kind of metric and design.

python -m benchmarks.metrics [DRAWS]

Each draw makes up profiles and their events. The truth is from a sample 400 times as large.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from itertools import product

import numpy as np

from benchmarks.samples import distribution, record
from liftmart.stats.moments import Array
from liftmart.stats.units import Labels
from liftmart.studies.experiment.estimates import Analysis, Estimate
from liftmart.studies.experiment.headline import headline

FIXED = Analysis(0.05, "fixed", 5000)
WINDOW = 7
QUANTILES = {
    "median of events": 0.5,
    "p95 of events": 0.95,
    "median of profiles": 0.5,
    "p90 of profiles": 0.9,
}
METRICS = "funnel", "formula", "mean", "time_to_first", *QUANTILES


@dataclass(frozen=True)
class Design:
    cells: tuple[tuple[int, int], ...]  # control and treated units, by stratum
    is_clustered: bool = False
    has_covariate: bool = False


DESIGNS = {
    "plain": Design(((2100, 900),)),
    "covariate": Design(((2100, 900),), has_covariate=True),
    "strata": Design(((2400, 600), (1000, 1000))),
    "clusters": Design(((240, 160),), True),
    "clusters in strata": Design(((200, 100), (100, 100)), True),
    "matched pairs of clusters": Design(((1, 1),) * 200, True),
}


class Sample:
    """Units differ in how busy and how slow they are, and so do a cluster's profiles."""

    def __init__(
        self, design: Design, arm: Labels, stratum: Labels, rng: np.random.Generator
    ) -> None:
        self.rng, self.n_units = rng, len(arm)
        sizes = 1 + rng.negative_binomial(2, 0.2, len(arm)) * design.is_clustered
        self.unit = np.repeat(np.arange(len(arm)), sizes)
        self.habit, self.scale = (
            ((1 + 0.6 * (stratum % 2)) * rng.lognormal(0, 0.3, len(arm)))[self.unit]
            * rng.gamma(4, 0.25, len(self.unit))
            for _ in range(2)
        )
        self.gain = 1 + 0.2 * arm[self.unit]

    def events(self, rate: float) -> Labels:
        """The profile of each."""
        return np.repeat(np.arange(len(self.unit)), self.rng.poisson(rate * self.habit))

    def amounts(self, rate: float) -> tuple[Labels, Array]:
        profile = self.events(rate)
        return profile, (self.scale * self.gain)[profile] * self.rng.lognormal(0, 0.7, len(profile))

    def totals(self, rate: float) -> tuple[Array, Array]:
        profile, amounts = self.amounts(rate)
        return tuple(np.bincount(profile, own, len(self.unit)) for own in (amounts, None))

    def outcomes(self, metric: str) -> tuple[Array, Array]:
        """Each profile's value, and its denominator."""
        waits = self.rng.exponential(4 / (self.habit * self.gain), (3, len(self.unit)))
        ones = np.ones(len(self.unit))
        if metric == "funnel":
            return (waits.sum(axis=0) < WINDOW) * ones, ones
        if metric == "time_to_first":
            return np.minimum(waits[0], WINDOW), ones
        if metric == "formula":
            return self.totals(0.8)[0] - self.totals(0.1)[0], ones
        return self.totals(0.8)

    def values(self, metric: str) -> tuple[Labels, Array]:
        """Of a quantile, each with its unit."""
        if metric.endswith("profiles"):
            return self.unit, self.totals(3)[0]
        profile, amounts = self.amounts(4)
        return self.unit[profile], amounts


def layout(design: Design, times: int = 1) -> tuple[Labels, Labels]:
    cells = times * np.array(design.cells)
    arm = np.concatenate([np.repeat([0, 1], cell) for cell in cells])
    return arm, np.repeat(np.arange(len(cells)), cells.sum(axis=1))


def true_effect(design: Design, metric: str, rng: np.random.Generator, times: int) -> float:
    found, stratum = [], layout(design, times)[1]
    for arm in 0, 1:
        everyone = Sample(design, np.full(len(stratum), arm), stratum, rng)
        if metric in QUANTILES:
            found.append(np.quantile(everyone.values(metric)[1], QUANTILES[metric]))
        else:
            found.append(np.divide(*map(np.sum, everyone.outcomes(metric))))
    return float(found[1] - found[0])


def estimate(design: Design, metric: str, rng: np.random.Generator) -> Estimate:
    arm, stratum = layout(design)
    sample = Sample(design, arm, stratum, rng)
    if metric in QUANTILES:
        unit, values = sample.values(metric)
        return headline(distribution(QUANTILES[metric], values, arm, stratum, unit), 1, "", FIXED)
    has_denominator = metric == "mean" or design.is_clustered
    past = sample.habit * sample.scale * rng.lognormal(0, 0.3, len(sample.unit))
    columns = np.array([*sample.outcomes(metric), past])[
        [True, has_denominator, design.has_covariate]
    ]
    terms = np.column_stack([np.bincount(sample.unit, column) for column in columns])
    sizes = np.bincount(sample.unit) if design.is_clustered else None
    return headline(
        record(terms, arm, stratum, sizes, has_denominator=has_denominator), 1, "", FIXED
    )


def coverage(
    metric: str, name: str, draws: int, seed: int = 1, times: int = 400
) -> tuple[float, float]:
    """The share of draws that could get a verdict, and the share of those that cover."""
    design, rng = DESIGNS[name], np.random.default_rng(seed)
    truth = true_effect(design, metric, rng, times)
    estimates = (estimate(design, metric, rng) for _ in range(draws))
    covered = [e.ci_low <= truth <= e.ci_high for e in estimates if not e.caveat]
    return len(covered) / draws, float(np.mean(covered)) if covered else np.nan


def cell(case: tuple[str, str], draws: int) -> str:
    if case[0] in QUANTILES and DESIGNS[case[1]].has_covariate:
        return ""
    judged, covered = coverage(*case, draws)
    withheld = f" ({1 - judged:.0%} no verdict)" if judged < 0.995 else ""
    return f"{covered:.1%}{withheld}" if judged else "no verdict"


if __name__ == "__main__":
    draws, cases = int(sys.argv[1]) if len(sys.argv) > 1 else 3000, list(product(METRICS, DESIGNS))
    print(f"| metric | {' | '.join(DESIGNS)} |\n|{'---|' * (len(DESIGNS) + 1)}")
    with ProcessPoolExecutor() as pool:
        cells = pool.map(cell, cases, [draws] * len(cases))
        for metric in METRICS:
            print(f"| {metric} | {' | '.join(next(cells) for _ in DESIGNS)} |", flush=True)
