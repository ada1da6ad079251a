"""Databricks, as a local Spark in ANSI mode plays it behind the real dbt-databricks adapter.

Spark alone has neither Delta nor Unity Catalog. So `create or replace table`, `drop columns`, an
overwrite that reads its own table, the catalog's name and information_schema are emulated.
"""

import re
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest

LONGEST_STATEMENT = 16 * 2**20
_CATALOG = re.compile(
    r"`(?:shop|hive_metastore)`\.|(?<=schemas) in `?(?:shop|hive_metastore)\b`?", re.I
)
_COMMENT = re.compile(r"\A\s*/\*.*?\*/\s*", re.S)
_REPLACING = re.compile(r"create or replace table (\S+) (tblproperties .*)", re.S)
_OVERWRITING = re.compile(r"insert overwrite (\S+) (\(.*?\)) (select .* from \1 .*)", re.S)
_DROPPING = re.compile(r"alter table (\S+) drop columns \((.*)\)", re.S)


@dataclass
class Traffic:
    requests: list[str] = field(default_factory=list)
    statements: list[str] = field(default_factory=list)
    tags: set[str] = field(default_factory=set)  # of each session
    n_sessions: int = 0
    runtime: str = "16.4.x-scala2.13"  # of a cluster
    failing: str | None = None  # a pattern for the statements that are to fail


class _Connection:
    def __init__(self, spark, traffic):
        self.spark, self.traffic = spark, traffic

    def cursor(self):
        return _Cursor(self)

    def get_session_id_hex(self):
        return "0"

    def close(self):
        pass

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass


class _Cursor(_Connection):
    query_id = "0"

    def __init__(self, connection):
        super().__init__(connection.spark, connection.traffic)
        self.connection = connection

    def execute(self, sql, parameters=None):
        from databricks.sql.exc import ServerOperationError
        from pyspark.errors import PySparkException

        assert parameters is None
        assert len(sql.encode()) <= LONGEST_STATEMENT
        self.traffic.requests.append(sql)
        try:
            self._rows = self._answer(_COMMENT.sub("", sql).strip())
        except PySparkException as error:
            raise ServerOperationError(str(error)) from None
        return self

    @property
    def description(self):
        """The driver names only the outer type, and both kinds of timestamp alike."""
        kinds = ((name, re.match("[a-z]+", kind)[0]) for name, kind in self._types)
        return [(name, kind, None, None, None, None, None) for name, kind in kinds]

    def fetchall_arrow(self):
        return self._rows

    def fetchall(self):
        return list(zip(*(column.to_pylist() for column in self._rows.columns), strict=True))

    def fetchone(self):
        return self.fetchall()[0]

    def _answer(self, sql):
        from databricks.sql.exc import ServerOperationError

        if sql == "SET spark.databricks.clusterUsageTags.sparkVersion":
            sql = f"select 'version' as key, '{self.traffic.runtime}' as value"
        if "`shop`.information_schema" in sql:
            sql = self._with_information_schema(sql)
        sql = _CATALOG.sub("", sql)
        statements = sql[6:].split("\n;\n")[:-1] if sql.startswith("begin\n") else [sql]
        self.traffic.statements += statements
        emulated = _REPLACING, _OVERWRITING, _DROPPING
        if not self.traffic.failing and not any(p.match(s) for p in emulated for s in statements):
            statements = [sql]  # Spark runs scripts too
        for statement in statements:
            if self.traffic.failing and re.search(self.traffic.failing, statement):
                raise ServerOperationError("The warehouse was stopped.")
            for plain in self._without_delta(statement):
                rows = self.spark.sql(plain)
        self._types = rows.dtypes
        return rows.toArrow()

    def _without_delta(self, sql):
        from pyspark.sql.types import StructType

        if not (found := _REPLACING.match(sql) or _OVERWRITING.match(sql) or _DROPPING.match(sql)):
            return [sql]
        table, copy = found[1], f"{found[1].split('.')[0]}.copy_{uuid.uuid4().hex}"
        moving = [f"drop table if exists {table}", f"alter table {copy} rename to {table}"]
        if found.re is _OVERWRITING:
            filling = f"insert overwrite {table} {found[2]} select * from {copy}"
            return [f"create table {copy} as {found[3]}", filling, f"drop table {copy}"]
        if found.re is _REPLACING:
            is_new = not self.spark.catalog.tableExists(table)
            return [
                f"create table {table if is_new else copy} {found[2]}",
                *([] if is_new else moving),
            ]
        properties = dict(self.spark.sql(f"show tblproperties {table}").collect())
        assert properties["delta.columnMapping.mode"] == "name"
        kept = StructType(
            [f for f in self.spark.table(table).schema if f"`{f.name}`" not in found[2]]
        )
        about = self.spark.catalog.getTable(table).description
        self.spark.catalog.createTable(copy, source="parquet", schema=kept, description=about)
        listed = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
        filling = f"insert into {copy} select * except ({found[2]}) from {table}"
        return [f"alter table {copy} set tblproperties ({listed})", filling, *moving]

    def _with_information_schema(self, sql):
        """Of the one schema that the query asks about."""
        schema, tables, columns = re.search(r"table_schema = '(\w+)'", sql)[1], [], []
        if self.spark.catalog.databaseExists(schema):
            listed = self.spark.sql(f"show table extended in {schema} like '*'").collect()
            for _, name, _, about in (row for row in listed if not row.isTemporary):
                comment = re.search(r"^Comment: (.*?)\n[A-Z][\w ]+: ", about, re.M | re.S)
                kind = re.search(r"^Type: (\w+)", about, re.M)[1]
                tables.append((schema, name, kind, comment and comment[1]))
                columns += [
                    (schema, name, f.name, n, f.dataType.simpleString(), f.metadata.get("comment"))
                    for n, f in enumerate(self.spark.table(f"{schema}.{name}").schema)
                ]
        own = {
            "tables": (tables, "table_type string"),
            "columns": (columns, "column_name string, ordinal_position int, full_data_type string"),
        }
        for name, (rows, middle) in own.items():
            shape = f"table_schema string, table_name string, {middle}, comment string"
            self.spark.createDataFrame(rows, shape).createOrReplaceTempView(f"all_{name}")
        return sql.replace("`shop`.information_schema.", "all_")


@contextmanager
def standing_in(address):
    import databricks.sql
    from dbt.adapters.databricks.credentials import DatabricksCredentialManager
    from dbt.adapters.databricks.spog import probe
    from pyspark.sql.connect.session import SparkSession

    traffic, spark = Traffic(), SparkSession.builder.remote(address).create()
    spark.conf.set("spark.sql.ansi.enabled", "true")

    def connect(session_configuration, **_):
        traffic.n_sessions += 1
        traffic.tags.add(session_configuration.get("QUERY_TAGS"))
        return _Connection(spark, traffic)

    def sign_in(_):
        raise AssertionError("The SDK would look for its host.")

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(databricks.sql, "connect", connect)
        patch.setattr(probe, "probe_host", lambda _: probe.HostMetadata(None))
        patch.setattr(DatabricksCredentialManager, "_ensure_config", sign_in)
        made_up = {"HOST": "127.0.0.1", "HTTP_PATH": "/sql/1.0/warehouses/0", "TOKEN": "made_up"}
        for name, value in (made_up | {"CATALOG": "shop"}).items():
            patch.setenv(f"DATABRICKS_{name}", value)
        try:
            yield traffic
        finally:
            spark.client.release_session()
            spark.client.close()
