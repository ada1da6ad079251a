"""Every source of a run, ready for dbt, and the faults that its columns alone can show."""

import glob
import itertools
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from liftmart.checks import Check
from liftmart.config import Config
from liftmart.errors import InputError, WarehouseError, blaming
from liftmart.ingest.conditions import condition_columns, requoted
from liftmart.ingest.files import Files, parquet_rows, read_files
from liftmart.ingest.labels import Labels
from liftmart.ingest.needs import attributes_in_use, needs_of, place_of_source
from liftmart.ingest.stray_words import are_mostly_times, stray_word, value_shapes
from liftmart.ingest.uses import uses_of
from liftmart.warehouse import Table, Warehouse

REHEARSAL_LEDGER = "int_liftmart__rehearsal_ledger"
CHECK_NAMES = "similar_values", "overlapping_files"


@dataclass
class Sources:
    """Each is known by its label, such as `logs.views`. Files are read once, however often a run tries."""

    folder: Path  # the config's
    scratch: Path
    warehouse: Warehouse
    relation_of: Callable[[str], str]  # a ref
    files: dict[str, Files] = field(default_factory=dict)
    columns: dict[str, list[str]] = field(default_factory=dict)
    relations: dict[str, str] = field(default_factory=dict)  # as the warehouse reads them
    settings: dict[str, dict[str, Any]] = field(
        default_factory=dict
    )  # that dbt needs beside the config's
    checks: dict[str, list[Check]] = field(default_factory=dict)
    loaded: dict[str, Table] = field(default_factory=dict)

    def find(self, config: Config, labels: Collection[str]) -> None:
        """Checks their columns, and turns text files into typed ones."""
        for label in labels:
            source = config.sources[label]
            with blaming(place_of_source(label, config)):
                if source.ref == REHEARSAL_LEDGER:
                    self.columns[label] = ["profile_id", "variant", "assigned_at"]
                elif not source.path:
                    self._find_relation(
                        config, label, source.relation or self.relation_of(source.ref or "")
                    )
                elif label not in self.files:
                    scratch = self.scratch / f"source-{len(self.files)}"
                    files = self.files[label] = read_files(config, label, self.folder, scratch)
                    self.columns[label] = files.columns
                    self.relations[label] = parquet_rows(files.paths)
        if "ledger" in labels:
            self._check_attributes(config)
            self._check_times(config)

    def prepare(
        self, config: Config, whole: Config, labels: Collection[str], beside: Table
    ) -> None:
        """Looks at their values. `whole` has the experiments that the run leaves out."""
        for label in (label for label in labels if label in self.relations):
            with blaming(place_of_source(label, config)):
                settings = self._located(config, label, beside)
                texts = Labels(
                    config, label, self.columns[label], self.relations[label], self.warehouse
                )
                spellings = texts.find(whole)
                settings["spellings"] = {
                    c: list(map(asdict, found)) for c, found in spellings.items()
                }
                settings["time_columns"] = self._check_words(config, label, texts)
            own = self.files[label].checks if label in self.files else []
            self.settings[label], self.checks[label] = settings, [*own, *texts.checks(spellings)]
        for label in labels if not self.warehouse.reads_files else ():
            is_ledger = label == "ledger"
            columns = self.columns[label] + (self.columns.get("profiles", []) if is_ledger else [])
            self.settings.setdefault(label, {})["conditions"] = {
                sql: requoted(sql, columns, self.warehouse)
                for sql in uses_of(config, label).conditions
            }

    def has(self, config: Config, label: str, ours: str) -> bool:
        theirs = config.sources[label].columns.get(ours, ours)
        return theirs.lower() in map(str.lower, self.columns[label])

    def undated_attributes(self, config: Config) -> list[str]:
        """Those in use that only profiles has, where nothing shows that they preceded assignment."""
        profiles = config.profiles if "profiles" in config.sources else None
        if (
            not profiles
            or profiles.predates_assignment
            or self.has(config, "profiles", "valid_from")
        ):
            return []
        own = {*map(str.lower, self.columns["profiles"])} - {
            *map(str.lower, self.columns["ledger"])
        }
        pasts = {(metric.pre_column or "").lower() for metric in config.metrics.values()}
        return sorted(own & (pasts | uses_of(config, "profiles").labels.keys()))

    def _find_relation(self, config: Config, label: str, relation: str) -> None:
        shown = f"{label} ({config.sources[label].origin})"
        try:
            self.columns[label] = self.warehouse.column_names(relation)
        except WarehouseError as error:
            cause = str(error.__cause__).strip().splitlines()[0]
            raise InputError(f"{shown} can't be read: {cause}") from None
        self.relations[label] = relation
        needs_of(config, label).check(shown, self.columns[label])

    def _located(self, config: Config, label: str, beside: Table) -> dict[str, Any]:
        """Where dbt finds its files. A warehouse that can't read files is given them as a relation."""
        if not (files := self.files.get(label)):
            return {}
        if self.warehouse.reads_files:
            return {
                "path": [glob.escape(str(p)) for p in files.paths],
                "is_tidied": not files.types,
            }
        origin = config.sources[label].origin
        if label not in self.loaded:
            self.loaded[label] = beside.named(f"liftmart_source_{len(self.loaded)}")
            try:
                self.warehouse.expose(files.paths, self.loaded[label])
            except WarehouseError as error:
                raise WarehouseError(f"{label} ({origin}): {error}") from None
            self.relations[label] = self.warehouse.relation(self.loaded[label])
        return {"path": None, "relation": self.relations[label], "shown_as": origin}

    def _check_words(self, config: Config, label: str, texts: Labels) -> list[str]:
        """Of the text columns that are used as measures, returns those that hold times."""
        source, relation, times = config.sources[label], self.relations[label], []
        for column in texts.among(uses_of(config, label).uniform):
            shapes = value_shapes(self.warehouse, relation, column)
            if are_mostly_times(shapes, source):
                times.append(column.lower())
            elif found := stray_word(shapes, source):
                (word, complaint), file = found, source.origin
                if label in self.files and not self.files[label].types:
                    has_it = self.warehouse.among(f"trim({self.warehouse.quoted(column)})", [word])
                    query = (
                        f"select min(liftmart_file) as file from {relation} as given where {has_it}"
                    )
                    file = self.warehouse.query(query).item()
                raise InputError(
                    f'{label}, {file}, column {column}: "{" ".join(word[:60].splitlines())}" {complaint}',
                    needs_of(config, label).places.get(column.lower(), ()),
                )
        return times

    def _check_attributes(self, config: Config) -> None:
        shown, attributes = [], []
        for label in (label for label in ("ledger", "profiles") if label in config.sources):
            source = config.sources[label]
            keys = [source.columns.get(ours, ours).lower() for ours in source.keys]
            attributes += [name for name in self.columns[label] if name.lower() not in keys]
            shown.append(f"{label} ({source.origin})")
        attributes_in_use(config).check(" with ".join(shown), attributes)

        for name, experiment in config.experiments.items():
            parts = [part for metric in experiment.metrics for part in config.metrics[metric].parts]
            outcomes = {
                (config.metrics[m].column or "").lower() for m in experiment.metrics + parts
            }
            conditions = condition_columns(experiment.where, place := f"experiments.{name}")
            for column in itertools.chain(conditions, *experiment.attributes.values()):
                if column.lower() in outcomes:
                    raise InputError(
                        f"{place}: {column!r} is one of its outcomes, so adjusting, splitting or "
                        "filtering by it would bias the effect. Use columns from before assignment.",
                        [place],
                    )

    def _check_times(self, config: Config) -> None:
        if self.has(config, "ledger", "assigned_at"):
            return
        is_dated = config.profiles and self.has(config, "profiles", "valid_from")
        for name, experiment in config.experiments.items():
            place = f"experiments.{name}"
            if experiment.phases:
                raise InputError(f"{place}: phases need the ledger's assigned_at.", [place])
            if not experiment.starts and (config.logs_of(name) or is_dated):
                raise InputError(
                    f"{place}: the ledger has no column 'assigned_at', which logs and valid_from are measured "
                    "against. Give yours as columns: {assigned_at: ...} or, if everyone was assigned "
                    "at once, give that time as starts.",
                    [place],
                )
