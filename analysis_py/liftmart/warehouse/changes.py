"""The statements that publish. A table keeps its identity, and so its grants and views."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import polars as pl

from liftmart.warehouse.base import RowsToKeep, Warehouse
from liftmart.warehouse.tables import POLARS_TYPES, Column, Table

_NUMERIC = re.compile(r"int|double|float|real|decimal|numeric", re.IGNORECASE)


@dataclass(frozen=True)
class Change:
    table: Table
    rows: pl.DataFrame | Table | None
    kept: RowsToKeep | None
    source: str | None = None  # a relation with the new rows, if there are any
    columns: list[Column] = field(default_factory=list)  # theirs


@dataclass
class Plan:
    """Most warehouses can change rows in a transaction, but not a table's columns."""

    is_atomic: bool  # whether every table that readers already know changes at once
    before: list[str] = field(default_factory=list)
    within: list[str] = field(default_factory=list)
    after: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)  # as they will then be


class Statements:
    """Each method but `plan` returns SQL. A `table` has the columns that it is to have."""

    has_transactions: ClassVar[bool] = True

    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.relation, self.name = warehouse.relation, warehouse.own_name
        self.literal = warehouse.literal

    def plan(self, changes: Sequence[tuple[Change, Table | None]]) -> Plan:
        """Each change comes with its table as it is now, if there is one."""
        plan = Plan(self.has_transactions)
        for change, old in changes:
            change = change if old else replace(change, kept=None)
            had = {column.name.lower(): column for column in (old.columns if old else [])}
            columns = self.merged(list(had.values()), change.columns, change.kept)
            table = replace(change.table, columns=columns)
            if not old:
                # Last, so that no new table can stand for rows that are not yet in place.
                plan.after += self.creating(table, self.new_rows(table, change))
            elif self.must_replace(old, table):
                plan.is_atomic = False
                plan.before += self.replacing(old, table, self.all_rows(old, table, change))
            else:
                added = [column for column in columns if column.name.lower() not in had]
                wanted = {column.name.lower() for column in columns}
                dropped = [column for name, column in had.items() if name not in wanted]
                reworded = [
                    column
                    for column in columns
                    if had.get(column.name.lower(), column).description != column.description
                ]
                plan.before += self.adding(table, added) if added else []
                plan.within += self.rewriting(old, table, change)
                plan.after += self.removing(table, dropped) if dropped else []
                if reworded or old.description != table.description:
                    plan.after += self.describing(table, reworded)
            plan.tables.append(table)
        return plan

    def merged(self, old: list[Column], new: list[Column], kept: RowsToKeep | None) -> list[Column]:
        """The columns that hold both the rows that stay and the new ones."""
        if not kept or not kept.with_own_columns:
            return new
        earlier = {column.name.lower(): column for column in old}
        columns = []
        for column in new:
            was = earlier.pop(column.name.lower(), column).type
            is_numeric = _NUMERIC.search(was) and _NUMERIC.search(column.type)
            wider = self.warehouse.types["double" if is_numeric else "text"]
            columns.append(column if was == column.type else replace(column, type=wider))
        return columns + list(earlier.values())

    def must_replace(self, old: Table, table: Table) -> bool:
        """Whether a column changes its type, or the letter case of its name."""
        had = {column.name.lower(): column for column in old.columns}
        pairs = ((had.get(column.name.lower(), column), column) for column in table.columns)
        return any((a.type, self.name(a.name)) != (b.type, self.name(b.name)) for a, b in pairs)

    def new_rows(self, table: Table, change: Change) -> str | None:
        if not change.source:
            return None
        return f"select {self._cells(table, change.columns, None)} from {change.source} as new_rows"

    def all_rows(self, old: Table, table: Table, change: Change) -> str:
        """Those that stay, and the new ones."""
        kept = change.kept or RowsToKeep("false")
        cells = self._cells(table, old.columns if change.kept else [], kept.stale)
        staying = f"select {cells} from {self.relation(old)} where {kept.rows}"
        return "\nunion all\n".join(filter(None, [staying, self.new_rows(table, change)]))

    def rewriting(self, old: Table, table: Table, change: Change) -> list[str]:
        relation, kept, statements = self.relation(table), change.kept, []
        if not kept or kept.rows == "false":
            statements += self.emptying(table)
        elif kept.rows != "true":
            statements.append(f"delete from {relation} where not ({kept.rows})")
        if kept and kept.stale:
            statements.append(f"update {relation} set is_stale = true where {kept.stale}")
        if rows := self.new_rows(table, change):
            statements.append(self.inserting(table, rows))
        return statements

    def emptying(self, table: Table) -> list[str]:
        return [f"delete from {self.relation(table)} where true"]

    def inserting(self, table: Table, rows: str) -> str:
        names = ", ".join(self.name(column.name) for column in table.columns)
        return f"insert into {self.relation(table)} ({names}) {rows}"

    def creating(self, table: Table, rows: str | None) -> list[str]:
        return [f"create table {self.definition(table)}{f' as {rows}' if rows else ''}"]

    def replacing(self, old: Table, table: Table, rows: str) -> list[str]:
        """`rows` read the table itself."""
        return [f"create or replace table {self.definition(table)} as {rows}"]

    def storing(self, table: Table, rows: str) -> list[str]:
        """For a working table."""
        return [f"create or replace table {self.relation(table)} as {rows}"]

    def adding(self, table: Table, columns: list[Column]) -> list[str]:
        listed = ", ".join(f"add column {self.column(column)}" for column in columns)
        return [f"alter table {self.relation(table)} {listed}"]

    def removing(self, table: Table, columns: list[Column]) -> list[str]:
        listed = ", ".join(f"drop column {self.name(column.name)}" for column in columns)
        return [f"alter table {self.relation(table)} {listed}"]

    def describing(self, table: Table, columns: list[Column]) -> list[str]:
        """The table itself, and these of its columns."""
        relation = self.relation(table)
        return [f"comment on table {relation} is {self.literal(table.description)}"] + [
            f"comment on column {relation}.{self.name(c.name)} is {self.literal(c.description)}"
            for c in columns
        ]

    def dropping(self, table: Table) -> str:
        return f"drop {'view' if table.is_view else 'table'} if exists {self.relation(table)}"

    def making_schema(self, table: Table) -> list[str]:
        return [f"create schema if not exists {self.relation(table.named(''))}"]

    def dropping_schema(self, schema: str) -> str:
        return f"drop schema if exists {self.relation(Table(self.warehouse.database, schema, ''))}"

    def definition(self, table: Table) -> str:
        """What follows `create table`."""
        listed = ", ".join(map(self.column, table.columns))
        return f"{self.relation(table)} ({listed}) comment = {self.literal(table.description)}"

    def column(self, column: Column) -> str:
        return f"{self.name(column.name)} {column.type} comment {self.literal(column.description)}"

    def values(self, frame: pl.DataFrame) -> str:
        """A relation with a few rows of the declared types."""
        kinds = {dtype: self.warehouse.types[name] for name, dtype in POLARS_TYPES.items()}
        selects = (
            ", ".join(
                f"cast({'null' if cell is None else self.literal(cell)} as {kinds[dtype]}) as {self.name(name)}"
                for cell, (name, dtype) in zip(row, frame.schema.items(), strict=True)
            )
            for row in frame.cast(pl.String).iter_rows()
        )
        return f"(select {' union all select '.join(selects)})"

    def _cells(self, table: Table, own: list[Column], stale: str | None) -> str:
        """The table's columns, from a relation that has its `own`."""
        had, cells = {column.name.lower(): column for column in own}, []
        for column in table.columns:
            name, was = self.name(column.name), had.get(column.name.lower())
            value = self.name(was.name) if was else "null"
            if not was or was.type != column.type:
                value = f"cast({value} as {column.type})"
            if stale and column.name == "is_stale":
                value = f"({value} or {stale})"
            cells.append(value if value == name else f"{value} as {name}")
        return ", ".join(cells)
