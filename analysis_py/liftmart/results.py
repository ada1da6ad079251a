"""Estimates everything that was built, and stamps the rows."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field

import polars as pl

from liftmart.build import Built
from liftmart.checks import Check
from liftmart.config.project import STUDY_KINDS
from liftmart.guards.rules import CLOCK, ID_MATCH
from liftmart.journal import Entry
from liftmart.plans import Plans
from liftmart.scope import Key, Scope
from liftmart.studies import module_of
from liftmart.studies.experiment import MARTS, analyse
from liftmart.studies.study import Study
from liftmart.warehouse import Row, Rows, Warehouse

_ON_BUILT_ROWS = {"dbt_test", *(rule.check_name for rule in (*ID_MATCH, *CLOCK))}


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
            checks = self._source_checks(study, built.checks)
            key = {"experiment_id": name, "definition_hash": config.definition_hash(name)}
            yield key, analyse(study, [*self.plans.checks(config, name), *checks])

    def _source_checks(self, study: Study, checks: list[Check]) -> list[Check]:
        """An experiment that was not rebuilt keeps the checks that saw its rows."""
        used = {"ledger", "profiles", *(f"logs.{log}" for log in study.config.logs_of(study.name))}
        own = [
            check
            for check in checks
            if check.experiment_id in (None, study.name)
            and (check.subject in used or check.check_name == "dbt_test")
        ]
        shared = [check for check in own if check.check_name not in _ON_BUILT_ROWS]
        if not study.is_reused:
            has_rows = not study.coverage.is_empty()
            return shared + [c for c in own if c.check_name in _ON_BUILT_ROWS and has_rows]
        earlier = study.read("experiment_checks").sort("row_order")
        columns = "check_name", "subject", "status", "message", "value"
        rows = earlier.filter(pl.col("check_name").is_in(_ON_BUILT_ROWS)).select(columns).rows()
        return shared + [Check(*row) for row in rows]


def _stamped(rows: Rows, stamp: Row) -> Rows:
    if isinstance(rows, pl.DataFrame):
        constants = {name: pl.lit(value) for name, value in stamp.items()}
        return rows.with_columns(**constants).with_row_index("row_order", offset=1)
    return [row | stamp | {"row_order": n} for n, row in enumerate(rows, start=1)]


def statuses(scope: Scope, built: Built, entry: Entry, earlier: list[Row]) -> list[Row]:
    """A row of analysis_status for everything that has been tried, and whose rows stay."""
    config = scope.config
    rows: list[Row] = []
    last: dict[Key, Row] = {(row["kind"], row["name"]): {"note": None} | row for row in earlier}
    untried: Row = dict.fromkeys(["run_id", "as_of", "control", "alpha", "note"])
    experiments = (("experiment", name) for name in config.experiments)
    for kind, name in [*experiments, *config.studies, *sorted(scope.absent)]:
        row = last.get((kind, name))
        if name not in scope.left_out(kind):
            control = config.experiments[name].control if kind == "experiment" else None
            row = {"run_id": entry.run_id, "as_of": entry.as_of, "control": control}
            row |= {"status": "current", "cause": None, "note": None, "alpha": config.alpha}
            row |= _kept_values(built.studies[name]) if control else {}
        elif cause := scope.stopped.get((kind, name)):
            row = row or untried
            row = row | {"status": "stale" if row["run_id"] else "failed", "cause": cause}
        elif final := scope.final.get((kind, name)):
            row = row or untried
            row = row | {"status": "kept" if row["run_id"] else "failed"} | asdict(final)
        if row:
            rows.append(row | {"kind": kind, "name": name, "row_order": len(rows) + 1})
    return rows


def _kept_values(study: Study) -> Row:
    kept = study.coverage.filter(
        pl.col("metric").is_in(study.experiment.metrics), pl.col("n_kept") > 0
    )
    if kept.is_empty():
        return {}
    metric, n_kept = max(
        kept.group_by("metric").agg(pl.sum("n_kept")).rows(), key=lambda r: r[::-1]
    )
    cause = f"logs.{study.config.log_metrics_in([metric])[0].log}"
    note = (
        f"{cause} no longer reaches back to the windows of {n_kept:,} profiles, so their values "
        f"stand as they were published. To drop them, call `liftmart run --reopen {study.name}`."
    )
    return {"status": "kept", "cause": cause, "note": note}
