"""liftmart's dbt project, and the macros in it that Python renders too."""

import functools
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the project inside the package. In a clone it is at the top level.
OWN_PROJECT = next(
    folder
    for folder in (_PACKAGE / "dbt_project", _PACKAGE.parent.parent)
    if (folder / "dbt_project.yml").exists()
)


def field_macros(dialect: str, literal: Callable[[object], str]) -> Any:
    """Those of macros/dialect/fields.sql, so that a run and plain dbt read a path alike."""
    macros: Any
    dialect = "spark" if dialect == "databricks" else dialect  # as dbt falls back
    adapter = SimpleNamespace(dispatch=lambda name, _: getattr(macros, f"{dialect}__{name}"))
    package = {"literal": literal, "bracketed": lambda steps: macros.bracketed(steps)}
    macros = _template().make_module({"adapter": adapter, "liftmart": package})
    return macros


@functools.cache
def _template() -> Any:
    from jinja2 import Environment

    text = (OWN_PROJECT / "macros/dialect/fields.sql").read_text("utf-8")
    return Environment(extensions=["jinja2.ext.do"]).from_string(text)
