"""The bar that every statistical check is held to."""

import math

from liftmart.checks import Check, Status

THRESHOLD = 0.001


def tested(
    name: str,
    subject: str,
    p: float,
    complaint: str,
    all_clear: str,
    value: float | None = None,
    severity: Status = "fail",
    one_look: float = math.nan,
) -> Check:
    """Where `p` allows for daily looks, `one_look` does not. On its own, that one only warns."""
    if p < THRESHOLD:
        return Check(name, subject, severity, complaint, value, p)
    if one_look < THRESHOLD:
        return Check(name, subject, "warn", complaint, value, one_look)
    return Check(name, subject, "pass", all_clear, value, p)


def is_suspect(check: Check) -> bool:
    """Whether it is a test of the design that tripped, but short of making verdicts untrusted."""
    return check.status == "warn" and check.p_value is not None and check.check_name != "novelty"
