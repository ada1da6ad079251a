"""One experiment's settings beside its rows of the models."""

from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cached_property

import polars as pl

from liftmart.config import Config, Experiment
from liftmart.config.metrics import DAY
from liftmart.errors import InputError
from liftmart.report.wording import metric_name
from liftmart.stats.moments import Moments
from liftmart.stats.planning import Stopping
from liftmart.stats.schedules import places_per_draw
from liftmart.stats.sequential import tuned_periods
from liftmart.studies.experiment.estimates import Analysis
from liftmart.studies.experiment.late_attributes import tied_to_outcome, unknown_too_often
from liftmart.studies.experiment.layout import Layout, layout_of
from liftmart.studies.experiment.periods import PeriodRecord, PeriodTable, read_periods
from liftmart.studies.experiment.reading import check_defined, read_distributions, read_moments
from liftmart.studies.experiment.records import Record
from liftmart.studies.experiment.timeline import Timeline
from liftmart.studies.kind import Built
from liftmart.warehouse import Row

MAX_TERMS = 100


@dataclass(frozen=True)
class ExperimentData:
    built: Built
    name: str

    @cached_property
    def config(self) -> Config:
        return self.built.config.as_measured_in(self.name)

    @property
    def as_of(self) -> datetime:
        return self.built.as_of

    @property
    def experiment(self) -> Experiment:
        return self.config.experiments[self.name]

    def read(self, model: str) -> pl.DataFrame:
        return self.built.rows_of(self.name, model)

    @cached_property
    def enrolment(self) -> pl.DataFrame:
        return self.read("experiment_enrolment")

    @cached_property
    def coverage(self) -> dict[str, list[Row]]:
        """Each metric's rows of metric_coverage."""
        rows = defaultdict(list)
        for row in self.read("metric_coverage").sort("variant").to_dicts():
            rows[row["metric"]].append(row)
        return rows

    def metric_name(self, metric: str) -> str:
        return metric_name({"metric": metric, "percentile": self.config.metrics[metric].percentile})

    def covered(self, metric: str, count: str) -> int:
        return sum(row[count] for row in self.coverage[metric])

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.config, self.name, self.enrolment)

    @cached_property
    def maturing(self) -> list[str]:
        """The listed metrics with a window that a later run may complete."""
        return sorted(
            metric for metric in self.experiment.roles if self.covered(metric, "n_waiting")
        )

    @property
    def treatments(self) -> list[tuple[int, str]]:
        return list(enumerate(self.layout.variants))[1:]

    @cached_property
    def analysis(self) -> Analysis:
        experiment = self.experiment
        planned = experiment.stated_profiles or self._tuned_size
        of_periods = self.design_effect, bool(experiment.switchback)
        return Analysis(self.config.alpha, self._stopping, planned, experiment.adjust, *of_periods)

    @cached_property
    def periods(self) -> PeriodTable:
        """Of a switchback."""
        assert self.experiment.switchback
        return read_periods(self.built, self.name, self.experiment.switchback, self.layout.variants)

    @cached_property
    def design_effect(self) -> float:
        """How many units share each draw, as the places of a switchback may."""
        return places_per_draw(self.periods.schedule) if self.experiment.switchback else 1

    @cached_property
    def timeline(self) -> Timeline:
        enrolled = self.enrolment.filter(status="analysed").drop_nulls("assigned_on")
        until = self.read("int_liftmart__experiments_to_build")["measured_until"].item()
        return Timeline(self.config, self.name, self.as_of, enrolled, self.built.spans, until)

    @cached_property
    def cut(self) -> dict[str, datetime]:
        """The listed metrics whose windows all end at one time, and that time."""
        return dict(
            self.read("int_liftmart__analyses").select("metric", "cut_at").drop_nulls().rows()
        )

    @property
    def plain_method(self) -> str:
        """The name of the design's estimate, where no covariate adjusts it."""
        if self.experiment.cluster:
            return "cluster"
        if self.experiment.switchback:
            return "switchback"
        return "stratified" if self.experiment.strata or self.experiment.phases else "welch"

    @property
    def is_open(self) -> bool:
        """Whether profiles may still be assigned."""
        closes = self.experiment.closes
        return self.as_of < closes if closes else self.built.has_times

    @cached_property
    def is_triggering(self) -> bool:
        """Whether profiles may still reach the trigger, as far as its log can tell."""
        trigger, ends = self.experiment.trigger, self.experiment.ends
        if not trigger:
            return False
        deadline = min(
            filter(None, (ends and ends + trigger.grace, self.experiment.stopped)), default=None
        )
        known_until = self.built.spans[trigger.log]["complete_until"]
        return not (deadline and known_until and known_until.replace(tzinfo=UTC) >= deadline)

    @cached_property
    def late_attributes(self) -> dict[str, str]:
        """Covariates and segments that may have become known through the treatment, and why."""
        experiment = self.experiment
        late = unknown_too_often(
            self.config, self.name, self.read("int_liftmart__unknown_attributes")
        )
        for metric in experiment.roles:
            outcomes = self._stored.get(("outcome", metric, ""), Record(self.layout))
            segments = {
                by: self._stored.get(("segment", metric, by), Record(self.layout))
                for by in experiment.segments
            }
            late = tied_to_outcome(metric, experiment.covariates, outcomes, segments) | late
        return late

    def record(self, kind: str, metric: str, segment_by: str = "") -> Record:
        return self._records.get((kind, metric, segment_by)) or Record(self.layout)

    def headline_record(
        self, kind: str, metric: str, segment_by: str = ""
    ) -> Record | PeriodRecord:
        """The same, as the headline's estimator takes it."""
        record = self.record(kind, metric, segment_by)
        if not self.experiment.switchback or not isinstance(record.whole, Moments):
            return record
        analysis = self.read("int_liftmart__analyses").filter(metric=metric).row(0, named=True)
        return self.periods.record(record, analysis, kind, segment_by, self.late_attributes)

    def by_profile(self, metric: str) -> Record:
        """The metric's record as if profiles had been randomised."""
        return self.record("profiles" if self.experiment.cluster else "outcome", metric)

    @cached_property
    def _records(self) -> dict[tuple[str, ...], Record]:
        return {key: record.without(self.late_attributes) for key, record in self._stored.items()}

    @cached_property
    def _stored(self) -> dict[tuple[str, ...], Record]:
        metrics = self.config.metrics
        check_defined(self.name, moments := self.read("experiment_moments"))
        records = read_moments(self.layout, moments, self.read("int_liftmart__level_moments"))
        if quantiles := {n: q for n in self.experiment.roles if (q := metrics[n].quantile_share)}:
            check_defined(self.name, counts := self.read("int_liftmart__distributions"))
            records |= read_distributions(self.layout, counts, quantiles)
        for (kind, metric, by), record in records.items():
            n_terms = sum(term.covariate in self.experiment.covariates for term in record.terms)
            if n_terms > MAX_TERMS:
                raise InputError(
                    f"experiments.{self.name}: its covariates make {n_terms} terms. The limit is {MAX_TERMS}."
                )
            pasts = self.config.catalogue.cuped_columns(metric)
            records[kind, metric, by] = replace(record, pasts=pasts)
        return records

    @property
    def was_stopped_early(self) -> bool:
        """Then the planned look never came, and the data may have prompted the stop."""
        ends, stopped = self.experiment.ends, self.experiment.stopped
        return bool(ends and stopped and stopped < ends)

    @property
    def _tuned_size(self) -> int:
        if not (design := self.experiment.switchback):
            return self.timeline.tuned_profiles
        # Places that join later must not move it, so those of the first day count.
        first_day = self.periods.schedule[:, : max(DAY // design.period, 1)]
        n_places = (first_day >= 0).any(axis=1).sum() * 2 / max(len(self.layout.variants), 2)
        return tuned_periods(n_places, DAY / design.period)

    @property
    def _stopping(self) -> Stopping:
        experiment, has_times = self.experiment, self.built.has_times
        # Profiles keep reaching a trigger, even if they were all assigned at once.
        can_grow = has_times or experiment.trigger
        if experiment.stopping == "anytime" or (experiment.stopping == "sequential" and can_grow):
            return experiment.stopping
        if has_times and self.was_stopped_early:
            return "anytime"
        return "fixed" if experiment.ends or not can_grow else "anytime"
