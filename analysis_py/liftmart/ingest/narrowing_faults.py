"""What to say when a raw table does not give a source what the config asks of it."""

import itertools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from liftmart.checks import Check
from liftmart.config import Config, Source
from liftmart.errors import InputError, WarehouseError, suggest
from liftmart.ingest.conditions import compared_texts, condition_columns
from liftmart.ingest.fields import RawTable
from liftmart.ingest.labels import label_counts
from liftmart.ingest.needs import attributes_in_use, needs_of, place_of_source
from liftmart.ingest.row_filters import RowFilter


def spare_names(source: Source, label: str) -> list[str]:
    """What the source's own rows may well lack: the names in its `where`, and in its lists."""
    return [*condition_columns(source.where, label), *itertools.chain(*source.lists.values())]


@dataclass(frozen=True)
class Faults:
    config: Config
    table: RawTable
    filters: Mapping[str, RowFilter]  # by label

    def no_rows(self, label: str, checks: list[Check]) -> InputError:
        where = str(self.config.sources[label].where)
        hint = "".join(
            f" {check.message}" for check in checks if check.check_name == "unread_values"
        )
        for column, text in compared_texts(where):
            if self.table.is_text(column):
                value = self.table.value(column, is_strict=False)
                cells = f"(select {value} as cell from {self.table.relation} as raw)"
                found = label_counts(self.table.warehouse, cells, "cell")["cell"].to_list()
                if text not in found and not hint:
                    hint = f" No {column} is {text!r}. {suggest(text, found)}"
        message = f"{self.shown(label)}: no row passes its where, {where.strip()}.{hint}"
        return InputError(message, [place_of_source(label, self.config)])

    def no_such_path(self, label: str, name: str) -> InputError:
        needs = needs_of(self.config, label)
        reasons = attributes_in_use(self.config).required | needs.required
        reason = next(why for named, why in reasons.items() if named.lower() == name.lower())
        rows = (
            "true"
            if name in spare_names(self.config.sources[label], label)
            else self.filters[label].sql
        )
        return InputError(
            f"{self.shown(label)} has no row with a value at {name!r}, {reason}. "
            + (self.table.other_paths(name, rows) if self.table.root(name) else ""),
            needs.places.get(name.lower()) or [place_of_source(label, self.config)],
        )

    def unread(self, label: str, rows: str, text: str) -> Iterator[Check]:
        """A word may belong to another kind of event. Digits in an unknown spelling were meant to count."""
        is_figure = "translate(cell, '0123456789', '') <> cell"
        n_rows, example, figure = self.table.warehouse.query(f"""
            select count(cell) as n, min(cell) as example, min(case when {is_figure} then cell end) as figure
            from (select {text} as cell from {rows} as raw) as cells
        """).row(0)
        if figure:
            raise InputError(
                f"{self.shown(label)}: its where can't read {figure[:60]!r} as the number or time that it "
                "tests. Correct the value, state the source's decimal, thousands or time_format, or "
                "leave its kind of event out by name.",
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
    def finding_fault(self) -> Iterator[None]:
        try:
            yield
        except WarehouseError:
            self._find_fault()
            raise

    def _find_fault(self) -> None:
        """Asks one thing at a time, to tell which source failed the pass, and by what."""
        table = self.table
        for label in self.filters:
            needs = needs_of(self.config, label)
            kept, rows = self.filters[label].sql, f"{table.relation} as raw"
            with self.reading(label, "'s where"):
                table.warehouse.query(f"select count(*) as n from {rows} where {kept}")
            for name in filter(table.is_field, [*needs.required, *needs.optional]):
                with self.reading(label, f": the JSON that holds {name}"):
                    value = f"case when {kept} then {table.value(name)} end"
                    table.warehouse.query(f"select count({value}) as n from {rows}")

    @contextmanager
    def reading(self, label: str, what: str) -> Iterator[None]:
        try:
            yield
        except WarehouseError as error:
            cause = " ".join(str(error.__cause__).strip().split("\n\n")[0].splitlines()[:3])[:300]
            message = f"{self.shown(label)}{what} can't be read. {cause}"
            raise InputError(message, [place_of_source(label, self.config)]) from None

    def shown(self, label: str) -> str:
        return f"{label} ({self.config.sources[label].origin})"
