"""A DuckDB file."""

import glob
import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import duckdb
import polars as pl

from liftmart.errors import InputError, WarehouseError
from liftmart.warehouse.base import RowsToKeep, Warehouse
from liftmart.warehouse.changes import Change, Statements
from liftmart.warehouse.tables import Column, Table, literal, quoted

WORKING_DATABASE = "liftmart_working"
_NEW_ROWS = "liftmart_new_rows"
_GIB = 2**30


class DuckDBFile(Warehouse):
    types: ClassVar = {
        "text": "VARCHAR",
        **{name: name.upper() for name in ("bigint", "double", "boolean", "date", "timestamp")},
    }
    dialect = "duckdb"
    reads_files = True

    def __init__(self, connection: duckdb.DuckDBPyConnection, path: Path, schema: str) -> None:
        super().__init__(path.stem, schema)
        self._connection = connection

    def query(self, sql: str) -> pl.DataFrame:
        with _plain_errors():
            return pl.DataFrame(self._connection.sql(sql).pl())

    def execute(self, sql: str) -> None:
        with _plain_errors():
            self._connection.execute(sql)

    def columns(self, table: Table) -> list[Column]:
        found = self.query(f"""
            select column_name, data_type, coalesce(comment, '') from duckdb_columns()
            where {self._is_in(table.schema)} and lower(table_name) = {literal(table.name.lower())}
            order by column_index
        """)
        return [Column(*row) for row in found.rows()]

    def column_types(self, relation: str) -> dict[str, str]:
        with _plain_errors():
            rows = self._connection.sql(f"select * from {relation}")
        return dict(zip(rows.columns, map(str, rows.types), strict=True))

    def store(self, query: str, table: Table, file: Path) -> str:
        """A file leaves the memory to the models. Parquet has no type that holds the widest integers."""
        wide = [
            quoted(c)
            for c, kind in self.column_types(f"({query})").items()
            if kind.endswith("HUGEINT")
        ]
        exact = (
            f"replace ({', '.join(f'{c}::decimal(38, 0) as {c}' for c in wide)})" if wide else ""
        )
        self.execute(f"copy (select * {exact} from ({query})) to {literal(file)} (format parquet)")
        return f"read_parquet({literal(glob.escape(str(file)))}, can_have_nan = true, hive_partitioning = false)"

    def descriptions(self, schema: str) -> dict[str, str | None]:
        found = self.query(f"""
            select table_name, comment from duckdb_tables() where {self._is_in(schema)}
            union all select view_name, null from duckdb_views() where {self._is_in(schema)}
        """)
        return dict(found.rows())

    def version(self) -> str:
        return duckdb.__version__

    @contextmanager
    def transaction(self, vouching: Collection[Table] = ()) -> Iterator[None]:
        self.execute("begin")
        try:
            yield
        except BaseException:
            self.execute("rollback")
            raise
        self.execute("commit")

    def put(self, table: Table, rows: pl.DataFrame | Table | None, kept: RowsToKeep | None) -> None:
        """Views find a table by its name, and there are no grants, so a new table may take an old one's place."""
        old, sql = replace(table, columns=self.columns(table)), Statements(self)
        change = Change(table, rows, kept if old.columns else None, None, old.columns)
        if isinstance(rows, pl.DataFrame):
            self._connection.register(_NEW_ROWS, rows.to_arrow())
            declared = [replace(c, type=self.types[c.type]) for c in table.columns]
            change = replace(change, source=_NEW_ROWS if rows.height else None, columns=declared)
        elif rows:
            change = replace(change, source=self.relation(rows), columns=self.columns(rows))

        if isinstance(rows, Table) and not change.kept:
            self._swap(table, rows)
        elif old.columns != change.columns:
            columns = sql.merged(old.columns, change.columns, change.kept)
            self._remake(old, replace(table, columns=columns), change)
        elif old.columns:
            for statement in sql.rewriting(old, old, change):
                self.execute(statement)

    def clear(self, tables: Iterable[Table]) -> None:
        for table in tables:
            self.drop(table)

    def drop(self, table: Table) -> None:
        views = f"from duckdb_views() where {self._is_in(table.schema)} and view_name = {literal(table.name)}"
        kind = "view" if self.query(f"select count(*) {views}").item() else "table"
        self.execute(f"drop {kind} if exists {self.relation(table)}")

    def make_room(self, has_own_limit: bool) -> None:
        """Working tables stay out of the file. They live in memory, and spill with the rest."""
        self.execute(f"attach ':memory:' as {WORKING_DATABASE}")
        self.limit_memory(has_own_limit)

    def limit_memory(self, has_own_limit: bool) -> None:
        stated = os.environ.get("LIFTMART_MEMORY_LIMIT")
        if has_own_limit and not stated:
            return
        # DuckDB's own limit is 80% of the machine's or the container's, and leaves Python too little.
        try:
            size = f"select parse_formatted_bytes({literal(stated)})"
            total = self.query(size).item() if stated else self.memory_limit() / 0.8
        except WarehouseError:
            raise InputError(f"LIFTMART_MEMORY_LIMIT is {stated!r}. Write it like 4GiB.") from None
        self.execute(f"set memory_limit = '{int(0.7 * max(total - _GIB / 2, total / 4))}B'")

    def memory_limit(self) -> int:
        return int(
            self.query("select parse_formatted_bytes(current_setting('memory_limit'))").item()
        )

    @contextmanager
    def previewing(self, name: str, kept: str) -> Iterator[None]:
        """Shows a published table as it will be. The file is a private copy, so no reader sees it."""
        table, built = self.published[name], self.tables[name]
        last, exists = table.named(f"liftmart_last_{table.name}"), bool(self.columns(table))
        rows = f"from {self.relation(built)}"
        if exists:
            self.execute(f"alter table {self.relation(table)} rename to {quoted(last.name)}")
            rows += f" union all by name from {self.relation(last)} where {kept}"
        self.execute(f"create view {self.relation(table)} as {rows}")
        try:
            yield
        finally:
            self.execute(f"drop view {self.relation(table)}")
            if exists:
                self.execute(f"alter table {self.relation(last)} rename to {quoted(table.name)}")

    def _is_in(self, schema: str) -> str:
        return f"database_name = {literal(self.database)} and schema_name = {literal(schema)}"

    def _remake(self, old: Table, table: Table, change: Change) -> None:
        """With its columns in their new order."""
        sql, merged = Statements(self), table.named(f"liftmart_merged_{table.name}")
        listed = ", ".join(f"{quoted(column.name)} {column.type}" for column in table.columns)
        rows = sql.all_rows(old, table, change) if change.kept else sql.new_rows(table, change)
        self.drop(merged)
        creating = [*sql.making_schema(merged), f"create table {self.relation(merged)} ({listed})"]
        filling = [sql.inserting(merged, rows)] if rows else []
        self.execute("; ".join(creating + sql.describing(merged, merged.columns) + filling))
        self._swap(table, merged)

    def _swap(self, table: Table, built: Table) -> None:
        self.drop(table)
        self.execute(f"alter table {self.relation(built)} rename to {quoted(table.name)}")


@contextmanager
def peek(path: Path, schema: str) -> Iterator[DuckDBFile]:
    """Sees the file at `path`, if there is one, and cannot change it."""
    # Connecting to the path would join any connection that this process has to an earlier file there.
    with duckdb.connect() as connection:
        if path.exists():
            try:
                connection.execute(f"attach {literal(path)} as {quoted(path.stem)} (read_only)")
            except duckdb.Error as error:
                raise WarehouseError(f"{path} can't be opened: {error}") from error
            connection.execute(f"use {quoted(path.stem)}")
        yield DuckDBFile(connection, path, schema)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except duckdb.Error as error:
        raise WarehouseError(f"The warehouse failed: {error}") from error
