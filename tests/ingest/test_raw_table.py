"""From one raw table to the marts."""

import pytest
import yaml

from tests.marts.test_dbt_project import copy_project, dbt
from tests.warehouse import raw_events


def with_table(project):
    raw_events.write(project).execute(f"create table raw_events as {raw_events.EVENTS}")
    return project


def test_a_run_gives_the_values_and_leaves_the_json_behind(project):
    with_table(project).run(as_of=raw_events.AS_OF)
    assert sorted(project.rows(raw_events.QUERY)) == raw_events.WANTED
    types = dict(
        project.rows("select column_name, column_type from (describe experiment_profiles)")
    )
    assert types["properties.age"] == "BIGINT"
    assert not types.keys() & {"properties", "context", "params", "event", "user_id"}
    assert not project.rows("from duckdb_tables() where table_name like 'liftmart_rows%'")


@pytest.mark.slow
def test_plain_dbt_gives_the_same_values(project):
    copy_project(with_table(project).folder)
    var = yaml.safe_load(raw_events.CONFIG) | {"as_of": raw_events.AS_OF}
    dbt(
        project.folder,
        "run",
        "--select",
        "+experiment_profiles",
        "--vars",
        yaml.safe_dump({"liftmart": var}),
    )
    assert sorted(project.rows(raw_events.QUERY)) == raw_events.WANTED


@pytest.mark.slow
def test_a_changed_where_is_noticed_though_the_files_are_as_they_were(project):
    config = """
        ledger: {path: events.parquet, where: event = 'login', columns: {profile_id: anonymous_id, variant: device.os}}
        logs:
          events:
            path: events.parquet
            where: event = 'page'
            columns: {profile_id: anonymous_id, occurred_at: sent_at}
            complete_from: 2026-01-01
            complete_until: 2026-02-01
            quiet: [{from: 2026-01-01}]
        metrics: {n: {log: events, aggregate: count}}
        experiments: {test: {control: web, primary: [n], starts: 2026-01-09, allocation: {web: 4, ios: 1}}}
    """
    raw_events.write(project)
    for where, n_each in [("event = 'page'", 1), ("event in ('page', 'identify')", 2)]:
        project.configure(config.replace("event = 'page'", where))
        assert project.run(as_of=raw_events.AS_OF).reused == []
        assert project.rows("select distinct n from experiment_profiles") == [(n_each,)]
    assert project.run(as_of=raw_events.AS_OF).reused == ["test"]
