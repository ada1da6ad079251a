"""The end of a run: its rows take their places, the user's models are built, and people are told."""

from dataclasses import dataclass
from functools import cached_property

from liftmart.errors import LiftmartError, combined
from liftmart.report import marts_read, read_marts
from liftmart.report.sections import Marts
from liftmart.runs.build import Builder
from liftmart.runs.decisions import Decisions
from liftmart.runs.history import History
from liftmart.runs.journal import Journal
from liftmart.runs.outbox import Outbox
from liftmart.runs.outcome import Outcome
from liftmart.runs.plan import RunPlan
from liftmart.runs.reuse import EXPERIMENT_STATE, Reuse
from liftmart.runs.store import Store
from liftmart.runs.workspace import Workspace
from liftmart.studies import SECTIONS
from liftmart.warehouse import Row, Table

# A switchback's period has the id of its place, and then its start.
_START = " @ ____-__-__ __:__:__"
_PLACE_OF_PERIOD = (
    f"case when profile_id like '%{_START}' "
    f"then substr(profile_id, 1, length(profile_id) - {len(_START)}) end"
)


@dataclass(frozen=True)
class Publisher:
    workspace: Workspace
    store: Store
    journal: Journal
    outbox: Outbox
    plan: RunPlan
    builder: Builder | None  # None if nothing has changed
    errors: list[LiftmartError]  # to which any from the user's own models is added
    full_refresh: bool

    def put_in_place(self, outcome: Outcome, owner: Row, reuse: Reuse) -> None:
        """All at once, while what was built aside is still there."""
        store, plan, warehouse = self.store, self.plan, self.store.warehouse
        rows, whole_marts = outcome.rows, outcome.whole_marts
        decisions = Decisions(plan.config, warehouse, rows)
        self.outbox.open(store, (channel.url_from_env for channel in plan.config.notify))
        self.outbox.add(decisions.news())
        with warehouse.transaction(store.vouching):
            for name, own in whole_marts.items():
                store.write(name, own)
            store.write("liftmart_project", [owner])
            store.write_results(plan, rows, whole_marts.keys())
            if self.builder:
                store.write_inputs(plan)
                forgotten = self._forgotten(self.builder.ledger)
                has_state = EXPERIMENT_STATE[-1] in reuse.previous
                store.move_in_models(
                    plan, has_state, forgotten, self.builder.state_of_logs(plan.narrowed)
                )
            if not plan.active:
                reuse.of_logs = {}
            is_whole = plan.is_whole and not self.errors
            store.write("liftmart_digests", reuse.rows(self.journal.entry.run_id, is_whole))
            store.append("decision_history", decisions.entries)
            store.append(
                "validation_history", outcome.validations.filter(run_id=self.journal.entry.run_id)
            )
            self._history.add_checks(rows["experiment_checks"], self.errors)
            self.outbox.save(store)

    def finish(self) -> Marts:
        """Returns what the report reads."""
        try:
            if self.builder and self.plan.active:
                self.store.drop_leftovers()
            if self.builder:
                self.builder.finish(has_published=bool(self.plan.active))
        except LiftmartError as error:
            self.errors.append(error)
        failure = combined(self.errors)
        self._history.close(failure, has_published=bool(self.plan.active))
        if self.builder and self.full_refresh:
            self._history.redact_stored()
            self.builder.forget_logs()
        self.store.warehouse.prefetch_published(marts_read(SECTIONS))
        marts = read_marts(self.store.warehouse.read_published, SECTIONS)
        # A DuckDB file can't be written once it is published, so what was sent is noted just before.
        if failure:
            self.outbox.add_stop(failure)
        self.outbox.send()
        self.outbox.save(self.store)
        self.workspace.publish(self.full_refresh)
        self.journal.forget()
        self.outbox.forget_file()
        return marts

    @cached_property
    def _history(self) -> History:
        return History(self.store, self.journal, self.plan.config)

    def _forgotten(self, ledger: Table | None) -> str:
        """The rows of those who have left the ledger, in experiments that are not built again."""
        plan, warehouse = self.plan, self.store.warehouse
        names = {name for kind, name in plan.final if kind == "experiment"}
        if self.full_refresh and "ledger" not in plan.stopped.values():
            names |= plan.left_out("experiment")
        if not (names and ledger):
            return "false"
        ids = f"select profile_id as staged_id from {warehouse.relation(ledger)}"
        gone = (
            f"not exists (select 1 from ({ids}) as staged where staged_id = {own})"
            for own in ("profile_id", _PLACE_OF_PERIOD)
        )
        return " and ".join([warehouse.among("experiment_id", names), *gone])
