"""Whether the links lead anywhere. Those that don't would leave every event under another id uncounted."""

from liftmart.config import Config
from liftmart.warehouse import Row, Warehouse

# So many links and so many ids in the logs do not miss each other by chance.
_MANY = 20


def link_counts(config: Config, warehouse: Warehouse) -> list[Row]:
    """A row for the guard's rules, if the run reads identities."""
    source = config.identities
    if not source or "identities" not in config.sources:
        return []
    rarer, other = warehouse.read("int_liftmart__link_quality").sort("n_found", "side").to_dicts()
    is_idle = rarer["n_rows"] and not rarer["n_found"] and not source.trust_ids
    has_other_kind = (
        other["unlike_stranger"] and min(other["n_rows"], other["n_strangers"]) >= _MANY
    )
    return [
        rarer
        | {
            "subject": "identities",
            "idle_column": source.name_of(rarer["side"]),
            "idle_example": rarer["example"],
            "stranger_example": other["unlike_stranger"],
            "is_idle": int(bool(is_idle)),
            "misses_the_logs": int(bool(is_idle and has_other_kind)),
        }
    ]
