"""A file as a table of text, with a column for each of its own and for each field inside them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from liftmart.starter.columns import Column
from liftmart.starter.words import plain


@dataclass(frozen=True, eq=False)
class Sheet:
    path: str
    tab: str | None  # in a workbook
    columns: list[Column]
    n_rows: int
    table: str
    connection: duckdb.DuckDBPyConnection

    @property
    def name(self) -> str:
        return f"{self.path} ({self.tab})" if self.tab else self.path

    @property
    def stem(self) -> str:
        """A word for what it holds."""
        return self.tab or Path(re.split(r"/?[*?]", self.path)[0]).name.split(".")[0]

    def named(self, names: Iterable[str]) -> Column | None:
        return next(self.all_named(names), None)

    def all_named(self, names: Iterable[str]) -> Iterator[Column]:
        """In the order of the names. A header with just that spelling beats one that is like it."""
        for name in names:
            alike = [c for c in self.columns if _letters(c.name) == _letters(name)]
            yield from sorted(alike, key=lambda column: column.name != name)[:1]

    def fields(self, names: Iterable[str]) -> list[Column]:
        """Those whose names end with one of these, however the file nests or flattens them."""
        ends = ["_" + plain(name) for name in names]
        return [
            column
            for end in ends
            for column in sorted(self.columns, key=lambda c: "_" + plain(c.leaf) != end)
            if ("_" + plain(column.name)).endswith(end)
        ]

    def rows(self, select: str, where: str = "true", rest: str = "") -> list[tuple[Any, ...]]:
        query = f"select {select} from {self.table} where {where} {rest}"
        return self.connection.sql(query).fetchall()

    def count(self, columns: list[Column], where: str = "true") -> dict[Column, int]:
        """How many of these rows have a value in each."""
        [(_, *counts)] = self.rows(
            ", ".join(["count(*)", *(f"count({c.sql})" for c in columns)]), where
        )
        return dict(zip(columns, counts, strict=True))

    @property
    def contents(self) -> str:
        names = [column.name for column in self.columns]
        more = f" and {len(names) - 40} more" if len(names) > 40 else ""
        return f"{self.name} has {', '.join(names[:40])}{more}."


def _letters(name: str) -> str:
    return plain(name).replace("_", "")
