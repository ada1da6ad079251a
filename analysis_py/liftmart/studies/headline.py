"""The estimate that the design calls for. Results, segments, days and rehearsals all use it."""

from liftmart.stats import adequacy, effects, quantiles, slopes
from liftmart.stats.quantiles import Distribution
from liftmart.studies.estimates import Analysis, Estimate, describe
from liftmart.studies.records import Sample


def headline(sample: Sample | None, arm: int, plain_method: str, analysis: Analysis) -> Estimate:
    """`plain_method` names the design's estimate where no covariate adjusts it."""
    if sample is None or not (pair := sample.pair(0, arm)).n.size:
        sizes = sample.n_profiles.sum(axis=0)[[0, arm]] if sample else (0, 0)
        lack = "No stratum has both arms." if min(sizes) else "An arm has no known outcomes."
        return Estimate(plain_method, round(sizes[0]), round(sizes[1]), caveat=lack)
    if isinstance(pair, Distribution):
        return describe(
            "quantile", quantiles.compare(pair), pair, analysis, quantiles.shortfall(pair)
        )
    method, terms, fits = slopes.best_fit(analysis.allowed(pair))
    comparison = effects.compare(terms, fits)
    return describe(method or plain_method, comparison, pair, analysis, adequacy.shortfall(pair))
