"""The bound on a log's table keeps every event that a run needs, however the table spells its time."""

from datetime import datetime
from pathlib import Path

import duckdb
import pytest

from liftmart import InputError
from liftmart.config import read_config
from liftmart.ingest.scans import Scan
from liftmart.warehouse.duckdb_file import DuckDBFile
from tests.project import SIMPLE

READ_FROM = datetime(2026, 1, 20)


def log_of(project, **settings):
    log = settings if "path" in settings else {"relation": "views"} | settings
    return read_config(project.configure(SIMPLE | {"logs": {"views": log}}).config).logs["views"]


def hours_read(log, filed, read_from, dialect="duckdb"):
    """`filed` is SQL for the columns occurred_at and day, of an event at the UTC time `utc`."""
    warehouse = DuckDBFile(duckdb.connect(), Path("memory"), "main")
    warehouse.execute(f"""
        set timezone = 'Etc/GMT+12';
        create table views as select utc, {filed} as occurred_at, {filed} as day
        from (select timestamp '2026-01-01' + to_hours(nullif(i, 0)) as utc from range(24 * 30) t(i))
    """)
    warehouse.dialect = dialect
    scan = Scan.of(log, warehouse)
    scan.read_from = read_from
    relation = scan.bounded(warehouse, "views", warehouse.column_types("views"), "logs.views")
    return scan, warehouse.query(f"select utc from {relation} as rows")["utc"]


@pytest.mark.parametrize(
    ("filed", "partitions"),
    [
        ("utc - interval 12 hour", True),
        ("timezone('UTC', utc)", True),
        ("(utc - interval 12 hour)::date", True),
        ("strftime(utc, '%Y-%m-%d %H:%M')", {"format": "%Y-%m-%d"}),
        ("strftime(utc, '%Y%m%d')", {"column": "DAY", "format": "%Y%m%d"}),
        ("strftime(utc, '%Y%m%d')::int", {"column": "day", "format": "%Y%m%d"}),
        ("epoch(utc)", {"format": "seconds"}),
        ("epoch_us(utc)", {"format": "microseconds"}),
    ],
)
def test_the_bound_leaves_out_old_rows_and_no_others(project, filed, partitions):
    log = log_of(project, partitions=partitions)
    _, hours = hours_read(log, filed, READ_FROM)
    assert datetime(2026, 1, 18) <= hours.min() <= READ_FROM
    assert ((hours >= READ_FROM).sum(), hours.null_count()) == (24 * 11, 1)
    assert hours_read(log, filed, None)[1].len() == 24 * 30


@pytest.mark.parametrize(
    ("dialect", "settings", "is_bounded"),
    [
        *((dialect, {}, True) for dialect in ("bigquery", "snowflake", "databricks")),
        *((dialect, {}, False) for dialect in ("duckdb", "postgres", "spark")),
        ("bigquery", {"partitions": False}, False),
        ("postgres", {"partitions": {}}, True),
    ],
)
def test_it_is_the_default_where_a_scan_costs_money(project, dialect, settings, is_bounded):
    _, hours = hours_read(log_of(project, **settings), "utc", READ_FROM, dialect)
    assert (hours.len() < 24 * 30) is is_bounded


def test_a_time_that_is_text_is_read_whole_by_default_and_refused_if_asked_for(project):
    scan, hours = hours_read(log_of(project), "utc::text", READ_FROM, "snowflake")
    assert (hours.len(), scan.obstacle) == (
        24 * 30,
        "occurred_at is not a column of dates or times",
    )
    with pytest.raises(InputError, match="logs.views.partitions: occurred_at is not a column of"):
        hours_read(log_of(project, partitions=True), "utc::text", READ_FROM)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"partitions": {"column": "days"}}, "no column 'days'. Did you mean 'day'"),
        ({"partitions": {"look_back": "2h"}}, r"logs.views.partitions.look_back.*at least 1d"),
        ({"partitions": {"format": "%d/%m/%Y"}}, r"logs.views.partitions.format"),
        ({"partitions": "day"}, r"logs.views.partitions"),
        ({"partitions": True, "path": "views.csv"}, "not for a path"),
    ],
)
def test_a_wrong_setting_is_named(project, settings, complaint):
    with pytest.raises(InputError, match=complaint):
        hours_read(log_of(project, **settings), "utc", READ_FROM)
