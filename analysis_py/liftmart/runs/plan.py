"""Which studies a run builds, which it reuses, and which of them a failure takes down."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

from liftmart.config import Config, Key, place_of
from liftmart.config.project import STUDY_KINDS
from liftmart.errors import InputError, LiftmartError, suggest


@dataclass(frozen=True)
class Final:
    """Why published results stand as they are."""

    cause: str  # the place in the config that could not give them again
    note: str


@dataclass(frozen=True)
class RunPlan:
    config: Config
    active: frozenset[Key]  # what the run will publish rows for
    metrics: frozenset[str]
    reused: frozenset[Key] = frozenset()  # those among them whose last rows are still right
    stopped: dict[Key, str] = field(default_factory=dict)  # with the place that each failed at
    final: dict[Key, Final] = field(default_factory=dict)
    # What is published and not in the config, and stays since that may be a slip.
    absent: frozenset[Key] = frozenset()

    @classmethod
    def of(cls, config: Config, only: str | None) -> Self:
        whole = cls(config, frozenset(config.study_keys), frozenset(config.metrics))
        if only is None:
            return whole
        if not (named := {key for key in whole.active if key[1] == only}):
            hint = suggest(only, sorted(name for _, name in whole.active))
            raise InputError(f"--only: there is no experiment or study {only!r}. {hint}")
        plan = replace(whole, active=frozenset(named.union(*map(whole.experiments_read_by, named))))
        return replace(
            plan,
            metrics=frozenset().union(*map(plan.narrowed.measured_in, plan.names("experiment"))),
        )

    def must_include(self, names: Collection[str], option: str) -> None:
        known = {name for _, name in self.active}
        for name in (name for name in names if name not in known):
            hint = suggest(name, sorted(known))
            raise InputError(f"{option}: this run has no experiment or study {name!r}. {hint}")

    @property
    def is_whole(self) -> bool:
        return self.active == set(self.config.study_keys) and not self.absent

    def names(self, kind: str) -> list[str]:
        return [
            name
            for own, name in self.config.study_keys
            if own == kind and (own, name) in self.active
        ]

    def left_out(self, kind: str) -> set[str]:
        """The studies of a kind that keep their last rows, as they are."""
        return {
            name
            for own, name in {*self.config.study_keys, *self.absent} - self.active
            if own == kind
        }

    def experiments_read_by(self, key: Key) -> list[Key]:
        study = self.config.studies.get(key)
        return [("experiment", name) for name in study.experiments] if study else []

    def keeping(self, final: Mapping[Key, Final]) -> Self:
        """Without these, or the studies that read their profiles."""
        final = dict(final)
        for key in self.active:
            for read in (read for read in self.experiments_read_by(key) if read in final):
                final.setdefault(
                    key, Final(final[read].cause, f"It reads {read[1]}. {final[read].note}")
                )
        return replace(self, active=self.active.difference(final), final=self.final | final)

    def sparing(self, published: Collection[Key], only: str | None) -> Self:
        """A new name that fails may be an old one mistyped, so the old ones keep their rows."""
        absent = frozenset(published).difference(self.config.study_keys)
        causes = [
            cause for key, cause in self.stopped.items() if key not in published or not self.active
        ]
        if not (causes or only):
            return self
        stopped = dict.fromkeys(absent, causes[0]) if causes else {}
        return replace(self, absent=absent, stopped=self.stopped | stopped)

    @cached_property
    def narrowed(self) -> Config:
        """The config of what is active. Each experiment also measures what any study reads of it."""
        config, ledger = self.config, self.config.ledger
        if ledger and len(config.experiments) > 1:
            # Left with one experiment, the ledger must still say whose each row is.
            ledger = ledger.model_copy(
                update={"columns": {"experiment_id": "experiment_id"} | ledger.columns}
            )
        read = [
            (study.experiments, config.metrics_read_by(study)) for study in config.studies.values()
        ]
        experiments = {}
        for name in self.names("experiment"):
            extra = [
                m
                for names, metrics in read
                if name in names or not names
                for m in metrics
                if m in self.metrics
            ]
            also = list(dict.fromkeys(config.experiments[name].also_measure + extra))
            experiments[name] = config.experiments[name].model_copy(update={"also_measure": also})
        studies = {
            kind: {n: getattr(config, kind)[n] for n in self.names(kind)} for kind in STUDY_KINDS
        }
        metrics = {name: metric for name, metric in config.metrics.items() if name in self.metrics}
        return config.model_copy(
            update={"ledger": ledger, "experiments": experiments, "metrics": metrics} | studies
        )

    def without_cause_of(self, error: LiftmartError) -> Self:
        """What is left once all that depends on the error's places is taken out."""
        causes = dict(error.stops)
        broken = {
            name: causes[place]
            for name in self.metrics
            for part, metric in self.config.catalogue.with_parts([name]).items()
            for place in (f"metrics.{part}", *(f"logs.{log}" for log in sorted(metric.logs)))
            if place in causes
        }
        causes = {f"metrics.{name}": cause for name, cause in broken.items()} | causes
        stopped = {}
        for key in (key for key in self.config.study_keys if key in self.active):
            for cause in (causes[place] for place in self._needs(key) if place in causes):
                stopped[key] = causes[place_of(key)] = cause
                break
        if not (stopped or broken):
            stopped = dict.fromkeys(self.active, "the run")
        return replace(
            self,
            active=self.active.difference(stopped),
            metrics=self.metrics.difference(broken),
            stopped=self.stopped | stopped,
        )

    def _needs(self, key: Key) -> list[str]:
        """The places that it can't do without."""
        config, read = self.config, list(map(place_of, self.experiments_read_by(key)))
        if study := config.studies.get(key):
            logs, metrics = study.logs, config.metrics_read_by(study) if read else []
        else:
            logs = config.logs_of(key[1])
            metrics = list(config.measured_in(key[1]))
            read = ["ledger", "profiles", *(["identities"] if logs else [])]
        return [
            place_of(key),
            *read,
            *(f"logs.{n}" for n in sorted(logs)),
            *(f"metrics.{n}" for n in metrics),
        ]
