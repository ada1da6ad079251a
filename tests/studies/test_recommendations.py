import math

import pytest

from liftmart.checks import Check
from liftmart.config import Metric
from liftmart.studies.experiment.comparisons import with_one_ship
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
    found, reason = recommend(results, metrics, [], may_grow, 0.05)
    assert (found, reason.endswith("Until Friday.")) == (advice, advice == "wait")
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


@pytest.mark.parametrize(
    ("primary", "margin", "is_futile", "advice"),
    [
        ("better", None, False, "ship"),
        ("better", 1, False, "wait"),
        ("pending", None, False, "wait"),
        ("pending", None, True, "undecided"),
    ],
)
def test_a_sequential_test_need_not_wait_for_its_last_look(primary, margin, is_futile, advice):
    results = [
        row | {"is_futile": is_futile}
        for row in results_of(primary, "pending", stopping="sequential")
    ]
    found, reason = recommend(results, metrics_with(margin), [], True, 0.05)
    assert (found, reason.startswith("Stop early")) == (advice, is_futile)


@pytest.mark.parametrize(
    ("primary", "advice"),
    [("better", "do_not_ship"), ("pending", "do_not_ship"), ("untrusted", "investigate")],
)
def test_an_alarm_overrules_any_verdict(primary, advice):
    alarm = {"metric": "guardrail", "lift": -0.8, "n_control": 600, "n_treatment": 600}
    alarm |= {"control_mean": 10, "treatment_mean": 2, "effect": -8, "is_rate": False}
    alarm |= {"ci_low": -9, "ci_high": -7, "method": "welch"}
    found, reason = recommend(
        results_of(primary, "inconclusive"), metrics_with(None), [], True, 0.05, [alarm]
    )
    assert (found, reason[:39]) == (advice, "Alarm: guardrail is worse by 80% so far")


@pytest.mark.parametrize(
    ("verdict", "advice", "words"),
    [
        ("worse", "do_not_ship", "better than c too"),
        ("inconclusive", "undecided", "can't be told apart from c"),
        ("better", "undecided", "c is better than it on primary"),
    ],
)
def test_only_the_leader_ships(verdict, advice, words):
    key = {"metric": "primary", "role": "primary"}
    winners = [{"variant": variant, "recommendation": "ship", "reason": "why"} for variant in "bc"]
    results = [
        key | {"variant": v, "verdict": "better", "effect": e} for v, e in (("b", 2), ("c", 1))
    ]
    pair = key | {"variant": "c", "baseline": "b", "verdict": verdict}
    leader, other = with_one_ship(winners, results, [pair], metrics_with(None))
    assert (leader["recommendation"], other["recommendation"]) == ("ship", advice)
    assert words in leader["reason"]


def test_the_reason_to_ship_gives_sizes_guardrails_and_any_loss():
    results = results_of("better", "non_inferior", effect=1)
    results[0]["percentile"] = "p95 over profiles"
    size = "11.0 against the control's 10.0, a lift of +10.0% (95% interval +5.0% to +15.0%)."
    assert recommend(results, metrics_with(1), [], False, 0.05)[1] == (
        f"The metric primary (p95 over profiles) is better: {size} "
        f"The guardrail guardrail loses less than its margin, if anything: {size} "
        "It is worse on secondary, but secondary metrics do not decide."
    )


def results_of(primary, guardrail, effect=0, p=1, stopping="fixed"):
    verdicts = {"primary": primary, "guardrail": guardrail, "secondary": "worse"}
    evidence = {"effect": effect, "p_value": p, "exact_p_value": math.nan, "reason": "why"}
    evidence |= {
        "stopping": stopping,
        "n_units": 100,
        "days_left": 3,
        "until": "Until Friday.",
        "is_futile": False,
    }
    evidence |= {"control_mean": 10, "treatment_mean": 10 + effect, "lift": effect / 10}
    evidence |= {"decision_lift_low": 0.05, "decision_lift_high": 0.15}
    evidence |= {"is_rate": False, "remark": ""}
    return [
        {"metric": role, "role": role, "verdict": v, "caveat": "few" * (v == "insufficient_data")}
        | evidence
        for role, v in verdicts.items()
    ]


def metrics_with(margin):
    return {"primary": Metric(column="y"), "guardrail": Metric(column="y", margin=margin)}
