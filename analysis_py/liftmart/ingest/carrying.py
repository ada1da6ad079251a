"""Keeps the narrowed rows of a scan's companions from run to run, so that they too are read from its bound.

The bound divides the rows exactly: those filed before it are the last run's, and the rest are read
anew. So merging twice gives what merging once does. Each merge makes a table with a new name, which
counts only once a published row of log_reads names it.
"""

import hashlib
import json
import uuid
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

from liftmart.ingest import probes
from liftmart.ingest.scans import FILED, HAS_CHANGED, NeedsWholeRead, Scan
from liftmart.warehouse import Table, Warehouse
from liftmart.warehouse.changes import Statements

PREFIX = "liftmart_carried_"
_TABLE, _MEANING = "carried rows", "meaning of carried rows"  # among a scan's findings
_KEEPING_ORDER = "duckdb", "postgres"  # elsewhere a table's rows have no order
_LOSS_ALLOWED = 0.001  # as when a few people ask to be deleted


def carried_table(findings: Mapping[str, object]) -> str | None:
    """The name of the table that holds the rows."""
    return str(findings[_TABLE]) if _TABLE in findings else None


@dataclass(frozen=True)
class Carrier:
    warehouse: Warehouse
    scan: Scan
    beside: Table
    loaded: dict[str, Table]  # the run's own tables, to which it adds
    store: Callable[[str, Table], str]  # as a server keeps a query's rows

    def check(self, columns: Mapping[str, str]) -> None:
        """That the earlier rows have these columns, whose SQL is given by name."""
        if self.scan.read_from and self.scan.findings.get(_MEANING) != self._meaning(columns):
            raise NeedsWholeRead(self.scan, HAS_CHANGED)

    def merged(self, rows: str, columns: Mapping[str, str], flags: Collection[str]) -> str:
        """A relation with the earlier rows, and those of this pass's `rows` that have one of the `flags`."""
        listed, is_own = ", ".join(columns), " or ".join(f"{flag} is not null" for flag in flags)
        query = f"select {listed} from {rows} as latest where {is_own}"
        if self.scan.read_from:
            earlier = self.warehouse.relation(self.beside.named(self.scan.findings[_TABLE]))
            self._check_expiry(earlier, rows, flags)
            query = f"select {listed} from {earlier} as earlier where {FILED} < {self.scan.bound} union all {query}"
        if self.warehouse.dialect in _KEEPING_ORDER:
            # Of two rows with one time, the same comes first wherever the bound lies.
            query = f"select * from ({query}) as merged order by {FILED} nulls last, row_number() over ()"
        table = self.beside.named(PREFIX + uuid.uuid4().hex[:12])
        self.loaded[table.name] = table
        relation = self._stored(query, table)
        self.scan.findings |= {_TABLE: table.name, _MEANING: self._meaning(columns)}
        return relation

    def _stored(self, query: str, table: Table) -> str:
        """DuckDB would store it in a file that goes with the run."""
        if not self.warehouse.reads_files:
            return self.store(query, table)
        sql = Statements(self.warehouse)
        self.warehouse.execute("; ".join(sql.making_schema(table) + sql.storing(table, query)))
        return self.warehouse.relation(table)

    def _check_expiry(self, earlier: str, rows: str, flags: Collection[str]) -> None:
        """Expiry takes the earliest rows. Once it passes the bound, it would leave a hole behind the stored ones."""
        queries = {
            flag: f"""
                select count(had) as n_had, count(has) as n_left from (
                    select {FILED}, 1 as had, nullif(1, 1) as has from {earlier} as earlier where {flag} is not null
                    union all
                    select {FILED}, nullif(1, 1) as had, 1 as has from {rows} as latest where {flag} is not null
                ) as compared
                where {FILED} = (
                    select min({FILED}) from {earlier} as earlier
                    where {flag} is not null and {FILED} >= {self.scan.bound}
                )
            """
            for flag in flags
        }
        for [(n_had, n_left)] in probes.answers(self.warehouse, queries).values():
            if n_had - n_left > _LOSS_ALLOWED * n_had:
                raise NeedsWholeRead(self.scan, "rows that the last run stored are gone")

    def _meaning(self, columns: Mapping[str, str]) -> str:
        stated = json.dumps([columns, self.scan.decisions["types"]])
        return hashlib.sha256(stated.encode()).hexdigest()[:16]
