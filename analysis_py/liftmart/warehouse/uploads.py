"""Writes files and frames as one Parquet file, of types that every warehouse can load."""

from collections.abc import Sequence
from pathlib import Path

import duckdb
import polars as pl

from liftmart.warehouse.packing import PART, Packing, pack
from liftmart.warehouse.tables import Column, literal, parquet_rows, quoted

Upload = pl.DataFrame | list[Path]  # rows, or the Parquet files that hold them

_NESTED = "struct", "list", "array", "map", "variant"  # loaded as the text of their JSON
_KINDS = {
    "boolean": "boolean",
    **dict.fromkeys(["tinyint", "smallint", "integer", "bigint"], "bigint"),
    **dict.fromkeys(["utinyint", "usmallint", "uinteger"], "bigint"),
    **dict.fromkeys(["ubigint", "hugeint"], "wide"),
    **dict.fromkeys(["float", "double", "decimal"], "double"),
    "date": "date",
    **dict.fromkeys(["timestamp", "timestamp_s", "timestamp_ms", "timestamp_ns"], "timestamp"),
    **dict.fromkeys(["timestamp with time zone", "timestamptz_ns"], "instant"),
}
_ON_DUCKDB = {"wide": "decimal(38, 0)", "instant": "timestamptz"}


def write_packed(uploads: Sequence[Upload], file: Path) -> Packing:
    """Each slot's type is a declared one, or else `wide` for a long integer, or `instant`."""
    with duckdb.connect() as local:
        relations = []
        for number, rows in enumerate(uploads):
            if isinstance(rows, pl.DataFrame):
                local.register(f"frame_{number}", rows.to_arrow())
            relations.append(parquet_rows(rows) if isinstance(rows, list) else f"frame_{number}")
        described = [local.sql(f"from {relation}") for relation in relations]
        types = [dict(zip(rows.columns, rows.types, strict=True)) for rows in described]
        packing = pack([[Column(name, _kind(t)) for name, t in own.items()] for own in types])
        selects = []
        for number, slots in enumerate(packing.parts):
            cells = [f"cast({number} as bigint) as {PART}"]
            for name, slot in slots.items():
                value = f"{'to_json' if types[number][name].id in _NESTED else ''}({quoted(name)})"
                kind = packing.slots[slot]
                cells.append(f"cast({value} as {_ON_DUCKDB.get(kind, kind)}) as {slot}")
            selects.append(f"select {', '.join(cells)} from {relations[number]}")
        local.execute(f"""
            copy (select {", ".join([PART, *packing.slots])} from ({" union all by name ".join(selects)}))
            to {literal(file)} (format parquet)
        """)
    return packing


def _kind(stored: duckdb.sqltypes.DuckDBPyType) -> str:
    is_whole = stored.id == "decimal" and str(stored).endswith(",0)")
    return "wide" if is_whole else _KINDS.get(stored.id, "text")
