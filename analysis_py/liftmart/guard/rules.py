"""What each source must satisfy. `fail` stops the run; `warn` goes beside the results."""

from dataclasses import replace
from datetime import timedelta

from liftmart.guard.expectations import Rule
from liftmart.warehouse import Row

PATIENCE = timedelta(days=3)  # with a window that has ended, and is still not complete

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


def _strays(row: Row) -> str:
    dates = " and ".join(dict.fromkeys([row["first_stray"], row["last_stray"]]))
    return f"In {row['n_strays']:,} rows, {row['time_column']} is far from all the rest, such as {dates}"


STRAY_TIMES = [
    Rule(
        "stray_times",
        "n_strays",
        "warn",
        lambda row: f"{_strays(row)}. Those rows were left out.",
        "No row is dated far from the rest.",
    ),
    Rule(
        "unset_clock",
        "has_many_strays",
        "fail",
        lambda row: f"{_strays(row)}. That is too many to leave out. Correct them, or remove them.",
        "Its times are believable.",
    ),
]


def _match_rates(row: Row) -> str:
    judged = "linked ids" if row["is_link"] else "profiles"
    return (
        f"It has {row['ledger_rate']:.1%} of the experiment's {judged}, and they are "
        f"{row['source_rate']:.1%} of the ids that it had at the time."
    )


_TRUST = "If the ids are right as they are, set trust_ids: true on it."

ID_MATCH = [
    Rule(
        "id_overlap",
        "n_ids_in_ledger",
        "fail",
        lambda row: (
            f"It shares no profile_id with {row['ours']}: it has ids like "
            f"{row['source_example']!r}, and the ledger like {row['ledger_example']!r}. "
            + (
                f"{row['respelling']}. Export both as text."
                if row["respelling"]
                else "Point columns: {profile_id: ...} at the same id in both."
            )
            + (
                " identities holds only for experiments that read a log."
                if row["ignores_links"]
                else ""
            )
        ),
        "It shares ids with the ledger.",
        at_least=1,
        at_most=None,
    ),
    Rule(
        "id_spelling",
        "is_respelt",
        "fail",
        lambda row: (
            f"For {row['experiment_id']}, {row['respelling']}. Ids are text, so those rows would "
            f"be lost. Export both as text, in one spelling. {_TRUST}"
        ),
        "Its ids are spelt as the ledger's are.",
        value="n_near_misses",
    ),
    Rule(
        "similar_ids",
        "n_similar",
        "warn",
        lambda row: (
            f"{row['n_near_misses']:,} ids differ from the ledger's only by letter case, dashes or "
            "zeros, and were taken as different profiles."
        ),
        "No id nearly matches one in the ledger.",
    ),
    Rule(
        "id_coverage",
        "is_mismatched",
        "fail",
        lambda row: f"For {row['experiment_id']}: {row['mismatch']} {_TRUST}",
        "No group of the ledger's ids is missing from it.",
    ),
    Rule(
        "id_match",
        "is_seldom_matched",
        "warn",
        lambda row: (
            f"{row['subject']} and the ledger may use different kinds of profile_id. "
            f"{_match_rates(row)} A rare outcome in a small experiment looks the same. {_TRUST}"
        ),
        _match_rates,
        value="ledger_rate",
    ),
]


def _clock_offset(row: Row) -> str:
    hours = row["hours_off"]
    return (
        f"For {row['experiment_id']}, its events pile up {abs(hours):g} hours "
        f"{'before' if hours < 0 else 'after'} assignment, so its occurred_at and the ledger's "
        f"assigned_at seem to be on different clocks. A time with no offset is read as "
        f"{row['zone']}, unless its source has a timezone of its own, such as timezone: UTC. "
        "If both are read rightly, give each its timezone to say so."
    )


CLOCK = [
    Rule(
        "clock_behind", "is_behind", "fail", _clock_offset, "Its clock is not behind the ledger's."
    ),
    Rule(
        "clock_ahead", "is_ahead", "warn", _clock_offset, "Its clock is not ahead of the ledger's."
    ),
]


def _idle_column(row: Row) -> str:
    return (
        f"No other source has any id of its column {row['idle_column']}, which are like "
        f"{row['idle_example']!r}, so its links change nothing."
    )


IDENTITIES = [
    replace(
        NOT_EMPTY,
        complaint=lambda row: "No row has two different ids. Check its columns, and any where.",
    ),
    Rule(
        "link_coverage",
        "misses_the_logs",
        "fail",
        lambda row: (
            f"{_idle_column(row)} The logs have {row['n_strangers']:,} ids like "
            f"{row['stranger_example']!r} that nothing links to the ledger. Point its columns at "
            f"the ids that the ledger and the logs use. {_TRUST}"
        ),
        "The logs use no kind of id that it misses.",
    ),
    Rule(
        "idle_links", "is_idle", "warn", _idle_column, "Other sources have ids of both its columns."
    ),
    Rule(
        "undated_links",
        "n_undated",
        "warn",
        lambda row: (
            f"{row['n_undated']:,} links have no linked_at, so they may have followed assignment. They "
            "count for outcomes, and bring no past and no attributes. Give the time of each link as "
            "columns: {linked_at: ...}."
        ),
        "Every link has a time.",
    ),
    Rule(
        "stale_links",
        "has_stalled",
        "warn",
        lambda row: (
            f"Its last link is from {row['last_link']}, and profiles were assigned for days after "
            "that. Whoever logged in since has lost their linked events. Check the export."
        ),
        "Its links do not stop short of the ledger.",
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
            "have rows that disagree. Give the time from which each row was true, as "
            "columns: {valid_from: ...}, with one row for each time. Or keep only each profile's "
            "row from before assignment, since a later one may show the treatment's effect."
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

# The rest are judged on an experiment's own rows, and so stand for as long as those do.
OF_SOURCES = {rule.check_name for rule in (*LEDGER, *IDENTITIES, *PROFILES, *STRAY_TIMES, *LOG)}
