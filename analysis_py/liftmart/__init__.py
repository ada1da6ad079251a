"""Experiment analysis that lives in the warehouse."""

from importlib import import_module
from typing import TYPE_CHECKING

from liftmart.errors import GuardError, InputError, LiftmartError, WarehouseError

if TYPE_CHECKING:
    from liftmart.example import Demo, demo
    from liftmart.pipeline import Run, read_mart, run, validate
    from liftmart.stats.planning import Plan, power

__all__ = [
    "Demo",
    "GuardError",
    "InputError",
    "LiftmartError",
    "Plan",
    "Run",
    "WarehouseError",
    "demo",
    "power",
    "read_mart",
    "run",
    "validate",
]

# Imported on first use, so that `liftmart --help` answers at once.
_HOMES = {
    **dict.fromkeys(["Demo", "demo"], "liftmart.example"),
    **dict.fromkeys(["Run", "read_mart", "run", "validate"], "liftmart.pipeline"),
    **dict.fromkeys(["Plan", "power"], "liftmart.stats.planning"),
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'liftmart' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
