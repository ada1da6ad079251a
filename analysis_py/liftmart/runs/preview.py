"""The marts as a run would publish them, put together from what it has built aside."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from liftmart.report import read_marts
from liftmart.report.sections import Marts
from liftmart.runs.journal import Journal
from liftmart.runs.plan import RunPlan
from liftmart.runs.register import register_rows
from liftmart.runs.reuse import EXPERIMENT_MARTS
from liftmart.studies import KINDS, SECTIONS
from liftmart.warehouse import Row, Warehouse


@dataclass(frozen=True)
class Preview:
    warehouse: Warehouse
    plan: RunPlan
    rows: dict[str, pl.DataFrame]  # the run's own, of the marts that Python writes
    is_built: bool

    def read(self, mart: str) -> pl.DataFrame:
        warehouse, plan = self.warehouse, self.plan
        for name, kind in KINDS.items():
            if mart in kind.marts:
                kept = warehouse.read_published(
                    mart, warehouse.among(kind.section.ID_COLUMN, plan.left_out(name))
                )
                return pl.concat([self.rows[mart], kept], how="diagonal_relaxed")
        if mart in self.rows:
            return self.rows[mart]
        if mart not in EXPERIMENT_MARTS:
            is_new = self.is_built and plan.narrowed.logs_in_use and mart in warehouse.tables
            return warehouse.read(mart) if is_new else warehouse.read_published(mart)
        staying = plan.left_out("experiment") | {
            name for kind, name in plan.reused if kind == "experiment"
        }
        built = [warehouse.read(mart)] if self.is_built and plan.names("experiment") else []
        kept = warehouse.read_published(mart, warehouse.among("experiment_id", staying))
        return pl.concat([*built, kept], how="diagonal_relaxed")


def previewed(preview: Preview, statuses: list[Row], journal: Journal, as_of: datetime) -> Marts:
    """All that the report reads."""
    journal.close("preview", 0, None)
    own = {"analysis_status": statuses, "run_history": [journal.entry.model_dump()]}
    for name, rows in (own | register_rows(preview.plan.config, as_of, preview.read)).items():
        preview.rows[name] = preview.warehouse.published[name].frame(rows)
    return read_marts(preview.read, SECTIONS)
