"""Whether an experiment's assignment looks as random as it was meant to be."""

import math
from collections.abc import Iterator

import polars as pl

from liftmart.checks import Check
from liftmart.config import Experiment
from liftmart.stats import randomisation
from liftmart.stats.inference import holm
from liftmart.stats.sequential import allow_for_looks
from liftmart.studies.records import Record

THRESHOLD = 0.001
MAX_CONFLICT_SHARE = 0.01


def enrolment_checks(
    experiment: Experiment, enrolment: pl.DataFrame, is_open: bool
) -> Iterator[Check]:
    analysed = enrolment.filter(status="analysed")
    yield _sample_ratio(experiment, _by_variant(analysed), is_open)

    dated = analysed.drop_nulls("assigned_on")
    daily = dated.pivot("variant", index="assigned_on", values="n_profiles").sort("assigned_on")
    if daily.height > 1:
        counts = daily.drop("assigned_on").fill_null(0).to_numpy().astype(float)
        yield _tested(
            "allocation_drift",
            "ledger",
            randomisation.allocation_drift(counts, is_open),
            "The split between variants changes over time, and pooling such days invents effects. "
            "Set starts and ends to a stretch with one allocation.",
            "The split shows no change over time.",
        )

    n_conflicts = _total(enrolment.filter(status="conflict"))
    share = n_conflicts / max(_total(enrolment.filter(pl.col("status") != "unassigned")), 1)
    yield Check(
        "variant_conflicts",
        "ledger",
        "fail" if share > MAX_CONFLICT_SHARE else "warn" if n_conflicts else "pass",
        f"{n_conflicts:,} profiles ({share:.2%}) are in more than one variant, and were left out.",
        n_conflicts,
    )
    n_rows = int(enrolment["n_unassigned_rows"].sum())
    message = f"{n_rows:,} ledger rows have no variant, and were left out."
    yield Check("unassigned", "ledger", "warn" if n_rows else "pass", message, n_rows)
    n_rows = int(enrolment["n_repeated_rows"].sum())
    message = f"{n_rows:,} ledger rows repeat a profile. Its earliest row counts."
    yield Check("repeated_assignments", "ledger", "warn" if n_rows else "pass", message, n_rows)

    if experiment.where:
        undecided = _by_variant(enrolment.filter(status="undecided"))
        excluded = _by_variant(enrolment.filter(status="excluded"))
        for variant in _by_variant(enrolment.drop_nulls("variant")):
            unknown = undecided.get(variant, 0)
            n_left_out = excluded.get(variant, 0) + unknown
            message = f"where left out {n_left_out:,} profiles of {variant}"
            message += (
                f", {unknown:,} of them because it could not be evaluated." if unknown else "."
            )
            yield Check("exclusions", variant, "warn" if unknown else "pass", message, n_left_out)


def balance_checks(everyone: Record | None, control: str, is_open: bool) -> Iterator[Check]:
    """One check for each covariate, on its worst term and variant, after Holm's correction."""
    if not everyone or control not in everyone.arms:
        return
    tests = []
    for variant in sorted(everyone.arms.keys() - {control}):
        pair = everyone.arms[control], everyone.arms[variant]
        if min(arm.n for arm in pair) < 2:
            continue
        for term, (difference, p) in enumerate(zip(*randomisation.balance(*pair), strict=True)):
            if not math.isnan(p):
                p = allow_for_looks(p, pair[0].n + pair[1].n) if is_open else p
                tests.append((term, variant, float(difference), float(p)))
    worst: dict[str, Check] = {}
    adjusted = zip(holm([p for *_, p in tests]), tests, strict=True)
    for p, (term, variant, difference, _) in sorted(adjusted, key=lambda t: (t[0], -abs(t[1][2]))):
        found = (
            f"{everyone.terms[term]} differs by {difference:+.3f} standard deviations in {variant}"
        )
        covariate = str(everyone.covariates[term])
        complaint = f"{found}. Either assignment was not random, or this was measured after it."
        worst.setdefault(
            covariate,
            _tested("balance", covariate, p, complaint, f"{found}, as chance allows.", difference),
        )
    yield from worst.values()


def unknown_outcome_check(metric: str, coverage: pl.DataFrame, is_open: bool) -> Check:
    totals = coverage["n_assigned"].to_list()
    unknown = (coverage["n_assigned"] - coverage["n_complete"]).to_list()
    p = randomisation.unequal_rates(unknown, totals) if len(totals) > 1 else math.nan
    shares = ", ".join(
        f"{variant} {count / total:.1%}"
        for variant, count, total in zip(coverage["variant"], unknown, totals, strict=True)
    )
    return _tested(
        "unknown_outcomes",
        metric,
        allow_for_looks(p, sum(totals)) if is_open and p < 1 else p,
        f"{metric} is unknown more often in one variant ({shares}), so those left are not alike.",
        f"Unknown: {shares or 'nobody is enrolled'}.",
        sum(unknown),
    )


def _sample_ratio(experiment: Experiment, counts: dict[str, int], is_open: bool) -> Check:
    weights = experiment.allocation or dict.fromkeys([experiment.control, *counts], 1.0)
    total = sum(counts.values())
    if strangers := [variant for variant in counts if variant not in weights]:
        message = f"The ledger has the variant {strangers[0]!r}, which allocation does not list."
        return Check("sample_ratio", "ledger", "fail", message, total, 0.0)
    if not total or len(weights) < 2:
        message = "Only the control has profiles." if total else "Nobody is enrolled yet."
        return Check("sample_ratio", "ledger", "warn", message, total)
    observed = [counts.get(variant, 0) for variant in weights]
    split = ", ".join(
        f"{variant} {count:,} ({count / total:.1%}, planned {weights[variant] / sum(weights.values()):.1%})"
        for variant, count in zip(weights, observed, strict=True)
    )
    return _tested(
        "sample_ratio",
        "ledger",
        randomisation.sample_ratio(observed, list(weights.values()), is_open),
        f"Sample ratio mismatch: {split}. Find where profiles were lost, or state the allocation.",
        f"{split}.",
        total,
    )


def _tested(
    name: str, subject: str, p: float, complaint: str, all_clear: str, value: float | None = None
) -> Check:
    if p < THRESHOLD:
        return Check(name, subject, "fail", complaint, value, p)
    return Check(name, subject, "pass", all_clear, value, p)


def _by_variant(enrolment: pl.DataFrame) -> dict[str, int]:
    return dict(enrolment.group_by("variant").agg(pl.sum("n_profiles")).sort("variant").rows())


def _total(enrolment: pl.DataFrame) -> int:
    return int(enrolment["n_profiles"].sum())
