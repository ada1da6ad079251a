"""How the config uses a source's columns: as labels, or as measures."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from liftmart.config import Config, Log
from liftmart.config.studies import StudyConfig
from liftmart.ingest.conditions import compared_texts, condition_columns, measured_columns
from liftmart.ingest.needs import readers_of


@dataclass
class Uses:
    """Columns are in lower case."""

    # Those that may hold labels, each with the spellings that the config gives.
    labels: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    # Those whose meaning depends on their kind, so that one stray word would change it.
    uniform: set[str] = field(default_factory=set)
    conditions: list[str] = field(default_factory=list)
    in_conditions: set[str] = field(default_factory=set)

    def add_labels(self, columns: list[str], *spellings: str) -> None:
        for column in columns:
            self.labels[column.lower()].update(spellings)

    def add_covariates(self, columns: list[str], categories: list[str]) -> None:
        self.add_labels(columns)
        self.uniform.update(column.lower() for column in columns if column not in categories)

    def add_condition(self, condition: str | None, place: str) -> None:
        self.conditions += filter(None, [condition])
        self.add_labels(columns := condition_columns(condition, place))
        self.in_conditions.update(map(str.lower, columns))
        self.uniform.update(map(str.lower, measured_columns(condition)))
        for column, text in compared_texts(condition):
            self.add_labels([column], text)


def uses_of(config: Config, label: str) -> Uses:
    source, uses = config.sources[label], Uses()
    studies = [s for s in config.studies.values() if any(v is source for v in s.sides.values())]
    if studies:
        _add_study(uses, studies[0])
    elif isinstance(source, Log):
        _add_log(uses, config, label.removeprefix("logs."))
    elif label != "identities":
        _add_attributes(uses, config)
    for key in source.keys:
        uses.labels.pop(source.name_of(key).lower(), None)
    return uses


def typed_columns(config: Config, label: str, columns: Collection[str]) -> list[str]:
    """Those of these columns of text that take the type of their values. Ids, names and labels stay as written."""
    source, uses = config.sources[label], uses_of(config, label)
    keys = {source.name_of(key).lower() for key in source.keys}
    typed = {name.lower() for name in source.time_columns}
    if isinstance(source, Log):
        summed = (m.value for m in config.metrics.values() if m.aggregate != "distinct")
        typed |= {name.lower() for name in summed if name} - keys - uses.labels.keys()
        typed |= uses.in_conditions - keys
    elif keys:
        typed |= {column.lower() for column in columns} - keys
    else:
        typed |= {column for column in uses.uniform if not uses.labels[column]}
    return [column for column in columns if column.lower() in typed]


def _add_attributes(uses: Uses, config: Config) -> None:
    for name, experiment in config.experiments.items():
        uses.add_condition(experiment.where, f"experiments.{name}")
        uses.add_covariates(experiment.covariates, experiment.categories)
        uses.add_labels([*experiment.segments, *experiment.attributes["cluster"]])
        levels = (level for stratum in experiment.population for level in stratum.split(" / "))
        uses.add_labels(experiment.strata, *levels)
    for study in (study for study in config.studies.values() if study.experiments):
        _add_covariates_of(uses, study)


def _add_log(uses: Uses, config: Config, log: str) -> None:
    uses.add_labels(config.logs[log].completeness_by)
    for only in config.logs[log].selectors:
        if isinstance(only, str):
            uses.add_condition(only, f"logs.{log}")
        else:
            uses.add_labels(list(only))
    for place, _, where, _ in readers_of(config, log):
        uses.add_condition(where, place)
    for study in (study for study in config.studies.values() if log in study.logs):
        uses.add_labels(*_series_labels(study))


def _add_study(uses: Uses, study: StudyConfig) -> None:
    _add_covariates_of(uses, study)
    uses.add_labels(*_series_labels(study))
    stated = study.model_dump()
    for column, shares in stated.get("population_means", {}).items():
        uses.add_labels([column], *(shares if isinstance(shares, dict) else ()))
    arms = [stated[key] for key in ("treated", "control") if isinstance(stated.get(key), str)]
    uses.add_labels([stated[key] for key in ("treatment", "cluster") if stated.get(key)], *arms)


def _add_covariates_of(uses: Uses, study: StudyConfig) -> None:
    stated = study.model_dump()
    columns = stated.get("covariates") or stated.get("auxiliaries") or []
    uses.add_covariates(columns, stated.get("categories", []))


def _series_labels(study: StudyConfig) -> tuple[list[str], *tuple[str, ...]]:
    by = getattr(study, "by", None)
    return ([by], *getattr(study, "series", [])) if by else ([],)
