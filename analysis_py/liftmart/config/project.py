"""The whole config, and the rules that tie its sections together."""

import hashlib
import itertools
import json
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import Any, Self
from zoneinfo import ZoneInfo

from pydantic import Field, model_validator

from liftmart.config.calendar import ProjectHolidays
from liftmart.config.catalogue import Catalogue
from liftmart.config.dbt_folder import DbtFolder
from liftmart.config.defaults import Defaults, with_defaults
from liftmart.config.experiments import Experiment
from liftmart.config.holdouts import Holdouts
from liftmart.config.impacts import Impact
from liftmart.config.metrics import AGGREGATES, UNADJUSTED, Metric
from liftmart.config.notify import Channel
from liftmart.config.observational import Observational
from liftmart.config.selection import SelectionBias
from liftmart.config.sources import Identities, Ledger, Log, Profiles, Source, Span
from liftmart.config.studies import Side, StudyConfig
from liftmart.config.switchbacks import why_unfit
from liftmart.config.values import Name, Section
from liftmart.errors import InputError, suggest

STUDY_KINDS: dict[str, type[StudyConfig]] = {
    "selection_bias": SelectionBias,
    "observational": Observational,
    "impacts": Impact,
}
Key = tuple[str, str]  # a kind of study, of which "experiment" is one, and a name


def place_of(key: Key) -> str:
    """Where it is in the config, as messages give it."""
    return f"{'experiments' if key[0] == 'experiment' else key[0]}.{key[1]}"


class Config(Section):
    project: Name | None = None
    timezone: str = "UTC"
    holidays: ProjectHolidays | None = None
    quiet: list[Span] = Field(default_factory=list)
    alpha: float = Field(0.05, gt=0, lt=0.5)
    dbt_project: DbtFolder | None = None
    build_upstream: bool = Field(True, exclude=True)
    notify: list[Channel] = Field(default_factory=list, max_length=20, exclude=True)
    defaults: Defaults | None = Field(None, exclude=True)  # type: ignore[valid-type]
    ledger: Ledger | None = None
    profiles: Profiles | None = None
    identities: Identities | None = None
    logs: dict[Name, Log] = Field(default_factory=dict)
    metrics: dict[Name, Metric] = Field(default_factory=dict, max_length=500)
    experiments: dict[Name, Experiment] = Field(default_factory=dict, max_length=500)
    selection_bias: dict[Name, SelectionBias] = Field(default_factory=dict, max_length=500)
    observational: dict[Name, Observational] = Field(default_factory=dict, max_length=500)
    impacts: dict[Name, Impact] = Field(default_factory=dict, max_length=500)

    _is_beside_project: bool = False

    def model_post_init(self, context: Any) -> None:
        self._is_beside_project = bool(context and context.get("is_beside_project"))

    @model_validator(mode="before")
    @classmethod
    def _applies_defaults(cls, data: Any) -> Any:
        if not (isinstance(data, dict) and isinstance(data.get("experiments"), dict)):
            return data
        stated, defaults = data["experiments"].items(), data.get("defaults")
        return data | {"experiments": {name: with_defaults(own, defaults) for name, own in stated}}

    @model_validator(mode="after")
    def _has_something_to_do(self) -> Self:
        if not (self.experiments or self.studies):
            raise ValueError(
                f"there is nothing to analyse. Add experiments or {', '.join(STUDY_KINDS)}"
            )
        if self.experiments and not self.ledger:
            raise ValueError("experiments need a ledger")
        for (kind, name), study in self.studies.items():
            _must_exist(f"{kind}.{name}", "experiment", study.experiments, self.experiments)
            _must_exist(f"{kind}.{name}", "log", study.logs, self.logs)
        return self

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        for name, metric in self.metrics.items():
            _must_exist(f"metrics.{name}", "log", sorted(metric.logs), self.logs)
            _must_exist(f"metrics.{name}", "metric", metric.parts, self.metrics)
        self.catalogue.check()
        for name, experiment in self.experiments.items():
            place = f"experiments.{name}"
            _must_exist(place, "metric", experiment.metrics + experiment.also_measure, self.metrics)
            _must_exist(
                place, "log", [experiment.trigger.log] if experiment.trigger else [], self.logs
            )
            _must_exist(
                f"{place}.holdout_for", "experiment", experiment.holdout_for, self.experiments
            )
            exposure = self.metrics.get(experiment.exposure or "")
            if exposure and (exposure.is_ratio or exposure.quantile_share):
                raise ValueError(
                    f"{place}: exposure must be a 0/1 metric, not a ratio or a quantile"
                )
            for measured in self.measured_in(name) if experiment.switchback else ():
                if cause := why_unfit(self.metrics[measured]):
                    raise ValueError(
                        f"{place}: a switchback can't measure {measured}, since {cause}"
                    )
        self.holdouts.check()
        if self.dbt_project is False and self.has_refs:
            raise ValueError("a ref needs your dbt project, so dbt_project can't be false")
        # The user's own dbt project may add aggregates.
        for name, metric in () if self.has_own_project else self.metrics.items():
            if re.fullmatch(r"median|p\d\d|percentile|quantile", metric.aggregate or ""):
                raise ValueError(
                    f"metrics.{name}: {metric.aggregate} is no aggregate. For a quantile of all events, give "
                    "event_quantile in its place. For one over profiles, add quantile to another aggregate"
                )
            _must_exist(f"metrics.{name}.aggregate", "aggregate", [metric.aggregate], AGGREGATES)
        times = "triggered_at", "first_exposed_at"
        own = ({name, *self.catalogue.columns(name)} for name in self.metrics)
        columns = [*Ledger.keys, *times, *itertools.chain(*map(sorted, own))]
        # Both become parts of column names, which ignore letter case.
        for names in columns, list(self.logs):
            for lowered, count in Counter(name.lower() for name in names).items():
                if count > 1 or lowered.startswith("liftmart_"):
                    raise ValueError(f"the name {lowered!r} is taken. Rename that metric or log")
        return self

    @property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.metrics)

    @property
    def holdouts(self) -> Holdouts:
        return Holdouts({name: own.holdout_for for name, own in self.experiments.items()})

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def zone_of(self, source: Source) -> ZoneInfo:
        return ZoneInfo(source.timezone or self.timezone)

    @property
    def has_own_project(self) -> bool:
        is_implied = self._is_beside_project or self.has_refs
        return is_implied if self.dbt_project is None else bool(self.dbt_project)

    @property
    def has_refs(self) -> bool:
        return any(source.ref for source in self.sources.values())

    @property
    def studies(self) -> dict[Key, StudyConfig]:
        """Those other than experiments."""
        return {(kind, n): s for kind in STUDY_KINDS for n, s in getattr(self, kind).items()}

    @property
    def study_keys(self) -> list[Key]:
        """Of every kind, in the order that the report lists them."""
        return [*(("experiment", name) for name in self.experiments), *self.studies]

    @property
    def own_covariates(self) -> list[str]:
        return [past for name in self.metrics for past in self.catalogue.past_columns(name)]

    @property
    def logs_in_use(self) -> dict[str, Log]:
        used = set[str]().union(
            *map(self.logs_of, self.experiments), *(study.logs for study in self.studies.values())
        )
        return {name: log for name, log in self.logs.items() if name in used}

    @property
    def sources_by_keys(self) -> dict[tuple[str, ...], Source]:
        """Every source that a run reads, by the keys that lead to it."""
        found: dict[tuple[str, ...], Source | None] = {}
        if self.experiments:
            found = {("ledger",): self.ledger, ("profiles",): self.profiles}
        if any(map(self.logs_of, self.experiments)):
            found["identities",] = self.identities
        found |= {("logs", name): log for name, log in self.logs_in_use.items()}
        for (kind, name), study in self.studies.items():
            for key, side in study.sides.items():
                found[kind, name, key] = (
                    None if isinstance(side, Side) and side.experiment else side
                )
        return {keys: source for keys, source in found.items() if source}

    @property
    def sources(self) -> dict[str, Source]:
        """The same, by their place as messages give it."""
        return {".".join(keys): source for keys, source in self.sources_by_keys.items()}

    def unmet(self) -> Iterator[str]:
        """What an experiment asks of all its metrics, and one of them can't give."""
        for name, experiment in self.experiments.items():
            for metric in experiment.roles if experiment.covariates and experiment.adjust else ():
                if self.metrics[metric].quantile_share:
                    yield f"experiments.{name}: its covariates leave {metric} as it is. {UNADJUSTED}."
            for metric in experiment.by_day or ():
                if not self.catalogue.has_days(metric):
                    yield (
                        f"experiments.{name}: by_day lists {metric}, which has no effect by day. That "
                        "needs a value for each day's events alone, which is 0 on a day with none."
                    )

    def pick_experiment(self, name: str | None) -> str:
        if not self.experiments:
            raise InputError("The config has no experiments.")
        if name is None and len(self.experiments) > 1:
            raise InputError(f"Name one with --experiment: {', '.join(self.experiments)}.")
        if name is not None and name not in self.experiments:
            raise InputError(f"There is no experiment {name!r}. {suggest(name, self.experiments)}")
        return name or next(iter(self.experiments))

    def as_measured_in(self, experiment_id: str) -> Self:
        """With the windows that metrics have in this experiment. A switchback sets its own."""
        if not (design := self.experiments[experiment_id].switchback):
            return self
        metrics = {name: design.measuring(metric) for name, metric in self.metrics.items()}
        return self.model_copy(update={"metrics": metrics})

    def metrics_of(self, experiment_id: str) -> dict[str, Metric]:
        """Every metric that bears on an experiment's estimates."""
        experiment = self.experiments[experiment_id]
        return self.catalogue.with_parts(
            experiment.metrics + self._with_pasts(experiment.covariates)
        )

    def measured_in(self, experiment_id: str) -> dict[str, Metric]:
        """Those, and the others that its rows of experiment_profiles have values of."""
        experiment = self.experiments[experiment_id]
        others = experiment.also_measure + self._with_pasts(experiment.segments)
        return self.metrics_of(experiment_id) | self.catalogue.with_parts(others)

    def metrics_read_by(self, study: StudyConfig) -> list[str]:
        """Those whose columns it names, in an experiment's profiles or a relation that may be made of them."""
        columns = {
            column.lower()
            for key, side in study.sides.items()
            if side.relation or getattr(side, "experiment", None)
            for column in study.columns_of(key)
        }
        catalogue = self.catalogue
        names = (
            n for n in self.metrics if columns & {c.lower() for c in (n, *catalogue.columns(n))}
        )
        return list(catalogue.with_parts(names))

    def _with_pasts(self, columns: list[str]) -> list[str]:
        pasts = [column for column in columns if column.startswith("pre_")]
        return [
            name
            for column in pasts
            for name in self.metrics
            if column in (f"pre_{name}", *self.catalogue.past_columns(name))
        ]

    def log_metrics_in(self, names: Iterable[str]) -> list[Metric]:
        """Those of these metrics, or of their parts, that are measured on a log. A funnel is there for each of its logs."""
        return [
            metric if metric.log else metric.model_copy(update={"log": log})
            for metric in self.catalogue.with_parts(names).values()
            for log in sorted(metric.logs)
        ]

    def logs_of(self, experiment_id: str) -> set[str]:
        trigger = self.experiments[experiment_id].trigger
        logs = {log for metric in self.measured_in(experiment_id).values() for log in metric.logs}
        return logs | ({trigger.log} if trigger else set())

    def definition(self, experiment_id: str) -> dict[str, Any]:
        """The settings, other than defaults, that could change an experiment's numbers."""
        return self.model_dump(
            by_alias=True,
            exclude_defaults=True,
            include={
                **dict.fromkeys(["timezone", "alpha", "ledger", "profiles", "identities"], True),
                "logs": self.logs_of(experiment_id),
                "metrics": set(self.metrics_of(experiment_id)),
                "experiments": {experiment_id},
            },
        )

    def definition_hash(self, key: Key) -> str:
        if key not in self.studies:
            return _digest(self.definition(key[1]))
        study = self.studies[key]
        read = [self.definition(experiment) for experiment in study.experiments]
        read += [self.logs[log].model_dump(exclude_defaults=True) for log in sorted(study.logs)]
        return _digest([self.alpha, study.model_dump(exclude_defaults=True), read])


def _digest(settings: object) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:16]


def _must_exist(place: str, kind: str, names: Iterable[str | None], known: Collection[str]) -> None:
    for name in filter(None, names):
        if name not in known:
            raise ValueError(f"{place}: there is no {kind} {name!r}. {suggest(name, known)}")
