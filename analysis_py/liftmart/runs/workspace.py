"""Opens the target's warehouse, to read what is published or to build and publish."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from liftmart.dbt.connection import connected
from liftmart.dbt.project import OWN_PROJECT, DbtProject, result_tables
from liftmart.errors import WarehouseError
from liftmart.warehouse import Warehouse, files
from liftmart.warehouse.duckdb_file import DuckDBFile, peek


@dataclass(frozen=True)
class Workspace:
    project: DbtProject  # on DuckDB, pointed at the working copy
    warehouse: Warehouse
    scratch: Path
    # Ends the work, and shows readers what was put in the marts. If told to, it compacts a file.
    publish: Callable[[bool], None]

    def __post_init__(self) -> None:
        self.warehouse.published = result_tables(self.warehouse.database, self.warehouse.schema)


@contextmanager
def reading(project: DbtProject) -> Iterator[Warehouse]:
    with peek(project.file, project.schema) if project.file else connected(project) as warehouse:
        yield warehouse


@contextmanager
def working(project: DbtProject) -> Iterator[Workspace]:
    """Takes turns with other runs."""
    with files.scratch_folder(project.home / project.name) as scratch, ExitStack() as stack:
        if not project.file:
            server = stack.enter_context(connected(project))
            stack.enter_context(
                server.turn(files.WAIT_SECONDS, scratch.parent / f"turn-{project.name}")
            )
            yield Workspace(project, server, scratch, publish=lambda _: None)
            return
        copy = stack.enter_context(
            files.working_copy(project.file, scratch, project.folder != OWN_PROJECT)
        )
        connection, project = stack.enter_context(ExitStack()), project.pointed_at(copy.file)

        def publish(compact: bool) -> None:
            connection.close()
            if compact:
                copy.compact()
            copy.publish()

        yield Workspace(project, connection.enter_context(_shared_file(project)), scratch, publish)


@contextmanager
def _shared_file(project: DbtProject) -> Iterator[DuckDBFile]:
    """Through dbt's adapter, so that both see the profile's attachments and the working tables."""
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager

    assert project.file
    try:
        with closing(_open(project, DuckDBConnectionManager)) as handle:
            warehouse = DuckDBFile(handle.cursor(), project.file, project.schema)
            # For relations that read Parquet, as liftmart's own reading of it does.
            warehouse.execute("set global parquet_can_have_nan = true")
            options = project.output.get("config_options", {}) | project.output.get("settings", {})
            warehouse.make_room(has_own_limit=bool({"memory_limit", "max_memory"} & options.keys()))
            yield warehouse
    finally:
        # Left open, dbt's connection keeps the file locked.
        DuckDBConnectionManager.close_all_connections()


def _open(project: DbtProject, manager: Any) -> Any:
    from dbt.adapters.contracts.connection import Connection

    connection = Connection(manager.TYPE, "liftmart", credentials=project.credentials())
    try:
        return manager.open(connection).handle
    except Exception as error:  # each adapter lets its own driver's errors through
        raise WarehouseError(project.scrubbed(f"The warehouse can't be opened: {error}")) from None
