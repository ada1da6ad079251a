"""Whether each unit has counterparts in the other arm, and which covariates deny it them."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from liftmart.stats.moments import Array
from liftmart.stats.observational.averages import Estimand, target
from liftmart.stats.observational.nuisances import THIN
from liftmart.stats.observational.sample import Indices, Mask, Sample

_BINS = 40
_MIN_EXPECTED = 10


@dataclass(frozen=True)
class Overlap:
    """Shares of the estimand's units."""

    scarce: float  # those whose counterparts are rare
    alone: float  # those of them who lie beyond the other arm's last unit


def is_scarce(propensity: Array, share: float, estimand: Estimand = "ate") -> Mask:
    """The test is relative to the treated `share`: a rare treatment is not a lack of overlap."""
    lacks_untreated = 1 - propensity < THIN * (1 - share)
    return lacks_untreated | (propensity < THIN * share) & (estimand == "ate")


def overlap(sample: Sample, propensity: Array, estimand: Estimand) -> Overlap:
    if sample.propensity is not None:
        return Overlap(0, 0)
    scarce = is_scarce(propensity, float(sample.treated.mean()), estimand)
    beyond = (propensity < propensity[sample.treated].min()) | (
        propensity > propensity[~sample.treated].max()
    )
    rows = target(sample, estimand)
    return Overlap(float(scarce[rows].mean()), float((scarce & beyond)[rows].mean()))


def overlapping(sample: Sample, propensity: Array) -> Mask:
    """Of the units with counterparts, those whose average effect can be known best.

    Crump, Hotz, Imbens and Mitnik (2009): keep 1 / (e (1 − e)) below twice its mean over those kept.
    """
    eligible = ~is_scarce(propensity, float(sample.treated.mean()))
    if not eligible.any():
        return eligible
    cost = 1 / (propensity * (1 - propensity)).clip(1e-12)
    ordered = np.sort(cost[eligible])
    is_worthwhile = ordered <= 2 * ordered.cumsum() / np.arange(1, len(ordered) + 1)
    return np.asarray(eligible & (cost <= ordered[is_worthwhile].max()))


def auc(score: Array, treated: Mask) -> float:
    """The chance that a treated unit scores above an untreated one."""
    n = int(treated.sum())
    return float((stats.rankdata(score)[treated].mean() - (n + 1) / 2) / (len(treated) - n))


def effective_size(sample: Sample, weights: Array) -> float:
    """Kish (1965): how many evenly weighted units would be as precise."""
    totals = sample.totals(weights)
    return float(totals.sum() ** 2 / (totals @ totals))


def given_away(sample: Sample, covariate: int) -> tuple[Mask, float]:
    """The rows whose arm this covariate alone all but fixes, and its AUC on held-out rows."""
    bins = _bins(sample.x[:, covariate], bool(sample.is_category[covariate]))
    share = float(sample.treated.mean())
    size, treated = np.bincount(bins), np.bincount(bins, sample.treated)
    rate = treated / size.clip(1)
    # A bin is telling only if chance would have put several of the absent arm in it.
    units = size
    if sample.cluster is not None and not sample.is_category[covariate]:
        units = np.bincount(np.unique(sample.cluster * len(size) + bins) % len(size))
    expected = units * np.where(rate < share, share, 1 - share)
    is_telling = is_scarce(rate, share) & (expected >= np.clip(units.sum() / 8, 4, _MIN_EXPECTED))
    cell = 2 * bins + np.arange(sample.n) % 2
    hits, counts = (np.bincount(cell, of, 2 * len(size)) for of in (sample.treated, None))
    other_half = ((hits + share) / (counts + 1))[cell ^ 1]
    return is_telling[bins], auc(other_half, sample.treated)


def _bins(column: Array, is_category: bool) -> Indices:
    """Levels, or quantiles. A value that many rows share, such as 0, gets a bin of its own."""
    values, codes, counts = np.unique(column, return_inverse=True, return_counts=True)
    if is_category or len(values) <= _BINS:
        return codes
    width = max(len(column) // _BINS, min(50, len(column) // 4))
    is_apart = (counts >= width) | np.isnan(values)
    starts = (np.diff((counts.cumsum() - counts) // width) > 0) | is_apart[1:] | is_apart[:-1]
    return np.append(0, starts.cumsum())[codes]
