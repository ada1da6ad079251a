"""Finds each source, checks its columns, and hands dbt what it can read."""

from liftmart.sources.resolve import Resolved, resolve_sources

__all__ = ["Resolved", "resolve_sources"]
