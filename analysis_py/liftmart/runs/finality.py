"""A finished result outlives its raw rows.

dbt keeps each published value whose events have expired, while its definition stands. Where that
is not enough, an experiment's results stay as they are, or the run stops if it is still running.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property

import polars as pl

from liftmart.config import Config, Key
from liftmart.config.experiments import IDLE_DAYS
from liftmart.errors import GuardError
from liftmart.runs.plan import Final
from liftmart.runs.reuse import digest
from liftmart.runs.variables import Var
from liftmart.warehouse import Row, Warehouse

_LEDGER = "ledger"
LINK_STATE = "int_liftmart__profile_links"
_CARRIED = "experiment_profiles", "log_volume", "int_liftmart__expired_hours", LINK_STATE
_READING_LINKS = {"columns", "where", "timezone", "time_format"}


class AreFinal(Exception):
    """The build must begin again without these."""

    def __init__(self, final: dict[Key, Final]) -> None:
        self.final = final


def input_digests(config: Config, name: str) -> dict[str, str]:
    """For each metric that it measures, any trigger and any links, a digest of what they mean in it."""
    experiment = config.experiments[name]
    who = experiment.model_dump(
        include={"where", "trigger", "cluster", "switchback"}, exclude_defaults=True
    )
    shared = [config.timezone, experiment.opens, who]
    digests = {}
    if config.identities and config.logs_of(name):
        links = config.identities.model_dump(include=_READING_LINKS, exclude_defaults=True)
        digests["identities"] = digest([config.timezone, links])
        shared.append(links)
    if experiment.trigger:
        digests["trigger"] = digest(shared)
    for key, metric in config.measured_in(name).items():
        parts = [metric, *(config.metrics[part] for part in metric.parts)]
        parts += [
            inner
            for own, inner in config.catalogue.with_parts(metric.parts).items()
            if own not in metric.parts
        ]
        unread = {"better", "margin", "theta", "quantile", "lookback"}
        stated = [part.model_dump(exclude=unread, exclude_defaults=True) for part in parts]
        if any(part.window == "experiment" for part in parts):
            stated.append({"until": experiment.stopped or experiment.ends})
        digests[f"metrics.{key}"] = digest([shared, stated])
    return digests


@dataclass(frozen=True)
class Finality:
    warehouse: Warehouse
    whole: Config
    reopened: Collection[str]

    @cached_property
    def published(self) -> dict[str, str]:
        """The relations that dbt may take expired values from."""
        tables = {n: table for n, table in self.warehouse.published.items() if n in _CARRIED}
        return {
            n: self.warehouse.relation(t) for n, t in tables.items() if self.warehouse.columns(t)
        }

    @cached_property
    def settled(self) -> dict[Key, Final]:
        """The experiments whose ledger rows are gone. Only reopening one builds it again."""
        return {
            key: Final(_LEDGER, row["note"])
            for key, row in self._statuses.items()
            if key[0] == "experiment" and (row["status"], row["cause"]) == ("kept", _LEDGER)
        }

    def add_to(self, var: Var, config: Config) -> None:
        """Tells dbt what it may keep: all but the inputs whose published values no longer mean the same."""
        var["published"] = self.published
        if "experiment_profiles" not in self.published:
            return
        var["has_published_triggers"] = "triggered_at" in self._published_columns
        for name in config.experiments:
            stored = self._stored_digests(name)
            changed = [
                key
                for key, own_digest in input_digests(config, name).items()
                if stored.get(key) != own_digest
            ]
            var["experiments"][name]["changed_inputs"] = changed

    def check(self, config: Config, as_of: datetime) -> list[str]:
        """Once the ledger and the logs' spans are staged. Returns the logs whose published values may stand."""
        spans = self.warehouse.read("int_liftmart__log_spans").drop_nulls("expired_from")
        expired = spans.rows_by_key("log_name", named=True, unique=True)
        now = as_of.replace(tzinfo=None)
        final = dict(self._final_studies(config, expired, as_of))
        running = {}
        for name in (name for name in config.experiments if ("experiment", name) in self._statuses):
            status = self._statuses["experiment", name]
            found = self.settled.get(("experiment", name))
            if not found and (lost := self._lost(config, name, expired, now)):
                cause, why = lost
                how = f"To work it out from what is left, call `liftmart run --reopen {name}`."
                if now >= status["as_of"] and self._is_running(name, as_of):
                    running[f"experiments.{name}"] = (
                        cause,
                        f"experiments.{name}: {why}. Undo that. {how}",
                    )
                    continue
                when = f"{status['as_of']:%Y-%m-%d}"
                found = Final(cause, f"Its results stand as they were on {when}: {why}. {how}")
            final |= {("experiment", name): found} if found else {}
        if running:
            stops = {place: cause for place, (cause, _) in running.items()}
            raise GuardError("\n".join(message for _, message in running.values()), stops)
        if final:
            raise AreFinal(final)
        return list(expired) if "experiment_profiles" in self.published else []

    def _lost(
        self, config: Config, name: str, expired: dict[str, Row], now: datetime
    ) -> tuple[str, str] | None:
        """The place that could not give its published rows again, and why."""
        if "experiment_profiles" not in self.published:
            return None
        if n_lost := self._n_lost_from_ledger(name):
            return _LEDGER, f"the ledger no longer reaches back to {n_lost:,} of its profiles"
        for log in sorted(config.logs_of(name) & expired.keys()):
            since, until = (
                self._time(expired[log][key]) for key in ("expired_from", "complete_from")
            )
            n, n_expired = self._count(name, f"assigned_at >= {since} and assigned_at < {until}")
            gone = f"logs.{log} no longer reaches back to its first windows"
            if n_expired <= 0.01 * n:
                continue
            if changed := self._changed_inputs(config, name, log, now):
                return (
                    f"logs.{log}",
                    f"{gone}, so {changed[0]} can't be measured as it is now defined",
                )
            of_events = [
                k for k, m in config.metrics_of(name).items() if m.event_quantile and m.log == log
            ]
            if of_events and self._is_finished(name, now):
                return f"logs.{log}", f"{gone}, and {of_events[0]} needs the events themselves"
            if now < self._statuses["experiment", name]["as_of"]:
                return f"logs.{log}", f"{gone}, so it can't be worked out as of an earlier time"
        return None

    def _changed_inputs(self, config: Config, name: str, log: str, now: datetime) -> list[str]:
        """A new metric is merely unknown where the log has expired, unless a result would rest on it."""
        experiment = config.experiments[name]
        stored = self._stored_digests(name)
        digests = input_digests(config, name)
        defined = {*digests, *(f"metrics.{metric}" for metric in self.whole.metrics)}
        may_be_renamed = not stored or stored.keys() - defined
        is_added = not may_be_renamed and self._is_running(name, now.replace(tzinfo=UTC))
        needed = {
            "trigger",
            *(f"metrics.{metric}" for metric in experiment.deciding if not is_added),
        }
        reading = [
            f"metrics.{metric}"
            for metric in config.metrics_of(name)
            if any(part.log == log for part in config.log_metrics_in([metric]))
        ]
        reading += ["trigger"] if experiment.trigger and experiment.trigger.log == log else []
        return [k for k in reading if stored.get(k) != digests[k] and (k in stored or k in needed)]

    def _n_lost_from_ledger(self, name: str) -> int:
        """Deleting people takes them from anywhere. Expiry takes the earliest."""
        first = self._ledger.filter(experiment_id=name)["usual_from"].min()
        if not isinstance(first, datetime):
            is_gone = self._ledger.height and name not in self._ledger["experiment_id"]
            return self._count(name, "assigned_at is not null")[1] if is_gone else 0
        if self._first_exposures.get(name, first) >= first:
            return 0
        time, since = self._exposed_at, self._is_no_stray
        _, n_lost = self._count(name, f"{since} and {time} < {self._time(first)}")
        if 3 <= n_lost < 20:
            long_before = self._time(first - timedelta(hours=12))
            return n_lost * bool(self._count(name, f"{since} and {time} < {long_before}")[1])
        return n_lost * (n_lost >= 20)

    def _is_running(self, name: str, as_of: datetime) -> bool:
        experiment = self.whole.experiments[name]
        if any(time and time <= as_of for time in (experiment.ends, experiment.stopped)):
            return False
        last = self._ledger.filter(experiment_id=name)["usual_until"].max()
        return isinstance(last, datetime) and last.replace(tzinfo=UTC) > as_of - timedelta(
            IDLE_DAYS
        )

    def _is_finished(self, name: str, now: datetime) -> bool:
        """Whether its published results wait for nothing."""
        waiting = f"{self.warehouse.among('experiment_id', [name])} and n_waiting > 0"
        is_maturing = self.warehouse.read_published("metric_coverage", waiting).height
        return not (is_maturing or self._is_running(name, now.replace(tzinfo=UTC)))

    def _final_studies(
        self, config: Config, expired: dict[str, Row], as_of: datetime
    ) -> Iterator[tuple[Key, Final]]:
        for key in config.studies.keys() & self._statuses.keys():
            (since, until), status = config.studies[key].log_stretch, self._statuses[key]
            for log in sorted(config.studies[key].logs & expired.keys()):
                left_from = expired[log]["complete_from"]
                is_lost = left_from - expired[log]["expired_from"] >= timedelta(days=1) and (
                    not since or since < left_from.replace(tzinfo=UTC)
                )
                has_ended = until and until <= as_of and self._has_lately_expired(log)
                if is_lost and (has_ended or status["status"] == "kept"):
                    note = (
                        f"Its results stand as they were on {status['as_of']:%Y-%m-%d}: logs.{log} "
                        "no longer reaches back to the start of its series. To work it out from "
                        f"what is left, call `liftmart run --reopen {key[1]}`."
                    )
                    yield key, Final(f"logs.{log}", note)

    def _has_lately_expired(self, log: str) -> bool:
        """Otherwise the published results already come from what is left."""
        model, own = "int_liftmart__expired_hours", self.warehouse.among("log_name", [log])
        return (
            self.warehouse.read(model, own).height
            > self.warehouse.read_published(model, own).height
        )

    def _stored_digests(self, name: str) -> dict[str, str]:
        has_results = ("experiment", name) in self._statuses
        if not has_results or "experiment_profiles" not in self.published:
            return {}
        if self._inputs.height and (rows := self._inputs.filter(experiment_id=name)).height:
            return dict(rows.select("input_name", "mark").rows())
        # Rows published before there were such digests go by that of the whole definition.
        own = self.warehouse.among("experiment_id", [name])
        hashes = self.warehouse.read_published("experiment_results", own)["definition_hash"]
        listed = {"trigger", *(f"metrics.{metric}" for metric in self.whole.metrics_of(name))}
        is_same = self.whole.definition_hash(("experiment", name)) in hashes
        return {
            k: own_digest
            for k, own_digest in input_digests(self.whole, name).items()
            if is_same and k in listed
        }

    def _count(self, name: str, condition: str) -> tuple[int, int]:
        """Its published profiles, and those among them that meet the condition."""
        n, n_meeting = self.warehouse.query(f"""
            select count(*) as n, count(case when {condition} then 1 end) as n_meeting
            from {self.published["experiment_profiles"]} where {self.warehouse.among("experiment_id", [name])}
        """).row(0)
        return n, n_meeting

    def _time(self, moment: datetime) -> str:
        return f"cast('{moment}' as {self.warehouse.types['timestamp']})"

    @cached_property
    def _exposed_at(self) -> str:
        """SQL for when a published profile first met its experiment."""
        has_it = "first_exposed_at" in self._published_columns
        return "coalesce(first_exposed_at, assigned_at)" if has_it else "assigned_at"

    @property
    def _is_no_stray(self) -> str:
        """Before 1971 lie only strays, which were never part of an experiment."""
        return f"{self._exposed_at} >= {self._time(datetime(1971, 1, 1))}"

    @cached_property
    def _first_exposures(self) -> dict[str, datetime]:
        """Of each published experiment. One query spares most of them a count of their own."""
        rows = self.warehouse.query(f"""
            select experiment_id, min({self._exposed_at}) as first_at
            from {self.published["experiment_profiles"]} where {self._is_no_stray} group by experiment_id
        """)
        return dict(rows.rows())

    @cached_property
    def _published_columns(self) -> list[str]:
        return [
            c.name for c in self.warehouse.columns(self.warehouse.published["experiment_profiles"])
        ]

    @cached_property
    def _ledger(self) -> pl.DataFrame:
        return self.warehouse.read("int_liftmart__ledger_strays")

    @cached_property
    def _inputs(self) -> pl.DataFrame:
        return self.warehouse.read_published("liftmart_inputs")

    @cached_property
    def _statuses(self) -> dict[Key, Row]:
        """Of what has results, and is not being reopened."""
        rows = self.warehouse.read_published("analysis_status", "run_id is not null").to_dicts()
        return {(r["kind"], r["name"]): r for r in rows if r["name"] not in self.reopened}
