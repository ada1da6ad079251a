"""experiment_attrition: each rule that lies between the ledger's rows and the analysed profiles."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime

import polars as pl

from liftmart.config import Config
from liftmart.report.definitions import condition_in_words, events_in_words
from liftmart.report.wording import moment
from liftmart.warehouse import Row

# The columns of int_liftmart__ledger_quality that count each rule's rows, in the rules' order.
_LEDGER_COUNTS = {
    "no_time": "n_without_time",
    "stray_time": "n_stray_time",
    "before_starts": "n_before_starts",
    "after_ends": "n_after_ends",
    "after_stopped": "n_after_stopped",
    "after_as_of": "n_after_as_of",
    "no_id": "n_timely_without_profile",
}


def attrition_rows(
    config: Config, names: list[str], ledger: pl.DataFrame, enrolment: pl.DataFrame
) -> Iterator[Row]:
    """The ledger is counted in every run, so rows that change no result show even where those are reused."""
    counted, enrolled = (
        rows.rows_by_key("experiment_id", named=True) for rows in (ledger, enrolment)
    )
    for name in names:
        removed = _removed(counted.get(name, []), enrolled.get(name, []))
        n_left = sum(row["n_rows"] for row in counted.get(name, []))
        steps = [("ledger", "The ledger's rows for this experiment", 0)]
        steps += [(s, rule, removed[s]) for s, rule in _rules(config, name).items() if removed[s]]
        steps += [("analysed", f"{_units(config, name)} that are analysed", 0)]
        for number, (step, rule, n_removed) in enumerate(steps, start=1):
            n_left -= n_removed
            counts = {"n_removed": n_removed or None, "n_left": n_left}
            yield {"experiment_id": name, "step": step, "rule": rule, "row_order": number} | counts


def _removed(ledger: list[Row], enrolment: list[Row]) -> Counter[str]:
    removed = Counter[str]()
    for row in ledger:
        removed.update({step: row[column] for step, column in _LEDGER_COUNTS.items()})
        if row["is_stray"]:
            removed["stray_variant"] += row["n_timely"] - row["n_timely_without_profile"]
    for row in enrolment:
        removed.update(no_variant=row["n_unassigned_rows"], repeated=row["n_repeated_rows"])
        removed[row["status"]] += row["n_profiles"]
    return removed


def _rules(config: Config, name: str) -> dict[str, str]:
    """By step. From `conflict` on, these are the statuses of experiment_enrolment."""
    own, trigger = config.experiments[name], config.experiments[name].trigger

    def local(time: datetime | None) -> str | None:
        return moment(time, config.timezone) if time else None

    units = _units(config, name)
    where = condition_in_words(own.where or "", config.ledger, config.profiles)
    reached = trigger and events_in_words(config, trigger.log, trigger.where)
    return {
        "no_time": "Rows with no time",
        "stray_time": "Rows with a time that can't be believed",
        "before_starts": f"Rows from before it started ({local(own.opens)})",
        "after_ends": f"Rows from after it ended ({local(own.ends)})",
        "after_stopped": f"Rows from after it was stopped ({local(own.stopped)})",
        "after_as_of": "Rows later than the run's as-of time",
        "no_id": "Rows with no profile id",
        "stray_variant": "Rows whose variant is no part of the experiment",
        "no_variant": "Rows with no variant",
        "repeated": f"Repeated rows of a {units.lower()[:-1]}, which counts once",
        "conflict": f"{units} {'whose cluster was' if own.cluster else 'that were'} in two variants",
        "excluded": f"{units} that do not meet the condition: {where}",
        "undecided": f"{units} that are not known to meet the condition: {where}",
        "stray": "Profiles in a variant that their phase did not have",
        "not_triggered": f"Profiles that never reached the trigger ({reached})",
    }


def _units(config: Config, name: str) -> str:
    return "Periods" if config.experiments[name].switchback else "Profiles"
