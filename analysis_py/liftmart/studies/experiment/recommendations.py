"""What to do with a variant, from its primaries, its guardrails and the checks."""

import math
from collections.abc import Mapping, Sequence

from liftmart.checks import Check
from liftmart.config import Metric
from liftmart.studies.experiment.testing import is_suspect
from liftmart.warehouse import Row

_SAFE = "better", "equivalent", "non_inferior"
_DOUBTS = "plan", "id_match", "clock_ahead"


def recommend(
    results: Sequence[Row],
    metrics: Mapping[str, Metric],
    checks: Sequence[Check],
    may_grow: bool,
    alpha: float,
) -> tuple[str, str]:
    """`results` are one variant's. `may_grow` says that a later run could still decide it."""
    deciding = [row for row in results if row["role"] != "secondary"]
    primaries = [row for row in deciding if row["role"] == "primary"]

    def having(*verdicts: str) -> list[Row]:
        return [row for row in deciding if row["verdict"] in verdicts]

    def said(rows: Sequence[Row]) -> str:
        return ", ".join(f"{row['metric']} is {row['verdict'].replace('_', ' ')}" for row in rows)

    if untrusted := having("untrusted"):
        return "investigate", untrusted[0]["reason"]
    secondaries = {row["metric"] for row in results if row["role"] == "secondary"}
    suspects = [
        check
        for check in checks
        if is_suspect(check)
        and not (check.check_name == "unknown_outcomes" and check.subject in secondaries)
    ]
    for check in (check for check in suspects if check.check_name == "sample_ratio"):
        return "investigate", check.message
    if harmed := having("worse"):
        return "do_not_ship", f"{said(harmed)}."
    if pending := having("pending"):
        return "wait", pending[0]["reason"]

    unsettled = "wait" if may_grow else "undecided"
    gains = [row for row in primaries if row["verdict"] == "better"]
    if not gains and not all(row["verdict"] in _SAFE for row in primaries):
        return (
            unsettled,
            "No primary metric is shown to be better. That does not show that it has no effect.",
        )
    unproven = [row for row in deciding if row["verdict"] not in _SAFE]
    for row in unproven:
        if metrics[row["metric"]].margin:
            return unsettled, f"A loss beyond the margin of {row['metric']} is not ruled out."
        if row["role"] == "guardrail" and row["verdict"] == "insufficient_data":
            return unsettled, f"The guardrail {row['metric']} has too little data."
        if (p := _p_value_of_harm(row, metrics[row["metric"]])) < alpha:
            return unsettled, (
                f"{said(gains)}, but {row['metric']} looks worse (p = {p:.2g} for one look), "
                "and that is not settled."
            )

    case = f"{said(gains or primaries)}."
    for check in suspects + [c for c in checks if c.check_name in _DOUBTS and c.status != "pass"]:
        return "investigate", f"{case} {check.message}"
    if unproven:
        names = ", ".join(row["metric"] for row in unproven)
        case += f" No harm is shown on {names}, but with no margin none is ruled out."
    return "ship", case


def _p_value_of_harm(row: Row, metric: Metric) -> float:
    """For one look at one comparison, since a decision to ship is one look. NaN if it gained."""
    is_loss = row["effect"] < 0 if metric.better == "higher" else row["effect"] > 0
    p = row["p_value"] if math.isnan(row["exact_p_value"]) else row["exact_p_value"]
    return p if is_loss else math.nan
