"""Geo tests and hourly series, from untidy sources. All the studies share one run."""

import re
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from liftmart import InputError
from tests.project import Project

RNG = np.random.default_rng(0)
DAYS = [date(2026, 1, 1) + timedelta(days=day) for day in range(60)]
REGIONS = ["New York", "o'dd {{ 7*7 }}", *(f"r{i}" for i in range(8)), "late", "shut"]
DEMAND = np.exp(RNG.normal(0, 0.2, 60))
COUNTS = RNG.poisson(np.outer(DEMAND, [50, 60, *range(35, 85, 5)]))
COUNTS[50:, :2] += 20
COUNTS[:30, -2] = COUNTS[53:, -1] = 0

# Chicago's clocks go forward on 8 March 2026, and back on 2 November 2025.
N_HOURS = 24 * 24
HOURS = pl.datetime_range(datetime(2026, 2, 20, 6), datetime(2026, 4, 1), "1h", eager=True)[
    :N_HOURS
]
CLOCK = HOURS.dt.replace_time_zone("UTC").dt.convert_time_zone("America/Chicago")
IS_LAUNCHED = CLOCK.dt.replace_time_zone(None) >= datetime(2026, 3, 14, 10)
USUAL = np.where(CLOCK.dt.hour().is_between(9, 17), 40, 5) * np.where(CLOCK.dt.weekday() > 5, 2, 1)
VISITS = RNG.poisson(USUAL) + 10 * IS_LAUNCHED.to_numpy()

GEO = {"response": REGIONS[:2], "starts": "2026-02-20", "method": "sdid"}
LONG = GEO | {"data": {"path": "long.parquet"}, "time": "day", "by": "region", "value": "n"}
WIDE = GEO | {"data": {"path": "wide.csv"}, "time": "day", "controls": REGIONS[2:10]}
QUICK = {"draws": 400, "chains": 2}
HOURLY = QUICK | {"starts": "2026-03-14 10:00", "leave_out": ["2026-02-23", "2026-02-25 15:00"]}
SERIES = {"time": "t", "response": "y"}
SPAN = {"complete_from": "2026-01-01", "complete_until": "2026-03-02"}
CONFIG = {
    "timezone": "America/Chicago",
    "logs": {
        "orders": {"path": "orders.parquet"} | SPAN,
        "visits": {
            "path": "visits.parquet",
            "timezone": "UTC",
            "complete_from": "2026-02-20T06:00Z",
            "complete_until": "2026-03-16T05:30Z",
            "outages": [{"from": "2026-03-02T16:20Z", "until": "2026-03-02T17:10Z"}],
        },
    },
    "impacts": {
        "long": LONG,
        "wide": WIDE,
        "log": GEO | {"log": "orders", "aggregate": "count", "by": "region"},
        "synthetic": WIDE | {"method": "synthetic_control", "ends": "2026-04-01"},
        "forecast": WIDE | QUICK | {"method": "bsts", "controls": ["r7"]},
        "misspelt": LONG | {"response": ["New York", "r11"]},
        "too_many": GEO | {"log": "orders", "aggregate": "count", "by": "ticket"},
        "hourly_log": HOURLY | {"log": "visits", "aggregate": "count", "every": "hour"},
        "hourly_data": HOURLY | SERIES | {"data": {"path": "hours.csv"}},
        "autumn": SERIES | {"data": {"path": "autumn.csv"}, "starts": "2025-11-03T18:00Z"},
        "dates": WIDE | {"every": "hour"},
    },
}


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("panels")).configure(CONFIG)
    wide = pl.DataFrame({"day": DAYS} | dict(zip(REGIONS, COUNTS.T, strict=True)))
    wide.write_csv(project.folder / "wide.csv")
    long = wide.unpivot(index="day", variable_name="region", value_name="n")
    is_shouted = pl.col("day").dt.day() == 7
    long = long.with_columns(
        region=pl.when(is_shouted)
        .then(pl.col("region").str.to_uppercase() + " ")
        .otherwise("region")
    )
    orders = long.filter(pl.col("n") > 0).select("region", occurred_at="day", i=pl.int_ranges("n"))
    orders = orders.explode("i").with_row_index("profile_id")
    orders.with_columns(ticket="profile_id").write_parquet(project.folder / "orders.parquet")
    extra = {"USA": COUNTS.sum(axis=1), "All regions": COUNTS[:, 0], "flat": 7, "": COUNTS[:, 1]}
    extra["NewYork"] = COUNTS[:, 0]
    extras = pl.DataFrame({"day": DAYS} | extra).cast({"flat": pl.Int64})
    extras = extras.unpivot(index="day", variable_name="region", value_name="n")
    pl.concat([long, extras]).write_parquet(project.folder / "long.parquet")

    hours = pl.DataFrame({"t": HOURS, "y": VISITS})
    visits = hours.select("t", i=pl.int_ranges("y")).explode("i").drop_nulls()
    visits.select(
        profile_id="i", occurred_at=pl.col("t") + pl.duration(seconds=pl.col("i") * 677 % 3600)
    ).write_parquet(project.folder / "visits.parquet")
    is_lost = pl.col("t").is_between(datetime(2026, 3, 2, 16), datetime(2026, 3, 2, 17))
    hours = hours.with_columns(CLOCK.dt.replace_time_zone(None).alias("t"), is_lost=is_lost)
    hours.filter(~pl.col("is_lost"))[:-1].write_csv(project.folder / "hours.csv")
    project.derive(
        "autumn.csv",
        "select strftime(timestamp '2025-11-02 05:00' + to_hours(i), '%Y-%m-%dT%H:%MZ') as t, "
        "100 + i as y from range(40) r(i)",
    )
    with pytest.raises(InputError) as raised:
        project.run(as_of="2026-03-17")
    project.errors = str(raised.value)
    return project


def results(world, study, columns):
    return world.rows(
        f"select {columns} from impact_results where study = '{study}' order by row_order"
    )


def test_an_untidy_panel_and_a_log_give_what_the_listed_controls_give(world):
    columns = "method, is_headline, n_controls, n_before, n_after, verdict, ci_low, effect, ci_high"
    wide = results(world, "wide", columns)
    assert results(world, "long", columns) == results(world, "log", columns) == wide
    assert [row[:6] for row in wide] == [
        ("sdid", True, 8, 50, 10, "better"),
        ("synthetic_control", False, 8, 50, 10, "better"),
    ]
    assert all(low < 20 < high for *_, low, _, high in wide)


def test_the_note_says_why_each_region_is_no_control(world):
    [(note, warning), _] = results(world, "long", "note, warning")
    for words in (
        "region is empty or NA are left out (60 of them)",
        "an average of regions: All regions and USA.",
        "a treated region is: NewYork.",
        "constant before the launch: flat.",
        "lacking periods: late and shut.",
    ):
        assert words in note
    assert "only 8 controls" in warning


def test_the_weights_give_the_counterfactual_and_the_effect(world):
    def weights(method, kind):
        own = f"study = 'wide' and method = '{method}' and kind = '{kind}'"
        return np.array(
            world.rows(f"select weight from impact_weights where {own} order by name")
        ).ravel()

    gaps = COUNTS[:, :2] @ weights("sdid", "treated") - COUNTS[:, 2:10] @ weights("sdid", "control")
    [(effect,), _] = results(world, "wide", "effect")
    assert effect == pytest.approx(gaps[50:].mean() - gaps[:50] @ weights("sdid", "period"))
    predicted = world.rows(
        "select predicted from impact_series where study = 'synthetic' order by period_number"
    )
    np.testing.assert_allclose(
        np.ravel(predicted), COUNTS[:, 2:10] @ weights("synthetic_control", "control")
    )


def test_the_headline_comes_first_and_waits_for_ends(world):
    assert results(world, "synthetic", "method, is_headline, verdict") == [
        ("synthetic_control", True, "pending"),
        ("sdid", False, "pending"),
    ]


def test_bsts_takes_the_mean_of_a_list_too(world):
    [(response, actual, verdict), _] = results(world, "forecast", "response, actual_mean, verdict")
    assert response == f"the mean of New York and {REGIONS[1]}"
    assert (actual, verdict) == (pytest.approx(COUNTS[50:, :2].mean()), "better")


@pytest.mark.parametrize(
    "cause",
    [
        "misspelt .* has region 'r11'.* Did you mean 'r1'",
        r"too_many .* ticket has \d\d,\d{3} values, and the limit is 500",
        "dates .* no day has rows in more than one hour",
    ],
)
def test_a_study_that_cannot_be_read_stops_alone(world, cause):
    assert re.search(cause, world.errors)


def test_hours_follow_the_local_clock_and_count_only_if_whole(world):
    wanted = dict(zip(CLOCK.dt.replace_time_zone(None)[:-1], VISITS[:-1], strict=True))
    unknown = [(3, 8, 2), (3, 2, 10), (3, 2, 11), (2, 25, 15), *((2, 23, h) for h in range(24))]
    wanted |= dict.fromkeys(datetime(2026, *hour) for hour in unknown)
    for study in "hourly_log", "hourly_data":
        own = f"select period_time, actual from impact_series where study = '{study}'"
        assert dict(world.rows(own)) == wanted
        [(verdict, low, high)] = results(world, study, "verdict, ci_low, ci_high")
        assert verdict == "better" and low < 10 < high


def test_the_hour_that_the_clock_shows_twice_is_unknown(world):
    own = "select period, actual, period_number from impact_series where study = 'autumn'"
    assert world.rows(f"{own} order by period_number limit 3") == [
        ("2025-11-02 00:00", 100, -36),
        ("2025-11-02 01:00", None, -35),
        ("2025-11-02 02:00", 103, -34),
    ]


def test_the_report_words_each_study_by_its_method_and_period(world):
    page = (world.folder / "report" / "index.html").read_text()
    for words in (
        "The regions&#39; weights",
        "The weight of each day before the launch",
        "against a counterfactual of",
        "events an hour",
        "Effect in each hour",
        "15 Mar 12:00",
    ):
        assert words in page
