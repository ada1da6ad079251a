"""The only edits that Python makes to a parsed project, all in memory.

dbt applies a project's config and naming macros over a package's own, and the package can't opt out.
"""

from collections.abc import Collection, Iterable
from types import SimpleNamespace
from typing import Any

from liftmart.dbt.project import DbtProject

CHOSEN = "liftmart_chosen"
# These say only where a query runs.
_LEFT_TO_THE_PROJECT = "snowflake_warehouse", "databricks_compute"


def restore_own_settings(nodes: Iterable[Any], project: DbtProject) -> None:
    """Leaves each of liftmart's nodes as its own config() states, and named as dbt does by default."""
    from dbt.adapters.factory import get_config_class_by_name

    database, adapters = project.database, get_config_class_by_name(project.output["type"])
    for node in nodes:
        stated = node.config_call_dict
        left = {key: value for key in _LEFT_TO_THE_PROJECT if (value := node.config.get(key))}
        node.config = type(node.config)().update_from(left | stated, adapters, validate=False)
        if node.resource_type == "model":
            node.contract.enforced = False
            node.database = stated.get("database", database)
            node.schema = "_".join(filter(None, [project.schema, stated.get("schema")]))
            rename(node, stated.get("alias", node.name), project)


def rename(model: Any, alias: str, project: DbtProject) -> None:
    from dbt.adapters.factory import get_relation_class_by_name

    model.alias = alias
    relation: Any = get_relation_class_by_name(project.output["type"])
    named = relation.create_from(SimpleNamespace(quoting={}), model)
    model.relation_name = None if model.is_ephemeral_model else str(named)


def choose(nodes: Iterable[Any], ids: Collection[str]) -> None:
    """Tags those nodes alone. A selector by name would also match folders, packages and versions."""
    for node in nodes:
        others = [tag for tag in node.tags if tag != CHOSEN]
        node.tags = [*others, CHOSEN] if node.unique_id in ids else others
