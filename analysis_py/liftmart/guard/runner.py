"""Applies every suite to the quality models' counts, and says what a failure stops."""

import functools
from collections import defaultdict
from collections.abc import Callable
from datetime import datetime

import polars as pl

from liftmart.checks import Check
from liftmart.config import Config
from liftmart.errors import GuardError
from liftmart.guard import bad_rows
from liftmart.guard.clocks import clock_counts
from liftmart.guard.fit import misfits
from liftmart.guard.ids import id_counts
from liftmart.guard.links import link_counts
from liftmart.guard.log_counts import log_counts
from liftmart.guard.log_gaps import search_logs, windows_in_use
from liftmart.guard.rules import NOT_EMPTY
from liftmart.guard.suites import bad_rows as on_bad_rows
from liftmart.guard.suites import identities, ids, logs, profiles
from liftmart.guard.validation import Validation
from liftmart.warehouse import Warehouse

# Where a source fails the first, the others would only bury the cause.
_FOLLOW_FROM = {
    "id_overlap": ("id_spelling", "id_coverage", "link_coverage"),
    "timeless_events": ("id_overlap", "id_coverage", "log_completeness", "even_loss"),
    "event_uniqueness": ("slow_repeats",),
    "log_completeness": ("lost_ids",),
}


def guard(
    config: Config,
    warehouse: Warehouse,
    as_of: datetime,
    build_variant_volume: Callable[[], object],
) -> Validation:
    """Each check has its source's place in the config as the subject."""
    validation = Validation()
    if config.experiments:
        _guard_experiments(validation, config, warehouse, as_of)
    validation.apply(on_bad_rows.STRAY_TIMES, list(bad_rows.stray_time_counts(config, warehouse)))
    if config.logs_in_use:
        _guard_logs(validation, config, warehouse, as_of, build_variant_volume)
    return validation


def _guard_experiments(
    validation: Validation, config: Config, warehouse: Warehouse, as_of: datetime
) -> None:
    ledger = warehouse.read("int_liftmart__ledger_quality")
    validation.apply([NOT_EMPTY], [{"subject": "ledger", "n_rows": ledger["n_rows"].sum()}])
    # To an experiment whose control is misspelt, every variant looks like a stray.
    misfitting = misfits(config, ledger)
    fitting = [name for name in config.experiments if name not in misfitting]
    validation.apply(
        on_bad_rows.ASSIGNMENTS, list(bad_rows.assignment_counts(config, ledger, fitting))
    )
    if source := config.profiles:
        row = warehouse.read("int_liftmart__profiles_quality").row(0, named=True)
        keys = source.keys if row["has_times"] else source.keys[:1]
        row |= {"subject": "profiles", "names": source.names, "share": source.bad_share}
        validation.apply(profiles.RULES, [row | {"key_columns": list(map(source.name_of, keys))}])
    validation.apply(identities.RULES, link_counts(config, warehouse, ledger, as_of))
    validation.apply(
        ids.ID_MATCH, list(id_counts(config, warehouse.read("int_liftmart__id_matches")))
    )
    validation.apply(
        ids.CLOCK, list(clock_counts(config, warehouse.read("int_liftmart__event_lags")))
    )


def _guard_logs(
    validation: Validation,
    config: Config,
    warehouse: Warehouse,
    as_of: datetime,
    build_variant_volume: Callable[[], object],
) -> None:
    @functools.cache
    def by_variant() -> pl.DataFrame:
        build_variant_volume()
        return warehouse.read("int_liftmart__variant_volume")

    spans = warehouse.read("int_liftmart__log_spans")
    windows = windows_in_use(config, warehouse, spans)
    gaps = search_logs(config, warehouse, spans, windows, by_variant)
    rows = list(log_counts(config, warehouse, spans, windows, gaps, as_of))
    validation.apply(logs.WHOLE, rows)
    validation.apply(logs.WITH_EVENT_IDS, [row for row in rows if row["has_event_ids"]])
    validation.apply(logs.WITH_FRESHNESS, [row for row in rows if row["fresh_from"]])
    validation.apply(
        on_bad_rows.TIMELESS_EVENTS, list(bad_rows.timeless_counts(config, warehouse, rows))
    )
    validation.apply(
        on_bad_rows.LOST_IDS, list(bad_rows.lost_id_counts(config, warehouse, rows, windows))
    )


def stop_for_failures(config: Config, checks: list[Check]) -> None:
    """Sources that fail for one cause, as logs in one table may, share one message."""
    if not (failures := _first_causes([check for check in checks if check.status == "fail"])):
        return
    stops, subjects = dict[str, str](), defaultdict[str, dict[str, None]](dict)
    for check in failures:
        stops |= check.stops or {check.subject: check.subject}
        subjects[check.message][check.subject] = None
    lines = (f"{_named(config, list(labels))}: {message}" for message, labels in subjects.items())
    error = GuardError("\n".join(lines), stops)
    error.checks = failures
    raise error


def _named(config: Config, labels: list[str]) -> str:
    by_origin = defaultdict(list)
    for label in labels:
        by_origin[config.sources[label].origin].append(label)
    return ", ".join(f"{', '.join(own)} ({origin})" for origin, own in by_origin.items())


def _first_causes(failures: list[Check]) -> list[Check]:
    """What is left out here and does not follow from the rest is found when the run tries again."""
    buried = {
        (check.subject, name)
        for check in failures
        for name in _FOLLOW_FROM.get(check.check_name, ())
    }
    return [check for check in failures if check.check_name == "not_empty"] or [
        check for check in failures if (check.subject, check.check_name) not in buried
    ]
