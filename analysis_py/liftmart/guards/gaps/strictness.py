"""How much evidence a search asks for, given how many searches share one log's false stops."""

from dataclasses import dataclass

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

    @property
    def other_empty_days(self) -> int:
        """So many may be further outages. More are a habit, which a part is quicker to have."""
        return 1 if self.is_part else 4

    @property
    def most_burstiness(self) -> float:
        """Where a log's hours cannot tell. A part may be nothing but a few storms a day."""
        return float("inf") if self.is_part else 50
