"""Tables and their columns, and quoting as standard SQL does it."""

import glob
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

import polars as pl

Row = dict[str, Any]
Rows = Sequence[Row] | pl.DataFrame

POLARS_TYPES = {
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
    description: str = ""


@dataclass(frozen=True)
class Table:
    """A relation, with the columns that dbt declares for it."""

    database: str | None
    schema: str
    name: str
    description: str = ""
    columns: list[Column] = field(default_factory=list)
    is_view: bool = False
    is_inline: bool = False  # an ephemeral model, which is only a `query`, once dbt has compiled it
    query: str | None = None

    def named(self, name: str) -> Self:
        return replace(self, name=name)

    def frame(self, rows: Rows, given: Mapping[str, pl.Expr] | None = None) -> pl.DataFrame:
        """The rows, with any columns `given`, under the declared ones. Whatever is undefined becomes NULL."""
        schema = {column.name: POLARS_TYPES[column.type] for column in self.columns}
        given = given or {}
        if not isinstance(rows, pl.DataFrame):
            own = {name: kind for name, kind in schema.items() if name not in given}
            rows = pl.DataFrame({name: [row[name] for row in rows] for name in own}, own)
        numbers = pl.col(pl.Float64)
        typed = rows.with_columns(**given).select(
            pl.col(name).cast(kind) for name, kind in schema.items()
        )
        return typed.with_columns(pl.when(numbers.is_finite()).then(numbers))


def parquet_rows(paths: list[Path], options: str = "") -> str:
    """DuckDB's SQL for these files, with any Hive partitions as columns."""
    listed = ", ".join(literal(glob.escape(str(path))) for path in paths)
    return f"read_parquet([{listed}], union_by_name = true{options})"


def partitions_of(file: Path) -> dict[str, str]:
    """The values in the names of its folders, such as day=2026-01-31. One that stands for none is empty."""
    pairs = (folder.split("=") for folder in file.parent.parts if folder.count("=") == 1)
    nulls = "NULL", "__HIVE_DEFAULT_PARTITION__"
    return {key: "" if value in nulls else unquote(value) for key, value in pairs if key}


def frame_of(
    rows: Sequence[Sequence[Any]], kinds: Mapping[str, pl.DataType | None]
) -> pl.DataFrame:
    """From a driver's rows. A column of no known kind takes that of its values."""
    columns = zip(*rows, strict=True) if rows else ([] for _ in kinds)
    return pl.DataFrame(
        pl.Series(name, list(values), kind, strict=False)
        for (name, kind), values in zip(kinds.items(), columns, strict=True)
    )


def tables_of(database: str | None, schema: str, rows: Iterable[Sequence[Any]]) -> dict[str, Table]:
    """From a catalogue's rows: a table's name, whether it is a view, its comment, and a column's name, type and comment."""
    tables: dict[str, Table] = {}
    for name, is_view, comment, column, kind, description in rows:
        table = Table(database, schema, name, "" if is_view else comment or "", is_view=is_view)
        tables.setdefault(name, table).columns.append(Column(column, kind, description or ""))
    return tables
