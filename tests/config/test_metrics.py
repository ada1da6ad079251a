import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from liftmart import InputError
from liftmart.config import read_config
from liftmart.config.formulas import Formula, parse_formula

CONFIG = """
ledger: {path: ledger.csv}
logs: {orders: {path: orders.csv}}
metrics:
  paid: {log: orders, aggregate: sum, value: amount}
  capped: {log: orders, aggregate: sum, value: amount, cap: 0.9}
  size: {log: orders, aggregate: mean, value: amount}
  score: {column: score}
  new: {%s}
experiments: {test: {control: a, primary: [new], covariates: [age]}}
"""


def read(project, metric):
    return read_config(project.configure(CONFIG % metric).config)


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        ("formula: paid / score", "can't divide by a metric. For a ratio"),
        ("formula: paid * score", "not by another metric"),
        ("formula: paid ** 2", "is not a sum of metrics"),
        ("formula: paid(1)", "is not a sum of metrics"),
        ("formula: paid; drop table x", "is not a sum of metrics"),
        ("formula: paid / 0", "divides by 0"),
        ("formula: 1 + 2", "names no metric"),
        ("formula: payd - 1", "no metric 'payd'. Did you mean 'paid'"),
        ("formula: new + 1", "metrics.new is made of itself"),
        ("formula: paid - size", "size is a ratio, a mean or a quantile"),
        ("formula: paid - capped, cap: 0.5", "its part capped has a cap too"),
        ("formula: paid - score, theta: 1", "each of its parts needs one"),
        ("formula: paid, window: 3d", "window does not apply to a formula. Give it to"),
        ("log: orders, value: ms, quantile: 0.95", "use event_quantile"),
        ("log: orders, aggregate: mean, value: ms, quantile: 0.95", "use event_quantile"),
        ("log: orders, aggregate: mean, value: ms, at_least: 1", "over all of an arm's events"),
        ("log: orders, event_quantile: 0.95", "needs a log, and its column as value"),
        ("log: orders, value: ms, event_quantile: 95", "less than 1"),
        (
            "log: orders, value: ms, event_quantile: 0.5, aggregate: max",
            "each event's value as it is",
        ),
        (
            "log: orders, value: ms, event_quantile: 0.5, lookback: 28d",
            "not adjusted by covariates",
        ),
        ("log: orders, aggregate: time_to_first, value: ms", "takes no value"),
        ("steps: [{log: orders}, {log: order}]", "no log 'order'"),
        ("steps: [{log: orders}, {log: orders}]", "one event would take both"),
        ("steps: [{log: orders}], log: orders", "give log and aggregate, or steps"),
        ("column: y, margin: 0%", "is not a margin"),
        ("column: y, margin: two", "is not a margin"),
    ],
)
def test_a_mistake_is_named(project, metric, message):
    with pytest.raises(InputError, match=message):
        read(project, metric)


def test_a_sooner_first_event_is_better_unless_the_config_says_otherwise(project):
    stated = "log: orders, aggregate: time_to_first"
    assert read(project, stated).metrics["new"].better == "lower"
    assert read(project, stated + ", better: higher").metrics["new"].better == "higher"


def test_the_config_says_that_covariates_leave_a_quantile_alone(project):
    [remark] = read(project, "log: orders, value: ms, event_quantile: 0.5").unmet()
    assert "experiments.test: its covariates leave new as it is" in remark
    assert not list(read(project, "formula: paid").unmet())


def test_the_config_says_which_of_by_day_can_have_no_days(project):
    stated = CONFIG.replace("covariates: [age]", "secondary: [paid], by_day: [new, paid]")
    project.configure(stated % "log: orders, aggregate: time_to_first")
    [remark] = read_config(project.config).unmet()
    assert "by_day lists new, which has no effect by day" in remark


def test_brackets_are_multiplied_out():
    assert str(parse_formula('-(7d_paid - 2*"a ""b") / 4 + (1 − x) × 3')) == (
        '- 0.25 * "7d_paid" + 0.5 * "a ""b" - 3 * x + 3'
    )


@settings(derandomize=True, max_examples=200)
@given(
    st.dictionaries(
        st.text(min_size=1, max_size=8), st.floats(-1e20, 1e20), min_size=1, max_size=4
    ),
    st.floats(-1e20, 1e20),
)
def test_a_formula_reads_back_as_it_is_written(weights, constant):
    assert parse_formula(str(Formula(weights, constant))) == Formula(weights, constant)
