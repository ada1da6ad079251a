"""A column of a file, or a field inside one, and what its cells are like."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import duckdb

from liftmart.starter import words
from liftmart.warehouse import literal

_YEAR_LAST = r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}.*|\d\d( .*)?)"
_DATED = rf"\d{{4}}[-/]\d\d?[-/]\d\d?.*|{_YEAR_LAST}"
_DIGITS_OF_A_TIME = r"1\d{9}(\d{3}){0,3}(\.\d+)?|(19|20)\d\d[01]\d[0-3]\d"
_LOOKS_LIKE_NUMBER = r"[^\w\s]{0,2}\d[\d., ]*%?|(?i:yes|no)"


class Cells(NamedTuple):
    values: list[str]  # the first few distinct ones, in order
    n_distinct: int
    n_filled: int
    misfit: str | None  # one that is no plain number
    share_of_numbers: float
    share_of_dates: float
    share_of_epochs: float
    has_day_first: bool
    has_month_first: bool


@dataclass(frozen=True, eq=False)
class Column:
    path: tuple[str, ...]  # its header, and then any keys inside it
    sql: str
    table: str
    connection: duckdb.DuckDBPyConnection

    @property
    def name(self) -> str:
        return ".".join(self.path)

    @property
    def leaf(self) -> str:
        """Its own name, without what holds it. A flattened file has the dots in its headers."""
        return self.name.rpartition(".")[2]

    @property
    def is_unique(self) -> bool:
        """Enough so to name a row."""
        return self.cells.n_distinct > 0.5 * self.cells.n_filled

    @property
    def is_time(self) -> bool:
        """Digits alone may be anything, so they need a name that says so."""
        return self.cells.share_of_dates > 0.9 or (
            self.cells.share_of_epochs > 0.9 and words.fits(self.leaf, words.TIME)
        )

    @property
    def is_amount(self) -> bool:
        is_id = words.fits(self.leaf, words.ID)
        return not is_id and not self.is_time and self.cells.share_of_numbers > 0.5

    @property
    def is_number(self) -> bool:
        return self.is_amount and self.cells.misfit is None

    @functools.cached_property
    def cells(self) -> Cells:
        def fits(pattern: str) -> str:
            return f"regexp_full_match(cell, {literal(pattern)})"

        def share(condition: str) -> str:
            return f"coalesce(sum(n) filter ({condition}) / sum(n), 0)"

        def passes_twelve(part: int) -> str:
            found = f"regexp_extract(cell, {literal('^' + _YEAR_LAST)}, {part})"
            return f"bool_or(try_cast({found} as integer) > 12) is true"

        [row] = self.connection.sql(f"""
            select
                coalesce(min(cell, 5), []),
                count(*),
                coalesce(sum(n), 0),
                min(cell) filter (not is_number),
                {share(f"is_number or {fits(_LOOKS_LIKE_NUMBER)}")},
                {share(fits(_DATED))},
                {share(fits(_DIGITS_OF_A_TIME))},
                {passes_twelve(1)},
                {passes_twelve(2)}
            from (
                select
                    *,
                    lower(cell) in ('true', 'false', 'yes', 'no')
                        or isfinite(try_cast(cell as double)) is true and not {fits("0[0-9].*")} as is_number
                from (select {self.sql} as cell, count(*) as n from {self.table} group by 1)
                where lower(cell) <> 'nan'
            )
        """).fetchall()
        return Cells(*row)


def first_filled(columns: list[Column]) -> str:
    return f"coalesce({', '.join([*(column.sql for column in columns), 'null::text'])})"
