"""The key `dbt_project`, and whether a folder holds a dbt project of the user's."""

from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import BeforeValidator

DbtFolder = Annotated[
    str | Literal[False],
    BeforeValidator(lambda value: False if str(value).lower() == "false" else value),
]


def has_users_project(folder: Path) -> bool:
    return (folder / "dbt_project.yml").is_file() and not is_liftmart(folder)


def is_liftmart(project: Path) -> bool:
    """As a clone is."""
    try:
        return bool(
            yaml.safe_load((project / "dbt_project.yml").read_bytes())["name"] == "liftmart"
        )
    except (OSError, KeyError, TypeError, yaml.YAMLError):
        return False  # dbt will say what is wrong with it
