"""A table's rows and the SQL under it come from one description, so that they can't differ."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from liftmart.warehouse import Row, Warehouse

Wanted = str | bool | Sequence[str | float] | None  # a value, any of several, or NULL


@dataclass(frozen=True)
class Query:
    mart: str
    columns: Sequence[str]
    conditions: Mapping[str, Wanted]
    order: str = "row_order"
    label: str = "SQL"

    def sql(self, warehouse: Warehouse) -> str:
        schema = "" if warehouse.schema == "main" else f"{warehouse.schema_name}."
        conditions = (_condition(*pair, warehouse) for pair in self.conditions.items())
        lines = [
            textwrap.fill(f"select {', '.join(self.columns)}", 90, subsequent_indent="  "),
            f"from {schema}{self.mart}",
            *(f"{'  and' if n else 'where'} {own}" for n, own in enumerate(conditions)),
            f"order by {self.order};",
        ]
        return "\n".join(lines)


def select(frame: pl.DataFrame, query: Query) -> tuple[list[Row], Query | None]:
    """A mart from an earlier release may lack columns. Those are NULL here, and then there is no SQL to give."""
    if frame.is_empty():
        return [], None
    lacking = dict.fromkeys(column for column in query.columns if column not in frame)
    tests = [_test(column, wanted) for column, wanted in query.conditions.items()]
    rows = frame.filter(True, *tests)[[column for column in query.columns if column not in lacking]]
    return [row | lacking for row in rows.to_dicts()], None if lacking else query


def _test(column: str, wanted: Wanted) -> pl.Expr:
    if wanted is None:
        return pl.col(column).is_null()
    if isinstance(wanted, str | bool):
        return pl.col(column) == pl.lit(wanted)
    return pl.col(column).is_in(list(wanted))


def _condition(column: str, wanted: Wanted, warehouse: Warehouse) -> str:
    if wanted is None:
        return f"{column} is null"
    if isinstance(wanted, bool):
        return column if wanted else f"not {column}"
    if isinstance(wanted, str):
        return f"{column} = {warehouse.literal(wanted)}"
    values = (warehouse.literal(v) if isinstance(v, str) else f"{v:g}" for v in wanted)
    return f"{column} in ({', '.join(values)})"
