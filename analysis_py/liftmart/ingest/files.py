"""From a source's `path` to Parquet files that dbt can read."""

import glob
import itertools
import os
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from liftmart.checks import Check
from liftmart.config import Config, Log, Source
from liftmart.errors import InputError
from liftmart.ingest.kinds import write_typed
from liftmart.ingest.needs import Needs, column_key, needs_of
from liftmart.ingest.numbers import check_marks
from liftmart.ingest.overlaps import without_overlaps
from liftmart.ingest.text_files import TextFiles, is_json
from liftmart.ingest.uses import uses_of
from liftmart.warehouse import literal

PARQUET_SUFFIXES = (".parquet", ".pq")


@dataclass(frozen=True)
class Files:
    paths: list[Path]
    columns: list[str]
    # Of the user's own files, which are read in place. Tidied ones have none, and name each row's file.
    types: list[tuple[str, str]] | None = None
    checks: list[Check] = field(default_factory=list)


def find_files(label: str, pattern: str, folder: Path) -> list[Path]:
    path = folder / Path(pattern).expanduser()
    matches = glob.glob(str(Path(pattern).expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
    files = [path] if path.is_file() else [folder / match for match in matches]
    files = sorted(
        (file.absolute() for file in files if file.is_file()), key=lambda file: file.parts
    )
    if not files:
        hint = " For the files in a folder, end the path with /*.csv." if path.is_dir() else ""
        raise InputError(f"{label}: no file matches {pattern} in {folder.absolute()}.{hint}")
    if len({file.suffix.lower() in PARQUET_SUFFIXES for file in files}) > 1:
        raise InputError(f"{label}: {pattern} matches both Parquet and other files. Narrow it.")
    return files


def parquet_rows(paths: list[Path], options: str = "") -> str:
    listed = ", ".join(literal(glob.escape(str(path))) for path in paths)
    return f"read_parquet([{listed}], union_by_name = true{options})"


def read_files(config: Config, label: str, folder: Path, scratch: Path) -> Files:
    """`folder` is the config's, and `scratch` a new one for this source."""
    source, needs = config.sources[label], needs_of(config, label)
    paths = find_files(label, source.path or "", folder)
    names = {path: os.path.relpath(path, folder) for path in paths}
    scratch.mkdir(exist_ok=True)
    if paths[0].suffix.lower() in PARQUET_SUFFIXES:
        types = _parquet_types(label, source, names, needs)
        files = Files(paths, list(dict(types)), types)
        rows = parquet_rows(paths, ", filename = 'liftmart_file'")
    else:
        files = _from_text(config, label, TextFiles(names, label, source.encoding, needs), scratch)
        rows = parquet_rows(files.paths)

    has_ids = source.columns.get("event_id", "event_id").lower() in map(str.lower, files.columns)
    if isinstance(source, Log) and len(paths) > 1 and not has_ids:
        arrival, once = source.columns.get("ingested_at", "ingested_at"), scratch / "once.parquet"
        if check := without_overlaps(
            label, source, rows, [c for c in needs.required if c != arrival], once
        ):
            return Files([once], files.columns, checks=[check])
    return files


def _from_text(config: Config, label: str, texts: TextFiles, scratch: Path) -> Files:
    source, written = config.sources[label], texts.load(scratch)
    rows = parquet_rows(list(written))
    columns = list(dict.fromkeys(itertools.chain(*written.values())))
    keys = {source.columns.get(key, key).lower() for key in source.keys}
    if not is_json(next(iter(texts.files))):
        spellings = texts.needs.spellings
        used = [c for c in columns if column_key(c) in spellings and c.lower() not in keys]
        check_marks(label, source, rows, used, texts.needs)

    # Ids, names and labels stay as they were written.
    uses, typed = uses_of(config, label), {name.lower() for name in source.time_columns}
    if isinstance(source, Log):
        summed = (m.value for m in config.metrics.values() if m.aggregate != "distinct")
        typed |= {name.lower() for name in summed if name} - keys - uses.labels.keys()
        typed |= uses.in_conditions - keys
    elif keys:
        typed |= {column.lower() for column in columns} - keys
    else:
        typed |= {column for column in uses.uniform if not uses.labels[column]}
    destination, zone = scratch / "typed.parquet", config.zone_of(source).key
    write_typed(rows, source, zone, [c for c in columns if c.lower() in typed], destination)
    for path in written:
        path.unlink()
    return Files([destination], columns)


def _parquet_types(
    label: str, source: Source, names: dict[Path, str], needs: Needs
) -> list[tuple[str, str]]:
    times = [name.lower() for name in source.time_columns]
    seen: dict[str, str] = {}
    found: dict[tuple[str, str], None] = {}
    with duckdb.connect() as connection:
        for path in _one_of_each_schema(connection, list(names)):
            shown = f"{label} ({names[path]})"
            try:
                rows = connection.sql(f"from {parquet_rows([path])}")
            except duckdb.Error as error:
                raise InputError(f"{shown} can't be read: {str(error).splitlines()[0]}") from None
            needs.check(shown, rows.columns)
            for name, kind in zip(rows.columns, map(str, rows.types), strict=True):
                found[name, kind] = None
                # Read together, times with no zone would silently be taken as UTC.
                earlier = seen.setdefault(name, kind)
                if name.lower() in times and ("ZONE" in earlier) != ("ZONE" in kind):
                    raise InputError(
                        f"{shown}: {name} is {kind}, but {earlier} in earlier files. "
                        "Write them all with a time zone, or all without."
                    )
    return list(found)


def _one_of_each_schema(connection: duckdb.DuckDBPyConnection, paths: list[Path]) -> list[Path]:
    """Or all of them, if one can't be read, so that it is found."""
    try:
        found = connection.execute(
            """select min(file_name) from (
                select file_name, sum(hash(name, type, converted_type, logical_type)) as shape
                from parquet_schema(?) group by all
            ) group by shape""",
            [[glob.escape(str(path)) for path in paths]],
        )
    except duckdb.Error:
        return paths
    wanted = {name for (name,) in found.fetchall()}
    return [path for path in paths if str(path) in wanted] or paths
