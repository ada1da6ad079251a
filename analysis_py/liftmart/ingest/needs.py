"""Which columns the config asks of each source."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field

from liftmart.config import Config, Log, Source, place_of
from liftmart.config.sources import Identities, Ledger
from liftmart.config.studies import Side
from liftmart.config.switchbacks import PLACE
from liftmart.errors import InputError, suggest
from liftmart.ingest.conditions import condition_columns


def column_key(name: str) -> str:
    """What a header means, whatever its letter case and spacing."""
    return re.sub(r"[\s_]+", "_", name.strip().lower())


def root_of(path: str, is_column: Callable[[str], bool]) -> str | None:
    """The column that a dotted path starts in. The longest name wins."""
    starts = (path[:place] for place in range(len(path) - 2, 0, -1) if path[place] == ".")
    return next(filter(is_column, starts), None)


@dataclass
class Needs:
    required: dict[str, str]  # each column, with the words that say why
    optional: list[str]
    # By a column's name in lower case, the places in the config that can't do without it.
    places: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    # Those of `required` that only the source's `where`, or a list in its `columns`, names.
    incidental: set[str] = field(default_factory=set)
    # Those that are kept only for its expectations, and so must not bear on any result.
    only_expected: set[str] = field(default_factory=set)

    def add(self, columns: Iterable[str | None], place: str, key: str = "") -> None:
        for column in filter(None, columns):
            self.required.setdefault(column, f"which {place}{key} names")
            self.places[column.lower()].append(place)

    @property
    def spellings(self) -> dict[str, str]:
        names = [*self.optional, *self.required]
        roots = (name.split(".")[0] for name in names)
        return {column_key(name): name for name in [*filter(None, roots), *names]}

    def check(self, shown_as: str, columns: Iterable[str], spared: Collection[str] = ()) -> None:
        """That each required column is there, or the column that its path starts in."""
        columns = list(columns)
        present = {column.lower() for column in columns}
        for name, reason in self.required.items():
            is_there = name.lower() in present or root_of(name.lower(), present.__contains__)
            if not is_there and name not in spared:
                message = f"{shown_as} has no column {name!r}, {reason}. {suggest(name, columns)}"
                raise InputError(message, self.places.get(name.lower(), ()))


def place_of_source(label: str, config: Config) -> str:
    """A study's source fails as the study does."""
    keys = next(keys for keys in config.sources_by_keys if ".".join(keys) == label)
    return ".".join(keys[:2])


def needs_of(config: Config, label: str) -> Needs:
    source, needs = config.sources[label], _needs_of_its_rows(config, label)
    used, place = (
        {name.lower() for name in [*needs.required, *needs.optional]},
        place_of_source(label, config),
    )
    try:
        reasons = dict.fromkeys(
            condition_columns(source.where, label), f"which {label}.where names"
        )
    except InputError as error:
        raise InputError(str(error), [place]) from None
    for ours in (key for key in source.columns if source.name_of(key) in source.lists):
        reasons |= dict.fromkeys(source.choices(ours), f"which columns lists for {ours}")
    for name, reason in reasons.items():
        needs.required.setdefault(name, reason)
        needs.places[name.lower()].append(place)
    expected = [column for expectation in source.expectations for column in expectation.columns]
    needs.only_expected = {name for name in expected if name.lower() not in used}
    needs.add(expected, place, ".expectations" if place == label else "'s expectations")
    used.update(map(str.lower, expected))
    needs.incidental = {name for name in reasons if name.lower() not in used}
    return needs


def _needs_of_its_rows(config: Config, label: str) -> Needs:
    source, needs = config.sources[label], Needs({}, [])
    for study_key, study in config.studies.items():
        for side in (name for name, side in study.sides.items() if side is source):
            needs.add(study.columns_of(side), place_of(study_key))
            return needs
    for ours in [*source.columns, *_required_keys(config, source)]:
        if not (theirs := source.name_of(ours)) or theirs in source.lists:
            continue
        hint = f"so give yours as columns: {{{ours}: ...}}"
        needs.required[theirs] = (
            f"which columns gives as {ours}" if ours in source.columns else hint
        )
        needs.places[theirs.lower()].append(label)
    names = filter(None, map(source.name_of, source.keys))
    needs.optional = [name for name in names if name not in source.lists]
    if isinstance(source, Identities):
        return needs
    if not isinstance(source, Log):
        attributes = attributes_in_use(config)
        needs.optional = [*attributes.required, *needs.optional]
        needs.places = attributes.places | needs.places
        return needs

    needs.add(source.completeness_by, label, ".completeness_by")
    for only in source.selectors:
        needs.add(
            condition_columns(only, label) if isinstance(only, str) else only, label, "'s only"
        )
    for place, key, where, value in readers_of(config, label.removeprefix("logs.")):
        try:
            needs.add(condition_columns(where, place + key), place, f"{key}.where")
        except InputError as error:
            raise InputError(str(error), [place]) from None
        needs.add([value], place, ".value" if place.startswith("metrics.") else "")
    return needs


def readers_of(config: Config, log: str) -> Iterator[tuple[str, str, str | None, str | None]]:
    """What takes events from a log: its place, any key within that, its `where` and its `value`."""
    for name, metric in config.metrics.items():
        for within, reading in metric.readings.items():
            if reading.log == log:
                yield f"metrics.{name}", within, reading.where, metric.value
    for name, experiment in config.experiments.items():
        if experiment.trigger and experiment.trigger.log == log:
            yield f"experiments.{name}", ".trigger", experiment.trigger.where, None
    for study_key, study in config.studies.items():
        for reader in (reader for reader in study.log_readers if reader["log"] == log):
            yield place_of(study_key), "", reader["where"], reader["value"]


def attributes_in_use(config: Config) -> Needs:
    """Columns that either the ledger or profiles must have."""
    needs, pasts = Needs({}, []), set(config.own_covariates)
    for name, metric in config.metrics.items():
        needs.add([metric.column, metric.pre_column], f"metrics.{name}")
    for name, experiment in config.experiments.items():
        place = f"experiments.{name}"
        named = condition_columns(experiment.where, place)
        given = [PLACE] if experiment.switchback else []
        needs.add((c for c in named if c.lower() not in (*Ledger.keys, *given)), place, ".where")
        for key, columns in experiment.attributes.items():
            may_be_pasts = key in ("covariates", "segments")
            own = (c for c in columns if not (may_be_pasts and c in pasts) and c not in given)
            needs.add(own, place, f".{key}")
    measured = {
        *Ledger.keys,
        *(c for name in config.metrics for c in config.catalogue.columns(name)),
    }
    for study_key, study in config.studies.items():
        for key, side in study.sides.items():
            if isinstance(side, Side) and side.experiment:
                place = place_of(study_key)
                named = [*study.columns_of(key), *condition_columns(side.where, f"{place}.{key}")]
                needs.add((c for c in named if c not in measured), place)
    return needs


def _required_keys(config: Config, source: Source) -> list[str]:
    if isinstance(source, Log):
        return ["profile_id", "occurred_at"]
    if isinstance(source, Identities):
        return ["profile_id", "alias_id"]
    if source is config.profiles:
        return ["profile_id"]
    keys = {
        "variant": True,
        "profile_id": config.profiles or config.logs_in_use,
        "experiment_id": len(config.experiments) > 1,
    }
    return [key for key, is_required in keys.items() if is_required]
