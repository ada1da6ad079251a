"""P-values for signs that an assignment was not random."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from liftmart.stats.moments import Array, Moments
from liftmart.stats.sequential import anytime_multinomial

# Below this expected count, the far tail of a chi-square test is not to be trusted.
_MIN_EXPECTED = 20


def sample_ratio(counts: Sequence[int], weights: Sequence[float], is_open: bool) -> float:
    """Pearson's test of the arms' sizes, or an exact one under daily looks or small counts."""
    shares = np.array(weights) / sum(weights)
    expected = shares * sum(counts)
    if is_open or expected.min() < 5:
        return anytime_multinomial(counts, list(shares))
    return float(special.chdtrc(len(counts) - 1, ((counts - expected) ** 2 / expected).sum()))


def even_loss(lost: Sequence[float], sizes: Sequence[float]) -> float:
    """Whether losses fall on the arms in proportion to their sizes.

    Each arm is held to the binomial tail, which is exact however few are lost, with Bonferroni's bound.
    """
    counts, shares = np.array(lost), np.array(sizes) / sum(sizes)
    tails = special.betainc(np.maximum(counts, 1e-9), counts.sum() - counts + 1, shares)
    return float(min(len(counts) * tails.min(), 1))


def allocation_drift(daily_counts: Array, is_open: bool) -> float:
    """Whether the split changes over days (rows). NaN if there is only one period to compare.

    One test looks for any uneven days and another for a lasting step, as a ramp-up makes.
    """
    periods = _merge_small(daily_counts[:, daily_counts.sum(axis=0) > 0])
    if min(periods.shape) < 2:
        return math.nan
    before = periods.cumsum(axis=0)
    step = min(independence(np.array([[early, before[-1] - early]])) for early in before[:-1])
    p = 2 * min(independence(periods[None]), step * (len(periods) - 1))
    # The look after d periods spends 1/(d(d − 1)) of the level, which sums to 1 over all looks.
    return min(1.0, p * len(periods) * (len(periods) - 1) if is_open else p)


def balance(pair: Moments, design_effect: float = 1) -> tuple[Array, Array]:
    """Each term's standardised difference within strata, and its p-value.

    With unequal arms and a skewed term, Welch's error and the pooled one fail in opposite
    directions, so the larger is used.
    """
    n, shares = pair.n[:, :2, None], pair.shares
    total, differences = n.sum(axis=1), pair.mean[:, 1] - pair.mean[:, 0]
    variances = np.diagonal(pair.covariance[:, :2], axis1=2, axis2=3).clip(0)
    scatter = ((n - 1) * variances).sum(axis=1) + differences**2 * n.prod(axis=1) / total
    pooled = scatter / (total - 1)
    error = design_effect * np.maximum(
        shares**2 @ (variances / n).sum(axis=1), shares**2 @ (pooled * (1 / n).sum(axis=1))
    )
    spread = np.sqrt(shares @ pooled)
    varies = spread > 1e-9 * np.abs(pair.mean[:, :2]).max(axis=(0, 1))
    difference = np.where(varies, shares @ differences, np.nan)
    return difference / spread, 2 * special.ndtr(-np.abs(difference) / np.sqrt(error))


def independence(tables: Array) -> float:
    """Pearson's test, summed over a table for each stratum. Sparse tables are passed over."""
    statistic, df = 0.0, 0
    for table in tables:
        table = table[table.sum(axis=1) > 0][:, table.sum(axis=0) > 0]
        expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / max(table.sum(), 1)
        if table.size and expected.min() >= 5:
            statistic += ((table - expected) ** 2 / expected).sum()
            df += (table.shape[0] - 1) * (table.shape[1] - 1)
    return float(special.chdtrc(df, statistic)) if df else math.nan


def _merge_small(daily_counts: Array) -> Array:
    if not daily_counts.size:
        return daily_counts
    needed = _MIN_EXPECTED * daily_counts.sum() / daily_counts.sum(axis=0).min()
    periods = [np.zeros(daily_counts.shape[1])]
    for day in daily_counts:
        if periods[-1].sum() >= needed:
            periods.append(day)
        else:
            periods[-1] = periods[-1] + day
    if len(periods) > 1 and periods[-1].sum() < needed:
        periods[-2:] = [periods[-2] + periods[-1]]
    return np.array(periods)
