"""The rules on each log as a whole."""

from liftmart.guard.engine import Counts, Expected
from liftmart.guard.rules import NOT_EMPTY, Rule, between, finds_nothing, not_null, unique
from liftmart.guard.wording import rows_of
from liftmart.warehouse import Row

# Where more rows than this share follow their event_id's first by over ten seconds, it is a visit's id.
_SLOW_COPY_SHARE = 0.1
_NO_EVENT_ID = (
    "If it does not identify an event, set columns: {event_id: null}, and every row counts."
)


def _has(key: str, count: str, row: Row) -> Expected:
    return not_null(row["names"][key], row[count], row["n_rows"])


def _is_unique(row: Row, n_unexpected: int, description: str | None = None) -> Expected:
    counts = Counts(row["n_rows"], n_unexpected, row["n_without_event_id"])
    return unique([row["names"]["event_id"]], counts, description)


WHOLE = [
    NOT_EMPTY,
    Rule(
        "missing_time",
        lambda row: _has("occurred_at", "n_without_time", row),
        "warning",
        lambda row: (
            f"{rows_of(row['n_without_time'], row['n_rows'], 'events')} have no "
            f"{row['names']['occurred_at']}. Those rows were left out."
        ),
        "Every event has a time.",
        "n_without_time",
    ),
    Rule(
        "missing_profile_id",
        lambda row: _has("profile_id", "n_without_profile", row),
        "warning",
        lambda row: (
            f"{rows_of(row['n_without_profile'], row['n_rows'], 'events')} have no "
            f"{row['names']['profile_id']}, and count for nobody."
        ),
        "Every event names its profile.",
        "n_without_profile",
    ),
    Rule(
        "missing_value",
        lambda row: not_null(
            row["blank_column"] or "each metric's value", row["n_without_value"], row["n_rows"]
        ),
        "warning",
        lambda row: (
            f"{row['n_without_value']:,} events have no {row['blank_column']}, "
            "and add nothing to the metrics on it."
        ),
        "Every counted event has its value.",
        "n_without_value",
    ),
    Rule(
        "unmatched_metrics",
        finds_nothing("n_unmatched_metrics", "Every metric and trigger finds events."),
        "warning",
        lambda row: f"No event counts towards {row['unmatched_metrics']}. Check where and value.",
        "Every metric finds events.",
        "n_unmatched_metrics",
    ),
    Rule(
        "staleness",
        finds_nothing("is_holding_up", "No window is still unknown three days after it ended."),
        "warning",
        lambda row: (
            f"It is complete only until {row['complete_until']} (last event "
            f"{row['last_event']}, lateness {row['lateness']}), so later windows are unknown."
        ),
        "It is holding up no window.",
        "is_holding_up",
    ),
    Rule(
        "log_completeness",
        finds_nothing("n_gaps", "No window in use has a gap that is not declared."),
        "critical",
        lambda row: row["gap_report"],
        "No undeclared gap was found in the windows in use.",
        "n_gaps",
    ),
]

WITH_EVENT_IDS = [
    Rule(
        "event_uniqueness",
        lambda row: _is_unique(
            row,
            row["n_rows_in_conflict"],
            "Apart from copies sent within an hour, each event_id is unique.",
        ),
        "critical",
        lambda row: (
            f"{row['n_conflicts']:,} event_ids, such as {row['conflict_example']!r}, repeat with a "
            f"different profile or value, or over an hour later. Correct them. {_NO_EVENT_ID}"
        ),
        "No repeats of an event_id disagree.",
        "n_conflicts",
    ),
    Rule(
        "slow_repeats",
        lambda row: between(
            "seconds after its event_id's first row",
            None,
            10,
            Counts(row["n_rows"], row["n_slow_copies"]),
            _SLOW_COPY_SHARE,
        ),
        "critical",
        lambda row: (
            f"{rows_of(row['n_slow_copies'], row['n_rows'], 'rows')} repeat an event_id over ten seconds "
            f"later. That is too many to be retries, so it may be the id of a visit. {_NO_EVENT_ID}"
        ),
        "Its event_id does not look like the id of a visit.",
        "n_slow_copies",
    ),
    Rule(
        "repeated_events",
        lambda row: _is_unique(row, row["n_repeats"] + row["n_repeated_ids"]),
        "info",
        lambda row: (
            f"{row['n_repeats']:,} rows repeat an event_id. Each event counts once, at its first time."
        ),
        "No event_id repeats.",
        "n_repeats",
    ),
    Rule(
        "missing_event_id",
        lambda row: _has("event_id", "n_without_event_id", row),
        "warning",
        lambda row: f"{row['n_without_event_id']:,} events have no event_id. Each of them counts.",
        "No event_id is empty.",
        "n_without_event_id",
    ),
]

WITH_FRESHNESS = [
    Rule(
        "freshness",
        lambda row: Expected(
            "expect_column_max_to_be_between",
            {"column": row["names"]["occurred_at"], "min_value": row["fresh_from"]},
            Counts(observed=row["last_event_at"]),
        ),
        "critical",
        lambda row: (
            f"Its last event is at {row['last_event']}, which is older than its "
            "freshness allows. Check the job that loads it."
        ),
        "It is no older than its freshness allows.",
        "hours_since_last_event",
    )
]

RULES = [*WHOLE, *WITH_EVENT_IDS, *WITH_FRESHNESS]
