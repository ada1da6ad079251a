"""Rows that can't be used. They are left out while they are few, and fall on every arm alike."""

from collections.abc import Callable
from dataclasses import replace

from liftmart.guard.engine import Counts, Expected
from liftmart.guard.rules import Expect, Rule, between, finds_nothing, in_set, not_null
from liftmart.guard.wording import percent, rows_of
from liftmart.warehouse import Row


def _bearable(
    check_name: str,
    count: str,
    expect: Expect,
    finding: Callable[[Row], str],
    remedy: str,
    all_clear: str,
) -> Rule:
    def complaint(row: Row) -> str:
        scope = f"For {row['owner']}: " if row.get("owner") else ""
        return (
            f"{scope}{finding(row)}, and up to {percent(row['share'])} may be left out. {remedy} "
            "If they can't bias a result, raise max_bad_rows on the source."
        )

    return Rule(
        check_name,
        expect,
        "critical",
        complaint,
        all_clear,
        count,
        tolerated=lambda row: f"{finding(row)}. Those rows were left out.",
    )


def missing(
    check_name: str, key: str, count: str, noun: str, remedy: str, among: str = "n_rows"
) -> Rule:
    """`key` is liftmart's name for the column. A row has the source's own under `names`."""
    return _bearable(
        check_name,
        count,
        lambda row: not_null(row["names"][key], row[count], row[among], row["share"]),
        lambda row: f"{rows_of(row[count], row[among], noun)} have no {row['names'][key]}",
        remedy,
        f"No row lacks its {key}.",
    )


_FILL_IN = "Fill it in, or leave those rows out with where."

STRAY_VARIANTS = _bearable(
    "stray_variants",
    "n_of_strays",
    lambda row: in_set(
        row["names"]["variant"],
        row["variants"],
        Counts(row["n_rows"], row["n_of_strays"]),
        row["share"],
    ),
    lambda row: (
        f"{rows_of(row['n_of_strays'], row['n_rows'], 'assignments')} have a variant that "
        f"{'allocation does not list' if row['has_allocation'] else 'almost nobody has'}: {row['strays']}"
    ),
    "List each true variant under allocation, and leave other rows out with the ledger's where.",
    "No row has a stray variant.",
)

EVEN_LOSS = Rule(
    "even_loss",
    finds_nothing("n_uneven", "The rows that are left out fall on every variant alike."),
    "critical",
    lambda row: (
        f"For {row['owner']}: {row['unevenness']}. Leaving them out would bias the comparison. "
        "Find why one variant has more of them, and fill them in."
    ),
    "The rows that are left out fall on every variant alike.",
    "n_uneven",
)

ASSIGNMENTS = [
    missing(
        "missing_experiment_id",
        "experiment_id",
        "n_without_experiment",
        "assignments",
        _FILL_IN,
        "n_alike",
    ),
    missing("missing_profile_id", "profile_id", "n_without_profile", "assignments", _FILL_IN),
    missing("missing_time", "assigned_at", "n_without_time", "assignments", _FILL_IN),
    STRAY_VARIANTS,
    EVEN_LOSS,
]


def _of_events(rule: Rule) -> Rule:
    """The rules on the whole log warn of these rows already, so this one only says whom they stop."""
    return replace(rule, all_clear="Those of its events that are left out are few.", tolerated=None)


TIMELESS_EVENTS = [
    _of_events(missing("timeless_events", "occurred_at", "n_without_time", "events", _FILL_IN)),
    EVEN_LOSS,
]
_DECLARE = "If ids were lost, declare those days under outages. If the events are nobody's, leave them out with where."
LOST_IDS = [
    _of_events(
        missing("lost_ids", "profile_id", "n_without_profile", "events in its windows", _DECLARE)
    )
]


def _strays(row: Row) -> str:
    dates = " and ".join(dict.fromkeys([row["first_stray"], row["last_stray"]]))
    return f"In {row['n_strays']:,} rows, {row['time_column']} is far from all the rest, such as {dates}"


def _is_among_the_rest(row: Row) -> Expected:
    first, last = str(row["usual_from"] or "1971-01-01"), str(row["usual_until"] or "2100-01-01")
    counts = Counts(row["n_dated"], row["n_strays"])
    return between(row["time_column"], first, last, counts, row["share"])


STRAY_TIMES = [
    Rule(
        "stray_times",
        _is_among_the_rest,
        "critical",
        lambda row: f"{_strays(row)}. That is too many to leave out. Correct them, or remove them.",
        "No row is dated far from the rest.",
        "n_strays",
        tolerated=lambda row: f"{_strays(row)}. Those rows were left out.",
    )
]

RULES = [*ASSIGNMENTS, *TIMELESS_EVENTS, *LOST_IDS, *STRAY_TIMES]
