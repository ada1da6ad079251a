"""How far a count may fall by chance, judged from the log's own scatter."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from liftmart.stats.gaps.pattern import Mask
from liftmart.stats.moments import Array

# Scatter is read at the upper quartile of the errors, so that outages do not widen it.
_UPPER_QUARTILE_OF_CHI_SQUARE = 1.323


@dataclass(frozen=True)
class Noise:
    """Two accounts of the same scatter. A gap must be beyond both.

    Events may come in bursts (variance φμ), or the rate may wander (variance μ + μ²/k).
    """

    burstiness: float
    steadiness: float
    sample_size: float

    @classmethod
    def measure(cls, observed: Array, expected: Array, sample_size: float) -> Self:
        squares = (observed - expected) ** 2 / _UPPER_QUARTILE_OF_CHI_SQUARE
        burstiness = np.quantile(squares / expected, 0.75)
        wander = np.quantile((squares - expected) / expected**2, 0.75)
        return cls(max(burstiness, 1), 1 / max(wander, 1e-4), sample_size)

    def is_beyond(
        self, observed: Array | float, expected: Array | float, chance: float, spells: int = 1
    ) -> Mask:
        """Whether the shortfall is rarer than `chance`, over so many independent spells."""
        k = self.steadiness * spells
        fit = special.xlogy(observed, observed / expected)
        in_bursts = (fit - observed + expected) / self.burstiness
        wandering = fit - (observed + k) * np.log((observed + k) / (expected + k))
        # The scatter is itself estimated, and from a quantile, which wastes half the sample.
        bar = special.stdtrit(max(self.sample_size / 2, 3), chance)
        return np.asarray(2 * np.minimum(in_bursts, wandering) > bar**2)
