"""The manual's links resolve, and it leaves out nothing that a user can set, call or query."""

import json
import re

import pytest
import typer
import yaml

from liftmart.cli import main
from tests.manual.pages import PAGES, ROOT, Page

IN_CODE_FONT = " ".join(code for page in PAGES for code in re.findall(r"`+([^`]+)`+", page.prose))
WORDS = set(re.findall(r"[\w-]+", IN_CODE_FONT))
SPELT_OUT = {
    "ATE": "average treatment effect",
    "ATT": "average effect on the treated",
    "AUC": "area under the",
    "CUPED": "controlled experiment using pre-experiment data",
    "GA4": "google analytics 4",
    "ICC": "intraclass correlation",
    "MDE": "minimum detectable effect",
    "MUBP": "measure of unadjusted bias for a proportion",
    "SHAP": "shapley additive explanations",
    "SMAB": "standardised measure of adjusted bias",
    "SMUB": "standardised measure of unadjusted bias",
}


@pytest.mark.parametrize("page", [*PAGES, Page("CHANGELOG.md")], ids=str)
def test_every_link_resolves(page):
    broken = [
        f"{path.relative_to(ROOT)}#{anchor}"
        for path, anchor in page.links
        if not path.exists() or (anchor and anchor not in Page(str(path)).anchors)
    ]
    assert broken == []


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    linked = {path for path, _ in readme.links}
    assert [page.name for page in others if ROOT / page.name not in linked] == []


def test_every_config_key_is_mentioned():
    schema = json.loads((ROOT / "liftmart.schema.json").read_text())
    sections = [schema, *schema["$defs"].values()]
    keys = {key for section in sections for key in section.get("properties", {})}
    assert "covariates" in keys
    assert keys - WORDS == set()


def test_every_command_and_option_is_mentioned():
    commands = typer.main.get_command(main).commands
    options = {o for c in commands.values() for p in c.params for o in p.opts if o.startswith("--")}
    examples = {word for page in PAGES for e in page.examples for word in e.text.split()}
    assert [name for name in commands if f"liftmart {name}" not in IN_CODE_FONT] == []
    assert options - WORDS - examples == set()


def test_every_mart_is_mentioned():
    marts = {path.stem for path in ROOT.glob("models/**/*.sql") if "_liftmart__" not in path.stem}
    for path in ROOT.glob("models/results/*.yml"):
        for source in yaml.safe_load(path.read_text()).get("sources", []):
            marts |= {table["name"] for table in source["tables"]}
    assert {"experiment_profiles", "experiment_results"} <= marts
    assert marts - WORDS == set()


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_an_abbreviation_is_spelt_out_where_a_page_first_uses_it(page):
    passages = [" ".join(part.split()) for part in re.split(r"\n\n|\n(?=\|)", page.prose)]
    for short, long in SPELT_OUT.items():
        first = next((part for part in passages if re.search(rf"\b{short}\b", part)), long)
        assert long in first.lower(), short
