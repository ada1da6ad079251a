"""From the config's sources to the `liftmart` var that dbt builds from."""

import functools
import glob
import itertools
import operator
import os
from collections.abc import Callable, Collection
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import duckdb

from liftmart.checks import Check
from liftmart.config import Config, Log, Source
from liftmart.errors import InputError, WarehouseError
from liftmart.sources.conditions import condition_columns
from liftmart.sources.labels import Labels
from liftmart.sources.needs import Needs, attributes_in_use, column_key, needs_of
from liftmart.sources.numbers import check_marks
from liftmart.sources.overlaps import without_overlaps
from liftmart.sources.text_files import TextFile
from liftmart.sources.uses import uses_of
from liftmart.warehouse import Table, Warehouse, literal

REHEARSAL_LEDGER = "int_liftmart__rehearsal_ledger"
PARQUET_SUFFIXES = (".parquet", ".pq")


@dataclass(frozen=True)
class Resolved:
    config: Config
    columns: dict[str, list[str]]
    overrides: dict[str, dict[str, Any]]
    files: dict[str, list[Path]]  # Parquet: the user's own, or tidied text
    types: dict[str, list[tuple[str, str]]]  # of the columns in the user's own Parquet files
    relations: dict[str, str]  # how the warehouse reads each source
    checks: list[Check] = field(default_factory=list)  # on what was tidied

    @property
    def files_in_place(self) -> dict[str, tuple[list[Path], list[tuple[str, str]]]]:
        return {label: (self.files[label], types) for label, types in self.types.items()}

    def exposed(self, warehouse: Warehouse, table_for: Callable[[int], Table]) -> Self:
        """With relations in place of files, for a warehouse in which dbt can't read them."""
        overrides, relations = dict(self.overrides), dict(self.relations)
        for number, (label, files) in enumerate(self.files.items()):
            origin = self.config.sources[label].origin
            try:
                warehouse.expose(files, table_for(number))
            except WarehouseError as error:
                raise WarehouseError(f"{label} ({origin}): {error}") from None
            relation = relations[label] = warehouse.relation(table_for(number))
            overrides[label] = overrides[label] | {
                "path": None,
                "relation": relation,
                "shown_as": origin,
            }
        return replace(self, overrides=overrides, files={}, types={}, relations=relations)

    def respelt(self, whole: Config, warehouse: Warehouse) -> Self:
        """With one spelling for each label. `whole` has the experiments that the run leaves out."""
        overrides, checks = dict(self.overrides), list(self.checks)
        for label, relation in self.relations.items():
            labels = Labels(self.config, label, self.columns[label], relation, warehouse)
            found = labels.find(whole)
            spellings = {column: list(map(asdict, changes)) for column, changes in found.items()}
            overrides[label] = overrides[label] | {"spellings": spellings}
            checks += labels.checks(found)
        return replace(self, overrides=overrides, checks=checks)

    @property
    def undated_attributes(self) -> list[str]:
        """Those in use that only profiles has, where nothing shows that they preceded assignment."""
        profiles = self.config.profiles
        if not profiles or profiles.predates_assignment or self.has("profiles", "valid_from"):
            return []
        own = {*map(str.lower, self.columns["profiles"])} - {
            *map(str.lower, self.columns["ledger"])
        }
        pasts = {(metric.pre_column or "").lower() for metric in self.config.metrics.values()}
        return sorted(own & (pasts | uses_of(self.config, "profiles").labels.keys()))

    def has(self, label: str, ours: str) -> bool:
        theirs = self.config.sources[label].columns.get(ours, ours)
        return theirs.lower() in map(str.lower, self.columns[label])

    def dbt_var(self, as_of: datetime) -> dict[str, Any]:
        var = self.config.model_dump(by_alias=True, exclude_none=True)
        var["logs"] = {name: var["logs"][name] for name in self.config.logs_in_use}
        for keys in self.config.sources_by_keys:
            functools.reduce(operator.getitem, keys, var).update(
                self.overrides.get(".".join(keys), {})
            )
        if "profiles" in self.columns:
            var["profiles"]["undated"] = self.undated_attributes
        return var | {"as_of": as_of.isoformat()}


def resolve_sources(
    config: Config,
    folder: Path,
    warehouse: Warehouse,
    scratch: Path,
    relation_of: Callable[[str], str],
    later: Collection[str] = (),
) -> Resolved:
    """Checks the columns of every source but the `later` ones. Text files are tidied into `scratch`."""
    resolved = Resolved(config, {}, {}, {}, {}, {})
    for number, (label, source) in enumerate(config.sources.items()):
        resolved.overrides[label] = {"uniform": sorted(uses_of(config, label).uniform)}
        if source.path:
            _add_files(resolved, label, folder, scratch / f"source-{number}")
        elif source.ref == REHEARSAL_LEDGER:
            resolved.columns[label] = ["profile_id", "variant", "assigned_at"]
        elif label not in later:
            relation = resolved.relations[label] = source.relation or relation_of(source.ref or "")
            resolved.columns[label] = relation_columns(config, label, relation, warehouse)
    if config.experiments:
        _check_attributes(resolved)
        _check_times(resolved)
    return resolved


def _add_files(resolved: Resolved, label: str, folder: Path, stem: Path) -> None:
    source, needs = resolved.config.sources[label], needs_of(resolved.config, label)
    files, overrides = find_files(label, source.path or "", folder), resolved.overrides[label]
    keys = {source.columns.get(key, key).lower() for key in source.keys}
    if files[0].suffix.lower() in PARQUET_SUFFIXES:
        resolved.types[label] = _parquet_columns(label, source, files, folder, needs)
        resolved.columns[label] = list(dict(resolved.types[label]))
        rows = _parquet_rows(files, ", filename = 'liftmart_file'")
    else:
        texts = [
            TextFile(file, f"{label} ({os.path.relpath(file, folder)})", source.encoding, needs)
            for file in files
        ]
        files = [stem.with_name(f"{stem.name}-{n}.parquet") for n in range(len(files))]
        loaded = [
            text.load(os.path.relpath(text.path, folder), destination)
            for text, destination in zip(texts, files, strict=True)
        ]
        resolved.columns[label] = list(dict.fromkeys(itertools.chain(*loaded)))
        overrides |= {"all_text": True, "is_tidied": True}
        rows = _parquet_rows(files)
        if not texts[0].is_json:
            used = [c for c in resolved.columns[label] if column_key(c) in needs.spellings]
            check_marks(label, source, rows, [c for c in used if c.lower() not in keys])

    if isinstance(source, Log) and len(files) > 1 and not resolved.has(label, "event_id"):
        arrival = source.columns.get("ingested_at", "ingested_at")
        facts, once = [c for c in needs.required if c != arrival], stem.with_suffix(".parquet")
        if check := without_overlaps(label, source, rows, facts, once):
            resolved.checks.append(check)
            resolved.types.pop(label, None)
            files, overrides["is_tidied"] = [once], True
    resolved.files[label], resolved.relations[label] = files, _parquet_rows(files)
    overrides["path"] = [glob.escape(str(file)) for file in files]


def _parquet_rows(files: list[Path], options: str = "") -> str:
    listed = ", ".join(literal(glob.escape(str(file))) for file in files)
    return f"read_parquet([{listed}], union_by_name = true{options})"


def relation_columns(config: Config, label: str, relation: str, warehouse: Warehouse) -> list[str]:
    place = f"{label} ({config.sources[label].origin})"
    try:
        columns = warehouse.column_names(relation)
    except WarehouseError as error:
        cause = str(error.__cause__).strip().splitlines()[0]
        raise InputError(f"{place} can't be read: {cause}") from None
    needs_of(config, label).check(place, columns)
    return columns


def find_files(label: str, pattern: str, folder: Path) -> list[Path]:
    path = folder / Path(pattern).expanduser()
    matches = glob.glob(str(Path(pattern).expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
    files = [path] if path.is_file() else sorted(folder / match for match in matches)
    files = [file.absolute() for file in files if file.is_file()]
    if not files:
        hint = " For the files in a folder, end the path with /*.csv." if path.is_dir() else ""
        raise InputError(f"{label}: no file matches {pattern} in {folder.absolute()}.{hint}")
    if len({file.suffix.lower() in PARQUET_SUFFIXES for file in files}) > 1:
        raise InputError(f"{label}: {pattern} matches both Parquet and other files. Narrow it.")
    return files


def _parquet_columns(
    label: str, source: Source, files: list[Path], folder: Path, needs: Needs
) -> list[tuple[str, str]]:
    times = [source.columns.get(k, k).lower() for k in source.keys if k.endswith(("_at", "_from"))]
    seen: dict[str, str] = {}
    found: dict[tuple[str, str], None] = {}
    with duckdb.connect() as connection:
        for file in files:
            place = f"{label} ({os.path.relpath(file, folder)})"
            types = _describe(connection, place, f"read_parquet({literal(glob.escape(str(file)))})")
            needs.check(place, types)
            found |= dict.fromkeys(types.items())
            for name, kind in types.items():
                # Read together, times with no zone would silently be taken as UTC.
                earlier = seen.setdefault(name, kind)
                if name.lower() in times and ("ZONE" in earlier) != ("ZONE" in kind):
                    raise InputError(
                        f"{place}: {name} is {kind}, but {earlier} in earlier files. "
                        "Write them all with a time zone, or all without."
                    )
    return list(found)


def _describe(connection: duckdb.DuckDBPyConnection, place: str, relation: str) -> dict[str, str]:
    try:
        found = connection.sql(f"select * from {relation}")
    except duckdb.Error as error:
        raise InputError(f"{place} can't be read: {str(error).splitlines()[0]}") from None
    return {name: str(kind) for name, kind in zip(found.columns, found.types, strict=True)}


def _check_attributes(resolved: Resolved) -> None:
    config = resolved.config
    places, attributes = [], []
    for label in {"ledger": None, "profiles": None}.keys() & config.sources.keys():
        source = config.sources[label]
        keys = [source.columns.get(ours, ours).lower() for ours in source.keys]
        attributes += [name for name in resolved.columns[label] if name.lower() not in keys]
        places.append(f"{label} ({source.origin})")
    Needs(attributes_in_use(config), []).check(" with ".join(sorted(places)), attributes)

    for name, experiment in config.experiments.items():
        parts = [part for metric in experiment.metrics for part in config.metrics[metric].parts]
        outcomes = {(config.metrics[m].column or "").lower() for m in experiment.metrics + parts}
        conditions = condition_columns(experiment.where, f"experiments.{name}")
        for column in itertools.chain(conditions, *experiment.attributes.values()):
            if column.lower() in outcomes:
                raise InputError(
                    f"experiments.{name}: {column!r} is one of its outcomes, so adjusting, "
                    "splitting or filtering by it would bias the effect. Use columns from before assignment."
                )


def _check_times(resolved: Resolved) -> None:
    config = resolved.config
    is_dated = config.profiles and resolved.has("profiles", "valid_from")
    if resolved.has("ledger", "assigned_at"):
        return
    for name, experiment in config.experiments.items():
        if experiment.phases:
            raise InputError(f"experiments.{name}: phases need the ledger's assigned_at.")
        if not experiment.starts and (config.logs_in_use or is_dated):
            raise InputError(
                f"experiments.{name}: the ledger has no column 'assigned_at', which logs and valid_from are measured "
                "against. Give yours as columns: {assigned_at: ...} or, if everyone was assigned "
                "at once, give that time as starts."
            )
