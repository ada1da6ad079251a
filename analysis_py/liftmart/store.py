"""What outlasts a run in the warehouse: rows that it did not rebuild, history, and the format."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path

import duckdb

from liftmart.errors import WarehouseError
from liftmart.warehouse import Warehouse, literal, quoted, replace_table

FORMAT = 1

DBT_EXPERIMENT_MARTS = (
    "experiment_profiles",
    "metric_coverage",
    "experiment_enrolment",
    "experiment_funnel",
    "experiment_moments",
)
LOG_MARTS = "log_volume", "log_outages"


@dataclass(frozen=True)
class Store:
    warehouse: Warehouse
    schema: str

    def check(self) -> None:
        """Refuses a file of a later format, or one in which a mart's name is someone else's."""
        tables = self.warehouse.tables
        marts = [
            n for n, table in tables.items() if table.relation.split(".")[-2] == quoted(self.schema)
        ]
        # liftmart describes every table that it makes.
        foreign = self.warehouse.query(f"""
            select name from (
                select database_name, schema_name, table_name as name, comment from duckdb_tables()
                union all select database_name, schema_name, view_name, null from duckdb_views()
            )
            where schema_name = {literal(self.schema)} and comment is null and lower(name) in {_listed(marts)}
        """)
        if foreign.height:
            raise WarehouseError(
                f"The warehouse has its own {foreign['name'][0]}, and a mart of that name would replace it. Rename it."
            )
        if (
            self.has("liftmart_format")
            and (stored := self.warehouse.read("liftmart_format")["version"][0]) > FORMAT
        ):
            raise WarehouseError(
                f"The warehouse has format {stored}, and this liftmart reads {FORMAT}. Upgrade it."
            )
        self.warehouse.write("liftmart_format", [{"version": FORMAT}])

    def carry(self, previous: Path, marts: Iterable[str], where: str) -> None:
        """Adds the last published rows that match, with any columns that only they have."""
        with self.warehouse.connect() as connection:
            connection.execute(f"attach {literal(previous)} as liftmart_previous (read_only)")
            for name in marts:
                old = f"liftmart_previous.{quoted(self.schema)}.{quoted(name)}"
                if self._columns(connection, name, "liftmart_previous"):
                    self._extend(
                        connection, name, f"(from {old} where {where})", "liftmart_previous"
                    )
            connection.execute("detach liftmart_previous")

    def mark_stale(self, marts: Iterable[str], where: str) -> None:
        with self.warehouse.connect() as connection:
            for name in marts:
                connection.execute(
                    f"update {self.warehouse.tables[name].relation} set is_stale = true where {where}"
                )

    def append(self, history: str, rows: Iterable[dict[str, object]]) -> None:
        """Adds to a history. Rows of earlier versions keep their columns, and lack later ones."""
        with self.warehouse.connect() as connection:
            connection.register("new_rows", self.warehouse.frame(history, rows))
            self._extend(connection, history, "new_rows", self.warehouse.path.stem)

    def has(self, name: str) -> bool:
        with self.warehouse.connect() as connection:
            return bool(self._columns(connection, name, self.warehouse.path.stem))

    def _columns(
        self, connection: duckdb.DuckDBPyConnection, name: str, database: str
    ) -> dict[str, str | None]:
        query = "select column_name, comment from duckdb_columns()"
        query += " where database_name = ? and schema_name = ? and table_name = ?"
        return dict(connection.execute(query, [database, self.schema, name]).fetchall())

    def _extend(
        self,
        connection: duckdb.DuckDBPyConnection,
        name: str,
        rows: str,
        database: str,
    ) -> None:
        table = self.warehouse.tables[name]
        own = self._columns(connection, name, self.warehouse.path.stem)
        comments = self._columns(connection, name, database) | own
        everything = (
            f"from {table.relation} union all by name from {rows}" if own else f"from {rows}"
        )
        replace_table(connection, table, everything, comments)


def among(column: str, values: Collection[str]) -> str:
    return f"{column} in {_listed(values)}"


def _listed(values: Iterable[str]) -> str:
    return f"({', '.join(map(literal, values))})"
