"""How alike the arms are, before and after weighting."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from liftmart.stats.inference import p_value
from liftmart.stats.moments import Array
from liftmart.stats.observational.averages import Estimate, weighted_difference
from liftmart.stats.observational.sample import Sample

MAX_LEVELS = 20  # of each category, the commonest


@dataclass(frozen=True)
class Balance:
    """Differences of means, over the pooled standard deviation before weighting (Austin, 2009)."""

    covariate: int
    level: float | None  # NaN for being unknown, None for a number itself
    before: float
    after: float
    p_value: float  # of the difference after weighting


def balance(sample: Sample, signed: Array) -> Iterator[Balance]:
    arms = ~sample.treated, sample.treated
    for covariate, level, values in columns(sample):
        sd = math.sqrt(sum(values[arm].var() for arm in arms) / 2)
        if not any(np.ptp(values[arm]) for arm in arms):
            sd = float(values.std())  # it is the treatment under another name
        before = values[arms[1]].mean() - values[arms[0]].mean()
        after = Estimate.of(*weighted_difference(sample, values, signed), sample)
        # A rare level that one small arm lacks has no variance there, so the pooled one is a floor.
        se = np.fmax(after.se, values.std() * math.sqrt(signed @ signed))
        p = p_value(after.effect / se, np.fmin(after.df, sample.n - 1))
        yield Balance(covariate, level, float(before / sd), after.effect / sd, p)


def columns(sample: Sample) -> Iterator[tuple[int, float | None, Array]]:
    """Each number, each level and each kind of unknown that varies."""
    for j, column in enumerate(sample.x.T):
        is_unknown = np.isnan(column)
        if is_unknown.all():
            continue
        if is_unknown.any():
            yield j, math.nan, is_unknown * 1.0
        if np.nanmin(column) == np.nanmax(column):
            continue
        if sample.is_category[j]:
            levels = np.unique(column[~is_unknown])[:MAX_LEVELS]
            yield from ((j, float(level), (column == level) * 1.0) for level in levels)
        else:
            yield j, None, np.where(is_unknown, 0, column - np.nanmean(column))
