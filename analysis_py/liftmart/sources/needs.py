"""Which columns the config asks of each source."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from liftmart.config import Config, Log, Source
from liftmart.config.sources import Ledger
from liftmart.config.studies import Side
from liftmart.errors import InputError, suggest
from liftmart.sources.conditions import condition_columns


def column_key(name: str) -> str:
    """What a header means, whatever its letter case and spacing."""
    return re.sub(r"[\s_]+", "_", name.strip().lower())


@dataclass(frozen=True)
class Needs:
    """Column names, each with the config key that asks for it."""

    required: dict[str, str]
    optional: list[str]

    @property
    def spellings(self) -> dict[str, str]:
        return {column_key(name): name for name in [*self.optional, *self.required]}

    def check(self, place: str, columns: Iterable[str]) -> None:
        columns = list(columns)
        present = {column.lower() for column in columns}
        for name, reason in self.required.items():
            if name.lower() not in present:
                raise InputError(
                    f"{place} has no column {name!r}, {reason}. {suggest(name, columns)}"
                )


def needs_of(config: Config, label: str) -> Needs:
    source = config.sources[label]
    for (kind, name), study in config.studies.items():
        for key in (key for key, side in study.sides.items() if side is source):
            return Needs(dict.fromkeys(study.columns_of(key), f"which {kind}.{name} names"), [])
    required = {theirs: f"which columns gives as {ours}" for ours, theirs in source.columns.items()}
    for ours in _required_keys(config, source):
        hint = f"so give yours as columns: {{{ours}: ...}}"
        required.setdefault(source.columns.get(ours, ours), hint)
    optional = [source.columns.get(ours, ours) for ours in source.keys]
    if not isinstance(source, Log):
        return Needs(required, [*attributes_in_use(config), *optional])

    required |= dict.fromkeys(source.completeness_by, "which completeness_by names")
    for only in source.selectors:
        named = condition_columns(only, f"{label}.only") if isinstance(only, str) else list(only)
        required = dict.fromkeys(named, "which only names") | required
    for name, metric in config.metrics.items():
        if f"logs.{metric.log}" == label:
            for column in condition_columns(metric.where, f"metrics.{name}"):
                required.setdefault(column, f"which metrics.{name}.where names")
            if metric.value:
                required.setdefault(metric.value, f"which metrics.{name}.value names")
    for name, experiment in config.experiments.items():
        if experiment.trigger and f"logs.{experiment.trigger.log}" == label:
            place = f"experiments.{name}.trigger"
            for column in condition_columns(experiment.trigger.where, place):
                required.setdefault(column, f"which {place}.where names")
    for (kind, name), study in config.studies.items():
        for reader in (r for r in study.log_readers if f"logs.{r['log']}" == label):
            read = [*condition_columns(reader.get("where"), f"{kind}.{name}"), reader.get("value")]
            required = dict.fromkeys(filter(None, read), f"which {kind}.{name} names") | required
    return Needs(required, optional)


def attributes_in_use(config: Config) -> dict[str, str]:
    """Columns that either the ledger or profiles must have."""
    used = {}
    for name, metric in config.metrics.items():
        for column in filter(None, (metric.column, metric.pre_column)):
            used[column] = f"which metrics.{name} names"
    for name, experiment in config.experiments.items():
        for column in condition_columns(experiment.where, f"experiments.{name}"):
            if column.lower() not in Ledger.keys:
                used[column] = f"which experiments.{name}.where names"
        for key, columns in experiment.attributes.items():
            for column in columns:
                if key in ("cluster", "strata") or column not in config.own_covariates:
                    used[column] = f"which experiments.{name}.{key} names"
    measured = [*Ledger.keys, *config.metrics, *config.own_covariates]
    for (kind, name), study in config.studies.items():
        for key, side in study.sides.items():
            if isinstance(side, Side) and side.experiment:
                needed = [column for column in study.columns_of(key) if column not in measured]
                used |= dict.fromkeys(needed, f"which {kind}.{name} names")
    return used


def _required_keys(config: Config, source: Source) -> list[str]:
    if isinstance(source, Log):
        return ["profile_id", "occurred_at"]
    if source is config.profiles:
        return ["profile_id"]
    is_joined, is_shared = bool(config.profiles or config.logs_in_use), len(config.experiments) > 1
    return ["variant"] + ["profile_id"] * is_joined + ["experiment_id"] * is_shared
