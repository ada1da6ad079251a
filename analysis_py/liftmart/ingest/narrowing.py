"""Narrows a raw table to each of its sources: the rows that pass `where`, and a column for each path."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

from liftmart.checks import Check
from liftmart.config import Config, Log
from liftmart.config.sources import Identities
from liftmart.errors import InputError
from liftmart.ingest import probes
from liftmart.ingest.carrying import Carrier
from liftmart.ingest.fields import RawTable
from liftmart.ingest.narrowing_faults import Faults, spare_names
from liftmart.ingest.needs import attributes_in_use, needs_of
from liftmart.ingest.row_filters import RowFilter, row_filters
from liftmart.ingest.scans import FILED

FILE = "liftmart_file"
_KEPT, _UNDECIDED = 1, 2


@dataclass(frozen=True)
class Narrowed:
    relation: str
    columns: list[str]
    fields: list[str]  # those of the columns that are text taken from JSON
    checks: list[Check]
    # The attributes that none of its rows has, each with what to say if no other source has it.
    lacking: dict[str, Callable[[], object]]
    shapes: dict[str, dict[str, int]] = field(default_factory=dict)  # of fields, once counted


@dataclass(frozen=True)
class _Cells:
    """A source, as SQL on the table or on what was stored of it."""

    rows: str
    values: Mapping[str, str]  # by name
    kept: str
    unread: str | None


def is_raw(config: Config, label: str, table: RawTable) -> bool:
    """Whether the source has a `where`, a list of columns or a path."""
    source, needs = config.sources[label], needs_of(config, label)
    return bool(source.where or source.lists) or any(
        map(table.root, [*needs.required, *needs.optional])
    )


@dataclass
class Narrowing:
    """Of the sources with these labels, which all read the one table."""

    config: Config
    labels: Collection[str]
    table: RawTable
    # SQL for more columns, by label and name.
    extras: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    stays_open: bool = True  # the table's connection, so that a message can wait until it is needed

    @property
    def is_worth_storing(self) -> bool:
        """A run passes over a log several times, which must not each parse JSON or read other logs' rows."""
        sources = {label: self.config.sources[label] for label in self.labels}
        names = (name for label in sources for name in self._names(label) + self._spare(label))
        n_logs = sum(isinstance(source, Log) for source in sources.values())
        return n_logs > 1 or any(map(self.table.is_field, names))

    def in_place(self) -> dict[str, Narrowed]:
        """Each source as a query on the table."""
        with self._faults.finding_fault():
            sources = {}
            for label, own in self._filters.items():
                unread = own.unread and f"case when {own.sql} is null then {own.unread} end"
                sources[label] = _Cells(self.table.relation, self._values(label), own.sql, unread)
            return self._checked(sources, self.table.relation, {})

    def stored(
        self, store: Callable[[str], str], carrier: Carrier | None = None
    ) -> dict[str, Narrowed]:
        """Each source as a query on what one pass over the table gave. `store` keeps a query's rows.

        The `carrier` adds the earlier rows of the scan's companions.
        """
        cells: dict[str, str] = {}  # each stored column's name, by its SQL
        values, flags, unread = {}, {}, {}
        for number, label in enumerate(self.labels):
            flag, own = f"liftmart_is_{number}", self._filters[label]
            doubt = f" when {own.unread} is not null and {own.sql} is null then {_UNDECIDED}"
            flags[label] = (
                flag,
                f"case when {own.sql} then {_KEPT}{doubt if own.unread else ''} end",
            )
            values[label] = {
                # A row's JSON is parsed only for the sources that keep the row.
                name: cells.setdefault(
                    sql
                    if self.table.column(name)
                    else f"case when {flag} = {_KEPT} then {sql} end",
                    f"cell_{len(cells)}",
                )
                for name, sql in self._values(label).items()
            }
            if own.unread:
                sql = f"case when {flag} = {_UNDECIDED} then {own.unread} end"
                unread[label] = cells.setdefault(sql, f"cell_{len(cells)}")
        # The stored rows mostly show that the table has a path, which spares a server a scan.
        witnesses = {
            sql: cells.setdefault(sql, f"cell_{len(cells)}")
            for label in (() if self.table.warehouse.reads_files else self.labels)
            for sql in self._spare_tests(label).values()
        }
        relation, companions = self.table.relation, self.table.scan.companions if carrier else ()
        carried = {FILED: f"raw.{FILED}", **dict(flags[label] for label in companions)}
        for label in companions:
            used = {*values[label].values(), unread.get(label)}
            carried |= {name: sql for sql, name in cells.items() if name in used}
        if carrier:
            carrier.check(carried)
            relation, cells[carried[FILED]] = self.table.scan.filed_rows, FILED
        names = [flag for flag, _ in flags.values()]
        with self._faults.finding_fault():
            rows = merged = store(f"""
                select {", ".join([*names, *(f"{sql} as {name}" for sql, name in cells.items())])}
                from (
                    select raw.*, {", ".join(f"{sql} as {flag}" for flag, sql in flags.values())}
                    from {relation} as raw {self.table.warehouse.fence}
                ) as raw
                where {" or ".join(f"{flag} is not null" for flag in names)}
            """)
        if carrier:
            merged = carrier.merged(rows, carried, [flags[label][0] for label in companions])
        sources = {
            label: _Cells(
                merged if label in companions else rows,
                values[label],
                f"{flag} = {_KEPT}",
                unread.get(label),
            )
            for label, (flag, _) in flags.items()
        }
        return self._checked(sources, rows, witnesses)

    @cached_property
    def _filters(self) -> dict[str, RowFilter]:
        sources = {label: self.config.sources[label] for label in self.labels}
        with Faults(self.config, self.table, {}).reading(next(iter(sources)), "'s where"):
            return row_filters(self.config, sources, self.table)

    @cached_property
    def _faults(self) -> Faults:
        return Faults(self.config, self.table, self._filters)

    def _spare(self, label: str) -> list[str]:
        return spare_names(self.config.sources[label], label)

    def _names(self, label: str) -> list[str]:
        """The columns and paths that the source keeps. Of a table of events, only those in use."""
        source, needs, table = self.config.sources[label], needs_of(self.config, label), self.table
        used = [name for name in [*needs.required, *needs.optional] if name not in needs.incidental]
        paths = list(filter(table.root, used))
        # A column's own spelling stands, but a text file's header takes the config's.
        named = {
            column: n if table.is_untyped else column for n in used if (column := table.column(n))
        }
        keys = [name for key in source.keys for name in source.choices(key)]
        is_of_events = source.where or any(map(table.root, keys))
        keeps_all = not (isinstance(source, Log | Identities) or (source.keys and is_of_events))
        payloads = {
            found[0] for path in paths if table.is_field(path) and (found := table.root(path))
        }
        columns = [
            named.get(column, column)
            for column in table.types
            if column in named or column == FILE or (keeps_all and column not in payloads)
        ]
        return list(dict.fromkeys(columns + paths))

    def _values(self, label: str) -> dict[str, str]:
        """SQL for each of the source's columns, by name."""
        source, table = self.config.sources[label], self.table
        needs, values, seen = needs_of(self.config, label), {}, dict[str, str]()
        for name in self._names(label):
            first = seen.setdefault(name.lower(), name)
            if first != name and table.is_field(name):
                raise InputError(
                    f"{self._faults.shown(label)}: the paths {first} and {name} differ only by letter case, "
                    "so they can't both be columns. Use one of them.",
                    needs.places.get(name.lower(), ()),
                )
            if first == name:
                values[name] = table.value(name)
        values |= {name: table.first_known(names) for name, names in source.lists.items()}
        return values | dict(self.extras.get(label, {}))

    def _has_all_rows(self, label: str) -> bool:
        """Otherwise nothing is looked for: the last whole read found it, and a short stretch may lack it."""
        return not self.table.scan.read_from or label in self.table.scan.companions

    def _spare_tests(self, label: str) -> dict[str, str]:
        """For each spare path, a condition that some row of the table must meet."""
        names = filter(self.table.is_field, () if self.table.scan.read_from else self._spare(label))
        return {name: f"({self.table.value(name, is_strict=False)} is not null)" for name in names}

    def _value_tests(self, label: str, cells: _Cells) -> dict[str, str]:
        """For each column that the source lacks if no row of its own has a value, that condition."""
        # In a table of events, a column that the ledger's rows leave empty must not hide that of profiles.
        is_rivalled = (
            label == "ledger" and self.config.sources[label].where and self.config.profiles
        )
        attributes = {
            name.lower() for name in attributes_in_use(self.config).required if is_rivalled
        }
        fields = self._fields(label, cells)
        return {
            name: f"case when {cells.kept} then {sql} is not null end"
            for name, sql in cells.values.items()
            if self._has_all_rows(label) and (name in fields or name.lower() in attributes)
        }

    def _fields(self, label: str, cells: _Cells) -> list[str]:
        lists = self.config.sources[label].lists
        return [name for name in cells.values if name not in lists and self.table.is_field(name)]

    def _checked(
        self, sources: Mapping[str, _Cells], rows: str, witnesses: Mapping[str, str]
    ) -> dict[str, Narrowed]:
        """`rows` is the table or what was stored of it. `witnesses` are its columns that hold spare tests."""
        asked, warehouse = dict.fromkeys(witnesses.values(), rows), self.table.warehouse
        for label, cells in sources.items():
            tests = list(self._value_tests(label, cells).values())
            if self._has_all_rows(label) and self.config.sources[label].where:
                tests.append(cells.kept)
            if cells.unread:
                tests.append(f"{cells.unread} is not null")
            asked |= dict.fromkeys(tests, cells.rows)
        met = probes.met(warehouse, asked)
        spare = [sql for label in sources for sql in self._spare_tests(label).values()]
        met |= {sql for sql in spare if witnesses.get(sql) in met}
        met |= probes.met(warehouse, {sql: self.table.relation for sql in spare if sql not in met})
        return {label: self._narrowed(label, cells, met) for label, cells in sources.items()}

    def _narrowed(self, label: str, cells: _Cells, met: Collection[str]) -> Narrowed:
        """`met` has the conditions that some row was found to meet."""
        source, needs, table = self.config.sources[label], needs_of(self.config, label), self.table
        rows, values, kept = cells.rows, cells.values, cells.kept
        for name, test in self._spare_tests(label).items():
            if test not in met:
                raise self._faults.no_such_path(label, name)
        checks = list(self._filters[label].checks)
        if cells.unread and f"{cells.unread} is not null" in met:
            checks += self._faults.unread(label, rows, cells.unread)
        if self._has_all_rows(label) and source.where and kept not in met:
            raise self._faults.no_rows(label, checks)
        fields, lacking = self._fields(label, cells), dict[str, Callable[[], object]]()
        for name, test in self._value_tests(label, cells).items():
            if test not in met:
                if name in needs.required:
                    raise self._faults.no_such_path(label, name)
                fault = partial(self._faults.no_such_path, label, name)
                lacking[name.lower()] = fault if self.stays_open else fault().__str__
        names = [name for name in values if name.lower() not in lacking]
        known = {**values, **{name: f"nullif({values[name]}, 'NaN')" for name in fields}}
        listed = ", ".join(f"{known[name]} as {table.warehouse.quoted(name)}" for name in names)
        return Narrowed(
            f"(select {listed} from {rows} as raw where {kept})",
            [name for name in names if name != FILE and name not in self.extras.get(label, {})],
            [name for name in fields if name in names],
            checks,
            lacking,
        )
