"""Average effects and their diagnostics, as the rows of the marts."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from liftmart.stats.inference import holm
from liftmart.stats.observational.averages import METHODS, Estimate
from liftmart.studies.observational.comparability import level_of
from liftmart.studies.observational.effects import Effect
from liftmart.studies.observational.units import Units
from liftmart.warehouse import Row

Effects = dict[tuple[str, str], Effect]  # by outcome and estimand

_PROPENSITY_EDGES = np.linspace(0, 1, 41)
_STRENGTH_STEPS = 20


def interval_of(estimate: Estimate, alpha: float, prefix: str = "") -> Row:
    low, high = estimate.interval(alpha)
    return {
        prefix.rstrip("_") or "effect": estimate.effect,
        f"{prefix}ci_low": low,
        f"{prefix}ci_high": high,
    }


def result_rows(effects: Effects, signs: dict[str, int], alpha: float) -> Iterator[Row]:
    """Holm's family is the study's outcomes, for one estimand and method."""
    for (outcome, estimand), effect in effects.items():
        sample = effect.fit.sample
        family = {name: other for (name, kind), other in effects.items() if kind == estimand}
        for method in METHODS:
            estimate = effect.estimates[method]
            adjusted = holm([other.estimates[method].p_value for other in family.values()])
            p = adjusted[list(family).index(outcome)]
            verdict, reason = effect.judge(method, p, alpha, signs[outcome])
            yield interval_of(estimate, alpha) | {
                "outcome": outcome,
                "estimand": estimand,
                "method": method,
                "n_treated": int(sample.treated.sum()),
                "n_untreated": int((~sample.treated).sum()),
                "is_binary": sample.is_binary,
                "se": estimate.se,
                "split_sd": estimate.split_sd,
                "p_value": estimate.p_value,
                "p_adjusted": p,
                "robustness_value": effect.robustness if method == "doubly_robust" else None,
                "verdict": verdict,
                "reason": reason,
            }


def check_rows(effects: Effects) -> Iterator[Row]:
    for (outcome, estimand), effect in effects.items():
        yield from ({"outcome": outcome, "estimand": estimand} | asdict(c) for c in effect.checks)


def balance_rows(effects: Effects, units: Units) -> Iterator[Row]:
    for (outcome, estimand), effect in effects.items():
        for balance in effect.balances:
            yield {
                "outcome": outcome,
                "estimand": estimand,
                "covariate": units.covariates[balance.covariate].name,
                "level": level_of(balance, units.covariates),
                "difference_before": balance.before,
                "difference_after": balance.after,
            }


def overlap_rows(effects: Effects) -> Iterator[Row]:
    for (outcome, estimand), effect in effects.items():
        if estimand == "att" or not effect.fit.repeats:
            continue
        propensity, treated = effect.fit.fitted.propensity, effect.fit.sample.treated
        counts = [
            np.histogram(propensity[arm], _PROPENSITY_EDGES)[0] for arm in (treated, ~treated)
        ]
        for i in np.flatnonzero(counts[0] + counts[1]):
            yield {
                "outcome": outcome,
                "estimand": estimand,
                "propensity_low": _PROPENSITY_EDGES[i],
                "propensity_high": _PROPENSITY_EDGES[i + 1],
                "n_treated": int(counts[0][i]),
                "n_untreated": int(counts[1][i]),
            }


def sensitivity_rows(effects: Effects, alpha: float) -> Iterator[Row]:
    for (outcome, estimand), effect in effects.items():
        if not effect.sensitivity or np.isnan(effect.robustness):
            continue
        low, high = effect.headline.interval(alpha)
        furthest = min(max(1.5 * effect.robustness, 0.05), 0.95)
        for strength in np.linspace(0, furthest, _STRENGTH_STEPS + 1):
            bias = effect.sensitivity.bias(strength)
            yield {
                "outcome": outcome,
                "estimand": estimand,
                "strength": strength,
                "effect_low": effect.headline.effect - bias,
                "effect_high": effect.headline.effect + bias,
                "ci_low": low - bias,
                "ci_high": high + bias,
            }
