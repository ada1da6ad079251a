"""Gathers the long past of every log, which is read only once a dip has been found."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import cached_property

import numpy as np

from liftmart.config import Config
from liftmart.guard.holidays import kinds_from
from liftmart.guard.parts import Part
from liftmart.guard.timeline import DAY, Timeline, grid_of, naive
from liftmart.stats.gaps import Day, Gap, Kinds, Traffic, explain
from liftmart.stats.gaps.evidence import YEARS
from liftmart.warehouse import Row

# The earlier years, and the weeks that lead up to the first of them.
_PAST_DAYS = 366 * YEARS + 42


@dataclass(frozen=True)
class Precedents:
    """For the dips of one part of a log. A log or a part comes with its row of spans."""

    config: Config
    timeline: Timeline
    own: tuple[Row, Part]
    others: Sequence[tuple[Row, Part]]

    def kinds_given(self, gap: Gap, kinds: Kinds) -> Kinds:
        """`kinds`, with any days that account for this dip set apart as holidays are."""
        own, *others = self._traffic
        days, revised = _days_of(gap, self.timeline.counts.shape[1]), kinds.copy()
        days = range(days.start + _PAST_DAYS, days.stop + _PAST_DAYS)
        if found := explain(days, gap.observed / max(gap.expected, 1), own, others):
            start, stop = (max(day - _PAST_DAYS, 0) for day in (found.days.start, found.days.stop))
            revised[start:stop] = np.maximum(kinds[start:stop], found.kind)
        return revised

    @cached_property
    def _traffic(self) -> list[Traffic]:
        """The part's own comes first."""
        first = self.timeline.first_day - timedelta(days=_PAST_DAYS)
        n_days = _PAST_DAYS + len(self.timeline.counts)
        opens = datetime.combine(first, time())
        quiet = [(naive(stretch.start), naive(stretch.until)) for stretch in self.config.quiet]
        found = []
        for span, part in (self.own, *self.others):
            grid = grid_of(self.config, span, opens - DAY, opens + (n_days + 1) * DAY)
            if grid.is_empty():
                continue
            totals = Timeline.of(grid, part, quiet).totals_from(first, n_days)
            begins = int(np.argmax(~np.isnan(totals)))
            kinds = kinds_from(self.config, first + begins * DAY, n_days - begins)
            totals[begins:][kinds >= Day.BRIDGE] = np.nan
            found.append(Traffic(totals, first.weekday()))
        return found


def _days_of(gap: Gap, width: int) -> range:
    """Those that are mostly within it, or else the one that its middle is in."""
    middle = (gap.start + gap.stop) // 2 // width
    return range(round(gap.start / width), round(gap.stop / width)) or range(middle, middle + 1)
