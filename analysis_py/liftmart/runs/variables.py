"""The `liftmart` var that a run hands to dbt: the config, with what Python has found out."""

import functools
import operator
from datetime import datetime
from typing import Any

from liftmart.config import Config
from liftmart.config.project import STUDY_KINDS
from liftmart.config.studies import Side
from liftmart.ingest.conditions import condition_columns, requoted
from liftmart.ingest.resolve import Sources

Var = dict[str, Any]


def graph_var(config: Config) -> Var:
    """The part that decides which models depend on which, and how they are stored."""
    graph: Var = {"is_run": True, "ledger": {"ref": None}}
    if any(experiment.switchback for experiment in config.experiments.values()):
        graph["has_switchbacks"] = True
    for keys, source in config.sources_by_keys.items():
        if keys[0] not in STUDY_KINDS:
            section = graph.setdefault(keys[0], {}) if len(keys) > 1 else graph
            section[keys[-1]] = {"ref": source.ref}
    for (kind, name), study in config.studies.items():
        graph.setdefault(kind, {})[name] = {
            key: side.model_dump(include={"ref", "experiment"}) for key, side in study.sides.items()
        }
    return graph


def run_var(config: Config, whole: Config, sources: Sources, as_of: datetime) -> Var:
    """`config` may be a part of the `whole`, whose other experiments then count only as overlaps."""
    var = config.model_dump(by_alias=True, exclude_none=True, exclude={"holidays", "quiet"})
    var["logs"] = {name: var["logs"][name] for name in config.logs_in_use}
    add_sources(var, config, sources)
    if "profiles" in config.sources:
        var["profiles"]["undated"] = sources.undated_attributes(config)
    var["other_experiments"] = {
        name: {
            "starts": e.opens and e.opens.isoformat(),
            **e.model_dump(include={"ends", "stopped", "control", "switchback"}),
        }
        for name, e in whole.experiments.items()
        if name not in config.experiments
    }
    unused = metrics_beyond(config, list(config.experiments))
    return var | {"is_run": True, "as_of": as_of.isoformat(), "unused_metrics": unused}


def add_sources(var: Var, config: Config, sources: Sources) -> None:
    for (kind, name), study in config.studies.items():
        for key, side in study.sides.items():
            if side.where and isinstance(side, Side) and side.experiment:
                columns = condition_columns(side.where, f"{kind}.{name}.{key}")
                own = [
                    *sources.columns.get("ledger", []),
                    *sources.columns.get("profiles", []),
                    *config.metrics,
                ]
                spelt = [*map(str.lower, columns), *own, *config.own_covariates]
                var[kind][name][key]["requoted_where"] = requoted(
                    side.where, spelt, sources.warehouse
                )
    for keys, source in config.sources_by_keys.items():
        functools.reduce(operator.getitem, keys, var).update(
            sources.settings.get(".".join(keys), {}),
            expectations=[{"type": own.type, **own.arguments} for own in source.expectations],
        )


def metrics_beyond(config: Config, experiments: list[str]) -> list[str]:
    """Those that none of these experiments measures."""
    return sorted(set(config.metrics).difference(*map(config.measured_in, experiments)))
