"""Finds stretches where a log is far quieter than its own pattern allows. NumPy only."""

from liftmart.stats.gaps.edges import Gap
from liftmart.stats.gaps.endings import sudden_end
from liftmart.stats.gaps.search import find_gaps

__all__ = ["Gap", "find_gaps", "sudden_end"]
