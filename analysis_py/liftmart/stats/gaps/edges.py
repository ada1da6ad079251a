"""Where a gap begins and ends."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from liftmart.stats.moments import Array

# A gap's edges are drawn where the count returns to this share of the expected.
RECOVERED_SHARE = 0.8


@dataclass(frozen=True)
class Gap:
    """Periods `start` up to `stop`, counted from the first period of the first day."""

    start: int
    stop: int
    observed: float
    expected: float


def trimmed(
    counts: Array, expected: Array, start: int, stop: int, share: float = RECOVERED_SHARE
) -> Iterator[Gap]:
    """The run of periods, within a day of start to stop, that falls furthest short."""
    reach, counts = counts.shape[1], counts.ravel()
    first, last = max(start - reach, 0), min(stop + reach, len(counts))
    shortfall = np.nan_to_num(share * expected[first:last] - counts[first:last])
    # The small cost per period keeps idle hours off the ends.
    running = np.concatenate([[0], np.cumsum(shortfall - 1e-3)])
    may_open = np.where(np.arange(len(running)) < stop - first, running, np.inf)
    gains = (running - np.minimum.accumulate(may_open))[start - first + 1 :]
    if gains.max() > 0:
        end = start - first + 1 + int(gains.argmax())
        run = slice(first + int(may_open[:end].argmin()), first + end)
        is_known = ~np.isnan(counts[run])
        yield Gap(run.start, run.stop, np.nansum(counts[run]), np.nansum(expected[run] * is_known))
