"""A company's worth of experiments, each of which lists a fifth of its metrics."""

import random
from pathlib import Path
from typing import Any

import duckdb
import yaml

from benchmarks.scale.workload import DAYS, PROFILE_ID, START, Workload, day

N_PROFILES, N_EVENTS, N_KINDS, N_LISTED = 100_000, 4_000_000, 20, 40
ENROLLED_SHARE, ENROLMENT_DAYS = 0.05, 14
OF_EACH_KIND: dict[str, dict[str, Any]] = {
    "count": {"aggregate": "count"},
    "count_3d": {"aggregate": "count", "window": "3d"},
    "any": {"aggregate": "any"},
    "any_1d": {"aggregate": "any", "window": "1d"},
    "seconds": {"aggregate": "sum", "value": "seconds"},
    "seconds_3d": {"aggregate": "sum", "value": "seconds", "window": "3d"},
    "engaged": {"aggregate": "sum", "value": "seconds", "at_least": 600},
    "longest": {"aggregate": "max", "value": "seconds"},
    "days": {"aggregate": "active_days"},
    "series": {"aggregate": "distinct", "value": "series_id"},
}


def write_company(folder: Path, n_experiments: int) -> Workload:
    """Each enrols its own twentieth of the profiles over two weeks, and adjusts for a category."""
    workload = Workload(folder, N_PROFILES, N_EVENTS)
    workload.write_log(range(DAYS))
    opens = {f"experiment_{number}": 7 + number % 26 for number in range(n_experiments)}
    workload.write_ledger(
        {name: (first, first + ENROLMENT_DAYS) for name, first in opens.items()}, ENROLLED_SHARE
    )
    duckdb.execute(f"""
        copy (
            select {PROFILE_ID.format("i")} as profile_id, timestamp '{START}' as valid_from,
                ['free', 'basic', 'plus', 'family'][1 + (hash(i, 'plan') % 4)::int] as plan
            from range({N_PROFILES}) t(i)
        ) to '{folder}/profiles.parquet'
    """)
    metrics = {
        f"{name}_{kind}": {"log": "views", "where": f"series_id % {N_KINDS} = {kind}"} | metric
        for kind in range(N_KINDS)
        for name, metric in OF_EACH_KIND.items()
    }
    experiments = {}
    for name, first in opens.items():
        primary, *secondary = random.Random(name).sample(list(metrics), N_LISTED)
        experiments[name] = {"control": "a", "primary": [primary], "secondary": secondary}
        experiments[name] |= {"covariates": ["plan"], "ends": day(first + ENROLMENT_DAYS)}
    config = {
        "ledger": {"path": "ledger.parquet"},
        "profiles": {"path": "profiles.parquet"},
        "logs": {"views": {"path": "views/*.parquet"}},
        "metrics": metrics,
        "experiments": experiments,
    }
    (folder / "liftmart.yml").write_text(yaml.safe_dump(config, sort_keys=False))
    return workload
