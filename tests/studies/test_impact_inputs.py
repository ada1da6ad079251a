"""Awkward series and settings, without the warehouse."""

import numpy as np
import polars as pl
import pytest
from pydantic import ValidationError

from liftmart import InputError
from liftmart.config.impacts import Impact
from liftmart.config.periods import time_number
from liftmart.studies.impact.geo_rows import geo_rows
from liftmart.studies.impact.inputs import lay_out
from liftmart.studies.impact.regions import balance, overlaps, summaries
from liftmart.studies.impact.rows import impact_rows

SETTINGS = {"data": {"path": "f.csv"}, "time": "day", "response": "y", "starts": "2026-02-10"}
NAMES = "yabcdefghijklmnopqrstuvwxz"
FIRST = time_number("2026-01-01")
NOISE = np.random.default_rng(0).normal(10, 1, (3, 50))


def laid_out(*series, step=1, today=1000, **settings):
    study = Impact(
        **SETTINGS
        | {"controls": list(NAMES[1 : len(series)])}
        | ({} if "method" in settings else {"draws": 400, "chains": 2})
        | settings
    )
    rows = [
        (NAMES[i], FIRST + step * t, value)
        for i, values in enumerate(series)
        for t, value in enumerate(values)
    ]
    values = pl.DataFrame(
        rows, {"series_name": str, "time_number": int, "amount": float}, orient="row"
    )
    values = values.fill_nan(None).with_columns(
        other_amount=None,
        n_rows=1,
        n_times=1,
        previous_time=None,
        next_time=None,
        today=FIRST + today,
    )
    return study, lay_out("place", study, values)


def results(*series, **settings):
    return impact_rows("place", *laid_out(*series, **settings), 0.05)["impact_results"]


def holed(values, at):
    return np.where(np.isin(np.arange(len(values)), at), np.nan, values)


WEEKS = np.resize([900, 1000, 1000, 1000, 950, 400, 350], 50) * (1 + (NOISE[0] - 10) / 30)


@pytest.mark.parametrize("at", [0, -1])
def test_a_total_that_was_cut_short_at_either_end_is_left_out(at):
    cut = WEEKS.copy()
    cut[at] *= 0.6
    _, inputs = laid_out(cut, seasons=[7])
    np.testing.assert_array_equal(inputs.series.response, np.delete(WEEKS, at))
    assert "may be only partly counted" in inputs.notes[0]


def test_a_weekend_or_a_lasting_fall_at_the_end_is_kept():
    for whole in WEEKS[:48], WEEKS * np.where(np.arange(50) >= 48, 0.5, 1):
        np.testing.assert_array_equal(laid_out(whole)[1].series.response, whole)


def test_a_lone_period_after_the_launch_counts_as_a_fall_only_if_ends_vouches_for_it():
    fallen = np.append(WEEKS[:49], 300)
    [row] = results(fallen, starts="2026-02-19", seasons=[7])
    assert row["verdict"] == "insufficient_data" and "give the next as ends" in row["reason"]
    [row] = results(fallen, starts="2026-02-19", ends="2026-02-20", seasons=[7])
    assert row["verdict"] == "worse" and row["ci_low"] < -600 < row["ci_high"]


def test_sudden_zeros_count_as_the_config_says():
    lost = np.where(np.isin(np.arange(50), [43, 44]), 0, WEEKS)
    with pytest.raises(InputError, match=r"y is 0 in 2 periods \('2026-02-13', '2026-02-14'\)"):
        laid_out(lost)
    with pytest.raises(InputError, match="a is 0 in 2 periods"):
        laid_out(WEEKS, lost)
    for settings, wanted in (
        ({"no_rows": "zero"}, lost),
        ({"no_rows": "unknown"}, holed(WEEKS, [43, 44])),
        ({"leave_out": ["2026-02-13", "2026-02-14"]}, holed(WEEKS, [43, 44])),
    ):
        np.testing.assert_array_equal(laid_out(lost, **settings)[1].series.response, wanted)


def test_zeros_that_are_usual_raise_no_question():
    for series in WEEKS * (WEEKS > 500), np.random.default_rng(0).poisson(2.0, 50):
        assert laid_out(series)[1].series.is_known.all()


def test_a_week_that_ends_falls_inside_is_left_out():
    _, inputs = laid_out(NOISE[0][:20], step=7, starts="2026-04-02", ends="2026-05-16")
    assert inputs.periods[-1] == "2026-05-14" and not inputs.series.is_known[-1]


def test_a_launch_during_a_day_is_told_to_leave_that_day_out():
    with pytest.raises(ValidationError, match="list its own day under leave_out"):
        Impact(log="views", aggregate="count", starts="2026-02-09 14:00")
    with pytest.raises(InputError, match="list its own day under leave_out"):
        laid_out(NOISE[0], step=24, starts="2026-02-09 14:00")
    _, inputs = laid_out(NOISE[0], leave_out="2026-02-09")
    assert list(np.flatnonzero(~inputs.series.is_known)) == [39]


def test_a_few_holes_take_their_periods_out_and_many_take_the_control_out():
    _, inputs = laid_out(
        NOISE[0], holed(NOISE[1], [3, 45]), holed(NOISE[2], range(20)), np.ones(50)
    )
    assert inputs.controls == ["a"]
    assert list(np.flatnonzero(~inputs.series.is_known)) == [3, 45]
    assert inputs.notes == [
        "a is unknown in 2 periods (2026-01-04, 2026-02-15), left out for every series.",
        "b is not used: it is unknown in 50% of the periods before the launch.",
        "c is not used: it is constant before the launch.",
    ]


def test_the_week_that_a_launch_falls_inside_is_neither_before_nor_after():
    _, inputs = laid_out(NOISE[0], step=7)
    assert inputs.periods[inputs.series.start] == "2026-02-12"
    assert list(np.flatnonzero(~inputs.series.is_known)) == [inputs.series.start - 1]


def test_holidays_come_from_a_calendar_or_a_list():
    def days(holidays):
        return [
            list(np.flatnonzero(column))
            for column in laid_out(NOISE[0], holidays=holidays)[1].series.holidays.T
        ]

    assert days("JP") == [[0], [11], [41]]
    assert days(["2026-01-03", "2026-02-01"]) == [[2, 31]]
    assert days({"sale": "2026-01-03", "past": ["2020-01-01"]}) == [[2]]


@pytest.mark.parametrize(
    ("series", "settings", "verdict", "cause"),
    [
        (np.repeat([5.0, 9.0], [40, 10]), {}, "insufficient_data", "constant at '5'"),
        (NOISE[0], {"starts": "2026-01-06"}, "insufficient_data", "5 usable periods"),
        (holed(NOISE[0], range(40)), {}, "insufficient_data", "0 usable periods"),
        (NOISE[0], {"seasons": [52]}, "insufficient_data", "need 60 with these seasons"),
        (NOISE[0], {"today": 40}, "pending", "No period from 2026-02-10"),
        (NOISE[0][:20], {"today": 20}, "pending", "No period from 2026-02-10"),
        (NOISE[0], {"today": 45, "ends": "2026-02-20"}, "pending", "planned look"),
        (np.append(np.zeros(38), NOISE[0][:12]), {}, "untrusted", "no placebos"),
    ],
)
def test_a_series_that_allows_no_verdict_says_why(series, settings, verdict, cause):
    [row] = results(series, **settings)
    assert row["verdict"] == verdict
    assert cause in row["reason"]


def test_only_did_is_untrusted_when_the_gap_was_already_growing():
    control = NOISE[1] + np.arange(50)
    bsts, did = results(2 * control + NOISE[0] + 40 * (np.arange(50) >= 40), control)
    assert (bsts["verdict"], did["verdict"]) == ("better", "untrusted")
    assert did["pre_trend"] == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"starts": "2026-01-01"}, "y runs from '2026-01-01' to '2026-02-19'"),
        ({"starts": "2036-06-01"}, "y runs from '2026-01-01' to '2026-02-19'"),
    ],
)
def test_a_launch_outside_the_series_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        laid_out(NOISE[0], **settings)


@pytest.mark.parametrize(
    ("row", "settings", "cause"),
    [
        ((FIRST, 1, 2), {}, "day '2026-01-01' is repeated, .* y as both '1' and '2'"),
        ((None, 1, None), {}, "day is empty"),
        ((FIRST, None, None), {}, "y is empty in every row"),
        (
            (FIRST, 1, None),
            {"by": "region", "value": "n", "controls": ["wset"]},
            "has region 'wset'",
        ),
    ],
)
def test_rows_that_make_no_series_are_refused(row, settings, cause):
    values = pl.DataFrame(
        [row], {"time_number": int, "amount": float, "other_amount": float}, orient="row"
    )
    with pytest.raises(InputError, match=cause):
        lay_out(
            "place",
            Impact(**SETTINGS | settings),
            values.with_columns(series_name=pl.lit("y"), n_rows=1, n_times=1, today=FIRST),
        )


def test_a_model_past_the_limit_on_work_is_refused():
    series = np.random.default_rng(0).normal(size=(4, 1100))
    with pytest.raises(InputError, match="limit on work"):
        results(*series, starts="2028-12-01", today=2000, seasons=[30, 7], coefficients="dynamic")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"log": "views"}, "either data"),
        ({"by": "region"}, "value is required"),
        ({"every": "week"}, "every does not apply"),
        ({"controls": ["Y"]}, "listed twice"),
        ({"response": ["a", "b"], "controls": ["b"]}, "listed twice"),
        ({"method": "sdid"}, "sdid needs controls"),
        ({"method": "sdid", "controls": ["a"], "trend": "linear"}, "trend applies only to bsts"),
        ({"starts": "2026-02-10 14:30"}, "not on the hour"),
        ({"every": "hour", "seasons": [7]}, "a week of hours is 168"),
        ({"ends": "2026-02-10"}, "in that order"),
        ({"ends": "90"}, "both be dates"),
        ({"starts": "soon"}, "not a date or a whole number"),
        ({"holidays": "Narnia"}, "no calendar"),
        ({"priors": {"level": 1}}, "Did you mean 'level_sd'"),
        ({"data": None, "time": None, "log": "views", "aggregate": "sum"}, "value is required"),
    ],
)
def test_settings_that_clash_are_refused(settings, cause):
    with pytest.raises(ValidationError, match=cause):
        Impact(**SETTINGS | settings)


def geo_results(*series, **settings):
    return geo_rows(*laid_out(*series, method="sdid", **settings), 0.05)["impact_results"]


def regions(count=12):
    rng = np.random.default_rng(1)
    return rng.normal(0, 1, (count, 50)) + rng.normal(100, 5, 50)


def test_a_geo_test_drops_a_period_that_many_regions_lack_and_a_region_that_lacks_many():
    panel = regions()
    panel[1:9, 20] = panel[1, 44:] = panel[2, :15] = panel[3, 7] = np.nan
    _, inputs = laid_out(*panel, method="sdid")
    assert inputs.controls == list("cdefghijk")
    assert list(np.flatnonzero(~inputs.series.is_known)) == [7, 20]


@pytest.mark.parametrize("seed", range(5))
def test_a_balanced_panel_has_no_holes_and_most_of_its_cells(seed):
    holes = np.random.default_rng(seed).random((200, 60)) < 0.002
    periods, kept = balance(holes, np.arange(200) >= 180)
    assert not holes[periods][:, kept].any()
    assert periods.mean() * kept.mean() > 0.8


def test_a_mean_of_the_regions_is_no_control_whatever_its_name():
    panel = regions()
    amounts = np.vstack([panel, panel.mean(axis=0).round(2)]).T
    assert summaries(amounts, ["Allentown", "Totalan", *"cdefghijkl", "US"]) == [12]


def test_no_control_holds_a_treated_region_or_is_held_by_one():
    panel = regions()
    treated, west = panel[0] + panel[1], panel[:4].sum(axis=0)
    found = overlaps(np.vstack([treated, west, panel]).T, list(NAMES[:14]), 1)
    assert {i: reason.split()[2] for i, reason in found.items()} == {1: "a", 2: "part", 3: "part"}


def test_a_control_that_falls_at_the_launch_gives_no_false_win():
    panel = regions(26)
    panel[0] = (panel[0] + 3 * (panel[1] + 5 * NOISE[0] - 50)) / 4
    panel[1] += 5 * NOISE[0] - 50
    assert geo_results(*panel)[0]["verdict"] == "inconclusive"
    panel[1, 40:] -= 30
    for row in geo_results(*panel):
        assert row["verdict"] == "untrusted" and row["reason"].startswith("a broke")


def test_a_geo_test_names_its_weaknesses():
    panel = regions()
    assert geo_results(*panel)[0]["warning"] is None
    assert "fit before the launch is poor" in geo_results(90 + NOISE[0], *panel[1:])[0]["warning"]
    assert (
        "a has 100% of the weight"
        in geo_results(panel[1] + 9, panel[1] + 8, *panel[2:])[1]["warning"]
    )
    for row in geo_results(*panel[:3]):
        assert (row["verdict"], row["effect"]) == ("insufficient_data", None)


def test_a_treated_region_that_closes_is_named():
    panel = regions()
    panel[1, 45:] = np.nan
    _, inputs = laid_out(*panel, method="sdid", response=["y", "a"], controls=list("bcdefghijk"))
    assert inputs.notes == [
        f"a is unknown in 5 periods ({', '.join(f'2026-02-{d}' for d in range(15, 20))})."
    ]
