"""Checks that look for an effect where there should be none, and for one that is too easily erased."""

from collections.abc import Iterator

import numpy as np

from liftmart.checks import Check
from liftmart.stats.inference import holm
from liftmart.stats.observational.adequacy import MIN_EXPECTED_EVENTS, shortfall
from liftmart.stats.observational.averages import Estimand, Estimate, doubly_robust, weights
from liftmart.studies.observational.comparability import grade
from liftmart.studies.observational.units import Fit, Units

MIN_ROBUSTNESS = 0.01
PLACEBO_ALARM = 0.01  # at alpha itself, one sound study in twenty would be distrusted


def caveat(fit: Fit, estimand: Estimand) -> str | None:
    """Why there is too little data to rely on the interval."""
    return fit.shortfall or shortfall(
        fit.sample,
        fit.fitted.residuals(fit.sample),
        weights(fit.sample, fit.fitted.propensity, estimand),
    )


def _tested(fit: Fit, estimand: Estimand) -> Estimate:
    if caveat(fit, estimand):
        return Estimate()
    return Estimate.pooled([doubly_robust(fit.sample, r, estimand)[1] for r in fit.repeats])


def placebo_checks(placebos: dict[str, Fit], estimand: Estimand, alpha: float) -> Iterator[Check]:
    found = {name: _tested(fit, estimand) for name, fit in placebos.items()}
    for (name, estimate), p in zip(
        found.items(), holm([e.p_value for e in found.values()]), strict=True
    ):
        if np.isnan(p):
            yield Check("placebo", name, "warn", f"The placebo {name} has too little data to test.")
            continue
        low, high = estimate.interval(alpha)
        shift = f"{estimate.effect:.3g} ({low:.3g} to {high:.3g})"
        message = f"The treatment can't affect {name}, and its estimated effect on it is {shift}."
        message += " So the covariates miss a confounder." * (p < PLACEBO_ALARM)
        yield Check(
            "placebo",
            name,
            grade(fails=p < PLACEBO_ALARM, warns=p < alpha),
            message,
            estimate.effect,
            p,
        )


def missing_checks(units: Units, outcome: str) -> Iterator[Check]:
    """Covariates may explain who goes missing. If the treatment does, those left are not comparable."""
    is_missing = np.isnan(units.outcomes[outcome])
    if not (n := int(is_missing[~np.isnan(units.treatment)].sum())):
        return
    is_testable = n >= 2 * MIN_EXPECTED_EVENTS
    shift = _tested(units.fit(is_missing.astype(float)), "ate") if is_testable else Estimate()
    message = f"{outcome} is unknown for {n:,} units, and its effects are for the rest."
    if shift.p_value < PLACEBO_ALARM:
        message += f" Treatment changes the chance of that by {100 * shift.effect:+.1f} points, which can bias them."
    yield Check(
        "missing_outcome",
        outcome,
        grade(fails=shift.p_value < PLACEBO_ALARM, warns=True),
        message,
        n,
        shift.p_value,
    )


def sensitivity_check(robustness: float, is_clear: bool, strongest: str, yardstick: float) -> Check:
    message = (
        f"A hidden confounder would erase the effect if it explained {robustness:.1%} of what is left "
        f"of both treatment and outcome. The strongest covariate, {strongest}, explains {yardstick:.1%}."
    )
    is_fragile = is_clear and robustness < yardstick
    status = grade(fails=is_fragile and robustness < MIN_ROBUSTNESS, warns=is_fragile)
    return Check("sensitivity", strongest, status, message, robustness)
