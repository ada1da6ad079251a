import json

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import liftmart
from liftmart.cli import main
from liftmart.planning import regions
from liftmart.planning.past_panel import PastPanel
from tests.stats.panel.markets import markets

TOWNS = ["Ayr", "Bath", "Cork", "Derry", "Ely", "Fife", "Goole"]
VALUES = markets(0, 70, 7, 0.1, np.array([4, 4, 1, 4, 1, 4, 4]) / 100)
CONFIG = """
impacts:
  radio: {data: {path: sales.csv}, time: day, by: town, value: sales, response: Ayr, starts: 2026-03-12}
  alone: {data: {path: absent.csv}, time: day, response: sales, starts: 2026-03-12}
"""


@pytest.fixture
def known_past(project, monkeypatch):
    """Spares each test a build, which the first test covers."""
    past = PastPanel(VALUES, TOWNS, [*map(str, range(70))], "day", {"Hull": "it is constant"})
    monkeypatch.setattr(regions, "read_past", lambda *_: past)
    return project.configure(CONFIG)


def command(project, options):
    given = ["plan-regions", "--config", str(project.config), *options.split()]
    return CliRunner().invoke(main, given)


@pytest.mark.slow
def test_a_plan_reads_only_usable_regions_before_the_launch_and_publishes_nothing(project):
    values = np.vstack([VALUES, 9 * VALUES[:5]])
    days = np.datetime64("2026-01-01") + np.arange(75)
    wide = pl.DataFrame(values, TOWNS).with_columns(
        day=days, Total=values.sum(axis=1), Hull=np.where(np.arange(75) < 40, values[:, 0], 0)
    )
    rows = wide.unpivot(index="day", variable_name="town", value_name="sales")
    rows[:10].vstack(rows[11:]).write_csv(project.folder / "sales.csv")

    plan = liftmart.plan_regions(project.configure(CONFIG).config, study="radio", count=2, top=1)
    assert (plan.regions, [*plan.left_out]) == (TOWNS, ["Hull", "Total"])
    assert (plan.n_periods, plan.last_period, plan.method) == (69, "2026-03-11", "sdid")
    (choice,) = plan.choices
    assert (choice.regions, choice.n_periods) == (["Cork", "Ely"], 14)
    level = VALUES[:, [2, 4]].mean()
    assert choice.detectable_effect == pytest.approx(choice.detectable_lift * level, rel=0.1)
    assert not project.database.exists()


def test_the_smallest_and_shortest_test_that_finds_the_lift_is_recommended(known_past):
    options = "--study radio --count 2 --count 3 --periods 9 --periods 4 --top 1 --include Bath"
    shown = command(known_past, f"{options} --exclude Cork --exclude Hull --lift 0.5 --json")
    plan = json.loads(shown.stdout)
    sizes = [(len(choice["regions"]), choice["n_periods"]) for choice in plan["choices"]]
    assert sizes == [(2, 4), (2, 9), (3, 4), (3, 9)]
    assert all("Bath" in c["regions"] and "Cork" not in c["regions"] for c in plan["choices"])
    assert plan["recommended"] == plan["choices"][0]


@pytest.mark.parametrize(
    ("lift", "advice"),
    [("-0.5", 'run for 14 days with:\n  method: sdid\n  response: ["Ely"]'), ("0.001", "No set")],
)
def test_the_text_says_what_to_do(known_past, lift, advice):
    shown = command(known_past, f"--study radio --top 1 --include Ely --lift {lift}").stdout
    assert "Hull is left out, since it is constant." in shown
    assert advice in shown


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"study": None}, "Name one with --study: radio, alone"),
        ({"study": "radios"}, "no impact study 'radios'.*radio"),
        ({"study": "alone"}, "has one series"),
        ({"include": "Corc"}, "no region 'Corc'.*Cork"),
        ({"include": "Hull"}, "'Hull' can't be used, since it is constant"),
        ({"include": "Ely", "exclude": "Ely"}, "in both"),
        ({"include": ["Ely", "Ayr"], "count": 1}, "--include names 2"),
        ({"exclude": TOWNS[1:], "count": 2}, "too few to treat 2"),
        ({"count": 5}, "too few to treat 5 and keep 3"),
        ({"count": 0}, "--count must be at least 1"),
        ({"periods": 24}, "has 70 usable days before starts.*needs 72"),
        ({"lift": 5}, "Write 5% as 0.05"),
        ({"power": 80}, "--power must be"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(known_past, options, message):
    with pytest.raises(liftmart.InputError, match=message):
        liftmart.plan_regions(known_past.config, **{"study": "radio"} | options)
