"""Tables and their columns, and quoting as standard SQL does it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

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

    def named(self, name: str) -> Self:
        return replace(self, name=name)

    def frame(self, rows: Rows) -> pl.DataFrame:
        """The rows under the declared columns. Whatever is undefined becomes NULL."""
        schema = {column.name: POLARS_TYPES[column.type] for column in self.columns}
        if isinstance(rows, pl.DataFrame):
            frame = rows.select(pl.col(name).cast(kind) for name, kind in schema.items())
            numbers = pl.col(pl.Float64)
            return frame.with_columns(pl.when(numbers.is_finite()).then(numbers))
        cells = [[_defined(row[column]) for column in schema] for row in rows]
        return pl.DataFrame(cells, schema, orient="row")


def _defined(value: object) -> object:
    return None if isinstance(value, float) and not math.isfinite(value) else value
