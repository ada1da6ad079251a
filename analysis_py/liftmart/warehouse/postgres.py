"""A Postgres database. Marts are changed in place, so views and grants on them last."""

import io
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import duckdb
import polars as pl
import psycopg2

from liftmart.errors import WarehouseError
from liftmart.warehouse.base import Warehouse
from liftmart.warehouse.tables import Column, Table, parquet_rows

_BY_OID: dict[int, pl.DataType] = {
    16: pl.Boolean(),
    **dict.fromkeys([20, 21, 23], pl.Int64()),
    **dict.fromkeys([700, 701, 1700], pl.Float64()),
    **dict.fromkeys([19, 25, 1042, 1043], pl.String()),
    1009: pl.List(pl.String()),
    1022: pl.List(pl.Float64()),
    1082: pl.Date(),
    1114: pl.Datetime("us"),
}
_NUMBER = "[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]{1,2})?"
# Postgres would take these zones for abbreviations of fixed offsets.
_CITIES = {
    "CET": "Europe/Brussels",
    "MET": "Europe/Brussels",
    "EET": "Europe/Athens",
    "WET": "Europe/Lisbon",
}
_NESTED = "struct", "list", "array", "map", "variant"  # loaded as the text of their JSON
_LOADED_AS = {
    "BOOLEAN": "boolean",
    **dict.fromkeys(["TINYINT", "SMALLINT", "INTEGER", "BIGINT"], "bigint"),
    **dict.fromkeys(["UTINYINT", "USMALLINT", "UINTEGER"], "bigint"),
    **dict.fromkeys(["UBIGINT", "HUGEINT", "DECIMAL"], "numeric"),
    **dict.fromkeys(["FLOAT", "DOUBLE"], "double precision"),
    "DATE": "date",
    **dict.fromkeys(["TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS"], "timestamp"),
    **dict.fromkeys(["TIMESTAMP WITH TIME ZONE", "TIMESTAMPTZ_NS"], "timestamptz"),
}


class Postgres(Warehouse):
    types: ClassVar = {
        **{name: name for name in ("text", "bigint", "boolean", "date")},
        "double": "double precision",
        "timestamp": "timestamp without time zone",
    }
    dialect = "postgres"
    fence = "offset 0"

    def __init__(self, connection: Any, schema: str) -> None:
        super().__init__(None, schema)
        connection.commit()
        connection.autocommit = True
        self._connection = connection

    def query(self, sql: str) -> pl.DataFrame:
        with self._cursor() as cursor:
            cursor.execute(sql)
            rows, described = cursor.fetchall(), cursor.description
        return pl.DataFrame(
            pl.Series(c.name, [row[i] for row in rows], _BY_OID.get(c.type_code), strict=False)
            for i, c in enumerate(described)
        )

    def execute(self, sql: str) -> None:
        with self._cursor() as cursor:
            cursor.execute(sql)

    def columns(self, table: Table) -> list[Column]:
        found = self.query(f"""
            select attname, format_type(atttypid, atttypmod), coalesce(col_description(attrelid, attnum), '')
            from pg_attribute
            where attrelid = to_regclass({self.literal(self.relation(table))}) and attnum > 0 and not attisdropped
            order by attnum
        """)
        return [Column(*row) for row in found.rows()]

    def column_types(self, relation: str) -> dict[str, str]:
        with self._cursor() as cursor:
            cursor.execute(f"select * from {relation} as described limit 0")
            codes = {column.name: column.type_code for column in cursor.description}
            cursor.execute("select format_type(unnest(%s::oid[]), null)", [list(codes.values())])
            return dict(zip(codes, (kind for (kind,) in cursor.fetchall()), strict=True))

    def store(self, query: str, table: Table, file: Path) -> str:
        relation = super().store(query, table, file)
        self.execute(f"analyze {relation}")
        return relation

    def stored_name(self, name: str) -> str:
        return name.encode()[:63].decode(errors="ignore")

    def json_of(self, value: str) -> str:
        return f"cast(to_json({value}) as text)"

    def number_or_null(self, text: str) -> str:
        return f"(case when {text} ~ '^ *{_NUMBER} *$' then cast({text} as double precision) end)"

    def local_clock(self, time: str, own_zone: str | None, zone: str) -> str:
        return super().local_clock(
            time, own_zone and _CITIES.get(own_zone, own_zone), _CITIES.get(zone, zone)
        )

    def descriptions(self, schema: str) -> dict[str, str | None]:
        found = self.query(f"""
            select relname, case when relkind = 'r' then obj_description(oid, 'pg_class') end from pg_class
            where relnamespace = to_regnamespace({self.literal(self.quoted(schema))})
        """)
        return dict(found.rows())

    def version(self) -> str:
        return str(self._connection.server_version)

    def relation(self, table: Table) -> str:
        return ".".join(map(self.quoted, filter(None, [table.schema, table.name])))

    def take_turn(self, seconds: float) -> None:
        """Runs on other machines wait until this connection closes."""
        self.execute(f"set lock_timeout = {round(1000 * seconds)}")
        try:
            self.execute(
                f"select pg_advisory_lock(hashtext({self.literal('liftmart ' + self.schema)}))"
            )
        except WarehouseError:
            busy = f"Another run is writing the schema {self.schema}."
            raise WarehouseError(f"{busy} Gave up after {seconds:g} seconds.") from None

    def expose(self, files: list[Path], table: Table) -> None:
        with duckdb.connect() as reader:
            rows = reader.sql(f"from {parquet_rows(files)}")
            kinds = [
                "text" if k.id in _NESTED else _LOADED_AS.get(str(k).split("(")[0], "text")
                for k in rows.types
            ]
            self.drop(table)
            self._create(table, [Column(*pair) for pair in zip(rows.columns, kinds, strict=True)])
            cells = (
                f"{'to_json' if kind.id in _NESTED else ''}({self.quoted(name)})::varchar as cell_{place}"
                for place, (name, kind) in enumerate(zip(rows.columns, rows.types, strict=True))
            )
            for batch in rows.select(", ".join(cells)).to_arrow_reader(100_000):
                self._copy(pl.DataFrame(batch), self.relation(table))
        self.execute(f"analyze {self.relation(table)}")

    def drop(self, table: Table) -> None:
        """Only for working relations: it takes the views on them along."""
        relation = self.relation(table)
        kind = self.query(
            f"select relkind::text from pg_class where oid = to_regclass({self.literal(relation)})"
        )
        if kind.height:
            self.execute(f"drop {'view' if kind.item() == 'v' else 'table'} {relation} cascade")

    def _create_schema(self, table: Table) -> None:
        # `if not exists` needs the right to create schemas, even where this one is there.
        name = self.literal(self.quoted(table.schema))
        if self.query(f"select to_regnamespace({name}) is null").item():
            super()._create_schema(table)

    def _hold(self, frame: pl.DataFrame, columns: list[Column]) -> str:
        listed = ", ".join(f"{self.quoted(column.name)} {column.type}" for column in columns)
        self.execute(
            f"drop table if exists pg_temp.new_rows; create temp table new_rows ({listed})"
        )
        self._copy(frame, "pg_temp.new_rows")
        return "pg_temp.new_rows"

    def _copy(self, frame: pl.DataFrame, relation: str) -> None:
        text = io.StringIO(frame.write_csv(include_header=False, quote_style="non_numeric"))
        with self._cursor() as cursor:
            cursor.copy_expert(f"copy {relation} from stdin (format csv)", text)

    def _swap(self, table: Table, built: Table) -> None:
        old, new = {c.name: c for c in self.columns(table)}, self.columns(built)
        if not old or table.schema != self.schema:
            super()._swap(table, built)
            return
        relation = self.relation(table)
        self.execute(f"delete from {relation}")
        for column in new:
            name, was = self.quoted(column.name), old.pop(column.name, None)
            if not was:
                self.execute(f"alter table {relation} add column {name} {column.type}")
            elif was.type != column.type:
                self.execute(f"alter table {relation} alter {name} type {column.type} using null")
        for name in old.keys() - set(self._columns_in_views(table)):
            self.execute(f"alter table {relation} drop column {self.quoted(name)}")
        self._insert(table, new, new, self.relation(built), None)
        self._describe(table, new)
        self.drop(built)

    def _columns_in_views(self, table: Table) -> Iterable[str]:
        return self.query(f"""
            select attname from pg_attribute
            join pg_depend on refobjid = attrelid and refobjsubid = attnum and classid = 'pg_rewrite'::regclass
            where attrelid = to_regclass({self.literal(self.relation(table))})
        """).to_series()

    @contextmanager
    def _cursor(self) -> Iterator[Any]:
        try:
            with self._connection.cursor() as cursor:
                yield cursor
        except psycopg2.Error as error:
            raise WarehouseError(f"The warehouse failed: {str(error).strip()}") from error
