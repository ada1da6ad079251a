import numpy as np
import pytest

from benchmarks import calibration
from liftmart.config import Metric
from liftmart.stats.effects import Comparison
from liftmart.stats.moments import Moments
from liftmart.studies.estimates import Analysis, describe
from liftmart.studies.verdicts import Finding, judge


def verdicts(*cases, stopping="fixed"):
    """Each case is a t statistic on a standard error of 1, and the rest of its finding."""
    analysis = Analysis(0.05, stopping, 5000)
    arm = Moments(2500, np.zeros(1), np.eye(1), 0, 0, 0, 0)
    findings = []
    for t, options in cases:
        estimate = describe(
            "welch", Comparison(np.array([10, 10 + t]), np.eye(2) / 2, 5000), arm, arm, analysis
        )
        settings = {key: options.pop(key) for key in ("better", "margin") if key in options}
        findings.append(
            Finding(
                Metric(column="y", **settings), options.pop("role", "primary"), estimate, **options
            )
        )
    return [verdict.verdict for verdict in judge(findings, analysis)]


@pytest.mark.parametrize(
    ("t", "options", "verdict"),
    [
        (2.1, {}, "better"),
        (2.1, {"better": "lower"}, "worse"),
        (-2.1, {}, "worse"),
        (1.9, {}, "inconclusive"),
        (9, {"awaiting": "open"}, "pending"),
        (9, {"shortfall": "few"}, "insufficient_data"),
        (9, {"distrust": "mismatch", "awaiting": "open"}, "untrusted"),
        (-2.5, {"awaiting": "open", "role": "guardrail"}, "pending"),
        (-3.2, {"awaiting": "open", "role": "guardrail"}, "worse"),
        (0, {"margin": 3}, "equivalent"),
        (-1.5, {"margin": 3, "better": "lower"}, "non_inferior"),
        (-1.5, {"margin": 3}, "inconclusive"),
    ],
)
def test_a_single_verdict(t, options, verdict):
    assert verdicts((t, options)) == [verdict]


def test_each_role_is_its_own_family():
    assert verdicts((2.1, {}), (0, {"role": "secondary"})) == ["better", "inconclusive"]
    assert verdicts((2.1, {}), (0, {})) == ["inconclusive", "inconclusive"]


def test_daily_looks_need_more_evidence():
    assert verdicts((2.9, {}), stopping="anytime") == ["inconclusive"]
    assert verdicts((3.2, {}), stopping="anytime") == ["better"]


def test_thirty_daily_looks_at_three_primaries_give_at_most_5_percent_false_winners():
    assert calibration.false_winners("anytime", draws=10_000, seed=1) <= 0.05
    assert calibration.false_winners("fixed", draws=300, seed=1) > 0.2
