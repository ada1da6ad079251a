"""Checks that Parquet files can be read together."""

import glob
from pathlib import Path

import duckdb

from liftmart.config import Source
from liftmart.errors import InputError
from liftmart.ingest.needs import Needs
from liftmart.warehouse.tables import parquet_rows


def parquet_types(
    label: str, source: Source, names: dict[Path, str], needs: Needs
) -> list[tuple[str, str]]:
    times = [name.lower() for name in source.time_columns]
    seen: dict[str, str] = {}
    found: dict[tuple[str, str], None] = {}
    with duckdb.connect() as connection:
        for path in _one_of_each_schema(connection, list(names)):
            shown = f"{label} ({names[path]})"
            try:
                rows = connection.sql(f"from {parquet_rows([path])}")
            except duckdb.Error as error:
                raise InputError(f"{shown} can't be read: {str(error).splitlines()[0]}") from None
            needs.check(shown, rows.columns)
            for name, kind in zip(rows.columns, map(str, rows.types), strict=True):
                found[name, kind] = None
                # Read together, times with no zone would silently be taken as UTC.
                earlier = seen.setdefault(name, kind)
                if name.lower() in times and ("ZONE" in earlier) != ("ZONE" in kind):
                    raise InputError(
                        f"{shown}: {name} is {kind}, but {earlier} in earlier files. "
                        "Write them all with a time zone, or all without."
                    )
    return list(found)


def _one_of_each_schema(connection: duckdb.DuckDBPyConnection, paths: list[Path]) -> list[Path]:
    """Or all of them, if one can't be read, so that it is found."""
    try:
        found = connection.execute(
            """select min(file_name) from (
                select file_name, sum(hash(name, type, converted_type, logical_type)) as shape
                from parquet_schema(?) group by all
            ) group by shape""",
            [[glob.escape(str(path)) for path in paths]],
        )
    except duckdb.Error:
        return paths
    wanted = {name for (name,) in found.fetchall()}
    return [path for path in paths if str(path) in wanted] or paths
