"""What linked ids added to an experiment, and whether they added alike to each variant."""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from liftmart.checks import Check
from liftmart.studies.experiment.data import ExperimentData
from liftmart.studies.experiment.enrolment_checks import compare_shares
from liftmart.studies.experiment.testing import tested
from liftmart.warehouse import Row

_COUNTS = "int_liftmart__link_counts"
# Up to these shares, of the links and of the events, can't move a result.
_FEW_AMBIGUOUS = 0.05
_FEW_REVEALED = 0.01


def link_rows(data: ExperimentData) -> list[Row]:
    """Of experiment_links."""
    if not _has_links(data):
        return []
    totals = (
        data.read(_COUNTS).group_by("variant").agg(pl.col("^n_.*$").sum(), pl.max("most_links"))
    )
    return sorted(totals.to_dicts(), key=lambda row: data.layout.variants.index(row["variant"]))


def link_checks(data: ExperimentData) -> Iterator[Check]:
    if not _has_links(data) or (counts := data.read(_COUNTS)).is_empty():
        return
    total = counts.select(pl.col("^n_.*$").sum()).row(0, named=True)
    message = (
        f"{total['n_linked']:,} of {total['n_profiles']:,} profiles have a link, and "
        f"{total['n_linked_events']:,} of their {total['n_events']:,} events count through one."
    )
    if n_kept := total["n_kept_links"]:
        message += (
            f" identities no longer reaches back to {n_kept:,} links, which stand as they were. "
            f"To drop them, call `liftmart run --reopen {data.name}`."
        )
    yield Check("linked_events", "identities", "pass", message, total["n_linked_events"])
    yield _ambiguity(total["n_ambiguous_links"], total["n_links"])
    yield _link_rate(data, counts, total)


def _has_links(data: ExperimentData) -> bool:
    return bool(data.config.identities and data.config.logs_of(data.name))


def _ambiguity(n_ambiguous: int, n_links: int) -> Check:
    message = (
        f"{n_ambiguous:,} of {n_links:,} links lead to an id that another profile has a claim on. "
        "Each event counts for one profile."
    )
    if n_ambiguous <= _FEW_AMBIGUOUS * n_links:
        return Check("ambiguous_links", "identities", "pass", message, n_ambiguous)
    message += " Those people may have met more than one variant, which shrinks every effect."
    return Check("ambiguous_links", "identities", "warn", message, n_ambiguous)


def _link_rate(data: ExperimentData, counts: pl.DataFrame, total: Row) -> Check:
    """Only a p-value makes a warning hold back `ship`, so it has one where the difference can mislead."""
    linked = counts.with_columns(n_units="n_units_linked_later")
    p, split = compare_shares(data, linked, counts)
    # A new account has no earlier events. Where there are some, a link shows what happened anyway.
    reveals = total["n_events_before_link"] > _FEW_REVEALED * total["n_events"]
    complaint = (
        f"The variants differ in how many profiles are linked after assignment ({split}), so more of "
        "one's events can be seen, and part of an effect may be only that."
    )
    if reveals:
        complaint += (
            f" {total['n_events_before_link']:,} events count through a link that was made later. "
            "Confirm the effect on events that are logged under the ledger's own id."
        )
    share = total["n_units_linked_later"] / max(total["n_units"], 1)
    all_clear = f"Linked after assignment: {split}."
    check = tested("link_rate", "identities", p, complaint, all_clear, share, "warn")
    return check if reveals or check.status == "pass" else replace(check, p_value=None)
