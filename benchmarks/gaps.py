"""How often the gap detector stops a clean log, and how often it finds a planted fault.

python -m benchmarks.gaps [RUNS]
"""

import sys

import numpy as np

from benchmarks.simulated_logs import CLEAN, FAULTS, busy, thin
from liftmart.guards.gaps import find_gaps


def false_stop_rate(kind: str, runs: int, seed: int) -> float:
    rng = np.random.default_rng(seed)
    return float(np.mean([bool(find_gaps(*CLEAN[kind](rng))) for _ in range(runs)]))


def catch_rate(fault: str, runs: int, seed: int) -> float:
    """The fault starts at any minute after the first day. Catching it means overlapping it."""
    rng = np.random.default_rng(seed)
    hours, kept = FAULTS[fault]
    caught = 0
    for _ in range(runs):
        counts, first_weekday = busy(rng)
        start = rng.uniform(24, counts.size - hours)
        gaps = find_gaps(thin(rng, counts, start, hours, kept), first_weekday)
        caught += any(gap.start < start + hours and gap.stop > start for gap in gaps)
    return caught / runs


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    for kind in CLEAN:
        print(f"false stops, {kind:<24}{false_stop_rate(kind, runs, seed=2):7.2%}", flush=True)
    for fault in FAULTS:
        print(f"caught, {fault:<29}{catch_rate(fault, runs, seed=2):7.2%}", flush=True)
