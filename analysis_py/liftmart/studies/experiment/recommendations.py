"""What to do with a variant, from its primaries, its guardrails and the checks."""

import math
from collections.abc import Iterator, Mapping, Sequence

from liftmart.checks import Check
from liftmart.config import Metric
from liftmart.report.wording import listed, metric_name
from liftmart.studies.experiment.outlook import FUTILE_BELOW
from liftmart.studies.experiment.sentences import alarm_sentence, size, verdict_sentence
from liftmart.studies.experiment.testing import is_suspect
from liftmart.warehouse import Row

_SAFE = "better", "equivalent", "non_inferior"
_DOUBTS = "plan", "id_match", "clock_ahead"
_OF_ONE_METRIC = "unknown_outcomes", "novelty", "carry_over"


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
    secondaries = {row["metric"] for row in results if row["role"] == "secondary"}
    bearing = [
        c for c in checks if c.check_name not in _OF_ONE_METRIC or c.subject not in secondaries
    ]

    def said(rows: Sequence[Row]) -> str:
        return " ".join(verdict_sentence(row, metrics[row["metric"]], alpha) for row in rows)

    alarm = "".join(f"{alarm_sentence(row, metrics[row['metric']], alpha)} " for row in alarms)
    harm = said([row for row in deciding if row["verdict"] == "worse"])
    if objection := _objection(deciding, bearing, alarm, harm, may_grow):
        return objection

    primaries = [row for row in deciding if row["role"] == "primary"]
    gains = [row for row in primaries if row["verdict"] == "better"]
    lacking = [] if gains else [row for row in primaries if row["verdict"] not in _SAFE]
    if lacking and all(row["is_futile"] for row in lacking):
        return "undecided", (
            "Stop early: a win is out of reach. The chance of one by the last look is under "
            f"{FUTILE_BELOW:.0%}. That does not show that there is no effect."
        )
    for reason, row in _open_questions(deciding, lacking, metrics, alpha):
        reason = f"{said(gains)} {reason}".strip()
        return ("wait", f"{reason} {row['until']}".strip()) if may_grow else ("undecided", reason)

    case = said(gains or primaries)
    doubts = [c for c in bearing if c.check_name in _DOUBTS and c.status != "pass"]
    for check in [*filter(is_suspect, bearing), *doubts]:
        return "investigate", f"{case} {check.message}"
    if held := [row for row in deciding if row["role"] == "guardrail" and row["verdict"] in _SAFE]:
        case += f" {said(held)}"
    if unproven := listed(metric_name(row) for row in deciding if row["verdict"] not in _SAFE):
        case += f" No harm is shown on {unproven}, but with no margin none is ruled out."
    if lost := listed(metric_name(row) for row in results if row["verdict"] == "worse"):
        case += f" It is worse on {lost}, but secondary metrics do not decide."
    novelties = (c.message for c in bearing if c.check_name == "novelty" and c.status == "warn")
    return "ship", " ".join([case, *novelties])


def _objection(
    deciding: Sequence[Row], checks: Sequence[Check], alarm: str, harm: str, may_grow: bool
) -> tuple[str, str] | None:
    """A broken design, or else the sentences on verdicts of `harm` or on an `alarm`, if there are any."""
    faults = [row["reason"] for row in deciding if row["verdict"] == "untrusted"]
    faults += [c.message for c in checks if c.check_name == "sample_ratio" and is_suspect(c)]
    if faults:
        return "investigate", alarm + faults[0]
    if harm:
        return "do_not_ship", harm
    remedy = "Check the variant and its logging, or withdraw it and set stopped." * may_grow
    return ("do_not_ship", f"{alarm}{remedy}".strip()) if alarm else None


def _open_questions(
    deciding: Sequence[Row],
    lacking: Sequence[Row],
    metrics: Mapping[str, Metric],
    alpha: float,
) -> Iterator[tuple[str, Row]]:
    """What stands in the way of shipping, each with the result to wait for. `lacking` have yet to win."""
    for row in deciding:
        if row["verdict"] == "pending" and row["stopping"] == "fixed":
            yield row["reason"], row
    if lacking:
        row = min(lacking, key=lambda row: row["days_left"] or math.inf)
        if row["verdict"] == "pending":
            yield row["reason"], row
        if row["until"] and not row["n_units"]:
            yield "No window has matured yet.", row
        found = size(row, metrics[row["metric"]], alpha)
        nearest = f": {metric_name(row)} is {found}" if found and not row["caveat"] else ""
        yield (
            f"No primary metric is shown to be better{nearest}. That does not show that it has no effect.",
            row,
        )
    for row in (row for row in deciding if row["verdict"] not in _SAFE):
        name, metric = metric_name(row), metrics[row["metric"]]
        if metric.margin:
            yield f"A loss beyond the margin of {name} is not ruled out.", row
        if row["role"] == "guardrail" and row["caveat"]:
            yield f"The guardrail {name} has too little data.", row
        if (p := _p_value_of_harm(row, metric)) < alpha:
            yield (
                f"But {name} looks worse (p = {p:.2g} for one look), and that is not settled.",
                row,
            )


def _p_value_of_harm(row: Row, metric: Metric) -> float:
    """For one look at one comparison, since a decision to ship is one look. NaN if it gained."""
    p = row["p_value"] if math.isnan(row["exact_p_value"]) else row["exact_p_value"]
    return p if metric.gain(row["effect"]) < 0 else math.nan
