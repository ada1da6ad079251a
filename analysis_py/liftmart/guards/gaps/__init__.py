"""Finds stretches where a log is far quieter than its own pattern allows. NumPy only."""

from liftmart.guards.gaps.search import Gap, find_gaps

__all__ = ["Gap", "find_gaps"]
