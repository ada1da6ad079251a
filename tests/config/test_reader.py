import json
from datetime import UTC, datetime, timedelta

import jsonschema
import pytest
import yaml

from liftmart import InputError
from liftmart.config import read_config
from liftmart.config.schema import json_schema
from liftmart.dbt.project import OWN_PROJECT

CONFIG = """
timezone: Asia/Tokyo
ledger: {path: ledger.csv}
logs:
  views: {path: views.csv}
metrics:
  plays: {log: views, aggregate: count}
experiments:
  010: {control: on, primary: [plays], starts: 2026/1/5 9:00}
"""


def read(project, old="", new=""):
    assert old in CONFIG
    return read_config(project.configure(CONFIG.replace(old, new)).config)


def test_names_stay_text_and_times_take_the_zone(project):
    config = read(project)
    assert config.experiments["010"].control == "on"
    assert config.experiments["010"].starts == datetime(2026, 1, 5, tzinfo=UTC)
    assert config.metrics["plays"].window == timedelta(days=7)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("primary", "primry", "experiments.010: unknown key 'primry'. Did you mean 'primary'"),
        ("[plays]", "[plays], stopping: sequential", "stopping: sequential needs ends"),
        ("[plays]", "[plays], by_day: [play]", "by_day lists 'play'"),
        ("log: views", "log: views, lookback: 7d", "lookback must be whole days, and longer"),
        (
            "log: views",
            "log: views, window: test",
            "metrics.plays.window: 'test' is not a duration",
        ),
        (
            "metrics:",
            "defaults: {guardrail: [plays]}\nmetrics:",
            "defaults: unknown key 'guardrail'",
        ),
        ("[plays]", "[play]", "no metric 'play'. Did you mean 'plays'"),
        ("[plays]", "[plays], secondary: [plays]", "'plays' is listed twice"),
        ("log: views", "log: view", "no log 'view'"),
        ("count", "sum", "metrics.plays: aggregate sum needs a value"),
        ("count", "mode", "metrics.plays.aggregate: there is no aggregate 'mode'. Found: count"),
        ("count", "median", "median is no aggregate. For a quantile of all events"),
        ("count", "count, window: 7", "metrics.plays.window: '7' is not a duration"),
        ("count", "count, window: 0d", "longer than 0"),
        ("count", "count, at_least: nan", "finite"),
        ("log: views, aggregate: count", "column: y, window: 7d", "window does not apply"),
        ("metrics:", "metrics:\n  Pre_Plays: {column: y}", "'pre_plays' is taken"),
        ("metrics:", "metrics:\n  plays: {column: y}", "'plays' is given twice"),
        ("2026/1/5 9:00", "01/05/2026", "starts: '01/05/2026' is not a time"),
        ("9:00", "9:00, ends: 2026-01-05", "ends must come after starts"),
        ("control: on", "control: on, allocation: {a: 1, b: 1}", "'on' is not in allocation"),
        ("control: on, ", "", "experiments.010.control: this key is required"),
        ("count", "count, cap: 0.9, quantile: 0.5", "cap can't be combined with quantile"),
        (
            "metrics:",
            "metrics:\n  r: {numerator: plays, denominator: r}",
            "r is made of itself",
        ),
        ("metrics:", "metrics:\n  r: {numerator: plays}", "numerator and denominator"),
        ("control: on", "control: on, allocation: by_stratum", "needs strata"),
        ("control: on", "control: on, weight_by: cluster", "needs cluster"),
        ("control: on", "control: on, trigger: {log: pages}", "no log 'pages'"),
        ("Asia/Tokyo", "Asia/Tokio", "Did you mean 'Asia/Tokyo'"),
        ("ledger.csv", "ledger.csv, relation: t", "exactly one of"),
        ("ledger.csv", "ledger.csv, columns: {user_id: profile_id}", "maps our name to yours"),
        ("{path: ledger.csv}", "ledger.csv", "ledger: expected keys and values"),
        ("{path: ledger.csv}", "{path: ledger.csv", "not valid YAML"),
    ],
)
def test_a_mistake_is_named(project, old, new, message):
    with pytest.raises(InputError, match=rf"(?s)liftmart\.yml.*{message}"):
        read(project, old, new)


def test_defaults_fill_what_an_experiment_leaves_out_and_words_change_no_definition(project):
    more = "defaults: {control: other, guardrails: [plays, errors], owner: growth}\nmetrics:\n  errors: {column: e}"
    experiment = read(project, "metrics:", more).experiments["010"]
    assert (experiment.control, experiment.guardrails, experiment.owner) == (
        "on",
        ["errors"],
        "growth",
    )
    assert read(project, "[plays]", "[plays], tags: a, owner: b").definition("010") == read(
        project
    ).definition("010")


def test_the_hash_follows_only_what_bears_on_the_experiment(project):
    original = read(project).definition_hash(("experiment", "010"))
    assert (
        read(project, "metrics:", "metrics:\n  other: {column: y}").definition_hash(
            ("experiment", "010")
        )
        == original
    )
    assert (
        read(project, "count", "count, window: 168h").definition_hash(("experiment", "010"))
        == original
    )
    assert (
        read(project, "count", "count, window: 8d").definition_hash(("experiment", "010"))
        != original
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#" * 1_000_001, "larger than the limit"),
        (
            "a0: &a0 {k: v}\n"
            + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(60)),
            "expands to more",
        ),
        ("a: " + "[" * 5000, "nested too deeply"),
        ("a: &a [*a]", "refers to itself"),
    ],
    ids=["bytes", "aliases", "depth", "cycle"],
)
def test_a_config_past_its_limits_is_refused(project, text, message):
    with pytest.raises(InputError, match=message):
        read_config(project.configure(text).config)


def test_the_shipped_schema_is_current_and_knows_right_from_wrong():
    assert (OWN_PROJECT / "liftmart.schema.json").read_text() == json_schema()
    demo = yaml.safe_load((OWN_PROJECT / "analysis_py/liftmart/example/liftmart.yml").read_text())
    demo = json.loads(json.dumps(demo, default=str))
    validator = jsonschema.Draft202012Validator(json.loads(json_schema()))
    validator.validate(demo)
    demo["metrics"]["plays"]["agregate"] = "sum"
    assert not validator.is_valid(demo)
