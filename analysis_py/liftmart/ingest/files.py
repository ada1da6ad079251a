"""From a source's `path` to Parquet files that dbt can read."""

import glob
import itertools
import os
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import duckdb

from liftmart.checks import Check
from liftmart.config import Config, Log
from liftmart.errors import InputError, blaming
from liftmart.ingest.conditions import condition_columns, implied_kinds
from liftmart.ingest.fields import RawTable
from liftmart.ingest.kinds import write_typed
from liftmart.ingest.narrowing import FILE, Narrowed, Narrowing, is_raw
from liftmart.ingest.needs import Needs, column_key, needs_of, place_of_source
from liftmart.ingest.numbers import check_marks
from liftmart.ingest.overlaps import without_overlaps
from liftmart.ingest.parquet_files import parquet_types
from liftmart.ingest.text_files import TextFiles, is_json
from liftmart.ingest.uses import typed_columns
from liftmart.ingest.workbooks import is_workbook
from liftmart.warehouse import Table, quoted
from liftmart.warehouse.duckdb_file import DuckDBFile
from liftmart.warehouse.tables import parquet_rows, partitions_of

PARQUET_SUFFIXES = (".parquet", ".pq")


@dataclass(frozen=True)
class Files:
    paths: list[Path]
    columns: list[str]
    # Of the user's own files, which are read in place. Tidied ones have none, and name each row's file.
    types: list[tuple[str, str]] | None = None
    checks: list[Check] = field(default_factory=list)
    query: str | None = None  # for its own rows, where the files hold others too
    # As Narrowed has them.
    lacking: dict[str, Callable[[], object]] = field(default_factory=dict)
    fields: list[str] = field(default_factory=list)


def find_files(label: str, pattern: str, folder: Path) -> list[Path]:
    path = folder / Path(pattern).expanduser()
    matches = glob.glob(str(Path(pattern).expanduser()), root_dir=folder, recursive=True)  # noqa: PTH207
    files = [path] if path.is_file() else [folder / match for match in matches]
    files = sorted(
        (file.absolute() for file in files if file.is_file()), key=lambda file: file.parts
    )
    # Excel keeps a file that starts with ~$ beside a workbook that is open.
    files = [file for file in files if not file.name.startswith("~$")]
    if not files:
        hint = " For the files in a folder, end the path with /*.csv." if path.is_dir() else ""
        raise InputError(f"{label}: no file matches {pattern} in {folder.absolute()}.{hint}")
    if len({file.suffix.lower() in PARQUET_SUFFIXES for file in files}) > 1:
        raise InputError(f"{label}: {pattern} matches both Parquet and other files. Narrow it.")
    return files


def same_files(config: Config, label: str, folder: Path) -> Hashable:
    """Sources for which this is equal are read together."""
    source = config.sources[label]
    paths = find_files(label, source.path or "", folder)
    if not any(map(is_workbook, paths)):
        if source.sheet:
            raise InputError(f"{label}: sheet is for workbooks, and {source.path} is not one.")
        return *paths, source.encoding
    # Without a sheet, each source looks for its own.
    return *paths, source.sheet or label, source.decimal, source.thousands, source.time_format


@dataclass(frozen=True)
class SharedFiles:
    """Files that one or more sources name. However many do, they are converted and scanned once."""

    config: Config
    labels: list[str]
    folder: Path  # the config's
    scratch: Path  # a new one
    may_query: bool  # whether the warehouse can run DuckDB's SQL on the files

    def read(self) -> dict[str, Files]:
        first = self.labels[0]
        paths = find_files(first, self.config.sources[first].path or "", self.folder)
        names = {path: os.path.relpath(path, self.folder) for path in paths}
        self.scratch.mkdir(exist_ok=True)
        is_parquet = paths[0].suffix.lower() in PARQUET_SUFFIXES
        found = self._from_parquet(names) if is_parquet else self._from_text(names)
        for label in found:
            with blaming(place_of_source(label, self.config)):
                found[label] = self._without_overlaps(label, found[label], paths)
        return found

    def _from_parquet(self, names: dict[Path, str]) -> dict[str, Files]:
        found, paths = {}, list(names)
        for label in self.labels:
            with blaming(place_of_source(label, self.config)):
                source, needs = self.config.sources[label], needs_of(self.config, label)
                types = parquet_types(label, source, names, needs)
                found[label] = Files(paths, list(dict(types)), types)
        if not any(self._may_be_raw(label) for label in self.labels):
            return found
        with self._table(
            parquet_rows(paths, f", can_have_nan = true, filename = '{FILE}'")
        ) as table:
            raw = [label for label in self.labels if is_raw(self.config, label, table)]
            narrowing = self._narrowing(raw, table, paths)
            if self.may_query and not narrowing.is_worth_storing:
                for label, own in narrowing.in_place().items():
                    found[label] = Files(
                        paths, own.columns, types, own.checks, own.relation, own.lacking
                    )
            elif raw:
                for label, own in self._stored(narrowing).items():
                    found[label] = self._typed(label, own, own.fields)
        return found

    def _from_text(self, names: dict[Path, str]) -> dict[str, Files]:
        first = self.labels[0]
        source, needs = self.config.sources[first], needs_of(self.config, first)
        is_whole = len(self.labels) == 1 and not (source.where or source.lists)
        if not is_whole and not (is_workbook(next(iter(names))) and not source.sheet):
            every = [needs_of(self.config, label) for label in self.labels]
            needs = Needs({}, [name for own in every for name in [*own.optional, *own.required]])
        texts = TextFiles(names, first, source.encoding, needs, source)
        written = texts.load(self.scratch)
        rows, found = parquet_rows(list(written), ", hive_partitioning = false"), {}
        columns = list(dict.fromkeys(itertools.chain(*written.values())))
        narrowed = {first: Narrowed(rows, columns, [], [], {})}
        if not is_whole or self._may_be_raw(first):
            with self._table(rows, is_untyped=True) as table:
                if not is_whole or is_raw(self.config, first, table):
                    narrowed = self._narrowed_text(texts, table)
        for label, own in narrowed.items():
            if not all(is_json(path) or is_workbook(path) for path in names):
                self._check_marks(label, own, Narrowed(rows, columns, [], [], {}))
            found[label] = self._typed(label, own, own.columns)
        for path in written:
            path.unlink()
        return found

    def _check_marks(self, label: str, own: Narrowed, whole: Narrowed) -> None:
        """Of the columns in use, and of those whose numbers decide which rows the source has."""
        source, needs = self.config.sources[label], needs_of(self.config, label)
        unmarked = {name.lower() for name in [*map(source.name_of, source.keys), *own.fields]}
        used = [
            c for c in own.columns if column_key(c) in needs.spellings and c.lower() not in unmarked
        ]
        kinds = implied_kinds(source.where, source.time_columns) if source.where else {}
        tested = [column for column in whole.columns if kinds.get(column.lower()) == "number"]
        with blaming(place_of_source(label, self.config)):
            check_marks(label, source, whole.relation, tested, needs)
            check_marks(label, source, own.relation, used, needs)

    def _narrowed_text(self, texts: TextFiles, table: RawTable) -> dict[str, Narrowed]:
        for label in self.labels:
            self._check_header(label, texts, None)
        narrowing = self._narrowing(self.labels, table, list(texts.files))
        is_filtered = any(self.config.sources[label].where for label in self.labels)
        found = (
            self._stored(narrowing)
            if is_filtered or narrowing.is_worth_storing
            else narrowing.in_place()
        )
        for label, own in found.items() if len(texts.files) > 1 else ():
            giving = set(table.warehouse.query(f"select distinct {FILE} from {own.relation}")[FILE])
            for path, name in texts.files.items():
                self._check_header(label, texts, path, gives_rows=name in giving)
        return found

    def _check_header(
        self, label: str, texts: TextFiles, path: Path | None, gives_rows: bool = True
    ) -> None:
        """Of one file, or of all together. A file that gives the source no row needs only what `where` names."""
        source, needs = self.config.sources[label], needs_of(self.config, label)
        spared = (
            set() if gives_rows else needs.required.keys() - condition_columns(source.where, label)
        )
        if path and is_json(path):  # where a key is left out as long as it is empty
            spared |= needs.incidental
        columns = texts.columns[path] if path else itertools.chain(*texts.columns.values())
        spellings = needs.spellings
        named = dict.fromkeys(spellings.get(column_key(column), column) for column in columns)
        with blaming(place_of_source(label, self.config)):
            needs.check(f"{label} ({texts.files[path] if path else source.path})", named, spared)

    def _may_be_raw(self, label: str) -> bool:
        source, needs = self.config.sources[label], needs_of(self.config, label)
        return bool(source.where or source.lists) or "." in "".join(
            [*needs.required, *needs.optional]
        )

    @contextmanager
    def _table(self, rows: str, is_untyped: bool = False) -> Iterator[RawTable]:
        with duckdb.connect(config={"temp_directory": str(self.scratch / "spill")}) as connection:
            reader = DuckDBFile(connection, Path("memory"), "main")
            yield RawTable(reader, rows, reader.column_types(rows), is_untyped)

    def _narrowing(self, labels: list[str], table: RawTable, paths: list[Path]) -> Narrowing:
        """Where files may overlap, a hash stands for the columns that a log leaves behind."""
        extras = {}
        for label in (label for label in labels if self._may_overlap(label, table.types, paths)):
            ignored = {FILE, *map(table.column, self._ignored(label, paths))}
            cells = ", ".join(f"raw.{quoted(c)}" for c in table.types if c not in ignored)
            extras[label] = {"liftmart_rest": f"hash(({cells}))"}
        return Narrowing(self.config, labels, table, extras, stays_open=False)

    def _stored(self, narrowing: Narrowing) -> dict[str, Narrowed]:
        reader, file = narrowing.table.warehouse, self.scratch / "stored.parquet"
        return narrowing.stored(lambda query: reader.store(query, Table(None, "", ""), file))

    def _typed(self, label: str, own: Narrowed, texts: list[str]) -> Files:
        source, destination = self.config.sources[label], self._file("typed", label)
        typed, zone = typed_columns(self.config, label, texts), self.config.zone_of(source).key
        write_typed(own.relation, source, zone, typed, own.fields, destination)
        return Files(
            [destination], own.columns, checks=own.checks, lacking=own.lacking, fields=own.fields
        )

    def _may_overlap(self, label: str, columns: Iterable[str], paths: list[Path]) -> bool:
        source = self.config.sources[label]
        has_ids = source.columns.get("event_id", "event_id" in map(str.lower, columns))
        return isinstance(source, Log) and len(paths) > 1 and not has_ids

    def _ignored(self, label: str, paths: list[Path]) -> list[str]:
        """What may differ between two exports of one event: its arrival, and the folder of a text file."""
        source, is_parquet = self.config.sources[label], paths[0].suffix.lower() in PARQUET_SUFFIXES
        return [
            source.name_of("ingested_at"),
            *source.choices("ingested_at"),
            *(() if is_parquet else partitions_of(paths[0])),
        ]

    def _without_overlaps(self, label: str, files: Files, paths: list[Path]) -> Files:
        source, needs = self.config.sources[label], needs_of(self.config, label)
        if not (isinstance(source, Log) and self._may_overlap(label, files.columns, paths)):
            return files
        rows = files.query or parquet_rows(
            files.paths, f", filename = '{FILE}'" if files.types else ""
        )
        unread = needs.incidental | needs.only_expected
        used = [name for name in [*needs.required, *source.lists] if name not in unread]
        facts, once = (
            [name for name in used if name != source.name_of("ingested_at")],
            self._file("once", label),
        )
        if check := without_overlaps(label, source, rows, facts, once, self._ignored(label, paths)):
            return replace(
                files, paths=[once], types=None, checks=[*files.checks, check], query=None
            )
        return files

    def _file(self, step: str, label: str) -> Path:
        return self.scratch / f"{step}-{self.labels.index(label)}.parquet"
