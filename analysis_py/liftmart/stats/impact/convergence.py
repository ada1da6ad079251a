"""Whether chains agree: Vehtari, Gelman, Simpson, Carpenter and Bürkner (2021).

Each function takes one quantity's draws, a row for each chain.
"""

import numpy as np
from scipy import special

from liftmart.stats.moments import Array


def r_hat(draws: Array) -> float:
    """Rank-normalised and split; the worse of the one for location and the one for spread."""
    folded = np.abs(draws - np.median(draws))
    ratios = (pooled / within for within, pooled in map(_variances, map(_scores, (draws, folded))))
    return float(np.sqrt(max(ratios)))


def effective_size(draws: Array) -> float:
    """The bulk effective sample size, by Geyer's initial monotone sequence."""
    scores = _scores(draws)
    length, (within, pooled) = scores.shape[1], _variances(scores)
    spectrum = np.abs(np.fft.rfft(scores - scores.mean(axis=1, keepdims=True), 2 * length)) ** 2
    covariances = np.fft.irfft(spectrum)[:, :length].mean(axis=0) / (length - 1)
    correlations = 1 - (within - covariances) / pooled
    pairs = correlations[: length // 2 * 2].reshape(-1, 2).sum(axis=1)
    time = 2 * np.minimum.accumulate(pairs).clip(0).sum() - 1
    return float(scores.size / max(time, 1 / np.log10(scores.size)))


def _scores(draws: Array) -> Array:
    """Normal scores of the ranks, with each chain cut in two."""
    halves = draws[:, : draws.shape[1] // 2 * 2].reshape(2 * len(draws), -1)
    ordered = np.sort(halves, axis=None)
    ranks = (np.searchsorted(ordered, halves) + np.searchsorted(ordered, halves, "right") + 1) / 2
    return np.asarray(special.ndtri((ranks - 3 / 8) / (halves.size + 1 / 4)))


def _variances(chains: Array) -> tuple[float, float]:
    within = chains.var(axis=1, ddof=1).mean()
    return within, within * (1 - 1 / chains.shape[1]) + chains.mean(axis=1).var(ddof=1)
