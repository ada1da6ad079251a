"""Databricks, where each Delta table changes at once, but no two change together."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from liftmart.errors import WarehouseError
from liftmart.warehouse.base import RowsToKeep
from liftmart.warehouse.changes import Change, Plan
from liftmart.warehouse.spark_sql import READY, SparkSql, SparkStatements
from liftmart.warehouse.tables import Column, Table, tables_of

_LEAST_RUNTIME = 16, 3  # the first with `begin ... end`


class _Statements(SparkStatements):
    # The first lets a column be dropped, or have a space in its name. The second lets a plain timestamp be added.
    properties = (
        "tblproperties ('delta.columnMapping.mode' = 'name', "
        "'delta.feature.timestampNtz' = 'supported')"
    )

    def plan(self, changes: Sequence[tuple[Change, Table | None]]) -> Plan:
        """One table after another. Those that vouch for the rest are emptied first, and filled last."""
        plan = Plan(is_atomic=False)
        for change, old in changes:
            if old and change.kept and self.vouches(change.table):
                columns = self.merged(old.columns, change.columns, change.kept)
                ready = replace(change.table, name=READY + old.name, columns=columns)
                plan.before += self.storing(ready, self.all_rows(old, ready, change))
                change = replace(change, source=self.relation(ready), columns=columns, kept=None)
                tidying = [self.dropping(ready)]
            else:
                tidying = []
            own = super().plan([(change, old)])
            statements = plan.after if self.vouches(change.table) else plan.within
            statements += own.before + own.within + own.after + tidying
            plan.tables += own.tables
        plan.before += self.retracting(changes)
        return plan

    def must_replace(self, old: Table, table: Table) -> bool:
        """A later run reads the state's columns by their positions."""
        is_state = table.schema != self.warehouse.schema
        have_moved = [c.name for c in old.columns] != [c.name for c in table.columns]
        return (is_state and have_moved) or super().must_replace(old, table)

    def rewriting(self, old: Table, table: Table, change: Change) -> list[str]:
        """In one statement, since a reader would see what lay between two."""
        rows = self.new_rows(table, change)
        if change.kept == RowsToKeep("true"):
            return [self.inserting(table, rows)] if rows else []
        rows = self.all_rows(old, table, change) if change.kept else rows
        return [self.overwriting(table, rows)] if rows else self.emptying(table)

    def replacing(self, old: Table, table: Table, rows: str) -> list[str]:
        return [*self.storing(table, rows), *self.describing(table, table.columns)]

    def storing(self, table: Table, rows: str) -> list[str]:
        return [f"create or replace table {self.relation(table)} {self.properties} as {rows}"]

    def adding(self, table: Table, columns: list[Column]) -> list[str]:
        return [self._enabling(table), *super().adding(table, columns)]

    def removing(self, table: Table, columns: list[Column]) -> list[str]:
        names = ", ".join(self.name(column.name) for column in columns)
        return [self._enabling(table), f"alter table {self.relation(table)} drop columns ({names})"]

    def _enabling(self, table: Table) -> str:
        """Plain dbt may have made the table."""
        return f"alter table {self.relation(table)} set {self.properties}"


class Databricks(SparkSql):
    dialect = "databricks"
    statements = _Statements

    def __init__(self, adapter: Any, database: str | None, schema: str) -> None:
        super().__init__(adapter, database, schema)
        with self.plain_errors():
            if self.handle.dbr_version < _LEAST_RUNTIME:
                raise WarehouseError(
                    "liftmart needs a SQL warehouse, or a cluster with Databricks Runtime "
                    f"{'.'.join(map(str, _LEAST_RUNTIME))} or later."
                )

    def query(self, sql: str) -> pl.DataFrame:
        """With no parameters, the driver leaves alone whatever looks like a marker for one."""
        with self.plain_errors(), self.handle.execute(sql) as cursor:
            return pl.DataFrame(cursor._cursor.fetchall_arrow())  # dbt's wrapper returns no Arrow

    def execute(self, sql: str) -> None:
        with self.plain_errors():
            self.handle.execute(sql).close()

    def send_script(self, statements: Sequence[str]) -> None:
        script = "".join(f"{statement}\n;\n" for statement in statements)
        self.execute(f"begin\n{script}end" if statements[1:] else statements[0])

    def read_catalog(self, schema: str) -> dict[str, Table]:
        if str(self.database).lower() == "hive_metastore":  # which has no information_schema
            return super().read_catalog(schema)
        views = f"{self.quoted(str(self.database))}.information_schema"
        name = self.literal(schema.lower())
        found = self.query(f"""
            select tables.table_name, table_type like '%VIEW' as is_view, tables.comment as about,
                column_name, full_data_type, columns.comment
            from {views}.tables as tables
            inner join {views}.columns as columns on tables.table_name = columns.table_name
            where tables.table_schema = {name} and columns.table_schema = {name}
            order by tables.table_name, ordinal_position
        """)
        rows = ((*first, self.own_type(kind), about) for *first, kind, about in found.rows())
        return tables_of(self.database, schema, rows)

    def version(self) -> str:
        """A SQL warehouse is upgraded often, which is no reason to build everything again."""
        return self.dialect


WAREHOUSE = Databricks
