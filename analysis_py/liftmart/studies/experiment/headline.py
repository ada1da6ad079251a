"""The estimate that the design calls for. Results, segments, days and rehearsals all use it."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from liftmart.stats import adequacy, effects, quantiles, skew, slopes
from liftmart.stats.moments import Moments, together
from liftmart.stats.quantiles import Distribution
from liftmart.studies.experiment.estimates import Analysis, Estimate, describe, describe_all
from liftmart.studies.experiment.records import Reduced

Batch = Moments | Sequence[Reduced | None]


def headline(
    reduced: Reduced | None, arm: int, plain_method: str, analysis: Analysis, baseline: int = 0
) -> Estimate:
    """`plain_method` names the design's estimate where no covariate adjusts it."""
    if reduced is None or not (pair := reduced.pair(baseline, arm)).n.size:
        sizes = reduced.n_profiles.sum(axis=0)[[baseline, arm]] if reduced else (0, 0)
        lack = "No stratum has both arms." if min(sizes) else "An arm has no known outcomes."
        return Estimate(plain_method, round(sizes[0]), round(sizes[1]), caveat=lack)
    if isinstance(pair, Distribution):
        return describe(
            "quantile", quantiles.compare(pair), pair, analysis, quantiles.shortfall(pair)
        )
    return _of_pairs(pair.at(None), plain_method, analysis)[0]


def as_batch(reduced: Reduced | None) -> Batch:
    return reduced.at(None) if isinstance(reduced, Moments) else [reduced]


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
