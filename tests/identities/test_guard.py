"""Profiles without links are no mismatch of ids, and links that lead nowhere are one."""

import re

import pytest

from liftmart import GuardError
from liftmart.config import read_config
from liftmart.planning.rehearsal import rehearse
from liftmart.runs.build import silent
from tests.project import Project

pytestmark = pytest.mark.slow

DEVICE, USER = "md5({}::text)::uuid::text", "printf('%06d', {})"
# One visitor in ten logs in. Most customers never meet an experiment.
LEDGER = f"""
    select name as experiment_id, {DEVICE.format("i")} as profile_id,
        'ab'[1 + if(name = 'prompted', i + 1, i // 10) % 2] as variant,
        timestamp '2026-01-10' + to_milliseconds((hash(i) % 600000000)::bigint) as assigned_at, i % 3 as y
    from range(3000) t(i), (select unnest({{}}) as name)
"""
LINKS = f"""
    select {DEVICE.format("i")} as device, {USER.format("i")} as account, 'u' || i || '@example.com' as email,
        timestamp '2026-01-03' + to_seconds((hash(i + 3000) % (20 * 86400))::bigint) as linked_at
    from range(0, 3000, 10) t(i)
"""
EVENTS = """
    select k, (hash(k) % 1000)::bigint * 10 as i,
        timestamp '2026-01-01' + to_seconds((hash(k, 1) % (30 * 86400))::bigint) as occurred_at
    from range(20011) t(k)
"""
LOGS = {
    "by_account": (USER.format("i"), ""),
    "by_either": (f"if(k % 2 = 0, {USER.format('i')}, {DEVICE.format('(k % 9000)')})", ""),
    "unpadded": (f"if(k % 9 = 0, i::text, {USER.format('i')})", ""),
    "foreign": ("'crm-' || i", ""),
    "cut": (USER.format("i"), "order by 1 limit 3000"),
}
BROKEN = {
    "unpadded": r"of the ledger's and identities' profile_ids are spelt another way.*'\d+' for '0+\d+'",
    "foreign": "shares no profile_id with the ledger or identities",
    "cut": "cut at 3,000 rows",
}


def shop(project, logs, columns):
    project.derive("ledger.parquet", LEDGER.format([*logs, "no_log", "prompted"])).derive(
        "links.csv", LINKS
    )
    for name in logs:
        id, ending = LOGS[name]
        query = f"select {id} as profile_id, occurred_at from ({EVENTS}) {ending}"
        project.derive(f"{name}.parquet", query)
    metrics = {name: {"log": name, "aggregate": "count"} for name in logs}
    metrics["no_log"] = {"column": "y"}
    if "by_account" in logs:
        metrics["prompted"] = metrics["by_account"] | {"window": "3d"}
    return project.configure(
        {
            "ledger": {"path": "ledger.parquet"},
            "identities": {"path": "links.csv", "columns": columns},
            "logs": {name: {"path": f"{name}.parquet"} for name in logs},
            "metrics": metrics,
            "experiments": {n: {"control": "a", "primary": [n], "by_day": []} for n in metrics},
        }
    )


def failure_of(project):
    with pytest.raises(GuardError) as raised:
        project.run(as_of="2026-02-01")
    return raised.value


@pytest.fixture(scope="module")
def with_good_links(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("linked"))
    return failure_of(shop(project, LOGS, {"profile_id": "device", "alias_id": "account"}))


@pytest.mark.parametrize("log", ["by_account", "by_either"])
def test_profiles_that_never_log_in_are_no_mismatch(with_good_links, log):
    checks = with_good_links.run.checks.filter(experiment_id=log)
    of_ids = [c for c in checks.to_dicts() if re.search("id_|_ids|link", c["check_name"])]
    assert {"id_match", "id_coverage", "link_coverage"} <= {c["check_name"] for c in of_ids}
    assert [c["message"] for c in of_ids if c["status"] != "pass"] == []


def test_a_variant_that_gets_more_people_to_log_in_is_not_shipped_on_what_that_reveals(
    with_good_links,
):
    """Only b's visitors log in. Their accounts would have been as active in either variant."""
    [result] = with_good_links.run.results.filter(experiment_id="prompted").to_dicts()
    assert result["effect"] > 0
    assert "differ in how many profiles are linked after assignment (a 0.0%, b " in result["note"]
    advice = with_good_links.run.recommendations.filter(experiment_id="prompted")
    assert advice["recommendation"].item() == "investigate"


@pytest.mark.parametrize("log", BROKEN)
def test_a_log_that_the_links_do_not_reach_is_named(with_good_links, log):
    assert re.search(rf"logs\.{log} .*{BROKEN[log]}", str(with_good_links))
    assert with_good_links.run.status.filter(name=log)["status"].item() == "failed"


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"profile_id": "device", "alias_id": "email"}, "any id of its column email"),
        ({"profile_id": "email", "alias_id": "account"}, "shares no profile_id with the ledger"),
    ],
)
def test_a_wrong_column_stops_only_what_reads_logs_and_is_stored_without_ids(
    project, columns, message
):
    error = failure_of(shop(project, ["by_either"], columns))
    assert re.search(rf"^identities \(links.csv\): .*{message}", str(error), re.MULTILINE)
    statuses = error.run.status.select("name", "status", "cause").rows()
    assert statuses == [("by_either", "failed", "identities"), ("no_log", "current", None)]
    stored = str(project.rows("from run_history") + project.rows("from check_history"))
    assert message in stored
    assert not re.search(r"@example|'0\d{5}'", stored)


def test_a_rehearsal_enrols_each_person_once_with_all_their_events(project):
    """Each person orders once a day: on one of two devices, or signed in."""
    orders = """
        select ['phone', 'laptop', 'user'][1 + (i + day) % 3] || i as profile_id,
            timestamp '2026-01-01' + to_days(day::int) + to_seconds(i * 431) as occurred_at
        from range(200) t(i), range(40) d(day)
    """
    links = """
        select 'user' || i as profile_id, device || i as alias_id, timestamp '2025-12-01 10:00' as linked_at
        from range(200) t(i), (values ('phone'), ('laptop')) d(device)
    """
    project.derive("orders.parquet", orders).derive("links.parquet", links).configure(
        """
        ledger: {path: not_yet.csv}
        identities: {path: links.parquet}
        logs: {orders: {path: orders.parquet}}
        metrics: {orders: {log: orders, aggregate: count}}
        experiments: {test: {control: a, primary: [orders]}}
        """
    )
    with rehearse(
        project.config,
        read_config(project.config),
        "test",
        "orders",
        ["orders"],
        7,
        None,
        None,
        silent,
    ) as data:
        profiles = data.read("experiment_profiles")
    assert profiles.select("orders", "pre_orders").rows() == [(7, 7)] * 200


def test_anonymous_ids_that_sort_after_a_logs_ids_are_no_cut_export(project):
    ledger = """select if(i % 2 = 0, 1000000000 + i, i)::text as profile_id, 'ab'[1 + i // 2 % 2] as variant,
        timestamp '2026-01-10' as assigned_at from range(1000) t(i)"""
    links = "select 1000000000 + i as profile_id, i as alias_id from range(0, 1000, 4) t(i)"
    events = f"select i // 10 as profile_id, occurred_at from ({EVENTS})"
    config = """
        ledger: {path: ledger.parquet}
        identities: {path: links.csv}
        logs: {views: {path: views.parquet}}
        metrics: {views: {log: views, aggregate: count}}
        experiments: {test: {control: a, primary: [views], by_day: []}}
    """
    project.derive("ledger.parquet", ledger).derive("links.csv", links).derive(
        "views.parquet", events
    )
    checks = project.configure(config).run().checks
    assert set(checks.filter(check_name="id_coverage")["status"]) == {"pass"}
