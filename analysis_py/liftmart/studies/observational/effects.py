"""One outcome's average effects, each with the checks that decide whether to believe it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from liftmart.checks import Check
from liftmart.stats.observational.averages import (
    METHODS,
    Estimand,
    Estimate,
    average_effects,
    naive,
    weights,
)
from liftmart.stats.observational.balance import Balance, balance
from liftmart.stats.observational.overlap import overlapping
from liftmart.stats.observational.sensitivity import Sensitivity, covariate_strengths
from liftmart.studies.observational import comparability, falsification
from liftmart.studies.observational.covariate_checks import covariate_checks
from liftmart.studies.observational.units import Fit, Units

OVERLAPPING = "ate_overlap"
_OF_OVERLAP = "giveaway", "overlap", "effective_sample_size", "extreme_weights", "balance"


@dataclass(frozen=True)
class Effect:
    """One estimand."""

    fit: Fit
    estimates: dict[str, Estimate]
    caveat: str | None = None
    checks: list[Check] = field(default_factory=list)
    balances: list[Balance] = field(default_factory=list)
    sensitivity: Sensitivity | None = None

    @property
    def headline(self) -> Estimate:
        return self.estimates["doubly_robust"]

    @property
    def robustness(self) -> float:
        return (
            self.sensitivity.robustness(abs(self.headline.effect)) if self.sensitivity else math.nan
        )

    @property
    def lacks_overlap(self) -> bool:
        return any(c.status == "fail" and c.check_name in _OF_OVERLAP for c in self.checks)

    @property
    def distrust(self) -> str:
        failed = [c for c in self.checks if c.status == "fail" and c.check_name != "sensitivity"]
        return " ".join(check.message for check in failed[:2])

    def judge(self, method: str, p: float, alpha: float, sign: int) -> tuple[str, str]:
        """The verdict and its reason. `sign` is −1 where lower is better."""
        if self.distrust:
            return "untrusted", self.distrust
        if self.caveat:
            return "insufficient_data", self.caveat
        design = self.fit.sample.propensity
        if method == "naive" and (design is None or np.ptp(design)):
            return "untrusted", "It does not adjust for who came to be treated."
        if not p < alpha:
            return "inconclusive", "No effect is shown, and any inside the interval is possible."
        for check in (c for c in self.checks if c.status == "fail"):
            return (
                "inconclusive",
                f"The effect is too small to tell from confounding. {check.message}",
            )
        verdict = "better" if sign * self.estimates[method].effect > 0 else "worse"
        proviso = ", if the covariates hold every confounder" * (design is None)
        return verdict, f"The adjusted p-value is below {alpha:g}{proviso}."


@dataclass(frozen=True)
class Assessor:
    units: Units
    placebos: dict[str, Fit]
    inherited: list[Check]  # of the rows, or of the experiment that they come from
    alpha: float

    def effects(self, outcome: str) -> dict[str, Effect]:
        fit, shared = self.units.fit(self.units.outcomes[outcome]), list(self.inherited)
        if fit.repeats:
            shared += covariate_checks(fit, self.units.covariates)
            shared += falsification.missing_checks(self.units, outcome)
        estimands: tuple[Estimand, ...] = "ate", "att"
        found: dict[str, Effect] = {
            e: self._assess(fit, e, self.placebos, shared) for e in estimands
        }
        if fit.sample.propensity is None and any(e.lacks_overlap for e in found.values()):
            found[OVERLAPPING] = self._assess_overlap(fit, found["ate"], shared)
        return found

    def _assess_overlap(self, fit: Fit, whole: Effect, shared: list[Check]) -> Effect:
        part = fit.among(overlapping(fit.sample, fit.fitted.propensity))
        placebos = {
            name: placebo.among(part.rows[placebo.rows]) if placebo.repeats else placebo
            for name, placebo in self.placebos.items()
        }
        names = ", ".join(c.subject for c in whole.checks if c.check_name == "giveaway")
        message = f"{part.sample.n:,} of {fit.sample.n:,} units have counterparts in the other arm."
        if names:
            message += f" The rest are set apart by {names}: check that the treatment came later."
        status = comparability.grade(fails=not part.repeats, warns=True)
        check = Check("overlapping_population", names, status, message, part.sample.n)
        return self._assess(part, "ate", placebos, [*shared, check])

    def _assess(
        self, fit: Fit, estimand: Estimand, placebos: dict[str, Fit], shared: list[Check]
    ) -> Effect:
        sample = fit.sample
        if not fit.repeats:
            raw = {"naive": naive(sample)} if 0 < sample.treated.sum() < sample.n else {}
            return Effect(
                fit, dict.fromkeys(METHODS, Estimate()) | raw, fit.shortfall, list(shared)
            )
        signed = weights(sample, fit.fitted.propensity, estimand)
        effect = Effect(
            fit,
            average_effects(sample, fit.repeats, estimand),
            falsification.caveat(fit, estimand),
            list(shared),
            list(balance(sample, signed)),
            Sensitivity.of(sample, fit.repeats, estimand) if sample.propensity is None else None,
        )
        effect.checks.extend(self._design_checks(effect, estimand))
        effect.checks.extend(falsification.placebo_checks(placebos, estimand, self.alpha))
        if not math.isnan(effect.robustness):
            strengths = covariate_strengths(sample)
            strongest = self.units.covariates[int(strengths.argmax())].name
            is_clear = effect.headline.p_value < self.alpha
            effect.checks.append(
                falsification.sensitivity_check(
                    effect.robustness, is_clear, strongest, float(strengths.max())
                )
            )
        return effect

    def _design_checks(self, effect: Effect, estimand: Estimand) -> Iterator[Check]:
        sample, propensity = effect.fit.sample, effect.fit.fitted.propensity
        covariates, is_randomised = self.units.covariates, sample.propensity is not None
        if not is_randomised:
            yield from comparability.giveaway_checks(sample, estimand, covariates)
            yield from comparability.overlap_checks(sample, propensity, estimand)
        yield from comparability.weight_checks(sample, weights(sample, propensity, estimand))
        yield from comparability.balance_checks(effect.balances, covariates, is_randomised)
