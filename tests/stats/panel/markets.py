"""Simulated regions, from the smallest to the largest."""

import numpy as np


def markets(seed, periods=60, count=10, spread=0.5, noise=0.02):
    """They share a trend and a week in proportion to their size, and their own noise lingers."""
    rng = np.random.default_rng(seed)
    sizes = np.sort(np.exp(spread * rng.normal(size=count)))
    shared = 0.005 * rng.normal(size=periods).cumsum() + 0.02 * np.sin(np.arange(periods) * 0.9)
    own = rng.normal(size=(periods, count))
    for period in range(1, periods):
        own[period] += 0.5 * own[period - 1]
    return 100 * sizes * (1 + shared[:, None] + noise * own)
