"""Checks for covariates that came too late to adjust for, or that adjusting could not remove."""

from collections.abc import Iterator, Sequence

import numpy as np

from liftmart.checks import Check
from liftmart.stats.observational.averages import Estimate, doubly_robust
from liftmart.stats.observational.balance import columns
from liftmart.stats.observational.consequences import (
    fixes_outcome,
    is_usual,
    varies_only_if_treated,
)
from liftmart.stats.observational.leftovers import (
    bias_among_unknown,
    bias_between_levels,
    bias_without,
)
from liftmart.stats.observational.sample import Mask, Sample
from liftmart.studies.observational.comparability import grade
from liftmart.studies.observational.units import Covariate, Fit

COPY = 0.9999
NEAR_COPY = 0.99
MANY_LEVELS = 20
LEVEL_ALARM = 0.01
GAP_ALARM = 0.05
GROSS = 3
MIN_UNKNOWN = 0.02
MIN_KNOWN = 30
TOLERATED_BIAS = 0.1  # of the effect, if that is more than its standard error

_UNKNOWN_LEVELS = {
    "na",
    "n/a",
    "nan",
    "null",
    "none",
    "unknown",
    "(unknown)",
    "(not set)",
    "-",
    "不明",
}


def covariate_checks(fit: Fit, covariates: Sequence[Covariate]) -> Iterator[Check]:
    sample = fit.sample
    unknown = [_is_unknown(sample, j, covariate) for j, covariate in enumerate(covariates)]
    yield from _copies_of_outcome(sample, covariates)
    for j, covariate in enumerate(covariates):
        yield from _consequences(sample, j, covariate.name, unknown[j])
    if sample.propensity is not None:
        return  # randomising leaves nothing to confound
    headline = doubly_robust(sample, fit.fitted, "ate")[1]
    tolerated = max(headline.se, TOLERATED_BIAS * abs(headline.effect))
    yield from _thin_levels(fit, covariates, tolerated)
    yield from _patchy(fit, covariates, unknown, tolerated)


def _is_unknown(sample: Sample, j: int, covariate: Covariate) -> Mask:
    codes = [
        i for i, level in enumerate(covariate.levels or []) if level.lower() in _UNKNOWN_LEVELS
    ]
    return np.isnan(sample.x[:, j]) | np.isin(sample.x[:, j], codes)


def _copies_of_outcome(sample: Sample, covariates: Sequence[Covariate]) -> Iterator[Check]:
    """Adjusting for the outcome under another name would erase any effect."""
    likeness = [(abs(np.corrcoef(values, sample.y)[0, 1]), j) for j, _, values in columns(sample)]
    # Orders and revenue differ in size, but are 0 for the same units.
    is_idle = is_usual(sample.y)
    for j, column in enumerate(sample.x.T):
        if MIN_KNOWN <= is_idle.sum() <= sample.n - MIN_KNOWN:
            is_same = column == column[is_idle][is_usual(column[is_idle])][0]
            if 0 < is_same.sum() < sample.n:
                likeness.append((np.corrcoef(is_same, is_idle)[0, 1], j))
    r, j = max(likeness, default=(0, 0))
    if r > NEAR_COPY:
        name = covariates[j].name
        message = f"{name} is all but a copy of the outcome (r = {r:.4f}). "
        message += "If it was measured after the treatment, leave it out."
        yield Check("outcome_leak", name, grade(fails=r > COPY, warns=True), message, float(r))


def _consequences(sample: Sample, j: int, name: str, is_unknown: Mask) -> Iterator[Check]:
    causes = []
    if varies_only_if_treated(sample, j):
        causes.append(
            f"{name} varies only among the treated, so the treatment seems to have set it."
        )
    if fixes_outcome(sample, is_unknown):
        causes.append(
            f"Whether {name} is known all but settles the outcome, so the outcome seems to have filled it in."
        )
    if causes:
        advice = (
            "If it was measured after the treatment, leave it out. If it came first, keep only "
            "the rows on which it leaves both arms and the outcome open."
        )
        yield Check("consequence", name, "fail", f"{causes[0]} {advice}")


def _thin_levels(fit: Fit, covariates: Sequence[Covariate], tolerated: float) -> Iterator[Check]:
    for j, covariate in enumerate(covariates):
        if len(covariate.levels or []) < MANY_LEVELS:
            continue
        bias = Estimate.pooled([bias_between_levels(fit.sample, r, j) for r in fit.repeats])
        if bias.p_value < LEVEL_ALARM and abs(bias.effect) > tolerated:
            message = (
                f"The models could not learn every level of {covariate.name}: within its levels the "
                f"effect differs by {-bias.effect:+.3g}. Add numbers that describe each level, such "
                "as its past outcome and its past rate of treatment."
            )
            yield Check("thin_levels", covariate.name, "fail", message, bias.effect, bias.p_value)


def _patchy(
    fit: Fit, covariates: Sequence[Covariate], unknown: Sequence[Mask], tolerated: float
) -> Iterator[Check]:
    """A unit that lacks a confounder is not adjusted for it, unless the lack is itself its value."""
    sample = fit.sample
    # Columns from one table go missing together, and would each stand in for the others.
    patterns = [np.packbits(is_unknown).tobytes() for is_unknown in unknown]
    for pattern in dict.fromkeys(patterns):
        together = np.array([own == pattern for own in patterns])
        is_unknown = unknown[int(together.argmax())]
        share = float(is_unknown.mean())
        known = [int((~is_unknown & arm).sum()) for arm in (sample.treated, ~sample.treated)]
        if share < MIN_UNKNOWN or min(known) < MIN_KNOWN:
            continue
        expected = bias_without(sample, together, ~is_unknown)
        seen, size = bias_among_unknown(sample, fit.fitted, is_unknown), abs(share * expected)
        # Where few are known, even a gross bias can't stand out from chance.
        is_telling = seen.p_value < GAP_ALARM or size > GROSS * tolerated
        if size > tolerated and seen.effect / expected > 0.5 and is_telling:
            names = ", ".join(
                c.name for c, is_own in zip(covariates, together, strict=True) if is_own
            )
            message = (
                f"{share:.0%} of the units lack {names}, which confounds the rest. That biases the "
                f"effect by about {share * expected:+.3g}. Find the true values, or keep only the "
                "rows that have them."
            )
            yield Check("patchy_covariate", names, "fail", message, share * expected)
