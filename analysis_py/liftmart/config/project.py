"""Metrics, experiments, and the rules that tie the sections together."""

import hashlib
import json
from collections import Counter
from datetime import timedelta
from typing import Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, PositiveFloat, model_validator

from liftmart.config.sources import Ledger, Log, Profiles, Source
from liftmart.config.values import Duration, Name, Names, Section, Time
from liftmart.errors import suggest

Role = Literal["primary", "secondary", "guardrail"]
MAX_VARIANTS = 50


class Metric(Section):
    log: Name | None = None
    aggregate: Literal["count", "any", "sum", "max", "distinct", "active_days"] | None = None
    value: Name | None = None
    where: str | None = None
    window: Duration = timedelta(days=7)
    delay: Duration = timedelta(0)
    column: Name | None = None
    pre_column: Name | None = None
    at_least: float | None = None
    theta: float | None = None
    better: Literal["higher", "lower"] = "higher"
    margin: PositiveFloat | None = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if bool(self.log) == bool(self.column):
            raise ValueError("give either log and aggregate, or column")
        foreign = {"pre_column"} if self.log else {"aggregate", "value", "where", "window", "delay"}
        if stray := sorted(foreign & self.model_fields_set):
            raise ValueError(
                f"{stray[0]} does not apply to a {'log' if self.log else 'column'} metric"
            )
        if self.log and not self.aggregate:
            raise ValueError("add an aggregate: count, any, sum, max, distinct or active_days")
        if self.log and (self.aggregate in ("sum", "max", "distinct")) != bool(self.value):
            need = (
                "takes no value. Filter events with where" if self.value else "needs a value column"
            )
            raise ValueError(f"aggregate {self.aggregate} {need}")
        if not self.window:
            raise ValueError("window must be longer than 0")
        if self.theta is not None and not self.has_own_covariate:
            raise ValueError("theta is the slope on the metric's past, so it needs pre_column")
        if self.column and self.column.lower() == (self.pre_column or "").lower():
            raise ValueError("pre_column must be measured before assignment, so it can't be column")
        return self

    @property
    def has_own_covariate(self) -> bool:
        return bool(self.log or self.pre_column)


class Experiment(Section):
    control: Name
    allocation: dict[Name, PositiveFloat] | None = Field(
        None, min_length=2, max_length=MAX_VARIANTS
    )
    primary: Names = Field(min_length=1)
    secondary: Names = Field(default_factory=list)
    guardrails: Names = Field(default_factory=list)
    starts: Time | None = None
    ends: Time | None = None
    stopped: Time | None = None
    where: str | None = None
    covariates: Names = Field(default_factory=list)
    categories: Names = Field(default_factory=list)
    planned_profiles: int = Field(5000, ge=20)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.allocation and self.control not in self.allocation:
            hint = suggest(self.control, self.allocation)
            raise ValueError(f"the control {self.control!r} is not in allocation. {hint}")
        for key, time in ("ends", self.ends), ("stopped", self.stopped):
            if self.starts and time and time <= self.starts:
                raise ValueError(f"{key} must come after starts")
        for names in self.primary + self.secondary + self.guardrails, self.covariates:
            if repeated := [name for name, count in Counter(names).items() if count > 1]:
                raise ValueError(f"{repeated[0]!r} is listed twice")
        if stray := [name for name in self.categories if name not in self.covariates]:
            raise ValueError(f"categories lists {stray[0]!r}, which is not in covariates")
        return self

    @property
    def roles(self) -> dict[str, Role]:
        lists: dict[Role, list[str]] = {
            "primary": self.primary,
            "secondary": self.secondary,
            "guardrail": self.guardrails,
        }
        return {metric: role for role, metrics in lists.items() for metric in metrics}


class Config(Section):
    timezone: str = "UTC"
    alpha: float = Field(0.05, gt=0, lt=0.5)
    dbt_project: str | None = None
    ledger: Ledger
    profiles: Profiles | None = None
    logs: dict[Name, Log] = Field(default_factory=dict)
    metrics: dict[Name, Metric] = Field(min_length=1, max_length=500)
    experiments: dict[Name, Experiment] = Field(min_length=1, max_length=500)

    @model_validator(mode="after")
    def _names_resolve(self) -> Self:
        for name, metric in self.metrics.items():
            if metric.log and metric.log not in self.logs:
                hint = suggest(metric.log, self.logs)
                raise ValueError(f"metrics.{name}: there is no log {metric.log!r}. {hint}")
        for name, experiment in self.experiments.items():
            for listed in experiment.roles:
                if listed not in self.metrics:
                    hint = suggest(listed, self.metrics)
                    raise ValueError(f"experiments.{name}: there is no metric {listed!r}. {hint}")
        # Both become parts of column names, which ignore letter case.
        for names in [*Ledger.keys, *self.metrics, *self.own_covariates], list(self.logs):
            for lowered, count in Counter(name.lower() for name in names).items():
                if count > 1 or lowered.startswith("liftmart_"):
                    raise ValueError(f"the name {lowered!r} is taken. Rename that metric or log")
        return self

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    @property
    def own_covariates(self) -> list[str]:
        return [f"pre_{name}" for name, metric in self.metrics.items() if metric.has_own_covariate]

    @property
    def logs_in_use(self) -> dict[str, Log]:
        used = {metric.log for metric in self.metrics.values()}
        return {name: log for name, log in self.logs.items() if name in used}

    @property
    def sources(self) -> dict[str, Source]:
        """Every source that a run reads, by its place in the config."""
        profiles = {"profiles": self.profiles} if self.profiles else {}
        logs = {f"logs.{name}": log for name, log in self.logs_in_use.items()}
        return {"ledger": self.ledger, **profiles, **logs}

    def definition_hash(self, experiment_id: str) -> str:
        """Changes with any setting that could change this experiment's numbers."""
        experiment = self.experiments[experiment_id]
        borrowed = [name for name in self.metrics if f"pre_{name}" in experiment.covariates]
        metrics = {name: self.metrics[name] for name in [*experiment.roles, *borrowed]}
        definition = self.model_dump(
            exclude_defaults=True,
            include={
                **dict.fromkeys(["timezone", "alpha", "ledger", "profiles"], True),
                "logs": {metric.log for metric in metrics.values() if metric.log},
                "metrics": set(metrics),
                "experiments": {experiment_id},
            },
        )
        return hashlib.sha256(json.dumps(definition, sort_keys=True).encode()).hexdigest()[:16]
