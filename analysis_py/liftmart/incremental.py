"""What a run may take over from the last one. dbt compares the data; this vouches for the rest."""

import hashlib
import json
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from liftmart.config import Config
from liftmart.sources import Resolved
from liftmart.sources.conditions import is_self_contained
from liftmart.warehouse import Warehouse

EXPERIMENT_MARTS = (
    "experiment_profiles",
    "metric_coverage",
    "experiment_enrolment",
    "experiment_funnel",
    "experiment_moments",
    "int_liftmart__distributions",
    "int_liftmart__unknown_attributes",
)
# In both of these, the table that vouches for the others comes last.
EXPERIMENT_STATE = "int_liftmart__windows_in_use", "int_liftmart__fingerprints"
LOG_STATE = (
    "int_liftmart__log_counts",
    "int_liftmart__log_ids",
    "int_liftmart__repeated_events",
    "stg_liftmart__logs",
)
_RESULTS_REUSED = "experiment_results", "segment_results", "results_over_time"
_CHECKED_BY = {"timezone", "trust_ids", "predates_assignment"}
_NOT_IN_ROWS = {"better", "margin"}
_READING_A_LOG = {"columns", "time_format", "timezone", "decimal", "thousands", "completeness_by"}


def add_marks(
    var: dict[str, Any], sources: Resolved, as_of: datetime, warehouse: Warehouse, code: list[str]
) -> None:
    """Adds what this run leaves for the next one to compare with."""
    config = sources.config
    code_mark = digest([version("liftmart"), warehouse.version(), code])
    of_sources = (
        [sources.has("ledger", "assigned_at"), sources.undated_attributes]
        if config.experiments
        else []
    )
    var["definitions"] = {
        name: digest([code_mark, *of_sources, _definition(config, name, as_of)])
        for name, experiment in config.experiments.items()
        if is_self_contained(experiment.where) and name not in var["reopened"]
    }
    triggers = [e.trigger.model_dump() for e in config.experiments.values() if e.trigger]
    readers = [
        m.model_dump(include={"log", "aggregate", "value", "where"})
        for m in config.metrics.values()
    ]
    readers += triggers + [r for study in config.studies.values() for r in study.log_readers]
    readers += [
        {"log": name, "where" if isinstance(only, str) else "labels": only}
        for name, log in config.logs_in_use.items()
        for only in log.selectors
    ]
    logs = {
        name: [log.model_dump(include=_READING_A_LOG), var["logs"][name].get("spellings")]
        for name, log in config.logs_in_use.items()
    }
    for name in logs:
        files, types = sources.files_in_place.get(f"logs.{name}", ([], []))
        if files and all(is_self_contained(r.get("where")) for r in readers if r["log"] == name):
            reading = digest([code_mark, config.timezone, logs, readers, types])
            var["logs"][name]["file_marks"] = " ".join(_file_mark(reading, file) for file in files)


def kept_relations(warehouse: Warehouse) -> dict[str, str]:
    """The last run's tables, by model. They vouch for each other, so a set counts only if it is whole."""
    schemas = {table.schema for table in warehouse.published.values()}
    present = {(schema, name) for schema in schemas for name in warehouse.descriptions(schema)}
    found: dict[str, str] = {}
    for names in EXPERIMENT_MARTS + EXPERIMENT_STATE + _RESULTS_REUSED, LOG_STATE:
        tables = {name: warehouse.published[name] for name in names}
        if all((table.schema, table.name) in present for table in tables.values()):
            found |= {name: warehouse.relation(table) for name, table in tables.items()}
    return found


def add_new_files(
    var: dict[str, Any], sources: Resolved, as_of: datetime, warehouse: Warehouse
) -> None:
    """Names the files that the last run had not seen."""
    if "stg_liftmart__logs" not in var["previous"]:
        return

    now = as_of.replace(tzinfo=None)
    if not any("file_marks" in log for log in var["logs"].values()):
        return
    hidden = warehouse.read_published("int_liftmart__log_counts", "not is_visible")
    for earlier in warehouse.read_published("stg_liftmart__logs").to_dicts():
        name = earlier["log_name"]
        marks = var["logs"].get(name, {}).get("file_marks", "").split()
        seen = set((earlier["file_marks"] or "").split())
        since = hidden.filter(log_name=name)["first_event_at"]
        is_seen_alike = now == earlier["as_of"] or (
            now > earlier["as_of"] and (since > now).fill_null(False).all()
        )
        if seen and seen <= set(marks) and is_seen_alike:
            files = zip(sources.files_in_place[f"logs.{name}"][0], marks, strict=True)
            var["logs"][name]["new_files"] = [str(file) for file, mark in files if mark not in seen]


def _definition(config: Config, name: str, as_of: datetime) -> list[object]:
    """Every metric counts, since each has a column in every experiment's rows."""
    experiment = config.experiments[name]
    logs = [config.logs[log] for log in sorted(config.logs_of(name))]
    joined = filter(None, [config.ledger, config.profiles, *logs])
    return [
        config.timezone,
        config.alpha,
        [(key, metric.model_dump(exclude=_NOT_IN_ROWS)) for key, metric in config.metrics.items()],
        experiment.model_dump(),
        any(other.trigger for other in config.experiments.values()),
        any(other.opens or other.cluster for other in config.experiments.values()),
        # The checks on ids and clocks are taken over with the rows.
        [source.model_dump(include=_CHECKED_BY) for source in joined],
        # An exact test waits for enrolment to close, and needs the rows.
        [bool(time and as_of < time) for time in (experiment.ends, experiment.stopped)],
    ]


def _file_mark(reading: str, file: Path) -> str:
    """A program can set a file's mtime back, but not its ctime."""
    status = file.stat()
    return digest([reading, str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns])


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:16]
