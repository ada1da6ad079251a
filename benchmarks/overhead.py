"""`liftmart run` on Hillstrom, against a one-model `dbt run`.

python -m benchmarks.overhead PATH/TO/hillstrom.csv
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROUNDS = 3
BIN = Path(sys.executable).parent
CONFIG = """
ledger: {path: hillstrom.csv, columns: {variant: segment}}
metrics: {visit: {column: visit}, conversion: {column: conversion}, spend: {column: spend}}
experiments: {email: {control: No E-Mail, primary: [conversion, spend, visit]}}
"""
BARE = {
    "dbt_project.yml": "{name: bare, profile: bare}",
    "profiles.yml": "bare: {target: a, outputs: {a: {type: duckdb, path: bare.duckdb}}}",
    "models/one.sql": "select 1 as one",
}
COMMANDS = {
    "dbt": [BIN / "dbt", "run"],
    "liftmart": [BIN / "liftmart", "run"],
    "help": [BIN / "liftmart", "--help"],
}


def seconds(command: list[str | Path], folder: Path) -> float:
    quiet = {"DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "GX_ANALYTICS_ENABLED": "false"}
    started = time.perf_counter()
    subprocess.run(command, cwd=folder, check=True, capture_output=True, env=os.environ | quiet)
    return time.perf_counter() - started


def measure(hillstrom: Path) -> None:
    kinds = "first run", "repeat run", "the file is written again"
    times: dict[str, list[dict[str, float]]] = {kind: [] for kind in kinds}
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "models").mkdir()
            shutil.copy(hillstrom, folder / "hillstrom.csv")
            for file, text in (BARE | {"liftmart.yml": CONFIG}).items():
                (folder / file).write_text(text)
            for kind, rounds in times.items():
                if kind == kinds[-1]:
                    shutil.copy(hillstrom, folder / "hillstrom.csv")
                rounds.append({key: seconds(command, folder) for key, command in COMMANDS.items()})
    for kind, rounds in times.items():
        median = {key: statistics.median(r[key] for r in rounds) for key in COMMANDS}
        ratio = median["liftmart"] / median["dbt"]
        print(
            kind,
            *(f"{key} {value:.1f} s" for key, value in median.items()),
            f"ratio {ratio:.2f}",
            sep=", ",
        )


if __name__ == "__main__":
    measure(Path(sys.argv[1]))
