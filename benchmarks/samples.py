"""Moments taken straight from arrays, for simulations that skip the warehouse."""

import numpy as np

from liftmart.stats.moments import Array, Moments


def moments_of(*arms: Array) -> list[Moments]:
    """Each arm has a row per unit: the outcome, then any covariates."""
    tables = [np.asarray(arm, dtype=float).reshape(len(arm), -1) for arm in arms]
    floor = min(table[:, 0].min() for table in tables)
    ceiling = max(table[:, 0].max() for table in tables)
    found = []
    for table in tables:
        outcome, mean = table[:, 0], table.mean(axis=0)
        centred = table - mean
        found.append(
            Moments(
                n=len(table),
                mean=mean,
                covariance=centred.T @ centred / max(len(table) - 1, 1),
                third_moment=float((centred[:, 0] ** 2) @ centred[:, 0] / len(table)),
                n_zero=int((outcome == 0).sum()),
                n_at_floor=int((outcome == floor).sum()),
                n_at_ceiling=int((outcome == ceiling).sum()),
            )
        )
    return found
