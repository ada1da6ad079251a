"""Turns CSV and JSON Lines files into tables of text. dbt gives the values their types."""

import codecs
import csv
import errno
import gzip
import itertools
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import duckdb

from liftmart.errors import InputError
from liftmart.sources.needs import Needs, column_key
from liftmart.warehouse import literal, quoted

_SEPARATORS = ",;\t|"
_LINES_SEARCHED = 30
# Excel's "Shift_JIS" is Microsoft's superset of it, and its UTF-8 starts with a mark.
_AS_SAVED = {"utf-8": "utf-8-sig", "shift_jis": "cp932"}


@dataclass(frozen=True)
class TextFile:
    path: Path
    place: str  # how messages name it
    encoding: str
    needs: Needs

    @property
    def is_json(self) -> bool:
        return bool(re.search(r"\.(jsonl?|ndjson)(\.gz)?$", self.path.name.lower()))

    def load(self, shown_as: str, destination: Path) -> list[str]:
        """Writes the rows to a Parquet file, and returns the columns."""
        plain = destination.with_suffix(".txt")
        with self._open() as text, plain.open("w", encoding="utf-8") as copy:
            copy.writelines("\n" if line.isspace() else line for line in text)
        with duckdb.connect() as connection:
            try:
                names, reader = self._json(connection, plain) if self.is_json else self._csv(plain)
                columns = self._named(names)
                self.needs.check(self.place, columns)
                cells = [f"cell_{position}" for position in range(len(columns))]
                renamed = (f"{c} as {quoted(name)}" for c, name in zip(cells, columns, strict=True))
                connection.execute(f"""
                    copy (
                        select {", ".join(renamed)}, {literal(shown_as)} as liftmart_file
                        from {reader} as cells({", ".join(cells)})
                        where trim(concat({", ".join(cells)})) <> ''
                    ) to {literal(destination)}
                """)
            except duckdb.InvalidInputException as error:
                raise InputError(f"{self.place}: {_cause(error, plain)}") from None
        plain.unlink()
        return columns

    @contextmanager
    def _open(self) -> Iterator[TextIO]:
        encoding = _AS_SAVED.get(codecs.lookup(self.encoding).name, self.encoding)
        opener = gzip.open if self.path.suffix.lower() == ".gz" else open
        try:
            with opener(self.path, "rt", encoding=encoding) as text:
                yield text
        except UnicodeError:
            raise InputError(
                f"{self.place} is not {self.encoding} text. Save it as UTF-8 CSV, or state its "
                "encoding, as in encoding: shift_jis, cp1252 or utf-16."
            ) from None
        except (OSError, EOFError, zlib.error) as error:
            if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise  # the fault is with the disk that it is being copied to
            raise InputError(f"{self.place} can't be read: {error}") from None

    def _json(self, connection: duckdb.DuckDBPyConnection, plain: Path) -> tuple[list[str], str]:
        objects = f"read_json_objects({literal(plain)}, format = 'auto')"
        keys = connection.sql(f"select distinct unnest(json_keys(json)) from {objects} order by 1")
        names = [name for (name,) in keys.fetchall()]
        if not names:
            raise InputError(f"{self.place} is empty.")
        return names, f"read_json({literal(plain)}, columns = {_all_text(names)})"

    def _csv(self, plain: Path) -> tuple[list[str], str]:
        """The header is the first line that holds the most of the columns that the config names.

        DuckDB's own detection can take a ragged row for the header, and drop all above it.
        """
        wanted = set(self.needs.spellings)
        with plain.open(encoding="utf-8") as text:
            lines = [line[:100_000] for line in itertools.islice(text, _LINES_SEARCHED)]
        readings = [
            (
                number,
                separator,
                next(csv.reader([line], delimiter=separator, skipinitialspace=True)),
            )
            for number, line in enumerate(lines)
            for separator in _SEPARATORS
            if line.strip()
        ]
        if not readings:
            raise InputError(f"{self.place} is empty.")

        def fit(reading: tuple[int, str, list[str]]) -> tuple[int, int, int]:
            number, _, cells = reading
            return len(wanted & set(map(column_key, cells))), -number, len(cells)

        number, separator, names = max(readings, key=fit)
        return names, (
            f"read_csv({literal(plain)}, auto_detect = false, skip = {number + 1}, header = false, "
            f"delim = {literal(separator)}, quote = '\"', escape = '\"', "
            f"columns = {_all_text([str(position) for position in range(len(names))])})"
        )

    def _named(self, headers: list[str]) -> list[str]:
        spellings = self.needs.spellings
        names = [
            spellings.get(column_key(header), header.strip()) or f"column_{position}"
            for position, header in enumerate(headers, start=1)
        ]
        for name, count in Counter(name.lower() for name in names).items():
            if count > 1:
                raise InputError(f"{self.place} has two columns named {name!r}. Rename one.")
        return names


def _all_text(names: list[str]) -> str:
    return "{" + ", ".join(f"{literal(name)}: 'varchar'" for name in names) + "}"


def _cause(error: duckdb.Error, plain: Path) -> str:
    """DuckDB's account of the bad line, without its advice to skip such lines."""
    account = re.split(r"Possible fixes|Possible Solution|Try ", str(error))[0]
    account = account.replace("Invalid Input Error: ", "").replace(f' in file "{plain}"', "")
    lines = [line[:200].strip(" .") for line in account.splitlines() if line.strip()]
    return ". ".join(lines[:4]) + ". Correct that line."
