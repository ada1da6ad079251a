"""Keeps a DuckDB file in the oldest storage version that holds it, so that old clients open it."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from liftmart.warehouse.duckdb_file import DuckDBFile
from liftmart.warehouse.tables import literal, quoted

_VERSIONS = "v1.0.0", "v1.2.0", "v1.3.0", "v1.4.0", "v1.5.0"
_DEFINITIONS = {
    "tables": "table_name, comment, sql",
    "views": "view_name, comment, sql",
    "columns": "table_name, column_name, comment",
    "indexes": "index_name, comment, sql",
    "sequences": "sequence_name, comment, sql",
    "triggers": "trigger_name, comment, sql",
    "types": "type_name, comment, labels",
    "functions": "function_name, comment, parameters, parameter_types, macro_definition",
}
_CAST_TYPE = r' AS [\w."]+( WITH TIME ZONE)?(\(([^()]|\([^()]*\))*\))?[\[\]\d]*\)'


def create(file: Path) -> None:
    """A file keeps the version that it was made with, whoever opens it later."""
    _connect(file, _VERSIONS[0]).close()


def compact(file: Path) -> None:
    """Deleted rows linger in a file's free blocks, so only a new file is rid of them."""
    with _copy_of(file, _version_of(file)) as copy:
        copy.replace(file)


def make_portable(file: Path) -> None:
    """A file that can't be converted whole stays as it is."""
    current = _version_of(file)
    if version := next((v for v in _VERSIONS if v < current and _fits(file, v)), None):
        with suppress(duckdb.Error), _copy_of(file, version) as copy:
            copy.replace(file)


def _fits(file: Path, version: str) -> bool:
    """DuckDB refuses some objects that a version can't hold, and drops or alters others in silence."""
    try:
        with _copy_of(file, version, with_rows=False) as copy:
            return _definitions(copy) == _definitions(file)
    except duckdb.Error:
        return False


@contextmanager
def _copy_of(file: Path, version: str, with_rows: bool = True) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        copy = Path(folder) / file.name  # which keeps the catalog's name
        with _connect(copy, version) as connection:
            DuckDBFile(connection, copy, "main").limit_memory(has_own_limit=False)
            name = quoted(connection.sql("select current_database()").fetchall()[0][0])
            connection.execute(f"attach {literal(file)} as liftmart_used (read_only)")
            part = "" if with_rows else "(schema)"
            connection.execute(f"copy from database liftmart_used to {name} {part}; checkpoint")
        yield copy


def _connect(file: Path, version: str) -> duckdb.DuckDBPyConnection:
    return duckdb.connect(file, config={"storage_compatibility_version": version})


def _version_of(file: Path) -> str:
    with duckdb.connect(file, read_only=True) as connection:
        tags = "select tags from duckdb_databases() where database_name = current_database()"
        return str(connection.sql(tags).fetchall()[0][0]["storage_version"]).removesuffix("+")


def _definitions(file: Path) -> list[str]:
    with duckdb.connect(file, read_only=True) as connection:
        return sorted(
            _less_spelling(" ".join(map(str, row)))
            for kind, columns in _DEFINITIONS.items()
            for row in connection.sql(
                f"select schema_name, {columns} from duckdb_{kind}() where database_name = current_database()"
            ).fetchall()
        )


def _less_spelling(sql: str) -> str:
    """An old version respells the type of a cast and numbers such as 1e3, and drops a join's brackets."""
    sql = re.sub(rf"\bCAST\(|{_CAST_TYPE}|[()]", "", sql, flags=re.IGNORECASE)
    return re.sub(r"\b\d+(\.\d*)?[eE][+-]?\d+\b", lambda number: str(float(number[0])), sql)
