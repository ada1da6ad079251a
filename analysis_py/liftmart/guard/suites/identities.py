"""The rules on `identities`."""

from dataclasses import replace

from liftmart.guard.rules import NOT_EMPTY, Rule, finds_nothing, not_null
from liftmart.guard.suites.ids import TRUST
from liftmart.warehouse import Row


def _idle_column(row: Row) -> str:
    return (
        f"No other source has any id of its column {row['idle_column']}, which are like "
        f"{row['idle_example']!r}, so its links change nothing."
    )


RULES = [
    replace(NOT_EMPTY, complaint="No row has two different ids. Check its columns, and any where."),
    Rule(
        "link_coverage",
        finds_nothing("misses_the_logs", "The logs use no kind of id that the links miss."),
        "critical",
        lambda row: (
            f"{_idle_column(row)} The logs have {row['n_strangers']:,} ids like "
            f"{row['stranger_example']!r} that nothing links to the ledger. Point its columns at "
            f"the ids that the ledger and the logs use. {TRUST}"
        ),
        "The logs use no kind of id that it misses.",
        "misses_the_logs",
    ),
    Rule(
        "idle_links",
        finds_nothing("is_idle", "Other sources have ids of both its columns."),
        "warning",
        _idle_column,
        "Other sources have ids of both its columns.",
        "is_idle",
    ),
    Rule(
        "undated_links",
        lambda row: not_null(
            row["time_column"], row["n_undated"], row["n_undated"] + row["n_dated"]
        ),
        "warning",
        lambda row: (
            f"{row['n_undated']:,} links have no linked_at, so they may have followed assignment. They "
            "count for outcomes, and bring no past and no attributes. Give the time of each link as "
            "columns: {linked_at: ...}."
        ),
        "Every link has a time.",
        "n_undated",
    ),
    Rule(
        "stale_links",
        finds_nothing("has_stalled", "The links do not stop short of the ledger."),
        "warning",
        lambda row: (
            f"Its last link is from {row['last_link']}, and profiles were assigned for days after "
            "that. Whoever logged in since has lost their linked events. Check the export."
        ),
        "Its links do not stop short of the ledger.",
        "has_stalled",
    ),
]
