"""Finds each source, checks its columns, and hands dbt what it can read."""

from liftmart.sources.resolve import REHEARSAL_LEDGER, Resolved, resolve_sources

__all__ = ["REHEARSAL_LEDGER", "Resolved", "resolve_sources"]
