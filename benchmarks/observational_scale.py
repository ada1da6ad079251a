"""A whole run of one large observational study, with uplift.

OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 python -m benchmarks.observational_scale [ROWS]
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import duckdb
import numpy as np
import polars as pl

import liftmart
from benchmarks.confounding import Design

SETTINGS = """
observational:
  large:
    data: {path: rows.parquet}
    id: id
    treatment: treated
    outcomes: [y]
    covariates: [a, b, c, d, e, f]
    uplift: {top: 0.1}
"""

if __name__ == "__main__":
    design = Design(
        int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000, is_curved=True, spread=0.5
    )
    sample, effects = design.draw(np.random.default_rng(0))
    rows = pl.DataFrame(sample.x, list("abcdef")).with_columns(treated=sample.treated, y=sample.y)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows.with_row_index("id").write_parquet(folder / "rows.parquet")
        (folder / "liftmart.yml").write_text(SETTINGS)
        start = time.process_time()
        run = liftmart.run(folder / "liftmart.yml")
        seconds = time.process_time() - start
        with duckdb.connect(run.warehouse, read_only=True) as marts:
            cate = marts.sql("select cate from uplift_scores order by unit_id::int").pl()["cate"]
    found = run.marts["observational_results"].filter(method="doubly_robust", estimand="ate")
    print(
        found.select("effect", "ci_low", "ci_high", "verdict").row(0), f"true {effects.mean():.4f}"
    )
    print(f"scores correlate {np.corrcoef(cate, effects)[0, 1]:.3f} with the true effects")
    print(
        f"{seconds:.0f} CPU seconds, {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB"
    )
