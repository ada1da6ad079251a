"""Finds stretches where a log is far quieter than its own pattern allows. NumPy only."""

from liftmart.stats.gaps.edges import Gap
from liftmart.stats.gaps.endings import sudden_end
from liftmart.stats.gaps.evidence import Traffic, explain
from liftmart.stats.gaps.holidays import Day, Kinds, kinds_of_day
from liftmart.stats.gaps.search import find_gaps

__all__ = ["Day", "Gap", "Kinds", "Traffic", "explain", "find_gaps", "kinds_of_day", "sudden_end"]
