"""What can be checked of the manual's examples without a warehouse."""

import re
import shlex

import pytest
import typer
import yaml

from liftmart.cli import main
from liftmart.config import read_config
from tests.manual import exemptions
from tests.manual.pages import EXAMPLES, PAGES, ROOT
from tests.manual.reader import RUNNERS

# What the examples take for granted.
BASE = """
ledger: {path: ledger.csv}
logs:
  views: {path: views.csv}
  orders: {path: orders.csv}
  pages: {path: pages.csv}
  errors: {path: errors.csv}
metrics:
  viewed: {log: views, aggregate: any}
  saw_shelf: {log: views, aggregate: any}
  views: {log: views, aggregate: count}
  clicks: {log: pages, aggregate: count}
  errors: {log: errors, aggregate: count}
  orders: {log: orders, aggregate: count}
  revenue: {log: orders, aggregate: sum, value: amount}
  refunded: {log: orders, aggregate: sum, value: refund}
experiments:
  new_recommender: {control: old, primary: [viewed]}
impacts:
  east_campaign: {data: {path: signups.csv}, time: date, response: east, starts: 2026-01-19}
"""
CHECKED = [example for example in EXAMPLES if not exemptions.is_exempt(example)]


def merged_into_base(text):
    """A source or a metric replaces the base's. An experiment or a study adds its keys to the base's."""
    config = yaml.load(BASE, yaml.BaseLoader)
    for key, stated in yaml.load(text, yaml.BaseLoader).items():
        if key in ("logs", "metrics"):
            config[key] |= stated
        elif key in ("experiments", "impacts"):
            config[key] |= {name: config[key].get(name, {}) | own for name, own in stated.items()}
        else:
            config[key] = stated
    return config


@pytest.mark.parametrize("example", [e for e in CHECKED if e.language == "yaml"], ids=str)
def test_a_yaml_example_is_a_valid_config(example, project):
    config = read_config(project.configure(merged_into_base(example.text)).config)
    assert config.model_fields_set >= yaml.load(example.text, yaml.BaseLoader).keys()


def test_every_example_is_run_or_exempt():
    assert [str(e) for e in CHECKED if not (e.file or e.language in {*RUNNERS, "yaml"})] == []


def test_every_exemption_is_needed():
    unused = [k for k in exemptions.EXAMPLES if not any(exemptions.covers(k, e) for e in EXAMPLES)]
    unused += [c for c in exemptions.COMMANDS if not any(c in e.text for e in CHECKED)]
    assert unused == []


def test_the_macros_are_those_of_the_example_project():
    files = [path.read_text() for path in (ROOT / "examples/shop/macros").glob("*.sql")]
    macros = [example for example in EXAMPLES if example.language == "jinja"]
    assert macros
    assert [str(macro) for macro in macros if not any(macro.text in file for file in files)] == []


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_every_command_exists_and_has_its_options(page):
    """This reaches commands in prose, and those in examples that can't be run."""
    commands = typer.main.get_command(main).commands
    for call in re.findall(r"(?:^|[`/]|&& |=\S+ )liftmart ([a-z][^`\n#|>\"]*)", page.text):
        name, *arguments = shlex.split(call)
        known = {option for parameter in commands[name].params for option in parameter.opts}
        assert {word for word in arguments if word.startswith("--")} <= known, call
