"""Experiment analysis that lives in the warehouse."""

from importlib import import_module
from typing import TYPE_CHECKING

from liftmart.errors import GuardError, InputError, LiftmartError, WarehouseError

if TYPE_CHECKING:
    from liftmart.example import Demo, demo
    from liftmart.parity import WarehouseCheck, check_warehouse
    from liftmart.planning.assignment import assign
    from liftmart.planning.calibration import aa
    from liftmart.planning.locking import lock
    from liftmart.planning.regions import RegionChoice, RegionPlan, plan_regions
    from liftmart.planning.sizing import MeasuredPlan, power_from_warehouse
    from liftmart.planning.switchbacks import compare_periods
    from liftmart.runs.inspection import data_docs, read_mart, rebuild_report, validate
    from liftmart.runs.pipeline import Run, run
    from liftmart.starter import init
    from liftmart.stats.planning import Plan, power

__all__ = [
    "Demo",
    "GuardError",
    "InputError",
    "LiftmartError",
    "MeasuredPlan",
    "Plan",
    "RegionChoice",
    "RegionPlan",
    "Run",
    "WarehouseCheck",
    "WarehouseError",
    "aa",
    "assign",
    "check_warehouse",
    "compare_periods",
    "data_docs",
    "demo",
    "init",
    "lock",
    "plan_regions",
    "power",
    "power_from_warehouse",
    "read_mart",
    "rebuild_report",
    "run",
    "validate",
]

# Imported on first use, so that `liftmart --help` answers at once.
_HOMES = {
    **dict.fromkeys(["Demo", "demo"], "liftmart.example"),
    **dict.fromkeys(["Run", "run"], "liftmart.runs.pipeline"),
    **dict.fromkeys(
        ["data_docs", "read_mart", "rebuild_report", "validate"], "liftmart.runs.inspection"
    ),
    **dict.fromkeys(["WarehouseCheck", "check_warehouse"], "liftmart.parity"),
    "init": "liftmart.starter",
    **dict.fromkeys(["Plan", "power"], "liftmart.stats.planning"),
    **dict.fromkeys(["MeasuredPlan", "power_from_warehouse"], "liftmart.planning.sizing"),
    **dict.fromkeys(["RegionChoice", "RegionPlan", "plan_regions"], "liftmart.planning.regions"),
    "aa": "liftmart.planning.calibration",
    "assign": "liftmart.planning.assignment",
    "compare_periods": "liftmart.planning.switchbacks",
    "lock": "liftmart.planning.locking",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'liftmart' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
