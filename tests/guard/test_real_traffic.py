import re
from datetime import date, timedelta

import numpy as np
import pytest
import yaml

from benchmarks.real_gaps import config_of, measure, search
from benchmarks.real_logs import SOURCES, Series
from benchmarks.simulated_logs import EVENINGS
from liftmart import GuardError, InputError
from liftmart.config import read_config
from liftmart.guard.gap_report import clock, gap_reports
from liftmart.guard.holidays import holiday_entries, holidays_in
from tests.project import SIMPLE

CHICAGO = {"timezone": "America/Chicago"}
MEMORIAL_DAY = "2025-05-26"


def log(*changes, name="log", since="2025-05-05", until="2025-06-16", width=1, **traits):
    """A change is a first day, a number of days, and what their traffic is multiplied by."""
    first = date.fromisoformat(since)
    days = np.arange((date.fromisoformat(until) - first).days)
    rng = np.random.default_rng(len(name))
    level = 5000 * rng.lognormal(0, 0.04, len(days)) * (1 + traits.get("growth", 0)) ** days
    level *= np.where((first.weekday() + days) % 7 >= 5, traits.get("weekend", 0.6), 1)
    for day, n_days, factor in changes:
        level[(date.fromisoformat(day) - first).days :][:n_days] *= factor
    shares = EVENINGS / EVENINGS.sum() if width > 1 else [1]
    return Series(name, first, rng.poisson(np.outer(level, shares)).astype(float))


def found(*logs, **settings):
    """Each gap's log and first day."""
    config = config_of({own.name: {} for own in logs}, **settings)
    gaps = search(config, *logs)
    return [(name, clock(gap.start, config.zone)[:10]) for name in gaps for gap in gaps[name]]


def reports(*logs, **settings):
    config = config_of({own.name: {} for own in logs}, **settings)
    return gap_reports(search(config, *logs), config)


@pytest.mark.parametrize("width", [1, 24])
def test_a_fall_on_a_holiday_is_no_gap_and_the_same_fall_two_days_later_is(width):
    assert found(log((MEMORIAL_DAY, 1, 0.2), width=width), **CHICAGO) == []
    both = log((MEMORIAL_DAY, 1, 0.2), ("2025-05-28", 1, 0.2), width=width)
    assert found(both, **CHICAGO) == [("log", "2025-05-28")]


@pytest.mark.parametrize("width", [1, 24])
def test_a_silent_holiday_is_a_gap_unless_the_log_is_silent_at_weekends(width):
    silent = log((MEMORIAL_DAY, 1, 0), width=width)
    assert "2025-05-26 is Memorial Day" in reports(silent, **CHICAGO)["log"]
    assert found(log((MEMORIAL_DAY, 1, 0), width=width, weekend=0), **CHICAGO) == []


def test_silent_hours_on_a_holiday_are_a_gap():
    holiday = log((MEMORIAL_DAY, 1, 0.3), width=24)
    holiday.counts[21, 14:18] = 0
    config = config_of({"log": {}}, **CHICAGO)
    [gap] = search(config, holiday)["log"]
    assert clock(gap.start, config.zone) == "2025-05-26 14:00"
    assert clock(gap.until, config.zone) == "2025-05-26 18:00"


def test_the_day_beside_a_holiday_may_dip_but_not_halve():
    assert found(log(("2025-05-27", 1, 0.65)), **CHICAGO) == []
    assert found(log(("2025-05-27", 1, 0.5)), **CHICAGO) == [("log", "2025-05-27")]


def test_a_low_eve_of_a_holiday_does_not_hide_a_loss_on_the_same_weekday():
    holidays = ("2025-11-26", 1, 0.65), ("2025-11-27", 2, 0.2), ("2025-12-22", 12, 0.7)
    traffic = log(*holidays, ("2025-12-10", 1, 0.5), since="2025-11-24", until="2026-01-05")
    assert found(traffic, **CHICAGO) == [("log", "2025-12-10")]


def test_a_bridge_day_may_fall_only_as_far_as_its_holiday():
    autumn = {"since": "2025-10-27", "until": "2025-12-08"}
    assert found(log(("2025-11-27", 2, 0.3), **autumn), **CHICAGO) == []
    assert found(log(("2025-11-28", 1, 0.3), **autumn), **CHICAGO) == [("log", "2025-11-28")]


@pytest.mark.parametrize("since", ["2025-12-01", "2025-12-20"])
def test_the_week_of_christmas_may_be_low_but_not_empty(since):
    winter = {"since": since, "until": "2026-01-05"}
    low = ("2025-12-24", 9, 0.4)
    assert found(log(low, **winter), **CHICAGO) == []
    assert found(log(low, ("2025-12-29", 1, 0), **winter), **CHICAGO) == [("log", "2025-12-29")]


@pytest.mark.parametrize(
    ("settings", "is_gap"),
    [
        ({}, True),
        ({"holidays": "us"}, False),
        ({"holidays": ["JP", "US-IL"]}, False),
        ({"holidays": MEMORIAL_DAY}, False),
        ({"timezone": "US/Eastern"}, False),
        ({"timezone": "Europe/London"}, False),
        ({"timezone": "Asia/Tokyo"}, True),
        (CHICAGO | {"holidays": "none"}, True),
        (CHICAGO | {"holidays": "JP"}, True),
        ({"quiet": [{"from": MEMORIAL_DAY, "until": "2025-05-27"}]}, False),
    ],
)
def test_the_config_says_which_days_may_be_low(settings, is_gap):
    assert bool(found(log((MEMORIAL_DAY, 1, 0.3)), **settings)) == is_gap


def test_a_log_written_in_utc_keeps_the_projects_holidays():
    config = config_of({"log": {"timezone": "UTC"}}, **CHICAGO)
    assert search(config, log((MEMORIAL_DAY, 1, 0.2), width=24)) == {"log": []}


@pytest.mark.parametrize(
    ("timezone", "entries"),
    [
        ("Asia/Calcutta", ["IN"]),
        ("Europe/Oslo", ["NO"]),
        ("Iceland", ["IS"]),
        ("CET", []),
        ("Etc/GMT+5", []),
    ],
)
def test_a_zone_gives_its_own_country(timezone, entries):
    assert holiday_entries(config_of({"log": {}}, timezone=timezone)) == entries


def test_a_country_has_the_holidays_that_most_of_its_parts_keep():
    day = date(2025, 8, 25)
    assert day in holidays_in(config_of({"log": {}}, holidays="GB"), day, day)
    assert day not in holidays_in(config_of({"log": {}}, holidays="GB-SCT"), day, day)


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        ({"holidays": "America"}, "no calendar for 'America'"),
        ({"holidays": ["US", "US-XX"]}, "no calendar for 'US-XX'"),
        ({"holidays": "mon"}, "no calendar for 'mon'"),
        ({"holidays": ["2026-03"]}, "not one whole day"),
        ({"holidays": ["2026-02-30"]}, "not a date"),
        ({"quiet": [{"from": "2026-03-01", "only": {"a": "b"}}]}, "unknown key 'only'"),
        ({"quiet": [{"from": "2026-03-02", "until": "2026-03-01"}]}, "must come after"),
    ],
)
def test_a_bad_calendar_is_refused_as_the_config_is_read(project, stated, message):
    with pytest.raises(InputError, match=message):
        read_config(project.configure(SIMPLE | stated).config)


def test_the_calendar_is_no_part_of_an_experiments_definition():
    stated = {"holidays": "JP", "quiet": [{"from": "2026-03-01", "until": "2026-03-02"}]}
    plain, key = config_of({"log": {}}), ("experiment", "test")
    assert config_of({"log": {}}, **stated).definition_hash(key) == plain.definition_hash(key)


@pytest.mark.parametrize("width", [1, 24])
@pytest.mark.parametrize("ended_days_ago", [1, 4, 9])
def test_the_end_of_a_campaign_is_no_gap_and_a_halving_without_one_is(width, ended_days_ago):
    end = date(2025, 6, 16) - timedelta(days=ended_days_ago)
    assert found(log((str(end - timedelta(days=14)), 14, 2), width=width)) == []
    assert found(log((str(end), 99, 0.5), width=width)) == [("log", str(end))]


@pytest.mark.parametrize(
    ("changes", "traits", "first_lost"),
    [
        ([("2025-05-27", 14, 2), ("2025-06-10", 6, 0.5)], {}, "2025-06-10"),
        ([("2025-05-27", 20, 4), ("2025-06-12", 4, 0.5)], {}, "2025-06-12"),
        ([("2025-05-27", 14, 2), ("2025-06-04", 1, 0.5)], {}, "2025-06-04"),
        ([("2025-05-27", 14, 2), ("2025-06-12", 1, 0.5)], {}, "2025-06-12"),
        ([("2025-06-11", 5, 0.4)], {"growth": 0.03}, "2025-06-11"),
    ],
    ids=["below the earlier level", "above it", "within a campaign", "after one", "in growth"],
)
def test_an_earlier_level_does_not_hide_a_loss(changes, traits, first_lost):
    assert found(log(*changes, **traits)) == [("log", first_lost)]


def test_a_return_is_a_loss_if_another_log_shows_that_the_campaign_goes_on():
    orders = log(("2025-05-27", 14, 2), name="orders")
    assert found(orders, log(("2025-05-27", 14, 2), name="views")) == []
    assert found(orders, log(("2025-05-27", 20, 2), name="views")) == [("orders", "2025-06-10")]


def test_an_older_log_shows_that_a_young_one_has_returned_to_normal():
    young = log(("2025-05-20", 21, 2), name="orders", since="2025-05-20")
    assert found(young) == [("orders", "2025-06-10")]
    assert found(young, log(("2025-05-20", 21, 2), name="views", since="2025-04-01")) == []


def test_a_fall_that_came_in_the_same_week_last_year_is_no_gap():
    this_year, last_year = ("2025-06-02", 5, 0.5), ("2024-06-03", 5, 0.5)
    assert found(log(this_year, last_year, since="2024-04-01")) == []
    assert found(log(this_year, since="2024-04-01")) == [("log", "2025-06-02")]
    with_loss = log(this_year, last_year, ("2025-06-04", 1, 0), since="2024-04-01")
    [gap] = search(config_of({"log": {}}), with_loss)["log"]
    assert gap.start.date() <= date(2025, 6, 4) < gap.until.date()


def test_last_years_holiday_is_no_precedent_for_the_same_date():
    traffic = log(("2024-05-27", 1, 0.4), ("2025-05-27", 1, 0.4), since="2024-04-01")
    assert found(traffic, **CHICAGO) == [("log", "2025-05-27")]


@pytest.mark.parametrize("kept", [0, 0.5])
def test_logs_that_lose_data_together_share_one_message_whose_yaml_passes(kept):
    logs = [log(("2025-06-04", 1, kept), name=name, width=24) for name in ("orders", "views")]
    logs.append(log(("2025-05-14", 1, 0), name="own_fault"))
    texts = reports(*logs)
    assert texts["orders"] == texts["views"] != texts["own_fault"]
    outages, quiet = (
        yaml.safe_load(re.search(rf"^{key}:\n(?: .*\n)+", texts["views"], re.MULTILINE)[0])
        for key in ("logs", "quiet")
    )
    assert found(*logs, **quiet) == [("own_fault", "2025-05-14")]
    assert search(config_of(outages["logs"]), *logs[:2]) == {"orders": [], "views": []}


def test_the_message_says_how_to_list_a_holiday():
    low = log(("2025-06-04", 1, 0.4))
    assert "holidays: US" in reports(low)["log"]
    assert "holidays: [US, 2025-06-04]" in reports(low, **CHICAGO)["log"]
    assert found(low, **CHICAGO, holidays=["US", "2025-06-04"]) == []
    assert "holiday" not in reports(log(("2025-06-04", 1, 0)))["log"]


def test_real_ridership_passes_from_thanksgiving_to_new_year(real_data):
    first = date(2015, 11, 23)
    for station in SOURCES["Chicago stations"].series(real_data, is_held_out=True):
        weeks = Series("log", first, station.counts[(first - station.first_day).days :][:42])
        assert found(weeks, **CHICAGO) == []


def test_a_day_lost_from_real_ridership_is_caught(real_data):
    tally = measure(SOURCES["Chicago stations"], real_data, is_held_out=True, every=400)
    assert tally.stretches == tally.lost == tally.last_lost == 20
    assert min(tally.half_lost, tally.last_half_lost) >= 18


@pytest.mark.slow
def test_a_change_of_calendar_makes_a_run_search_again(project):
    events = """
        select i % 500 as profile_id, timestamp '2025-05-05' + to_seconds(60 * i) as occurred_at
        from range(1440 * 42) t(i) where occurred_at::date <> '2025-05-26' or i % 4 = 0
    """
    ledger = "select i as profile_id, i % 2 as variant, date '2025-05-22' as assigned_at from range(500) t(i)"
    project.derive("ledger.parquet", ledger).derive("events.parquet", events)
    settings = {
        "ledger": {"path": "ledger.parquet"},
        "logs": {"events": {"path": "events.parquet"}},
        "metrics": {"y": {"log": "events", "aggregate": "count"}},
        "experiments": {"test": {"control": "0", "primary": ["y"]}},
    }
    assert (
        project.configure(settings | {"holidays": "US"}).run().coverage["n_complete"].sum() == 500
    )
    with pytest.raises(GuardError, match="2025-05-26 00:00"):
        project.configure(settings).run()
