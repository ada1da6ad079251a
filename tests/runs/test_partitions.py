"""Daily runs leave old partitions unread, and publish what a full refresh would."""

import re
import shutil
from datetime import date, datetime, timedelta

import duckdb
import polars as pl
import pytest

from liftmart import GuardError
from liftmart.config import read_config
from liftmart.dbt.project import find_project
from liftmart.runs.workspace import reading
from tests.project import Project
from tests.warehouse import bigquery_stand_in
from tests.warehouse.awkward import MARTS, assert_same_marts, draw, marts_of
from tests.warehouse.snowflake_stand_in import standing_in

ENROLMENTS = {"finished": (30, 33), "running": (82, 120)}
# Some events are up to two days late, some are sent twice, and a few have no time.
SENT = f"""
    select i as event_id, {draw("who", 300)} as profile_id,
        timestamp '2026-01-01' + to_minutes(3 * i + copy) as sent_at,
        if(i % 4001 = 7, null, sent_at) as occurred_at,
        sent_at + to_hours(if({draw("late", 40)} = 0, {draw("lag", 48)}, 0) + 20 * copy) as ingested_at
    from range(480 * 120) t(i), range(2) c(copy)
    where copy = 0 or i % 480 = 479
"""


def day(number):
    return date(2026, 1, 1) + timedelta(number)


def midnight(number):
    return datetime(2026, 1, 1) + timedelta(number)


class Service:
    """A raw table that is partitioned by load date, and a plain log partitioned by its own time.

    The raw table holds the ledger, the profiles and two logs. Days count from 1 January. `kept` is a
    condition on the events that the tables still have, and `kept_people` on the raw table's other rows.
    """

    def __init__(self, project):
        self.project, self.kept, self.kept_people = project, "true", "true"
        self.has_latecomer = False  # to the finished experiment, whose row is loaded on day 90
        # The commonest spelling is Drama over the whole table, and drama in its last weeks.
        self.genre = f"if(sent_at < '{day(60)}' or event_id % 5 = 0, 'Drama', 'drama')"
        raw = f"read_parquet('{project.folder}/raw/*/*.parquet', hive_partitioning = true)"
        guarded = ", ".join(
            f"if(is_unreadable, error('an old row was read'), {column}) as {column}"
            for column in ("event_id", "profile_id", "ingested_at", "seconds")
        )
        in_raw = {"relation": raw, "partitions": {"column": "day"}}
        window = {"window": "3d"}
        self.config = {
            "ledger": {
                "relation": raw,
                "where": "name = 'exposure'",
                "columns": {
                    "experiment_id": "p.test",
                    "variant": "p.arm",
                    "assigned_at": "occurred_at",
                },
            },
            "profiles": {
                "relation": raw,
                "where": "name = 'identify'",
                "predates_assignment": True,
            },
            "logs": {
                "views": in_raw | {"where": "name = 'view'"},
                "orders": in_raw | {"where": "name = 'order'"},
                "clicks": {
                    "relation": f"(select occurred_at, {guarded} from '{project.folder}/clicks.parquet')",
                    "partitions": True,
                    "expectations": [
                        {"type": "expect_table_row_count_to_be_between", "min_value": 20_000},
                        {"type": "expect_column_values_to_not_be_null", "column": "seconds"},
                    ],
                },
            },
            "metrics": {
                "dramas": {"log": "views", "aggregate": "count", "where": "p.genre like 'D%'"}
                | window,
                "spent": {"log": "orders", "aggregate": "sum", "value": "p.amount"} | window,
                "refunds": {"log": "orders", "aggregate": "any", "where": "p.refund > 0"} | window,
                "seconds": {"log": "clicks", "aggregate": "sum", "value": "seconds"} | window,
            },
            "experiments": {
                name: {"control": "a", "ends": str(day(ends)), "primary": ["seconds"], "by_day": []}
                | {"secondary": ["dramas", "spent", "refunds"], "covariates": ["p.age"]}
                for name, (_, ends) in ENROLMENTS.items()
            },
            "impacts": {
                "launch": {
                    "log": "clicks",
                    "aggregate": "distinct",
                    "value": "seconds",
                    "every": "week",
                }
                | {"starts": str(day(77)), "draws": 400, "chains": 2}
            },
        }

    def load(self, today, unreadable_before=0):
        project, old = self.project, day(unreadable_before)
        periods = ", ".join(f"('{name}', {opens})" for name, (opens, _) in ENROLMENTS.items())
        project.configure(self.config).derive(
            "ledger.parquet",
            f"""select name as experiment_id, i as profile_id,
                timestamp '2026-01-01' + to_days(opens + i::int % 3) as assigned_at,
                if(if(name = 'finished', i // 3 % 2, {draw("arm", 2)}) = 0, 'a', 'b') as variant
            from (values {periods}) e(name, opens), range(301) t(i)
            where i < 300 or (name = 'finished' and {self.has_latecomer})""",
        )
        arrived = f"from ({SENT}) where ingested_at < '{day(today)}' and {self.kept}"
        # The finished experiment's variant stopped all clicks for three days, which is no gap.
        is_harmed = f"profile_id // 3 % 2 = 1 and sent_at between '{day(33)}' and '{day(36)}'"
        project.derive(
            "clicks.parquet",
            f"""select *, {draw("long", 1000, "event_id")} as seconds,
                coalesce(occurred_at < '{old}', false) as is_unreadable
            {arrived} and not ({is_harmed})""",
        )
        # Only the oldest orders have a refund, or an amount that is not whole.
        is_early = f"sent_at < '{day(50)}'"
        fields = f"""json_object(
            'genre', {self.genre}, 'amount', {draw("price", 50, "event_id")} || if({is_early}, '.5', ''),
            'refund', if({is_early} and event_id % 7400 = 1, 5, null)
        )::text"""
        people = f"""
            select profile_id, assigned_at as occurred_at, 'exposure' as name,
                json_object('test', experiment_id, 'arm', variant)::text as p,
                if(profile_id = 300, date '{day(90)}', assigned_at::date) as day
            from '{project.folder}/ledger.parquet'
            union all
            select i, null, 'identify', json_object('age', {draw("age", 60)})::text, date '{day(5)}'
            from range(301) t(i)
        """
        shutil.rmtree(project.folder / "raw", ignore_errors=True)
        duckdb.sql(f"""
            copy (select * exclude (sent_at), ['view', 'order'][1 + event_id % 2] as name, {fields} as p,
                ingested_at::date as day {arrived}
                union all by name from ({people}) where {self.kept_people})
            to '{project.folder}/raw' (format parquet, partition_by day)
        """)
        # The first file gives the table its columns.
        for file in sorted(project.folder.glob("raw/*/*.parquet"))[1:]:
            if file.parent.name < f"day={old}":
                file.write_text("This is not Parquet.")

    def run(self, today, unreadable_before=0, **options):
        self.load(today, unreadable_before)
        return self.project.run(as_of=str(day(today)), **options)

    def assert_as_refreshed(self, today, folder):
        """A full refresh of a copy of the warehouse, which has the same published values to keep."""
        self.load(today)
        copy = Project(folder)
        for name in "liftmart.yml", "liftmart.duckdb":
            shutil.copy(self.project.folder / name, folder)
        refreshed = copy.run(as_of=str(day(today)), full_refresh=True, take_over=True)
        assert reads(refreshed) == {None}
        marts = *MARTS, "impact_results", "impact_series"
        found, wanted = (marts_of(project, marts=marts) for project in (self.project, copy))
        for own in found, wanted:
            is_of_stretch = pl.col("check_name").str.contains("^partitions_read|^expect_")
            own["experiment_checks"] = (
                own["experiment_checks"].remove(is_of_stretch).drop("row_order")
            )
        assert_same_marts(found, wanted)
        for state in "log_counts", "log_ids", "repeated_events", "variant_volume":
            query = f"from main_liftmart.int_liftmart__{state} order by all"
            assert self.project.rows(query) == copy.rows(query), state
        assert sorted(carried(self.project), key=str) == sorted(carried(copy), key=str)


def carried(project):
    """The ledger's and the profiles' rows, of which only one copy may be left."""
    [(name,)] = project.rows(
        "select table_name from duckdb_tables() where table_name like 'liftmart_carried%'"
    )
    return project.rows(f"from main_liftmart.{name}")


def reads(run):
    return set(run.marts["log_reads"]["read_from"])


def notes(run):
    return " ".join(run.marts["log_reads"]["note"])


@pytest.fixture(scope="module")
def first_day(tmp_path_factory):
    """The service's folder, and the warehouse as a first run on day 90 left it."""
    project = Project(tmp_path_factory.mktemp("service"))
    assert reads(Service(project).run(90)) == {None}
    return project, project.database.read_bytes()


@pytest.fixture
def service(first_day):
    project, warehouse = first_day
    project.database.write_bytes(warehouse)
    return Service(project)


@pytest.mark.slow
def test_daily_runs_read_no_old_partition_and_equal_a_full_refresh(service, tmp_path):
    # The running experiment's past begins on day 79, and the bounds on the tables are a few days before.
    assert service.run(91, unreadable_before=72).reused == ["finished"]
    # A server adds new columns at the end of a table, so their order must not matter.
    for model in "log_counts", "variant_volume":
        table = f"main_liftmart.int_liftmart__{model}"
        backwards = ", ".join(row[0] for row in service.project.rows(f"describe {table}")[::-1])
        service.project.execute(
            f"create or replace table {table} as select {backwards} from {table}"
        )
    run = service.run(103, unreadable_before=72)  # after some missed days
    assert reads(run) == {midnight(77), midnight(76)}
    said = run.checks.filter(check_name="partitions_read", experiment_id="running")
    assert set(said["status"]) == {"pass"}
    assert set(said["subject"]) == {
        "ledger",
        "profiles",
        "logs.views",
        "logs.orders",
        "logs.clicks",
    }
    message = said.filter(subject="logs.views")["message"].item()
    assert f"since {day(77)}" in message
    assert f"last whole read, on {day(90)}" in message
    assert "The same goes for ledger and profiles" in message
    assert "the last whole read" in run.report.read_text("utf-8")
    assert run.results.filter(metric="dramas", experiment_id="running")["control_mean"].item() > 2
    service.assert_as_refreshed(103, tmp_path)


@pytest.mark.slow
def test_an_experiment_whose_events_have_expired_unseen_keeps_its_values(service, tmp_path):
    values = "select profile_id, seconds, spent from experiment_profiles where experiment_id = 'finished' order by 1"
    published = service.project.rows(values)
    service.kept = f"sent_at >= '{day(45)}'"
    service.has_latecomer = True  # which rebuilds it
    service.kept_people, n_carried = "profile_id <> 0", len(carried(service.project))
    run = service.run(91)
    assert "events that the last run counted are gone" in notes(run)
    assert run.status.filter(name="finished")["status"].item() == "kept"
    assert set(service.project.rows(values)) == {*published[1:], ("300", None, None)}
    assert len(carried(service.project)) == n_carried + 1 - 3  # a profile and two exposures
    service.assert_as_refreshed(91, tmp_path)


@pytest.mark.long
def test_a_finished_experiment_that_changes_is_read_from_its_own_start(service, tmp_path):
    service.has_latecomer = True
    run = service.run(91, unreadable_before=22)
    assert reads(run) == {midnight(25)}
    assert "because finished has changed" in notes(run)
    service.assert_as_refreshed(91, tmp_path)


@pytest.mark.long
def test_a_ledger_that_expires_unseen_changes_no_result_and_is_told_by_the_next_whole_read(service):
    effects = (
        "select metric, effect from experiment_results where experiment_id = 'finished' order by 1"
    )
    published = service.project.rows(effects)
    service.kept_people = f"name = 'identify' or day > '{day(30)}'"
    assert None not in reads(service.run(91))
    assert service.project.rows(effects) == published
    note = service.run(118).status.filter(name="finished")["note"].item()
    assert "the ledger no longer reaches back to 100 of its profiles" in note
    assert service.project.rows(effects) == published


@pytest.mark.long
def test_a_new_spelling_has_the_whole_table_read(service, tmp_path):
    service.genre = f"if(sent_at > '{day(90)}', 'DRAMA', {service.genre})"
    run = service.run(91)
    assert run.marts["log_reads"].filter(pl.col("read_from").is_null()).height == 2
    service.assert_as_refreshed(91, tmp_path)


@pytest.mark.long
def test_an_old_gap_is_found_by_the_next_whole_read_and_clears_once_it_is_filled(service):
    del service.config["impacts"]
    assert "has changed" in notes(service.run(90))
    service.kept = f"sent_at not between '{day(31)}' and '{day(32)}'"
    assert None not in reads(service.run(91))
    with pytest.raises(GuardError, match=str(day(31))) as stop:
        service.run(118)
    assert stop.value.run.status["status"].to_list() == ["stale", "current"]
    service.kept = "true"
    assert service.run(119).status["status"].to_list() == ["current", "current"]


@pytest.mark.long
def test_the_counts_of_a_run_that_was_killed_or_is_later_than_as_of_are_not_used(service):
    assert "--as-of is earlier" in notes(service.run(89))
    service.project.execute("update log_reads set run_id = 'never reached the history'")
    assert "left no counts" in notes(service.run(90))


@pytest.fixture
def snowflake():
    with standing_in():
        yield "snowflake"


@pytest.mark.servers
@pytest.mark.long
@pytest.mark.parametrize("target", ["snowflake", "postgres", "spark"])
def test_a_daily_run_on_a_server_equals_a_whole_one_on_duckdb(
    project, request, monkeypatch, target
):
    """A metric is added first, which leaves the stored counts' columns in another order than the model's."""
    request.getfixturevalue(target)
    monkeypatch.setenv("LIFTMART_SCHEMA", "partitioned")
    service = Service(project)
    service.load(103)
    project.derive(
        "filed.parquet",
        f"select *, ingested_at::date as filed_on from '{project.folder}/clicks.parquet'",
    )
    config = service.config
    config["ledger"] = {"path": "ledger.parquet"}
    del config["profiles"]
    config["logs"] = {"clicks": {"path": "filed.parquet"}}
    config["metrics"] = {"seconds": config["metrics"]["seconds"]}
    for experiment in config["experiments"].values():
        experiment["secondary"] = experiment["covariates"] = []
    with reading(
        find_project(read_config(project.configure(config).config), project.config, target)
    ) as warehouse:
        (rows,) = warehouse.expose([[project.folder / "filed.parquet"]], warehouse.mart("loaded"))
        table = warehouse.store(
            f"select * from {rows} as loaded", warehouse.mart("clicks"), project.folder
        )
    on_server = {"logs": {"clicks": {"relation": table, "partitions": {"column": "filed_on"}}}}

    project.configure(config | on_server).run(as_of=str(day(99)), target=target)
    config["metrics"]["long"] = config["metrics"]["seconds"] | {"where": "seconds > 500"}
    config["experiments"]["running"]["secondary"] = ["long"]
    project.configure(config | on_server).run(as_of=str(day(100)), target=target)
    assert reads(project.run(as_of=str(day(103)), target=target)) == {midnight(77)}

    marts = "experiment_profiles", "profile_windows", "log_volume", "impact_series"
    found = marts_of(project, target, marts)
    project.configure(config).run(as_of=str(day(103)))
    wanted = marts_of(project, marts=marts)
    for own in found, wanted:
        own["impact_series"] = own["impact_series"].drop("definition_hash")
    assert_same_marts(found, wanted)


@pytest.mark.servers
@pytest.mark.long
def test_on_bigquery_every_statement_on_the_table_has_the_bound(project):
    project.derive(
        "ledger.parquet",
        "select i as profile_id, ['a', 'b'][1 + i % 2] as variant, timestamp '2026-02-15' as assigned_at from range(8) t(i)",
    ).derive(
        "events.parquet",
        """select i as event_id, i % 8 as profile_id, timestamp '2026-01-01' + to_hours(3 * i) as occurred_at,
            strftime(occurred_at, '%Y%m%d') as event_date, 'view' as name, json_object('seconds', i % 7)::text as p
        from range(8 * 52) t(i), range(2) c(copy) where copy = 0 or i % 50 = 0""",
    )
    log = {"relation": "shop.events", "where": "name = 'view'", "lateness": "1h"}
    log |= {"partitions": {"column": "event_date", "format": "%Y%m%d"}}
    log |= {"expectations": [{"type": "expect_column_values_to_not_be_null", "column": "name"}]}
    seconds = {"log": "views", "aggregate": "sum", "value": "p.seconds"}
    project.configure(
        {
            "ledger": {"path": "ledger.parquet"},
            "logs": {"views": log},
            "metrics": {"seconds": seconds | {"window": "5d"}},
            "experiments": {"test": {"control": "a", "primary": ["seconds"], "by_day": []}},
            "impacts": {"launch": seconds | {"starts": "2026-02-15", "draws": 400, "chains": 2}},
        }
    )
    with bigquery_stand_in.serving() as service:
        bigquery_stand_in.load(project.folder / "events.parquet", "shop.events")
        project.run(as_of="2026-02-19", target="bigquery")
        service.jobs.clear()
        assert reads(project.run(as_of="2026-02-22", target="bigquery")) == {datetime(2026, 2, 4)}
        jobs = [job["configuration"] for job in service.jobs.values()]
        sent = [job["query"]["query"] for job in jobs if "query" in job and not job.get("dryRun")]
        mentions = [
            after for sql in sent for after in re.findall(r"from shop\.events(.{0,50})", sql)
        ]
        assert service.refusals == []
        totals = bigquery_stand_in.rows("select sum(seconds) from experiments.experiment_profiles")
    assert mentions
    assert [after for after in mentions if "`event_date` >= '20260202'" not in after] == []
    assert totals == [(sum(i % 7 for i in range(8 * 45, 8 * 50)),)]
