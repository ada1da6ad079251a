"""Loads the files, as a run would read them."""

import itertools
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import duckdb
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from liftmart.config import Source
from liftmart.errors import InputError
from liftmart.ingest.files import PARQUET_SUFFIXES, find_files
from liftmart.ingest.needs import Needs
from liftmart.ingest.text_files import TextFiles, is_json
from liftmart.ingest.workbooks import is_workbook
from liftmart.starter.columns import Column
from liftmart.starter.fields import fields_in
from liftmart.starter.options import Options
from liftmart.starter.sheets import Sheet
from liftmart.warehouse import literal, quoted
from liftmart.warehouse.tables import parquet_rows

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


def survey(
    patterns: Iterable[str], options: Options, connection: duckdb.DuckDBPyConnection, folder: Path
) -> list[Sheet]:
    """Each sheet of a workbook counts as a file. Those with no rows are passed over."""
    sheets, numbers = [], itertools.count()
    for pattern in patterns:
        files = find_files(pattern, pattern, Path())
        own = (
            _load(
                Source(path=pattern, sheet=tab),
                files,
                options,
                connection,
                folder / f"file_{next(numbers)}",
            )
            for tab in _tabs(files[0], options.sheet)
        )
        if not (filled := [sheet for sheet in own if sheet.n_rows]):
            raise InputError(f"{pattern} has no rows.")
        sheets += filled
    if options.sheet and not any(sheet.tab for sheet in sheets):
        raise InputError("--sheet is for workbooks, and no file is one.")
    return sheets


def _tabs(file: Path, stated: str | None) -> list[str | None]:
    if not is_workbook(file):
        return [None]
    if stated:
        return [stated]
    # A file that is no workbook is left to the reader, which says what is wrong with it.
    with suppress(CalamineError, OSError), CalamineWorkbook.from_path(file) as book:
        return [
            tab.name
            for tab in book.sheets_metadata
            if (tab.typ, tab.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            and book.get_sheet_by_name(tab.name, load_merged_cells=False).height > 1
        ]
    return [None]


def _load(
    source: Source,
    files: list[Path],
    options: Options,
    connection: duckdb.DuckDBPyConnection,
    scratch: Path,
) -> Sheet:
    """`scratch` is a new folder, whose name the table takes."""
    scratch.mkdir()
    table, flat = quoted(scratch.name), scratch / "flat.parquet"
    try:
        paths, query = _flattened(connection, _as_parquet(source, files, options, scratch))
        connection.execute(f"copy ({query}) to {literal(flat)}")
    except duckdb.Error as error:
        raise InputError(f"{source.path} can't be read: {str(error).splitlines()[0]}") from None
    connection.execute(
        f"create view {table} as select *, file_row_number from read_parquet({literal(flat)})"
    )
    [(n_rows,)] = connection.sql(f"select count(*) from {table}").fetchall()
    columns = [Column(path, f"c{n}", table, connection) for n, path in enumerate(paths)]
    return Sheet(source.path or "", source.sheet, columns, n_rows, table, connection)


def _as_parquet(source: Source, files: list[Path], options: Options, scratch: Path) -> str:
    if files[0].suffix.lower() in PARQUET_SUFFIXES:
        return parquet_rows(files)
    names = {file: os.path.relpath(file) for file in files}
    stated = filter(None, [options.variant, options.event, *options.ids, *options.times])
    needs = Needs({}, [] if is_json(files[0]) else [*_HEADERS, *stated])
    try:
        written = TextFiles(names, "", options.encoding, needs, source).load(scratch)
    except InputError as error:  # there is no config yet to state it in
        raise InputError(str(error).replace("as in encoding:", "as in --encoding")) from None
    return parquet_rows(list(written), ", hive_partitioning = false")


def _as_text(name: str, kind: str) -> str:
    if re.match(r"STRUCT|MAP|.*\]$", kind):
        return f"to_json({quoted(name)})::text"
    text = f"trim({quoted(name)}::text)"
    # As in a run, the id or variant 7.0 is 7.
    return (
        f"regexp_replace({text}, '[.]0+$', '')" if re.match("DOUBLE|FLOAT|DECIMAL", kind) else text
    )


def _flattened(
    connection: duckdb.DuckDBPyConnection, rows: str
) -> tuple[list[tuple[str, ...]], str]:
    """The path of each column and field, and a query that gives them as c0, c1 and so on."""
    source = connection.sql(f"from {rows}")
    texts = {
        name: _as_text(name, str(kind))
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
