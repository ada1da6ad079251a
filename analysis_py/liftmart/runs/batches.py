"""Into how many batches DuckDB's two largest models are split, so that each fits in memory."""

import math

from liftmart.config import Config
from liftmart.warehouse import Warehouse
from liftmart.warehouse.duckdb_file import DuckDBFile

# What is held for a cell of experiment_profiles, for a value that is counted as distinct, and for the
# groups of profiles behind one metric of one experiment.
_BYTES_A_CELL, _BYTES_A_VALUE, _BYTES_AN_ANALYSIS = 23, 10, 400_000
_LISTS_AT_ONCE = 5  # further distinct counts are mostly in blocks that see other events
_LARGEST_BATCH = 2**30  # a larger one is no faster
_BUCKETS = 16384  # as macros/dialect/duckdb.sql makes them


def batch_counts(config: Config, experiments: list[str], warehouse: Warehouse) -> dict[str, int]:
    """By what a model is batched by."""
    if not isinstance(warehouse, DuckDBFile):
        return {}
    counts = "count(*), approx_count_distinct(profile_id)"
    n_assignments, n_profiles = warehouse.read("int_liftmart__assignments", columns=counts).row(0)
    n_events = warehouse.read("int_liftmart__events_in_reach", columns="count(*)").item()
    n_matches = n_events * n_assignments / max(n_profiles, 1) / 2
    measured = {name for own in experiments for name in config.measured_in(own)}
    n_lists = min(sum(config.metrics[m].aggregate == "distinct" for m in measured), _LISTS_AT_ONCE)
    of_cells = n_assignments * len(config.metrics) * _BYTES_A_CELL
    n_analyses = sum(len(config.experiments[name].roles) for name in experiments)
    needs = {
        "profile": 2 * (of_cells + n_matches * n_lists * _BYTES_A_VALUE),  # each metric has a past
        "experiment": n_analyses * _BYTES_AN_ANALYSIS,
    }
    room = min(warehouse.memory_limit() / 2, _LARGEST_BATCH)
    return {by: min(math.ceil((n_bytes + 1) / room), _BUCKETS) for by, n_bytes in needs.items()}
