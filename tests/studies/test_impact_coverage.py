"""Rows that cover part of a period, repeat, or stray. All the studies share one run."""

import re
from datetime import date, timedelta

import pytest

from liftmart import InputError
from tests.project import Project

# Chicago's clocks go back on 2 November 2025, and forward on 8 March 2026.
HOURS = "select timestamp '2026-01-01' + to_hours(i) as t, 10 as y from range(24 * 30) r(i)"
EVENTS = """
    select i as id, timestamp '2026-01-01' + to_seconds((hash(i) % (30 * 86400))::bigint) as t, 2 as y
    from range(30000) r(i)
"""
DAYS = "select date '2025-01-01' + i::int as day, 1 as y from range(405) r(i)"
SPARSE = "select date '2026-01-01' + i::int as t, i % 3 as y from range(1, 30) r(i) where i % 3 > 0"
CLOCK = """
    select timestamp '2025-10-20 05:00' + to_hours(i) as utc, 10 as y from range(24 * 150) r(i)
"""
LOCAL = "timezone('America/Chicago', timezone('UTC', utc))"
CUT = "t >= '2026-01-01 06:00' and t < '2026-01-30 09:00'"
LOST = "not (t >= '2026-01-12 10:00' and t < '2026-01-12 13:00')"
OVERLAP = f"{EVENTS} union all from ({EVENTS}) where t >= '2026-01-21' and t < '2026-01-23'"
SHORTER = f"from ({HOURS}) where t < '2026-01-20' or hour(t) < 18"
MONTHS = {"starts": "2025-06-01"}
PLAIN = {"aggregate": None}

STUDIES = {
    "hours": (f"from ({HOURS}) where {CUT} and {LOST}", {}),
    "quarter_hours": (
        "select timestamp '2026-01-01' + to_minutes(15 * i) as t, 1 as y from range(96 * 30) r(i) "
        "where i <> 96 * 11 + 50",
        {},
    ),
    "shop": (
        f"from ({HOURS}) where hour(t) between 9 and if(dayofweek(t) = 0, 12, 17) and {LOST}",
        {},
    ),
    "copied": (
        f"{HOURS} union all from ({HOURS}) where t between '2026-01-21 06:00' and '2026-01-23' "
        "union all select timestamp '2026-01-25 08:00', 4",
        {},
    ),
    "early_control": (
        f"select *, 'y' as area from ({HOURS}) "
        f"union all select t, y + day(t), 'x' from ({HOURS}) where t < '2026-01-29 09:00'",
        {"by": "area", "value": "y", "controls": ["x"]},
    ),
    "utc": (f"select strftime(utc, '%Y-%m-%dT%H:%M:%SZ') as t, y from ({CLOCK})", {"starts": "2025-10-25"}),
    "local": (f"select {LOCAL} as t, y from ({CLOCK})", {"starts": "2025-10-25"}),
    "events": (f"from ({EVENTS}) where {CUT} and {LOST}", {}),
    "dated_events": (f"select id, t::date as t, y from ({EVENTS})", {}),
    "bounded_events": (
        f"select id, t::date as t, y from ({EVENTS})",
        {"since": "2026-01-15", "ends": "2026-01-25"},
    ),
    "overlap": (OVERLAP, {}),
    "overlap_once": (OVERLAP, {"repeated_rows": "count_once"}),
    "bare_events": (f"select t::date as t, y from ({EVENTS})", {}),
    "bare_events_added": (f"select t::date as t, y from ({EVENTS})", {"repeated_rows": "count_each"}),
    "shorter": (SHORTER, {}),
    "shorter_zero": (SHORTER, {"no_rows": "zero"}),
    "sparse": (SPARSE, PLAIN),
    "sparse_zero": (SPARSE, PLAIN | {"no_rows": "zero"}),
    "months": (f"select strftime(day, '%Y-%m') as t, * from ({DAYS}) where day <> '2025-04-09'", MONTHS),
    "coded_months": (
        f"select strftime(day, '%Y%m') as t, * from ({DAYS}) where day <> '2025-04-09'",
        {"starts": 202506},
    ),
    "weeks": (f"select date_trunc('week', day)::date as t, * from ({DAYS})", {"starts": "2025-02-03"}),
    "strays": (
        f"select day as t, y from ({DAYS}) where day(day) = 1 "
        "union all values (date '1970-01-01', 5), (date '9999-12-31', 5)",
        PLAIN | MONTHS,
    ),
    "undated": (f"select id, if(id % 10 = 0, timestamp '1970-01-01', t) as t, y from ({EVENTS})", {}),
    "month_ends": (
        f"select last_day(day) as t, y from ({DAYS}) where day(day) = 1",
        PLAIN | {"starts": "2025-06-15"},
    ),
    "utc_dates": (
        f"select day || 'T00:00:00Z' as t, day(day) as y from ({DAYS}) where day >= '2026-01-01'",
        PLAIN | {"starts": "2026-01-10"},
    ),
}  # fmt: skip


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    project, impacts = Project(tmp_path_factory.mktemp("coverage")), {}
    # A season longer than any series here keeps the studies from being fitted.
    usual = {"response": "y", "starts": "2026-01-20", "seasons": [1000]}
    for name, (query, settings) in STUDIES.items():
        project.derive(f"{name}.csv", query)
        own = {"data": {"path": f"{name}.csv"}, "time": "t", "aggregate": "sum"} | settings
        impacts[name] = {key: value for key, value in (usual | own).items() if value}
    project.derive(
        "log.parquet",
        f"select id as profile_id, t as occurred_at, if(id % 30 > 0, 'y', 'x') as area from ({EVENTS}) "
        "where id % 30 > 0 or t < '2026-01-25 09:00'",
    )
    impacts["log"] = usual | {"log": "log", "aggregate": "count", "by": "area", "controls": ["x"]}
    log = {"path": "log.parquet", "complete_from": "2026-01-01", "complete_until": "2026-01-31"}
    project.configure({"timezone": "America/Chicago", "logs": {"log": log}, "impacts": impacts})
    with pytest.raises(InputError) as refusal:
        project.run(as_of="2026-06-01")
    project.errors = dict(re.findall(r"^impacts\.(\w+) (.*)", str(refusal.value), re.MULTILINE))
    return project


def series(world, study):
    return dict(world.rows(f"select period, actual from impact_series where study = '{study}'"))


def note(world, study):
    return world.rows(f"select note from impact_results where study = '{study}'")[0][0]


def january(first, last):
    return [f"2026-01-{day:02}" for day in range(first, last + 1)]


def events(world, first, last):
    totals = dict(world.rows(f"select t::date::text, sum(y) from ({EVENTS}) group by 1"))
    return {day: totals[day] for day in january(first, last)}


def test_a_day_that_lacks_some_of_its_rows_is_unknown_and_named(world):
    assert series(world, "hours") == dict.fromkeys(january(2, 29), 240) | {"2026-01-12": None}
    assert "3 periods (2026-01-01, 2026-01-12, 2026-01-30)" in note(world, "hours")
    assert series(world, "quarter_hours") == dict.fromkeys(january(1, 30), 96) | {
        "2026-01-12": None
    }


def test_opening_hours_make_a_whole_day(world):
    sundays = dict.fromkeys(january(4, 30)[::7], 40)
    assert series(world, "shop") == dict.fromkeys(january(1, 30), 90) | sundays | {
        "2026-01-12": None
    }


def test_a_copied_hour_counts_once_and_a_restated_one_is_unknown(world):
    assert series(world, "copied") == dict.fromkeys(january(1, 30), 240) | {"2026-01-25": None}


def test_a_control_that_ends_early_is_unknown_from_its_part_day_on(world):
    assert "x is unknown in 2 periods (2026-01-29, 2026-01-30)" in note(world, "early_control")
    assert "x is not wholly covered in 6 periods (the first is 2026-01-25" in note(world, "log")


@pytest.mark.parametrize("study", ["utc", "local"])
def test_days_of_23_and_25_hours_are_whole(world, study):
    days = [str(date(2025, 10, 20) + timedelta(day)) for day in range(150)]
    assert series(world, study) == dict.fromkeys(days, 240) | {"2025-11-02": 250, "2026-03-08": 230}


def test_events_count_only_in_the_days_that_the_export_covers(world):
    assert series(world, "events") == events(world, 2, 29) | {"2026-01-12": None}
    assert series(world, "dated_events") == events(world, 2, 29)
    assert series(world, "bounded_events") == events(world, 15, 24)


def test_identical_events_count_as_the_config_says(world):
    assert "repeated_rows: count_once" in world.errors["overlap"]
    assert series(world, "overlap_once") == events(world, 1, 30)
    assert "repeated_rows: count_each" in world.errors["bare_events"]
    assert series(world, "bare_events_added") == events(world, 2, 29)


def test_rows_that_may_be_absent_zeros_count_as_the_config_says(world):
    assert "no_rows: zero" in world.errors["shorter"]
    assert series(world, "shorter_zero") == (
        dict.fromkeys(january(1, 19), 240) | dict.fromkeys(january(20, 29), 180)
    )
    assert "no_rows: zero" in world.errors["sparse"]
    assert list(series(world, "sparse_zero").values()) == [i % 3 for i in range(1, 30)]


def test_a_week_or_a_month_needs_all_its_days(world):
    lengths = [31, 28, 31, None, 31, 30, 31, 31, 30, 31, 30, 31, 31]
    assert list(series(world, "months").values()) == lengths
    assert list(series(world, "coded_months").values()) == lengths
    assert list(series(world, "weeks").values()) == [7] * 57


def test_a_stray_date_is_left_out_unless_many_rows_have_lost_theirs(world):
    assert list(series(world, "strays").values()) == [1] * 14
    assert "1970-01-01" in note(world, "strays")
    assert (
        "10% of its rows have a t far from the rest, such as '1970-01-01'"
        in world.errors["undated"]
    )


def test_a_month_dated_by_its_end_is_left_out_if_the_launch_falls_inside(world):
    counts = "select n_before, n_after, n_missing from impact_results where study = 'month_ends'"
    assert world.rows(counts) == [(5, 8, 1)]


def test_a_date_written_as_midnight_in_utc_keeps_its_day(world):
    assert series(world, "utc_dates")["2026-01-10"] == 10


def test_no_other_study_is_stopped(world):
    assert set(world.errors) == {"overlap", "bare_events", "shorter", "sparse", "undated"}
