"""Reads and writes of small tables, and SQL quoting."""

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

from liftmart.errors import WarehouseError

Row = dict[str, Any]

_POLARS_TYPES = {
    "text": pl.String(),
    "bigint": pl.Int64(),
    "double": pl.Float64(),
    "boolean": pl.Boolean(),
    "date": pl.Date(),
    "timestamp": pl.Datetime("us"),
}


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"


@dataclass(frozen=True)
class Column:
    name: str
    type: str
    description: str


@dataclass(frozen=True)
class Table:
    """A relation as dbt declares it."""

    relation: str
    description: str
    columns: list[Column]


@dataclass(frozen=True)
class Warehouse:
    """A DuckDB file, opened for each call since dbt needs it too. Inside `connect`, calls share one."""

    path: Path
    tables: Mapping[str, Table]

    def read(self, name: str) -> pl.DataFrame:
        return self.query(f"select * from {self.tables[name].relation}")

    def query(self, sql: str) -> pl.DataFrame:
        with self.connect() as connection:
            return pl.DataFrame(connection.sql(sql).pl())

    def drop(self, names: Iterable[str]) -> None:
        with self.connect() as connection:
            for name in names:
                connection.execute(f"drop table if exists {self.tables[name].relation}")

    def frame(self, name: str, rows: Iterable[Row]) -> pl.DataFrame:
        """The rows under a table's declared columns. Whatever is undefined becomes NULL."""
        schema = {column.name: _POLARS_TYPES[column.type] for column in self.tables[name].columns}
        cells = [[_defined(row[column]) for column in schema] for row in rows]
        return pl.DataFrame(cells, schema, orient="row")

    def write(self, name: str, rows: Iterable[Row]) -> None:
        table, frame = self.tables[name], self.frame(name, rows)
        with self.connect() as connection:
            connection.execute(f"create schema if not exists {table.relation.rpartition('.')[0]}")
            connection.register("new_rows", frame)
            replace_table(connection, table, "from new_rows", {})

    @contextmanager
    def connect(self) -> Iterator[duckdb.DuckDBPyConnection]:
        try:
            with duckdb.connect(self.path) as connection:
                yield connection
        except duckdb.Error as error:
            raise WarehouseError(f"The warehouse failed: {error}") from error


def replace_table(
    connection: duckdb.DuckDBPyConnection,
    table: Table,
    query: str,
    comments: Mapping[str, str | None],
) -> None:
    """`comments` are for columns that the table does not declare. One commit spares many syncs."""
    comments = {**comments, **{column.name: column.description for column in table.columns}}
    connection.execute(f"begin; create or replace table {table.relation} as {query}")
    statements = [f"comment on table {table.relation} is {literal(table.description)}"] + [
        f"comment on column {table.relation}.{quoted(name)} is {literal(comments.get(name) or '')}"
        for name in connection.sql(f"from {table.relation}").columns
    ]
    connection.execute("; ".join([*statements, "commit"]))


@contextmanager
def peek(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """A scratch connection that sees the file at `path`, if there is one, and cannot change it."""
    with duckdb.connect() as connection:
        if path.exists():
            try:
                connection.execute(f"attach {literal(path)} as {quoted(path.stem)} (read_only)")
            except duckdb.Error as error:
                raise WarehouseError(f"{path} can't be opened: {error}") from error
            connection.execute(f"use {quoted(path.stem)}")
        yield connection


def _defined(value: object) -> object:
    return None if isinstance(value, float) and not math.isfinite(value) else value
