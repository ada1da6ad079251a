"""Commands that look at sources or marts, and build nothing."""

import tempfile
from pathlib import Path

import polars as pl

from liftmart.config import read_config
from liftmart.dbt.project import find_project
from liftmart.dbt.runner import Dbt
from liftmart.errors import InputError
from liftmart.ingest.resolve import Sources
from liftmart.report import read_marts, write_report
from liftmart.runs.plan import RunPlan
from liftmart.runs.variables import graph_var
from liftmart.runs.workspace import reading
from liftmart.studies import SECTIONS


def validate(config: str | Path = "liftmart.yml", *, target: str | None = None) -> None:
    """Checks the config and its sources' columns."""
    path = Path(config)
    settings = read_config(path)
    project = find_project(settings, path, target)
    with tempfile.TemporaryDirectory() as folder, reading(project) as warehouse:
        scratch = Path(folder)

        def relation_of(ref: str) -> str:
            aside = project.pointed_at(scratch / project.file.name) if project.file else project
            return Dbt(aside, scratch, scratch, graph_var(settings)).relation_of(ref)

        settings = RunPlan.of(settings, None).narrowed
        sources = Sources(path.parent, scratch, warehouse, relation_of)
        sources.find(settings, settings.sources)
        sources.narrow(settings, settings.sources, None)


def read_mart(
    name: str, config: str | Path = "liftmart.yml", *, target: str | None = None
) -> pl.DataFrame:
    """A whole published table, such as experiment_profiles."""
    project = find_project(read_config(Path(config)), Path(config), target)
    with reading(project) as warehouse:
        rows = warehouse.read_published(name)
    if not rows.width:
        raise InputError(f"{project.place} has no mart {name!r}. Has a run published?")
    return rows


def rebuild_report(config: str | Path = "liftmart.yml", *, target: str | None = None) -> Path:
    """Writes the report and its JSON, CSV and Markdown again, from the published marts."""
    path = Path(config)
    settings = read_config(path)
    project = find_project(settings, path, target)
    with reading(project) as warehouse:
        marts = read_marts(warehouse.read_published, SECTIONS)
    if marts["run_history"].is_empty():
        raise InputError(f"{project.place} has no results. Call `liftmart run` first.")
    return write_report(marts, SECTIONS, path.parent / "report", settings.timezone)
