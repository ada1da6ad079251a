"""Searches every log for gaps in the stretches that experiments and studies rely on."""

from collections.abc import Callable
from typing import Any

import polars as pl

from liftmart.config import Config, place_of
from liftmart.guard.completeness import LogGap, undeclared_gaps
from liftmart.guard.parts import Part, parts_of
from liftmart.guard.timeline import naive
from liftmart.guard.variants import with_shortfall_restored
from liftmart.warehouse import Warehouse

_OWNER = "experiments." + pl.col("experiment_id")


def search_logs(
    config: Config,
    warehouse: Warehouse,
    spans: pl.DataFrame,
    windows: pl.DataFrame,
    by_variant: Callable[[], pl.DataFrame],
) -> dict[str, list[LogGap]]:
    """Each log's undeclared gaps. `windows` are those of `windows_in_use`."""
    volume = warehouse.read("int_liftmart__log_volume")
    readers = warehouse.read("cfg_liftmart__readers").sort("row_order")
    readings = _readings(config, warehouse, readers)
    return gaps_in_volume(config, spans, volume, readers, windows, readings, by_variant)


def gaps_in_volume(
    config: Config,
    spans: pl.DataFrame,
    volume: pl.DataFrame,
    readers: pl.DataFrame,
    windows: pl.DataFrame,
    readings: pl.DataFrame,
    by_variant: Callable[[], pl.DataFrame],
) -> dict[str, list[LogGap]]:
    """The search itself, on rows that have been read."""
    in_use = spans.filter(pl.col("log_name").is_in(list(config.logs_in_use))).to_dicts()
    span_of = {span["log_name"]: span for span in in_use}

    def parts_in(name: str, counts: pl.DataFrame) -> list[Part]:
        return parts_of(name, config.logs[name], counts, readers.filter(log_name=name))

    parts = {name: parts_in(name, volume.filter(log_name=name)) for name in span_of}

    def search(name: str, own: list[Part]) -> list[LogGap]:
        complete = windows.filter(log_name=name, status="complete")
        others = [
            (span_of[other], whole)
            for other, (whole, *_) in parts.items()
            if other != name and whole.volume.height
        ]
        return undeclared_gaps(config, span_of[name], own, complete, readings, others)

    found = {name: search(name, own) for name, own in parts.items()}
    for name, gaps in found.items():
        if config.experiments and (dips := [gap for gap in gaps if gap.observed]):
            switchbacks = [own for own, stated in config.experiments.items() if stated.switchback]
            restored = with_shortfall_restored(
                parts[name][0].volume, by_variant(), dips, switchbacks
            )
            if restored is not None:
                found[name] = _still_there(gaps, search(name, parts_in(name, restored)))
    return found


def windows_in_use(config: Config, warehouse: Warehouse, spans: pl.DataFrame) -> pl.DataFrame:
    """The stretches of each log that an experiment or a study, their `owner`, relies on."""
    schema: dict[str, Any] = {
        **dict.fromkeys(["owner", "log_name", "window_name", "status"], pl.String),
        "is_outcome": pl.Boolean,
        **dict.fromkeys(["window_from", "window_until"], pl.Datetime("us")),
    }
    stretches = []
    for key, study in config.studies.items():
        since, until = study.log_stretch
        for span in (
            spans.filter(pl.col("log_name").is_in(study.logs))
            .drop_nulls("last_event_at")
            .to_dicts()
        ):
            opens = max(naive(since), span["complete_from"]) if since else span["complete_from"]
            if opens < (closes := min(naive(until), span["complete_until"])):
                stretches.append(
                    (place_of(key), span["log_name"], "", "complete", True, opens, closes)
                )
    windows = pl.DataFrame(stretches, schema, orient="row")
    if not config.experiments:
        return windows
    in_use = warehouse.read("int_liftmart__windows_in_use").with_columns(owner=_OWNER)
    return pl.concat([windows, in_use.select(windows.columns)])


def _readings(config: Config, warehouse: Warehouse, readers: pl.DataFrame) -> pl.DataFrame:
    """Which input each owner reads in which window, and the place to blame if that input has a gap."""
    readings = readers.select(
        "input_name", owner="place", window_name=pl.lit(""), cause="logs." + pl.col("log_name")
    )
    if not config.experiments:
        return readings
    columns = warehouse.read("int_liftmart__experiment_columns", "window_name is not null")
    cause = "metrics." + pl.col("metric")
    return pl.concat(
        [readings, columns.with_columns(owner=_OWNER, cause=cause).select(readings.columns)]
    )


def _still_there(gaps: list[LogGap], left: list[LogGap]) -> list[LogGap]:
    """`left` were found once a variant's own effect on the volume was undone."""
    as_found = {(gap.start, gap.until, str(gap.part.only)): gap for gap in gaps}
    return [
        as_found.get((own.start, own.until, str(own.part.only)), own)
        for own in left
        if any(gap.start < own.until and own.start < gap.until for gap in gaps)
    ]
