"""Commands that look at sources or marts, and build nothing."""

import functools
import shutil
import tempfile
from pathlib import Path

import polars as pl

from liftmart.config import read_config
from liftmart.dbt.lineage import Lineage
from liftmart.dbt.project import find_project
from liftmart.dbt.runner import Dbt
from liftmart.errors import InputError, WarehouseError
from liftmart.guard.data_docs import build_data_docs
from liftmart.ingest.resolve import Sources
from liftmart.report import marts_read, read_marts, write_report
from liftmart.report.sections import Origin
from liftmart.runs.plan import RunPlan
from liftmart.runs.redaction import Redactor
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

        @functools.cache
        def lineage() -> Lineage:
            aside = project.pointed_at(scratch / project.file.name) if project.file else project
            return Dbt(aside, scratch, scratch, graph_var(settings)).lineage

        def relation_of(ref: str) -> str:
            return str(lineage().source(ref).relation_name)

        if settings.has_own_project:
            lineage()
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
        warehouse.prefetch_published(marts_read(SECTIONS))
        marts = read_marts(warehouse.read_published, SECTIONS)
    if marts["run_history"].is_empty():
        raise InputError(f"{project.place} has no results. Call `liftmart run` first.")
    origin = Origin(settings.timezone, warehouse, Redactor(settings))
    return write_report(marts, SECTIONS, path.parent / "report", origin)


def data_docs(
    config: str | Path = "liftmart.yml", *, runs: int = 10, target: str | None = None
) -> Path:
    """Writes Data Docs for each suite's latest validations, and returns the first page."""
    if runs < 1:
        raise InputError("--runs must be 1 or more.")
    path = Path(config)
    project = find_project(read_config(path), path, target)
    with reading(project) as warehouse:
        history = warehouse.read_published("validation_history")
        started = warehouse.read_published("run_history")
    if history.is_empty():
        raise InputError(f"{project.place} has no validation results. Call `liftmart run` first.")
    history = history.join(started.select("run_id", "started_at"), on="run_id")
    history = history.filter(
        pl.col("started_at").rank("dense", descending=True).over("suite") <= runs
    )
    folder = path.parent / "report" / "data-docs"
    try:
        folder.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as aside:
            build_data_docs(history, Path(aside) / "site")
            shutil.rmtree(folder, ignore_errors=True)
            (Path(aside) / "site").rename(folder)
    except OSError as error:
        raise WarehouseError(f"{folder} can't be written: {error.strerror}.") from None
    return folder / "index.html"
