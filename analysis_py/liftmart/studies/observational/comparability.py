"""Checks of whether weighting can make the two arms stand for one population."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from liftmart.checks import Check, Status
from liftmart.stats.inference import holm
from liftmart.stats.moments import Array
from liftmart.stats.observational.averages import Estimand, target
from liftmart.stats.observational.balance import Balance
from liftmart.stats.observational.overlap import auc, effective_size, given_away, overlap
from liftmart.stats.observational.sample import Sample
from liftmart.studies.observational.units import Covariate

MAX_SCARCE = 0.1
MAX_ALONE = 0.02
MIN_EFFECTIVE_SIZE = 15
MAX_WEIGHT = 0.2
MAX_IMBALANCE = 0.25
HIGH_AUC = 0.9
ALARM = 0.001


def grade(*, fails: object = False, warns: object = False) -> Status:
    return "fail" if fails else "warn" if warns else "pass"


def giveaway_checks(
    sample: Sample, estimand: Estimand, covariates: Sequence[Covariate]
) -> Iterator[Check]:
    """Only covariates that come near to it get a row."""
    rows = target(sample, estimand)
    for j, covariate in enumerate(covariates):
        is_fixed, alone = given_away(sample, j)
        share = float(is_fixed[rows].mean())
        if share > MAX_ALONE or alone > HIGH_AUC:
            yield Check(
                "giveaway",
                covariate.name,
                grade(fails=share > MAX_SCARCE, warns=True),
                f"{covariate.name} alone gives the treatment away for {share:.0%} of these units "
                f"(AUC {alone:.2f}). If it was measured after the treatment, leave it out.",
                share,
            )


def overlap_checks(sample: Sample, propensity: Array, estimand: Estimand) -> Iterator[Check]:
    found, separation = overlap(sample, propensity, estimand), auc(propensity, sample.treated)
    yield Check(
        "overlap",
        "",
        grade(
            fails=found.scarce > MAX_SCARCE or found.alone > MAX_ALONE,
            warns=found.scarce > MAX_ALONE,
        ),
        f"{found.scarce:.1%} of these units have few counterparts in the other arm, and {found.alone:.1%} have none.",
        found.scarce,
    )
    message = (
        f"The covariates tell the arms apart with an AUC of {separation:.2f}, where 0.5 is chance."
    )
    yield Check("propensity_auc", "", grade(warns=separation > HIGH_AUC), message, separation)


def weight_checks(sample: Sample, signed: Array) -> Iterator[Check]:
    for arm, rows in ("treated", sample.treated), ("untreated", ~sample.treated):
        n, size = sample.count(rows), effective_size(sample, signed * rows)
        yield Check(
            "effective_sample_size",
            arm,
            grade(fails=size < MIN_EFFECTIVE_SIZE, warns=size < n / 10),
            f"After weighting, the {n:,} {arm} units count for {size:,.0f}.",
            size,
        )
        largest = float(sample.totals(np.abs(signed) * rows).max())
        yield Check(
            "extreme_weights",
            arm,
            grade(fails=largest > MAX_WEIGHT, warns=largest > max(MAX_WEIGHT / 4, 5 / n)),
            f"The heaviest {arm} unit holds {largest:.1%} of its arm's weight.",
            largest,
        )


def balance_checks(
    balances: Sequence[Balance], covariates: Sequence[Covariate], is_randomised: bool
) -> Iterator[Check]:
    """Weighting is allowed a small miss, which the outcome model mends. Randomising is allowed none."""
    if not balances:
        return
    limit = 0 if is_randomised else MAX_IMBALANCE
    tested = list(zip(balances, holm([b.p_value for b in balances]), strict=True))
    failed = [(b, p) for b, p in tested if p < ALARM and abs(b.after) > limit]
    worst, p = max(failed or tested, key=lambda pair: abs(pair[0].after))
    name = covariates[worst.covariate].name
    label = name if worst.level is None else f"{name} = {level_of(worst, covariates)!r}"
    message = f"After weighting, the arms differ most in {label}: by {abs(worst.after):.2f} standard deviations."
    if failed and is_randomised:
        message += " Randomising would not leave that. Was it measured after the treatment?"
    status = grade(fails=failed, warns=abs(worst.after) > (0.1 if p < 0.05 else MAX_IMBALANCE))
    yield Check("balance", name, status, message, worst.after, p)


def level_of(balance: Balance, covariates: Sequence[Covariate]) -> str | None:
    if balance.level is None:
        return None
    return (
        "(unknown)"
        if math.isnan(balance.level)
        else covariates[balance.covariate].spell(balance.level)
    )
