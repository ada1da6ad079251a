"""Runs made-up projects on the user's warehouse and on DuckDB, and compares their marts."""

import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import duckdb
import polars as pl
import yaml

from liftmart.config import read_config
from liftmart.dbt.connection import connected
from liftmart.dbt.project import DbtProject, find_project, project_beside
from liftmart.errors import InputError, LiftmartError
from liftmart.parity import awkward, raw_table
from liftmart.parity.comparison import MARTS, OF_STUDIES, differences
from liftmart.runs.build import Progress, silent
from liftmart.runs.pipeline import run_in
from liftmart.runs.workspace import reading
from liftmart.warehouse import Row

_COMPARED = *MARTS, *OF_STUDIES, "validation_results"
_RAW_TABLE = "raw_events"


@dataclass(frozen=True)
class WarehouseCheck:
    warehouse: str
    marts: pl.DataFrame  # step, mart, n_rows, n_differences and the first of those as `example`

    @property
    def passed(self) -> bool:
        return not self.marts["n_differences"].sum()


def check_warehouse(
    config: str | Path = "liftmart.yml",
    *,
    target: str | None = None,
    schema: str | None = None,
    keep: bool = False,
    progress: Progress = silent,
) -> WarehouseCheck:
    """The config only says which dbt project to take the target from, and need not exist."""
    path = Path(config)
    stated = read_config(path) if path.exists() else None
    found = find_project(stated, path, target) if stated else project_beside(path, target)
    if found.file:
        raise InputError(
            f"The target {found.target} is DuckDB, which is what other warehouses are compared with. "
            "Name another with --target."
        )
    scratch = schema or f"liftmart_check_{uuid.uuid4().hex[:8]}"
    with tempfile.TemporaryDirectory() as folder:
        here, there = Path(folder, "duckdb"), Path(folder, "server")
        project = replace(found.with_own_models().in_schema(scratch), home=there)
        with _emptied_afterwards(project, keep):
            rows = list(_compared(project, here, there, progress))
    return WarehouseCheck(str(project.place), pl.DataFrame(rows, infer_schema_length=None))


def _compared(project: DbtProject, here: Path, there: Path, progress: Progress) -> Iterator[Row]:
    def step(name: str, as_of: str) -> Iterator[Row]:
        progress(f"Running {name} on DuckDB")
        wanted = _marts(project_beside(here / "liftmart.yml", "duckdb"), here, as_of)
        progress(f"Running {name} on {project.place}")
        try:
            found = _marts(project, there, as_of)
        except LiftmartError as error:
            raise type(error)(f"The run of {name} failed on {project.place}. {error}") from None
        for mart, rows in wanted.items():
            lines = differences(found[mart], rows)
            counts = {"n_rows": rows.height, "n_differences": len(lines)}
            yield {"step": name, "mart": mart, **counts, "example": next(iter(lines), None)}

    for folder in here, there:
        folder.mkdir()
        awkward.write(folder)
    yield from step("files", awkward.AS_OF)

    # It takes the first project's place, so the marts change their columns and history is kept.
    with duckdb.connect(here / "liftmart.duckdb") as connection:
        connection.execute(f"create table {_RAW_TABLE} as {raw_table.WITH_HISTORY}")
    _configure_raw(here, _RAW_TABLE)
    _configure_raw(there, _loaded_raw(project, there))
    yield from step("a raw table", raw_table.AS_OF)
    yield from step("a later day", raw_table.LATER)


def _marts(project: DbtProject, folder: Path, as_of: str) -> dict[str, pl.DataFrame]:
    run_in(project, folder / "liftmart.yml", as_of)
    with reading(project) as warehouse:
        warehouse.prefetch_published(_COMPARED)
        return {name: warehouse.read_published(name) for name in _COMPARED}


def _configure_raw(folder: Path, relation: str) -> None:
    stated = yaml.safe_load(raw_table.CONFIG)
    for source in stated["ledger"], stated["profiles"], stated["identities"]:
        source["relation"] = relation
    for log in stated["logs"].values():
        log |= {"relation": relation, "partitions": True}
    (folder / "liftmart.yml").write_text(yaml.safe_dump(stated, sort_keys=False), "utf-8")


def _loaded_raw(project: DbtProject, folder: Path) -> str:
    """With `properties` in the warehouse's own type for JSON. The other nested columns are text."""
    awkward.derive(file := folder / "events.parquet", raw_table.WITH_HISTORY)
    with connected(project) as server:
        (loaded,) = server.expose([[file]], server.mart("loaded_events"))
        values = {name: server.quoted(name) for name in server.column_names(loaded)}
        values["properties"] = server.parsed_json(values["properties"])
        cells = ", ".join(f"{sql} as {server.own_name(name)}" for name, sql in values.items())
        return server.store(
            f"select {cells} from {loaded} as loaded", server.mart(_RAW_TABLE), file
        )


@contextmanager
def _emptied_afterwards(project: DbtProject, keep: bool) -> Iterator[None]:
    """Its schemas must be empty, so that all that is in them afterwards is its own."""
    schemas = project.schema, f"{project.schema}_liftmart"
    with connected(project) as server:
        for taken in filter(server.catalog, schemas):
            raise InputError(f"The schema {taken} has tables. Name an empty one with --schema.")
        new = [schema for schema in schemas if not server.has_schema(schema)]
    try:
        yield
    finally:
        if not keep:
            with connected(project) as server:
                server.clear([t for schema in schemas for t in server.catalog(schema).values()])
                server.run([server.sql.dropping_schema(schema) for schema in new])
