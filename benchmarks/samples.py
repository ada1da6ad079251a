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
    share: float,
    values: Array,
    arm: Labels,
    stratum: Labels | None = None,
    unit: Labels | None = None,
) -> Distribution:
    """`arm` and `stratum` are by unit, and `unit` by value. Without it, each value is a unit."""
    stratum = np.zeros(len(arm), dtype=int) if stratum is None else stratum
    unit = np.arange(len(arm)) if unit is None else unit
    order = np.lexsort([values, unit])
    values, unit, sizes = values[order], unit[order], np.bincount(unit, minlength=len(arm))
    place = np.arange(len(unit)) - (sizes.cumsum() - sizes)[unit]
    bins, ones = np.unique(values, return_inverse=True)[1] + 1, np.ones(len(unit))

    def rows(of_values: Array, of_units: Array | int = 0) -> Any:
        return np.append(of_values, np.broadcast_to(of_units, len(arm)))

    return Distribution(
        share,
        *(
            rows(stratum[unit], stratum),
            rows(arm[unit], arm),
            rows(bins),
            rows(values),
            rows(values),
        ),
        *(rows(ones), rows(ones), rows(2.0 * place + 1), rows(sizes[unit] * ones)),
        *(rows(0 * ones, 1), rows(0 * ones, 1), np.ones(stratum.max() + 1), 2),
    )


def splits(values: Array, is_in: Array, is_treated: Array) -> Moments:
    """A batch with a record for each way of splitting the profiles, and within it each look.

    `values` and `is_in` have a row for each profile and a column for each look. `is_treated` has a
    row for each split.
    """
    terms = [is_in * term for term in (1.0, values, values**2, values**3, values == 0, values == 1)]
    treated = np.stack([is_treated @ term for term in terms], axis=-1)
    control = np.stack([term.sum(axis=0) for term in terms], axis=-1) - treated
    sums = np.stack([control, treated], axis=-2).reshape(-1, 1, 2, len(terms))
    n = sums[..., 0].round()
    means = sums[..., 1:4] / np.maximum(n, 1)[..., None]
    variance = (means[..., 1] - means[..., 0] ** 2).clip(0) * n / np.maximum(n - 1, 1)
    return Moments(
        *(n, n, np.maximum(n - 1, 0), means[..., :1], variance[..., None, None], means[..., 1:]),
        n_usual=sums[..., [4, 4, 5]].round(),
        unit_weights=np.ones((len(n), 1)),
    )
