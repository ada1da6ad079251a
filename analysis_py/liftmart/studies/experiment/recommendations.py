"""What to do with a variant, from its primaries, its guardrails and the checks."""

import math
from collections.abc import Mapping, Sequence

from liftmart.checks import Check
from liftmart.config import Metric
from liftmart.studies.experiment.outlook import FUTILE_BELOW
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
    alarms: Sequence[Row] = (),
) -> tuple[str, str]:
    """`results` are one variant's, each with its outlook. `alarms` are its harms in results_so_far.

    `may_grow` says that a later run could still decide it.
    """
    deciding = [row for row in results if row["role"] != "secondary"]
    primaries = [row for row in deciding if row["role"] == "primary"]

    def having(*verdicts: str) -> list[Row]:
        return [row for row in deciding if row["verdict"] in verdicts]

    def said(rows: Sequence[Row]) -> str:
        return ", ".join(f"{row['metric']} is {row['verdict'].replace('_', ' ')}" for row in rows)

    def unsettled(reason: str, row: Row) -> tuple[str, str]:
        if not may_grow:
            return "undecided", reason
        return "wait", f"{reason} {row['until'] or 'The next run may settle it.'}"

    alarm = "".join(f"{_alarm(row)} " for row in alarms)
    if untrusted := having("untrusted"):
        return "investigate", alarm + untrusted[0]["reason"]
    secondaries = {row["metric"] for row in results if row["role"] == "secondary"}
    suspects = [
        check
        for check in checks
        if is_suspect(check)
        and not (check.check_name == "unknown_outcomes" and check.subject in secondaries)
    ]
    for check in (check for check in suspects if check.check_name == "sample_ratio"):
        return "investigate", alarm + check.message
    if harmed := having("worse"):
        return "do_not_ship", f"{said(harmed)}."
    if alarms:
        remedy = "Check the variant and its logging, or withdraw it and set stopped." * may_grow
        return "do_not_ship", f"{alarm}{remedy}".strip()
    is_sequential = any(row["stopping"] == "sequential" for row in deciding)
    if (pending := having("pending")) and not is_sequential:
        return unsettled(pending[0]["reason"], pending[0])

    gains = [row for row in primaries if row["verdict"] == "better"]
    if not gains and not all(row["verdict"] in _SAFE for row in primaries):
        open_ones = [row for row in primaries if row["verdict"] not in _SAFE]
        if all(row["is_futile"] for row in open_ones):
            return "undecided", (
                "Stop early: a win is out of reach. The chance of one by the last look is under "
                f"{FUTILE_BELOW:.0%}. That does not show that there is no effect."
            )
        soonest = min(open_ones, key=lambda row: row["days_left"] or math.inf)
        if soonest["verdict"] == "pending" or (may_grow and not soonest["n_units"]):
            return unsettled(
                soonest["reason"]
                if soonest["n_units"] or is_sequential
                else "No window has matured yet.",
                soonest,
            )
        return unsettled(
            "No primary metric is shown to be better. That does not show that it has no effect.",
            soonest,
        )
    unproven = [row for row in deciding if row["verdict"] not in _SAFE]
    for row in unproven:
        if metrics[row["metric"]].margin:
            return unsettled(f"A loss beyond the margin of {row['metric']} is not ruled out.", row)
        if row["role"] == "guardrail" and row["caveat"]:
            return unsettled(f"The guardrail {row['metric']} has too little data.", row)
        if (p := _p_value_of_harm(row, metrics[row["metric"]])) < alpha:
            return unsettled(
                f"{said(gains)}, but {row['metric']} looks worse (p = {p:.2g} for one look), "
                "and that is not settled.",
                row,
            )

    case = f"{said(gains or primaries)}."
    for check in suspects + [c for c in checks if c.check_name in _DOUBTS and c.status != "pass"]:
        return "investigate", f"{case} {check.message}"
    if unproven:
        names = ", ".join(row["metric"] for row in unproven)
        case += f" No harm is shown on {names}, but with no margin none is ruled out."
    novelties = (c for c in checks if c.check_name == "novelty" and c.status == "warn")
    return "ship", " ".join([case, *(c.message for c in novelties if c.subject not in secondaries)])


def _alarm(row: Row) -> str:
    size = "" if math.isnan(row["lift"]) else f" by {abs(row['lift']):.0%}"
    return f"Alarm: {row['metric']} is worse{size} so far, over {row['n_control'] + row['n_treatment']:,} profiles."


def _p_value_of_harm(row: Row, metric: Metric) -> float:
    """For one look at one comparison, since a decision to ship is one look. NaN if it gained."""
    p = row["p_value"] if math.isnan(row["exact_p_value"]) else row["exact_p_value"]
    return p if metric.gain(row["effect"]) < 0 else math.nan
