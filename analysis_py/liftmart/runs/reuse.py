"""What a run may take over from the last one. dbt compares the rows, and this compares the rest."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import polars as pl

from liftmart.config import Config
from liftmart.dbt.project import OWN_PROJECT
from liftmart.errors import InputError
from liftmart.guard.rules import PATIENCE
from liftmart.ingest.conditions import is_self_contained
from liftmart.ingest.files import find_files
from liftmart.ingest.needs import readers_of
from liftmart.ingest.resolve import Sources
from liftmart.ingest.uses import uses_of
from liftmart.runs.locks import Locks
from liftmart.runs.variables import Var
from liftmart.studies import KINDS
from liftmart.warehouse import Row, Warehouse

EXPERIMENT_MARTS = (
    *("experiment_profiles", "profile_windows", "metric_coverage"),
    *("experiment_enrolment", "experiment_funnel", "funnel_steps", "experiment_moments"),
)
# The fingerprints come last, so that they never stand for rows that are not yet in place.
EXPERIMENT_STATE = "int_liftmart__windows_in_use", "int_liftmart__fingerprints"
LOG_STATE = "int_liftmart__log_counts", "int_liftmart__log_ids", "int_liftmart__repeated_events"
_EVERYTHING = "the run"
_CHECKED_BY = {"timezone", "trust_ids", "predates_assignment", "max_bad_rows"}
_READING_A_LOG = {
    *("columns", "where", "exact_labels", "time_format", "timezone"),
    *("decimal", "thousands", "completeness_by"),
}


@dataclass
class Reuse:
    """Compares with the last run's rows of liftmart_digests, and gathers this run's."""

    config: Config
    folder: Path  # the config's
    locks: Locks
    warehouse: Warehouse
    as_of: datetime
    is_allowed: bool
    reopened: Collection[str]
    of_logs: dict[str, str] = field(default_factory=dict)  # a digest of each file of each log
    valid_until: datetime | None = None

    def __post_init__(self) -> None:
        stored = self.warehouse.read_published("liftmart_digests").to_dicts()
        last = self.warehouse.read_published("run_history")
        # A release that does not keep these digests may have run since.
        self.last_run_id = last.sort("started_at")["run_id"][-1] if last.height else None
        self._stored = {
            row["name"]: row
            for row in stored
            if self.is_allowed and row["run_id"] == self.last_run_id
        }
        self._now = self.as_of.replace(tzinfo=None)
        # Taken before any file is read, so that one which changes meanwhile is read again next time.
        self._of_everything = self._digest_of_everything()

    def has_nothing_changed(self) -> bool:
        """Whether the code, the config and every file are as they were, and time has made no difference."""
        last = self._stored.get(_EVERYTHING)
        if not last or last["digest"] != self._of_everything or self.reopened:
            return False
        marts = (
            {*EXPERIMENT_MARTS, *KINDS["experiment"].marts} if self.config.experiments else set()
        )
        marts.update(*(KINDS[kind].marts for kind, _ in self.config.studies))
        is_in_time = self._now == last["as_of"] or last["as_of"] < self._now < last["valid_until"]
        if not (is_in_time and marts <= self.warehouse.descriptions(self.warehouse.schema).keys()):
            return False
        self.valid_until = max(last["valid_until"], self._now)
        self.of_logs = {n: row["digest"] for n, row in self._stored.items() if n != _EVERYTHING}
        return True

    @cached_property
    def previous(self) -> dict[str, str]:
        """The last run's tables, by model. They stand for each other, so a set counts only if it is whole."""
        published, found = self.warehouse.published, dict[str, str]()
        schemas = {table.schema for table in published.values()}
        present = {
            (schema, name) for schema in schemas for name in self.warehouse.descriptions(schema)
        }
        for names in EXPERIMENT_MARTS + EXPERIMENT_STATE + KINDS["experiment"].marts, LOG_STATE:
            if all((published[name].schema, published[name].name) in present for name in names):
                found |= {name: self.warehouse.relation(published[name]) for name in names}
        return found

    def digest_of_code(self, code: list[str]) -> str:
        return digest([version("liftmart"), self._engine, code, self.config.timezone])

    @cached_property
    def _engine(self) -> str:
        return self.warehouse.version()

    def add_to(self, var: Var, config: Config, sources: Sources, code: list[str]) -> None:
        """Gives each experiment its digest, and names the files that the last run had not seen."""
        shared = self.digest_of_code(code)
        var["previous"] = self.previous if self.is_allowed else {}
        # A study reads an experiment's working tables, so those are always built.
        always = {
            *self.reopened,
            *(name for study in config.studies.values() for name in study.experiments),
        }
        overlaps = self.config.holdouts.meant_to_overlap
        for name, experiment in config.experiments.items():
            if is_self_contained(experiment.where) and name not in always:
                var["experiments"][name]["digest"] = digest(
                    [shared, *self._definition(config, name, sources, var), *overlaps[name]]
                )

        # Each log's counts have a column for the inputs of every log.
        reading: list[object] = [
            [log.model_dump(include=_READING_A_LOG), log.selectors, list(readers_of(config, name))]
            for name, log in config.logs_in_use.items()
        ]
        reading += [
            [m.aggregate for m in config.metrics.values()],
            [s.aggregate for s in config.impacts.values()],
        ]
        # A spelling that another source's where names is no longer read as this one's.
        reading += [[source.where for source in config.sources.values()]]
        reading += [var["unused_metrics"], [log.get("spellings") for log in var["logs"].values()]]
        self.of_logs = {}
        for name, log in var["logs"].items():
            files = sources.files.get(label := f"logs.{name}")
            if (
                files
                and files.types
                and _is_steady(config, label)
                and self.warehouse.reads_files
                and config.experiments
            ):
                how = digest([shared, reading, files.types])
                digests = {digest([how, _file_state(path)]): str(path) for path in files.paths}
                self.of_logs[label] = " ".join(digests)
                if (seen := self._files_seen(name)) and seen <= digests.keys():
                    log["new_files"] = [path for own, path in digests.items() if own not in seen]

    def note_validity(self, config: Config) -> None:
        """Works out until when a run on the same files would publish the same, from the built models."""
        if not self._of_everything:
            return
        read, now = self.warehouse.read, self._now
        stated = (t for e in config.experiments.values() for t in (e.opens, e.ends, e.stopped) if t)
        limits = [t.astimezone(UTC).replace(tzinfo=None) for t in stated if t > self.as_of]
        today = self.as_of.astimezone(config.zone).date()
        is_enrolling = (
            config.experiments and today in read("int_liftmart__fingerprints")["enrolling_on"]
        )
        for zone in (UTC, config.zone) if config.studies or is_enrolling else ():
            tomorrow = datetime.combine(
                self.as_of.astimezone(zone) + timedelta(days=1), time(), zone
            )
            limits.append(tomorrow.astimezone(UTC).replace(tzinfo=None))
        for span in read("int_liftmart__log_spans").to_dicts() if config.logs_in_use else ():
            log = config.logs[span["log_name"]]
            if config.experiments and span["complete_until"] and not span["has_stalled"]:
                limits.append(now if span["seen_until"] == now else span["stalls_at"])
            if log.freshness is not None and span["last_event_at"]:
                limits.append(span["last_event_at"] + log.freshness)
            if log.complete_until and log.complete_until > self.as_of - timedelta(
                seconds=span["lateness_seconds"]
            ):
                limits.append(now)
        if (
            config.logs_in_use
            and read("int_liftmart__log_counts", "not is_visible", "log_name").height
        ):
            limits.append(now)
        if (
            "identities" in config.sources
            and read("stg_liftmart__identities", "is_yet_to_come", "count(*)").item()
        ):
            limits.append(now)
        if config.experiments:
            if read("int_liftmart__ledger_quality").filter(pl.col("last_assigned_at") > now).height:
                limits.append(now)
            ends = read("int_liftmart__windows_in_use", "status = 'immature'")[
                "window_until"
            ].drop_nulls()
            limits += [end + PATIENCE for end in ends if end + PATIENCE >= now]
        self.valid_until = min(limits, default=datetime(9999, 1, 1))

    def rows(self, run_id: str, is_whole: bool) -> list[Row]:
        """Of liftmart_digests. `is_whole` says that the run published all that the config names."""
        digests = self.of_logs | (
            {_EVERYTHING: self._of_everything} if is_whole and self._of_everything else {}
        )
        stamp = {"run_id": run_id, "as_of": self._now, "valid_until": self.valid_until}
        return [{"name": name, "digest": text} | stamp for name, text in digests.items()]

    def _digest_of_everything(self) -> str | None:
        """None if only the warehouse can tell whether a source has changed."""
        config = self.config
        if config.has_own_project or not all(source.path for source in config.sources.values()):
            return None
        try:
            if not all(_is_steady(config, label) for label in config.sources):
                return None
            files = [
                f
                for label, s in config.sources.items()
                for f in find_files(label, s.path or "", self.folder)
            ]
        except InputError:
            return None  # the run will say what is wrong
        package = Path(__file__).parents[1]
        code = [
            *package.rglob("*.py"),
            *(f for part in ("macros", "models") for f in (OWN_PROJECT / part).rglob("*.*")),
        ]
        stated = [
            config.model_dump(),
            [experiment.stated_profiles for experiment in config.experiments.values()],
            [source.expectations for source in config.sources.values()],
            config.holdouts.meant_to_overlap,
            self.locks.locks,
            version("liftmart"),
            self.warehouse.version(),
        ]
        return digest([stated, list(map(_file_state, files + sorted(code)))])

    def _definition(self, config: Config, name: str, sources: Sources, var: Var) -> list[object]:
        experiment, metrics = config.experiments[name], config.measured_in(name)
        logs = [config.logs[log] for log in sorted(config.logs_of(name))]
        stated = json.dumps(
            [experiment.model_dump(), [m.pre_column for m in metrics.values()]], ensure_ascii=False
        )
        undated = var.get("profiles", {}).get("undated", [])
        return [
            config.alpha,
            [experiment.model_dump(), experiment.stated_profiles],
            {key: metric.model_dump() for key, metric in metrics.items()},
            list(self.locks.checks(self.config, name)),
            sources.has(config, "ledger", "assigned_at"),
            [
                column
                for column in undated
                if json.dumps(column, ensure_ascii=False)[1:-1] in stated.lower()
            ],
            # The checks on ids and clocks are taken over with the rows.
            [
                s.model_dump(include=_CHECKED_BY)
                for s in (config.ledger, config.profiles, *logs)
                if s
            ],
            [
                bool(moment and self.as_of < moment)
                for moment in (experiment.ends, experiment.stopped)
            ],
        ]

    def _files_seen(self, log: str) -> set[str]:
        """None count if this run can see events in them that the last could not, or the reverse."""
        last = self._stored.get(f"logs.{log}")
        if not last or LOG_STATE[0] not in self.previous or self._now < last["as_of"]:
            return set()
        own = self.warehouse.among("log_name", [log])
        hidden = self.warehouse.read_published(LOG_STATE[0], f"{own} and not is_visible")[
            "first_event_at"
        ]
        is_seen_alike = self._now == last["as_of"] or (hidden > self._now).fill_null(False).all()
        return set(last["digest"].split()) if is_seen_alike else set()


def _is_steady(config: Config, label: str) -> bool:
    conditions = [config.sources[label].where, *uses_of(config, label).conditions]
    return all(map(is_self_contained, conditions))


def _file_state(file: Path) -> list[object]:
    """A program can set a file's mtime back, but not its ctime."""
    status = file.stat()
    return [str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns]


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:16]
