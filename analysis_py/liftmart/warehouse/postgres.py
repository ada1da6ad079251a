"""A Postgres database, where a transaction can change columns too."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

import duckdb
import polars as pl

from liftmart.errors import WarehouseError
from liftmart.warehouse.changes import Statements
from liftmart.warehouse.server import Server
from liftmart.warehouse.tables import Column, Table, frame_of, parquet_rows, tables_of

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


class _Statements(Statements):
    def creating(self, table: Table, rows: str | None) -> list[str]:
        listed = ", ".join(map(self.column, table.columns))
        filling = [self.inserting(table, rows)] if rows else []
        creating = f"create table {self.relation(table)} ({listed})"
        return [creating, *self.describing(table, table.columns), *filling]

    def replacing(self, old: Table, table: Table, rows: str) -> list[str]:
        relation, wanted = self.relation(table), {c.name.lower(): c for c in table.columns}
        statements = [f"create temp table replacement as {rows}", *self.emptying(table)]
        for column in old.columns:
            if not (new := wanted.pop(column.name.lower(), None)):
                statements += self.removing(table, [column])
                continue
            name = self.name(new.name)
            if new.name != column.name:
                statements.append(
                    f"alter table {relation} rename {self.name(column.name)} to {name}"
                )
            if new.type != column.type:
                statements.append(f"alter table {relation} alter {name} type {new.type} using null")
        return [
            *statements,
            *(self.adding(table, list(wanted.values())) if wanted else []),
            self.inserting(table, "select * from pg_temp.replacement"),
            "drop table pg_temp.replacement",
            *self.describing(table, table.columns),
        ]

    def storing(self, table: Table, rows: str) -> list[str]:
        relation = self.relation(table)
        return [self.dropping(table), f"create table {relation} as {rows}", f"analyze {relation}"]

    def adding(self, table: Table, columns: list[Column]) -> list[str]:
        return super().adding(table, columns) + self.describing(table, columns)

    def removing(self, table: Table, columns: list[Column]) -> list[str]:
        """A column that a view reads stays, and is empty."""
        in_views = self.warehouse.query(f"""
            select attname from pg_attribute
            join pg_depend on refobjid = attrelid and refobjsubid = attnum and classid = 'pg_rewrite'::regclass
            where attrelid = to_regclass({self.literal(self.relation(table))})
        """)["attname"]
        unread = [column for column in columns if column.name not in in_views]
        return super().removing(table, unread) if unread else []

    def dropping(self, table: Table) -> str:
        """Only working relations are dropped, and they take the views on them along."""
        return f"{super().dropping(table)} cascade"

    def column(self, column: Column) -> str:
        return f"{self.name(column.name)} {column.type}"


class Postgres(Server):
    types: ClassVar = {
        **{name: name for name in ("text", "bigint", "boolean", "date")},
        "double": "double precision",
        "timestamp": "timestamp without time zone",
    }
    dialect = "postgres"
    fence = "offset 0"
    wide_type = "numeric"
    statements = _Statements
    longest_query = 10**8

    def __init__(self, adapter: Any, database: str | None, schema: str) -> None:
        super().__init__(adapter, None, schema)
        self.handle.commit()
        self.handle.autocommit = True
        self.execute("set jit = off")  # compiling a query on many partitions can take minutes
        self._type_names: dict[int, str] = {}

    def query(self, sql: str) -> pl.DataFrame:
        with self._cursor() as cursor:
            cursor.execute(sql)
            kinds = {c.name: _BY_OID.get(c.type_code) for c in cursor.description}
            return frame_of(cursor.fetchall(), kinds)

    def execute(self, sql: str) -> None:
        with self._cursor() as cursor:
            cursor.execute(sql)

    def describe(self, sql: str) -> list[Column]:
        with self._cursor() as cursor:
            cursor.execute(f"{sql} limit 0")
            described = cursor.description
        if not self._type_names:
            names = self.query("select oid::bigint as code, format_type(oid, null) from pg_type")
            # With no length these would mean a length of one.
            self._type_names = dict(names.rows()) | {1042: "text", 1560: "bit varying"}
        return [Column(c.name, self._type_names.get(c.type_code, "unknown")) for c in described]

    def read_catalog(self, schema: str) -> dict[str, Table]:
        found = self.query(f"""
            select relname, relkind = 'v' as is_view, obj_description(pg_class.oid, 'pg_class'),
                attname, format_type(atttypid, null), col_description(attrelid, attnum)
            from pg_class join pg_attribute on attrelid = pg_class.oid and attnum > 0 and not attisdropped
            where relnamespace = to_regnamespace({self.literal(self.quoted(schema))})
                and relkind in ('r', 'p', 'v', 'm', 'f')
            order by relname, attnum
        """)
        return tables_of(None, schema, found.rows())

    def has_schema(self, schema: str) -> bool:
        name = self.literal(self.quoted(schema))
        return bool(self.query(f"select to_regnamespace({name}) is not null").item())

    def load(self, file: Path, table: Table) -> str:
        relation, listed = self.relation(table), ", ".join(map(self.sql.column, table.columns))
        self.run([self.sql.dropping(table), f"create unlogged table {relation} ({listed})"])
        with duckdb.connect() as reader, self._cursor() as cursor:
            rows = reader.sql(f"select columns(*)::varchar from {parquet_rows([file])}")
            for batch in rows.to_arrow_reader(100_000):
                text = pl.DataFrame(batch).write_csv(
                    include_header=False, quote_style="non_numeric"
                )
                cursor.copy_expert(f"copy {relation} from stdin (format csv)", io.StringIO(text))
        self.execute(f"analyze {relation}")
        return relation

    def publish(self, before: list[str], within: list[str], after: list[str]) -> None:
        super().publish([], before + within + after, [])

    @contextmanager
    def turn(self, seconds: float, note: Path) -> Iterator[None]:
        """The lock goes with the connection."""
        key = self.literal(f"liftmart {self.schema}")
        try:
            self.execute(
                f"set lock_timeout = {round(1000 * seconds)}; select pg_advisory_lock(hashtext({key}))"
            )
        except WarehouseError:
            busy = f"Another run is writing the schema {self.schema}."
            raise WarehouseError(f"{busy} Gave up after {seconds:g} seconds.") from None
        yield

    def version(self) -> str:
        return str(self.handle.server_version)

    def full_name(self, table: Table) -> str:
        return ".".join(map(self.quoted, filter(None, [table.schema, table.name])))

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

    @contextmanager
    def _cursor(self) -> Iterator[Any]:
        with self.plain_errors(), self.handle.cursor() as cursor:
            yield cursor


WAREHOUSE = Postgres
