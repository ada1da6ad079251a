"""Looks at a file's columns, and guesses what each is for."""

import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import duckdb

from liftmart.config.experiments import MAX_VARIANTS
from liftmart.errors import InputError
from liftmart.ingest.files import PARQUET_SUFFIXES, find_files
from liftmart.ingest.needs import Needs, column_key
from liftmart.ingest.text_files import TextFiles
from liftmart.warehouse import literal, quoted

# Headers that say what a column is, the likeliest first.
NAMES = {
    "experiment_id": [
        "experiment_id",
        "experiment",
        "experiment_name",
        "test_id",
        "test_name",
        "実験",
    ],
    "variant": [
        *(
            "variant",
            "variation",
            "variant_id",
            "variation_id",
            "arm",
            "test_group",
            "group",
            "treatment",
        ),
        *("treated", "treat", "bucket", "version", "segment", "群", "グループ"),
    ],
    "profile_id": [
        *("profile_id", "user_id", "userid", "customer_id", "client_id", "member_id", "visitor_id"),
        *("user", "uid", "会員id", "ユーザーid", "id"),
    ],
    "event_id": ["event_id"],
    "ingested_at": ["ingested_at", "received_at", "loaded_at"],
    "time": [
        "assigned_at",
        "occurred_at",
        "valid_from",
        "timestamp",
        "event_time",
        "time",
        "date",
        "日時",
        "日付",
    ],
}
_YEAR_LAST = r"(\d\d?)[-/.](\d\d?)[-/.]\d{4}.*"
_YEAR_FIRST = r"\d{4}[-/]\d\d?[-/]\d\d?"
_LOOKS_LIKE_TIME = f"{_YEAR_FIRST}.*|{_YEAR_LAST}"
_LOOKS_LIKE_NUMBER = r"[^\w\s]{0,2}\d[\d., ]*%?"
_ID = r"(.*[\W_])?(uu|gu|u)?id|.*[a-z]{4}id|column_\d+"
_NO_ID = r".*(paid|valid|android|liquid|hybrid|void|bid)"


@dataclass(frozen=True)
class Column:
    name: str
    values: list[str]  # the first few distinct ones, in order
    n_distinct: int
    is_unique: bool  # enough so to name a row
    is_number: bool
    is_time: bool
    misfit: str | None  # a cell that keeps a column of mostly numbers from being read as them
    day_first: bool | None  # of dates that end with the year, if any of them tells
    earliest: datetime | None  # of those that begin with the year


@dataclass(frozen=True)
class Sheet:
    path: str
    encoding: str
    columns: list[Column]
    arms: dict[str | None, list[str]]  # each experiment's variants, if it is a ledger

    def named(self, role: str) -> Column | None:
        return next(self._all_named(role), None)

    def _all_named(self, role: str) -> Iterator[Column]:
        by_key = {column_key(column.name): column for column in self.columns}
        return (by_key[name] for name in NAMES[role] if name in by_key)

    @property
    def variant(self) -> Column | None:
        return next((c for c in self._all_named("variant") if c.n_distinct <= MAX_VARIANTS), None)

    @property
    def time(self) -> Column | None:
        dated = (c for c in self.columns if c.is_time and c is not self.named("ingested_at"))
        return self.named("time") or next(dated, None)


def survey(pattern: str, encoding: str) -> Sheet:
    """Of a glob, the first file speaks for all."""
    file = find_files(pattern, pattern, Path())[0]
    with tempfile.TemporaryDirectory() as folder, duckdb.connect() as connection:
        if file.suffix.lower() not in PARQUET_SUFFIXES:
            needs = Needs({}, [name for names in NAMES.values() for name in names])
            try:
                [file] = TextFiles({file: pattern}, "", encoding, needs).load(Path(folder))
            except InputError as error:  # there is no config yet to state it in
                raise InputError(
                    str(error).replace("as in encoding:", "as in --encoding")
                ) from None
        try:
            connection.execute(
                f"create view cells as select trim(columns(*)::text) as '\\0' from read_parquet({literal(file)})"
            )
            names = [
                name for name in connection.sql("from cells").columns if name != "liftmart_file"
            ]
            sheet = Sheet(pattern, encoding, [_column(connection, name) for name in names], {})
        except duckdb.Error as error:
            raise InputError(f"{pattern} can't be read: {str(error).splitlines()[0]}") from None
        if variant := sheet.variant:
            experiment = sheet.named("experiment_id")
            arms = connection.sql(f"""
                select {quoted(experiment.name) if experiment else "null"}, list_sort(list(distinct {quoted(variant.name)}))
                from cells where {quoted(variant.name)} not in ('', 'NA') group by 1 order by 1 limit 500
            """)
            sheet.arms.update(arms.fetchall())
    return sheet


def _column(connection: duckdb.DuckDBPyConnection, name: str) -> Column:
    def fits(pattern: str) -> str:
        return f"regexp_full_match(cell, {literal(pattern)})"

    def passes_twelve(part: int) -> str:
        found = f"regexp_extract(cell, {literal('^' + _YEAR_LAST)}, {part})"
        return f"bool_or(try_cast({found} as integer) > 12)"

    [(values, n_distinct, n_rows, misfit, share, is_time, day_first, month_first, earliest)] = (
        connection.sql(f"""
        select
            min(cell, 5),
            count(*),
            sum(n),
            min(cell) filter (not is_number),
            sum(n * (is_number or {fits(_LOOKS_LIKE_NUMBER)})::integer) / sum(n),
            bool_and({fits(_LOOKS_LIKE_TIME)}),
            {passes_twelve(1)},
            {passes_twelve(2)},
            min(try_cast(regexp_extract(cell, {literal("^" + _YEAR_FIRST)}) as timestamp)) filter (cell >= '1971')
        from (
            select
                *,
                lower(cell) in ('true', 'false')
                    or isfinite(try_cast(cell as double)) is true and not {fits("0[0-9].*")} as is_number
            from (select {quoted(name)} as cell, count(*) as n from cells group by 1)
            where cell not in ('', 'NA') and lower(cell) <> 'nan'
        )
    """).fetchall()
    )
    key = column_key(name)
    is_id = bool(re.fullmatch(_ID, key)) and not re.fullmatch(_NO_ID, key)
    is_amount = bool(n_distinct) and not is_id and not is_time and share > 0.5
    return Column(
        name,
        values or [],
        n_distinct,
        n_distinct > 0.5 * (n_rows or 0),
        is_amount and misfit is None,
        bool(is_time),
        misfit if is_amount else None,
        True if day_first else False if month_first else None,
        earliest,
    )
