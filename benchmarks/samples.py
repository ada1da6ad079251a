"""Records taken straight from arrays, for simulations that skip the warehouse."""

from typing import Any

import numpy as np

from liftmart.stats.moments import Array, Moments
from liftmart.stats.quantiles import Distribution
from liftmart.stats.units import Labels, Units


def record(
    terms: Array,
    arm: Labels,
    stratum: Labels | None = None,
    sizes: Array | None = None,
    **kind: Any,
) -> Moments:
    """`terms` has a row for each unit. With `sizes`, the units are clusters' sums."""
    terms = np.array(terms, dtype=float).reshape(len(arm), -1)
    stratum = np.zeros(len(arm), dtype=int) if stratum is None else stratum
    outcome = terms[:, 0].copy()
    denominator = terms[:, 1] if kind.get("has_denominator") else np.ones(len(arm))
    centre = outcome.sum() / denominator.sum()
    terms[:, 0] -= centre * denominator
    units = Units(
        terms=terms,
        stratum=stratum,
        n_profiles=np.ones(len(arm)) if sizes is None else sizes,
        is_usual=np.column_stack([outcome == value for value in (0, outcome.min(), outcome.max())]),
        unit_weights=np.ones(stratum.max() + 1),
        centre=centre,
        is_summed=sizes is not None,
        **kind,
    )
    return next(units.moments(arm[None], arm.max() + 1))


def moments_of(*arms: Array, **kind: Any) -> Moments:
    """One stratum. Each arm has a row for each unit."""
    labels = np.repeat(np.arange(len(arms)), [len(arm) for arm in arms])
    return record(np.concatenate(arms), labels, **kind)


def distribution(
    share: float, values: Array, arm: Labels, stratum: Labels | None = None
) -> Distribution:
    stratum = np.zeros(len(arm), dtype=int) if stratum is None else stratum
    bins = np.unique(values, return_inverse=True)[1]
    ones = np.ones(len(arm))
    return Distribution(
        share, stratum, arm, bins, values, values, ones, ones[: stratum.max() + 1], 2
    )
