"""Spark's dialect of SQL, as both a Spark session and Databricks speak it."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import duckdb
import polars as pl

from liftmart.errors import WarehouseError
from liftmart.warehouse.base import RowsToKeep
from liftmart.warehouse.changes import Change, Statements
from liftmart.warehouse.packing import PART
from liftmart.warehouse.server import Server
from liftmart.warehouse.tables import Column, Table, parquet_rows

READY = "liftmart_ready_"  # begins the name of a table with all the rows that another is to have
_COMMENT = re.compile(r"^Comment: (.*?)\n[A-Z][\w ]+: ", re.MULTILINE | re.DOTALL)
_NO_SCHEMA = re.compile(r"SCHEMA_NOT_FOUND|NoSuchDatabaseException")
_LITERAL = 1_000_000  # characters of rows in one piece of text


class SparkStatements(Statements):
    has_transactions = False
    warehouse: "SparkSql"
    properties: ClassVar[str] = ""  # of each table that it makes

    def vouches(self, table: Table) -> bool:
        """Such a table is emptied first, and filled last."""
        return self.relation(table) in map(self.relation, self.warehouse.vouching)

    def retracting(self, changes: Sequence[tuple[Change, Table | None]]) -> list[str]:
        """Empties those of them that are to be filled again."""
        return [s for _, old in changes if old and self.vouches(old) for s in self.emptying(old)]

    def creating(self, table: Table, rows: str | None) -> list[str]:
        """A table that is made from a query can't be given its columns' descriptions."""
        filling = [self.inserting(table, rows)] if rows else []
        return [f"create table {self.definition(table)}", *filling]

    def overwriting(self, table: Table, rows: str) -> str:
        return self.inserting(table, rows).replace("insert into", "insert overwrite", 1)

    def emptying(self, table: Table) -> list[str]:
        return [f"truncate table {self.relation(table)}"]

    def adding(self, table: Table, columns: list[Column]) -> list[str]:
        listed = ", ".join(map(self.column, columns))
        return [f"alter table {self.relation(table)} add columns ({listed})"]

    def describing(self, table: Table, columns: list[Column]) -> list[str]:
        relation = self.relation(table)
        return [f"comment on table {relation} is {self.literal(table.description)}"] + [
            f"alter table {relation} alter column {self.name(c.name)} comment {self.literal(c.description)}"
            for c in columns
        ]

    def definition(self, table: Table) -> str:
        listed, about = ", ".join(map(self.column, table.columns)), self.literal(table.description)
        return f"{self.relation(table)} ({listed}) {self.properties} comment {about}"


class SparkSql(Server):
    types: ClassVar = {
        **{name: name for name in ("bigint", "double", "boolean", "date")},
        "text": "string",
        "timestamp": "timestamp_ntz",
    }
    instant_type = "timestamp_ltz"
    wide_type = "decimal(38,0)"
    longest_query = 15_000_000  # Databricks takes 16 MiB

    def __init__(self, adapter: Any, database: str | None, schema: str) -> None:
        super().__init__(adapter, database, schema)
        self.vouching: list[Table] = []  # in the current transaction

    def describe(self, sql: str) -> list[Column]:
        """Drivers report both kinds of timestamp alike, so the warehouse itself is asked."""
        found = self.query(f"describe query {sql}").rows()
        return [Column(name, self.own_type(kind), about or "") for name, kind, about in found]

    def own_type(self, reported: str) -> str:
        return self.instant_type if reported == "timestamp" else reported

    def read_catalog(self, schema: str) -> dict[str, Table]:
        """Without their columns, since a table of the user's may be unreadable. `columns` adds them."""
        name = self.relation(Table(self.database, schema, ""))
        try:
            found = self.query(f"show table extended in {name} like '*'")
        except WarehouseError as error:
            if _NO_SCHEMA.search(str(error)):
                return {}
            raise
        tables = {}
        for _, name, is_temporary, about in found.rows():
            is_view, comment = "\nType: VIEW\n" in about, _COMMENT.search(about)
            description = comment[1] if comment and not is_view else ""
            if not is_temporary:
                tables[name] = Table(self.database, schema, name, description, is_view=is_view)
        return tables

    def columns(self, table: Table) -> list[Column]:
        catalog = self.catalog(table.schema)
        if table.name in catalog and not catalog[table.name].columns:
            own = {t.name for t in self.published.values() if t.schema == table.schema}
            asked = [t for t in catalog.values() if t.name in own and not (t.columns or t.is_view)]
            asked += [] if catalog[table.name] in asked else [catalog[table.name]]
            described = self.describe_all([self.relation(t) for t in asked])
            for found, columns in zip(asked, described, strict=True):
                catalog[found.name] = replace(found, columns=columns)
        return super().columns(table)

    def has_schema(self, schema: str) -> bool:
        catalog = f"in {self.quoted(self.database)}" if self.database else ""
        found = self.query(f"show schemas {catalog} like {self.literal(schema.lower())}")
        return bool(found.height)

    def clear_leftovers(self, tables: Iterable[Table]) -> None:
        self.clear([t for t in tables if not t.is_inline and t.name in self.catalog(t.schema)])

    def load(self, file: Path, table: Table) -> str:
        """The rows travel inside statements, which needs no storage that both sides can reach."""
        nothing = ", ".join(f"cast(null as {c.type}) as {c.name}" for c in table.columns)
        batch, length, is_first = [f"select {nothing} where false"], len(nothing), True

        def send() -> None:
            rows = "\nunion all\n".join(batch)
            self.run(
                self.sql.storing(table, rows) if is_first else [self.sql.inserting(table, rows)]
            )

        for select in self._selects_of(file, table.columns):
            if length + len(select) > 0.95 * self.longest_query:
                send()
                batch, length, is_first = [], 0, False
            batch.append(select)
            length += len(select)
        send()
        return self.relation(table)

    def _selects_of(self, file: Path, columns: Sequence[Column]) -> Iterator[str]:
        """The rows are JSON in a literal, which Spark parses far faster than a list of values."""
        with duckdb.connect() as reader:
            source = parquet_rows([file], ", hive_partitioning = false")
            counting = f"select {PART}, count(columns(*)) from {source} group by all order by 1"
            for part, *counts in reader.sql(counting).fetchall():
                filled = [column.name for column, n in zip(columns, counts, strict=True) if n]
                values = {name: f"cells[{place}]" for place, name in enumerate(filled)}
                cells = ", ".join(
                    f"cast({values.get(c.name, 'null')} as {c.type}) as {c.name}" for c in columns
                )
                texts = ", ".join(f"{name}::varchar" for name in filled)
                rows = reader.execute(f"select {texts} from {source} where {PART} = {part}")
                for text in _as_json(iter(rows.fetchone, None)):
                    parsed = f"from_json({self.literal(text)}, 'array<array<string>>', map('mode', 'FAILFAST'))"
                    yield f"select {cells} from explode({parsed}) as loaded (cells)"

    @contextmanager
    def transaction(self, vouching: Collection[Table] = ()) -> Iterator[None]:
        """The plan empties those tables itself, once it has copied the rows of theirs that stay."""
        self.vouching = list(vouching)
        with super().transaction():
            yield

    def put(self, table: Table, rows: pl.DataFrame | Table | None, kept: RowsToKeep | None) -> None:
        self.columns(table)  # the plan needs them
        super().put(table, rows, kept)

    def publish(self, before: list[str], within: list[str], after: list[str]) -> None:
        try:
            self.run(before + within + after)
        except BaseException:
            self.forget_everything()  # some tables may have changed
            raise

    def forget_everything(self) -> None:
        for known in self._catalogs, self._shapes, self._fetched:
            known.clear()
        for table in self.published.values():
            self._forget(table)

    def quoted(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def literal(self, text: object) -> str:
        # Spark would put a variable's value in place of ${name}, even inside quotes.
        escaped = str(text).replace("\\", "\\\\").replace("'", "\\'")
        return "'" + escaped.replace("${", "$\\u007b") + "'"

    def local_clock(self, time: str, own_zone: str | None, zone: str) -> str:
        if not own_zone:
            time = f"timestamp_ntz '1970-01-01' + interval '0.000001' second * unix_micros({time})"
        return f"convert_timezone({self.literal(own_zone or 'UTC')}, {self.literal(zone)}, {time})"


def _as_json(rows: Iterable[Sequence[str | None]]) -> Iterator[str]:
    """In ASCII, so that each character is a byte."""
    encode, texts, length = json.JSONEncoder(separators=(",", ":")).encode, [], 0
    for row in rows:
        texts.append(encode(row))
        length += len(texts[-1])
        if length > _LITERAL:
            yield f"[{','.join(texts)}]"
            texts, length = [], 0
    if texts:
        yield f"[{','.join(texts)}]"
