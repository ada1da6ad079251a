import pytest

from liftmart.checks import Check
from liftmart.config import Metric
from liftmart.studies.recommendations import recommend


@pytest.mark.parametrize(
    ("primary", "guardrail", "margin", "may_grow", "advice"),
    [
        ("better", "non_inferior", 1, False, "ship"),
        ("better", "inconclusive", None, False, "ship"),
        ("better", "inconclusive", 1, False, "undecided"),
        ("better", "inconclusive", 1, True, "wait"),
        ("better", "insufficient_data", None, False, "undecided"),
        ("better", "worse", None, False, "do_not_ship"),
        ("pending", "worse", None, True, "do_not_ship"),
        ("pending", "pending", None, True, "wait"),
        ("better", "untrusted", None, False, "investigate"),
        ("inconclusive", "better", None, False, "undecided"),
        ("equivalent", "equivalent", 1, False, "ship"),
    ],
)
def test_primaries_and_guardrails_decide_and_secondaries_do_not(
    primary, guardrail, margin, may_grow, advice
):
    verdicts = {"primary": primary, "guardrail": guardrail, "secondary": "worse"}
    results = [
        {"metric": role, "role": role, "verdict": v, "reason": "why"}
        for role, v in verdicts.items()
    ]
    metrics = {"primary": Metric(column="y"), "guardrail": Metric(column="y", margin=margin)}
    assert recommend(results, metrics, [], may_grow)[0] == advice
    doubt = Check("dependent_assignment", "other", "warn", "tied")
    doubted = "investigate" if advice == "ship" else advice
    assert recommend(results, metrics, [doubt], may_grow)[0] == doubted
