"""How far back a run reads each log's table. The counts of what lies before that are the last run's.

A table has one bound, which every statement on it carries, and all that follows the bound is counted
anew. So the guard has seen every event that an experiment is rebuilt from.
"""

import base64
import json
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime, time, timedelta

import polars as pl

from liftmart.checks import Check
from liftmart.config import Config
from liftmart.config.sources import Identities, Partitions, Source
from liftmart.config.values import spell_duration
from liftmart.errors import LiftmartError
from liftmart.ingest.carrying import PREFIX, carried_table
from liftmart.ingest.conditions import is_self_contained
from liftmart.ingest.scans import HAS_CHANGED, NeedsWholeRead, Scan
from liftmart.runs.reuse import LOG_STATE, Reuse, digest
from liftmart.runs.variables import Var
from liftmart.warehouse import Row, Table

CHECK_NAME = "partitions_read"
_LOOK_BACK = timedelta(days=7)
_VARIANT_VOLUME, _IMPACT_VALUES = "int_liftmart__variant_volume", "int_liftmart__impact_values"
_COMPANIONS = "ledger", "profiles", "identities"
_LOSS_ALLOWED = 0.001  # of the settled events, as when a few people ask to be deleted
_LONGEST_PERIOD = timedelta(days=8)  # of an impact study, in any zone


class ReadFurther(Exception):
    """The build must begin again, with the bounds as they now are."""


@dataclass
class _Table:
    """Logs that are read in one pass."""

    logs: list[str]
    scan: Scan
    last: Row | None  # the last run's row of log_reads, if its counts are used
    reason: str  # why it is read from where it is
    next_from: datetime | None = None


@dataclass
class Partitioning:
    """It lasts for all of a run's attempts, and compares with the last run's rows of log_reads."""

    reuse: Reuse
    _tables: list[_Table] = field(default_factory=list)
    # The bounds that this run has found it needs, with the reason, by log.
    _widened: dict[str, tuple[datetime | None, str]] = field(default_factory=dict)
    _digest: str = ""
    _built: set[str] = field(default_factory=set)  # the models that the next run will add to

    def __post_init__(self) -> None:
        self._warehouse, self._now = self.reuse.warehouse, self.reuse.as_of.replace(tzinfo=None)
        has_any = any(
            Scan.of(log, self._warehouse).partitions for log in self.reuse.config.logs.values()
        )
        stored = self._warehouse.read_published("log_reads").to_dicts() if has_any else []
        self._stored = {row["log_name"]: row for row in stored}

    def plan(self, config: Config, code: list[str]) -> dict[str, Scan]:
        """Each log's scan, by label. One that an earlier attempt had in the same form is the same object."""
        whole = self.reuse.config
        self._digest = digest(
            [
                self.reuse.digest_of_code(code),
                whole.model_dump(),
                [[log.partitions, log.expectations] for log in whole.logs.values()],
                # Each log's counts have a column for the inputs of every log.
                [list(config.logs_in_use), list(config.impacts), list(config.metrics)],
                sorted(set[str]().union(*map(config.measured_in, config.experiments))),
                [name for name, experiment in config.experiments.items() if experiment.trigger],
                bool(config.experiments),
            ]
        )
        sharing = defaultdict(list)
        for name, log in config.logs_in_use.items():
            if partitions := Scan.of(log, self._warehouse).partitions:
                sharing[log.origin, log.name_of("occurred_at"), partitions].append(name)
        earlier = {(*t.logs, t.scan.companions, t.scan.read_from): t.scan for t in self._tables}
        self._tables, self._built = [], set()
        for (_, time_column, partitions), logs in sharing.items():
            companions = self._companions(config, logs)
            read_from, reason = self._bound(logs, partitions, companions)
            last = self._stored[logs[0]] if read_from else None
            is_asked_for = any(config.logs[name].partitions for name in logs)
            findings = _unpacked(last["findings"]) if last else {}
            scan = earlier.get((*logs, companions, read_from)) or Scan(
                partitions, time_column, is_asked_for, read_from, findings, companions=companions
            )
            self._tables.append(_Table(logs, scan, last, reason))
        return {f"logs.{name}": table.scan for table in self._tables for name in table.logs}

    def add_to(self, var: Var) -> None:
        """Once the sources have been probed."""
        self._read_whole(
            HAS_CHANGED,
            [t for t in self._partial if t.last and t.last["digest"] != self._digest_of(t)],
        )
        for table in self._bounded:
            for name in table.logs:
                var["logs"][name]["scan"] = {
                    "read_from": table.scan.read_from and f"{table.scan.read_from}Z",
                    "settled_until": f"{_settled_until(table, self._now)}Z",
                    "misses_timeless": bool(_settings(table).column),
                }
        for model in (*LOG_STATE, _VARIANT_VOLUME, _IMPACT_VALUES) if self._partial else ():
            relation = self._warehouse.relation(self._warehouse.published[model])
            var["previous"] = var["previous"] | {model: relation}

    def check(self, config: Config) -> None:
        """Once the logs are counted, and before anything is concluded from the counts."""
        if not self._bounded:
            return
        self._read_whole("events that the last run counted are gone", list(self._with_losses()))
        spans = self._warehouse.read("int_liftmart__log_spans")
        fingerprints = (
            self._warehouse.read("int_liftmart__fingerprints").drop_nulls("reach_from").to_dicts()
            if config.experiments
            else []
        )
        hidden = self._warehouse.read(
            LOG_STATE[0], "not is_visible", "log_name, first_event_at, last_ingested_at"
        )
        is_widened = False
        for table in self._bounded:
            own = spans.filter(pl.col("log_name").is_in(table.logs))
            readers = [
                row for row in fingerprints if config.logs_of(row["experiment_id"]) & {*table.logs}
            ]
            table.next_from = _unless_whole(
                self._next_from(config, table, own, readers, hidden), own
            )
            rebuilt = [(r["reach_from"], r["experiment_id"]) for r in readers if not r["is_reused"]]
            if rebuilt and table.scan.read_from and min(rebuilt)[0] < table.scan.read_from:
                since, name = min(rebuilt)
                wider = _unless_whole(since, own), f"{name} has changed, and is built again"
                self._widened |= dict.fromkeys(table.logs, wider)
                is_widened = True
        if is_widened:
            raise ReadFurther
        self._built = {*LOG_STATE} - (set() if config.experiments else {"int_liftmart__log_ids"})
        self._built |= {_IMPACT_VALUES for study in config.impacts.values() if study.log}

    def before_variant_volume(self) -> None:
        """The guard asks for it only where a log has a dip, so the last run may not have stored it."""
        self._read_whole(
            "a dip in a log's volume is compared between the variants",
            [t for t in self._partial if t.last and not t.last["has_variant_volume"]],
        )
        self._built |= {_VARIANT_VOLUME} if self._bounded else set()

    def widen(self, need: NeedsWholeRead) -> None:
        for table in (table for table in self._tables if table.scan is need.scan):
            self._widened |= dict.fromkeys(table.logs, (None, need.reason))

    def doubts(self, error: LiftmartError) -> bool:
        """Whether to try again on whole tables. No stop may rest on stored counts, or on a short stretch."""
        causes = set(error.stops.values())
        may_be_any = not causes or any(cause.startswith("metrics.") for cause in causes)
        may_be_of_people = any(
            cause.split(".")[0] in ("experiments", *_COMPANIONS) for cause in causes
        )
        tables = [
            table
            for table in self._partial
            if may_be_any
            or (may_be_of_people and table.scan.companions)
            or causes & {f"logs.{name}" for name in table.logs}
        ]
        for table in tables:
            self._widened |= dict.fromkeys(table.logs, (None, "a check failed on a part of it"))
        return bool(tables)

    def checks(self) -> Iterator[Check]:
        for table in self._partial:
            for label in (*(f"logs.{name}" for name in table.logs), *table.scan.companions):
                yield Check(CHECK_NAME, label, "pass", self._note(table))

    @property
    def state(self) -> Collection[str]:
        """The models of the last build that must be published for the next run to add to."""
        return self._built

    def rows(self, run_id: str, logs: Collection[str]) -> list[Row]:
        """Of log_reads, for those of these logs whose counts the run publishes."""
        return [
            {
                "log_name": name,
                "run_id": run_id,
                "as_of": self._now,
                "read_from": table.scan.read_from,
                "whole_read_at": self._whole_read_at(table),
                "next_from": table.next_from,
                "note": self._note(table),
                "has_variant_volume": _VARIANT_VOLUME in self._built,
                "config_digest": self._digest,
                "digest": self._digest_of(table),
                "findings": _packed(table.scan.findings) if name == table.logs[0] else None,
            }
            for table in self._tables
            for name in table.logs
            if name in logs
        ]

    def carried(self, logs: Collection[str]) -> set[str]:
        """The names of the tables of companions' rows that those rows of log_reads name."""
        names = (carried_table(t.scan.findings) for t in self._tables if t.logs[0] in logs)
        return set(filter(None, names))

    def all_carried(self) -> dict[str, Table]:
        """With those of earlier runs, by name."""
        beside = self._warehouse.published[LOG_STATE[0]]
        names = self._warehouse.descriptions(beside.schema)
        return {name: beside.named(name) for name in names if name.startswith(PREFIX)}

    def _companions(self, config: Config, logs: list[str]) -> tuple[str, ...]:
        """The sources that pick their rows from these logs' table, and would pick the same on another day."""
        places = {(config.logs[name].relation, config.logs[name].ref) for name in logs}
        taken = {label for table in self._tables for label in table.scan.companions}
        return tuple(
            label
            for label, source in config.sources.items()
            if label in _COMPANIONS
            and label not in taken
            and {(source.relation, source.ref)} == places
            and _is_worth_carrying(source)
            and is_self_contained(source.where)
        )

    def _bound(
        self, logs: list[str], partitions: Partitions, companions: tuple[str, ...]
    ) -> tuple[datetime | None, str]:
        """None is the whole table."""
        last = self._stored.get(logs[0])
        if not self.reuse.is_allowed:
            return None, "--full-refresh asks for that"
        # A run that was killed while it published is not in the history, and its counts may not match.
        if not (
            last and self._stored.keys() >= {*logs} and last["run_id"] == self.reuse.last_run_id
        ):
            return None, "the last run left no counts of it"
        if last["config_digest"] != self._digest:
            return None, "the config, the code or what the run builds has changed"
        if self._now < last["as_of"]:
            return None, "--as-of is earlier than the last run's"
        if self._now - last["whole_read_at"] >= partitions.whole_every:
            return None, f"that is done every {spell_duration(partitions.whole_every)}"
        if companions and carried_table(_unpacked(last["findings"])) not in self.all_carried():
            return None, f"the last run left no rows of {_listed(companions)}"
        if logs[0] in self._widened:
            return self._widened[logs[0]]
        if not last["next_from"]:
            return None, "all of it is recent, or is needed by an experiment that may still change"
        return last["next_from"], ""

    def _next_from(
        self,
        config: Config,
        table: _Table,
        spans: pl.DataFrame,
        readers: list[Row],
        hidden: pl.DataFrame,
    ) -> datetime:
        """From when events may yet change, and from when whatever those bear on needs them."""
        lateness = timedelta(seconds=max(spans["lateness_seconds"]))
        # What arrives later than the margin is not seen, so the margin must leave room for lateness to show.
        margin = max(lateness, _settings(table).look_back or max(_LOOK_BACK, 2 * lateness))
        changing_from = min([self._now - margin, *self._on_their_way(table, hidden)])
        complete_until = min([self._now, *spans["complete_until"].drop_nulls()])
        needs = [changing_from]
        needs += [
            row["reach_from"]
            for row in readers
            if not row["fingerprint"]  # it is built in every run
            or row["reach_until"] > changing_from
            or row["measured_until"] > complete_until
            or (row["enrolling_on"] and row["enrolling_on"] >= changing_from.date())
        ]
        # A study's period comes whole from the last run or whole from this one.
        for study in (study for study in config.impacts.values() if study.log in table.logs):
            ends = study.log_stretch[1]
            is_waiting = not ends or ends.replace(tzinfo=None) > complete_until
            needs += [changing_from - _LONGEST_PERIOD]
            needs += [complete_until - _LONGEST_PERIOD] if is_waiting else []
        return min(needs)

    def _on_their_way(self, table: _Table, hidden: pl.DataFrame) -> list[datetime]:
        """The times of events that had not arrived by as_of, and will have before the next whole read."""
        due = self._whole_read_at(table) + _settings(table).whole_every + timedelta(hours=2)
        own = hidden.filter(pl.col("log_name").is_in(table.logs), pl.col("last_ingested_at") < due)
        return own["first_event_at"].drop_nulls().to_list()

    def _with_losses(self) -> Iterator[_Table]:
        """If rows have expired, the stored counts before the bound may stand for rows that are gone too."""
        if not self._partial:
            return
        keys = "log_name", "occurred_hour"
        left = (
            self._warehouse.read("int_liftmart__log_volume")
            .group_by(keys)
            .agg(n_left=pl.sum("n_events"))
        )
        hours = (
            self._warehouse.read_published("log_volume")
            .join(left, on=keys, how="left")
            .with_columns(n_lost=(pl.col("n_events") - pl.col("n_left").fill_null(0)).clip(0))
        )
        for table in self._partial:
            assert table.last
            own = hours.filter(pl.col("log_name").is_in(table.logs))
            recounted = table.scan.read_from, _settled_until(table, table.last["as_of"])
            settled = own.filter(pl.col("occurred_hour").is_between(*recounted, "left"))
            is_thinned = settled["n_lost"].sum() > _LOSS_ALLOWED * float(settled["n_events"].sum())
            if is_thinned or (2 * own["n_lost"] > own["n_events"]).any():
                yield table

    def _read_whole(self, reason: str, tables: list[_Table]) -> None:
        if tables:
            self._widened |= {name: (None, reason) for table in tables for name in table.logs}
            raise ReadFurther

    def _note(self, table: _Table) -> str:
        if table.scan.obstacle:
            return (
                f"Every run reads the whole table, because {table.scan.obstacle}. "
                "To read less, name the column that it is partitioned by in the log's partitions."
            )
        if not table.scan.read_from:
            return f"The whole table was read, because {table.reason}."
        whole_at, since = self._whole_read_at(table), f"{table.scan.read_from:%Y-%m-%d}"
        others = table.scan.companions
        also = others and f"The same goes for {_listed(others)}, whose earlier rows were stored. "
        return (
            f"Only events since {since} (UTC) were read{table.reason and ', because ' + table.reason}. "
            f"{also or ''}"
            f"Late rows, corrections, deletions and repeated ids before {since} may have gone unseen "
            f"since the last whole read, on {whole_at:%Y-%m-%d}. The next is due on "
            f"{whole_at + _settings(table).whole_every:%Y-%m-%d}, and `liftmart run --full-refresh` makes one now."
        )

    def _whole_read_at(self, table: _Table) -> datetime:
        return table.last["whole_read_at"] if table.last else self._now

    def _digest_of(self, table: _Table) -> str:
        return digest(sorted(table.scan.decisions.items()))

    @property
    def _bounded(self) -> list[_Table]:
        return [table for table in self._tables if not table.scan.obstacle]

    @property
    def _partial(self) -> list[_Table]:
        return [table for table in self._tables if table.scan.read_from]


def _settings(table: _Table) -> Partitions:
    assert table.scan.partitions
    return table.scan.partitions


def _is_worth_carrying(source: Source) -> bool:
    """Without a `where` it has every row, and a copy of plain columns costs more than reading them."""
    names = (name for key in source.keys for name in source.choices(key))
    return bool(source.where) or (isinstance(source, Identities) and "." in "".join(names))


def _listed(labels: tuple[str, ...]) -> str:
    return " and ".join(filter(None, [", ".join(labels[:-1]), labels[-1]]))


def _settled_until(table: _Table, as_of: datetime) -> datetime:
    """The run after one at `as_of` reads from here, or from earlier."""
    return _midnight(as_of - (_settings(table).look_back or _LOOK_BACK))


def _unless_whole(since: datetime, spans: pl.DataFrame) -> datetime | None:
    """A bound that leaves nothing out is none, so that the run counts as a whole read."""
    bound = _midnight(since)
    return bound if (spans["first_event_at"] < bound).any() else None


def _midnight(moment: datetime) -> datetime:
    return datetime.combine(moment, time())


def _packed(findings: object) -> str:
    """A column may have thousands of labels, and a statement's length is limited."""
    return base64.b64encode(zlib.compress(json.dumps(findings).encode())).decode()


def _unpacked(text: str) -> dict[str, object]:
    return dict(json.loads(zlib.decompress(base64.b64decode(text))))
