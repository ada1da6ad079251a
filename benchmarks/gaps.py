"""How often the gap detector stops a clean log, and how often it finds a planted fault.

python -m benchmarks.gaps [RUNS] [SEED]
"""

import sys
import time
from collections.abc import Callable
from datetime import date

import numpy as np

from benchmarks.real_gaps import config_of
from benchmarks.simulated_logs import (
    CLEAN,
    FAULTS,
    PARTS,
    TRENDS,
    Log,
    any_part,
    brief,
    busy,
    by_date,
    draw,
    thin,
)
from liftmart.guard.holidays import kinds_from
from liftmart.stats.gaps import find_gaps, sudden_end

Maker = Callable[[np.random.Generator], Log]
# With more parts each must be stopped more rarely, which takes more searches to show.
SEARCHES_BY_PARTS = {1: 1, 10: 3, 100: 12}


def false_stop_rate(kind: str, runs: int, seed: int) -> float:
    rng = np.random.default_rng(seed)
    return float(np.mean([bool(find_gaps(*CLEAN[kind](rng))) for _ in range(runs)]))


def false_stop_rate_with_holidays(kind: str, runs: int, seed: int) -> float:
    """The logs begin in any week of an American year, and their traffic ignores its holidays."""
    rng, config = np.random.default_rng(seed), config_of({"log": {}}, holidays="US")
    stopped = 0
    for _ in range(runs):
        counts, first_weekday = CLEAN[kind](rng)
        first = date.fromisocalendar(2025, int(rng.integers(1, 53)), first_weekday + 1)
        stopped += bool(find_gaps(counts, first_weekday, 0, kinds_from(config, first, len(counts))))
    return stopped / runs


def part_false_stops(kind: str, n_parts: int, runs: int, seed: int) -> int:
    """Of `runs` clean parts, each searched as one of `n_parts`, how many are stopped."""
    rng = np.random.default_rng(seed)
    return sum(bool(find_gaps(*any_part(rng, kind), n_parts)) for _ in range(runs))


def sudden_ends(kind: str, runs: int, seed: int, days_lost: int = 0) -> int:
    """Of `runs` parts whose last days are emptied, if any, how many are stopped as having ended."""
    rng, stopped = np.random.default_rng(seed), 0
    for _ in range(runs):
        counts, first_weekday = any_part(rng, kind)
        counts[len(counts) - days_lost :] = 0
        stopped += bool(sudden_end(counts, first_weekday))
    return stopped


def catch_rate(fault: str, runs: int, seed: int, n_parts: int = 0) -> float:
    """The fault starts at any minute after the first day. A part comes back for a day or more."""
    rng = np.random.default_rng(seed)
    hours, kept = FAULTS[fault]
    caught = 0
    for _ in range(runs):
        counts, first_weekday = busy(rng)
        start = rng.uniform(24, counts.size - hours - 24 * bool(n_parts))
        broken = thin(rng, counts, start, hours, kept)
        caught += _is_found((broken, first_weekday), start, start + hours, n_parts)
    return caught / runs


def empty_days_catch_rate(
    make: Maker, n_days: int, runs: int, seed: int, n_parts: int = 0
) -> float:
    """Whole days in a row are emptied, anywhere but on the log's first and last."""
    rng = np.random.default_rng(seed)
    caught = 0
    for _ in range(runs):
        counts, first_weekday = make(rng)
        first, width = int(rng.integers(1, len(counts) - n_days)), counts.shape[1]
        counts[first : first + n_days] = 0
        caught += _is_found(
            (counts, first_weekday), first * width, (first + n_days) * width, n_parts
        )
    return caught / runs


def fortnight(trend: str) -> Maker:
    return lambda rng: brief(rng, 300, days=14, change=TRENDS[trend])


def kind_of_event(per_day: float) -> Maker:
    return lambda rng: draw(rng, per_day, daily_noise=rng.uniform(0.02, 0.15))


def seconds_for_a_year(n_parts: int, seed: int) -> float:
    rng = np.random.default_rng(seed)
    parts = [list(PARTS.values())[i % len(PARTS)](rng, 365) for i in range(n_parts)]
    started = time.process_time()
    for part in parts:
        find_gaps(*part, n_parts)
    return time.process_time() - started


def _is_found(log: Log, start: float, stop: float, n_parts: int) -> bool:
    return any(gap.start < stop and gap.stop > start for gap in find_gaps(*log, n_parts))


def _show(label: str, values: list[float], style: str = "8.2%") -> None:
    print(f"{label:<56}", *(format(value, style) for value in values), flush=True)


def _show_empty_days(label: str, make: Maker, runs: int, seed: int, n_parts: int = 0) -> None:
    rates = [empty_days_catch_rate(make, n, runs, seed + n, n_parts) for n in range(1, 6)]
    _show(f"1 to 5 empty days caught, {label}", rates)


def main(runs: int = 1000, seed: int = 9000) -> None:
    for kind in CLEAN:
        rates = [f(kind, runs, seed) for f in (false_stop_rate, false_stop_rate_with_holidays)]
        _show(f"false stops, without and with holidays, {kind}", rates)
    for fault in FAULTS:
        _show(
            f"caught, whole and part, {fault}",
            [catch_rate(fault, runs // 2, seed, k) for k in (0, 100)],
        )
    few = runs // 5
    for trend in TRENDS:
        _show_empty_days(trend, fortnight(trend), few, seed)
    _show_empty_days("one week", lambda rng: brief(rng, 300, days=7, change=1), few, seed)
    _show_empty_days("8 to 21 days", brief, few, seed)
    _show_empty_days("the same by date", lambda rng: by_date(brief(rng)), few, seed)
    for per_day in 20, 100, 1000:
        _show_empty_days(f"part of {per_day} a day", kind_of_event(per_day), few, seed, 100)
    _show_empty_days("part by date", lambda rng: by_date(kind_of_event(1000)(rng)), few, seed, 100)
    _show_empty_days("part of 8 to 21 days", lambda rng: brief(rng, 300), few, seed, 100)
    _show("seconds for 100 parts of a year", [seconds_for_a_year(100, seed)], "8.1f")
    _show(
        "ends caught after 1, 3, 5 days",
        [sudden_ends("ordinary", few, seed, n) / few for n in (1, 3, 5)],
    )
    ends = {kind: sudden_ends(kind, 5 * runs, seed + i) for i, kind in enumerate(PARTS)}
    print(f"stopped as having ended, of {5 * runs} parts of each kind: {ends}")
    for n_parts, multiple in SEARCHES_BY_PARTS.items():
        each = multiple * runs
        stops = {
            kind: part_false_stops(kind, n_parts, each, seed + 100 * i + n_parts)
            for i, kind in enumerate(PARTS)
        }
        print(f"stopped, of {each} parts of each kind: {stops}")
        _show(
            f"false stops added by {n_parts} parts",
            [n_parts * sum(stops.values()) / (each * len(PARTS))],
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
