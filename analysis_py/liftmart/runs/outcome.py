"""The marts as a run will leave them, put together from what it has built aside and what it keeps."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import polars as pl

from liftmart.runs.attrition import attrition_rows
from liftmart.runs.plan import RunPlan
from liftmart.runs.register import register_rows
from liftmart.runs.results import upgraded
from liftmart.runs.reuse import EXPERIMENT_MARTS
from liftmart.studies import KINDS
from liftmart.studies.experiment.stored import with_decision_intervals
from liftmart.studies.programme import programme_rows
from liftmart.studies.programme.inputs import Programme
from liftmart.warehouse import Row, Rows, Warehouse

_RESULTS = "experiment_results"


@dataclass(frozen=True)
class Outcome:
    warehouse: Warehouse
    plan: RunPlan
    as_of: datetime
    estimated: dict[str, pl.DataFrame]  # the run's own rows of the marts that Python writes
    statuses: list[Row]
    validations: pl.DataFrame
    is_built: bool
    log_reads: list[Row]

    @cached_property
    def whole_marts(self) -> dict[str, Rows]:
        """Those that every run writes anew."""
        enrolment, coverage = (
            self._of_experiments("experiment_enrolment"),
            self._of_experiments("metric_coverage"),
        )
        register = register_rows(self.plan.config, self.as_of, enrolment, coverage)
        programme = Programme(
            config=self.plan.config,
            as_of=self.as_of,
            register=register["experiments"],
            statuses=self.statuses,
            results=self._results(),
            advice=self._with_left_out("experiment", "experiment_recommendations"),
            history=self.warehouse.read_published("decision_history"),
            enrolment=enrolment,
            coverage=coverage,
        )
        return {
            "log_reads": self.log_reads,
            "analysis_status": self.statuses,
            "validation_results": self.validations,
            "experiment_attrition": self._attrition(enrolment),
            **register,
            **programme_rows(programme),
        }

    @cached_property
    def rows(self) -> dict[str, pl.DataFrame]:
        """The run's own, of the studies' marts, once its lifts are shrunk."""
        is_own = pl.col("experiment_id").is_in(self.plan.names("experiment"))
        return self.estimated | {_RESULTS: self.read(_RESULTS).filter(is_own)}

    def read(self, mart: str) -> pl.DataFrame:
        warehouse, plan = self.warehouse, self.plan
        if mart in self.whole_marts:
            return warehouse.published[mart].frame(self.whole_marts[mart])
        if mart in EXPERIMENT_MARTS:
            return self._of_experiments(mart)
        for name, kind in KINDS.items():
            if mart in kind.marts:
                return self._with_left_out(name, mart)
        is_new = self.is_built and plan.narrowed.logs_in_use
        return warehouse.read(mart) if is_new else warehouse.read_published(mart)

    def _with_left_out(self, kind: str, mart: str) -> pl.DataFrame:
        return _stacked(self.estimated[mart], self._left_out(kind, mart))

    def _left_out(self, kind: str, mart: str) -> pl.DataFrame:
        among = self.warehouse.among(KINDS[kind].section.ID_COLUMN, self.plan.left_out(kind))
        return self.warehouse.read_published(mart, among)

    def _results(self) -> pl.DataFrame:
        """Any experiment may move the others' prior, so even the rows that stay are written again."""
        stored = with_decision_intervals(self._left_out("experiment", _RESULTS))
        stopped = [name for kind, name in self.plan.stopped if kind == "experiment"]
        staying = upgraded(self.warehouse.published[_RESULTS], stored).with_columns(
            pl.col("is_stale") | pl.col("experiment_id").is_in(stopped)
        )
        return pl.concat([staying, self.estimated[_RESULTS]])

    def _attrition(self, enrolment: pl.DataFrame) -> pl.DataFrame:
        """An experiment whose ledger this run did not count keeps the steps that led to its results."""
        warehouse, plan, mart = self.warehouse, self.plan, "experiment_attrition"
        counted = plan.names("experiment") if self.is_built else []
        rows = []
        if counted:
            ledger = warehouse.read("int_liftmart__ledger_quality")
            rows = list(attrition_rows(plan.config, counted, ledger, enrolment))
        staying = plan.left_out("experiment").union(plan.names("experiment")).difference(counted)
        earlier = warehouse.read_published(mart, warehouse.among("experiment_id", staying))
        return _stacked(warehouse.published[mart].frame(rows), earlier)

    def _of_experiments(self, mart: str) -> pl.DataFrame:
        warehouse, plan = self.warehouse, self.plan
        reused = {name for kind, name in plan.reused if kind == "experiment"}
        built = [warehouse.read(mart)] if self.is_built and plan.names("experiment") else []
        staying = warehouse.among("experiment_id", plan.left_out("experiment") | reused)
        return _stacked(*built, warehouse.read_published(mart, staying))


def _stacked(*parts: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(parts, how="diagonal_relaxed")
