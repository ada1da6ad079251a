"""Finds stretches where a log is far quieter than its own pattern allows. NumPy only."""

from liftmart.guards.gaps.edges import Gap
from liftmart.guards.gaps.endings import sudden_end
from liftmart.guards.gaps.search import find_gaps

__all__ = ["Gap", "find_gaps", "sudden_end"]
