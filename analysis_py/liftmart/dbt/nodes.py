"""liftmart's models in dbt's manifest, as tables that Python can read."""

from collections.abc import Iterable
from typing import Any

from liftmart.warehouse import Column, Table


def table_of(model: Any) -> Table:
    return Table(
        model.database,
        model.schema,
        model.identifier,
        model.description,
        [Column(column.name, "", column.description) for column in model.columns.values()],
        is_view=bool(model.config.meta.get("is_view")),
        is_inline=model.is_ephemeral_model,
        query=model.compiled_code if model.is_ephemeral_model and model.compiled else None,
    )


def forget_compiled(nodes: Iterable[Any]) -> None:
    """dbt compiles an ephemeral model only once for each manifest, even if the var has changed since."""
    for node in nodes:
        if hasattr(node, "extra_ctes"):
            node.compiled = node.extra_ctes_injected = False
            node.extra_ctes, node._pre_injected_sql = [], None
