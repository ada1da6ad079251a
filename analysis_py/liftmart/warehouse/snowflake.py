"""Snowflake. It keeps unquoted names in upper case, and liftmart's own are all kept so."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, ClassVar

import polars as pl
from snowflake.connector.constants import FIELD_ID_TO_NAME

from liftmart.errors import WarehouseError
from liftmart.warehouse.changes import Statements
from liftmart.warehouse.server import Server
from liftmart.warehouse.tables import Column, Table, frame_of, tables_of

_ON_POLARS: dict[str, pl.DataType] = {
    "text": pl.String(),
    "bigint": pl.Int64(),
    "double": pl.Float64(),
    "boolean": pl.Boolean(),
    "date": pl.Date(),
    "timestamp_ntz": pl.Datetime("us"),
}
# An array's NULL is written as undefined, which JSON lacks.
_UNDEFINED = re.compile(r'("(?:[^"\\]|\\.)*")|undefined')


class _Statements(Statements):
    def replacing(self, old: Table, table: Table, rows: str) -> list[str]:
        names = ", ".join(self.name(column.name) for column in table.columns)
        query = f"select {names} from ({rows}) as all_rows"
        return [f"create or replace table {self.definition(table)} copy grants as {query}"]

    def storing(self, table: Table, rows: str) -> list[str]:
        return [f"create or replace transient table {self.relation(table)} as {rows}"]

    def adding(self, table: Table, columns: list[Column]) -> list[str]:
        return [f"alter table {self.relation(table)} add column {self.column(c)}" for c in columns]

    def removing(self, table: Table, columns: list[Column]) -> list[str]:
        relation = self.relation(table)
        return [f"alter table {relation} drop column {self.name(c.name)}" for c in columns]

    def making_schema(self, table: Table) -> list[str]:
        """A new schema becomes the session's own, in which users' relations would then be looked for."""
        own = self.relation(self.warehouse.mart(""))
        return [*super().making_schema(table), f"use schema {own}"]


class Snowflake(Server):
    types: ClassVar = {
        **{name: name for name in ("text", "bigint", "double", "boolean", "date")},
        "timestamp": "timestamp_ntz",
    }
    dialect = "snowflake"
    instant_type = "timestamp_tz"
    wide_type = "bigint"  # which has 38 digits here
    statements = _Statements

    def __init__(self, adapter: Any, database: str | None, schema: str) -> None:
        super().__init__(adapter, database, schema)
        self._started_at = datetime.now(UTC)

    def query(self, sql: str) -> pl.DataFrame:
        with self.plain_errors(), self.handle.cursor() as cursor:
            rows, columns = cursor.execute(sql).fetchall(), _columns(cursor.description)
        frame = frame_of(rows, {self.own_spelling(c.name): _ON_POLARS.get(c.type) for c in columns})
        arrays = [self.own_spelling(c.name) for c in columns if c.type in ("array", "variant")]
        return frame.with_columns(_lists(frame[name]) for name in arrays)

    def execute(self, sql: str) -> None:
        self.send_script([sql])

    def send_script(self, statements: Sequence[str]) -> None:
        with self.plain_errors(), self.handle.cursor() as cursor:
            cursor.execute(";\n".join(statements), num_statements=len(statements))

    def describe(self, sql: str) -> list[Column]:
        with self.plain_errors(), self.handle.cursor() as cursor:
            return _columns(cursor.describe(sql))

    def read_catalog(self, schema: str) -> dict[str, Table]:
        views, name = self._information_schema, self.literal(self._folded(schema, "schema"))
        found = self.query(f"""
            select tables.table_name, table_type like '%VIEW' as is_view, tables.comment as about,
                column_name, data_type, numeric_scale, columns.comment
            from {views}.tables as tables
            inner join {views}.columns as columns on tables.table_name = columns.table_name
            where tables.table_schema = {name} and columns.table_schema = {name}
            order by tables.table_name, ordinal_position
        """)
        rows = (
            (table.lower(), is_view, about, self.own_spelling(column), _type(kind, scale), comment)
            for table, is_view, about, column, kind, scale, comment in found.rows()
            if table == self._folded(table.lower(), "identifier")
        )
        return tables_of(self.database, schema, rows)

    def has_schema(self, schema: str) -> bool:
        name = self.literal(self._folded(schema, "schema"))
        query = f"select schema_name from {self._information_schema}.schemata where schema_name = {name}"
        return bool(self.query(query).height)

    def load(self, file: Path, table: Table) -> str:
        relation = self.relation(table)
        name = (
            self.quoted(table.name) if self.adapter.config.quoting.get("identifier") else table.name
        )
        stage = f"@{self.relation(table.named(''))}.%{name}"
        self.execute(f"create or replace transient table {self.sql.definition(table)}")
        with self.plain_errors(), self.handle.cursor() as cursor:
            cursor.execute(
                f"put {self.literal(f'file://{file.as_posix()}')} {stage} auto_compress = false"
            )
        self.execute(f"""
            copy into {relation} from {stage}
            file_format = (type = parquet use_logical_type = true) match_by_column_name = case_insensitive purge = true
        """)
        return relation

    def bytes_scanned(self) -> int | None:
        tag = self.adapter.config.credentials.query_tag
        with suppress(WarehouseError):  # a run's results matter more than its bill
            scanned: int | None = self.query(f"""
                select sum(bytes_scanned) as n_bytes
                from table({self._information_schema}.query_history_by_user(
                    end_time_range_start => to_timestamp_ltz({self._started_at.timestamp():.0f}), result_limit => 10000
                ))
                where query_tag = {self.literal(tag)}
            """).item()
            return scanned
        return None

    def version(self) -> str:
        """The service is upgraded each week, which is no reason to build everything again."""
        return self.dialect

    def full_name(self, table: Table) -> str:
        parts = {"database": table.database, "schema": table.schema, "identifier": table.name}
        return ".".join(self.quoted(self._folded(n, part)) for part, n in parts.items() if n)

    def own_name(self, name: str) -> str:
        return self.quoted(name.upper())

    def own_spelling(self, name: str) -> str:
        return name.lower() if name.lower().upper() == name else name

    def literal(self, text: object) -> str:
        return "'" + re.sub(r"['\\]", r"\\\g<0>", str(text)) + "'"

    def json_of(self, value: str) -> str:
        return f"cast(to_json(to_variant({value})) as text)"

    def local_clock(self, time: str, own_zone: str | None, zone: str) -> str:
        zones = ", ".join(map(self.literal, filter(None, [own_zone, zone])))
        return f"cast(convert_timezone({zones}, {time}) as timestamp_ntz)"

    @property
    def _information_schema(self) -> str:
        return f"{self.quoted(self._folded(str(self.database), 'database'))}.information_schema"

    def _folded(self, name: str, part: str) -> str:
        """As Snowflake takes what dbt writes for that part of a relation's name."""
        if name.startswith('"'):
            return name[1:-1]
        return name if self.adapter.config.quoting.get(part) else name.upper()


def _columns(described: Sequence[Any]) -> list[Column]:
    return [Column(c.name, _type(FIELD_ID_TO_NAME[c.type_code], c.scale)) for c in described]


def _type(reported: str, scale: int | None) -> str:
    """With no length or precision, so that a published column can take whatever comes later."""
    if reported in ("FIXED", "NUMBER"):
        return "double" if scale else "bigint"
    alike = {"REAL": "double", "FLOAT": "double", "TIMESTAMP_LTZ": "timestamp_tz"}
    return alike.get(reported, reported.lower())


def _lists(texts: pl.Series) -> pl.Series:
    """An array of numbers or of texts comes as JSON. Any other JSON stays text."""
    lists = [text and json.loads(_UNDEFINED.sub(lambda m: m[1] or "null", text)) for text in texts]
    if all(isinstance(entries, list | None) for entries in lists):
        kinds = {type(entry) for entries in lists for entry in entries or () if entry is not None}
        for plain, kind in ({int, float}, pl.Float64), ({str}, pl.String):
            if kinds <= plain:
                return pl.Series(texts.name, lists, pl.List(kind), strict=False)
    return texts


WAREHOUSE = Snowflake
