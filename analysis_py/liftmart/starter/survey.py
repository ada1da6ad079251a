"""Looks at a file's columns, and guesses what each is for."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import duckdb

from liftmart.errors import InputError
from liftmart.sources.needs import Needs, column_key
from liftmart.sources.resolve import PARQUET_SUFFIXES, find_files
from liftmart.sources.text_files import TextFile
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
_LOOKS_LIKE_TIME = r"\d{4}[-/]\d\d?[-/]\d\d?.*|\d\d?[-/.]\d\d?[-/.]\d{4}.*"


@dataclass(frozen=True)
class Column:
    name: str
    values: list[str]  # the first few distinct ones, in order
    n_distinct: int
    is_number: bool
    is_time: bool


@dataclass(frozen=True)
class Sheet:
    path: str
    columns: list[Column]
    arms: dict[str | None, list[str]]  # each experiment's variants, if it is a ledger

    def named(self, role: str) -> Column | None:
        by_key = {column_key(column.name): column for column in self.columns}
        return next((by_key[name] for name in NAMES[role] if name in by_key), None)

    @property
    def variant(self) -> Column | None:
        column = self.named("variant")
        return column if column and column.n_distinct <= 50 else None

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
            TextFile(file, pattern, encoding, needs).load("", file := Path(folder) / "rows.parquet")
        try:
            connection.execute(
                f"create view cells as select trim(columns(*)::text) as '\\0' from read_parquet({literal(file)})"
            )
            names = [
                name for name in connection.sql("from cells").columns if name != "liftmart_file"
            ]
            sheet = Sheet(pattern, [_column(connection, name) for name in names], {})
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
    [(values, n_distinct, is_number, is_time)] = connection.sql(f"""
        select
            min(cell, 5),
            count(*),
            bool_and(lower(cell) in ('true', 'false') or isfinite(try_cast(cell as double)) is true and cell !~ '0\\d.*'),
            bool_and(cell ~ {literal(_LOOKS_LIKE_TIME)})
        from (select distinct {quoted(name)} as cell from cells) where cell not in ('', 'NA')
    """).fetchall()
    is_id = re.search(r"(^|_|[a-z]{4})id$|^column_\d+$", column_key(name)) and not column_key(
        name
    ).endswith("paid")
    return Column(name, values or [], n_distinct, bool(is_number) and not is_id, bool(is_time))
