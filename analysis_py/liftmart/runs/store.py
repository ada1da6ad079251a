"""Puts a run's rows in the published tables, beside the rows that it keeps, and adds to history."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from liftmart.errors import WarehouseError
from liftmart.report.programme import MARTS as PROGRAMME_MARTS
from liftmart.runs.finality import LINK_STATE, input_digests
from liftmart.runs.plan import RunPlan
from liftmart.runs.reuse import EXPERIMENT_MARTS, EXPERIMENT_STATE, LOG_STATE
from liftmart.studies import KINDS
from liftmart.warehouse import Rows, Table, Warehouse
from liftmart.warehouse.base import RowsToKeep

FORMAT = 1
_LOG_MARTS = "log_volume", "log_outages"
# Each set is written together.
_PLAINLY_NAMED = {"experiments", "experiment_metrics", "decision_history"}, set(PROGRAMME_MARTS)


class Store:
    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self._descriptions = warehouse.descriptions(warehouse.schema)

    @property
    def vouching(self) -> list[Table]:
        """The tables by which a later run knows that it may reuse the rest."""
        names = "liftmart_digests", "log_reads", EXPERIMENT_STATE[-1]
        return [table for name, table in self.warehouse.published.items() if name in names]

    def check(self) -> None:
        """Refuses a warehouse of a later format, or one in which a mart's name is someone else's."""
        warehouse = self.warehouse
        marts = {*warehouse.published, *EXPERIMENT_MARTS, *_LOG_MARTS}
        in_doubt = {n for own in _PLAINLY_NAMED if own - self._descriptions.keys() for n in own}
        # liftmart describes every table that it makes. Users describe theirs too, and may well have one of those names.
        # A restored backup may have lost every description, which then says nothing.
        are_lost = self._descriptions.get("liftmart_format", "") is None
        for name, description in {} if are_lost else self._descriptions.items():
            is_theirs = name in in_doubt and description != warehouse.published[name].description
            if name.lower() in marts and (description is None or is_theirs):
                raise WarehouseError(
                    f"The warehouse has its own {name}, and a mart of that name would replace it. Rename it."
                )
        stored = warehouse.read_published("liftmart_format")
        if stored.height and stored["version"][0] > FORMAT:
            raise WarehouseError(
                f"The warehouse has format {stored['version'][0]}, and this liftmart reads {FORMAT}. Upgrade it."
            )

    def write(self, name: str, rows: Rows, kept: RowsToKeep | None = None) -> None:
        table = self.warehouse.published[name]
        self.warehouse.put(table, table.frame(rows), kept)

    def append(self, history: str, rows: Rows) -> None:
        """Rows of earlier versions keep their columns, and lack later ones."""
        self.write(history, rows, RowsToKeep("true"))

    def write_results(
        self, plan: RunPlan, rows: dict[str, pl.DataFrame], written: Collection[str]
    ) -> None:
        """What was left out keeps its rows, which are marked stale if it failed."""
        self.write("liftmart_format", [{"version": FORMAT}])
        for name, kind in KINDS.items():
            if kind.is_optional and not (
                getattr(plan.config, name) or kind.history in self._descriptions
            ):
                continue
            left_out = plan.left_out(name)
            stale = [key[1] for key in plan.stopped if key[0] == name]
            among = partial(self.warehouse.among, kind.section.ID_COLUMN)
            for mart in (mart for mart in kind.marts if mart not in written):
                self.write(
                    mart,
                    rows[mart],
                    RowsToKeep(among(left_out), among(stale) if stale else None)
                    if left_out
                    else None,
                )
            self.append(kind.history, rows[kind.marts[0]].filter(kind.headline))

    def write_inputs(self, plan: RunPlan) -> None:
        rows = [
            {"experiment_id": name, "input_name": key, "mark": digest}
            for name in plan.names("experiment")
            for key, digest in input_digests(plan.narrowed, name).items()
        ]
        self.write(
            "liftmart_inputs",
            rows,
            RowsToKeep(self.warehouse.among("experiment_id", plan.left_out("experiment"))),
        )

    def move_in_models(
        self, plan: RunPlan, has_state: bool, forgotten: str, of_logs: Collection[str]
    ) -> None:
        """Publishes what dbt built aside. After a failure, only a later attempt's tables count.

        `forgotten` picks out the rows of profiles that go, though their experiment's other rows stay.
        `of_logs` are the models that the next run needs in order to read only a part of a log.
        """
        for name, built, kept in self._models(plan, has_state, of_logs):
            if kept and name in ("experiment_profiles", "profile_windows", LINK_STATE):
                kept = replace(kept, rows=f"{kept.rows} and not ({forgotten})")
            self.warehouse.put(self.warehouse.published[name], built, kept)

    def drop_leftovers(self) -> None:
        """Working tables that a release has left behind, and that no model has any more."""
        state = self.warehouse.published[LOG_STATE[0]]
        names = self.warehouse.descriptions(state.schema).keys() - self.warehouse.published.keys()
        self.warehouse.clear(
            state.named(n) for n in names if n.startswith(("stg_liftmart__", "int_liftmart__"))
        )

    def _models(
        self, plan: RunPlan, has_state: bool, of_logs: Collection[str]
    ) -> Iterator[tuple[str, Table | None, RowsToKeep | None]]:
        built, among = self.warehouse.tables, self.warehouse.among
        logs, experiments = plan.narrowed.logs_in_use, plan.names("experiment")
        # What a log once held is how its expiry is told, so only a whole run forgets a log.
        others = None if plan.is_whole else RowsToKeep(f"not ({among('log_name', logs)})")
        for name in (*_LOG_MARTS, "int_liftmart__expired_hours"):
            yield name, built[name] if logs or experiments else None, others
        for name in sorted({*LOG_STATE, *of_logs}):
            yield name, built[name] if experiments or name in of_logs else None, None

        left_out = plan.left_out("experiment")
        if LINK_STATE in built:
            has_links = "identities" in plan.narrowed.sources
            kept_links = RowsToKeep(among("experiment_id", left_out)) if left_out else None
            yield LINK_STATE, built[LINK_STATE] if has_links else None, kept_links
        reused = {name for kind, name in plan.reused if kind == "experiment"}
        for name in EXPERIMENT_MARTS + EXPERIMENT_STATE:
            # Without their state, the experiments that are left out will be built anew next time.
            staying = (
                left_out | reused if name in EXPERIMENT_MARTS else left_out if has_state else set()
            )
            kept = RowsToKeep(among("experiment_id", staying), with_own_columns=bool(left_out))
            yield name, built[name] if experiments else None, kept if staying else None
