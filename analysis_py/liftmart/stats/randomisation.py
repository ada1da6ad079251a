"""P-values for signs that an assignment was not random."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special, stats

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


def allocation_drift(daily_counts: Array, is_open: bool) -> float:
    """Whether the split changes over days (rows). NaN if there is only one period to compare.

    One test looks for any uneven days and another for a lasting step, as a ramp-up makes.
    """
    periods = _merge_small(daily_counts[:, daily_counts.sum(axis=0) > 0])
    if min(periods.shape) < 2:
        return math.nan
    before = periods.cumsum(axis=0)
    step = min(_homogeneity(np.array([early, before[-1] - early])) for early in before[:-1])
    p = 2 * min(_homogeneity(periods), step * (len(periods) - 1))
    # The look after d periods spends 1/(d(d − 1)) of the level, which sums to 1 over all looks.
    return min(1.0, p * len(periods) * (len(periods) - 1) if is_open else p)


def balance(control: Moments, treatment: Moments) -> tuple[Array, Array]:
    """Each term's standardised difference and p-value.

    With unequal arms and a skewed term, Welch's error and the pooled one fail in opposite
    directions, so the larger is used.
    """
    total = control.n + treatment.n
    difference = treatment.mean - control.mean
    variances = np.diag(control.covariance), np.diag(treatment.covariance)
    scatter = (control.n - 1) * variances[0] + (treatment.n - 1) * variances[1]
    pooled = (scatter + difference**2 * control.n * treatment.n / total) / (total - 1)
    error = np.maximum(
        variances[0] / control.n + variances[1] / treatment.n,
        pooled * (1 / control.n + 1 / treatment.n),
    )
    varies = np.sqrt(pooled) > 1e-12 * np.abs(control.mean)
    difference = np.where(varies, difference, np.nan)
    return difference / np.sqrt(pooled), 2 * special.ndtr(-np.abs(difference) / np.sqrt(error))


def unequal_rates(hits: Sequence[int], totals: Sequence[int]) -> float:
    """Fisher's exact test of each arm against the rest, with Bonferroni's correction."""
    arms = range(1 if len(hits) == 2 else len(hits))
    tables = ([[hits[i], totals[i]], [sum(hits) - hits[i], sum(totals) - totals[i]]] for i in arms)
    smallest = min(stats.fisher_exact([[h, n - h] for h, n in table]).pvalue for table in tables)
    return min(1.0, float(smallest) * len(arms))


def _homogeneity(table: Array) -> float:
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    df = (table.shape[0] - 1) * (table.shape[1] - 1)
    return float(special.chdtrc(df, ((table - expected) ** 2 / expected).sum()))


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
