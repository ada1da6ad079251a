"""Intervals and p-values for one planned look. NaN stands for undefined."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from liftmart.stats.comparison import Comparison


def p_value(t: float, df: float) -> float:
    return float(2 * special.stdtr(df, -abs(t)))


def critical_value(df: float, alpha: float) -> float:
    return float(-special.stdtrit(df, alpha / 2))


def detectable_effect(se: float, df: float, critical: float) -> float:
    """The effect that passes the critical value four times in five."""
    return (critical + float(special.stdtrit(df, 0.8))) * se


def lift(comparison: Comparison) -> float:
    """The effect over the absolute control mean, so that both have one sign."""
    control = abs(float(comparison.means[0]))
    # Values that cancel leave rounding error, not a mean.
    is_zero = control <= 1e-9 * math.sqrt(max(comparison.covariance[0, 0], 0))
    return math.nan if is_zero else comparison.effect / control


def lift_interval(comparison: Comparison, critical: float) -> tuple[float, float]:
    """Fieller (1954). It is unbounded, so NaN, where the control mean cannot be told from 0."""
    sign = math.copysign(1, comparison.means[0])
    to_control_and_effect = np.array([[sign, 0], [-1, 1]])
    control, effect = to_control_and_effect @ comparison.means
    spread = critical**2 * to_control_and_effect @ comparison.covariance @ to_control_and_effect.T
    a = control**2 - spread[0, 0]
    b = control * effect - spread[0, 1]
    c = effect**2 - spread[1, 1]
    if not a > 0 or math.isnan(comparison.se):
        return math.nan, math.nan
    half_width = math.sqrt(max(b**2 - a * c, 0))
    return float((b - half_width) / a), float((b + half_width) / a)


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
