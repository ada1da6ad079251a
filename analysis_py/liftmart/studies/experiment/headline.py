"""The estimate that the design calls for. Results, segments, days and rehearsals all use it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from liftmart.stats import adequacy, effects, quantiles, skew, slopes, switchback
from liftmart.stats.moments import Moments, together
from liftmart.stats.quantiles import Distribution
from liftmart.studies.experiment.estimates import Analysis, Estimate, describe, describe_all
from liftmart.studies.experiment.periods import PeriodSample
from liftmart.studies.experiment.records import Reduced

Sample = Reduced | PeriodSample | None
Batch = Moments | Sequence[Sample]


def headline(
    sample: Sample, arm: int, plain_method: str, analysis: Analysis, baseline: int = 0
) -> Estimate:
    """`plain_method` names the design's estimate where no covariate adjusts it."""
    reduced = sample.moments if isinstance(sample, PeriodSample) else sample
    if reduced is None or not (pair := reduced.pair(baseline, arm)).n.size:
        sizes = reduced.n_profiles.sum(axis=0)[[baseline, arm]] if reduced else (0, 0)
        lack = "No stratum has both arms." if min(sizes) else "An arm has no known outcomes."
        return Estimate(plain_method, round(sizes[0]), round(sizes[1]), caveat=lack)
    if isinstance(pair, Distribution):
        comparison = quantiles.compare(pair)
        comparison = replace(comparison, covariance=comparison.covariance * analysis.design_effect)
        return describe("quantile", comparison, pair, analysis, quantiles.shortfall(pair))
    if isinstance(sample, PeriodSample):
        fit = switchback.compare(sample.periods, baseline, arm, pair.centre, analysis.adjust)
        unfitted = (
            None
            if fit.comparison.df
            else "Too few places have had both variants at different times."
        )
        return describe(
            plain_method, fit.comparison, pair, analysis, adequacy.shortfall(pair) or unfitted
        )
    return _of_pairs(pair.at(None), plain_method, analysis)[0]


def as_batch(sample: Sample) -> Batch:
    return sample.at(None) if isinstance(sample, Moments) else [sample]


def headlines(
    batches: Sequence[Batch], arm: int, plain_method: str, analysis: Analysis, baseline: int = 0
) -> list[Sequence[Estimate]]:
    """The same for each record of each batch."""
    work = partial(
        _of_batch, arm=arm, plain_method=plain_method, analysis=analysis, baseline=baseline
    )
    of_moments = iter(together(work, [batch for batch in batches if isinstance(batch, Moments)]))
    return [
        next(of_moments)
        if isinstance(batch, Moments)
        else [headline(r, arm, plain_method, analysis, baseline) for r in batch]
        for batch in batches
    ]


def _of_batch(
    batch: Moments, arm: int, plain_method: str, analysis: Analysis, baseline: int
) -> list[Estimate]:
    """Records that have the same strata are worked out at once."""
    alike: dict[bytes, list[int]] = {}
    for position, has_both in enumerate(batch.n[..., [baseline, arm]].min(axis=-1) > 0):
        alike.setdefault(has_both.tobytes(), []).append(position)
    found: dict[int, Estimate] = {}
    for positions in alike.values():
        if (pairs := batch.at(positions).pair(baseline, arm)).n.size:
            found |= zip(positions, _of_pairs(pairs, plain_method, analysis), strict=True)
        else:
            found |= {
                i: headline(batch.at(i), arm, plain_method, analysis, baseline) for i in positions
            }
    return [found[position] for position in range(len(found))]


def _of_pairs(pairs: Moments, plain_method: str, analysis: Analysis) -> list[Estimate]:
    pairs = analysis.allowed(pairs)
    methods, found = slopes.best_method(pairs), dict[int, Estimate]()
    for method in set(methods.tolist()):
        own = pairs.at(positions := np.flatnonzero(methods == method))
        comparison = effects.compare(*slopes.fit(method, own))
        shape = skew.shape_of(own)
        caveats = adequacy.shortfalls(own, shape)
        estimates = describe_all(method or plain_method, comparison, own, analysis, caveats, shape)
        found |= zip(positions.tolist(), estimates, strict=True)
    return [found[position] for position in range(len(found))]
