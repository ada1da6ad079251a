"""Whether the arms that are compared are alike, and what else a reader of a result should know."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from liftmart.checks import Check
from liftmart.stats import randomisation
from liftmart.stats.inference import holm
from liftmart.stats.moments import Moments
from liftmart.stats.sequential import allow_for_looks
from liftmart.studies.records import Sample
from liftmart.studies.study import Study
from liftmart.studies.testing import tested

MAX_SHARE_OF_VARIANCE = 0.25


@dataclass(frozen=True)
class _Difference:
    term: str
    covariate: str | None  # None for a metric's unknown flag
    variant: str
    size: float
    p: float
    n_units: float


def likeness_checks(study: Study) -> Iterator[Check]:
    """Covariates, and how often each metric is unknown, between arms and within strata."""
    differences = list(_differences(study))
    yield from _balance(
        [d for d in differences if d.covariate], study.is_open or study.is_triggering
    )
    for metric in study.experiment.roles:
        coverage = study.coverage.filter(metric=metric)
        is_changing = study.is_open or study.is_triggering or metric in study.maturing
        own = [d for d in differences if not d.covariate and d.term == metric]
        unknown = coverage["n_assigned"] - coverage["n_complete"]
        shares = zip(coverage["variant"], unknown / coverage["n_assigned"], strict=True)
        split = ", ".join(f"{variant} {share:.1%}" for variant, share in shares)
        yield tested(
            "unknown_outcomes",
            metric,
            min(_adjusted(own, is_changing), default=math.nan),
            f"{metric} is unknown more often in one variant ({split}), so those left are not alike.",
            f"Unknown: {split or 'nobody is enrolled'}.",
            int(unknown.sum()),
            one_look=min(_adjusted(own, is_changing=False), default=math.nan),
        )


def metric_checks(study: Study, metric: str, whole: Sample | None) -> Iterator[Check]:
    if n_masked := int(study.coverage.filter(metric=metric)["n_masked"].sum()):
        message = f"{n_masked:,} windows of {metric} have masked hours blanked, so it is too low in every arm."
        yield Check("masked_outage", metric, "warn", message, n_masked)
    if whole is not None and (study.experiment.strata or study.experiment.phases):
        yield _strata_used(study, metric, whole)
    if isinstance(whole, Moments) and whole.n.sum() >= 100:
        rows = study.record("outcome", metric).rows
        squares = (pl.col("n") * pl.col("mean_square")).sum()
        extreme = pl.max_horizontal(pl.col("lowest").abs().max(), pl.col("highest").abs().max())
        share = rows.select((extreme**2 / squares).fill_nan(0)).item()
        unit = "cluster" if study.experiment.cluster else "profile"
        message = f"One {unit} makes {share:.0%} of the variance of {metric}."
        if share > MAX_SHARE_OF_VARIANCE:
            yield Check("dominance", metric, "warn", f"{message} Check it, or set a cap.", share)
        else:
            yield Check("dominance", metric, "pass", message, share)


def _strata_used(study: Study, metric: str, whole: Sample) -> Check:
    is_lacking = (whole.n.min(axis=1) == 0) & (whole.n.sum(axis=1) > 0)
    names = [
        ", ".join(filter(None, [stratum, f"phase {phase}" if phase else ""]))
        for stratum, phase in study.layout.strata.filter(is_lacking).rows()
    ]
    present = set(study.layout.strata.filter(whole.n.sum(axis=1) > 0)["stratum"])
    names += [stratum for stratum in study.experiment.population if stratum not in present]
    if not names:
        return Check("strata", metric, "pass", "Every stratum has every variant.", 0)
    n_profiles = round(whole.n_profiles[is_lacking].sum())
    message = (
        f"{len(names):,} strata ({'; '.join(names[:5])}{'; ...' * (len(names) > 5)}) with "
        f"{n_profiles:,} profiles lack a variant for {metric}, and are left out of its comparisons."
    )
    return Check("strata", metric, "warn", message, n_profiles)


def _differences(study: Study) -> Iterator[_Difference]:
    record = study.record("everyone")
    everyone = record.whole()
    if not isinstance(everyone, Moments):
        return
    terms, covariates = record.described("terms"), record.described("covariates")
    for arm, variant in study.treatments:
        if (pair := everyone.pair(0, arm)).n.size:
            sizes, p_values = randomisation.balance(pair)
            for i in range(pair.n_outcomes, len(terms)):
                if not np.isnan(p_values[i]):
                    yield _Difference(
                        terms[i], covariates[i], variant, sizes[i], p_values[i], pair.n[:, :2].sum()
                    )


def _adjusted(differences: list[_Difference], is_changing: bool) -> list[float]:
    return holm([allow_for_looks(d.p, d.n_units) if is_changing else d.p for d in differences])


def _balance(differences: list[_Difference], is_changing: bool) -> Iterator[Check]:
    """One check for each covariate, on its worst term and variant."""
    worst: dict[str, Check] = {}
    tests = zip(
        _adjusted(differences, is_changing), _adjusted(differences, False), differences, strict=True
    )
    for p, one_look, d in sorted(tests, key=lambda test: (*test[:2], -abs(test[2].size))):
        found = f"{d.term} differs by {d.size:+.3f} standard deviations in {d.variant}"
        complaint = f"{found}. Either assignment was not random, or this was measured after it."
        all_clear = f"{found}, as chance allows."
        check = tested(
            "balance", str(d.covariate), p, complaint, all_clear, d.size, one_look=one_look
        )
        worst.setdefault(check.subject, check)
    yield from worst.values()
