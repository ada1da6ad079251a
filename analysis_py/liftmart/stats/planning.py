"""Sample size, power and detectable effect for the test that liftmart will run."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from scipy import optimize, special

from liftmart.errors import InputError
from liftmart.stats import inference, sequential, spending
from liftmart.stats.moments import Array

Stopping = Literal["fixed", "sequential", "anytime"]
_MAX_PROFILES = 1e13


@dataclass(frozen=True)
class Plan:
    """Profiles to assign to the control and to each treatment, and what they can detect."""

    n_control: int
    n_treatment: int
    n_total: int
    mde: float
    power: float
    expected_total: int  # enrolled and mature when it is decided, on average, if the effect is mde
    stopping: Stopping


def power(
    baseline: float,
    *,
    mde: float | None = None,
    profiles: int | None = None,
    sd: float | None = None,
    power: float = 0.8,
    alpha: float = 0.05,
    ratio: float = 1.0,
    treatments: int = 1,
    metrics: int = 1,
    cluster_size: float = 1.0,
    icc: float = 0.0,
    missing: float = 0.0,
    correlation: float = 0.0,
    stopping: Stopping = "fixed",
) -> Plan:
    """The sample size for `mde`, the mde for `profiles` in total or, given both, the power.

    Without `sd`, `baseline` is a rate. `ratio` is each treatment's size over the control's.
    `correlation` is that between the metric and its covariates.
    """
    rules = {
        "Give mde, profiles or both.": mde is not None or profiles is not None,
        "mde is the absolute effect to detect, so it can't be 0.": mde is None
        or 0 < abs(mde) < math.inf,
        "baseline must be a finite number.": math.isfinite(baseline),
        "sd must be above 0.": sd is None or 0 < sd < math.inf,
        "baseline is a rate between 0 and 1. For a mean, give sd too.": sd is not None
        or 0 < baseline < 1,
        "baseline plus mde must be a rate between 0 and 1.": sd is not None
        or 0 < baseline + (mde or 0) < 1,
        "alpha must be between 0 and 0.5.": 0 < alpha < 0.5,
        "power must be between alpha and 1.": alpha < power < 1,
        "ratio must be above 0.": 0 < ratio < math.inf,
        "treatments and metrics must be at least 1.": min(treatments, metrics) >= 1,
        "cluster size must be at least 1.": 1 <= cluster_size < math.inf,
        "icc must be from 0 to 1.": 0 <= icc <= 1,
        "icc needs a cluster size above 1.": icc == 0 or cluster_size > 1,
        "missing must be from 0 up to 1.": 0 <= missing < 1,
        "correlation must be between -1 and 1.": abs(correlation) < 1,
        "stopping must be fixed, sequential or anytime.": stopping in get_args(Stopping),
    }
    for message, holds in rules.items():
        if not holds:
            raise InputError(message)

    # Holm's first step is Bonferroni's, and is all that a lone true effect can count on.
    level = alpha / (treatments * metrics)
    known_per_cluster = max(cluster_size * (1 - missing), 1)
    inflation = (1 + (known_per_cluster - 1) * icc) * (1 - correlation**2)

    def test_at(n_control: float, n_treatment: float, effect: float) -> tuple[float, float, float]:
        """The expected t, its degrees of freedom, and the always-valid test's information."""
        known = n_control * (1 - missing), n_treatment * (1 - missing)
        rates = baseline, baseline + effect
        variances = [sd**2 if sd else rate * (1 - rate) for rate in rates]
        parts = [inflation * v / n for v, n in zip(variances, known, strict=True)]
        units = [n / known_per_cluster for n in known]
        df = sum(parts) ** 2 / sum(p**2 / (u - 1) for p, u in zip(parts, units, strict=True))
        # A run tunes that test to the size that it will have after three weeks.
        tuned = max(4 / (1 / units[0] + 1 / units[1]), sequential.DEFAULT_PLANNED_PROFILES)
        return (
            abs(effect) / math.sqrt(sum(parts)),
            df,
            sequential.information(units[0], units[1], tuned),
        )

    def wins_by_look(shift: float, df: float) -> Array:
        # An estimated variance costs as much as it does a single look.
        drift = shift * -special.ndtri(level / 2) / inference.critical_value(df, level)
        return spending.crossings(spending.Looks.even(), level, drift)

    def power_at(n_control: float, n_treatment: float, effect: float) -> float:
        shift, df, seen = test_at(n_control, n_treatment, effect)
        if stopping == "sequential":
            return min(float(wins_by_look(shift, df).sum()), 1)
        if stopping == "fixed":
            return _rejection_rate(shift, df, inference.critical_value(df, level))
        return _rejection_rate(shift, df, sequential.anytime_critical_value(df, seen, level))

    smallest = 2 * known_per_cluster / (1 - missing) / min(ratio, 1)
    if profiles is None:
        assert mde is not None
        effect = mde
        needed = _reach(power, lambda n: power_at(n, n * ratio, effect), smallest, _MAX_PROFILES)
        n_control, n_treatment = (
            math.ceil(math.ceil(n / cluster_size) * cluster_size) for n in (needed, needed * ratio)
        )
    else:
        share = profiles / (1 + treatments * ratio)
        if not smallest <= share <= _MAX_PROFILES:
            raise InputError(f"profiles must give each arm from 2 to {_MAX_PROFILES:.0e} units.")
        n_treatment = round(share * ratio)
        n_control = profiles - treatments * n_treatment
        largest = 1e3 * sd if sd else 1 - baseline
        effect = mde or _reach(power, lambda d: power_at(share, share * ratio, d), 0, largest)
    total = n_control + treatments * n_treatment
    achieved = power if mde is None else power_at(n_control, n_treatment, effect)
    saved = 0.0
    if stopping == "sequential":
        wins = wins_by_look(*test_at(n_control, n_treatment, effect)[:2])
        saved = float(wins @ (1 - np.array(spending.Looks.even().information)))
    return Plan(
        n_control, n_treatment, total, effect, achieved, round(total * (1 - saved)), stopping
    )


def _rejection_rate(shift: float, df: float, critical: float) -> float:
    """The chance that a noncentral t falls beyond either critical value."""
    if math.isnan(critical):
        return 0.0
    tails = (float(special.nctdtr(df, side * shift, -critical)) for side in (-1, 1))
    near, far = tails
    # SciPy gives NaN where a tail is within rounding of 0 or 1.
    if math.isnan(near):
        return float(shift > critical)
    return min(near + (0 if math.isnan(far) else far), 1)


def _reach(target: float, power_of: Callable[[float], float], low: float, high: float) -> float:
    if power_of(low) >= target:
        return low
    if power_of(high) < target:
        raise InputError("No experiment reaches that power. Raise mde or profiles.")
    return float(
        optimize.brentq(lambda x: power_of(x) - target, low, high, xtol=1e-300, maxiter=500)
    )
