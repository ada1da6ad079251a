"""Which columns the config asks of each source."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import duckdb

from liftmart.config import Config, Log, Source
from liftmart.config.selection import SelectionBias
from liftmart.config.sources import Ledger
from liftmart.errors import InputError, suggest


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
    for name, study in config.selection_bias.items():
        if source is study.sample or source is study.population:
            return _study_needs(name, study, source is study.sample)
    required = {theirs: f"which columns gives as {ours}" for ours, theirs in source.columns.items()}
    for ours in _required_keys(config, source):
        hint = f"so give yours as columns: {{{ours}: ...}}"
        required.setdefault(source.columns.get(ours, ours), hint)
    optional = [source.columns.get(ours, ours) for ours in source.keys]
    if not isinstance(source, Log):
        return Needs(required, [*attributes_in_use(config), *optional])

    required |= dict.fromkeys(source.completeness_by, "which completeness_by names")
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
    return Needs(required, optional)


def _study_needs(name: str, study: SelectionBias, is_sample: bool) -> Needs:
    weight = study.population and study.population.weight
    own = study.outcomes if is_sample else [weight] if weight else []
    return Needs(dict.fromkeys(study.auxiliaries + own, f"which selection_bias.{name} names"), [])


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
    for name, study in config.selection_bias.items():
        for side in (side for side in study.sides.values() if side.experiment):
            needed = _study_needs(name, study, side is study.sample).required
            measured = [*config.metrics, *config.own_covariates]
            used |= {column: why for column, why in needed.items() if column not in measured}
    return used


def condition_columns(condition: str | None, place: str) -> list[str]:
    """The columns that a `where` names. It must be one SQL expression."""
    if not condition:
        return []
    with duckdb.connect() as connection:
        try:
            duckdb.SQLExpression(condition + "\n")
        except duckdb.Error as error:
            cause = str(error).splitlines()[0]
            raise InputError(
                f"{place}.where is not a SQL condition: {condition}\n{cause}"
            ) from None
        query = f"select ({condition}\n)"
        [(tree,)] = connection.execute("select json_serialize_sql(?)", [query]).fetchall()
    if json.loads(tree)["error"]:
        raise InputError(f"{place}.where is not a SQL condition: {condition}")
    return list(_column_references(json.loads(tree)))


def _column_references(node: Any) -> Iterator[str]:
    if isinstance(node, list):
        for child in node:
            yield from _column_references(child)
    elif isinstance(node, dict) and node.get("class") == "COLUMN_REF":
        if not re.fullmatch("current_(date|timestamp)", node["column_names"][0], re.IGNORECASE):
            yield node["column_names"][0]
    elif isinstance(node, dict) and node.get("class") != "LAMBDA":
        # A subquery's columns are its own.
        yield from _column_references([child for key, child in node.items() if key != "subquery"])


def _required_keys(config: Config, source: Source) -> list[str]:
    if isinstance(source, Log):
        return ["profile_id", "occurred_at"]
    if source is config.profiles:
        return ["profile_id"]
    is_joined, is_shared = bool(config.profiles or config.logs_in_use), len(config.experiments) > 1
    return ["variant"] + ["profile_id"] * is_joined + ["experiment_id"] * is_shared
