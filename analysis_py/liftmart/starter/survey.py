"""Loads a file as a table of text, with a column for each of its own and for each field inside them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from liftmart.errors import InputError
from liftmart.ingest.files import PARQUET_SUFFIXES, find_files, parquet_rows
from liftmart.ingest.needs import Needs
from liftmart.ingest.text_files import TextFiles, is_json
from liftmart.starter.columns import Column
from liftmart.starter.fields import fields_in
from liftmart.starter.options import Options
from liftmart.starter.words import plain
from liftmart.warehouse import literal, quoted

# The header is the line that has the most of these.
_HEADERS = (
    *("variant", "variation", "arm", "group", "test_group", "ab_group", "treatment", "treated"),
    *(
        "treat",
        "bucket",
        "version",
        "segment",
        "群",
        "グループ",
        "experiment",
        "experiment_id",
        "実験",
    ),
    *("profile_id", "user_id", "customer_id", "client_id", "member_id", "visitor_id"),
    *("user", "uid", "id", "会員id", "ユーザーid", "event", "event_name", "event_type"),
    *("assigned_at", "occurred_at", "timestamp", "event_time", "time", "date", "日時", "日付"),
)


@dataclass(frozen=True, eq=False)
class Sheet:
    path: str
    columns: list[Column]
    n_rows: int
    table: str
    connection: duckdb.DuckDBPyConnection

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
        return f"{self.path} has {', '.join(names[:40])}{more}."


def survey(
    pattern: str, options: Options, connection: duckdb.DuckDBPyConnection, scratch: Path
) -> Sheet:
    """`scratch` is a new folder, whose name the table takes."""
    scratch.mkdir()
    table, flat = quoted(scratch.name), scratch / "flat.parquet"
    try:
        paths, query = _flattened(connection, _as_parquet(pattern, options, scratch))
        connection.execute(f"copy ({query}) to {literal(flat)}")
    except duckdb.Error as error:
        raise InputError(f"{pattern} can't be read: {str(error).splitlines()[0]}") from None
    connection.execute(
        f"create view {table} as select *, file_row_number from read_parquet({literal(flat)})"
    )
    [(n_rows,)] = connection.sql(f"select count(*) from {table}").fetchall()
    if not n_rows:
        raise InputError(f"{pattern} has no rows.")
    columns = [Column(path, f"c{n}", table, connection) for n, path in enumerate(paths)]
    return Sheet(pattern, columns, n_rows, table, connection)


def _as_parquet(pattern: str, options: Options, scratch: Path) -> str:
    files = find_files(pattern, pattern, Path())
    if files[0].suffix.lower() in PARQUET_SUFFIXES:
        return parquet_rows(files)
    names = {file: pattern if len(files) == 1 else str(file) for file in files}
    stated = filter(None, [options.variant, options.event, *options.ids, *options.times])
    needs = Needs({}, [] if is_json(files[0]) else [*_HEADERS, *stated])
    try:
        return parquet_rows(list(TextFiles(names, "", options.encoding, needs).load(scratch)))
    except InputError as error:  # there is no config yet to state it in
        raise InputError(str(error).replace("as in encoding:", "as in --encoding")) from None


def _flattened(
    connection: duckdb.DuckDBPyConnection, rows: str
) -> tuple[list[tuple[str, ...]], str]:
    """The path of each column and field, and a query that gives them as c0, c1 and so on."""
    source = connection.sql(f"from {rows}")
    texts = {
        name: f"to_json({quoted(name)})::text"
        if re.match(r"STRUCT|MAP|.*\]$", str(kind))
        else f"trim({quoted(name)}::text)"
        for name, kind in zip(source.columns, source.types, strict=True)
        if name != "liftmart_file"
    }
    tests = (
        f"""bool_or(left({text}, 2) in ('{{"', '[{{', '{{ ', e'{{\\n'))"""
        for text in texts.values()
    )
    [is_nested] = connection.sql(f"select {', '.join(tests)} from {rows}").fetchall()
    parts, cells = [], dict[tuple[str, ...], str]()
    for n, (name, text) in enumerate(texts.items()):
        inner, values = fields_in(connection, rows, text) if is_nested[n] else ([], "")
        parts.append(f"{values if inner else text} as part_{n}")
        own = {(name, *path): f"part_{n}[{place}]" for place, path in enumerate(inner, start=1)}
        cells |= own or {(name,): f"part_{n}"}
    listed = (f"nullif(nullif({cell}, ''), 'NA') as c{n}" for n, cell in enumerate(cells.values()))
    return list(cells), f"select {', '.join(listed)} from (select {', '.join(parts)} from {rows})"


def _letters(name: str) -> str:
    return plain(name).replace("_", "")
