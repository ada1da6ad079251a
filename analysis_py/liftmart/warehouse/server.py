"""A warehouse that is reached through its dbt adapter, where each request may cost a second.

A new one subclasses `Server`, and `Statements` where its SQL differs.
"""

import re
import tempfile
from abc import abstractmethod
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import polars as pl

from liftmart.errors import WarehouseError
from liftmart.warehouse.base import RowsToKeep, Warehouse
from liftmart.warehouse.changes import Change, Statements
from liftmart.warehouse.packing import PART, pack
from liftmart.warehouse.tables import Column, Table
from liftmart.warehouse.turns import Lease
from liftmart.warehouse.uploads import Upload, write_packed

_NEW_ROWS = "liftmart_new_rows"
_WRITTEN_OUT = 4000  # bytes of new rows, above which they are loaded, and not written as SQL
_TEXT = re.compile(r"(text|string|(var)?char\w*( varying)?)([(]\d+[)])?", re.IGNORECASE)
_IN_A_DIALECT = re.compile(r'[\\`"]')  # otherwise SQL is quoted as Polars reads it


class Server(Warehouse):
    statements: ClassVar[type[Statements]] = Statements
    longest_query: ClassVar[int] = 900_000  # in characters
    wide_type: ClassVar[str] = "decimal(38, 0)"  # for integers that overflow a bigint

    def __init__(self, adapter: Any, database: str | None, schema: str) -> None:
        super().__init__(database, schema)
        self.adapter = adapter  # whose connection for this thread is open
        self.sql = self.statements(self)
        self._catalogs: dict[str, dict[str, Table]] = {}
        self._shapes: dict[str, list[Column]] = {}  # of liftmart's own relations
        self._fetched: dict[str, dict[str, pl.DataFrame]] = {}  # by relation and condition
        self._changes: list[Change] | None = None
        self._lease: Lease | None = None
        self._schemas: set[str] = set()  # that are known to be there

    # What each warehouse has to say. `query`, `execute` and `version` are among them.

    @abstractmethod
    def describe(self, sql: str) -> list[Column]:
        """A query's columns, whose names may repeat, with types that a cast accepts. It reads no rows."""

    @abstractmethod
    def read_catalog(self, schema: str) -> dict[str, Table]:
        """Its tables and views, by name, with types spelt as `describe` and `types` spell them."""

    @abstractmethod
    def has_schema(self, schema: str) -> bool: ...

    @abstractmethod
    def load(self, file: Path, table: Table) -> str:
        """Replaces a table by a Parquet file that has its columns, and returns the relation."""

    def send_script(self, statements: Sequence[str]) -> None:
        """In one request, if the warehouse takes several statements at once."""
        self.execute(";\n".join(statements))

    def describe_all(self, relations: Sequence[str]) -> list[list[Column]]:
        """Side by side in one query, where a marker begins each one's columns."""
        sides = " cross join ".join(
            f"(select 1 as {PART}, described.* from {relation} as described) as side_{number}"
            for number, relation in enumerate(relations)
        )
        found: list[list[Column]] = []
        for column in self.describe(f"select * from {sides}"):
            if column.name.lower() == PART:
                found.append([])
            else:
                found[-1].append(replace(column, name=self.own_spelling(column.name)))
        return found

    def own_spelling(self, name: str) -> str:
        """Of a name that liftmart gave, from how the warehouse reports it."""
        return name

    def turn(self, seconds: float, note: Path) -> AbstractContextManager[object]:
        """Runs on other machines wait for its end. `note` is a file that only this machine's runs see."""
        self._lease = Lease(self, note)
        return self._lease.held(seconds)

    @property
    def handle(self) -> Any:
        """The driver's own connection."""
        return self.adapter.connections.get_thread_connection().handle

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        try:
            yield
        except WarehouseError:
            raise
        except Exception as error:  # each driver has errors of its own
            raise WarehouseError(f"The warehouse failed: {str(error).strip()[:2000]}") from error

    # Reading.

    def catalog(self, schema: str, is_fresh: bool = False) -> dict[str, Table]:
        if is_fresh or schema not in self._catalogs:
            self._catalogs[schema] = self.read_catalog(schema)
        return self._catalogs[schema]

    def columns(self, table: Table) -> list[Column]:
        found = self.catalog(table.schema).get(table.name)
        return found.columns if found else []

    def descriptions(self, schema: str) -> dict[str, str | None]:
        return {name: table.description or None for name, table in self.catalog(schema).items()}

    def column_types(self, relation: str) -> dict[str, str]:
        if relation not in self.known_types:
            self._note_types(relation, self.describe(f"select * from {relation} as described"))
        return self.known_types[relation]

    def text_columns(self, relation: str, names: Sequence[str]) -> list[str]:
        types = self.column_types(relation)
        return [name for name in names if _TEXT.fullmatch(types[self.stored_name(name)])]

    def note_built(self, tables: Mapping[str, Table]) -> None:
        for table in tables.values():
            self._forget(table)
        super().note_built(tables)

    def prefetch(self, names: Collection[str], where: str = "true") -> None:
        self._fetch([self.tables[name] for name in names if name in self.built], where)

    def prefetch_published(self, names: Collection[str]) -> None:
        tables = [self.published.get(name) or self.mart(name) for name in names]
        tables = [table for table in tables if self.columns(table)]
        self._shapes |= {self.relation(table): self.columns(table) for table in tables}
        self._fetch(tables, "true")

    def select(self, table: Table, where: str, columns: str = "*") -> pl.DataFrame:
        fetched = self._fetched.get(self.relation(table), {})
        rows, rest = (fetched[where], "true") if where in fetched else (fetched.get("true"), where)
        if rows is not None and not _IN_A_DIALECT.search(rest + columns):
            return rows.sql(f"select {columns} from self where {rest}")
        return super().select(table, where, columns)

    def _fetch(self, tables: Iterable[Table], where: str) -> None:
        relations = [
            relation
            for relation in dict.fromkeys(map(self.relation, tables))
            if not self._fetched.get(relation, {}).keys() & {where, "true"}
        ]
        self._find_shapes(relations)
        for some in self._in_batches(relations, extra=len(where) + 5000):
            packing = pack([self._shapes[relation] for relation in some])
            selects = []
            for number, (relation, slots) in enumerate(zip(some, packing.parts, strict=True)):
                own = {slot: self.own_name(name) for name, slot in slots.items()}
                cells = ", ".join(
                    f"{own.get(slot) or f'cast(null as {kind})'} as {slot}"
                    for slot, kind in packing.slots.items()
                )
                selects.append(
                    f"select {number} as {PART}, {cells} from {relation} as fetched where {where}"
                )
            rows = self.query("\nunion all\n".join(selects))
            for number, (relation, slots) in enumerate(zip(some, packing.parts, strict=True)):
                part = rows.filter(pl.col(PART) == number)
                self._fetched.setdefault(relation, {})[where] = part.select(
                    pl.col(slot).alias(name) for name, slot in slots.items()
                )

    def _find_shapes(self, relations: Iterable[str]) -> None:
        for some in self._in_batches([r for r in relations if r not in self._shapes], extra=100):
            self._shapes |= dict(zip(some, self.describe_all(some), strict=True))

    def _in_batches(self, texts: Sequence[str], extra: int) -> Iterator[list[str]]:
        """Each of which makes a query that is short enough."""
        batch, length = list[str](), 0
        for text in texts:
            if batch and length + len(text) + extra > self.longest_query:
                yield batch
                batch, length = [], 0
            batch.append(text)
            length += len(text) + extra
        if batch:
            yield batch

    def _note_types(self, relation: str, columns: Iterable[Column]) -> None:
        self.known_types[relation] = {
            c.name: "timestamptz" if c.type == self.instant_type else c.type for c in columns
        }

    def _forget(self, table: Table) -> None:
        for known in self._shapes, self._fetched, self.known_types:
            known.pop(self.relation(table), None)

    # Writing.

    def run(self, statements: Sequence[str]) -> None:
        for some in self._in_batches(statements, extra=2):
            self.send_script(some)

    def store(self, query: str, table: Table, file: Path) -> str:
        self.make_schema(table.schema)
        self.run(self.sql.storing(table, query))
        self._forget(table)
        return self.relation(table)

    def expose(self, files: Sequence[list[Path]], table: Table) -> list[str]:
        return self._upload(files, table, are_own=False)

    def clear(self, tables: Iterable[Table]) -> None:
        tables = [table for table in tables if not table.is_inline]
        known = [self._catalogs.get(t.schema, {}).pop(t.name, t) for t in tables]
        self.run([self.sql.dropping(table) for table in known])

    def clear_leftovers(self, tables: Iterable[Table]) -> None:
        self.clear([table for table in tables if not table.is_inline and self.columns(table)])

    def put(self, table: Table, rows: pl.DataFrame | Table | None, kept: RowsToKeep | None) -> None:
        if self._changes is None:
            with self.transaction():
                self.put(table, rows, kept)
        elif rows is not None or self.columns(table):
            self._changes.append(Change(table, rows, kept))

    @contextmanager
    def transaction(self, vouching: Collection[Table] = ()) -> Iterator[None]:
        changes = self._changes = []
        try:
            yield
        finally:
            self._changes = None
        for schema in {change.table.schema for change in changes}:
            self.make_schema(schema)
        frames = [c.rows for c in changes if isinstance(c.rows, pl.DataFrame) and c.rows.height]
        is_loaded = sum(frame.estimated_size() for frame in frames) > _WRITTEN_OUT
        loaded = self._upload(frames, self.mart(_NEW_ROWS), are_own=True) if is_loaded else []
        sourced = self._with_sources(changes, iter(loaded or map(self.sql.values, frames)))
        plan = self.sql.plan([(c, self.catalog(c.table.schema).get(c.table.name)) for c in sourced])
        present = [] if plan.is_atomic else filter(self.columns, vouching)
        first = [statement for table in present for statement in self.sql.emptying(table)]
        last = [self.sql.dropping(self.mart(_NEW_ROWS))] if is_loaded else []
        if self._lease:
            self._lease.must_be_held()
        self.publish(first + plan.before, plan.within, plan.after + last)
        for change, table in zip(changes, plan.tables, strict=True):
            self._note_published(change, table)

    def publish(self, before: list[str], within: list[str], after: list[str]) -> None:
        """Those `within` change rows, and share a transaction. The rest change tables' shapes."""
        within = ["begin", *within, "commit"] if within else []
        try:
            if sum(map(len, before + within + after)) < 0.9 * self.longest_query:
                self.run(before + within + after)
            else:
                self.run(before)
                if within:
                    self.send_script(within)
                self.run(after)
        except WarehouseError:
            with suppress(WarehouseError):
                self.execute("rollback")
            raise

    def _note_published(self, change: Change, table: Table) -> None:
        """Where it knows what the table now holds, it need not ask again."""
        old, rows = self.catalog(table.schema).get(table.name), change.rows
        held = self._fetched.get(self.relation(table), {}).get("true")
        self.catalog(table.schema)[table.name] = table
        self._forget(table)
        if not isinstance(rows, pl.DataFrame) or rows.columns != [c.name for c in table.columns]:
            return
        if not (old and change.kept):
            self._fetched[self.relation(table)] = {"true": rows}
        elif held is not None and held.schema == rows.schema and change.kept == RowsToKeep("true"):
            self._fetched[self.relation(table)] = {"true": pl.concat([held, rows])}

    def _with_sources(self, changes: Sequence[Change], frames: Iterator[str]) -> Iterator[Change]:
        """Each with a relation of its new rows, and their columns."""
        self._find_shapes(self.relation(c.rows) for c in changes if isinstance(c.rows, Table))
        for change in changes:
            table, rows = change.table, change.rows
            if isinstance(rows, pl.DataFrame):
                columns = [replace(c, type=self.types[c.type]) for c in table.columns]
                yield replace(change, source=next(frames) if rows.height else None, columns=columns)
            elif rows:
                said = {column.name.lower(): column.description for column in table.columns}
                columns = [
                    replace(c, description=said.get(c.name.lower(), ""))
                    for c in self._shapes[self.relation(rows)]
                ]
                yield replace(change, source=self.relation(rows), columns=columns)
            else:
                yield replace(change, columns=self.columns(table))

    def _upload(self, uploads: Sequence[Upload], table: Table, are_own: bool) -> list[str]:
        """One load for them all. Returns a relation for each."""
        types = {**self.types, "wide": self.wide_type, "instant": self.instant_type}
        self.make_schema(table.schema)
        with tempfile.TemporaryDirectory() as folder:
            packing = write_packed(uploads, file := Path(folder) / "rows.parquet")
            slots = {slot: types[kind] for slot, kind in {PART: "bigint", **packing.slots}.items()}
            columns = [Column(*pair) for pair in slots.items()]
            loaded = self.load(file, Table(table.database, table.schema, table.name, "", columns))
        relations, quoted = [], self.own_name if are_own else self.quoted
        for number, own in enumerate(packing.parts):
            cells = ", ".join(f"{slot} as {quoted(name)}" for name, slot in own.items())
            relations.append(f"(select {cells} from {loaded} where {PART} = {number})")
            self._note_types(
                relations[-1], [Column(self.stored_name(n), slots[slot]) for n, slot in own.items()]
            )
        return relations

    def make_schema(self, schema: str) -> None:
        """`if not exists` alone would need the right to create schemas, even where this one is there."""
        if not (schema in self._schemas or self.catalog(schema) or self.has_schema(schema)):
            self.run(self.sql.making_schema(Table(self.database, schema, "")))
        self._schemas.add(schema)
