"""dbt fires on-run-start and on-run-end in every command. A run is several commands, and fires each once."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

START, END = "on-run-start", "on-run-end"


@contextmanager
def firing(due: Collection[str], earlier: Sequence[Any], schemas: set[Any]) -> Iterator[None]:
    """Within this, `dbt build` fires only the hooks that are `due`, for which dbt has no option.

    on-run-end is also told of the `earlier` commands' results, and of these (database, schema) pairs.
    """
    from dbt.task import build

    usual: Any = build.BuildTask

    class PartOfARun(usual):  # type: ignore[misc]
        def get_hooks_by_type(self, kind: str) -> Any:
            return super().get_hooks_by_type(kind) if kind in due else []

        def safe_run_hooks(self, adapter: Any, kind: str, context: dict[str, Any]) -> Any:
            if kind == END:
                own = [r for r in context["results"] if r.node.package_name != "liftmart"]
                built = (r.node for r in earlier if r.node.is_relational and r.status == "success")
                places = {*schemas, *context["database_schemas"]}
                places.update((node.database, node.schema) for node in built)
                context = context | {
                    "results": [*earlier, *own],
                    "database_schemas": list(places),
                    "schemas": sorted({schema for _, schema in places}),
                }
            return super().safe_run_hooks(adapter, kind, context)

    build.BuildTask = PartOfARun
    try:
        yield
    finally:
        build.BuildTask = usual
