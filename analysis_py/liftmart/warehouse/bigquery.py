"""BigQuery. Queries go through dbt's adapter, which applies the profile's limits and timeouts.

The adapter sends a job again only under the same id, so no retry applies a script twice.
"""

import ast
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar
from unittest.mock import patch
from urllib.parse import unquote

import polars as pl
from google.api_core.exceptions import NotFound
from google.cloud import bigquery

from liftmart.errors import InputError, WarehouseError
from liftmart.warehouse.changes import Statements
from liftmart.warehouse.server import Server
from liftmart.warehouse.tables import Column, Table, frame_of, tables_of

RETRY_SECONDS = 60.0, 120.0  # as BigQuery advises after a conflict between transactions
_ON_POLARS: dict[str, pl.DataType] = {
    "STRING": pl.String(),
    "INT64": pl.Int64(),
    **dict.fromkeys(["FLOAT64", "NUMERIC", "BIGNUMERIC"], pl.Float64()),
    "BOOL": pl.Boolean(),
    "DATE": pl.Date(),
    "DATETIME": pl.Datetime("us"),
    "TIMESTAMP": pl.Datetime("us", "UTC"),
    "ARRAY<STRING>": pl.List(pl.String()),
    "ARRAY<FLOAT64>": pl.List(pl.Float64()),
}
_IN_SQL = {"INTEGER": "INT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL"}  # the API has older names
# What a column's name can't have. macros/dialect/bigquery.sql has the same pattern.
_REFUSED = re.compile(
    r'(?i)[!"$()*,./;?@[-^`{}~]|^_(?=table_|file_|partition|row_timestamp)'
    r"|(?![\w\s])[\xa1-\xff\u2016-\u2bff\u3001-\u301b\uff01-\uff65\U0001f000-\U0001faff]"
)


class _Statements(Statements):
    """Whatever follows the transaction may be sent twice."""

    warehouse: "BigQuery"

    def creating(self, table: Table, rows: str | None) -> list[str]:
        return [
            f"create table if not exists {self.definition(table)} {f'as {rows}' if rows else ''}"
        ]

    def replacing(self, old: Table, table: Table, rows: str) -> list[str]:
        relation = self.relation(table)
        return super().replacing(old, table, rows) + [
            f"grant `{role}` on table {relation} to {self.literal(member)}"
            for role, member in self.warehouse.grants_to_restore(old)
        ]

    def removing(self, table: Table, columns: list[Column]) -> list[str]:
        listed = ", ".join(f"drop column if exists {self.name(c.name)}" for c in columns)
        return [f"alter table {self.relation(table)} {listed}"]

    def describing(self, table: Table, columns: list[Column]) -> list[str]:
        """All the columns at once, since a table takes only five changes in ten seconds."""
        listed = ", ".join(
            f"alter column {self.name(c.name)} set {self._about(c)}" for c in columns
        )
        changes = filter(None, [f"set {self._about(table)}", listed])
        return [f"alter table {self.relation(table)} {change}" for change in changes]

    def definition(self, table: Table) -> str:
        listed = ", ".join(map(self.column, table.columns))
        return f"{self.relation(table)} ({listed}) {self._about(table)}"

    def column(self, column: Column) -> str:
        return f"{self.name(column.name)} {column.type} {self._about(column)}"

    def _about(self, described: Table | Column) -> str:
        longest = 1024 if isinstance(described, Column) else 16_384
        return f"options (description = {self.literal(described.description[:longest])})"


class BigQuery(Server):
    types: ClassVar = {
        "text": "STRING",
        "bigint": "INT64",
        "double": "FLOAT64",
        "boolean": "BOOL",
        "date": "DATE",
        "timestamp": "DATETIME",
    }
    dialect = "bigquery"
    instant_type = "TIMESTAMP"
    wide_type = "BIGNUMERIC"
    statements = _Statements

    def __init__(self, adapter: Any, database: str | None, schema: str) -> None:
        super().__init__(adapter, database, schema)
        self._credentials = adapter.config.credentials
        self._labels = {"liftmart": re.sub("[^a-z0-9_]", "_", schema.lower())[:63]}
        self._bytes_billed: list[int] = []
        self._datasets: set[str] = set()
        adapter.connections.get_labels_from_query_comment = self._labels.copy

    def query(self, sql: str) -> pl.DataFrame:
        with self.plain_errors():
            _, rows = self.adapter.connections.raw_execute(sql)
            kinds = {c.name: _ON_POLARS.get(c.type) for c in _columns(rows.schema)}
            frame = frame_of([row.values() for row in rows], kinds)
        # A stored array can't hold NULL, so the macro array_of writes these in its place.
        return frame.with_columns(
            pl.col(pl.List(pl.Float64)).list.eval(pl.element().fill_nan(None)),
            pl.col(pl.List(pl.String)).list.eval(pl.element().replace("", None)),
        )

    def execute(self, sql: str) -> None:
        with self.plain_errors():
            self.adapter.connections.raw_execute(sql)

    def describe(self, sql: str) -> list[Column]:
        return _columns(self._dry_run(sql))

    def describe_all(self, relations: Sequence[str]) -> list[list[Column]]:
        """Each as a record, since a result's names can't repeat."""
        records = (f"array(select as struct * from {r} as described)" for r in relations)
        return [_columns(field.fields) for field in self._dry_run(f"select {', '.join(records)}")]

    def read_catalog(self, schema: str) -> dict[str, Table]:
        if not self.has_schema(schema):
            return {}
        views = f"{self.full_name(Table(self.database, schema, ''))}.INFORMATION_SCHEMA"
        found = self.query(f"""
            select tables.table_name, table_type like '%VIEW' as is_view, option_value,
                columns.column_name, columns.data_type, paths.description
            from {views}.TABLES as tables
            inner join {views}.COLUMNS as columns on tables.table_name = columns.table_name
            left join {views}.COLUMN_FIELD_PATHS as paths
                on columns.table_name = paths.table_name and columns.column_name = paths.field_path
            left join {views}.TABLE_OPTIONS as settings
                on tables.table_name = settings.table_name and option_name = 'description'
            where ordinal_position is not null
            order by tables.table_name, ordinal_position
        """)
        rows = (
            (table, is_view, about and ast.literal_eval(about), _unescaped(column), *rest)
            for table, is_view, about, column, *rest in found.rows()
        )
        return tables_of(self.database, schema, rows)

    def has_schema(self, schema: str) -> bool:
        if schema in self._datasets:
            return True
        with self.plain_errors():
            try:
                location = self.handle.get_dataset(f"{self.database}.{schema}").location
            except NotFound:
                return False
        # dbt makes the dataset of working tables where the profile says, and a query can't span two places.
        if location.lower() != (self._credentials.location or "US").lower():
            raise InputError(
                f"The dataset {schema} is in {location}. Set location: {location} in your dbt profile, "
                "or BIGQUERY_LOCATION if you have none. Your sources must be in the same location."
            )
        self._datasets.add(schema)
        return True

    def load(self, file: Path, table: Table) -> str:
        settings = bigquery.LoadJobConfig(
            source_format="PARQUET",
            write_disposition="WRITE_TRUNCATE",
            schema=[bigquery.SchemaField(column.name, column.type) for column in table.columns],
            decimal_target_types=[self.wide_type],
            labels=self._labels,
        )
        with self.plain_errors(), file.open("rb") as opened:
            job = self.handle.load_table_from_file(opened, _id(table), job_config=settings)
            job.result(timeout=self._credentials.job_execution_timeout_seconds)
        return self.relation(table)

    def publish(self, before: list[str], within: list[str], after: list[str]) -> None:
        """A script that fails is rolled back by the service."""
        self.run(before)
        if within:
            script = ["begin transaction", *within, "commit transaction"]
            self._send_patiently(script, "Transaction is aborted due to concurrent update")
        for some in self._in_batches(after, extra=2):
            self._send_patiently(some, "Exceeded rate limits")

    def grants_to_restore(self, table: Table) -> list[tuple[str, str]]:
        """Each role and member. A table that is replaced loses them, and its policy tags too."""
        with self.plain_errors():
            fields = self.handle.get_table(_id(table)).schema
            bindings = self.handle.get_iam_policy(_id(table)).bindings
        if tagged := [field.name for field in fields if field.policy_tags]:
            raise WarehouseError(
                f"A column of {table.name} has changed its type, and replacing the table would take the "
                f"policy tags off {', '.join(tagged)}. Remove the tags, run again, and put them back."
            )
        plain = (binding for binding in bindings if "condition" not in binding)
        return sorted((b["role"], member) for b in plain for member in b["members"])

    @contextmanager
    def turn(self, seconds: float, note: Path) -> Iterator[None]:
        """Labels and counts dbt's jobs too. dbt reports only a model's last one, and a package can't set labels."""
        manager = type(self.adapter.connections)
        labels_of, execute = manager.get_labels_from_query_comment, manager.raw_execute

        def counting(*arguments: Any, **options: Any) -> Any:
            job, rows = execute(*arguments, **options)
            self._bytes_billed.append(0 if job.dry_run else job.total_bytes_billed or 0)
            return job, rows

        with (
            patch.object(manager, "raw_execute", counting),
            patch.object(manager, labels_of.__name__, lambda own: labels_of(own) | self._labels),
            super().turn(seconds, note),
        ):
            yield

    def bytes_scanned(self) -> int | None:
        return sum(self._bytes_billed)

    def version(self) -> str:
        return self.dialect

    def full_name(self, table: Table) -> str:
        return ".".join(f"`{part}`" for part in (table.database, table.schema, table.name) if part)

    def quoted(self, name: str) -> str:
        return "`" + _escaped(name).replace("\n", r"\n").replace("\r", r"\r") + "`"

    def literal(self, text: object) -> str:
        escaped = re.sub(r"['\\]", r"\\\g<0>", str(text))
        return "'" + escaped.replace("\n", r"\n").replace("\r", r"\r") + "'"

    def json_of(self, value: str) -> str:
        return f"to_json_string({value})"

    def number_or_null(self, text: str) -> str:
        return f"safe_cast({text} as float64)"

    def local_clock(self, time: str, own_zone: str | None, zone: str) -> str:
        if own_zone:  # as the macro change_zone has it
            own = self.literal(own_zone)
            later = f"timestamp_sub(timestamp(datetime_add({time}, interval 1 hour), {own}), interval 1 hour)"
            time = f"greatest(timestamp({time}, {own}), {later})"
        return f"datetime({time}, {self.literal(zone)})"

    def _dry_run(self, sql: str) -> Any:
        """The result's fields. It is free."""
        with self.plain_errors():
            return self.adapter.connections.raw_execute(sql, dry_run=True)[0].schema

    def _send_patiently(self, statements: Sequence[str], passing: str) -> None:
        """Again after a wait, if the error has the words `passing`."""
        for seconds in RETRY_SECONDS:
            try:
                return self.send_script(statements)
            except WarehouseError as error:
                if passing not in str(error):
                    raise
            time.sleep(seconds)
        return self.send_script(statements)


def _id(table: Table) -> str:
    return f"{table.database}.{table.schema}.{table.name}"


def _escaped(name: str) -> str:
    return _REFUSED.sub(lambda found: "%" + found[0].encode().hex("%").upper(), name)


def _unescaped(stored: str) -> str:
    name = unquote(stored)
    return name if _escaped(name) == stored else stored


def _columns(fields: Sequence[Any]) -> list[Column]:
    return [Column(_unescaped(field.name), _type(field)) for field in fields]


def _type(field: Any) -> str:
    members = ", ".join(f"`{member.name}` {_type(member)}" for member in field.fields)
    kind = f"STRUCT<{members}>" if members else _IN_SQL.get(field.field_type, field.field_type)
    return f"ARRAY<{kind}>" if field.mode == "REPEATED" else str(kind)


WAREHOUSE = BigQuery
