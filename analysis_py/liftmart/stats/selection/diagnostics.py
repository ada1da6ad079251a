"""Whether the proxy can be leant on, and where the answer would change."""

import math

import numpy as np
from scipy import optimize

from liftmart.stats.selection.means import MeanBias
from liftmart.stats.selection.proportions import ProportionBias

Index = MeanBias | ProportionBias

FOLDS = 10


def held_out_correlation(index: Index, rng: np.random.Generator) -> float:
    """The proxy's correlation on answers that it was not fitted to."""
    sample = index.sample
    whitened = (sample.rows[:, :-1] - sample.mean[:-1]) @ sample.directions()[0]
    terms, outcome = np.column_stack([np.ones(len(whitened)), whitened]), sample.rows[:, -1]
    fold, proxy = rng.permutation(len(terms)) % FOLDS, np.zeros(len(terms))
    for held in (fold == number for number in range(FOLDS)):
        # The intercept is left out: it leans against whatever was held out.
        proxy[held] = whitened[held] @ index.fit_proxy(terms[~held], outcome[~held])[1:]
    return index.proxy_correlation(proxy, outcome) if proxy.any() else 0.0


def tipping_point(index: Index, threshold: float) -> float:
    """The least φ at which the adjusted mean is no longer on the sample's side. NaN if none."""
    lead = index.sample.mean[-1] - threshold
    grid = np.linspace(0, 1, 201)
    has_crossed = np.sign(lead) * (lead - index.bias(grid)) <= 0
    if not has_crossed.any() or has_crossed[0]:
        return 0.0 if has_crossed[0] else math.nan
    first = int(has_crossed.argmax())
    return float(optimize.brentq(lambda phi: lead - index.bias(phi), grid[first - 1], grid[first]))
