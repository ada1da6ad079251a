"""The rules on how a source meets the ledger: in its ids, and on its clock. Each is judged by experiment."""

from liftmart.guard.engine import Counts, Expected
from liftmart.guard.rules import Rule, finds_nothing
from liftmart.warehouse import Row

TRUST = "If the ids are right as they are, set trust_ids: true on it."


def _match_rates(row: Row) -> str:
    judged = "linked ids" if row["is_link"] else "profiles"
    return (
        f"It has {row['ledger_rate']:.1%} of the experiment's {judged}, and they are "
        f"{row['source_rate']:.1%} of the ids that it had at the time."
    )


def _shares_an_id(row: Row) -> Expected:
    return Expected(
        "expect_table_row_count_to_be_between",
        {"min_value": 1},
        Counts(row["n_ids_in_ledger"]),
        "At least one of its ids is in the ledger.",
    )


def _shares_no_id(row: Row) -> str:
    remedy = "Point columns: {profile_id: ...} at the same id in both."
    if row["respelling"]:
        remedy = f"{row['respelling']}. Export both as text."
    if row["ignores_links"]:
        remedy += " identities holds only for experiments that read a log."
    return (
        f"It shares no profile_id with {row['ours']}: it has ids like "
        f"{row['source_example']!r}, and the ledger like {row['ledger_example']!r}. {remedy}"
    )


ID_MATCH = [
    Rule(
        "id_overlap",
        _shares_an_id,
        "critical",
        _shares_no_id,
        "It shares ids with the ledger.",
        "n_ids_in_ledger",
    ),
    Rule(
        "id_spelling",
        finds_nothing("is_respelt", "Its ids are spelt as the ledger's are."),
        "critical",
        lambda row: (
            f"For {row['experiment_id']}, {row['respelling']}. Ids are text, so those rows would "
            f"be lost. Export both as text, in one spelling. {TRUST}"
        ),
        "Its ids are spelt as the ledger's are.",
        "n_near_misses",
    ),
    Rule(
        "similar_ids",
        finds_nothing(
            "n_similar",
            "No id differs from one in the ledger only by letter case, dashes or zeros.",
        ),
        "warning",
        lambda row: (
            f"{row['n_near_misses']:,} ids differ from the ledger's only by letter case, dashes or "
            "zeros, and were taken as different profiles."
        ),
        "No id nearly matches one in the ledger.",
        "n_similar",
    ),
    Rule(
        "id_coverage",
        finds_nothing("is_mismatched", "No group of the ledger's ids is missing from it."),
        "critical",
        lambda row: f"For {row['experiment_id']}: {row['mismatch']} {TRUST}",
        "No group of the ledger's ids is missing from it.",
        "is_mismatched",
    ),
    Rule(
        "id_match",
        finds_nothing(
            "is_seldom_matched", "Enough of its ids match for them to be of the ledger's kind."
        ),
        "warning",
        lambda row: (
            f"{row['subject']} and the ledger may use different kinds of profile_id. "
            f"{_match_rates(row)} A rare outcome in a small experiment looks the same. {TRUST}"
        ),
        _match_rates,
        "ledger_rate",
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
        "clock_behind",
        finds_nothing("is_behind", "Its events do not pile up some hours before assignment."),
        "critical",
        _clock_offset,
        "Its clock is not behind the ledger's.",
        "is_behind",
    ),
    Rule(
        "clock_ahead",
        finds_nothing("is_ahead", "Its events do not pile up some hours after assignment."),
        "warning",
        _clock_offset,
        "Its clock is not ahead of the ledger's.",
        "is_ahead",
    ),
]
