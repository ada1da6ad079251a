"""Reads a sheet of a workbook as rows of text, spelt as a CSV file would have them."""

import datetime as dt
import re
from collections.abc import Set
from contextlib import suppress
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    CellErrorType,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from liftmart.config import Source
from liftmart.errors import InputError, suggest
from liftmart.ingest.kinds import decimal_mark
from liftmart.ingest.needs import Needs, column_key

WORKBOOK_SUFFIXES = ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"
_ROWS_SEARCHED = 30
_EXACT_BELOW = 1e15  # a spreadsheet keeps 15 digits of a number
_ROUNDED = re.compile(r"\d[.,]\d{14}E[+]\d+")


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in WORKBOOK_SUFFIXES


def read_sheet(path: Path, shown: str, source: Source, needs: Needs) -> list[list[str]]:
    """From its header down. With no `sheet`, it is the one that has the columns which are needed."""
    wanted = needs.spellings.keys()
    sheets = {
        name: _from_header(rows, wanted) for name, rows in _sheets(path, shown, source).items()
    }
    if not sheets:
        raise InputError(f"{shown} is empty.")
    found = {name: wanted & set(map(column_key, rows[0])) for name, rows in sheets.items()}
    required = [{column_key(name), column_key(name.split(".")[0])} for name in needs.required]
    fit = [name for name, own in found.items() if own and all(own & keys for keys in required)]
    if len(fit) > 1:
        raise InputError(
            f"{shown} has such columns in the sheets {', '.join(fit)}. Name one, as in sheet: {fit[0]}."
        )
    rows = sheets[fit[0] if fit else max(found, key=lambda name: len(found[name]))]
    _check_ids(rows, shown, source)
    return rows


def _check_ids(rows: list[list[str]], shown: str, source: Source) -> None:
    """Ids that were rounded would join the wrong rows, or none."""
    keys = (key for key in source.keys if key.endswith("_id"))
    ids = {column_key(name): name for key in keys for name in source.choices(key)}
    for place, header in enumerate(rows[0]):
        for row in rows[1:] if column_key(header) in ids else ():
            if _ROUNDED.fullmatch(row[place]):
                raise InputError(
                    f"{shown}, column {ids[column_key(header)]}: {row[place]} is stored as a number, of "
                    "which a spreadsheet keeps only 15 digits. Export the ids again, as text."
                )


def _from_header(rows: list[list[str]], wanted: Set[str]) -> list[list[str]]:
    """The header holds the most of the wanted names. A title holds fewer, or fills fewer cells."""

    def likeness(number: int) -> tuple[int, int]:
        return len(wanted & set(map(column_key, rows[number]))), sum(map(bool, rows[number]))

    return rows[max(range(min(len(rows), _ROWS_SEARCHED)), key=likeness) :]


def _sheets(path: Path, shown: str, source: Source) -> dict[str, list[list[str]]]:
    """The sheet that the source names, or else every visible one that has cells."""
    sheet, has_merges = source.sheet, path.suffix.lower() != ".ods"
    try:
        with CalamineWorkbook.from_path(path) as book:
            names = [
                own.name
                for own in book.sheets_metadata
                if own.typ == SheetTypeEnum.WorkSheet
                and (
                    own.name.strip().lower() == sheet.lower()
                    if sheet
                    else own.visible == SheetVisibleEnum.Visible
                )
            ]
            if sheet and not names:
                hint = suggest(sheet, book.sheet_names)
                raise InputError(f"{shown} has no sheet {sheet!r}. {hint}")
            cells = {
                n: _cells(book.get_sheet_by_name(n, load_merged_cells=has_merges), has_merges)
                for n in names
            }
    except (CalamineError, OSError) as error:
        raise InputError(f"{shown} can't be read as a workbook: {error}") from None
    return {
        name: [[_text(cell, source) for cell in row] for row in rows]
        for name, rows in cells.items()
        if rows
    }


def _cells(sheet: CalamineSheet, has_merges: bool) -> list[list[Any]]:
    """A label that is merged down several rows stands in each of them."""
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=True, preserve_errors=True)
    first_row, first_column = sheet.start or (0, 0)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else ():
        merged, place = (
            rows[max(top - first_row, 0) : max(bottom - first_row + 1, 0)],
            left - first_column,
        )
        for row in merged[1:] if merged and 0 <= place < len(merged[0]) else ():
            row[place] = merged[0][place] if isinstance(merged[0][place], str) else row[place]
    return rows


def _text(cell: object, source: Source) -> str:
    decimal = decimal_mark(source)
    if isinstance(cell, CellError):
        return "" if cell.type == CellErrorType.NA else cell.value
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float | int):
        if abs(cell) >= _EXACT_BELOW:
            return f"{cell:.14E}".replace(".", decimal)
        return str(int(cell)) if cell == int(cell) else repr(cell).replace(".", decimal)
    if isinstance(cell, dt.date) and source.time_format:
        # Dates may stand among texts that the format is for. One that it would cut short is left whole.
        stated = cell.strftime(source.time_format)
        with suppress(ValueError):
            if dt.datetime.strptime(stated, source.time_format) == dt.datetime.fromisoformat(
                str(cell)
            ):
                return stated
    return str(cell)
