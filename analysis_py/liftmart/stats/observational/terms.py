"""Covariates as the columns of a linear model. They depend on no outcome and no treatment."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from liftmart.stats.moments import Array
from liftmart.stats.observational.sample import Indices, Mask

MAX_LEVEL_TERMS = 300  # rarer levels are left to the trees
MAX_PRODUCTS = 40
_MAX_FACTORS = 100
_KNOTS = 0.005, 0.1, 0.3, 0.5, 0.7, 0.9, 0.995
_SURVEYED_ROWS = 50_000


@dataclass(frozen=True)
class Terms:
    """Stretches of numbers, each standardised, then indicators of levels and of unknowns."""

    numbers: Indices  # the covariate behind each stretch
    low: Array
    high: Array
    centre: Array
    scale: Array
    indicators: Indices  # the covariate behind each indicator
    levels: Array  # NaN indicates an unknown

    @classmethod
    def of(cls, x: Array, is_category: Mask, *, curved: bool = False) -> Self:
        """`curved` gives each number a broken line, which stays flat beyond its outliers."""
        x = x[:: len(x) // _SURVEYED_ROWS + 1]
        stretches, indicators = [], []
        for j, column in enumerate(x.T):
            known = column[~np.isnan(column)]
            values, counts = np.unique(known, return_counts=True)
            if 0 < len(known) < len(column):
                indicators.append((-len(column), j, np.nan))
            if len(values) < 2:
                continue
            if is_category[j]:
                indicators += [(-n, j, level) for level, n in zip(values, counts, strict=True)]
                continue
            knots = np.unique(np.quantile(known, _KNOTS, method="nearest"))
            pieces = [(-np.inf, np.inf)]
            if curved and len(knots) > 2:
                pieces = list(pairwise(knots))
            for low, high in pieces:
                piece = known.clip(low, high)
                stretches.append((j, low, high, piece.mean(), piece.std()))
        numbers, *shape = np.array(stretches).reshape(-1, 5).T
        commonest = sorted(indicators, key=lambda indicator: indicator[0])[:MAX_LEVEL_TERMS]
        _, owners, levels = np.array(commonest).reshape(-1, 3).T
        lows, highs, centre, scale = shape
        return cls(
            numbers.astype(np.intp), lows, highs, centre, scale, owners.astype(np.intp), levels
        )

    @property
    def owners(self) -> Indices:
        """The covariate behind each term."""
        return np.concatenate([self.numbers, self.indicators])

    def shares(self, n_covariates: int) -> Array:
        """For each term, the part of it that is each covariate's."""
        return np.eye(n_covariates)[self.owners]

    def __call__(self, x: Array) -> Array:
        stretches = x[:, self.numbers].clip(self.low, self.high)
        stretches -= self.centre
        stretches /= self.scale
        stretches[np.isnan(stretches)] = 0
        if not len(self.indicators):
            return stretches
        codes = x[:, self.indicators]
        return np.hstack(
            [stretches, (codes == self.levels) | np.isnan(codes) & np.isnan(self.levels)]
        )


@dataclass(frozen=True)
class Crossed:
    """Terms, then products of pairs of factors. Trees are slow to find these behind a line."""

    terms: Terms
    factors: Terms
    centre: Array
    pairs: Indices  # two rows

    @classmethod
    def screen(cls, terms: Terms, factors: Terms, x: Array, residuals: Array) -> Self:
        """Keeps the products whose score statistic passes the largest that noise would give."""
        z = _tamed(factors, x)
        centre = z.mean(axis=0)
        z -= centre
        weighted = z * residuals[:, None]
        score, variance = weighted.T @ z, (weighted**2).T @ z**2
        pairs = np.array(np.triu_indices(len(centre), 1))
        pairs = pairs[:, np.not_equal(*factors.owners[pairs])]
        evidence = (score**2 / variance.clip(1e-300))[*pairs]
        best = np.argsort(-evidence, kind="stable")[:MAX_PRODUCTS]
        return cls(
            terms, factors, centre, pairs[:, best[evidence[best] > 2 * np.log(2 + len(evidence))]]
        )

    def shares(self, n_covariates: int) -> Array:
        halves = self.factors.shares(n_covariates)[self.pairs].mean(axis=0)
        return np.vstack([self.terms.shares(n_covariates), halves])

    def __call__(self, x: Array) -> Array:
        z = _tamed(self.factors, x) - self.centre
        return np.hstack([self.terms(x), z[:, self.pairs[0]] * z[:, self.pairs[1]]])


def _tamed(factors: Terms, x: Array) -> Array:
    return factors(x)[:, :_MAX_FACTORS].clip(-3, 3)
