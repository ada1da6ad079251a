"""Intervals and p-values for one planned look. NaN stands for undefined."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from liftmart.stats.comparison import Comparison
from liftmart.stats.moments import Numbers


def p_value(t: Numbers, df: Numbers) -> Numbers:
    return 2 * special.stdtr(df, -np.abs(t))


def critical_value(df: Numbers, alpha: float) -> Numbers:
    return -special.stdtrit(df, alpha / 2)


def detectable_effect(se: Numbers, df: Numbers, critical: Numbers) -> Numbers:
    """The effect that passes the critical value four times in five."""
    return (critical + special.stdtrit(df, 0.8)) * se


def lift(comparison: Comparison) -> Numbers:
    """The effect over the absolute control mean, so that both have one sign."""
    control = np.abs(comparison.means[..., 0])
    # Values that cancel leave rounding error, not a mean.
    is_zero = control <= 1e-9 * np.sqrt(np.maximum(comparison.covariance[..., 0, 0], 0))
    return comparison.effect / np.where(is_zero, np.nan, control)


def lift_interval(comparison: Comparison, critical: Numbers) -> tuple[Numbers, Numbers]:
    """Fieller (1954). It is unbounded, so NaN, where the control mean cannot be told from 0."""
    control, effect = comparison.means[..., 0], comparison.effect
    of_control, between = comparison.covariance[..., 0, 0], comparison.covariance[..., 0, 1]
    a = control**2 - critical**2 * of_control
    b = np.sign(control) * (control * effect - critical**2 * (between - of_control))
    c = effect**2 - (critical * comparison.se) ** 2
    a = np.where(a > 0, a, np.nan)
    half_width = np.sqrt(np.maximum(b**2 - a * c, 0))
    return (b - half_width) / a, (b + half_width) / a


def heterogeneity(effects: Sequence[float], errors: Sequence[float], dfs: Sequence[float]) -> float:
    """Welch's (1951) test that independent effects are equal. NaN for fewer than two."""
    k = len(effects)
    if k < 2:
        return math.nan
    weights = 1 / np.square(errors)
    q = weights @ (np.array(effects) - np.average(effects, weights=weights)) ** 2
    noise = ((1 - weights / weights.sum()) ** 2 / dfs).sum() / (k**2 - 1)
    return float(special.fdtrc(k - 1, 1 / (3 * noise), q / (k - 1) / (1 + 2 * (k - 2) * noise)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm (1979). An undefined test keeps its place in the family, so others gain nothing."""
    raw = np.array(p_values, dtype=float)
    order = np.argsort(raw)  # NaN sorts last
    stepped = np.maximum.accumulate(raw[order] * np.arange(len(raw), 0, -1))
    adjusted = np.empty_like(raw)
    adjusted[order] = np.minimum(stepped, 1)
    return [float(p) for p in adjusted]
