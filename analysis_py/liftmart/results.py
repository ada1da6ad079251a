"""Estimates everything that was built, and stamps the rows."""

from collections.abc import Iterator

from liftmart.build import Built
from liftmart.config import Config
from liftmart.journal import Entry
from liftmart.plans import Plans
from liftmart.scope import Scope
from liftmart.studies.experiment import MARTS, analyse
from liftmart.studies.selection_bias import selection_rows
from liftmart.warehouse import Row

STUDY_MARTS = ("selection_bias_results",)


def no_rows() -> dict[str, list[Row]]:
    return {mart: [] for mart in (*MARTS, *STUDY_MARTS)}


def estimate(scope: Scope, built: Built, plans: Plans, entry: Entry) -> dict[str, list[Row]]:
    config, rows = scope.config, no_rows()
    stamp = {"run_id": entry.run_id, "as_of": entry.as_of, "is_stale": False}
    for name, study in built.studies.items():
        key = stamp | {"experiment_id": name, "definition_hash": config.definition_hash(name)}
        used = {f"logs.{log}" for log in config.logs_of(name)}
        checks = [c for c in built.checks if c.subject in used or not c.subject.startswith("logs.")]
        for mart, found in analyse(study, [*plans.checks(config, name), *checks]).items():
            rows[mart] += [key | row for row in found]
    for name in (name for name in config.selection_bias if name in scope.studies):
        key = stamp | {"study": name, "definition_hash": config.study_hash(name)}
        rows["selection_bias_results"] += [
            key | row for row in selection_rows(config, name, built.warehouse)
        ]
    return rows


def statuses(scope: Scope, entry: Entry, earlier: list[Row]) -> Iterator[Row]:
    """A row of analysis_status for everything in the config that has been tried."""
    config: Config = scope.config
    last = {(row["kind"], row["name"]): row for row in earlier}
    for kind, names, fresh in (
        ("experiment", config.experiments, scope.experiments),
        ("selection_bias", config.selection_bias, scope.studies),
    ):
        for name in names:
            row = last.get((kind, name))
            if name in fresh:
                control = config.experiments[name].control if kind == "experiment" else None
                row = {
                    "status": "current",
                    "cause": None,
                    "run_id": entry.run_id,
                    "as_of": entry.as_of,
                }
                row |= {"control": control, "alpha": config.alpha}
            elif cause := scope.stopped.get((kind, name)):
                row = row or dict.fromkeys(["run_id", "as_of", "control", "alpha"])
                row = row | {"status": "stale" if row["run_id"] else "failed", "cause": cause}
            if row:
                yield row | {"kind": kind, "name": name}
