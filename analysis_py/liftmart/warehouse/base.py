"""What every warehouse offers: its dialect of SQL, reads of small tables, and the replacing of rows."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import polars as pl

from liftmart.warehouse.macros import field_macros
from liftmart.warehouse.tables import Column, Table, literal, quoted


@dataclass(frozen=True)
class RowsToKeep:
    """Conditions on the rows that a table already has."""

    rows: str  # those that stay
    stale: str | None = None  # those among them to mark is_stale
    with_own_columns: bool = True  # whether columns that the new rows lack stay too


class Warehouse(ABC):
    """One connection. `tables` are as this run builds them, and `published` as readers see them."""

    types: ClassVar[Mapping[str, str]]  # the warehouse's own name for each declared type
    dialect: ClassVar[str]  # as dbt dispatches macros
    instant_type: ClassVar[str] = "timestamptz"
    reads_files: ClassVar[bool] = False
    fence: ClassVar[str] = ""  # ends a subquery whose columns are to be worked out only once

    def __init__(self, database: str | None, schema: str) -> None:
        self.database, self.schema = database, schema
        self.tables: Mapping[str, Table] = {}
        self.published: Mapping[str, Table] = {}
        self.built: set[str] = set()  # the models that the run's latest attempt has reached
        self.known_types: dict[str, dict[str, str]] = {}  # by relation, so that dbt need not ask

    @abstractmethod
    def query(self, sql: str) -> pl.DataFrame: ...

    @abstractmethod
    def execute(self, sql: str) -> None: ...

    @abstractmethod
    def columns(self, table: Table) -> list[Column]:
        """Empty if there is no such table."""

    @abstractmethod
    def descriptions(self, schema: str) -> dict[str, str | None]:
        """Of the schema's tables, by name. A view has none."""

    @abstractmethod
    def version(self) -> str: ...

    def expose(self, files: Sequence[list[Path]], table: Table) -> list[str]:
        """A relation for each list of Parquet files, where dbt can't read them. Their rows may go in `table`."""
        raise NotImplementedError

    def bytes_scanned(self) -> int | None:
        """By the run so far, dbt's queries included, if the warehouse reports it."""
        return None

    @abstractmethod
    def column_types(self, relation: str) -> dict[str, str]: ...

    def column_names(self, relation: str) -> list[str]:
        return list(self.column_types(relation))

    def text_columns(self, relation: str, names: Sequence[str]) -> list[str]:
        listed = ", ".join(map(self.quoted, names))
        empty = self.query(f"select {listed} from {relation} as liftmart_labelled limit 0")
        return [name for name, kind in zip(names, empty.dtypes, strict=True) if kind == pl.String]

    @abstractmethod
    def store(self, query: str, table: Table, file: Path) -> str:
        """A relation with the query's rows, which are put in that table or else in that file."""

    def field_text(self, column: str, kind: str, path: str, is_strict: bool) -> str:
        """SQL for the text at a dotted path, in a column whose type is `kind`."""
        return str(
            field_macros(self.dialect, self.literal).field_text(column, kind, path, is_strict)
        )

    def parsed_json(self, text: str) -> str:
        return str(field_macros(self.dialect, self.literal).parsed_json(text))

    def json_of(self, value: str) -> str:
        return f"to_json({value})"

    def number_or_null(self, text: str) -> str:
        return f"try_cast({text} as double)"

    def local_clock(self, time: str, own_zone: str | None, zone: str) -> str:
        """A time as the clocks of `zone` show it. With no `own_zone` it is an instant."""
        instant = f"timezone({self.literal(own_zone)}, {time})" if own_zone else time
        return f"timezone({self.literal(zone)}, {instant})"

    def quoted(self, name: str) -> str:
        """A column of the user's, in the letter case that the warehouse reported."""
        return quoted(name)

    def own_name(self, name: str) -> str:
        """A column that liftmart made, as the macro `quoted` writes it."""
        return self.quoted(name)

    def stored_name(self, name: str) -> str:
        """A column's name as the warehouse reports it."""
        return name

    def literal(self, text: object) -> str:
        return literal(text)

    def among(self, column: str, values: Collection[str]) -> str:
        return (
            f"{column} in ({', '.join(map(self.literal, sorted(values)))})" if values else "false"
        )

    def relation(self, table: Table) -> str:
        """It needs an alias in a query, since it may be a subquery."""
        return f"(\n{table.query}\n)" if table.is_inline else self.full_name(table)

    def full_name(self, table: Table) -> str:
        return ".".join(map(self.quoted, filter(None, [table.database, table.schema, table.name])))

    @property
    def schema_name(self) -> str:
        """As a reader who is connected to the same database would write it."""
        return self.full_name(Table(None, self.schema, ""))

    def mart(self, name: str) -> Table:
        return Table(self.database, self.schema, name)

    def read(self, name: str, where: str = "true", columns: str = "*") -> pl.DataFrame:
        return self.select(self.tables[name], where, columns)

    def read_published(self, name: str, where: str = "true") -> pl.DataFrame:
        """A table that no run has published is a frame with no columns."""
        table = self.published.get(name) or self.mart(name)
        return self.select(table, where) if self.columns(table) else pl.DataFrame()

    def select(self, table: Table, where: str, columns: str = "*") -> pl.DataFrame:
        return self.query(f"select {columns} from {self.relation(table)} as selected where {where}")

    def note_built(self, tables: Mapping[str, Table]) -> None:
        """After a dbt command."""
        self.tables = {**self.tables, **tables}
        self.built.update(tables)

    def prefetch(self, names: Collection[str], where: str = "true") -> None:  # noqa: B027
        """Where a request is slow, gets these small models at once, for the reads that follow."""

    def prefetch_published(self, names: Collection[str]) -> None:  # noqa: B027
        """The same for published tables."""

    @abstractmethod
    def transaction(self, vouching: Collection[Table] = ()) -> AbstractContextManager[None]:
        """`vouching` tables say that the rest are up to date. If the change can't be atomic, they are emptied first."""

    @abstractmethod
    def put(self, table: Table, rows: pl.DataFrame | Table | None, kept: RowsToKeep | None) -> None:
        """Makes the table hold what is kept and the new rows. A table of rows may be used up."""

    @abstractmethod
    def clear(self, tables: Iterable[Table]) -> None:
        """Drops what a run built and did not publish."""

    def clear_leftovers(self, tables: Iterable[Table]) -> None:  # noqa: B027
        """Drops any of these working tables that a run left when it was killed."""
