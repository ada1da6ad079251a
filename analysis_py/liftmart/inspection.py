"""Commands that look at sources or marts, and build nothing."""

import tempfile
from pathlib import Path

import polars as pl

from liftmart.build import graph_var
from liftmart.config import read_config
from liftmart.connections import reading
from liftmart.dbt_host import find_host
from liftmart.dbt_runner import Dbt
from liftmart.errors import InputError
from liftmart.report import read_marts, write_report
from liftmart.report.chart_library import start_bundling
from liftmart.sources import resolve_sources


def validate(config: str | Path = "liftmart.yml", *, target: str | None = None) -> None:
    """Checks the config and its sources' columns."""
    path = Path(config)
    settings = read_config(path)
    host = find_host(settings, path, target)
    with tempfile.TemporaryDirectory() as folder, reading(host) as warehouse:
        scratch = Path(folder)

        def relation_of(ref: str) -> str:
            aside = host.pointed_at(scratch / host.file.name) if host.file else host
            return Dbt(aside, scratch, scratch, graph_var(settings)).relation_of(ref)

        resolve_sources(settings, path.parent, warehouse, scratch, relation_of)


def read_mart(
    name: str, config: str | Path = "liftmart.yml", *, target: str | None = None
) -> pl.DataFrame:
    """A whole published table, such as experiment_profiles."""
    host = find_host(read_config(Path(config)), Path(config), target)
    with reading(host) as warehouse:
        rows = warehouse.read_published(name)
    if not rows.width:
        raise InputError(f"{host.place} has no mart {name!r}. Has a run published?")
    return rows


def rebuild_report(config: str | Path = "liftmart.yml", *, target: str | None = None) -> Path:
    """Writes the report and its JSON, CSV and Markdown again, from the published marts."""
    path = Path(config)
    settings = read_config(path)
    host = find_host(settings, path, target)
    with reading(host) as warehouse:
        marts = read_marts(warehouse)
    if marts["run_history"].is_empty():
        raise InputError(f"{host.place} has no results. Call `liftmart run` first.")
    return write_report(
        marts, path.parent / "report", settings.timezone, start_bundling(path.parent / ".liftmart")
    )
