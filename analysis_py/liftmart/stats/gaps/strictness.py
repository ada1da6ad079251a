"""How much evidence a search asks for, given how many searches share one log's false stops."""

from dataclasses import dataclass

import numpy as np

from liftmart.stats.gaps.pattern import Mask

# All the parts of a log together take this multiple of the whole log's chances.
_CHANCE_FOR_PARTS = 0.3


@dataclass(frozen=True)
class Strictness:
    n_parts: int

    @property
    def is_part(self) -> bool:
        return self.n_parts > 0

    def chance(self, for_whole_log: float) -> float:
        return for_whole_log * (_CHANCE_FOR_PARTS / self.n_parts if self.is_part else 1)

    @property
    def fullest_share(self) -> float:
        """Of the expected. A part must be all but silent, as a promotion alone moves it tenfold."""
        return 0.02 if self.is_part else 1

    def may_be_outages(self, is_empty: Mask) -> bool:
        """A few more empty days may be faults too. Many are a habit, which parts often have."""
        most_stretches, most_share = (2, 0.15) if self.is_part else (4, 0.5)
        n_stretches = (np.diff(is_empty, prepend=0) > 0).sum()
        return bool(n_stretches <= most_stretches and is_empty.sum() <= most_share * len(is_empty))

    @property
    def most_burstiness(self) -> float:
        """Where a log's hours cannot tell. A part may be nothing but a few storms a day."""
        return float("inf") if self.is_part else 50
