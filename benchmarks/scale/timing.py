"""Times a command in a process of its own."""

import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path

ROUNDS = 3
# The models that find repeats, read the ledger and the links, and build experiment_profiles.
CORE = re.compile(
    r"(stg|int)_liftmart__(repeated_keys|repeated_events|ledger|assignments|identities|profile_links|logged_ids"
    r"|events_in_reach|funnels)|experiment_profiles"
)


@dataclass(frozen=True)
class Measure:
    seconds: float
    cpu_seconds: float
    peak_gib: float
    mib_read: float
    core_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.0f} s of CPU, {self.peak_gib:.2f} GiB"


def measure(label: str, folder: Path, module: str, *arguments: str, **variables: str) -> Measure:
    paths = [os.environ.get("PYTHONPATH"), str(Path(__file__).parents[2])]
    environment = os.environ | variables | {"PYTHONPATH": os.pathsep.join(filter(None, paths))}
    command = [sys.executable, "-m", f"benchmarks.scale.{module}", *arguments]
    (folder / "notes.json").write_text('{"bytes_read": 0, "steps": {}}')
    started = time.perf_counter()
    with (folder / "output.txt").open("w") as output:
        child = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    assert not status, (folder / "output.txt").read_text()[-3000:]
    notes = json.loads((folder / "notes.json").read_text())
    peak = usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    core = sum(spent for step, spent in notes["steps"].items() if CORE.fullmatch(step))
    found = Measure(
        seconds, usage.ru_utime + usage.ru_stime, peak, notes["bytes_read"] / 2**20, core
    )
    print(f"{label}: {found}")
    for step, spent in sorted(notes["steps"].items(), key=lambda pair: -pair[1]):
        if spent > 0.007 * seconds:
            print(f"    {spent:6.1f} s  {step}")
    sys.stdout.flush()
    return found


def run(label: str, folder: Path, *options: str, **variables: str) -> Measure:
    return measure(label, folder, "watched_run", "run", *options, **variables)


def afresh(label: str, folder: Path, **variables: str) -> Measure:
    (folder / "liftmart.duckdb").unlink(missing_ok=True)
    return run(label, folder, **variables)


def medians(*rivals: Callable[[], Measure]) -> list[Measure]:
    """They take turns, so that a change in the machine's load reaches them all."""
    rounds = [[astuple(rival()) for rival in rivals] for _ in range(ROUNDS)]
    return [
        Measure(*map(statistics.median, zip(*own, strict=True)))
        for own in zip(*rounds, strict=True)
    ]
