"""Opens the target's warehouse, to read what is published or to build and publish."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from liftmart import publishing
from liftmart.dbt_host import Host
from liftmart.errors import WarehouseError
from liftmart.warehouse import Warehouse
from liftmart.warehouse.duckdb_file import DuckDBFile, peek


@dataclass(frozen=True)
class Workspace:
    host: Host  # on DuckDB, pointed at the working copy
    warehouse: Warehouse
    scratch: Path
    # Ends the work, and shows readers what was put in the marts. If told to, it compacts a file.
    publish: Callable[[bool], None]


@contextmanager
def reading(host: Host) -> Iterator[Warehouse]:
    with peek(host.file, host.schema) if host.file else _server(host) as warehouse:
        yield warehouse


@contextmanager
def working(host: Host) -> Iterator[Workspace]:
    """Takes turns with other runs."""
    with publishing.scratch_folder(host.home / host.name) as scratch, ExitStack() as stack:
        if not host.file:
            warehouse = stack.enter_context(_server(host, takes_turn=True))
            yield Workspace(host, warehouse, scratch, publish=lambda _: None)
            return
        copy = stack.enter_context(publishing.working_copy(host.file, scratch))
        connection, host = stack.enter_context(ExitStack()), host.pointed_at(copy.file)

        def publish(compact: bool) -> None:
            connection.close()
            if compact:
                copy.compact()
            copy.publish()

        yield Workspace(host, connection.enter_context(_shared_file(host)), scratch, publish)


@contextmanager
def _shared_file(host: Host) -> Iterator[DuckDBFile]:
    """Through dbt's adapter, so that both see the profile's attachments and the working tables."""
    from dbt.adapters.duckdb.connections import DuckDBConnectionManager

    assert host.file
    try:
        with closing(_open(host, DuckDBConnectionManager)) as handle:
            warehouse = DuckDBFile(handle.cursor(), host.file, host.schema)
            # For relations that read Parquet, as liftmart's own reading of it does.
            warehouse.execute("set global parquet_can_have_nan = true")
            options = host.output.get("config_options", {}) | host.output.get("settings", {})
            warehouse.make_room(has_own_limit=bool({"memory_limit", "max_memory"} & options.keys()))
            yield warehouse
    finally:
        # Left open, dbt's connection keeps the file locked.
        DuckDBConnectionManager.close_all_connections()


@contextmanager
def _server(host: Host, takes_turn: bool = False) -> Iterator[Warehouse]:
    if host.output["type"] == "spark":
        from liftmart.warehouse.spark import Spark

        yield Spark(host.credentials().server_side_parameters, host.schema)
        return

    from dbt.adapters.postgres.connections import PostgresConnectionManager

    from liftmart.warehouse.postgres import Postgres

    with closing(_open(host, PostgresConnectionManager)) as handle:
        warehouse = Postgres(handle, host.schema)
        if takes_turn:
            warehouse.take_turn(publishing.WAIT_SECONDS)
        yield warehouse


def _open(host: Host, manager: Any) -> Any:
    from dbt.adapters.contracts.connection import Connection

    connection = Connection(manager.TYPE, "liftmart", credentials=host.credentials())
    try:
        return manager.open(connection).handle
    except Exception as error:  # each adapter lets its own driver's errors through
        raise WarehouseError(host.scrubbed(f"The warehouse can't be opened: {error}")) from None
