"""One run, with a study for each way in which a series can arrive."""

import json
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

from tests.project import Project

ODD = "o'dd {{ 7*7 }} <b>"
DAYS = [date(2026, 2, 1) + timedelta(days=day) for day in range(60)]
STARTS = "2026-03-18"
RNG = np.random.default_rng(0)
COUNTS = RNG.poisson(np.outer(np.exp(RNG.normal(0, 0.1, 60)), [60, 60]))
COUNTS[45:, 0] += 40
COUNTS[5, 0] = 0

QUICK = {"draws": 400, "chains": 2}
SERIES = {"response": "east", "controls": [ODD], "starts": STARTS} | QUICK
EVENTS = {"log": "signups", "by": "region"} | SERIES
CONFIG = {
    "timezone": "America/Chicago",  # whose clocks change on 8 March
    "logs": {
        "signups": {
            "path": "signups.parquet",
            "complete_from": "2026-02-01",
            "complete_until": "2026-04-01 12:00",
            "outages": [
                {"from": "2026-02-20 03:00", "until": "2026-02-20 04:00"},
                {"from": "2026-02-25 03:00", "until": "2026-02-25 04:00", "mask": True},
            ],
        }
    },
    "impacts": {
        "wide": {"data": {"path": "wide.csv"}, "time": "day"} | SERIES,
        "long": {"data": {"path": "long.parquet"}, "time": "day", "by": "region", "value": "n"}
        | SERIES,
        "daily": EVENTS | {"aggregate": "count", "where": "not is_bot"},
        "weekly": {
            "log": "signups",
            "aggregate": "sum",
            "value": "paid",
            "every": "week",
            "starts": STARTS,
        },
        "numbered": {
            "data": {"path": "wide.csv"},
            "time": "t",
            "response": "debt",
            "starts": 145,
            "better": "lower",
        }
        | QUICK,
    },
}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("impacts")).configure(CONFIG)
    wide = pl.DataFrame({"day": DAYS, "east": COUNTS[:, 0], ODD: COUNTS[:, 1]})
    long = wide.unpivot(index="day", variable_name="region", value_name="n")
    events = (
        long.select("day", "region", copy=pl.int_ranges(pl.col("n") + 3), n="n")
        .explode("copy")
        .with_row_index("event_id")
    )
    minutes = pl.duration(minutes=pl.Series(RNG.integers(0, 1440, events.height)))
    clock = pl.col("day").cast(pl.Datetime) + minutes
    events = events.select(
        "event_id",
        "region",
        profile_id="copy",
        occurred_at=clock,
        is_bot=pl.col("copy") < 3,
        paid=2.5,
    )
    pl.concat([events, events.head(200)]).write_parquet(project.folder / "signups.parquet")

    wide = wide.with_columns(
        t=100 + pl.int_range(60),
        debt=-1000 - pl.col("east"),
    )
    is_kept = ~pl.col("day").is_in([date(2026, 2, 20), date(2026, 2, 25)])
    pl.concat([wide.filter(is_kept).reverse(), wide.tail(1)]).write_csv(project.folder / "wide.csv")
    others = long.with_columns(region=pl.lit("elsewhere"))
    pl.concat([long.filter(is_kept), others]).write_parquet(project.folder / "long.parquet")
    project.done = project.run(as_of="2026-04-01 18:00")
    return project


def test_a_wide_source_a_long_one_and_a_log_give_the_same_numbers(world):
    found = [
        world.rows(
            "select method, n_before, n_after, n_missing, effect, ci_low, ci_high, verdict "
            f"from impact_results where study = '{study}'"
        )
        for study in ("wide", "long", "daily")
    ]
    assert found[0] == found[1] == found[2]
    assert [row[:4] for row in found[0]] == [("bsts", 43, 14, 2), ("did", 43, 14, 2)]
    for *_, low, high, verdict in found[0]:
        assert low < 40 < high
        assert verdict == "better"


def test_a_day_in_an_outage_is_missing_and_a_quiet_one_is_zero(world):
    actual = dict(world.rows("select period_date, actual from impact_series where study = 'daily'"))
    wanted = dict(zip(DAYS[:-1], COUNTS[:-1, 0], strict=True))
    assert actual == wanted | {date(2026, 2, 20): None, date(2026, 2, 25): None}
    assert actual[DAYS[5]] == 0


def test_weeks_begin_on_the_weekday_of_the_launch_and_count_only_if_whole(world):
    weeks = dict(world.rows("select period_date, actual from impact_series where study = 'weekly'"))
    paid = 2.5 * (COUNTS + 3).sum(axis=1)
    assert weeks == {
        DAYS[i]: None if i in (17, 24) else paid[i : i + 7].sum() for i in range(3, 53, 7)
    }
    [(verdict, reason, effect)] = world.rows(
        "select verdict, reason, effect from impact_results where study = 'weekly'"
    )
    assert (verdict, effect) == ("insufficient_data", None)
    assert "4 usable periods" in reason


def test_a_fall_in_a_negative_series_has_a_negative_lift_and_may_be_better(world):
    [row] = world.done.marts["impact_results"].filter(study="numbered").to_dicts()
    assert row["lift_ci_low"] < row["lift"] < row["lift_ci_high"] < 0
    assert row["lift"] == pytest.approx(row["effect"] / -row["predicted_mean"])
    assert (row["verdict"], row["n_after"]) == ("better", 15)
    first = "select period, period_date from impact_series where study = 'numbered' and period_number = 0"
    assert world.rows(first) == [("145", None)]


def test_the_marts_agree_with_one_another(world):
    marts = {
        name: frame.filter(study="wide")
        for name, frame in world.done.marts.items()
        if name.startswith("impact_")
    }
    result, series = marts["impact_results"].row(0, named=True), marts["impact_series"]
    after = series.filter(pl.col("period_number") >= 0)
    assert after.select(pl.mean("actual", "predicted", "effect")).row(0) == pytest.approx(
        (result["actual_mean"], result["predicted_mean"], result["effect"])
    )
    assert after.select("cumulative_effect", "cumulative_low", "cumulative_high").row(
        -1
    ) == pytest.approx(
        (result["cumulative_effect"], result["cumulative_ci_low"], result["cumulative_ci_high"])
    )
    assert result["ci_low"] <= result["model_ci_low"] < result["model_ci_high"] <= result["ci_high"]
    assert 0 < 2 * result["tail_probability"] <= result["p_value"] < 0.05
    placebos = marts["impact_placebos"].filter(method="bsts", kind="earlier")
    assert (result["n_placebos"], result["placebo_coverage"]) == (
        placebos.height,
        placebos["is_covered"].mean(),
    )
    assert marts["impact_parameters"]["name"].to_list() == ["prediction", "noise", "level", ODD]
    assert result["r_hat"] == marts["impact_parameters"]["r_hat"].max() < 1.1


def test_the_report_shows_the_panels_and_placebos_with_names_as_text(world):
    page = world.done.report.read_text()
    for title in (
        "Actual and forecast",
        "Effect in each",
        "Cumulative",
        "Placebo launches: Forecast",
    ):
        assert page.count(f"<figcaption>{title}") == 4
    assert "o&#39;dd {{ 7*7 }} &lt;b&gt;" in page
    assert "| bsts |" in world.done.report.with_name("results.md").read_text()
    assert len(json.loads(world.done.report.with_name("results.json").read_text())["impacts"]) == 8
