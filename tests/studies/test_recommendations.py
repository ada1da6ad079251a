import math

import pytest

from liftmart.checks import Check
from liftmart.config import Metric
from liftmart.studies.experiment.recommendations import recommend
from liftmart.studies.experiment.testing import tested as statistical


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
    results, metrics = results_of(primary, guardrail), metrics_with(margin)
    assert recommend(results, metrics, [], may_grow, 0.05)[0] == advice
    doubt = Check("dependent_assignment", "other", "warn", "tied", p_value=1e-4)
    doubted = "investigate" if advice == "ship" else advice
    assert recommend(results, metrics, [doubt], may_grow, 0.05)[0] == doubted


@pytest.mark.parametrize(
    ("effect", "p", "may_grow", "advice"),
    [
        (-1, 0.004, True, "wait"),
        (-1, 0.04, False, "undecided"),
        (-1, 0.2, True, "ship"),
        (1, 0.004, True, "ship"),
    ],
)
def test_harm_that_is_short_of_a_verdict_holds_ship_back(effect, p, may_grow, advice):
    results = results_of("better", "inconclusive", effect, p)
    assert recommend(results, metrics_with(None), [], may_grow, 0.05)[0] == advice


@pytest.mark.parametrize("primary", ["better", "inconclusive", "pending", "worse"])
def test_a_mismatch_that_one_look_shows_is_investigated(primary):
    check = statistical("sample_ratio", "ledger", 0.01, "mismatch", "", one_look=0.00004)
    results = results_of(primary, "inconclusive")
    assert recommend(results, metrics_with(None), [check], True, 0.05) == (
        "investigate",
        "mismatch",
    )


def results_of(primary, guardrail, effect=0, p=1):
    verdicts = {"primary": primary, "guardrail": guardrail, "secondary": "worse"}
    evidence = {"effect": effect, "p_value": p, "exact_p_value": math.nan, "reason": "why"}
    return [{"metric": role, "role": role, "verdict": v} | evidence for role, v in verdicts.items()]


def metrics_with(margin):
    return {"primary": Metric(column="y"), "guardrail": Metric(column="y", margin=margin)}
