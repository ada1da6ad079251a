"""Puts a run's rows in the published tables, beside the rows that it keeps, and adds to history."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

import polars as pl

from liftmart.config.project import STUDY_KINDS
from liftmart.errors import WarehouseError
from liftmart.finality import input_marks
from liftmart.incremental import EXPERIMENT_MARTS, EXPERIMENT_STATE, LOG_STATE, kept_relations
from liftmart.scope import Scope
from liftmart.studies import module_of
from liftmart.warehouse import Rows, Table, Warehouse
from liftmart.warehouse.base import Kept

FORMAT = 1


class Store:
    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self._descriptions = warehouse.descriptions(warehouse.schema)
        self.previous = kept_relations(warehouse)

    def check(self) -> None:
        """Refuses a warehouse of a later format, or one in which a mart's name is someone else's."""
        warehouse = self.warehouse
        marts = {t.name for t in warehouse.published.values() if t.schema == warehouse.schema}
        # liftmart describes every table that it makes.
        for name, description in self._descriptions.items():
            if name.lower() in marts and description is None:
                raise WarehouseError(
                    f"The warehouse has its own {name}, and a mart of that name would replace it. Rename it."
                )
        stored = warehouse.read_published("liftmart_format")
        if stored.height and stored["version"][0] > FORMAT:
            raise WarehouseError(
                f"The warehouse has format {stored['version'][0]}, and this liftmart reads {FORMAT}. Upgrade it."
            )

    def write(self, name: str, rows: Rows, kept: Kept | None = None) -> None:
        table = self.warehouse.published[name]
        self.warehouse.put(table, table.frame(rows), kept)

    def append(self, history: str, rows: Rows) -> None:
        """Rows of earlier versions keep their columns, and lack later ones."""
        self.write(history, rows, Kept("true"))

    def write_results(self, scope: Scope, rows: dict[str, pl.DataFrame]) -> None:
        """What was left out keeps its rows, which are marked stale if it failed."""
        self.write("liftmart_format", [{"version": FORMAT}])
        for mart, found in rows.items():
            kind = next(
                (k for k, study in STUDY_KINDS.items() if mart in study.marts), "experiment"
            )
            column = "experiment_id" if kind == "experiment" else "study"
            stale = [name for stopped_kind, name in scope.stopped if stopped_kind == kind]
            left_out = scope.left_out(kind)
            kept = Kept(
                self.warehouse.among(column, left_out),
                self.warehouse.among(column, stale) if stale else None,
            )
            if self._is_wanted(scope, kind, mart):
                self.write(mart, found, kept if left_out else None)
        self.append("result_history", rows["experiment_results"])
        for kind, study in STUDY_KINDS.items():
            if self._is_wanted(scope, kind, study.history):
                self.append(study.history, module_of(kind).headline(rows[study.marts[0]]))

    def write_inputs(self, scope: Scope) -> None:
        config, left_out = scope.narrowed(), scope.left_out("experiment")
        rows = [
            {"experiment_id": name, "input_name": key, "mark": mark}
            for name in config.experiments
            for key, mark in input_marks(config, name).items()
        ]
        self.write("liftmart_inputs", rows, Kept(self.warehouse.among("experiment_id", left_out)))

    def keep_models(self, scope: Scope, reused: Collection[str], forgotten: str) -> None:
        """Moves in what dbt built aside. After a failure, only a later attempt's tables count.

        `forgotten` picks out rows of experiment_profiles that go, though their experiment's stay.
        """
        for name, built, kept in self._models(scope, reused):
            if kept and name == "experiment_profiles":
                kept = replace(kept, rows=f"{kept.rows} and not ({forgotten})")
            self.warehouse.put(self.warehouse.published[name], built, kept)

    def rewrite(self, history: str, column: str, change: Callable[[str], str]) -> None:
        rows = self.warehouse.read_published(history)
        texts = set(rows[column].drop_nulls()) if rows.height else set()
        if changes := {text: new for text in texts if (new := change(text)) != text}:
            self.write(history, rows.with_columns(pl.col(column).replace(changes)))

    def _is_wanted(self, scope: Scope, kind: str, table: str) -> bool:
        """The many marts of the other kinds appear once a study of that kind does."""
        is_used = any(own == kind for own, _ in scope.config.studies)
        return is_used or kind in ("experiment", "selection_bias") or table in self._descriptions

    def _models(
        self, scope: Scope, reused: Collection[str]
    ) -> Iterator[tuple[str, Table | None, Kept | None]]:
        built, among = self.warehouse.tables, self.warehouse.among
        logs = scope.narrowed().logs_in_use
        # What a log once held is how its expiry is told, so only a whole run forgets a log.
        is_whole = (
            not (scope.stopped or scope.final or scope.absent) and scope.config.logs_in_use == logs
        )
        others = None if is_whole else Kept(f"not ({among('log_name', logs)})")
        for name in "log_volume", "log_outages":
            yield name, built[name] if logs or scope.experiments else None, others
        yield (
            "int_liftmart__expired_hours",
            built["int_liftmart__expired_hours"] if logs else None,
            others,
        )
        for name in LOG_STATE:
            yield name, built[name] if logs else None, None

        left_out = scope.left_out("experiment")
        for name in EXPERIMENT_MARTS + EXPERIMENT_STATE:
            # Without their state, the experiments that are left out will be built anew next time.
            state = left_out if EXPERIMENT_STATE[-1] in self.previous else set()
            staying = left_out.union(reused) if name in EXPERIMENT_MARTS else state
            kept = Kept(among("experiment_id", staying), with_own_columns=bool(left_out))
            yield name, built[name] if scope.experiments else None, kept if staying else None
