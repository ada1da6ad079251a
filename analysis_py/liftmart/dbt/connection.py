"""Opens a server's warehouse through its dbt adapter, with the credentials that dbt would use."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from types import SimpleNamespace

import yaml

from liftmart.dbt.project import DbtProject
from liftmart.errors import WarehouseError
from liftmart.warehouse.server import Server


@contextmanager
def connected(project: DbtProject) -> Iterator[Server]:
    """The adapter is apart from the one that dbt makes, which closes its connections after each command."""
    from dbt.adapters.contracts.connection import QueryComment
    from dbt.adapters.factory import get_adapter_class_by_name

    kind, credentials = project.output["type"], project.credentials()
    stated = yaml.safe_load((project.folder / "dbt_project.yml").read_bytes())
    config = SimpleNamespace(
        credentials=credentials,
        quoting=stated.get("quoting") or {},
        project_name="liftmart",
        profile_name=project.profile,
        target_name=project.target,
        target_path="target",
        query_comment=QueryComment(),
        threads=1,
        cli_vars={},
        flags={},
        log_cache_events=False,
    )
    adapter = get_adapter_class_by_name(kind)(config, get_context("spawn"))
    try:
        try:
            adapter.acquire_connection("liftmart").handle  # noqa: B018 (this opens it)
        except Exception as error:  # each adapter lets its own driver's errors through
            message = project.scrubbed(f"The warehouse can't be opened: {error}")
            raise WarehouseError(message) from None
        module = importlib.import_module(f"liftmart.warehouse.{kind}")
        yield module.WAREHOUSE(adapter, credentials.database, project.schema)
    finally:
        with suppress(Exception):  # whatever ended the run says more
            adapter.cleanup_connections()
