"""Which experiments and studies a run builds, and which of them a failure takes down."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from liftmart.config import Config
from liftmart.config.project import STUDY_KINDS
from liftmart.errors import InputError, LiftmartError, suggest

Key = tuple[str, str]  # "experiment" or a kind of study, and a name


@dataclass(frozen=True)
class Final:
    """Why published results stand as they are."""

    cause: str  # the place in the config that could not give them again
    note: str


@dataclass(frozen=True)
class Scope:
    config: Config
    experiments: frozenset[str]
    studies: frozenset[tuple[str, str]]  # by kind and name
    metrics: frozenset[str]
    # What failed, as (kind, name), with the place in the config that it failed at.
    stopped: dict[tuple[str, str], str] = field(default_factory=dict)
    final: dict[Key, Final] = field(default_factory=dict)
    # What is published and not in the config, and stays since that may be a slip.
    absent: frozenset[Key] = frozenset()

    @classmethod
    def of(cls, config: Config, only: str | None) -> Self:
        experiments, studies = frozenset(config.experiments), frozenset(config.studies)
        if only is None:
            return cls(config, experiments, studies, frozenset(config.metrics))
        if only not in (names := experiments | {name for _, name in studies}):
            hint = suggest(only, sorted(names))
            raise InputError(f"--only: there is no experiment or study {only!r}. {hint}")
        studies = frozenset(key for key in studies if key[1] == only)
        read = {name for key in studies for name in config.studies[key].experiments}
        metrics = config.metrics if read or only not in experiments else config.metrics_of(only)
        return cls(config, (experiments & {only}) | read, studies, frozenset(metrics))

    def must_include(self, names: Collection[str], option: str) -> None:
        known = self.experiments | {name for _, name in self.studies}
        for name in (name for name in names if name not in known):
            hint = suggest(name, sorted(known))
            raise InputError(f"{option}: this run has no experiment or study {name!r}. {hint}")

    def __bool__(self) -> bool:
        return bool(self.experiments or self.studies)

    def left_out(self, kind: str) -> set[str]:
        """The experiments, or the studies of a kind, that keep their last rows."""
        waiting = {
            ("experiment", name) for name in self.config.experiments.keys() - self.experiments
        }
        waiting |= self.config.studies.keys() - self.studies
        return {name for own, name in waiting | self.absent if own == kind}

    def keeping(self, final: Mapping[Key, Final]) -> Self:
        """Without these, or the studies that read their profiles."""
        final = dict(final)
        for key in self.studies:
            for name in self.config.studies[key].experiments:
                if found := final.get(("experiment", name)):
                    final.setdefault(key, Final(found.cause, f"It reads {name}. {found.note}"))
        return replace(
            self,
            experiments=frozenset(n for n in self.experiments if ("experiment", n) not in final),
            studies=self.studies.difference(final),
            final=self.final | final,
        )

    def sparing(self, published: Collection[Key], only: str | None) -> Self:
        """A new name that fails may be an old one mistyped, so the old ones keep their rows."""
        named = {("experiment", name) for name in self.config.experiments} | set(
            self.config.studies
        )
        absent = frozenset(published).difference(named)
        causes = [cause for key, cause in self.stopped.items() if key not in published or not self]
        if not (causes or only):
            return self
        stopped = dict.fromkeys(absent, causes[0]) if causes else {}
        return replace(self, absent=absent, stopped=self.stopped | stopped)

    def narrowed(self) -> Config:
        config, ledger = self.config, self.config.ledger
        if ledger and len(config.experiments) > 1:
            # Left with one experiment, the ledger must still say whose each row is.
            ledger = ledger.model_copy(
                update={"columns": {"experiment_id": "experiment_id"} | ledger.columns}
            )
        return config.model_copy(
            update={
                "ledger": ledger,
                "experiments": {
                    n: e for n, e in config.experiments.items() if n in self.experiments
                },
                **{
                    kind: {
                        n: s for n, s in getattr(config, kind).items() if (kind, n) in self.studies
                    }
                    for kind in STUDY_KINDS
                },
                "metrics": {n: m for n, m in config.metrics.items() if n in self.metrics},
            }
        )

    def without_cause_of(self, error: LiftmartError) -> Self:
        """What is left once all that depends on the error's places is taken out."""
        config, places = self.config, error.stops or {p: p for p in self._places_in(str(error))}
        broken = {
            name: place
            for name in self.metrics
            for part in [name, *config.metrics[name].parts]
            for place in (f"metrics.{part}", f"logs.{config.metrics[part].log}")
            if place in places
        }
        stopped: dict[tuple[str, str], str] = {}
        for name in self.experiments:
            needs = [
                f"experiments.{name}",
                "ledger",
                "profiles",
                *(f"logs.{log}" for log in config.logs_of(name)),
            ]
            causes = [places[p] for p in needs if p in places] + [
                broken[m] for m in config.metrics_of(name) if m in broken
            ]
            if causes:
                stopped["experiment", name] = causes[0]
        for kind, name in self.studies:
            study = config.studies[kind, name]
            needs = [f"{kind}.{name}", *(f"logs.{log}" for log in sorted(study.logs))]
            causes = [places[place] for place in needs if place in places]
            causes += [
                stopped[key] for e in study.experiments if (key := ("experiment", e)) in stopped
            ]
            if causes:
                stopped[kind, name] = causes[0]
        if not (stopped or broken):
            stopped = {("experiment", name): "the run" for name in self.experiments}
            stopped |= dict.fromkeys(self.studies, "the run")
        return replace(
            self,
            experiments=frozenset(n for n in self.experiments if ("experiment", n) not in stopped),
            studies=self.studies.difference(stopped),
            metrics=self.metrics.difference(broken),
            stopped=self.stopped | stopped,
        )

    def _places_in(self, message: str) -> set[str]:
        sections = "logs", "metrics", "experiments", *STUDY_KINDS
        places = [
            "ledger",
            "profiles",
            *(f"{s}.{name}" for s in sections for name in getattr(self.config, s)),
        ]
        # The longest first, so that logs.app.v2 is not taken for logs.app.
        choices = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
        return set(re.findall(rf"^({choices})[ .,:]", message, re.MULTILINE))
