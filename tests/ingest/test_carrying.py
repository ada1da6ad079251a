"""The ledger, profiles and links of a partitioned table are read from its bound, and come out whole."""

import json
from datetime import datetime

import pytest

from liftmart.config import read_config
from liftmart.ingest.carrying import carried_table
from liftmart.ingest.scans import NeedsWholeRead, Scan
from tests.ingest.reading import read_sources

COMPANIONS = "ledger", "profiles", "identities"
CONFIG = """
ledger:
  <<: &events {relation: events}
  where: event = 'exposure' and p.build > 0
  columns: {profile_id: id, assigned_at: sent_at, variant: p.arm}
profiles: {<<: *events, where: event = 'identify', columns: {profile_id: id}}
identities: {<<: *events, columns: {profile_id: id, alias_id: p.user}}
logs:
  views:
    <<: *events
    where: event = 'view'
    columns: {profile_id: id, occurred_at: sent_at}
    partitions: {column: day}
metrics: {n: {log: views, aggregate: count}}
experiments: {test: {control: a, primary: [n], covariates: [p.age], segments: [p.plan]}}
"""
# Each with the day of January that it is filed under. All were sent at the same time.
EARLY = [
    (19, "exposure", "A", {"arm": "b", "build": 1}),
    (2, "exposure", "A", {"arm": "a", "build": 1}),
    (2, "exposure", "A", {"arm": "c", "build": 1}),
    (3, "exposure", "B", {"arm": "a", "build": "dev"}),
    (None, "exposure", "C", {"arm": "b", "build": 1}),
    (2, "identify", "A", {"age": 30.5, "plan": "Pro"}),
    (2, "login", "A", {"user": "U"}),
    (2, "view", "A", {}),
]
LATER = [
    (22, "exposure", "D", {"arm": "a", "build": 2}),
    (22, "identify", "C", {"age": 20, "plan": "pro"}),
    (22, "identify", "D", {"age": 40, "plan": "pro"}),
    (22, "view", "D", {}),
]


def read(project, events, last=None, config=CONFIG):
    """After the `last` read it begins on 20 January, and rows filed before the 18th can't be read."""
    rows = ", ".join(
        f"({d or 'null'}, '{e}', '{who}', '{json.dumps(p)}')" for d, e, who, p in events
    )
    setup = f"""
        create or replace table filed as from (values {rows}) t(number, event, id, p);
        create or replace view events as
        select date '2025-12-31' + number as day, timestamp '2026-01-02' as sent_at, event, p,
            if(number < {18 if last else 0}, error('an old row was read'), id) as id
        from filed
    """
    partitions = read_config(project.configure(config).config).logs["views"].partitions
    scan = Scan(partitions, "sent_at", companions=COMPANIONS)
    if last:
        scan.read_from, scan.findings = datetime(2026, 1, 20), dict(findings_of(last))
    return read_sources(project, setup, last and last.warehouse, {"logs.views": scan})


def findings_of(sources):
    return sources.scans["logs.views"].findings


def seen(sources):
    """All that dbt is given of them, with the rows in their order."""
    found = {}
    for label in COMPANIONS:
        rows = sources.warehouse.query(f"from {sources.relations[label]}")
        messages = [check.message for check in sources.checks[label]]
        found[label] = rows.schema, rows.rows(), sources.settings[label]["spellings"], messages
    return found


def test_a_daily_read_equals_a_whole_one_however_often_it_is_made(project):
    wanted = seen(read(project, EARLY + LATER))
    assert [row[-1] for row in wanted["ledger"][1]] == ["a", "c", "b", "a", "b"]
    assert wanted["profiles"][2]["p.plan"][0]["meant"] == "pro"
    assert "'dev'" in wanted["ledger"][3][0]
    first = read(project, EARLY)
    second = read(project, EARLY + LATER, first)
    assert seen(second) == wanted
    third = read(project, EARLY + LATER, second)
    assert seen(third) == wanted
    assert len({carried_table(findings_of(own)) for own in (first, second, third)}) == 3


def test_earlier_rows_are_not_added_to_once_they_mean_something_else_or_are_expiring(project):
    first = read(project, EARLY)
    with pytest.raises(NeedsWholeRead, match="have changed"):
        read(project, [*EARLY, (22, "Exposure", "E", {"arm": "a", "build": 1})], first)
    with pytest.raises(NeedsWholeRead, match="have changed"):
        read(project, EARLY, first, CONFIG.replace("p.plan", "p.city"))
    with pytest.raises(NeedsWholeRead, match="are gone"):
        read(project, LATER, first)
