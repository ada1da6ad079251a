"""Every warehouse keeps, marks and replaces rows alike."""

import pytest

from liftmart.config import read_config
from liftmart.dbt.project import find_project
from liftmart.runs.workspace import working
from liftmart.warehouse import Column, Table
from liftmart.warehouse.base import RowsToKeep
from tests.project import SIMPLE

ODD = 'it\'s "\\" ${odd}\n会員'
ON_SERVERS = [
    pytest.param(name, marks=pytest.mark.servers)
    for name in ("postgres", "spark", "snowflake", "databricks")
]


@pytest.mark.parametrize("target", ["duckdb", *ON_SERVERS])
def test_kept_rows_survive_a_change_of_columns(project, target, request, monkeypatch):
    if target != "duckdb":
        request.getfixturevalue(target)
    monkeypatch.setenv("LIFTMART_SCHEMA", f"put_{target}")
    monkeypatch.setenv("DATABRICKS_CATALOG", "hive_metastore")  # other tests have Unity Catalog
    host = find_project(read_config(project.configure(SIMPLE).config), project.config, target)
    with working(host) as workspace:
        warehouse = workspace.warehouse

        def put(columns, rows, kept):
            declared = [Column(name, kind, ODD) for name, kind in columns.items()]
            table = Table(warehouse.database, warehouse.schema, "m", "Mine.", declared)
            with warehouse.transaction():
                warehouse.put(
                    table, table.frame([dict(zip(columns, row, strict=True)) for row in rows]), kept
                )
            found = warehouse.query(f"select * from {warehouse.relation(table)}").sort("id")
            return found.select(sorted(found.columns)).rows()

        first = {"id": "text", "is_stale": "boolean", "x": "bigint"}
        assert put(first, [(ODD, False, 1), ("", False, None)], None) == [
            ("", False, None),
            (ODD, False, 1),
        ]
        assert len(put(first, [("z", False, 3)], RowsToKeep("true"))) == 3
        odd = warehouse.among("id", [ODD])
        assert put(first, [("a", False, 4)], RowsToKeep(odd, stale=odd)) == [
            ("a", False, 4),
            (ODD, True, 1),
        ]
        assert put(
            {"id": "text", "x": "double", "y": "text"}, [("b", 0.1, "new")], RowsToKeep(odd)
        ) == [
            ("b", None, 0.1, "new"),
            (ODD, True, 1.0, None),
        ]
        # A Parquet table can't lose a column.
        assert put({"id": "text", "x": "double"}, [], RowsToKeep(odd, with_own_columns=False)) == [
            (ODD, None, 1.0, None) if target == "spark" else (ODD, 1.0)
        ]
        if target != "duckdb":
            warehouse.catalog(warehouse.schema, is_fresh=True)
        if target != "snowflake":  # fakesnow keeps no comment on a column
            assert {column.description for column in warehouse.columns(warehouse.mart("m"))} == {
                ODD
            }
        assert warehouse.descriptions(warehouse.schema)["m"] == "Mine."
