"""A row of counts for each log's suite."""

from collections.abc import Iterator
from datetime import datetime, timedelta

import polars as pl

from liftmart.config import Config
from liftmart.config.values import spell_duration
from liftmart.guard.completeness import LogGap
from liftmart.guard.gap_report import clock, gap_reports
from liftmart.guard.rules import PATIENCE
from liftmart.guard.timeline import naive
from liftmart.warehouse import Row, Warehouse


def log_counts(
    config: Config,
    warehouse: Warehouse,
    spans: pl.DataFrame,
    windows: pl.DataFrame,
    gaps: dict[str, list[LogGap]],
    as_of: datetime,
) -> Iterator[Row]:
    readers = warehouse.read("cfg_liftmart__readers", "not is_selector").sort("row_order")
    counted = warehouse.read("int_liftmart__input_counts", "n_events > 0", "distinct input_name")
    idle = readers.join(counted, on="input_name", how="anti", maintain_order="left")
    quality = warehouse.read("int_liftmart__log_quality").join(spans, on="log_name")
    reports, now = gap_reports(gaps, config), naive(as_of)
    overdue = windows.filter(pl.col("window_until") < now - PATIENCE, status="immature")
    for row in quality.sort("log_name").to_dicts():
        name, log, last = row["log_name"], config.logs[row["log_name"]], row["last_event_at"]
        unmatched = _named(idle.filter(log_name=name)) if row["n_rows"] else []
        yield row | {
            "subject": f"logs.{name}",
            "names": log.names,
            "has_event_ids": row["n_without_event_id"] < row["n_rows"],
            "unmatched_metrics": ", ".join(unmatched),
            "n_unmatched_metrics": len(unmatched),
            "fresh_from": None if log.freshness is None else now - log.freshness,
            "hours_since_last_event": last and (now - last) / timedelta(hours=1),
            "is_holding_up": int(name in overdue["log_name"]),
            "last_event": clock(last, config.zone),
            "complete_until": clock(row["complete_until"], config.zone),
            "lateness": spell_duration(timedelta(seconds=row["lateness_seconds"])),
            "n_gaps": len(gaps[name]),
            "gap_report": reports.get(name),
            "log_completeness_stops": {
                place: cause for gap in reversed(gaps[name]) for place, cause in gap.stops.items()
            },
        }


def _named(readers: pl.DataFrame) -> list[str]:
    places = readers["place"].str.replace(r"^experiments\.", "the trigger of ")
    return places.str.strip_prefix("metrics.").to_list()
