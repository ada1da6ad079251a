"""How often the guard stops six weeks of real traffic, and how often it finds a day lost from them.

python -m benchmarks.real_gaps FOLDER [--tuning] [--with-past] [--every DAYS] [--only WORD]
"""

import argparse
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl

from benchmarks.real_logs import SOURCES, Series, Source
from liftmart.config import Config
from liftmart.guard.completeness import LogGap
from liftmart.guard.holidays import holidays_in
from liftmart.guard.log_gaps import gaps_in_volume
from liftmart.guard.timeline import naive

STRETCH_DAYS = 42
_READERS = pl.DataFrame(
    schema=dict.fromkeys(["log_name", "input_name", "place"], pl.String)
    | {"is_selector": pl.Boolean}
)
_NO_VARIANTS = pl.DataFrame(
    schema={
        **dict.fromkeys(["experiment_id", "log_name"], pl.String),
        "is_control": pl.Boolean,
        "at_hour": pl.Datetime("us"),
        "n": pl.Int64,
    }
)


def config_of(logs: Mapping[str, Mapping[str, Any]], **settings: Any) -> Config:
    """One experiment that counts the events of each log."""
    stated = {
        "ledger": {"path": "ledger.csv"},
        "logs": {name: {"path": f"{name}.csv", **own} for name, own in logs.items()},
        "metrics": {name: {"log": name, "aggregate": "count"} for name in logs},
        "experiments": {"test": {"control": "a", "primary": list(logs)}},
    }
    zone = ZoneInfo(settings.get("timezone", "UTC"))
    return Config.model_validate(stated | settings, context={"zone": zone})


def search(config: Config, *logs: Series) -> dict[str, list[LogGap]]:
    """The guard's own search. Each log is complete to its end, and its last six weeks are in use."""
    spans, windows = [], []
    for log in logs:
        first, last = (_midnight(config, log, day) for day in (0, len(log.counts)))
        is_date_only = log.counts.shape[1] == 1
        spans.append((log.name, first, last, is_date_only))
        opens = _midnight(config, log, max(len(log.counts) - STRETCH_DAYS, 0))
        windows.append(("experiments.test", log.name, "", "complete", True, opens, last))
    return gaps_in_volume(
        config,
        _frame(spans, "log_name complete_from complete_until is_date_only"),
        pl.concat(_volume(config, log) for log in logs),
        _READERS,
        _frame(windows, "owner log_name window_name status is_outcome window_from window_until"),
        pl.DataFrame(),
        lambda: _NO_VARIANTS,
    )


def _frame(rows: list[Any], columns: str) -> pl.DataFrame:
    return pl.DataFrame(rows, columns.split(), orient="row")


def _midnight(config: Config, log: Series, day: int) -> datetime:
    return naive(datetime.combine(log.first_day + timedelta(days=day), time(), config.zone))


def _volume(config: Config, log: Series) -> pl.DataFrame:
    """As int_liftmart__log_volume would hold it."""
    width = log.counts.shape[1]
    local = np.datetime64(log.first_day, "us") + np.arange(log.counts.size) * np.timedelta64(
        24 // width, "h"
    )
    at = pl.col("local").dt.replace_time_zone(
        config.timezone, ambiguous="latest", non_existent="null"
    )
    at = at.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
    rows = pl.DataFrame({"local": local, "n_events": np.nan_to_num(log.counts).ravel().astype(int)})
    return (
        rows.select(
            "n_events",
            log_name=pl.lit(log.name),
            occurred_hour=at.dt.truncate("1h"),
            first_event_at=at,
            last_event_at=at + timedelta(seconds=3599 if width > 1 else 0),
        )
        .drop_nulls()
        .filter(pl.col("n_events") > 0)
    )


def stretches(series: Series, every: int, past_days: int = 0) -> Iterator[Series]:
    """Six weeks from every so many days, each with up to `past_days` before it. None lacks a day."""
    for start in range(series.first_judged, len(series.counts) - STRETCH_DAYS + 1, every):
        if not np.isnan(series.counts[start : start + STRETCH_DAYS]).any():
            first = max(start - past_days, 0)
            counts = series.counts[first : start + STRETCH_DAYS]
            yield Series("log", series.first_day + timedelta(days=first), counts)


def with_loss(rng: np.random.Generator, log: Series, day: date, kept: float) -> Series:
    counts, row = log.counts.copy(), (day - log.first_day).days
    counts[row] = rng.binomial(counts[row].astype(int), kept)
    return replace(log, counts=counts)


def working_days(config: Config, log: Series) -> list[date]:
    """Monday to Friday in the last six weeks, less public holidays and days that had no events."""
    rows = range(len(log.counts) - STRETCH_DAYS, len(log.counts))
    days = [log.first_day + timedelta(days=row) for row in rows if log.counts[row].any()]
    holidays = holidays_in(config, days[0], days[-1])
    return [day for day in days if day.weekday() < 5 and day not in holidays]


def is_caught(config: Config, log: Series, day: date) -> bool:
    """Only if a gap covers that day's noon, so that a stop for another day does not count."""
    noon = naive(datetime.combine(day, time(12), config.zone))
    return any(gap.start <= noon < gap.until for gap in search(config, log)[log.name])


@dataclass
class Tally:
    stretches: int = 0
    stopped: int = 0
    lost: int = 0
    half_lost: int = 0
    last_lost: int = 0
    last_half_lost: int = 0


def measure(
    source: Source, folder: Path, is_held_out: bool, every: int, past_days: int = 0
) -> Tally:
    """Each stretch is searched as it is, with a working day hit at random, and with its last hit."""
    config = config_of({"log": {}}, timezone=source.timezone, holidays=source.holidays)
    rng, tally = np.random.default_rng(0), Tally()
    for series in source.series(folder, is_held_out):
        for log in stretches(series, every, past_days):
            days = working_days(config, log)
            tally.stretches += 1
            tally.stopped += bool(search(config, log)["log"])
            anywhere = days[rng.integers(len(days))]
            found = [
                is_caught(config, with_loss(rng, log, day, kept), day)
                for day in (anywhere, days[-1])
                for kept in (0, 0.5)
            ]
            tally.lost += found[0]
            tally.half_lost += found[1]
            tally.last_lost += found[2]
            tally.last_half_lost += found[3]
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tuning", action="store_true", help="the part that is not held out")
    parser.add_argument("--with-past", action="store_true", help="give each stretch its past")
    parser.add_argument("--every", type=int, default=10, help="days between stretches' starts")
    parser.add_argument("--only", default="", help="a word in the names of the sources to use")
    options = parser.parse_args()
    print("source | stretches | stopped | lost | half lost | last day lost | last day half lost")
    for name, source in SOURCES.items():
        if options.only in name and (options.folder / source.file).exists():
            past_days = 4 * 365 if options.with_past else 0
            tally = measure(source, options.folder, not options.tuning, options.every, past_days)
            n, *counts = vars(tally).values()
            if n:
                print(name, n, *(f"{count / n:.1%}" for count in counts), sep=" | ", flush=True)


if __name__ == "__main__":
    main()
