"""What each source must satisfy. `fail` stops the run; `warn` goes beside the results."""

from liftmart.guards.expectations import Rule

NOT_EMPTY = Rule(
    "not_empty",
    "n_rows",
    "fail",
    lambda row: "It has no rows. Check the export, or the path.",
    "It has rows.",
    at_least=1,
    at_most=None,
)

LEDGER = [
    NOT_EMPTY,
    Rule(
        "missing_experiment_id",
        "n_without_experiment",
        "fail",
        lambda row: (
            f"{row['n_without_experiment']:,} assignments have no experiment_id. "
            "Fill it in, or remove those rows."
        ),
        "Every assignment names its experiment.",
    ),
    Rule(
        "missing_profile_id",
        "n_without_profile",
        "fail",
        lambda row: (
            f"{row['n_without_profile']:,} assignments have no profile_id. "
            "Fill it in, or remove those rows."
        ),
        "Every assignment names its profile.",
    ),
    Rule(
        "missing_time",
        "n_without_time",
        "fail",
        lambda row: (
            f"{row['n_without_time']:,} assignments have no assigned_at. "
            "Fill it in, or remove those rows."
        ),
        "No assignment lacks its time.",
    ),
]

ID_MATCH = [
    Rule(
        "id_overlap",
        "n_shared_ids",
        "fail",
        lambda row: (
            f"It shares no profile_id with the ledger: it has ids like "
            f"{row['source_example']!r}, and the ledger like {row['ledger_example']!r}. "
            "Point columns: {profile_id: ...} at the same id in both."
        ),
        "It shares ids with the ledger.",
        at_least=1,
        at_most=None,
    ),
    Rule(
        "id_spelling",
        "n_widely_respelt",
        "fail",
        lambda row: (
            f"{row['n_near_misses']:,} of its profile_ids match the ledger's but for "
            f"letter case or zeros, such as {row['near_miss_example']}. Ids are text, so their rows "
            "would be lost. Export both as text."
        ),
        "Its ids are spelt as the ledger's are.",
    ),
    Rule(
        "similar_ids",
        "n_near_misses",
        "warn",
        lambda row: (
            f"{row['n_near_misses']:,} ids differ from the ledger's only by letter case or zeros, "
            "and were taken as different profiles."
        ),
        "No id nearly matches one in the ledger.",
    ),
]

PROFILES = [
    NOT_EMPTY,
    Rule(
        "profile_uniqueness",
        "n_conflicts",
        "fail",
        lambda row: (
            f"{row['n_conflicts']:,} profile_ids, such as {row['conflict_example']!r}, "
            "have rows that disagree. Keep one row for each, or one for each valid_from."
        ),
        "Each profile has one row at a time.",
    ),
    Rule(
        "missing_time",
        "n_without_time",
        "fail",
        lambda row: (
            f"{row['n_without_time']:,} profiles have a row with no valid_from. Fill it in."
        ),
        "No row lacks its time.",
    ),
    *ID_MATCH,
]

LOG = [
    NOT_EMPTY,
    Rule(
        "event_uniqueness",
        "n_conflicts",
        "fail",
        lambda row: (
            f"{row['n_conflicts']:,} event_ids, such as {row['conflict_example']!r}, "
            "repeat with a different profile, time or value. Correct them, or point "
            "columns: {event_id: ...} at a column that identifies an event."
        ),
        "No repeats of an event_id disagree.",
    ),
    Rule(
        "repeated_events",
        "n_repeats",
        "warn",
        lambda row: f"{row['n_repeats']:,} rows repeat an event_id. Each event counts once.",
        "No event_id repeats.",
    ),
    Rule(
        "missing_time",
        "n_without_time",
        "fail",
        lambda row: (
            f"{row['n_without_time']:,} events have no occurred_at, so they could belong "
            "to any window. Fill it in, or remove those rows."
        ),
        "Every event has a time.",
    ),
    Rule(
        "missing_profile_id",
        "n_without_profile",
        "warn",
        lambda row: (
            f"{row['n_without_profile']:,} events have no profile_id, and count for nobody."
        ),
        "Every event names its profile.",
    ),
    Rule(
        "missing_event_id",
        "n_without_event_id",
        "warn",
        lambda row: f"{row['n_without_event_id']:,} events have no event_id. Each of them counts.",
        "No event_id is empty.",
    ),
    Rule(
        "missing_value",
        "n_without_value",
        "warn",
        lambda row: (
            f"{row['n_without_value']:,} events have no {row['blank_column']}, "
            "and add nothing to the metrics on it."
        ),
        "Every counted event has its value.",
    ),
    Rule(
        "similar_values",
        "n_near_miss_values",
        "warn",
        lambda row: (
            f"In {row['n_near_miss_values']:,} events, {row['near_miss_column']} differs from the text in a "
            "where only by letter case, spaces or a full stop, so it does not match. Tidy it, or compare with lower()."
        ),
        "No value nearly matches the text in a where.",
    ),
    Rule(
        "unmatched_metrics",
        "has_unmatched_metrics",
        "warn",
        lambda row: f"No event counts towards {row['unmatched_metrics']}. Check where and value.",
        "Every metric finds events.",
    ),
    Rule(
        "freshness",
        "is_overdue",
        "fail",
        lambda row: (
            f"Its last event is at {row['last_event']}, which is older than its "
            "freshness allows. Check the job that loads it."
        ),
        "It is no older than its freshness allows.",
    ),
    Rule(
        "staleness",
        "is_holding_up",
        "warn",
        lambda row: (
            f"It is complete only until {row['complete_until']} (last event "
            f"{row['last_event']}, lateness {row['lateness']}), so later windows are unknown."
        ),
        "It is holding up no window.",
    ),
    Rule(
        "log_completeness",
        "n_gaps",
        "fail",
        lambda row: row["gap_report"],
        "No undeclared gap was found in the windows in use.",
    ),
]
