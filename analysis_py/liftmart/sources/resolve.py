"""From the config's sources to the `liftmart` var that dbt builds from."""

import functools
import glob
import itertools
import operator
import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Self

import duckdb

from liftmart.config import Config, Source
from liftmart.errors import InputError, WarehouseError
from liftmart.sources.conditions import condition_columns
from liftmart.sources.needs import Needs, attributes_in_use, needs_of
from liftmart.sources.text_files import TextFile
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

    @property
    def files_in_place(self) -> dict[str, tuple[list[Path], list[tuple[str, str]]]]:
        return {label: (self.files[label], types) for label, types in self.types.items()}

    def exposed(self, warehouse: Warehouse, table_for: Callable[[int], Table]) -> Self:
        """With relations in place of files, for a warehouse in which dbt can't read them."""
        overrides = dict(self.overrides)
        for number, (label, files) in enumerate(self.files.items()):
            origin = self.config.sources[label].origin
            try:
                warehouse.expose(files, table_for(number))
            except WarehouseError as error:
                raise WarehouseError(f"{label} ({origin}): {error}") from None
            relation = warehouse.relation(table_for(number))
            overrides[label] = overrides[label] | {
                "path": None,
                "relation": relation,
                "shown_as": origin,
            }
        return replace(self, overrides=overrides, files={}, types={})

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
    columns: dict[str, list[str]] = {}
    overrides: dict[str, dict[str, Any]] = {}
    parquet, types = {}, {}
    for number, (label, source) in enumerate(config.sources.items()):
        needs = needs_of(config, label)
        if source.path:
            files = find_files(label, source.path, folder)
            if files[0].suffix.lower() in PARQUET_SUFFIXES:
                types[label] = _parquet_columns(label, source, files, folder, needs)
                columns[label] = list(dict(types[label]))
            else:
                loaded = [scratch / f"source-{number}-{n}.parquet" for n in range(len(files))]
                columns[label] = []
                for file, destination in zip(files, loaded, strict=True):
                    shown = os.path.relpath(file, folder)
                    text = TextFile(file, f"{label} ({shown})", source.encoding, needs)
                    columns[label] += text.load(shown, destination)
                overrides[label] = {"all_text": True}
                files = loaded
            parquet[label] = files
            paths = [glob.escape(str(file)) for file in files]
            overrides[label] = overrides.get(label, {}) | {"path": paths}
        elif source.ref == REHEARSAL_LEDGER:
            columns[label] = ["profile_id", "variant", "assigned_at"]
        elif label not in later:
            relation = source.relation or relation_of(source.ref or "")
            columns[label] = relation_columns(config, label, relation, warehouse)
    resolved = Resolved(config, columns, overrides, parquet, types)
    if config.experiments:
        _check_attributes(resolved)
        _check_times(resolved)
    return resolved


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
