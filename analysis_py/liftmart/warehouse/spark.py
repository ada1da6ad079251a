"""A Spark session, in this process or behind Spark Connect.

A Parquet table loses its rows as soon as Spark starts to overwrite it. So all the rows that each
table is to have are first written beside it, and an empty table then marks them as complete. If a
run is killed after that, the next one puts the rest in place before it does anything else.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import Any

import duckdb
import polars as pl
from pyspark.sql import SparkSession, is_remote

from liftmart.errors import WarehouseError
from liftmart.warehouse.base import RowsToKeep
from liftmart.warehouse.changes import Change, Plan
from liftmart.warehouse.spark_sql import READY, SparkSql, SparkStatements
from liftmart.warehouse.tables import Column, Table, parquet_rows, partitions_of

_ALL_READY = "liftmart_publishing"


class _Statements(SparkStatements):
    warehouse: "Spark"

    def plan(self, changes: Sequence[tuple[Change, Table | None]]) -> Plan:
        plan, moves = Plan(is_atomic=False), []
        for change, old in changes:
            change = change if old else replace(change, kept=None)
            columns = self.merged(old.columns if old else [], change.columns, change.kept)
            table = filled = replace(change.table, columns=columns)
            is_in_place = old and self._stays(old, table)
            if old and is_in_place:  # a column that has gone stays, and is empty
                table = replace(table, columns=columns + _beyond(old, table))
            plan.tables.append(table)
            rows = self.new_rows(filled, change)
            if old and is_in_place and change.kept == RowsToKeep("true"):
                plan.after += self._reshaping(old, table)
                plan.after += [self.inserting(filled, rows)] if rows else []
            else:
                rows = self.all_rows(old, filled, change) if old and change.kept else rows
                plan.before += self.creating(table.named(READY + table.name), None)
                if rows:
                    plan.before.append(self.inserting(filled.named(READY + table.name), rows))
                moves.append((self.vouches(table), self.moving(old, table)))
        if moves:
            mark = self.warehouse.mart(_ALL_READY)
            plan.within.append(f"create table {self.relation(mark)} (one int)")
            plan.within += self.retracting(changes)
            plan.within += [s for _, own in sorted(moves, key=itemgetter(0)) for s in own]
            plan.within.append(self.dropping(mark))
        return plan

    def moving(self, old: Table | None, table: Table) -> list[str]:
        """Puts the rows that are ready in place."""
        ready = table.named(READY + table.name)
        if old and self._stays(old, table):
            names = ", ".join(self.name(column.name) for column in table.columns)
            filling = self.overwriting(table, f"select {names} from {self.relation(ready)}")
            return [*self._reshaping(old, table), filling, self.dropping(ready)]
        renaming = f"alter table {self.relation(ready)} rename to {self.relation(table)}"
        return [self.dropping(old), renaming] if old else [renaming]

    def storing(self, table: Table, rows: str) -> list[str]:
        creating = f"create table {self.relation(table)} as {rows}"
        return [self.dropping(table), *self.sweeping(table), creating]

    def sweeping(self, table: Table) -> list[str]:
        """A killed run may have left files but no table, and Spark would then refuse to make that table."""
        if not (folder := self.warehouse.folders_to_sweep.get(table.schema)):
            return []
        broom = table.named(f"liftmart_sweeping_{table.name}")
        return [
            f"create table if not exists {self.relation(broom)} (one int)",
            f"alter table {self.relation(broom)} set location {self.literal(f'{folder}/{table.name}')}",
            self.dropping(broom),
        ]

    def _stays(self, old: Table, table: Table) -> bool:
        """A Parquet table can gain a column, but can't change or lose one. Only runs read their state."""
        return table.schema == self.warehouse.schema and not self.must_replace(old, table)

    def _reshaping(self, old: Table, table: Table) -> list[str]:
        said = {column.name: column.description for column in old.columns}
        reworded = [c for c in table.columns if said.get(c.name, c.description) != c.description]
        statements = self.adding(table, added) if (added := _beyond(table, old)) else []
        if reworded or old.description != table.description:
            statements += self.describing(table, reworded)
        return statements


class Spark(SparkSql):
    dialect = "spark"
    statements = _Statements
    sql: _Statements

    def __init__(self, adapter: Any, database: str | None, schema: str) -> None:
        """dbt's connections are to this same session, but return no Arrow."""
        super().__init__(adapter, None, schema)
        settings = adapter.config.credentials.server_side_parameters
        self.is_remote = is_remote() or "SPARK_REMOTE" in os.environ or "spark.remote" in settings
        # Hive's metastore warns with a stack trace for each table that has a plain timestamp.
        quiet = {} if self.is_remote else {"spark.log.level": "ERROR"}
        with self.plain_errors():
            builder = SparkSession.builder.enableHiveSupport().config(map=quiet | settings)
            self._session = builder.getOrCreate()
        self._is_unfinished = False
        self.folders_to_sweep: dict[str, str] = {}  # by schema

    def query(self, sql: str) -> pl.DataFrame:
        with self.plain_errors():
            return pl.DataFrame(self._session.sql(sql).toArrow())

    def execute(self, sql: str) -> None:
        with self.plain_errors():
            self._session.sql(sql)

    def send_script(self, statements: Sequence[str]) -> None:
        for statement in statements:
            self.execute(statement)

    def version(self) -> str:
        return str(self._session.version)

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        """After its first line, a message has the query's plan and Java's stack."""
        try:
            yield
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise WarehouseError(f"The warehouse failed: {cause[:2000]}") from error

    @contextmanager
    def turn(self, seconds: float, note: Path) -> Iterator[None]:
        may_follow_a_kill = any(n.startswith("liftmart_turn_") for n in self.catalog(self.schema))
        with super().turn(seconds, note):
            for schema in filter(self.has_schema, self._own_schemas if may_follow_a_kill else ()):
                about = self.query(f"describe schema {self.quoted(schema)}")
                self.folders_to_sweep[schema] = dict(about.rows())["Location"]
            self._finish_publishing()
            yield

    def clear_leftovers(self, tables: Iterable[Table]) -> None:
        stored = [table for table in tables if not table.is_inline]
        super().clear_leftovers(stored)
        self.run([statement for table in stored for statement in self.sql.sweeping(table)])

    @property
    def _own_schemas(self) -> tuple[str, str]:
        return self.schema, f"{self.schema}_liftmart"

    @contextmanager
    def transaction(self, vouching: Collection[Table] = ()) -> Iterator[None]:
        if self._is_unfinished:
            self._finish_publishing()
        with super().transaction(vouching):
            yield

    def publish(self, before: list[str], within: list[str], after: list[str]) -> None:
        self._is_unfinished = True
        super().publish(before, within, after)
        self._is_unfinished = False

    def _finish_publishing(self) -> None:
        """Puts in place what an earlier attempt had all ready. Otherwise it drops what that wrote."""
        if self._lease:
            self._lease.must_be_held()
        are_complete = _ALL_READY in self.catalog(self.schema)
        for schema in self._own_schemas:
            for ready in [t for t in self.catalog(schema).values() if t.name.startswith(READY)]:
                if not are_complete:
                    self.clear([ready])
                    continue
                table = replace(ready, columns=self.columns(ready))
                table = table.named(ready.name.removeprefix(READY))
                old = self.catalog(schema)[table.name] if self.columns(table) else None
                self.run(self.sql.moving(old, table))
        if are_complete:
            self.clear([self.mart(_ALL_READY)])
            self.forget_everything()
        self._is_unfinished = False

    def expose(self, files: Sequence[list[Path]], table: Table) -> list[str]:
        """Unless the session is remote, executors read the files in place, at the same paths."""
        if self.is_remote:
            return super().expose(files, table)
        # Otherwise a column that only some files have would be missed.
        self.execute("set spark.sql.parquet.mergeSchema = true")
        return [self._in_place(own) for own in files]

    def _in_place(self, files: list[Path]) -> str:
        paths = [re.sub(r"[\\*?\[\]{},]", r"\\\g<0>", str(file)[1:]) for file in files]
        pattern = "file:/" + (paths[0] if len(paths) == 1 else "{" + ",".join(paths) + "}")
        rows = f"parquet.{self.quoted(pattern)}"
        partitions = self._partitions(files)
        own = [self.quoted(name) for name in self.column_names(rows) if name not in partitions]
        cells = [*own, *(f"{sql} as {self.quoted(name)}" for name, sql in partitions.items())]
        return f"(select {', '.join(cells)} from {rows})"

    def _partitions(self, files: list[Path]) -> dict[str, str]:
        """SQL for the Hive partitions, as DuckDB types them. Spark finds none in a list of files."""
        if not (keys := partitions_of(files[0])):
            return {}
        with duckdb.connect() as reader:
            rows = reader.sql(f"from {parquet_rows(files)}")
            kinds = dict(zip(rows.columns, map(str, rows.types), strict=True))
        path = "url_decode(replace(_metadata.file_path, '+', '%2B'))"
        found = {}
        for key in (key for key in keys if key in kinds):
            folder = self.literal(f".*/{re.escape(key)}=([^/]*)/")
            text = f"url_decode(replace(regexp_extract({path}, {folder}), '+', '%2B'))"
            known = (
                f"case when {text} not in ('NULL', '__HIVE_DEFAULT_PARTITION__') then {text} end"
            )
            found[key] = f"try_cast({known} as {self.types.get(kinds[key].lower(), 'string')})"
        return found


def _beyond(table: Table, other: Table) -> list[Column]:
    """Its columns that the other lacks."""
    names = {column.name.lower() for column in other.columns}
    return [column for column in table.columns if column.name.lower() not in names]


WAREHOUSE = Spark
