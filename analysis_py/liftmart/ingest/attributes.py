"""Whether the ledger and profiles have the columns that the experiments need."""

import itertools
from collections.abc import Callable, Mapping

from liftmart.config import Config
from liftmart.errors import InputError
from liftmart.ingest.conditions import condition_columns
from liftmart.ingest.needs import attributes_in_use


def check_attributes(
    config: Config, columns: Mapping[str, list[str]], lacking: Mapping[str, Callable[[], object]]
) -> None:
    """`columns` are by label. `lacking` has what to say of the attributes that a source's rows leave empty."""
    shown, attributes = [], []
    for label in (label for label in ("ledger", "profiles") if label in config.sources):
        source = config.sources[label]
        keys = [source.name_of(ours).lower() for ours in source.keys]
        attributes += [name for name in columns[label] if name.lower() not in keys]
        shown.append(f"{label} ({source.origin})")
    needs = attributes_in_use(config)
    if missing := lacking.keys() & needs.places.keys() - set(map(str.lower, attributes)):
        raise InputError(str(lacking[min(missing)]()), needs.places[min(missing)])
    needs.check(" with ".join(shown), attributes)

    for name, experiment in config.experiments.items():
        listed = config.catalogue.with_parts(experiment.metrics).values()
        outcomes = {(metric.column or "").lower() for metric in listed}
        conditions = condition_columns(experiment.where, place := f"experiments.{name}")
        for column in itertools.chain(conditions, *experiment.attributes.values()):
            if column.lower() in outcomes:
                raise InputError(
                    f"{place}: {column!r} is one of its outcomes, so adjusting, splitting or "
                    "filtering by it would bias the effect. Use columns from before assignment.",
                    [place],
                )


def check_without_times(config: Config, has_dated_profiles: bool) -> None:
    """Of a ledger that has no assigned_at."""
    for name, experiment in config.experiments.items():
        place = f"experiments.{name}"
        if experiment.phases:
            raise InputError(f"{place}: phases need the ledger's assigned_at.", [place])
        if experiment.switchback:
            raise InputError(
                f"{place}: a switchback needs the ledger's assigned_at, which is when each period "
                "starts. Give yours as columns: {assigned_at: ...}.",
                [place],
            )
        if not experiment.starts and (config.logs_of(name) or has_dated_profiles):
            raise InputError(
                f"{place}: the ledger has no column 'assigned_at', which logs and valid_from are measured "
                "against. Give yours as columns: {assigned_at: ...} or, if everyone was assigned "
                "at once, give that time as starts.",
                [place],
            )
