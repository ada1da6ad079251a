"""Whose marts these are. Two projects in one schema would each erase the other's."""

import os
from pathlib import Path

from liftmart.config import Config
from liftmart.dbt.project import DbtProject
from liftmart.errors import WarehouseError
from liftmart.warehouse import Row, Warehouse


def identity(config: Config, path: Path, project: DbtProject) -> Row:
    """The row of liftmart_project. A folder may be moved with its DuckDB file in it."""
    place = os.path.relpath(path.resolve(), project.home) if project.file else str(path.resolve())
    ledger = config.ledger.origin if config.ledger else None
    return {"project": config.project, "config_path": place, "ledger": ledger}


def check_owner(config: Config, own: Row, warehouse: Warehouse, project: DbtProject) -> None:
    statuses = warehouse.read_published("analysis_status", "run_id is not null")
    published = set(statuses["name"]) if statuses.height else set()
    stored = warehouse.read_published("liftmart_project").to_dicts()
    shares_a_name = bool(published & {*config.experiments, *(name for _, name in config.studies)})
    if not published:
        return
    if not stored:
        is_own = shares_a_name or bool(project.file)
    elif stored[0]["project"] and config.project:
        is_own = stored[0]["project"] == config.project
    else:
        has_its_path, has_its_ledger = (stored[0][k] == own[k] for k in ("config_path", "ledger"))
        # In containers, every project may have the same path.
        is_own = (
            has_its_path and bool(project.file)
        ) or has_its_path + has_its_ledger + shares_a_name >= 2
    if not is_own:
        whose = (stored[0]["project"] or stored[0]["config_path"]) if stored else "another config"
        remedy = "folder" if project.file else "schema"
        raise WarehouseError(
            f"{project.place} holds the marts of {whose} ({', '.join(sorted(published)[:5])}), and this "
            f"run would erase them. Give each project a {remedy} of its own. If this is that project, "
            "or is to replace it, call `liftmart run --take-over` once."
        )
