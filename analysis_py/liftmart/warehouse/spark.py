"""A Spark session. It has no transactions, so new tables are all written before any is renamed."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

import duckdb
import polars as pl
from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from liftmart.errors import WarehouseError
from liftmart.warehouse.base import RowsToKeep, Warehouse
from liftmart.warehouse.tables import Column, Table, parquet_rows, partitions_of


class Spark(Warehouse):
    types: ClassVar = {
        **{name: name for name in ("bigint", "double", "boolean", "date")},
        "text": "string",
        "timestamp": "timestamp_ntz",
    }
    dialect = "spark"
    instant_type = "timestamp_ltz"

    def __init__(self, settings: Mapping[str, str], schema: str) -> None:
        """dbt finds this session, since it asks for one in the same way."""
        super().__init__(None, schema)
        self._swaps: list[tuple[Table, Table]] = []
        with _plain_errors():
            builder = SparkSession.builder.enableHiveSupport().config(map=dict(settings))
            self._session = builder.getOrCreate()
            # Hive's metastore warns with a stack trace for each table that has a plain timestamp.
            if not self._session.conf.get("spark.log.level", None):
                self._session.sparkContext.setLogLevel("ERROR")

    def query(self, sql: str) -> pl.DataFrame:
        with _plain_errors():
            return pl.DataFrame(self._session.sql(sql).toArrow())

    def execute(self, sql: str) -> None:
        with _plain_errors():
            self._session.sql(sql)

    def columns(self, table: Table) -> list[Column]:
        with _plain_errors():
            if not self._session.catalog.tableExists(self.relation(table)):
                return []
            fields = self._session.table(self.relation(table)).schema.fields
        return [
            Column(f.name, f.dataType.simpleString(), f.metadata.get("comment", "")) for f in fields
        ]

    def column_types(self, relation: str) -> dict[str, str]:
        with _plain_errors():
            kinds = self._session.sql(f"select * from {relation} as described").dtypes
        return {name: "timestamptz" if kind == "timestamp" else kind for name, kind in kinds}

    def local_clock(self, time: str, own_zone: str | None, zone: str) -> str:
        if not own_zone:
            time = f"timestamp_ntz '1970-01-01' + interval '0.000001' second * unix_micros({time})"
        return f"convert_timezone({self.literal(own_zone or 'UTC')}, {self.literal(zone)}, {time})"

    def descriptions(self, schema: str) -> dict[str, str | None]:
        with _plain_errors():
            if not self._session.catalog.databaseExists(schema):
                return {}
        tables = self.query(f"show table extended in {self.quoted(schema)} like '*'")
        comment = pl.col("information").str.extract(r"(?m)^Comment: (.+)$")
        return dict(tables.filter(~pl.col("isTemporary")).select("tableName", comment).rows())

    def version(self) -> str:
        return str(self._session.version)

    def quoted(self, name: str) -> str:
        return "`" + name.replace("`", "``") + "`"

    def literal(self, text: object) -> str:
        # Spark would put a variable's value in place of ${name}, even inside quotes.
        return "'" + re.sub(r"['\\]", r"\\\g<0>", str(text)).replace("${", "$\\u007b") + "'"

    def expose(self, files: list[Path], table: Table) -> None:
        """Executors read the files in place, so they must see them at the same paths."""
        # Otherwise a column that only some files have would be missed.
        self._session.conf.set("spark.sql.parquet.mergeSchema", "true")
        paths = [re.sub(r"[\\*?\[\]{},]", r"\\\g<0>", str(file)[1:]) for file in files]
        pattern = "file:/" + (paths[0] if len(paths) == 1 else "{" + ",".join(paths) + "}")
        rows = f"parquet.{self.quoted(pattern)}"
        partitions = self._partitions(files)
        own = [self.quoted(name) for name in self.column_names(rows) if name not in partitions]
        cells = [*own, *(f"{sql} as {self.quoted(name)}" for name, sql in partitions.items())]
        self._create_schema(table)
        self.execute(
            f"create or replace view {self.relation(table)} as select {', '.join(cells)} from {rows}"
        )

    def _partitions(self, files: list[Path]) -> dict[str, str]:
        """SQL for the Hive partitions, as DuckDB types them. Spark finds none in a list of files."""
        if not (keys := partitions_of(files[0])):
            return {}
        with duckdb.connect() as reader:
            rows = reader.sql(f"from {parquet_rows(files)}")
            kinds = dict(zip(rows.columns, map(str, rows.types), strict=True))
        path = "url_decode(replace(_metadata.file_path, '+', '%2B'))"
        found = {}
        for key in (key for key in keys if key in kinds):
            folder = self.literal(f".*/{re.escape(key)}=([^/]*)/")
            text = f"url_decode(replace(regexp_extract({path}, {folder}), '+', '%2B'))"
            known = (
                f"case when {text} not in ('NULL', '__HIVE_DEFAULT_PARTITION__') then {text} end"
            )
            found[key] = f"try_cast({known} as {self.types.get(kinds[key].lower(), 'string')})"
        return found

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._swaps = []
        yield
        # Every old table goes before any new one comes, so no reader sees the two mixed.
        for table, _ in reversed(self._swaps):
            self.drop(table)
        for table, built in self._swaps:
            self.execute(f"alter table {self.relation(built)} rename to {self.relation(table)}")

    def clear(self, tables: Iterable[Table]) -> None:
        tables = list(tables)
        for schema in {
            table.schema for table in tables if self._session.catalog.databaseExists(table.schema)
        }:
            views = set(self.query(f"show views in {self.quoted(schema)}")["viewName"])
            for table in (table for table in tables if table.schema == schema):
                kind = "view" if table.name in views else "table"
                self.execute(f"drop {kind} if exists {self.relation(table)}")

    def _changes_in_place(self, kept: RowsToKeep | None) -> bool:
        return kept == RowsToKeep("true")

    def _hold(self, frame: pl.DataFrame, columns: list[Column]) -> str:
        listed = ", ".join(f"{self.quoted(column.name)} {column.type}" for column in columns)
        with _plain_errors():
            rows = self._session.createDataFrame(
                frame.to_arrow(compat_level=pl.CompatLevel.oldest()), listed
            )
            rows.coalesce(1).createOrReplaceTempView("liftmart_new_rows")
        return "liftmart_new_rows"

    def _create(self, table: Table, columns: list[Column]) -> None:
        self._create_schema(table)
        listed = (
            f"{self.quoted(c.name)} {c.type} comment {self.literal(c.description)}" for c in columns
        )
        self.execute(
            f"create table {self.relation(table)} ({', '.join(listed)}) comment {self.literal(table.description)}"
        )

    def _swap(self, table: Table, built: Table) -> None:
        self._swaps.append((table, built))


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (PySparkException, Py4JError) as error:
        raise WarehouseError(
            f"The warehouse failed: {str(error).strip().splitlines()[0]}"
        ) from error
