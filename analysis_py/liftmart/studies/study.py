"""One experiment's settings beside its rows of the marts."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property

import polars as pl

from liftmart.config import Config, Experiment
from liftmart.studies.estimates import Analysis, Stopping
from liftmart.studies.late_attributes import tied_to_outcome, unknown_too_often
from liftmart.studies.records import Layout, Record, Sample, check_defined, layout_of
from liftmart.warehouse import Warehouse


@dataclass(frozen=True)
class Study:
    config: Config
    name: str
    warehouse: Warehouse
    as_of: datetime
    has_times: bool
    is_reused: bool  # its rows are the last run's, and there are none of its units

    @property
    def experiment(self) -> Experiment:
        return self.config.experiments[self.name]

    @cached_property
    def enrolment(self) -> pl.DataFrame:
        return self.read("experiment_enrolment")

    @cached_property
    def coverage(self) -> pl.DataFrame:
        return self.read("metric_coverage").sort("variant")

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.config, self.name, self.enrolment)

    @cached_property
    def maturing(self) -> list[str]:
        """The listed metrics with a window that a later run may complete."""
        waiting = self.coverage.filter(pl.col("n_waiting") > 0)["metric"]
        return sorted(self.experiment.roles.keys() & set(waiting))

    @property
    def treatments(self) -> list[tuple[int, str]]:
        return list(enumerate(self.layout.variants))[1:]

    @property
    def analysis(self) -> Analysis:
        experiment = self.experiment
        return Analysis(
            self.config.alpha, self._stopping, experiment.planned_profiles, experiment.adjust
        )

    @property
    def plain_method(self) -> str:
        """The name of the design's estimate, where no covariate adjusts it."""
        if self.experiment.cluster:
            return "cluster"
        return "stratified" if self.experiment.strata or self.experiment.phases else "welch"

    @property
    def is_open(self) -> bool:
        """Whether profiles may still be assigned."""
        closes = min(filter(None, (self.experiment.ends, self.experiment.stopped)), default=None)
        return self.as_of < closes if closes else self.has_times

    @cached_property
    def is_triggering(self) -> bool:
        """Whether profiles may still reach the trigger, as far as its log can tell."""
        trigger, ends = self.experiment.trigger, self.experiment.ends
        if not trigger:
            return False
        deadline = min(
            filter(None, (ends and ends + trigger.grace, self.experiment.stopped)), default=None
        )
        spans = self.warehouse.read("int_liftmart__log_spans").filter(log_name=trigger.log)
        known_until = spans["complete_until"].item()
        return not (deadline and known_until and known_until.replace(tzinfo=UTC) >= deadline)

    @cached_property
    def late_attributes(self) -> dict[str, str]:
        """Covariates and segments that may have become known through the treatment, and why."""
        experiment = self.experiment
        late = unknown_too_often(
            self.config, self.name, self.read("int_liftmart__unknown_attributes")
        )
        for metric in experiment.roles:
            outcomes = self._record("outcome", metric, "")
            segments = {by: self._record("segment", metric, by) for by in experiment.segments}
            late = tied_to_outcome(metric, experiment.covariates, outcomes, segments) | late
        return late

    def record(self, kind: str, metric: str | None = None, slice_by: str = "") -> Record:
        return replace(self._record(kind, metric, slice_by), left_out=self.late_attributes)

    def _record(self, kind: str, metric: str | None, slice_by: str) -> Record:
        rows = self._rows(kind, metric).filter(slice_by=slice_by)
        if not metric:
            return Record(self.layout, rows)
        stated = self.config.metrics[metric]
        pasts = {f"pre_{part}" for part in stated.parts or [metric]}
        return Record(self.layout, rows, stated.quantile, pasts)

    def by_profile(self, metric: str, whole: Sample | None) -> Sample | None:
        """The metric's record as if profiles had been randomised. `whole` is its own."""
        return self.record("profiles", metric).whole() if self.experiment.cluster else whole

    def slicers(self, kind: str, metric: str) -> list[str]:
        return self._rows(kind, metric)["slice_by"].unique().sort().to_list()

    def read(self, table: str, columns: str = "*", rest: str = "") -> pl.DataFrame:
        tables = self.warehouse.published if self.is_reused else self.warehouse.tables
        relation = self.warehouse.relation(tables[table])
        where = f"experiment_id = {self.warehouse.literal(self.name)}"
        return self.warehouse.query(f"select {columns} from {relation} where {where} {rest}")

    def _rows(self, kind: str, metric: str | None) -> pl.DataFrame:
        rows = (
            self._distributions
            if metric and self.config.metrics[metric].quantile
            else self._moments
        )
        return rows.filter(pl.col("metric").eq_missing(metric), record=kind)

    @cached_property
    def _moments(self) -> pl.DataFrame:
        return self._defined("experiment_moments")

    @cached_property
    def _distributions(self) -> pl.DataFrame:
        return self._defined("int_liftmart__distributions")

    def _defined(self, table: str) -> pl.DataFrame:
        rows = self.read(table)
        check_defined(self.name, rows)
        return rows

    @property
    def _stopping(self) -> Stopping:
        ends, stopped = self.experiment.ends, self.experiment.stopped
        if self.has_times and ends and stopped and stopped < ends:
            return "anytime"  # the planned look never came, and the data may have prompted the stop
        # Profiles keep reaching a trigger, even if they were all assigned at once.
        return "fixed" if ends or not (self.has_times or self.experiment.trigger) else "anytime"
