"""Every ratio of scale, side by side in one run.

python -m benchmarks.scale [SHARE OF THE FULL SIZE]
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import duckdb

from benchmarks.scale.workload import DAYS, METRICS, Workload, day, thirty_metrics

THREE = {f"experiment_{number}": (7, 47) for number in range(3)}
ENDED = {f"ended_{number}": (7 + number, 21 + number) for number in range(17)}
RUNNING = {f"running_{number}": (35 + number, DAYS) for number in range(3)}


@dataclass(frozen=True)
class Measure:
    seconds: float
    peak_gib: float
    mib_read: float


def measure(label: str, folder: Path, module: str, *arguments: str, **variables: str) -> Measure:
    environment = os.environ | variables | {"PYTHONPATH": str(Path(__file__).parents[2])}
    command = [sys.executable, "-m", f"benchmarks.scale.{module}", *arguments]
    (folder / "notes.json").write_text('{"bytes_read": 0, "models": {}}')
    started = time.perf_counter()
    with (folder / "output.txt").open("w") as output:
        child = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - started
    assert not status, (folder / "output.txt").read_text()
    notes = json.loads((folder / "notes.json").read_text())
    peak = usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    print(
        f"{label}: {seconds:.1f} s, {usage.ru_utime + usage.ru_stime:.0f} s of CPU, {peak:.2f} GiB"
    )
    for model, spent in sorted(notes["models"].items(), key=lambda pair: -pair[1]):
        if spent > 0.015 * seconds:
            print(f"    {spent:6.1f} s  {model}")
    sys.stdout.flush()
    return Measure(seconds, peak, notes["bytes_read"] / 2**20)


def run(label: str, workload: Workload, *options: str, **variables: str) -> Measure:
    return measure(label, workload.folder, "watched_run", "run", *options, **variables)


def afresh(label: str, workload: Workload, **variables: str) -> Measure:
    (workload.folder / "liftmart.duckdb").unlink(missing_ok=True)
    return run(label, workload, **variables)


def prepared(folder: Path, share: float) -> Workload:
    workload = Workload(folder, round(2e6 * share), round(5e7 * share))
    workload.write_log(range(DAYS))
    workload.write_ledger(THREE)
    workload.write_config({name: {} for name in THREE}, METRICS)
    return workload


def check_same_answer(folder: Path) -> None:
    with duckdb.connect() as connection:
        connection.execute(f"attach '{folder}/liftmart.duckdb'; attach '{folder}/by_hand.duckdb'")
        [(n, worst)] = connection.sql("""
            select count(*), max(abs(observed_treatment_mean / mean - 1))
            from (unpivot by_hand.moments on viewed, seconds, longest, anime_plays, viewing_days, series_seen
                into name metric value mean)
            join liftmart.experiment_results using (experiment_id, variant, metric)
        """).fetchall()
    assert n == len(THREE) * len(METRICS) and worst < 1e-9, (n, worst)


def daily_and_full(workload: Workload) -> tuple[Measure, Measure]:
    """Twenty experiments of 15% of the profiles each, so the ledger is as large as before."""
    workload.write_ledger(ENDED | RUNNING, share=0.15)
    ended = {name: {"ends": day(closes)} for name, (_, closes) in ENDED.items()}
    workload.write_config(ended | {name: {} for name in RUNNING}, METRICS)
    (workload.folder / "liftmart.duckdb").unlink()
    (workload.folder / f"views/day-{DAYS - 1}.parquet").unlink()
    run("the day before", workload, "--as-of", day(DAYS - 1))
    workload.write_log(range(DAYS - 1, DAYS))
    daily = run("daily run", workload, "--as-of", day(DAYS))
    assert ", ".join(ENDED) in (workload.folder / "output.txt").read_text()
    return daily, run("full refresh", workload, "--as-of", day(DAYS), "--full-refresh")


def main(folder: Path, share: float) -> None:
    tiny, tenth, whole = (prepared(folder / str(n), n * share) for n in (0.001, 0.1, 1))
    # dbt's cache and the chart library are made once, as they are for any run but the first.
    run("first run", tiny)
    for workload in tenth, whole:
        shutil.copytree(tiny.folder / ".liftmart", workload.folder / ".liftmart")
    start_up = afresh("start-up: a thousandth of the data", tiny)
    small = afresh("a tenth of the data", tenth)
    by_hand = measure("by hand", whole.folder, "by_hand")
    six = afresh("liftmart", whole)
    check_same_answer(whole.folder)
    by_query = measure("query by query", whole.folder, "query_by_query")
    limited = afresh("under 4 GiB", whole, LIFTMART_MEMORY_LIMIT="4GiB")
    whole.write_config({name: {} for name in THREE}, thirty_metrics())
    thirty = afresh("30 metrics", whole)
    daily, full = daily_and_full(whole)
    share_of_full = (daily.seconds - start_up.seconds) / (full.seconds - start_up.seconds)
    print(f"""
against the script by hand   {six.seconds / by_hand.seconds:.2f}x its time (target: at most 1.3)
against query by query       {by_query.seconds / six.seconds:.2f}x as fast (at least 3)
30 metrics against 6         {thirty.seconds / six.seconds:.2f}x (at most 2.5)
ten times the data           {six.seconds / small.seconds:.2f}x (at most 12)
peak under a 4 GiB limit     {limited.peak_gib:.2f} GiB
read by Python               {six.mib_read:.2f} MiB, and {small.mib_read:.2f} MiB from a tenth of the data
daily against full refresh   {share_of_full:.2f}x, start-up aside (at most 0.25)""")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), float(sys.argv[1]) if sys.argv[1:] else 1)
