"""What a run would hand to dbt for each source, without dbt."""

from pathlib import Path

import duckdb

from liftmart.config import read_config
from liftmart.ingest.resolve import Sources
from liftmart.warehouse import Table
from liftmart.warehouse.duckdb_file import DuckDBFile


def read_sources(project, setup=None, warehouse=None, scans=None):
    """`setup` is SQL that makes the relations which the config names."""
    if not warehouse:
        warehouse = DuckDBFile(duckdb.connect(), Path("memory"), "main")
        warehouse.execute("set timezone = 'Asia/Tokyo'")
    if setup:
        warehouse.execute(setup)
    config, scratch = read_config(project.config), project.folder / "scratch"
    scratch.mkdir(exist_ok=True)
    sources = Sources(project.folder, scratch, warehouse, str)
    sources.use_scans(scans or {})
    sources.find(config, config.sources)
    sources.prepare(config, config, config.sources, Table(None, "working", ""))
    return sources


def rows_of(sources, label, *columns):
    listed = ", ".join(map(sources.warehouse.quoted, columns))
    relation = sources.settings[label].get("relation") or sources.relations[label]
    query = f"select {listed} from {relation} as given order by {listed}"
    return sources.warehouse.query(query).rows()
