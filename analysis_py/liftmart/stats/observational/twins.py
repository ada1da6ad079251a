"""Rows that repeat one unit, as a resampled panel or a join that fanned out leaves them.

Trees would recognise a held-out row by its twins, and errors would count one unit many times.
"""

import numpy as np

from liftmart.stats.observational.sample import Indices, Sample

TOLERANCE = 1e-3  # of a covariate's spread
_MIN_UNITS = 100
_MIN_EXPECTED = 30


def find_twins(sample: Sample) -> Indices | None:
    """A code for each set of twins, or None if rows are alike only by chance.

    Coarse covariates make many rows alike, but those fall in both arms. Twins never do.
    """
    group = np.zeros(sample.n, np.intp)
    glance = sample.x[:: sample.n // 2000 + 1]
    for j in np.argsort([len(np.unique(column)) for column in glance.T], kind="stable"):
        column = sample.x[:, j]
        known = column[~np.isnan(column)]
        if not len(known):
            continue
        spread = 0 if sample.is_category[j] else np.ptp(np.quantile(known, [0.16, 0.84])) / 2
        order = np.lexsort([column, group])
        is_new = (np.diff(group[order]) > 0) | (np.diff(column[order]) > TOLERANCE * spread)
        group[order] = np.append(0, (is_new | np.diff(np.isnan(column[order]))).cumsum())
        if group.max() > 0.6 * sample.n:
            return None
    size = np.bincount(group)
    treated = np.bincount(group, sample.treated)
    share = sample.treated.mean()
    mixed = np.count_nonzero((treated > 0) & (treated < size))
    by_chance = (1 - share**size - (1 - share) ** size).sum()
    is_repeated = len(size) >= _MIN_UNITS and by_chance >= _MIN_EXPECTED and mixed < by_chance / 20
    return group if is_repeated else None
