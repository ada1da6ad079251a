"""Events that would be read as zeros, because a log's ids or clock are not the ledger's."""

import re

import numpy as np
import polars as pl
import pytest

from liftmart import GuardError
from liftmart.guard.clocks import hours_off
from tests.project import Project

N = 1500
ASSIGNED = "timestamp '2026-01-10' + to_milliseconds((hash(i) % 600000000)::bigint)"
VISITS = f"""
    select i, timestamp '2026-01-01' + to_seconds((hash(k, 1) % (30 * 86400))::bigint) as occurred_at, k
    from (select k, (hash(k) % {N})::bigint as i from range(6007) t(k))
"""
AT_ONCE = f"select i, date_trunc('second', {ASSIGNED}) as occurred_at, i as k from range({N}) t(i)"
STRAYS = "(1, timestamp '9999-12-31', 0), (2, timestamp '2001-01-01', 0)"
LONG = "(100000000000000000 + hash(i) % 800000000000000000)::text"
UUID = "md5(i::text)::uuid::text"
# Each has the ledger's id, the log's, the log's rows, and what its message says.
BROKEN = {
    "capitals": ("'p' || i", "if(k % 9 = 0, 'P', 'p') || i", VISITS, "spelt another way"),
    "floats": ("i::text", "i || if(k % 9 = 0, '.0', '')", VISITS, "spelt another way"),
    "zeros": (
        "printf('%06d', i)",
        "if(k % 9 = 0, i::text, printf('%06d', i))",
        VISITS,
        "spelt another",
    ),
    "dashes": (UUID, f"if(k % 9 = 0, md5(i::text), {UUID})", VISITS, "spelt another way"),
    "rounded": (LONG, f"if(k % 9 = 0, left({LONG}, 15) || '000', {LONG})", VISITS, "look rounded"),
    "anonymous": (
        f"if(i % 3 = 0, 'u' || i, {UUID})",
        "'u' || i",
        VISITS,
        "of the ledger's profile_ids are like",
    ),
    "cut": (
        "'c' || i",
        "'c' || i",
        f"from ({VISITS}) order by i::text limit 5000",
        "cut at 5,000 rows",
    ),
    "tokyo": (
        "'t' || i",
        "'t' || i",
        f"select * replace (occurred_at - to_hours(9) as occurred_at) from ({VISITS} union all {AT_ONCE})",
        "pile up 9 hours before",
    ),
    "unset": (
        "'x' || i",
        "'x' || i",
        f"select * replace (if(k % 9 = 0, timestamp '1970-01-01', occurred_at) as occurred_at) from ({VISITS})",
        "such as 1970-01-01. That is too many",
    ),
}
SOUND = {
    "rare": ("'r' || i", "'r' || i", f"from ({VISITS}) where k % 150 = 0"),
    "doubted": (
        "md5(i::text)",
        "md5(if(i % 12 = 0, i, -i)::text)",
        f"from ({VISITS}) where k % 5 = 0",
    ),
    "tabbed": ("'b' || i", "'b' || i || if(k % 2 = 0, chr(9), '')", VISITS),
    "namesakes": ("if(i % 2 = 0, 'N', 'n') || i // 2", "if(i % 2 = 0, 'N', 'n') || i // 2", VISITS),
    "instant": ("'s' || i", "'s' || i", f"{VISITS} union all {AT_ONCE}"),
    "stated": BROKEN["tokyo"][:3],
    "strays": (
        "'y' || i",
        "'y' || i",
        f"{VISITS} union all values {STRAYS}",
    ),
}


@pytest.fixture(scope="module")
def stop(tmp_path_factory):
    project, cases = Project(tmp_path_factory.mktemp("joins")), BROKEN | SOUND
    ledger = [
        f"select '{name}' as experiment_id, {ours} as profile_id, if(i % 2 = 0, 'a', 'b') as variant, "
        f"{ASSIGNED} as assigned_at from range({N}) t(i)"
        for name, (ours, *_) in cases.items()
    ]
    ledger.append("select 'strays', 'y0', 'a', timestamp '1970-01-01'")
    project.derive("ledger.parquet", " union all ".join(ledger))
    for name, (_, theirs, rows, *_) in cases.items():
        project.derive(
            f"{name}.parquet", f"select {theirs} as profile_id, occurred_at from ({rows})"
        )
    logs = {name: {"path": f"{name}.parquet"} for name in cases}
    logs["stated"]["timezone"] = "UTC"
    settings = {
        "timezone": "Asia/Tokyo",
        "ledger": {"path": "ledger.parquet"},
        "logs": logs,
        "metrics": {name: {"log": name, "aggregate": "any"} for name in cases},
        "experiments": {name: {"control": "a", "primary": [name]} for name in cases},
    }
    with pytest.raises(GuardError) as raised:
        project.configure(settings).run()
    return project, raised.value


@pytest.mark.parametrize("name", BROKEN)
def test_a_log_that_does_not_join_is_named(stop, name):
    assert re.search(rf"^logs.{name} \({name}.parquet\): .*{BROKEN[name][3]}", str(stop[1]), re.M)


def test_the_rest_are_published_with_their_match_rates(stop):
    project, run = stop[0], stop[1].run
    assert set(run.status.filter(status="current")["name"]) == set(SOUND)
    rates = run.checks.filter(check_name="id_match", status="pass")
    rates = dict(rates.select("experiment_id", "value").rows())
    [(rare,)] = project.rows(
        f"select count(distinct profile_id) / {N} from '{project.folder}/rare.parquet'"
    )
    assert (rates["rare"], rates["instant"]) == (pytest.approx(rare), 1)
    assert set(rates) == SOUND.keys() - {"doubted"}


@pytest.mark.parametrize("name", ["instant", "stated"])
def test_an_event_in_the_second_of_assignment_is_an_outcome(stop, name):
    known = (
        f"select count({name}), min({name}) from experiment_profiles where experiment_id = '{name}'"
    )
    assert stop[0].rows(known) == [(N, 1)]


def test_a_few_stray_dates_are_left_out_and_named(stop):
    run = stop[1].run
    warnings = run.checks.filter(experiment_id="strays", check_name="stray_times", status="warn")
    assert [re.findall(r"\d{4}-\d\d", message) for message in warnings["message"]] == [
        ["1970-01"],
        ["2001-01", "9999-12"],
    ]
    assert run.coverage.filter(experiment_id="strays", metric="strays")["n_complete"].sum() == N


def lags(seed, shift_minutes):
    """Sessions around the assignment, on a background of any size."""
    random = np.random.default_rng(seed)
    n = int(random.integers(300, 4000))
    session = random.exponential(random.uniform(1, 15), n) * random.choice([1, 1, 1, -1], n)
    minutes = np.concatenate([session + shift_minutes, random.uniform(-960, 960, n * seed % 5000)])
    quarters, counts = np.unique((minutes + 2) // 15, return_counts=True)
    columns = {"quarter_hours": quarters.astype(int), "n_profiles": counts}
    return pl.DataFrame(columns).with_columns(n_hours_of_day=24)


@pytest.mark.parametrize("hours", [0, -9, -5.5, -1, 8])
def test_an_offset_is_found_and_none_is_made_up(hours):
    assert {hours_off(lags(seed, 60 * hours)) for seed in range(100)} == {hours}
