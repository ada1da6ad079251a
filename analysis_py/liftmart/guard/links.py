"""Whether the links lead anywhere. Those that don't would leave every event under another id uncounted."""

from datetime import datetime

import polars as pl

from liftmart.config import Config
from liftmart.guard.gap_report import clock
from liftmart.guard.rules import PATIENCE
from liftmart.guard.timeline import naive
from liftmart.warehouse import Row, Warehouse

# So many links and so many ids in the logs do not miss each other by chance.
_MANY = 20


def link_counts(
    config: Config, warehouse: Warehouse, ledger: pl.DataFrame, as_of: datetime
) -> list[Row]:
    """A row for the guard's rules, if the run reads identities."""
    source = config.identities
    if not source or "identities" not in config.sources:
        return []
    rarer, other = warehouse.read("int_liftmart__link_quality").sort("n_found", "side").to_dicts()
    is_idle = rarer["n_rows"] and not rarer["n_found"] and not source.trust_ids
    has_other_kind = (
        other["unlike_stranger"] and min(other["n_rows"], other["n_strangers"]) >= _MANY
    )
    assigned_until = ledger.select(pl.max("last_assigned_at")).item()
    return [
        rarer
        | {
            "subject": "identities",
            "time_column": source.name_of("linked_at"),
            "idle_column": source.name_of(rarer["side"]),
            "idle_example": rarer["example"],
            "stranger_example": other["unlike_stranger"],
            "last_link": clock(rarer["last_linked_at"], config.zone),
            "has_stalled": int(
                has_stalled(rarer, assigned_until and min(assigned_until, naive(as_of)))
            ),
            "is_idle": int(bool(is_idle)),
            "misses_the_logs": int(bool(is_idle and has_other_kind)),
        }
    ]


def has_stalled(links: Row, assigned_until: datetime | None) -> bool:
    """Whether the links end days before the ledger, when their own pace would have brought many more."""
    if not assigned_until or links["n_dated"] < _MANY:
        return False
    silence = assigned_until - links["last_linked_at"]
    mean_gap = (links["last_linked_at"] - links["first_linked_at"]) / links["n_dated"]
    return bool(silence > max(PATIENCE, _MANY * mean_gap))
