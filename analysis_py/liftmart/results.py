"""Estimates everything that was built, and stamps the rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import polars as pl

from liftmart.build import Built
from liftmart.config.project import STUDY_KINDS
from liftmart.journal import Entry
from liftmart.plans import Plans
from liftmart.scope import Scope
from liftmart.studies import module_of
from liftmart.studies.experiment import MARTS, analyse
from liftmart.warehouse import Row, Rows, Warehouse


@dataclass(frozen=True)
class Estimator:
    warehouse: Warehouse
    plans: Plans
    entry: Entry
    # Studies can be slow, so a later attempt does not repeat them.
    _finished: dict[tuple[str, str], Mapping[str, Rows]] = field(default_factory=dict)

    def rows(self, scope: Scope, built: Built) -> dict[str, pl.DataFrame]:
        """The run's own rows for every mart that Python writes."""
        tables = self.warehouse.published
        marts = [*MARTS, *(mart for study in STUDY_KINDS.values() for mart in study.marts)]
        frames = {mart: [tables[mart].frame([])] for mart in marts}
        for key, found in self._analyses(scope, built):
            stamp = key | {
                "run_id": self.entry.run_id,
                "as_of": self.entry.as_of,
                "is_stale": False,
            }
            for mart, rows in found.items():
                frames[mart].append(tables[mart].frame(_stamped(rows, stamp)))
        return {mart: pl.concat(parts) for mart, parts in frames.items()}

    def _analyses(self, scope: Scope, built: Built) -> Iterator[tuple[Row, Mapping[str, Rows]]]:
        config = scope.config
        for kind, name in (key for key in config.studies if key in scope.studies):
            if (kind, name) not in self._finished:
                self._finished[kind, name] = module_of(kind).analyse(config, name, self.warehouse)
            key = {"study": name, "definition_hash": config.study_hash(kind, name)}
            yield key, self._finished[kind, name]
        for name, study in built.studies.items():
            used = {f"logs.{log}" for log in config.logs_of(name)}
            checks = [
                c for c in built.checks if c.subject in used or not c.subject.startswith("logs.")
            ]
            key = {"experiment_id": name, "definition_hash": config.definition_hash(name)}
            yield key, analyse(study, [*self.plans.checks(config, name), *checks])


def _stamped(rows: Rows, stamp: Row) -> Rows:
    if isinstance(rows, pl.DataFrame):
        constants = {name: pl.lit(value) for name, value in stamp.items()}
        return rows.with_columns(**constants).with_row_index("row_order", offset=1)
    return [row | stamp | {"row_order": n} for n, row in enumerate(rows, start=1)]


def statuses(scope: Scope, entry: Entry, earlier: list[Row]) -> list[Row]:
    """A row of analysis_status for everything in the config that has been tried."""
    config = scope.config
    rows: list[Row] = []
    last = {(row["kind"], row["name"]): row for row in earlier}
    for kind, name in [*(("experiment", name) for name in config.experiments), *config.studies]:
        row = last.get((kind, name))
        if name not in scope.left_out(kind):
            control = config.experiments[name].control if kind == "experiment" else None
            row = {"status": "current", "cause": None, "run_id": entry.run_id, "as_of": entry.as_of}
            row |= {"control": control, "alpha": config.alpha}
        elif cause := scope.stopped.get((kind, name)):
            row = row or dict.fromkeys(["run_id", "as_of", "control", "alpha"])
            row = row | {"status": "stale" if row["run_id"] else "failed", "cause": cause}
        if row:
            rows.append(row | {"kind": kind, "name": name, "row_order": len(rows) + 1})
    return rows
