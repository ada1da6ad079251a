"""Dirt is left out while it can't matter, and stops only the experiments that it could."""

import re
from datetime import datetime, timedelta
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from scipy import stats

from liftmart import GuardError
from liftmart.config import read_config
from liftmart.guard.bad_rows import lost_id_counts
from liftmart.stats.randomisation import even_loss
from tests.project import SIMPLE, Project

NAMES = "dusty", "nameless", "lopsided", "misspelt", "undated", "ramped", "crossed"


def ledger(name, first_id, variant="if(i % 2 = 0, 'a', 'b')"):
    return f"""
        select '{name}' as experiment_id, 'p' || ({first_id} + i) as profile_id, {variant} as variant,
            timestamp '2026-01-10' + to_minutes(i * 4) as assigned_at
        from range(2000) t(i)
    """


def extra(
    name, n, profile="null", variant="if(i % 2 = 0, 'a', 'b')", time="timestamp '2026-01-11'"
):
    return f"select {name}, {profile}, {variant}, {time} from range({n}) t(i)"


LEDGER = " union all ".join(
    [
        *(ledger(name, 2000 * place) for place, name in enumerate(NAMES)),
        extra("'dusty'", 4),
        extra("'dusty'", 4, "'late' || i", time="null"),
        # Logged before the flag had loaded, for profiles that then got a variant.
        extra("'dusty'", 6, "'p' || i", "'undefined'", "timestamp '2026-01-09 12:00'"),
        # From before the restart, and so no part of it.
        extra("'dusty'", 500, time="timestamp '2026-01-02'"),
        extra("'dusty'", 300, "'p' || i", time="timestamp '2026-01-15'"),
        extra("null", 10, "'lost' || i"),
        extra("'nameless'", 60),
        extra("'lopsided'", 18, variant="'b'"),
        extra("'lopsided'", 15, "'p' || i", "'a'", "timestamp '1970-01-01'"),
        extra("'misspelt'", 100, "'new' || i", "'c'"),
        extra("'ramped'", 200, "'p' || (2000 + i)", "'c'", "timestamp '2026-01-10 12:00'"),
        extra("'ramped'", 2, "'p' || (3000 + i)", "'c'", "timestamp '2026-01-11 00:01'"),
        extra("'crossed'", 3, "'p' || (12000 + 2 * i)", "'b'"),
    ]
)
# Everyone has one event a day, at noon or later, so a window of a week holds seven.
EVENTS = """
    select i * 100 + d as event_id, 'p' || i as profile_id,
        timestamp '2026-01-01' + to_days(d::int) + to_seconds(i * 6 + 30) as occurred_at
    from range(14000) t(i), range(30) u(d)
"""
DIRTY_EVENTS = f"""
    from ({EVENTS})
    union all select event_id, profile_id, occurred_at + interval 20 minute from ({EVENTS}) where event_id % 2000 < 30
    union all select -i - 1, 'p' || i, null from range(5) t(i)
    union all select -i - 100, 'p' || (8000 + i), null from range(1000) t(i)
"""


@pytest.fixture(scope="module")
def stop(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("dirt"))
    project.derive("ledger.parquet", LEDGER).derive("views.parquet", DIRTY_EVENTS)
    experiments = {name: {"control": "a", "primary": ["views"], "by_day": []} for name in NAMES}
    experiments["dusty"]["starts"] = "2026-01-09"
    experiments["misspelt"]["allocation"] = {"a": 1, "b": 1}
    experiments["ramped"]["phases"] = [
        {"from": "2026-01-10", "allocation": {"a": 180, "b": 180, "c": 200}},
        {"from": "2026-01-11", "allocation": {"a": 1, "b": 1}},
    ]
    project.configure(
        {
            "ledger": {"path": "ledger.parquet"},
            "logs": {"views": {"path": "views.parquet"}},
            "metrics": {"views": {"log": "views", "aggregate": "count"}},
            "experiments": experiments,
        }
    )
    with pytest.raises(GuardError) as raised:
        project.run()
    raised.value.project = project
    return raised.value


def concerns(run, name):
    rows = run.checks.filter(pl.col("status") != "pass", experiment_id=name)
    return {(row["subject"], row["check_name"]): row for row in rows.to_dicts()}


def test_only_the_experiments_with_too_much_dirt_stop(stop):
    assert dict(stop.run.status["name", "cause"].rows()) == {
        **dict.fromkeys(["dusty", "ramped", "crossed"]),
        **dict.fromkeys(["nameless", "lopsided", "misspelt"], "ledger"),
        "undated": "logs.views",
    }
    for line in (
        r"For nameless: 60 of 2,060 assignments \(2.91%\) have no profile_id, and up to 1% may be left out",
        r"For lopsided: the rows with no profile_id fall unevenly .*0 of 1,015 in a, 18 of 1,018 in b",
        r"no believable assigned_at fall unevenly .*15 of 1,015 in a, 0 of 1,018 in b",
        r"For misspelt: .* a variant that allocation does not list: 'c' \(100\)",
        r"For undated: 1,000 of 6\d,\d{3} events \(1.6\d?%\) have no occurred_at",
    ):
        assert re.search(line, str(stop)), line


def test_a_little_dirt_changes_no_number(stop):
    [result] = stop.run.results.filter(experiment_id="dusty").to_dicts()
    assert (result["n_control"], result["n_treatment"]) == (1000, 1000)
    assert result["verdict"] != "untrusted"
    assert stop.project.rows(
        "select distinct views from experiment_profiles where experiment_id = 'dusty'"
    ) == [(7,)]


def test_it_is_counted_and_what_is_routine_is_no_concern(stop):
    assert {key: row["value"] for key, row in concerns(stop.run, "dusty").items()} == {
        ("ledger", "missing_experiment_id"): 10,
        ("ledger", "missing_profile_id"): 4,
        ("ledger", "missing_time"): 4,
        ("ledger", "stray_variants"): 6,
        ("logs.views", "missing_time"): 1005,
    }
    routine = stop.run.checks.filter(experiment_id="dusty", status="pass")
    counted = dict(routine["check_name", "value"].rows())
    assert (counted["repeated_assignments"], counted["repeated_events"]) == (300, 700 * 30)


def test_a_variant_that_its_phase_lacks_is_left_out(stop):
    found = concerns(stop.run, "ramped")["phase 2", "stray_entries"]
    assert (found["status"], found["value"]) == ("warn", 2)
    assert stop.project.rows(
        "select count(*) from experiment_profiles where variant = 'c' and experiment_id = 'ramped'"
    ) == [(200,)]


def test_a_conflict_names_its_variants(stop):
    message = concerns(stop.run, "crossed")["ledger", "variant_conflicts"]["message"]
    assert message.endswith("They have rows in a (3 profiles), b (3 profiles).")


def test_each_log_is_judged_by_what_its_ids_are(project):
    visits = f"""
        select event_id, profile_id, occurred_at + to_minutes(page) as occurred_at
        from ({EVENTS}), range(2) v(page) where event_id < 200000
    """
    own = f"from ({EVENTS}) where event_id < 200000"
    is_lost = "occurred_at > '2026-01-12' and event_id // 100 % 25 = 1"
    logs = {
        "visits": (visits, {}),
        "pages": (visits, {"columns": {"event_id": None}}),
        "broken": (f"select * replace (if({is_lost}, null, profile_id) as profile_id) {own}", {}),
        "forgiven": (
            f"select * replace (if({is_lost}, null, profile_id) as profile_id) {own}",
            {"max_bad_rows": "5%"},
        ),
        "public": (f"{own} union all select -event_id - 1, null, occurred_at {own}", {}),
    }
    project.derive("ledger.parquet", " union all ".join(ledger(name, 0) for name in logs))
    for name, (query, _) in logs.items():
        project.derive(f"{name}.parquet", query)
    project.write(
        "profiles.csv",
        "profile_id,plan,valid_from\np0,new,\n,new,2025-01-01\n"
        + "".join(f"p{i},old,2025-01-01\n" for i in range(2000)),
    )
    project.configure(
        {
            "ledger": {"path": "ledger.parquet"},
            "profiles": {"path": "profiles.csv"},
            "logs": {name: {"path": f"{name}.parquet"} | log for name, (_, log) in logs.items()},
            "metrics": {name: {"log": name, "aggregate": "count"} for name in logs},
            "experiments": {
                name: {"control": "a", "primary": [name], "by_day": []} for name in logs
            },
        }
    )
    with pytest.raises(GuardError) as raised:
        project.run()
    run = raised.value.run
    assert run.status.filter(status="failed")["name"].to_list() == ["visits", "broken"]
    assert re.search(r"^logs.visits .*id of a visit.*event_id: null", str(raised.value), re.M)
    assert re.search(
        r"^logs.broken .*in its windows .* have no profile_id", str(raised.value), re.M
    )
    means = dict(run.results["metric", "observed_control_mean"].rows())
    assert (means["pages"], means["public"]) == (pytest.approx(14), pytest.approx(7))
    warned = run.checks.filter(experiment_id="pages", subject="profiles", status="warn")
    assert dict(warned["check_name", "value"].rows()) == {
        "missing_profile_id": 1,
        "missing_time": 1,
    }
    assert project.rows("select distinct plan from experiment_profiles") == [("old",)]


@pytest.mark.parametrize(
    ("lost", "sizes"), [([0, 12], [1, 1]), ([3, 9, 1], [5, 3, 2]), ([7, 0], [1, 9])]
)
def test_the_chance_of_an_uneven_loss_is_scipys(lost, sizes):
    tails = stats.binom.sf(np.array(lost) - 1, sum(lost), np.array(sizes) / sum(sizes))
    assert even_loss(lost, sizes) == pytest.approx(len(lost) * tails.min())


def test_an_even_loss_is_seldom_called_uneven():
    rng = np.random.default_rng(3)
    draws = (rng.multinomial(rng.integers(1, 500), [0.05, 0.45, 0.5]) for _ in range(4000))
    assert np.mean([even_loss(lost, [1, 9, 10]) < 0.01 for lost in draws]) <= 0.01


@pytest.mark.parametrize(
    ("only", "is_excused"),
    [
        ("paid > 0", False),
        ("kind = 'id'", False),
        ({"paid": "yes"}, False),
        ({"kind": "id"}, False),
        ("ID is not null", True),
        ({"id": ""}, True),
    ],
)
def test_an_outage_excuses_lost_ids_only_if_it_names_their_column(project, only, is_excused):
    outage = {"from": "2026-01-10", "until": "2026-01-12", "only": only}
    log = {"path": "views.csv", "columns": {"profile_id": "id"}, "outages": [outage]}
    config = read_config(project.configure(SIMPLE | {"logs": {"views": log}}).config)
    hour = datetime(2026, 1, 11)
    hours = pl.DataFrame(
        {
            "occurred_hour": [hour - timedelta(days=9), hour],
            "n_events": [10_000, 100],
            "n_without_profile": [0, 100],
        }
    )
    warehouse = SimpleNamespace(read=lambda *_: hours, among=lambda *_: "true")
    window = {"owner": "experiments.test", "log_name": "views", "status": "complete"}
    window |= {"is_outcome": True, "window_from": hour, "window_until": hour + timedelta(days=1)}
    logs = [{"log_name": "views", "n_without_profile": 100}]
    lost = lost_id_counts(config, warehouse, logs, pl.DataFrame([window]))
    assert [row["n_without_profile"] for row in lost] == ([] if is_excused else [100])
