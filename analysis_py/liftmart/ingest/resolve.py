"""Every source of a run, ready for dbt, and the faults that its columns alone can show."""

import glob
import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from liftmart.checks import Check
from liftmart.config import Config, Log
from liftmart.errors import InputError, WarehouseError, blaming
from liftmart.ingest.attributes import check_attributes, check_without_times
from liftmart.ingest.carrying import Carrier
from liftmart.ingest.conditions import condition_columns, requoted
from liftmart.ingest.fields import RawTable
from liftmart.ingest.files import Files, SharedFiles, same_files
from liftmart.ingest.kinds import plain_marks
from liftmart.ingest.labels import Labels, similar_values
from liftmart.ingest.narrowing import Narrowed, Narrowing, is_raw
from liftmart.ingest.needs import needs_of, place_of_source
from liftmart.ingest.relations import narrow_relation
from liftmart.ingest.scans import Scan
from liftmart.ingest.stray_words import are_mostly_times, are_numbers_or_words, stray_word
from liftmart.ingest.uses import uses_of
from liftmart.warehouse import Table, Warehouse
from liftmart.warehouse.duckdb_file import peek
from liftmart.warehouse.tables import parquet_rows

REHEARSAL_LEDGER = "int_liftmart__rehearsal_ledger"
REHEARSAL_PERIODS = "int_liftmart__rehearsal_periods"
CHECK_NAMES = "similar_values", "overlapping_files", "unread_values"


@dataclass
class Sources:
    """Each is known by its label, such as `logs.views`. Files are read once, however often a run tries."""

    folder: Path  # the config's
    scratch: Path
    warehouse: Warehouse
    relation_of: Callable[[str], str]  # a ref
    files: dict[str, Files] = field(default_factory=dict)
    columns: dict[str, list[str]] = field(default_factory=dict)
    relations: dict[str, str] = field(default_factory=dict)  # as `_reader_of` reads them
    settings: dict[str, dict[str, Any]] = field(
        default_factory=dict
    )  # that dbt needs beside the config's
    checks: dict[str, list[Check]] = field(default_factory=dict)
    loaded: dict[str, Table] = field(default_factory=dict)  # the tables that the run must drop
    narrowed: dict[str, Narrowed] = field(default_factory=dict)  # the sources in raw relations
    scans: dict[str, Scan] = field(default_factory=dict)  # of the logs in partitioned tables
    _hosts: dict[str, Scan] = field(default_factory=dict)  # the same scans, by their companions
    _raw: dict[str, RawTable] = field(default_factory=dict)  # of those that are yet to be narrowed
    _exposed: dict[str, str] = field(default_factory=dict)  # files, as a server has them
    _numbers: Iterator[int] = field(default_factory=itertools.count)

    def use_scans(self, scans: dict[str, Scan]) -> list[str]:
        """Returns the sources that are to be read anew, since their scans are not what they were."""
        hosts = {label: scan for scan in scans.values() for label in scan.companions}
        changed = [label for label, scan in scans.items() if scan is not self.scans.get(label)]
        changed += [
            own for own in hosts | self._hosts if hosts.get(own) is not self._hosts.get(own)
        ]
        for label in changed:
            self.narrowed.pop(label, None)
        self.scans |= scans
        self._hosts = hosts
        return changed

    def find(self, config: Config, labels: Collection[str]) -> None:
        """Checks their columns, and turns text files into typed ones."""
        sharing: dict[Hashable, list[str]] = defaultdict(list)
        for label in labels:
            source = config.sources[label]
            with blaming(place_of_source(label, config)):
                if source.ref == REHEARSAL_LEDGER:
                    self.columns[label] = ["profile_id", "variant", "assigned_at"]
                elif source.ref == REHEARSAL_PERIODS:
                    self.columns[label] = list(source.keys)
                elif not source.path and label not in self.narrowed:
                    self._find_relation(
                        config, label, source.relation or self.relation_of(source.ref or "")
                    )
                elif source.path and label not in self.files:
                    sharing[same_files(config, label, self.folder)].append(label)
        for group in sharing.values():
            scratch = self.scratch / f"source-{next(self._numbers)}"
            shared = SharedFiles(config, group, self.folder, scratch, self.warehouse.reads_files)
            with blaming(place_of_source(group[0], config)):
                self.files |= shared.read()
            for label in group:
                files = self.files[label]
                self.columns[label] = files.columns
                self.relations[label] = files.query or parquet_rows(files.paths)
        if "ledger" in labels and not self._raw.keys() & {"ledger", "profiles"}:
            self._check_ledger(config)

    def narrow(self, config: Config, labels: Collection[str], beside: Table | None) -> None:
        """Gives each source in a raw relation its own rows. With no table to put them `beside`, it only checks them."""

        def store_as(query: str, table: Table) -> str:
            self.loaded[table.name] = table
            return self.warehouse.store(query, table, self.scratch / f"{table.name}.parquet")

        def store(query: str) -> str:
            assert beside
            return store_as(query, beside.named(f"liftmart_rows_{next(self._numbers)}"))

        sharing: dict[tuple[str, Scan | None], list[str]] = defaultdict(list)
        for label in (label for label in labels if label in self._raw):
            scan = self.scans.get(label) or self._hosts.get(label)
            sharing[self._raw[label].relation, scan].append(label)
        for (_, scan), group in sharing.items():
            narrowing, carrier = Narrowing(config, group, self._raw[group[0]]), None
            if beside and scan and scan.bound and set(group) & set(scan.companions):
                carrier = Carrier(self.warehouse, scan, beside, self.loaded, store_as)
            with blaming(place_of_source(group[0], config)):
                self.narrowed |= (
                    narrow_relation(narrowing, store, carrier) if beside else narrowing.in_place()
                )
            for label in group:
                del self._raw[label]
                self.columns[label] = self.narrowed[label].columns
                self.relations[label] = self.narrowed[label].relation
        if any({"ledger", "profiles"} & set(group) for group in sharing.values()):
            self._check_ledger(config)

    def prepare(
        self, config: Config, whole: Config, labels: Collection[str], beside: Table
    ) -> None:
        """Looks at their values. `whole` has the experiments that the run leaves out."""
        self.narrow(config, labels, beside)
        self._expose([label for label in labels if label in self.files], beside)
        mixed: dict[str, list[str]] = {}
        for label in (label for label in labels if label in self.relations):
            with blaming(place_of_source(label, config)), self._reader_of(label) as reader:
                settings = self._located(config, label)
                columns, scan = self.columns[label], self._scan(config, label)
                shapes = dict(self.narrowed[label].shapes) if label in self.narrowed else {}
                texts = Labels(config, label, columns, self.relations[label], reader, scan, shapes)
                spellings = texts.find(whole)
                settings["spellings"] = {
                    c: list(map(asdict, found)) for c, found in spellings.items()
                }
                stored = {self.warehouse.stored_name(c): c for c in self.columns[label]}
                settings["whole_names"] = {cut: c for cut, c in stored.items() if cut != c}
                mixed[label] = self._mixed_fields(config, label, texts)
                settings["time_columns"] = self._check_words(config, label, texts, mixed[label])
                scan.decisions[label] = [spellings, mixed[label], settings["time_columns"]]
            read = self._read(label)
            self.settings[label] = settings
            self.checks[label] = [*(read.checks if read else []), *similar_values(label, spellings)]
        for label in labels:
            is_ledger = label == "ledger"
            columns = self.columns[label] + (self.columns.get("profiles", []) if is_ledger else [])
            self.settings.setdefault(label, {})["conditions"] = {
                sql: requoted(sql, columns, self.warehouse, mixed.get(label, []))
                for sql in uses_of(config, label).conditions
                if not self.warehouse.reads_files or "." in "".join(condition_columns(sql, label))
            }

    def has(self, config: Config, label: str, ours: str) -> bool:
        return config.sources[label].name_of(ours).lower() in map(str.lower, self.columns[label])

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
        scan = self._hosts.get(label) or self._scan(config, label)
        try:
            types = scan.column_types(self.warehouse, relation)
        except WarehouseError as error:
            cause = str(error.__cause__).strip().splitlines()[0]
            raise InputError(f"{shown} can't be read: {cause}") from None
        # A fault in `partitions` is the log's, and is told when that is read.
        with suppress(InputError) if label in self._hosts else nullcontext():
            relation = scan.bounded(self.warehouse, relation, types, label)
        table = RawTable(self.warehouse, relation, types, scan=scan)
        self.relations[label], self.columns[label] = relation, list(table.types)
        needs_of(config, label).check(shown, self.columns[label])
        self._raw.pop(label, None)
        if label in self._hosts or is_raw(config, label, table):
            self._raw[label] = table

    def _scan(self, config: Config, label: str) -> Scan:
        return self.scans.get(label) or Scan.of(config.sources[label], self.warehouse)

    def _reader_of(self, label: str) -> AbstractContextManager[Warehouse]:
        """Files are looked at where they lie, which spares a server the queries."""
        if label in self._exposed:
            return peek(self.scratch / "no_warehouse.duckdb", "main")
        return nullcontext(self.warehouse)

    def _expose(self, labels: Collection[str], beside: Table) -> None:
        """A warehouse that can't read files is given them as relations."""
        new = [label for label in labels if label not in self._exposed]
        if self.warehouse.reads_files or not new:
            return
        name = f"liftmart_source_{len(self._exposed)}"
        self.loaded[name] = beside.named(name)
        try:
            found = self.warehouse.expose([self.files[own].paths for own in new], self.loaded[name])
        except WarehouseError as error:
            raise WarehouseError(
                f"The files of {', '.join(new)} can't be loaded. {error}"
            ) from None
        self._exposed |= dict(zip(new, found, strict=True))

    def _located(self, config: Config, label: str) -> dict[str, Any]:
        """Where dbt finds its rows, unless that is where the config says."""
        files, shown = self.files.get(label), {"shown_as": config.sources[label].origin}
        if label in self._exposed:
            return shown | {"path": None, "relation": self._exposed[label], "where": None}
        is_narrowed = label in self.narrowed or self._scan(config, label).partitions
        if is_narrowed or (files and files.query):
            return shown | {"narrowed": self.relations[label], "where": None}
        if not files:
            return {}
        paths = [glob.escape(str(path)) for path in files.paths]
        return {"path": paths, "is_tidied": not files.types, "where": None}

    def _read(self, label: str) -> Files | Narrowed | None:
        return self.files.get(label) or self.narrowed.get(label)

    def _mixed_fields(self, config: Config, label: str, texts: Labels) -> list[str]:
        """The fields of a log's JSON that conditions measure, and in which some kinds of event have words."""
        read, source = self._read(label), config.sources[label]
        fields = (
            {name.lower() for name in read.fields} if read and isinstance(source, Log) else set()
        )
        return [
            column
            for column, shapes in texts.shapes(uses_of(config, label).uniform & fields).items()
            if are_numbers_or_words(shapes, plain_marks(source))
        ]

    def _check_words(
        self, config: Config, label: str, texts: Labels, mixed: list[str]
    ) -> list[str]:
        """Of the text columns that are used as measures, returns those that hold times."""
        source, relation, times = config.sources[label], texts.relation, []
        warehouse = texts.warehouse
        measures = uses_of(config, label).uniform - set(map(str.lower, mixed))
        for column, shapes in texts.shapes(measures).items():
            if are_mostly_times(shapes, source):
                times.append(column.lower())
            elif found := stray_word(shapes, source):
                (word, complaint), file = found, source.origin
                if label in self.files and not self.files[label].types:
                    has_it = warehouse.among(f"trim({warehouse.quoted(column)})", [word])
                    query = (
                        f"select min(liftmart_file) as file from {relation} as given where {has_it}"
                    )
                    file = warehouse.query(query).item()
                raise InputError(
                    f'{label}, {file}, column {column}: "{" ".join(word[:60].splitlines())}" {complaint}',
                    needs_of(config, label).places.get(column.lower(), ()),
                )
        return times

    def _check_ledger(self, config: Config) -> None:
        read = self._read("ledger"), self._read("profiles")
        lacking = {name: words for own in read if own for name, words in own.lacking.items()}
        check_attributes(config, self.columns, lacking)
        if not self.has(config, "ledger", "assigned_at"):
            check_without_times(
                config, bool(config.profiles and self.has(config, "profiles", "valid_from"))
            )
