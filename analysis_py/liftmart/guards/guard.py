"""Gathers the quality models' counts, and stops the run if a rule fails."""

from datetime import datetime, timedelta

import polars as pl

from liftmart.checks import Check
from liftmart.config import Config
from liftmart.config.values import spell_duration
from liftmart.errors import GuardError
from liftmart.guards import rules
from liftmart.guards.completeness import naive, undeclared_gaps
from liftmart.guards.expectations import apply_rules
from liftmart.guards.fit import check_fit
from liftmart.guards.gap_report import clock, gap_report
from liftmart.warehouse import Row, Warehouse

# A few ids may nearly match by chance. This many, and this share of the matches, do not.
_MANY_NEAR_MISSES = 20
_NEAR_MISS_SHARE = 0.01


def guard(config: Config, warehouse: Warehouse, as_of: datetime) -> list[Check]:
    """The sources' checks, each with its source's place in the config as the subject."""
    spans = warehouse.read("int_liftmart__log_spans") if config.logs_in_use else pl.DataFrame()
    logs = _log_counts(config, warehouse, spans, as_of) if config.logs_in_use else []
    suites = [(rules.LOG, pl.DataFrame(logs))]
    if config.experiments:
        ledger = warehouse.read("int_liftmart__ledger_quality")
        overlap = {
            r["source_name"]: r for r in warehouse.read("int_liftmart__id_overlap").to_dicts()
        }
        profiles = [
            row | {"subject": "profiles"} | _id_counts(overlap.get("profiles"))
            for row in (
                warehouse.read("int_liftmart__profiles_quality").to_dicts()
                if config.profiles
                else []
            )
        ]
        # A log that only studies read need not know the ledger's profiles.
        joined = {metric.log for metric in config.metrics.values()}.union(
            *map(config.logs_of, config.experiments)
        )
        ids = [
            row | _id_counts(overlap.get(row["subject"]))
            for row in logs
            if row["log_name"] in joined
        ]
        suites = [
            (rules.LEDGER, _ledger_counts(config, ledger)),
            (rules.PROFILES, pl.DataFrame(profiles)),
            (rules.ID_MATCH, pl.DataFrame(ids)),
            *suites,
        ]
    checks = apply_rules(suites)
    failures = [check for check in checks if check.status == "fail"]
    # An empty source fails other checks too, which would only bury the cause.
    if failures := [check for check in failures if check.check_name == "not_empty"] or failures:
        error = GuardError("\n".join(_located(config, check) for check in failures))
        error.checks = failures
        raise error
    if config.experiments:
        check_fit(config, ledger, spans)
    return checks


def _located(config: Config, check: Check) -> str:
    source = config.sources[check.subject]
    return f"{check.subject} ({source.origin}): {check.message}"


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


def _id_counts(overlap: Row | None) -> Row:
    counts = overlap or {
        "n_shared_ids": 0,
        "n_near_misses": 0,
        "source_example": "",
        "ledger_example": "any",
    }
    bar = max(_MANY_NEAR_MISSES, _NEAR_MISS_SHARE * counts["n_shared_ids"])
    return counts | {"n_widely_respelt": counts["n_near_misses"] * (counts["n_near_misses"] >= bar)}


def _windows(config: Config, warehouse: Warehouse, spans: pl.DataFrame) -> pl.DataFrame:
    """The stretches of each log that an experiment or a study relies on."""
    time = pl.Datetime("us")
    schema = {"log_name": pl.String(), "is_outcome": pl.Boolean(), "status": pl.String()}
    stretches = []
    for study in config.studies.values():
        since, until = study.log_stretch
        for span in (
            spans.filter(pl.col("log_name").is_in(study.logs))
            .drop_nulls("last_event_at")
            .to_dicts()
        ):
            opens = max(naive(since), span["complete_from"]) if since else span["complete_from"]
            stretches.append(
                (
                    span["log_name"],
                    True,
                    "complete",
                    opens,
                    min(naive(until), span["complete_until"]),
                )
            )
    windows = pl.DataFrame(
        stretches, schema | {"window_from": time, "window_until": time}, orient="row"
    )
    windows = windows.filter(pl.col("window_from") < pl.col("window_until"))
    if not config.experiments:
        return windows
    return pl.concat(
        [windows, warehouse.read("int_liftmart__windows_in_use").select(windows.columns)]
    )


def _log_counts(
    config: Config, warehouse: Warehouse, spans: pl.DataFrame, as_of: datetime
) -> list[Row]:
    volume = warehouse.read("int_liftmart__log_volume")
    windows = _windows(config, warehouse, spans)
    quality = warehouse.read("int_liftmart__log_quality").join(spans, on="log_name")
    rows = []
    for row in quality.sort("log_name").to_dicts():
        name, log = row["log_name"], config.logs[row["log_name"]]
        own = windows.filter(log_name=name)
        gaps = undeclared_gaps(
            name, log, row, volume.filter(log_name=name), own.filter(status="complete"), config.zone
        )
        age = naive(as_of) - (row["last_event_at"] or datetime.min)
        lateness = timedelta(seconds=row["lateness_seconds"])
        overdue = pl.col("window_until") < naive(as_of) - timedelta(days=3)
        rows.append(
            row
            | {
                "subject": f"logs.{name}",
                # A log with no event_id column has nothing missing.
                "n_without_event_id": row["n_without_event_id"] % max(row["n_rows"], 1),
                "has_unmatched_metrics": int(bool(row["unmatched_metrics"])),
                "is_overdue": int(log.freshness is not None and age > log.freshness),
                "is_holding_up": int(own.filter(overdue, status="immature").height > 0),
                "last_event": clock(row["last_event_at"], config.zone),
                "complete_until": clock(row["complete_until"], config.zone),
                "lateness": spell_duration(lateness),
                "n_gaps": len(gaps),
                "gap_report": gap_report(name, gaps, config.zone),
            }
        )
    return rows
