"""The user's part of a run: on-run-start, the models that feed liftmart, those that read its marts, and on-run-end."""

from typing import Any

from liftmart.config import Config
from liftmart.dbt.hooks import END, START
from liftmart.dbt.runner import Dbt
from liftmart.errors import InputError, LiftmartError
from liftmart.ingest.resolve import REHEARSAL_LEDGER, REHEARSAL_PERIODS


class UserModels:
    def __init__(self, dbt: Dbt, config: Config, full_refresh: bool) -> None:
        self._dbt, self._config, self._full_refresh = dbt, config, full_refresh
        self._lineage, self._hooks = dbt.lineage, set(dbt.hooks)  # those yet to fire
        self._tried: set[str] = set()
        self._failures: dict[str, LiftmartError] = {}  # by node
        self._results: list[Any] = []

    def build_sources(self, config: Config) -> None:
        """All in one command. A model that fails stops only the sources that need it, when they are read."""
        needed = set[str]()
        for ref in {s.ref for s in config.sources.values()} - {
            None,
            REHEARSAL_LEDGER,
            REHEARSAL_PERIODS,
        }:
            try:
                node = self._lineage.source(str(ref))
            except InputError:
                continue
            if config.build_upstream:
                needed |= self._lineage.needed_for(node.unique_id)
        self._build(needed, START)
        for key, failure in self._failures.items():
            if key.startswith("operation."):
                raise failure

    def relation_of(self, ref: str) -> str:
        try:
            node = self._lineage.source(ref)
            for key in sorted(self._failures.keys() & self._lineage.needed_for(node.unique_id)):
                raise self._failures[key]
        except LiftmartError as error:
            label = next(label for label, s in self._config.sources.items() if s.ref == ref)
            raise type(error)(f"{label} ({ref}): {error}") from None
        return str(node.relation_name)

    def finish(self, has_published: bool) -> None:
        """As in dbt, on-run-end fires whether or not anything failed."""
        needed, earlier = set[str](), set(self._failures)
        if has_published:
            self._results += self._dbt.point_at_published()
            needed = self._lineage.readers
            if self._config.build_upstream:
                needed = self._lineage.with_ancestors(needed)
            # A model that reads one that failed would be built on its old rows.
            needed = {k for k in needed if not self._is_blocked(k)}
        self._build(needed, END, has_published)
        for key, failure in self._failures.items():
            if key not in earlier:
                raise failure

    def _is_blocked(self, key: str) -> bool:
        return bool(self._failures and self._failures.keys() & self._lineage.with_ancestors([key]))

    def _build(self, keys: set[str], hook: str, has_published: bool = False) -> None:
        keys, due = keys - self._tried, self._hooks & {hook}
        if not (keys or due):
            return
        self._tried |= keys
        self._hooks -= due
        results = self._dbt.build_users(keys, due, self._results, has_published, self._full_refresh)
        self._results += [r for r in results if r.node.unique_id in keys]
        self._failures |= self._dbt.failures(results, self._config)
