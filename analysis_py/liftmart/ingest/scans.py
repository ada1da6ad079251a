"""Bounds a log's table by a constant that a warehouse can skip partitions by."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from liftmart.config.sources import Log, Partitions, Source
from liftmart.errors import InputError, WarehouseError, suggest
from liftmart.warehouse import Warehouse

FILED = "liftmart_filed"
HAS_CHANGED = "its columns, or the spellings or types of their values, have changed"
_CHARGING_BY_SCAN = "bigquery", "snowflake", "databricks"
_MAX_VALUES = 10_000  # of a column, as many as one scan counts
_PER_SECOND = {"seconds": 1, "milliseconds": 10**3, "microseconds": 10**6}
# BigQuery lists none of these among a table's columns.
_PSEUDO_COLUMNS = {
    "_PARTITIONTIME": "TIMESTAMP",
    "_PARTITIONDATE": "DATE",
    "_TABLE_SUFFIX": "STRING",
}


@dataclass(eq=False)
class Scan:
    """What a run reads of one table, which several logs may share. By default that is all of it."""

    partitions: Partitions | None = None
    time_column: str = ""  # the logs' own, by which the table is bounded unless another is named
    is_asked_for: bool = False  # in the config, and not only by the warehouse's default
    read_from: datetime | None = None  # in UTC
    # What probes have found in the table since it was last read whole, by what they asked.
    findings: dict[str, Any] = field(default_factory=dict)
    # How those findings have the rows read. Stored counts hold only while this stays the same.
    decisions: dict[str, object] = field(default_factory=dict)
    obstacle: str | None = None  # why the table can't be bounded
    # The other sources that are read in its pass, such as the ledger. Their earlier rows are stored.
    companions: tuple[str, ...] = ()
    # Once the table is bounded: the constant, and the rows with what is compared with it as FILED.
    bound: str = ""
    filed_rows: str = ""

    @classmethod
    def of(cls, source: Source, warehouse: Warehouse) -> Self:
        """Of the whole table. It has `partitions` only for a log of which a run may read less."""
        if not isinstance(source, Log) or source.path:
            return cls()
        stated = source.partitions
        if not (stated or (stated is None and warehouse.dialect in _CHARGING_BY_SCAN)):
            return cls()
        partitions = stated if isinstance(stated, Partitions) else Partitions()
        return cls(partitions, source.name_of("occurred_at"), bool(stated))

    def column_types(self, warehouse: Warehouse, relation: str) -> dict[str, str]:
        """BigQuery refuses even a dry run that lacks a table's required filter."""
        if self.partitions and warehouse.dialect == "bigquery":
            name = self.partitions.column or self.time_column
            column = name if name.upper() in _PSEUDO_COLUMNS else warehouse.quoted(name)
            with suppress(WarehouseError):  # there is no such column, which is said later
                return warehouse.column_types(
                    f"(select * from {relation} as whole where {column} is not null)"
                )
        return warehouse.column_types(relation)

    def bounded(
        self, warehouse: Warehouse, relation: str, types: dict[str, str], label: str
    ) -> str:
        """The relation, with at least the events since `read_from`, and those that have no time."""
        if not self.partitions:
            return relation
        self.decisions["types"] = types
        name = self.partitions.column or self.time_column
        known = {own.lower(): (warehouse.quoted(own), kind) for own, kind in types.items()}
        if warehouse.dialect == "bigquery":
            known |= {own.lower(): (own, kind) for own, kind in _PSEUDO_COLUMNS.items()}
        column, kind = known.get(name.lower(), ("", ""))
        if self.partitions.column and not column:
            message = (
                f"{label}.partitions: the table has no column {name!r}. {suggest(name, types)}"
            )
            raise InputError(message)
        if not (column and (bound := self._bound(kind.upper()))):
            self.obstacle = f"{name} is not a column of dates or times"
            if self.is_asked_for:
                raise InputError(
                    f"{label}.partitions: {self.obstacle}. Name the column that the table is "
                    "partitioned by, and give its format if it holds text or numbers."
                )
            return relation
        # Even a whole read names the column, since a table may require a filter on it.
        earlier = "" if self.read_from else f" or {column} < {bound}"
        rows = f"{relation} as whole where {column} >= {bound}{earlier} or {column} is null"
        self.bound, self.filed_rows = bound, f"(select *, {column} as {FILED} from {rows})"
        bounded = f"(select * from {rows})"
        if warehouse.known_types:  # a server then need not be asked for them again
            warehouse.known_types[bounded] = types
        return bounded

    def with_earlier(self, question: str, counts: dict[str, int]) -> dict[str, int]:
        """Counts of a column's values. Earlier ones stand, so a short stretch can't outvote the rest."""
        if self.partitions:
            merged = Counter(counts | self.findings.get(question, {}))
            counts = self.findings[question] = dict(merged.most_common(_MAX_VALUES))
        return counts

    def _bound(self, kind: str) -> str | None:
        """A bare literal takes the column's type, where a cast of the column would defeat the pruning."""
        assert self.partitions
        # A day covers any time zone. Another covers events that were filed before their own time.
        slack = timedelta(days=2 if self.partitions.column else 1)
        day, spelling = (self.read_from or datetime(2000, 1, 1)) - slack, self.partitions.format
        is_text = kind.startswith(("VARCHAR", "CHARACTER", "TEXT", "STRING"))
        if kind.startswith(("DATE", "TIMESTAMP")):
            return f"'{day:%Y-%m-%d}'"
        if spelling in _PER_SECOND and not is_text:
            return str(int(day.replace(tzinfo=UTC).timestamp()) * _PER_SECOND[spelling])
        if spelling == "%Y%m%d" or (spelling == "%Y-%m-%d" and is_text):
            return f"'{day:{spelling}}'" if is_text else f"{day:{spelling}}"
        return None


class NeedsWholeRead(Exception):
    """What the last run stored of a table can't be added to."""

    def __init__(self, scan: Scan, reason: str) -> None:
        self.scan, self.reason = scan, reason
