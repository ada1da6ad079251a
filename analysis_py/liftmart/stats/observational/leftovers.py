"""Confounding that a listed covariate leaves behind, because the models could not learn all of it."""

from dataclasses import replace

import numpy as np

from liftmart.stats.moments import Array
from liftmart.stats.observational.averages import Estimate, arm_scores, naive
from liftmart.stats.observational.nuisances import Nuisances
from liftmart.stats.observational.sample import Indices, Mask, Sample
from liftmart.stats.observational.terms import Terms

_FIT_ROWS = 20_000
_MIN_MIXED = 10  # levels that hold both arms


def bias_between_levels(sample: Sample, fitted: Nuisances, covariate: int) -> Estimate:
    """The residual effect among all units, less that within levels, which no level can confound."""
    level = np.unique(sample.x[:, covariate], return_inverse=True)[1]
    shares = np.bincount(level, sample.treated) / np.bincount(level)
    if ((shares > 0) & (shares < 1)).sum() < _MIN_MIXED:
        return Estimate()
    surprise, residual = sample.treated - fitted.propensity, fitted.residuals(sample)

    def slope(group: Indices) -> tuple[float, Array]:
        x, y = (
            v - (np.bincount(group, v) / np.bincount(group))[group] for v in (surprise, residual)
        )
        found = float(x @ y / (x @ x))
        return found, x * (y - found * x) / (x @ x)

    (pooled, of_pooled), (within, of_within) = slope(np.zeros_like(level)), slope(level)
    by_level = replace(sample, cluster=level)
    return Estimate.of(pooled - within, of_pooled - of_within, by_level)


def bias_among_unknown(sample: Sample, fitted: Nuisances, is_unknown: Mask) -> Estimate:
    """How far the effect among the units that lack a covariate lies from that among the rest."""
    untreated, treated = arm_scores(sample, fitted)
    return naive(replace(sample, treated=is_unknown, y=treated - untreated))


def bias_without(sample: Sample, covariates: Mask, among: Mask) -> float:
    """How far a linear model's effect moves, among those units, if those covariates are hidden."""
    rows = np.flatnonzero(among)
    sample = sample.take(rows[:: len(rows) // _FIT_ROWS + 1])
    terms = Terms.of(sample.x, sample.is_category, curved=True)
    products = np.cov(np.column_stack([terms(sample.x), sample.treated, sample.y]), rowvar=False)

    def effect(is_used: Mask) -> float:
        by = np.flatnonzero(np.append(is_used, True))
        return float(np.linalg.lstsq(products[np.ix_(by, by)], products[by, -1], 1e-10)[0][-1])

    return effect(~covariates[terms.owners]) - effect(np.ones(len(terms.owners), bool))
