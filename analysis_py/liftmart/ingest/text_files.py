"""Turns CSV, JSON Lines and workbooks into Parquet files of text, each row with the name of its file."""

import codecs
import csv
import errno
import functools
import glob
import gzip
import itertools
import re
import shutil
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TextIO

import duckdb

from liftmart.config import Source
from liftmart.errors import InputError
from liftmart.ingest.needs import Needs, column_key
from liftmart.ingest.workbooks import is_workbook, read_sheet
from liftmart.warehouse import literal, quoted
from liftmart.warehouse.tables import partitions_of

_SEPARATORS = ",;\t|"
_LINES_SEARCHED = 30
# Excel's "Shift_JIS" is Microsoft's superset of it, and its UTF-8 starts with a mark.
_AS_SAVED = {"utf-8": "utf-8-sig", "shift_jis": "cp932"}


def is_json(path: Path) -> bool:
    return bool(re.search(r"\.(jsonl?|ndjson)(\.gz)?$", path.name.lower()))


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    names: tuple[str, ...]


@dataclass(frozen=True)
class TextFiles:
    files: Mapping[Path, str]  # each with its name in messages
    label: str  # of their source, if they have one
    encoding: str
    needs: Needs
    source: Source | None = None  # for a workbook's sheet, and how its cells are spelt
    has_partitions: bool = True  # whether folders such as day=2026-01-31 give columns
    columns: dict[Path, list[str]] = field(default_factory=dict)  # of each file, once it is loaded

    def load(self, folder: Path) -> dict[Path, list[str]]:
        """The files that it writes, with their columns. Neighbours with one header are read at once."""
        copies = {folder / "text" / str(n): path for n, path in enumerate(self.files)}
        (folder / "text").mkdir(parents=True, exist_ok=True)
        wanted, written = frozenset(self._spellings), dict[Path, list[str]]()
        headers = {copy: self._copy(path, copy, wanted) for copy, path in copies.items()}
        with duckdb.connect() as connection:
            for header, group in itertools.groupby(headers, headers.get):
                destination = folder / f"text-{len(written)}.parquet"
                alike = {copy: copies[copy] for copy in group}
                try:
                    written[destination] = self._write(connection, alike, header, destination)
                except duckdb.InvalidInputException as error:
                    named = (
                        c
                        for c in reversed(alike)
                        if re.search(rf"{re.escape(str(c))}\b", str(error))
                    )
                    copy = next(named, next(iter(alike)))
                    raise InputError(f"{self._shown(alike[copy])}: {_cause(error, copy)}") from None
        shutil.rmtree(folder / "text")
        return written

    @functools.cached_property
    def _spellings(self) -> dict[str, str]:
        return self.needs.spellings

    def _shown(self, path: Path) -> str:
        return f"{self.label} ({self.files[path]})" if self.label else self.files[path]

    def _copy(self, path: Path, copy: Path, wanted: frozenset[str]) -> _Header | None:
        """Writes it as plain UTF-8, and returns a CSV file's header."""
        if is_workbook(path):
            source = self.source or Source(path=str(path))
            names, *rows = read_sheet(path, self._shown(path), source, self.needs)
            with copy.open("w", encoding="utf-8", newline="") as table:
                csv.writer(table, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(
                    [[""] * len(names), *rows]
                )
            return _Header(0, ",", tuple(names))
        with self._open(path) as text, copy.open("w", encoding="utf-8") as plain:
            lines = ("\n" if line.isspace() else line for line in text)
            first = list(itertools.islice(lines, _LINES_SEARCHED))
            plain.writelines(itertools.chain(first, lines))
        if not "".join(first).strip():
            raise InputError(f"{self._shown(path)} is empty.")
        return None if is_json(path) else _header(first, wanted)

    @contextmanager
    def _open(self, path: Path) -> Iterator[TextIO]:
        encoding = _AS_SAVED.get(codecs.lookup(self.encoding).name, self.encoding)
        opener = gzip.open if path.suffix.lower() == ".gz" else open
        try:
            with opener(path, "rt", encoding=encoding) as text:
                yield text
        except UnicodeError:
            raise InputError(
                f"{self._shown(path)} is not {self.encoding} text. Save it as UTF-8 CSV, or state its "
                "encoding, as in encoding: shift_jis, cp1252 or utf-16."
            ) from None
        except (OSError, EOFError, zlib.error) as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise  # the fault is with the disk that it is being copied to
            raise InputError(f"{self._shown(path)} can't be read: {error}") from None

    def _write(
        self,
        connection: duckdb.DuckDBPyConnection,
        copies: dict[Path, Path],
        header: _Header | None,
        destination: Path,
    ) -> list[str]:
        paths = "[" + ", ".join(literal(glob.escape(str(copy))) for copy in copies) + "]"
        if header:
            names = list(header.names)
            reader = (
                f"read_csv({paths}, auto_detect = false, skip = {header.line + 1}, header = false, "
                f"delim = {literal(header.separator)}, quote = '\"', escape = '\"', hive_partitioning = false, "
                f"columns = {_all_text([str(position) for position in range(len(names))])})"
            )
            for path in copies.values():
                self._check(path, names)
        else:
            names = self._json_keys(connection, paths, list(copies.values()))
            reader = f"read_json({paths}, columns = {_all_text(names)}, hive_partitioning = false)"
        columns = self._named(names, next(iter(copies.values())))
        cells = [f"cell_{position}" for position in range(len(columns))]
        renamed = (f"{cell} as {quoted(name)}" for cell, name in zip(cells, columns, strict=True))
        of_files = self._partitions(list(copies.values()), columns)
        added, of_files["liftmart_file"] = list(of_files), [self.files[p] for p in copies.values()]
        by_file = (
            f"nullif([{', '.join(map(literal, values))}][file_index::bigint + 1], '') as {quoted(name)}"
            for name, values in of_files.items()
        )
        connection.execute(f"""
            copy (
                select {", ".join(renamed)}, {", ".join(by_file)}
                from {reader} as cells({", ".join(cells)})
                where trim(concat({", ".join(cells)})) <> ''
            ) to {literal(destination)}
        """)
        return columns + added

    def _check(self, path: Path, headers: list[str]) -> None:
        columns = self._named(headers, path)
        self.columns[path] = [*columns, *self._partitions([path], columns)]
        self.needs.check(self._shown(path), self.columns[path])

    def _partitions(self, paths: list[Path], columns: list[str]) -> dict[str, list[str]]:
        """Each file's value of each Hive partition, unless the files have such a column themselves."""
        found: dict[str, list[str]] = {}
        for number, path in enumerate(paths):
            own = partitions_of(path) if self.has_partitions else {}
            for name, value in zip(self._named(list(own), path), own.values(), strict=True):
                if name.lower() not in map(str.lower, columns):
                    found.setdefault(name, [""] * len(paths))[number] = value
        return found

    def _json_keys(
        self, connection: duckdb.DuckDBPyConnection, paths: str, files: list[Path]
    ) -> list[str]:
        found = connection.sql(f"""
            select file_index, list(distinct key) from (
                select file_index, unnest(json_keys(json)) as key
                from read_json_objects({paths}, format = 'auto', hive_partitioning = false)
            ) group by all
        """)
        keys = dict(found.fetchall())
        for number, path in enumerate(files):
            if number not in keys:
                raise InputError(f"{self._shown(path)} is empty.")
            self._check(path, keys[number])
        return sorted(set().union(*keys.values()))

    def _named(self, headers: list[str], path: Path) -> list[str]:
        spellings = self._spellings
        names = [
            spellings.get(column_key(header), header.strip()) or f"column_{position}"
            for position, header in enumerate(headers, start=1)
        ]
        for name, count in Counter(name.lower() for name in names).items():
            if count > 1:
                raise InputError(f"{self._shown(path)} has two columns named {name!r}. Rename one.")
        return names


def _header(lines: list[str], wanted: frozenset[str]) -> _Header:
    """The first line that holds the most of the columns that the config names.

    DuckDB's own detection can take a ragged row for the header, and drop all above it.
    """
    most, best = -1, None
    for number, line in enumerate(lines):
        # Only a line that mentions more of them than the best so far is worth splitting.
        plain = column_key(line[:100_000]).replace('""', '"')
        if line.strip() and sum(name in plain for name in wanted) > most:
            n_found, separator, names = _split(line[:100_000], wanted)
            if n_found > most:
                most, best = n_found, _Header(number, separator, names)
    assert best
    return best


@functools.lru_cache(maxsize=100)
def _split(line: str, wanted: frozenset[str]) -> tuple[int, str, tuple[str, ...]]:
    """By the separator that finds the most wanted columns, or else the most cells."""
    readings = [
        (len(wanted & set(map(column_key, cells))), separator, tuple(cells))
        for separator in _SEPARATORS
        for cells in csv.reader([line], delimiter=separator, skipinitialspace=True)
    ]
    return max(readings, key=lambda reading: (reading[0], len(reading[2])))


def _all_text(names: list[str]) -> str:
    return "{" + ", ".join(f"{literal(name)}: 'varchar'" for name in names) + "}"


def _cause(error: duckdb.Error, copy: Path) -> str:
    """DuckDB's account of the bad line, without its advice to skip such lines."""
    account = re.split(r"Possible fixes|Possible Solution|Try ", str(error))[0]
    account = account.replace("Invalid Input Error: ", "").replace(f' in file "{copy}"', "")
    lines = [line[:200].strip(" .") for line in account.splitlines() if line.strip()]
    return ". ".join(lines[:4]) + ". Correct that line."
