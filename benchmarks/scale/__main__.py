"""Ratios of scale, each from runs in one sitting.

python -m benchmarks.scale [by_hand] [funnel] [links] [daily] [company] [small_files] [growth]
"""

import shutil
import sys
import tempfile
from collections.abc import Collection
from functools import partial
from pathlib import Path

import duckdb

from benchmarks.scale.by_hand import STEPS
from benchmarks.scale.company import write_company
from benchmarks.scale.timing import Measure, afresh, measure, medians, run
from benchmarks.scale.workload import DAYS, METRICS, Workload, day, thirty_metrics

THREE = {f"experiment_{number}": (7, 47) for number in range(3)}
ENDED = {f"ended_{number}": (7 + number, 21 + number) for number in range(17)}
RUNNING = {f"running_{number}": (35 + number, DAYS) for number in range(3)}


def prepared(folder: Path, share: float) -> Workload:
    workload = Workload(folder / str(share), round(2e6 * share), round(5e7 * share))
    if not (workload.folder / "views").exists():
        workload.write_log(range(DAYS))
    workload.write_ledger(THREE)
    workload.write_config({name: {} for name in THREE}, METRICS)
    return workload


def without_days(label: str, folder: Path, **variables: str) -> Measure:
    """A first run with no effect by day."""
    config = folder / "liftmart.yml"
    stated = config.read_text()
    config.write_text(stated + "defaults: {by_day: []}\n")
    found = afresh(label, folder, **variables)
    config.write_text(stated)
    return found


def check_same_answer(folder: Path, metrics: Collection[str]) -> None:
    with duckdb.connect() as connection:
        connection.execute(f"attach '{folder}/liftmart.duckdb'; attach '{folder}/by_hand.duckdb'")
        for column in (past + metric for metric in metrics for past in ("", "pre_")):
            [(n, worst)] = connection.sql(f"""
                select count(*), max(abs(ours / {column} - 1))
                from by_hand.moments
                join (select experiment_id, variant, avg({column}) as ours from liftmart.experiment_profiles group by all)
                    using (experiment_id, variant)
            """).fetchall()
            assert n == 2 * len(THREE) and worst < 1e-9, (column, n, worst)


def script(folder: Path, workload: str) -> Measure:
    (folder / "by_hand.duckdb").unlink(missing_ok=True)
    return measure("by hand", folder, "by_hand", workload)


def by_hand(folder: Path) -> str:
    whole = prepared(folder, 1).folder
    theirs, plain, ours = medians(
        partial(script, whole, "aggregates"),
        partial(without_days, "no days", whole),
        partial(afresh, "liftmart", whole),
    )
    check_same_answer(whole, METRICS)
    return (
        f"against the script by hand: {ours.seconds / theirs.seconds:.2f}x ({ours}; {theirs}), and "
        f"{plain.seconds / theirs.seconds:.2f}x with no effect by day ({plain})"
    )


def against_the_script(folder: Path, workload: str, metrics: Collection[str]) -> str:
    theirs, ours = medians(
        partial(script, folder, workload),
        partial(without_days, "liftmart", folder, LIFTMART_MEMORY_LIMIT="4GiB"),
    )
    check_same_answer(folder, metrics)
    alone = without_days(
        "one model at a time", folder, LIFTMART_MEMORY_LIMIT="4GiB", ONE_MODEL_AT_A_TIME="1"
    )
    return (
        f"{workload} against the script by hand: {ours.seconds / theirs.seconds:.2f}x ({ours}; {theirs}). "
        f"The models that do the script's work: {alone.core_seconds / theirs.seconds:.2f}x ({alone.core_seconds:.1f} s)"
    )


def funnel(folder: Path) -> str:
    workload = prepared(folder, 1)
    metrics = {
        "journey": {"steps": [{"log": "views", "where": f"genre = '{genre}'"} for genre in STEPS]}
    }
    workload.write_config({name: {} for name in THREE}, metrics)
    return against_the_script(workload.folder, "funnel", metrics)


def links(folder: Path) -> str:
    workload = prepared(folder, 1)
    workload.hide_behind_devices()
    workload.write_config(
        {name: {} for name in THREE}, METRICS, identities={"path": "identities.parquet"}
    )
    return against_the_script(workload.folder, "links", METRICS)


def daily(folder: Path) -> str:
    """Twenty experiments of 15% of the profiles each, so the ledger is as large as with three."""
    workload = prepared(folder, 1)
    whole, last_day = workload.folder, f"views/day-{DAYS - 1}.parquet"
    workload.write_ledger(ENDED | RUNNING, share=0.15)
    ended = {name: {"ends": day(closes)} for name, (_, closes) in ENDED.items()}
    workload.write_config(ended | {name: {} for name in RUNNING}, METRICS)
    (whole / "liftmart.duckdb").unlink(missing_ok=True)
    (whole / last_day).unlink()
    run("the day before", whole, "--as-of", day(DAYS - 1))
    shutil.copy(whole / "liftmart.duckdb", whole / "yesterday")
    workload.write_log(range(DAYS - 1, DAYS))

    def add_a_day() -> Measure:
        shutil.copy(whole / "yesterday", whole / "liftmart.duckdb")
        found = run("daily run", whole, "--as-of", day(DAYS))
        # The last to end is still followed by day.
        assert ", ".join(list(ENDED)[:-1]) in (whole / "output.txt").read_text()
        return found

    one_day, full, start_up = medians(
        add_a_day,
        partial(run, "full refresh", whole, "--as-of", day(DAYS), "--full-refresh"),
        partial(afresh, "start-up: a thousandth of the data", folder / "0.001"),
    )
    net = (one_day.seconds - start_up.seconds) / (full.seconds - start_up.seconds)
    return (
        f"daily against full refresh: {one_day.seconds / full.seconds:.2f}x, or {net:.2f}x less "
        f"start-up ({one_day}; {full}; {start_up})"
    )


def company(folder: Path) -> str:
    runs = []
    for size in 200, 20:
        own = write_company(folder / f"company-{size}", size).folder
        runs.append(partial(afresh, f"{size} experiments", own, LIFTMART_MEMORY_LIMIT="2GiB"))
    runs.append(
        partial(without_days, "no days", folder / "company-200", LIFTMART_MEMORY_LIMIT="2GiB")
    )
    whole, tenth, plain = medians(*runs)
    return (
        f"200 experiments against 20: {whole.cpu_seconds / tenth.cpu_seconds:.1f}x the CPU ({whole}; {tenth}). "
        f"With no effect by day: {plain}"
    )


def small_files(folder: Path) -> str:
    """A million events in 5,000 files of each format."""
    source, runs = prepared(folder, 0.02).folder, []
    for suffix in "csv", "parquet":
        own = folder / suffix
        shutil.copytree(source, own, ignore=shutil.ignore_patterns("views"))
        (own / "views").mkdir()
        config = (source / "liftmart.yml").read_text()
        (own / "liftmart.yml").write_text(config.replace("*.parquet", f"*.{suffix}"))
        events = duckdb.sql(f"from '{source}/views/*.parquet'").pl()
        for number, rows in enumerate(events.iter_slices(200)):
            getattr(rows, f"write_{suffix}")(own / f"views/{number:04}.{suffix}")
        runs.append(partial(afresh, suffix, own))
    text, parquet = medians(*runs)
    return f"CSV against Parquet: {text.seconds / parquet.seconds:.2f}x ({text}; {parquet})"


def growth(folder: Path) -> str:
    """Each of these is timed once."""
    small, whole = afresh("a tenth", prepared(folder, 0.1).folder), prepared(folder, 1)
    six = afresh("the whole", whole.folder)
    by_query = measure("query by query", whole.folder, "query_by_query")
    limited = afresh("under 4 GiB", whole.folder, LIFTMART_MEMORY_LIMIT="4GiB")
    whole.write_config({name: {} for name in THREE}, thirty_metrics())
    thirty = afresh("30 metrics", whole.folder)
    return f"""against query by query: {by_query.seconds / six.seconds:.2f}x as fast
30 metrics against 6: {thirty.seconds / six.seconds:.2f}x
ten times the data: {six.seconds / small.seconds:.2f}x
under a 4 GiB limit: {limited}
read by Python: {six.mib_read:.2f} MiB, and {small.mib_read:.2f} MiB from a tenth of the data"""


PARTS = {
    part.__name__: part for part in (by_hand, funnel, links, daily, company, small_files, growth)
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        run("first run", prepared(Path(scratch), 0.001).folder)
        for name in sys.argv[1:] or PARTS:
            print(f"\n{PARTS[name](Path(scratch))}\n", flush=True)
