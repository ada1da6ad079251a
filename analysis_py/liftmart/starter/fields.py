"""Finds the fields inside columns of JSON, of structs, and of GA4's lists of keys and values."""

import json
from collections.abc import Iterator
from typing import Any

import duckdb

from liftmart.warehouse import literal

_DEEPEST = 3
_MOST_SHAPES = 20_000
_MOST_FIELDS = 1000  # of one column
_VALUES = [f"/value/{kind}_value" for kind in ("string", "int", "double", "float")]

Path = tuple[str, ...]


def fields_in(
    connection: duckdb.DuckDBPyConnection, rows: str, cell: str
) -> tuple[list[Path], str]:
    """The fields of a column of JSON text, and SQL for the list of their values in a row."""
    document = f"try_cast({cell} as json)"
    keyed = f"""from {rows} where {cell} ^@ '[' and {cell} like '%"key"%' limit 1"""
    if connection.sql(keyed).fetchall():
        keys = f"json_extract_string({document}, '$[*].key')"
        found = connection.sql(f"""
            select key from (select unnest({keys}) as key from {rows})
            where key not like '%.%' group by key order by count(*) desc, key limit {_MOST_FIELDS}
        """).fetchall()
        values = f"[list_any_value(json_extract_string(pair, {_listed(_VALUES)})) for pair in {document}::json[]]"
        places = f"[coalesce(list_position({keys}, key), 0) for key in {_listed([key for (key,) in found])}]"
        return found, f"try(list_select({values}, {places}))"
    shapes = connection.sql(f"""
        select json_structure({document}) as shape from {rows} where shape ^@ '{{'
        group by shape order by count(*) desc, shape limit {_MOST_SHAPES}
    """).fetchall()
    leaves = dict.fromkeys(path for (shape,) in shapes for path in _leaves(json.loads(shape), ()))
    parents = {path[:depth] for path in leaves for depth in range(len(path))}  # null in some rows
    paths = [path for path in leaves if path not in parents][:_MOST_FIELDS]
    pointers = ["".join("/" + k.replace("~", "~0").replace("/", "~1") for k in p) for p in paths]
    return paths, f"json_extract_string({document}, {_listed(pointers)})"


def _leaves(shape: Any, path: Path) -> Iterator[Path]:
    """A key with a dot in it is left out, since a dotted path could not name it."""
    if isinstance(shape, dict) and len(path) < _DEEPEST:
        for key, inner in shape.items():
            if key and "." not in key:
                yield from _leaves(inner, (*path, key))
    elif isinstance(shape, str) and path:
        yield path


def _listed(texts: list[str]) -> str:
    return f"[{', '.join(map(literal, texts))}]"
