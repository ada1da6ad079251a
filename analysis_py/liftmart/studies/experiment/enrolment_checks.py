"""Whether the ledger's counts look as the design meant them to. Tests count randomised units."""

import math
from collections.abc import Iterator
from datetime import UTC

import numpy as np
import polars as pl

from liftmart.checks import Check, Status
from liftmart.stats import randomisation
from liftmart.stats.inference import holm
from liftmart.stats.moments import Array, rates
from liftmart.stats.sequential import allow_for_looks
from liftmart.studies.experiment.data import ExperimentData
from liftmart.studies.experiment.testing import tested

MAX_CONFLICT_SHARE = 0.01


def enrolment_checks(data: ExperimentData) -> Iterator[Check]:
    # A trigger comes after assignment, so the split is judged on everyone assigned.
    assigned = data.enrolment.filter(pl.col("status").is_in(["analysed", "not_triggered"]))
    yield from _sample_ratios(data, assigned)
    draws = (pl.col("n_units") / data.design_effect).round().cast(pl.Int64)
    yield from _drift(data, assigned.with_columns(draws))
    if data.experiment.trigger and assigned.height:
        yield _trigger_rate(data, assigned)
    yield _conflicts(data)
    yield from _out_of_phase(data)
    yield from _left_out(data)
    yield from _crossovers(data, int(assigned["n_profiles"].sum()))


def _sample_ratios(data: ExperimentData, assigned: pl.DataFrame) -> Iterator[Check]:
    experiment = data.experiment
    if experiment.allocation == "by_stratum":
        message = "Allocation differs by stratum and is not stated, so it can't be tested."
        yield Check("sample_ratio", "ledger", "warn", message, int(assigned["n_units"].sum()))
        return
    equal = {0: dict.fromkeys([experiment.control, *sorted(assigned["variant"].unique())], 1.0)}
    allocations = experiment.allocations or equal
    for phase, weights in allocations.items():
        counts = _by_variant(assigned.filter(phase=phase), "n_units")
        if counts or not phase:
            subject = f"phase {phase}" if phase else "ledger"
            yield _sample_ratio(data, subject, counts, weights, len(allocations))
    if experiment.strata:
        counts_by_cell, phases = _cells(data, assigned), data.layout.strata["phase"].to_numpy()
        # Strata too small to test would only blank the table.
        is_large = counts_by_cell.sum(axis=1) >= 20 * counts_by_cell.shape[1]
        tables = [counts_by_cell * (is_large & (phases == phase))[:, None] for phase in allocations]
        p = randomisation.independence(np.array(tables))
        yield tested(
            "stratum_ratio",
            "ledger",
            allow_for_looks(p, counts_by_cell.sum()) if data.is_open else p,
            "The split differs between strata. Find where profiles were lost or, if it was "
            "planned, set allocation: by_stratum.",
            "The split shows no difference between strata.",
            one_look=p,
        )


def _sample_ratio(
    data: ExperimentData,
    subject: str,
    counts: dict[str, int],
    weights: dict[str, float],
    n_tests: int,
) -> Check:
    total = sum(counts.values())
    if not total or len(weights) < 2:
        message = "Only one variant has profiles." if total else "Nobody is enrolled yet."
        return Check("sample_ratio", subject, "warn", message, total)
    observed = [counts.get(variant, 0) for variant in weights]
    split = ", ".join(
        f"{variant} {count:,} ({count / total:.1%}, planned {weight / sum(weights.values()):.1%})"
        for (variant, weight), count in zip(weights.items(), observed, strict=True)
    )
    planned, draws = list(weights.values()), [round(n / data.design_effect) for n in observed]
    return tested(
        "sample_ratio",
        subject,
        min(1, n_tests * randomisation.sample_ratio(draws, planned, data.is_open)),
        f"Sample ratio mismatch: {split}. Find where profiles were lost, or state the allocation.",
        f"{split}.",
        total,
        one_look=randomisation.sample_ratio(draws, planned, is_open=False),
    )


def _drift(data: ExperimentData, assigned: pl.DataFrame) -> Iterator[Check]:
    dated = assigned.drop_nulls("assigned_on")
    if dated["assigned_on"].n_unique() < 2:
        return
    tables = []
    for _, part in dated.group_by(
        "stratum" if data.experiment.allocation == "by_stratum" else "phase"
    ):
        daily = part.pivot(
            "variant", index="assigned_on", values="n_units", aggregate_function="sum"
        )
        counts = daily.sort("assigned_on").drop("assigned_on").fill_null(0).to_numpy()
        tables.append(counts.astype(float))
    yield tested(
        "allocation_drift",
        "ledger",
        _smallest([randomisation.allocation_drift(table, data.is_open) for table in tables]),
        "The split between variants changes over time, and pooling such days invents effects. "
        "State each allocation under phases.",
        "The split shows no change over time.",
        one_look=_smallest([randomisation.allocation_drift(table, False) for table in tables]),
    )


def compare_shares(
    data: ExperimentData, some: pl.DataFrame, everyone: pl.DataFrame
) -> tuple[float, str]:
    """Tests, within strata, that `some` are the same share of each variant's units, and gives the shares."""
    hits, n = _cells(data, some), _cells(data, everyone)
    pairs = [rates(hits, n).pair(0, arm) for arm, _ in data.treatments]
    p = _smallest([randomisation.balance(pair)[1][0] for pair in pairs if pair.n.size])
    shares = hits.sum(axis=0) / np.maximum(n.sum(axis=0), 1)
    return p, ", ".join(
        f"{v} {share:.1%}" for v, share in zip(data.layout.variants, shares, strict=True)
    )


def _trigger_rate(data: ExperimentData, assigned: pl.DataFrame) -> Check:
    triggered, n = assigned.filter(status="analysed"), float(assigned["n_units"].sum())
    p, split = compare_shares(data, triggered, assigned)
    return tested(
        "trigger_rate",
        "ledger",
        allow_for_looks(p, n) if data.is_triggering else p,
        f"The variants reach the trigger at different rates ({split}), so those who do are not "
        "alike. Log it in every arm, before the variants differ.",
        f"Triggered: {split}.",
        float(triggered["n_units"].sum()) / max(n, 1),
        one_look=p,
    )


def _conflicts(data: ExperimentData) -> Check:
    enrolment, units = data.enrolment, f"{data.experiment.unit}s"
    n_conflicts = int(enrolment.filter(status="conflict")["n_units"].sum())
    share = n_conflicts / max(
        int(enrolment.filter(pl.col("status") != "unassigned")["n_units"].sum()), 1
    )
    message = (
        f"{n_conflicts:,} {units} ({share:.2%}) are in more than one variant, and were left out."
    )
    if n_conflicts and data.experiment.switchback:
        message += (
            " Another variant began before each had ended. If that is the rule, shorten period."
        )
    elif n_conflicts:
        involved = _by_variant(data.read("int_liftmart__conflicts"), "n_profiles")
        message += f" They have rows in {_listed(involved)}."
        if share > 0.5 and not data.experiment.cluster:
            message += " If they are places that take turns, give the experiment a switchback."
    status: Status = "fail" if share > MAX_CONFLICT_SHARE else "warn" if n_conflicts else "pass"
    return Check("variant_conflicts", "ledger", status, message, n_conflicts)


def _out_of_phase(data: ExperimentData) -> Iterator[Check]:
    """Profiles that entered in a variant which only other phases have."""
    assert data.config.ledger
    strays, allowed = data.enrolment.filter(status="stray"), data.config.ledger.bad_share
    for phase in strays["phase"].unique().sort():
        counts = _by_variant(strays.filter(phase=phase), "n_profiles")
        n, n_all = sum(counts.values()), data.enrolment.filter(phase=phase)["n_profiles"].sum()
        message = (
            f"{n:,} of {n_all:,} profiles entered phase {phase} in a variant that its "
            f"allocation does not list: {_listed(counts)}."
        )
        if n > allowed * float(n_all):
            yield Check(
                "stray_entries",
                f"phase {phase}",
                "fail",
                f"{message} Check its allocation, and its from.",
                n,
            )
        else:
            yield Check(
                "stray_entries", f"phase {phase}", "warn", f"{message} They were left out.", n
            )


def _listed(counts: dict[str, int]) -> str:
    return ", ".join(f"{variant} ({n:,} profiles)" for variant, n in counts.items())


def _left_out(data: ExperimentData) -> Iterator[Check]:
    enrolment = data.enrolment
    n_rows = int(enrolment["n_unassigned_rows"].sum())
    message = f"{n_rows:,} ledger rows have no variant, and were left out."
    yield Check("unassigned", "ledger", "warn" if n_rows else "pass", message, n_rows)
    n_rows = int(enrolment["n_repeated_rows"].sum())
    repeated = "period" if data.experiment.switchback else "profile"
    message = f"{n_rows:,} ledger rows repeat a {repeated}. Its earliest row counts."
    # A log of exposures repeats every profile that comes back, so this is no concern.
    yield Check("repeated_assignments", "ledger", "pass", message, n_rows)

    if data.experiment.where:
        undecided = _by_variant(enrolment.filter(status="undecided"), "n_profiles")
        excluded = _by_variant(enrolment.filter(status="excluded"), "n_profiles")
        for variant in _by_variant(enrolment.drop_nulls("variant"), "n_profiles"):
            unknown = undecided.get(variant, 0)
            n_left_out = excluded.get(variant, 0) + unknown
            message = f"where left out {n_left_out:,} profiles of {variant}"
            message += (
                f", {unknown:,} of them because it could not be evaluated." if unknown else "."
            )
            yield Check("exclusions", variant, "warn" if unknown else "pass", message, n_left_out)


def _crossovers(data: ExperimentData, n_assigned: int) -> Iterator[Check]:
    for row in data.read("int_liftmart__crossovers").to_dicts():
        if row["n_crossed"] > max(MAX_CONFLICT_SHARE * n_assigned, 10):
            since = row["first_crossed_at"].replace(tzinfo=UTC).astimezone(data.config.zone)
            message = (
                f"{row['n_crossed']:,} profiles were given another variant after ends, such as from "
                f"{row['example']}, while their windows were open, which shrinks every effect. "
                f"Set stopped: {since:%Y-%m-%d %H:%M}."
            )
            yield Check("crossover", "ledger", "fail", message, row["n_crossed"])


def _smallest(p_values: list[float]) -> float:
    return min(holm([p for p in p_values if not math.isnan(p)]), default=math.nan)


def _cells(data: ExperimentData, enrolment: pl.DataFrame) -> Array:
    placed = data.layout.placed(enrolment)
    counts = np.zeros((data.layout.strata.height, len(data.layout.variants)))
    np.add.at(
        counts, (placed["place"].to_numpy(), placed["arm"].to_numpy()), placed["n_units"].to_numpy()
    )
    return counts


def _by_variant(enrolment: pl.DataFrame, size: str) -> dict[str, int]:
    return dict(enrolment.group_by("variant").agg(pl.sum(size)).sort("variant").rows())
