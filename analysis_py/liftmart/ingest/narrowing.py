"""Narrows a raw table to each of its sources: the rows that pass `where`, and a column for each path."""

import itertools
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property

from liftmart.checks import Check
from liftmart.config import Config, Log
from liftmart.config.sources import Identities
from liftmart.errors import InputError, WarehouseError, suggest
from liftmart.ingest.conditions import compared_texts, condition_columns
from liftmart.ingest.fields import RawTable
from liftmart.ingest.labels import label_counts
from liftmart.ingest.needs import attributes_in_use, needs_of, place_of_source
from liftmart.ingest.row_filters import RowFilter, row_filters

FILE = "liftmart_file"
_KEPT, _UNDECIDED = 1, 2


@dataclass(frozen=True)
class Narrowed:
    relation: str
    columns: list[str]
    fields: list[str]  # those of the columns that are text taken from JSON
    checks: list[Check]
    # The attributes that none of its rows has, each with what to say if no other source has it.
    lacking: dict[str, str]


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
    extras: Mapping[str, Mapping[str, str]] = field(
        default_factory=dict
    )  # more SQL, by label and name

    @property
    def is_worth_storing(self) -> bool:
        """A run passes over a log several times, which must not each parse JSON or read other logs' rows."""
        sources = {label: self.config.sources[label] for label in self.labels}
        names = (name for label in sources for name in self._names(label) + self._spare(label))
        n_logs = sum(isinstance(source, Log) for source in sources.values())
        return n_logs > 1 or any(map(self.table.is_field, names))

    def in_place(self) -> dict[str, Narrowed]:
        """Each source as a query on the table."""
        found = {}
        for label in self.labels:
            with self._finding_fault():
                found[label] = self._narrowed(
                    label, self._values(label), self.table.relation, self._filters[label].sql
                )
            if unread := self._filters[label].unread:
                undecided = f"{self._filters[label].sql} is null"
                found[label].checks.extend(
                    self._unread(label, self.table.relation, unread, undecided)
                )
        return found

    def stored(self, store: Callable[[str], str]) -> dict[str, Narrowed]:
        """Each source as a query on what one pass over the table gave. `store` keeps a query's rows."""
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
        names = [flag for flag, _ in flags.values()]
        with self._finding_fault():
            rows = store(f"""
                select {", ".join([*names, *(f"{sql} as {name}" for sql, name in cells.items())])}
                from (
                    select raw.*, {", ".join(f"{sql} as {flag}" for flag, sql in flags.values())}
                    from {self.table.relation} as raw {self.table.warehouse.fence}
                ) as raw
                where {" or ".join(f"{flag} is not null" for flag in names)}
            """)
        found = {}
        for label, (flag, _) in flags.items():
            found[label] = self._narrowed(label, values[label], rows, f"{flag} = {_KEPT}")
            if label in unread:
                found[label].checks.extend(self._unread(label, rows, unread[label], "true"))
        return found

    @cached_property
    def _filters(self) -> dict[str, RowFilter]:
        sources = {label: self.config.sources[label] for label in self.labels}
        with self._reading(next(iter(sources)), "'s where"):
            return row_filters(self.config, sources, self.table)

    def _spare(self, label: str) -> list[str]:
        """What the source's own rows may well lack: the names in its `where`, and in its lists."""
        source = self.config.sources[label]
        return [*condition_columns(source.where, label), *itertools.chain(*source.lists.values())]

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
                    f"{self._shown(label)}: the paths {first} and {name} differ only by letter case, "
                    "so they can't both be columns. Use one of them.",
                    needs.places.get(name.lower(), ()),
                )
            if first == name:
                values[name] = table.value(name)
        values |= {name: table.first_known(names) for name, names in source.lists.items()}
        return values | dict(self.extras.get(label, {}))

    def _narrowed(self, label: str, values: Mapping[str, str], rows: str, kept: str) -> Narrowed:
        """`values` and `kept` are SQL on `rows`, which is the table or what was stored of it."""
        source, needs, table = self.config.sources[label], needs_of(self.config, label), self.table
        own = replace(table, relation=rows)
        for name in filter(table.is_field, self._spare(label)):
            if not table.has_row(f"{table.value(name, is_strict=False)} is not null"):
                raise self._no_such_path(label, name)
        if source.where and not own.has_row(kept):
            raise self._no_rows(label)
        fields = [name for name in values if name not in source.lists and table.is_field(name)]
        # In a table of events, a column that the ledger's rows leave empty must not hide that of profiles.
        is_rivalled = label == "ledger" and source.where and self.config.profiles
        attributes = {
            name.lower() for name in attributes_in_use(self.config).required if is_rivalled
        }
        lacking = {}
        for name in (name for name in values if name in fields or name.lower() in attributes):
            if not own.has_row(f"case when {kept} then {values[name]} is not null end"):
                if name in needs.required:
                    raise self._no_such_path(label, name)
                lacking[name.lower()] = str(self._no_such_path(label, name))
        names = [name for name in values if name.lower() not in lacking]
        listed = ", ".join(f"{values[name]} as {table.warehouse.quoted(name)}" for name in names)
        return Narrowed(
            f"(select {listed} from {rows} as raw where {kept})",
            [name for name in names if name != FILE and name not in self.extras.get(label, {})],
            [name for name in fields if name in names],
            list(self._filters[label].checks),
            lacking,
        )

    def _no_rows(self, label: str) -> InputError:
        where = str(self.config.sources[label].where)
        hint = ""
        for column, text in compared_texts(where):
            if self.table.is_text(column):
                value = self.table.value(column, is_strict=False)
                cells = f"(select {value} as cell from {self.table.relation} as raw)"
                found = label_counts(self.table.warehouse, cells, "cell")["cell"].to_list()
                if text not in found and not hint:
                    hint = f" No {column} is {text!r}. {suggest(text, found)}"
        message = f"{self._shown(label)}: no row passes its where, {where.strip()}.{hint}"
        return InputError(message, [place_of_source(label, self.config)])

    def _no_such_path(self, label: str, name: str) -> InputError:
        needs = needs_of(self.config, label)
        reasons = attributes_in_use(self.config).required | needs.required
        reason = next(why for named, why in reasons.items() if named.lower() == name.lower())
        rows = "true" if name in self._spare(label) else self._filters[label].sql
        return InputError(
            f"{self._shown(label)} has no row with a value at {name!r}, {reason}. "
            + (self.table.other_paths(name, rows) if self.table.root(name) else ""),
            needs.places.get(name.lower()) or [place_of_source(label, self.config)],
        )

    def _unread(self, label: str, rows: str, text: str, where: str) -> Iterator[Check]:
        """A word may belong to another kind of event. Digits in an unknown spelling were meant to count."""
        is_figure = "lower(cell) = upper(cell) and translate(cell, '0123456789', '') <> cell"
        n_rows, example, figure = self.table.warehouse.query(f"""
            select count(cell) as n, min(cell) as example, min(case when {is_figure} then cell end) as figure
            from (select {text} as cell from {rows} as raw where {where}) as cells
        """).row(0)
        if figure:
            raise InputError(
                f"{self._shown(label)}: its where can't read {figure[:60]!r} as the number or time that it "
                "tests. Correct the value, or state the source's decimal, thousands or time_format.",
                [place_of_source(label, self.config)],
            )
        if n_rows:
            message = (
                f"{n_rows:,} rows were left out because a value such as {example[:60]!r} is not the "
                "number, truth or time that the source's where takes it for. Correct the values or, "
                "if they belong to other events, leave those out by name."
            )
            yield Check("unread_values", label, "warn", message, n_rows)

    @contextmanager
    def _finding_fault(self) -> Iterator[None]:
        try:
            yield
        except WarehouseError:
            self._find_fault()
            raise

    def _find_fault(self) -> None:
        """Asks one thing at a time, to tell which source failed the pass, and by what."""
        table = self.table
        for label in self.labels:
            kept, rows = self._filters[label].sql, f"{table.relation} as raw"
            with self._reading(label, "'s where"):
                table.warehouse.query(f"select count(*) as n from {rows} where {kept}")
            for name in filter(table.is_field, self._names(label) + self._spare(label)):
                with self._reading(label, f": the JSON that holds {name}"):
                    value = f"case when {kept} then {table.value(name)} end"
                    table.warehouse.query(f"select count({value}) as n from {rows}")

    @contextmanager
    def _reading(self, label: str, what: str) -> Iterator[None]:
        try:
            yield
        except WarehouseError as error:
            cause = " ".join(str(error.__cause__).strip().split("\n\n")[0].splitlines()[:3])[:300]
            message = f"{self._shown(label)}{what} can't be read. {cause}"
            raise InputError(message, [place_of_source(label, self.config)]) from None

    def _shown(self, label: str) -> str:
        return f"{label} ({self.config.sources[label].origin})"
