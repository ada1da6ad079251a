"""The rules on `profiles`."""

from liftmart.guard.engine import Counts
from liftmart.guard.rules import NOT_EMPTY, Rule, not_null, unique
from liftmart.guard.suites.bad_rows import missing

RULES = [
    NOT_EMPTY,
    Rule(
        "profile_uniqueness",
        lambda row: unique(row["key_columns"], Counts(row["n_rows"], row["n_rows_in_conflict"])),
        "critical",
        lambda row: (
            f"{row['n_conflicts']:,} profile_ids, such as {row['conflict_example']!r}, "
            "have rows that disagree. Give the time from which each row was true, as "
            "columns: {valid_from: ...}, with one row for each time. Or keep only each profile's "
            "row from before assignment, since a later one may show the treatment's effect."
        ),
        "Each profile has one row at a time.",
        "n_conflicts",
    ),
    # Its profile then has unknown attributes, which every analysis allows for, so no share of these stops a run.
    Rule(
        "missing_profile_id",
        lambda row: not_null(
            row["names"]["profile_id"],
            row["n_without_profile"],
            row["n_rows"] + row["n_without_profile"],
        ),
        "warning",
        lambda row: (
            f"{row['n_without_profile']:,} rows have no {row['names']['profile_id']}, and were left out."
        ),
        "Every row names its profile.",
        "n_without_profile",
    ),
    missing("missing_time", "valid_from", "n_without_time", "rows", "Fill it in."),
]
