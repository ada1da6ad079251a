"""Finds labels that are one word spelt in several ways, such as East and east, for dbt to join."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

import polars as pl

from liftmart.checks import Check
from liftmart.config import Config
from liftmart.errors import InputError
from liftmart.ingest import probes
from liftmart.ingest.scans import Scan
from liftmart.ingest.stray_words import shapes_query
from liftmart.ingest.uses import uses_of
from liftmart.warehouse import Warehouse

MAX_LABELS = 10_000  # the commonest of a column's values are compared
MAX_RESPELT = 1_000
# Generated ids may differ by letter case alone.
_CODE = re.compile(r"(?=.*\d)[A-Za-z0-9]{10,}")


@dataclass(frozen=True)
class Respelling:
    meant: str
    written: list[str]
    within: dict[str, list[str]] = field(default_factory=dict)  # another column's values


def label_key(text: str) -> str:
    """What is left without letter case, width, odd spaces and a full stop."""
    visible = "".join(c for c in text if unicodedata.category(c) != "Cf")
    plain = " ".join(unicodedata.normalize("NFKC", visible).split())
    return plain if _CODE.fullmatch(plain) else plain.casefold().removesuffix(".")


def respellings(counts: Mapping[str, int], named: Collection[str]) -> list[Respelling]:
    """The config's spelling stands, or else the commonest. Two that the config names stay apart."""
    groups: dict[str, Counter[str]] = defaultdict(Counter)
    for text, count in counts.items():
        groups[label_key(text)][text.strip()] += count
    wanted = defaultdict(list)
    for text in named:
        wanted[label_key(text)].append(text)
    changes = defaultdict(list)
    for text in sorted(counts.keys() - set(named)):
        key = label_key(text)
        choices = [text.strip()] if text.strip() in named else wanted[key] or list(groups[key])
        meant = max((groups[key][choice], choice) for choice in choices)[1]
        if meant != text and key not in ("true", "false"):
            changes[meant].append(text)
    return [Respelling(meant, written) for meant, written in sorted(changes.items())]


@dataclass(frozen=True)
class Labels:
    config: Config
    label: str
    columns: list[str]
    relation: str
    warehouse: Warehouse
    scan: Scan = field(default_factory=Scan)
    known_shapes: dict[str, dict[str, int]] = field(default_factory=dict)  # by column

    def find(self, whole: Config) -> dict[str, list[Respelling]]:
        """By column. `whole` has every experiment, even where this run leaves some out."""
        if self.config.sources[self.label].exact_labels:
            return {}
        named = uses_of(self.config, self.label).labels
        found = dict(self._keys_of_ledger(whole)) if self.label == "ledger" else {}
        relation, warehouse = self.relation, self.warehouse
        queries = {
            column: labels_query(warehouse, relation, column) for column in self.among(named)
        }
        for column, own in probes.counts(warehouse, queries).items():
            counts = self.scan.with_earlier(f"{self.label} labels {column}", own)
            found[column] = respellings(counts, named[column.lower()])
        for column, changes in found.items():
            if (n_respelt := sum(len(change.written) for change in changes)) > MAX_RESPELT:
                raise InputError(
                    f"{self.label} ({self.config.sources[self.label].origin}), column {column}: "
                    f"{n_respelt:,} values differ from another only by letter case or spaces, and "
                    f"the limit is {MAX_RESPELT:,}. Tidy them or, if they differ in meaning, set "
                    "exact_labels: true on the source."
                )
        return {column: changes for column, changes in found.items() if changes}

    def _keys_of_ledger(self, whole: Config) -> Iterator[tuple[str, list[Respelling]]]:
        ledger = self.config.sources["ledger"]
        name, variant = (ledger.name_of(key).lower() for key in ("experiment_id", "variant"))
        by = [column for column in self.columns if column.lower() == name]
        meant = {}
        for column in self.among([name]):
            changes = respellings(dict(self._counts(column).rows()), whole.experiments)
            changes = [change for change in changes if change.meant in whole.experiments]
            meant = {written: change.meant for change in changes for written in change.written}
            yield column, changes
        for column in self.among([variant]):
            counted = self._counts(column, *by)
            rows = counted.with_columns(pl.nth(range(1, len(by) + 1)).cast(pl.String)).rows()
            changes = []
            rows_of = defaultdict(list)
            for row in rows if by else ():
                rows_of[meant.get(row[1], row[1])].append(row)
            for experiment_id, experiment in whole.experiments.items():
                own = rows_of[experiment_id] if by else rows
                counts: Counter[str] = Counter()
                for row in own:
                    counts[row[0]] += row[-1]
                within = {c: sorted({row[1] for row in own}) for c in by}
                named = {experiment.control, *experiment.declared_variants}
                changes += [
                    Respelling(c.meant, c.written, within) for c in respellings(counts, named)
                ]
            yield column, changes

    def among(self, lowered: Collection[str]) -> list[str]:
        """Those of these columns that hold text."""
        wanted = [column for column in dict.fromkeys(self.columns) if column.lower() in lowered]
        return self.warehouse.text_columns(self.relation, wanted) if wanted else []

    def shapes(self, lowered: Collection[str]) -> dict[str, dict[str, int]]:
        """Of those of these columns that hold text."""
        columns = self.among(lowered)
        queries = {
            column: shapes_query(self.warehouse, self.relation, column)
            for column in columns
            if column not in self.known_shapes
        }
        for column, own in probes.counts(self.warehouse, queries).items():
            self.known_shapes[column] = self.scan.with_earlier(f"{self.label} shapes {column}", own)
        return {column: self.known_shapes[column] for column in columns}

    def _counts(self, *columns: str) -> pl.DataFrame:
        return label_counts(self.warehouse, self.relation, *columns)


def label_counts(warehouse: Warehouse, relation: str, *columns: str) -> pl.DataFrame:
    return warehouse.query(_counting(warehouse, relation, *columns))


def labels_query(warehouse: Warehouse, relation: str, column: str) -> str:
    """For `probes.counts`."""
    label = f"cast({warehouse.quoted(column)} as {warehouse.types['text']})"
    return f"select {label} as cell, liftmart_n from ({_counting(warehouse, relation, column)}) as commonest"


def _counting(warehouse: Warehouse, relation: str, *columns: str) -> str:
    """Of the first column's values that are not numbers or dates."""
    first, listed = (", ".join(map(warehouse.quoted, c)) for c in (columns[:1], columns))
    return f"""
        select * from (
            select {listed}, count(*) as liftmart_n from {relation} as liftmart_labelled
            group by {listed}
        ) as counted
        where translate({first}, '0123456789.,:+-/ ', '') <> ''
        order by liftmart_n desc, {listed} limit {MAX_LABELS}
    """


def similar_values(label: str, found: Mapping[str, list[Respelling]]) -> Iterator[Check]:
    for column, changes in found.items():
        pairs = [(w, c.meant) for c in changes for w in c.written if w.strip() != c.meant]
        if pairs:
            shown = ", ".join(f"{written!r} as {meant!r}" for written, meant in pairs[:3])
            message = (
                f"In {column}, {len(pairs):,} spellings were read as another: {shown}. "
                "If they differ in meaning, set exact_labels: true on the source."
            )
            yield Check("similar_values", label, "warn", message, len(pairs))
