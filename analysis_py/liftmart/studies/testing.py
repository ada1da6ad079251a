"""The bar that every statistical check is held to."""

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
) -> Check:
    if p < THRESHOLD:
        return Check(name, subject, severity, complaint, value, p)
    return Check(name, subject, "pass", all_clear, value, p)
