import numpy as np
import pytest
from statsmodels.stats.weightstats import ttest_ind, ttost_ind

from benchmarks import calibration
from benchmarks.samples import moments_of
from liftmart.config import Metric
from liftmart.stats.comparison import Comparison
from liftmart.stats.moments import rates
from liftmart.studies.experiment.estimates import Analysis, describe
from liftmart.studies.experiment.headline import headline
from liftmart.studies.experiment.verdicts import Finding, judge


def verdicts(*cases, stopping="fixed"):
    return [found.verdict for found in judged(*cases, stopping=stopping)]


def judged(*cases, stopping):
    """Each case is a t statistic on a standard error of 1, and the rest of its finding."""
    analysis = Analysis(0.05, stopping, 5000)
    pair = rates(np.ones((1, 2)), np.full((1, 2), 2500))
    findings = []
    for t, options in cases:
        comparison = Comparison(np.array([10, 10 + t]), np.eye(2) / 2, 5000)
        estimate = describe("welch", comparison, pair, analysis, options.pop("caveat", None))
        settings = {key: options.pop(key) for key in ("better", "margin") if key in options}
        findings.append(
            Finding(
                Metric(column="y", **settings), options.pop("role", "primary"), estimate, **options
            )
        )
    return judge(findings, analysis)


@pytest.mark.parametrize(
    ("t", "options", "verdict"),
    [
        (2.1, {}, "better"),
        (2.1, {"better": "lower"}, "worse"),
        (-2.1, {}, "worse"),
        (1.9, {}, "inconclusive"),
        (9, {"awaiting": "open"}, "pending"),
        (9, {"caveat": "few"}, "insufficient_data"),
        (1, {"caveat": "few", "exact_p_value": 0.01}, "better"),
        (9, {"caveat": "few", "exact_p_value": 0.1}, "insufficient_data"),
        (0, {"caveat": "few", "margin": 3}, "insufficient_data"),
        (9, {"distrust": "mismatch", "awaiting": "open"}, "untrusted"),
        (-2.5, {"awaiting": "open", "role": "guardrail"}, "pending"),
        (-3.2, {"awaiting": "open", "role": "guardrail"}, "worse"),
        (0, {"margin": 3}, "equivalent"),
        (-1.5, {"margin": 3, "better": "lower"}, "non_inferior"),
        (-1.5, {"margin": 3}, "inconclusive"),
        (0, {"margin": "30%"}, "equivalent"),
        (-1.5, {"margin": "25%", "better": "lower"}, "non_inferior"),
        (0, {"margin": "3%"}, "inconclusive"),
    ],
)
def test_a_single_verdict(t, options, verdict):
    assert verdicts((t, options)) == [verdict]


def test_each_role_is_its_own_family():
    assert verdicts((2.1, {}), (0, {"role": "secondary"})) == ["better", "inconclusive"]
    assert verdicts((2.1, {}), (0, {})) == ["inconclusive", "inconclusive"]


@pytest.mark.parametrize(
    ("t_values", "stopping", "words"),
    [([2.1, 0], "fixed", "other metrics and variants"), ([2.5], "anytime", "read on many days")],
)
def test_an_interval_that_excludes_0_beside_inconclusive_is_explained(t_values, stopping, words):
    found = judged(*((t, {}) for t in t_values), stopping=stopping)[0]
    assert (found.verdict, words in found.reason) == ("inconclusive", True)


def test_daily_looks_need_more_evidence():
    assert verdicts((2.9, {}), stopping="anytime") == ["inconclusive"]
    assert verdicts((3.2, {}), stopping="anytime") == ["better"]


def test_thirty_daily_looks_at_three_primaries_give_at_most_5_percent_false_winners():
    assert calibration.false_winners("anytime", draws=2000, seed=1) <= 0.05
    assert calibration.false_winners("fixed", draws=300, seed=1) > 0.2


def test_equivalence_agrees_with_statsmodels():
    rng, agreed = np.random.default_rng(0), []
    for _ in range(200):
        control, treatment = rng.normal(0, 1, 150), rng.normal(0, 2, 200)
        estimate = headline(moments_of(control, treatment), 1, "welch", calibration.FIXED)
        [found] = judge(
            [Finding(Metric(column="y", margin=0.38), "guardrail", estimate)], calibration.FIXED
        )
        wanted = ttost_ind(treatment, control, -0.38, 0.38, usevar="unequal")[0] < 0.05
        assert (found.verdict == "equivalent") == wanted
        agreed.append(wanted)
    assert 50 < sum(agreed) < 150


def test_a_margin_in_percent_is_statsmodels_test_of_the_ratio():
    """A lift above -5% is a treated mean above 0.95 of the control's, whose error then counts 0.95 times."""
    rng, shown = np.random.default_rng(0), []
    for _ in range(300):
        control, treatment = rng.normal(10, 3, (2, 400))
        estimate = headline(moments_of(control, treatment), 1, "welch", calibration.FIXED)
        finding = Finding(Metric(column="y", margin="5%"), "guardrail", estimate)
        [found] = judge([finding], calibration.FIXED)
        wanted = ttest_ind(treatment, 0.95 * control, "larger", "unequal")[1] < 0.05
        assert (found.verdict in ("equivalent", "non_inferior", "better")) == wanted
        shown.append(wanted)
    assert 150 < sum(shown) < 280
