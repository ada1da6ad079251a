"""1,000 A/A tests on 100,000 profiles, against an ordinary run of the same config.

python -m benchmarks.rehearsal
"""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.overhead import BIN, seconds

PROFILES = 100_000
CONFIG = """
ledger: {path: ledger.parquet}
logs: {orders: {path: orders.parquet}}
metrics:
  bought: {log: orders, aggregate: any}
  orders: {log: orders, aggregate: count}
  days: {log: orders, aggregate: active_days}
  spend: {log: orders, aggregate: sum, value: amount, cap: 0.99}
  basket: {numerator: spend, denominator: orders}
experiments:
  test: {control: a, primary: [bought], secondary: [orders, days, spend, basket]}
"""


def write_sources(folder: Path) -> None:
    rng = np.random.default_rng(0)
    who = np.repeat(np.arange(PROFILES), rng.poisson(rng.gamma(1, 10, PROFILES)))
    start, day = np.datetime64("2026-01-01", "ms"), 86_400_000
    ledger = {
        "profile_id": np.arange(PROFILES),
        "variant": rng.choice(["a", "b"], PROFILES),
        "assigned_at": start + rng.integers(8 * day, 22 * day, PROFILES),
    }
    orders = {
        "profile_id": who,
        "occurred_at": start + rng.integers(35 * day, size=len(who)),
        "amount": rng.lognormal(3, 1, len(who)),
    }
    pl.DataFrame(ledger).write_parquet(folder / "ledger.parquet")
    pl.DataFrame(orders).write_parquet(folder / "orders.parquet")
    (folder / "liftmart.yml").write_text(CONFIG)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        write_sources(Path(name))
        _, run, aa = (
            seconds([BIN / "liftmart", word], Path(name)) for word in ("run", "run", "aa")
        )
    print(f"run {run:.1f} s, aa {aa:.1f} s, ratio {aa / run:.2f}")
