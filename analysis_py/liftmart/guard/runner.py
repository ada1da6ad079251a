"""Gathers the quality models' counts, and stops the run if a rule fails."""

import functools
from collections.abc import Callable
from datetime import datetime, timedelta

import polars as pl

from liftmart.checks import Check
from liftmart.config import Config
from liftmart.config.values import spell_duration
from liftmart.errors import GuardError
from liftmart.guard import rules
from liftmart.guard.clocks import clock_counts
from liftmart.guard.completeness import naive
from liftmart.guard.expectations import apply_rules
from liftmart.guard.fit import check_fit
from liftmart.guard.gap_report import clock, gap_reports
from liftmart.guard.ids import id_counts
from liftmart.guard.links import link_counts
from liftmart.guard.log_gaps import search_logs, windows_in_use
from liftmart.warehouse import Row, Warehouse

# Up to this many rows with a stray time, or this share of them, are left out.
_FEW_STRAYS = 10
_STRAY_SHARE = 0.01
_OF_SOME_IDS = "id_spelling", "id_coverage", "link_coverage"


def guard(
    config: Config,
    warehouse: Warehouse,
    as_of: datetime,
    build_variant_volume: Callable[[], object],
) -> list[Check]:
    """The sources' checks, each with its source's place in the config as the subject."""

    @functools.cache
    def by_variant() -> pl.DataFrame:
        build_variant_volume()
        return warehouse.read("int_liftmart__variant_volume")

    spans = warehouse.read("int_liftmart__log_spans")
    logs = _log_counts(config, warehouse, spans, as_of, by_variant) if config.logs_in_use else []
    suites = [(rules.STRAY_TIMES, _stray_counts(config, warehouse)), (rules.LOG, logs)]
    if config.experiments:
        ledger = warehouse.read("int_liftmart__ledger_quality")
        profiles = warehouse.read("int_liftmart__profiles_quality").to_dicts()
        suites = [
            (rules.LEDGER, _ledger_counts(config, ledger).to_dicts()),
            (
                rules.PROFILES,
                [row | {"subject": "profiles"} for row in profiles if config.profiles],
            ),
            (rules.IDENTITIES, link_counts(config, warehouse, ledger, as_of)),
            (rules.ID_MATCH, list(id_counts(config, warehouse.read("int_liftmart__id_matches")))),
            (rules.CLOCK, list(clock_counts(config, warehouse.read("int_liftmart__event_lags")))),
            *suites,
        ]
    checks = apply_rules(suites)
    if failures := _first_causes([check for check in checks if check.status == "fail"]):
        sources, stops = config.sources, dict[str, str]()
        lines = (f"{c.subject} ({sources[c.subject].origin}): {c.message}" for c in failures)
        for check in failures:
            stops |= check.stops or {check.subject: check.subject}
        error = GuardError("\n".join(dict.fromkeys(lines)), stops)
        error.checks = failures
        raise error
    if config.experiments:
        check_fit(config, ledger, spans)
    return checks


def _first_causes(failures: list[Check]) -> list[Check]:
    """A source that is empty, or has none of the ledger's ids, fails checks that only bury that."""
    strangers = {check.subject for check in failures if check.check_name == "id_overlap"}
    return [check for check in failures if check.check_name == "not_empty"] or [
        check
        for check in failures
        if check.subject not in strangers or check.check_name not in _OF_SOME_IDS
    ]


def _ledger_counts(config: Config, ledger: pl.DataFrame) -> pl.DataFrame:
    is_assigned = pl.col("variant").is_not_null()
    is_ours = is_assigned & pl.col("experiment_id").is_in(list(config.experiments))
    return ledger.select(
        pl.sum("n_rows"),
        pl.col("n_without_profile", "n_without_time").filter(is_ours).sum(),
        n_without_experiment=pl.col("n_rows")
        .filter(is_assigned & pl.col("experiment_id").is_null())
        .sum(),
        subject=pl.lit("ledger"),
    )


def _stray_counts(config: Config, warehouse: Warehouse) -> list[Row]:
    rows = [
        row | {"subject": f"logs.{row['log_name']}", "time_column": "occurred_at"}
        for row in warehouse.read("int_liftmart__log_strays").to_dicts()
    ]
    rows += [
        row
        | {
            "subject": "ledger",
            "time_column": "assigned_at",
            "stops": {f"experiments.{name}": "ledger"},
        }
        for row in (
            warehouse.read("int_liftmart__ledger_strays").to_dicts() if config.experiments else []
        )
        if (name := row["experiment_id"]) in config.experiments
    ]
    sources = config.sources
    for row in rows:
        few = min(max(_FEW_STRAYS, _STRAY_SHARE * row["n_dated"]), row["n_dated"] / 2)
        row["has_many_strays"] = int(row["n_strays"] > few)
        ours = row["time_column"]
        row["time_column"] = sources[row["subject"]].name_of(ours)
    return sorted(rows, key=lambda row: row["subject"])


def _unmatched(readers: pl.DataFrame, counts: pl.DataFrame) -> str:
    """What no event counts towards, in a log that has events."""
    idle = readers.filter(~pl.col("is_selector")).join(counts, on="input_name", how="anti")
    places = idle.sort("row_order")["place"].str.replace(r"^experiments\.", "the trigger of ")
    return ", ".join(places.str.strip_prefix("metrics."))


def _log_counts(
    config: Config,
    warehouse: Warehouse,
    spans: pl.DataFrame,
    as_of: datetime,
    by_variant: Callable[[], pl.DataFrame],
) -> list[Row]:
    readers = warehouse.read("cfg_liftmart__readers").sort("row_order")
    windows = windows_in_use(config, warehouse, spans)
    gaps_by_log = search_logs(config, warehouse, spans, windows, by_variant)
    reports = gap_reports(gaps_by_log, config)
    counted = warehouse.read("int_liftmart__input_counts", "n_events > 0", "distinct input_name")
    quality = warehouse.read("int_liftmart__log_quality").join(spans, on="log_name")
    rows = []
    for row in quality.sort("log_name").to_dicts():
        name, log = row["log_name"], config.logs[row["log_name"]]
        own, own_readers = windows.filter(log_name=name), readers.filter(log_name=name)
        gaps = gaps_by_log[name]
        unmatched = _unmatched(own_readers, counted) if row["n_rows"] else ""
        age = naive(as_of) - (row["last_event_at"] or datetime.min)
        lateness = timedelta(seconds=row["lateness_seconds"])
        overdue = pl.col("window_until") < naive(as_of) - rules.PATIENCE
        rows.append(
            row
            | {
                "subject": f"logs.{name}",
                # A log with no event_id column has nothing missing.
                "n_without_event_id": row["n_without_event_id"] % max(row["n_rows"], 1),
                "unmatched_metrics": unmatched,
                "has_unmatched_metrics": int(bool(unmatched)),
                "is_overdue": int(log.freshness is not None and age > log.freshness),
                "is_holding_up": int(own.filter(overdue, status="immature").height > 0),
                "last_event": clock(row["last_event_at"], config.zone),
                "complete_until": clock(row["complete_until"], config.zone),
                "lateness": spell_duration(lateness),
                "n_gaps": len(gaps),
                "gap_report": reports.get(name),
                "log_completeness_stops": {
                    k: v for gap in reversed(gaps) for k, v in gap.stops.items()
                },
            }
        )
    return rows
