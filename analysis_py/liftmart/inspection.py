"""Commands that look at sources or marts, and build nothing."""

import tempfile
from pathlib import Path

import duckdb
import polars as pl

from liftmart.build import graph_var
from liftmart.config import read_config
from liftmart.dbt_host import find_host
from liftmart.dbt_runner import Dbt
from liftmart.errors import InputError
from liftmart.report import read_marts, write_report
from liftmart.report.chart_library import start_bundling
from liftmart.sources import resolve_sources
from liftmart.warehouse import peek, quoted


def validate(config: str | Path = "liftmart.yml", *, target: str | None = None) -> None:
    """Checks the config and its sources' columns."""
    path = Path(config)
    settings = read_config(path)
    host = find_host(settings, path, target)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)

        def relation_of(ref: str) -> str:
            parsed = Dbt(host, scratch / host.database.name, scratch, graph_var(settings))
            return parsed.relation_of(ref)

        resolve_sources(settings, path.parent, host.database, scratch, relation_of)


def read_mart(
    name: str, config: str | Path = "liftmart.yml", *, target: str | None = None
) -> pl.DataFrame:
    """A whole published table, such as experiment_profiles."""
    host = find_host(read_config(Path(config)), Path(config), target)
    with peek(host.database) as connection:
        try:
            return pl.DataFrame(connection.sql(f"from {quoted(host.schema)}.{quoted(name)}").pl())
        except duckdb.CatalogException:
            raise InputError(
                f"{host.database} has no mart {name!r}. Has a run published?"
            ) from None


def rebuild_report(config: str | Path = "liftmart.yml", *, target: str | None = None) -> Path:
    """Writes the report and its JSON, CSV and Markdown again, from the published marts."""
    path = Path(config)
    settings = read_config(path)
    host = find_host(settings, path, target)
    with peek(host.database) as connection:
        marts = read_marts(connection, host.schema)
    if marts["run_history"].is_empty():
        raise InputError(f"{host.database} has no results. Call `liftmart run` first.")
    return write_report(
        marts, path.parent / "report", settings.timezone, start_bundling(path.parent / ".liftmart")
    )
