"""What the treated regions' mean would have been, as a weighted mean of the controls.

Both methods are as in Arkhangelsky, Athey, Hirshberg, Imbens and Wager (2021), "Synthetic Difference
in Differences". They assume that what moves the treated regions also moves some of the controls, and
that the launch reached no control.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from liftmart.stats.moments import Array
from liftmart.stats.panel.simplex import evenest_weights, ridge_weights

# In a longer past, neighbouring periods share a weight.
MAX_PERIOD_WEIGHTS = 400


@dataclass(frozen=True)
class Panel:
    """A row for each period and a column for each region, with no value missing."""

    treated: Array
    controls: Array
    start: int  # the first treated period

    @property
    def actual(self) -> Array:
        return np.asarray(self.treated.mean(axis=1))

    @property
    def n_after(self) -> int:
        return len(self.treated) - self.start

    def launched(self, start: int, end: int) -> "Panel":
        return Panel(self.treated[:end], self.controls[:end], start)

    def of_controls(self, group: tuple[int, ...]) -> "Panel":
        """Those controls as the treated regions, with the others as their controls."""
        others = np.delete(self.controls, group, axis=1)
        return Panel(self.controls[:, group], others, self.start)


@dataclass(frozen=True)
class Synthetic:
    predicted: Array  # in every period
    region_weights: Array
    period_weights: Array  # before the launch; all 0 where the method compares no periods


Estimator = Callable[[Panel], Synthetic]


def sdid(panel: Panel) -> Synthetic:
    """Algorithm 1: controls that run parallel to the treated, and periods like the treated ones."""
    before, actual = panel.controls[: panel.start], panel.actual[: panel.start]
    gaps = before - actual[:, None]
    zeta_squared = np.sqrt(panel.treated.shape[1] * panel.n_after) * _noise_variance(before)
    regions = ridge_weights(gaps - gaps.mean(axis=0), zeta_squared * panel.start)
    periods = _period_weights(before, panel.controls[panel.start :].mean(axis=0))
    level = periods @ (actual - before @ regions)
    return Synthetic(panel.controls @ regions + level, regions, periods)


def synthetic_control(panel: Panel) -> Synthetic:
    """Controls that match the treated in level too (Abadie, Diamond and Hainmueller, 2010)."""
    gaps = panel.controls[: panel.start] - panel.actual[: panel.start, None]
    regions = ridge_weights(gaps, 0)
    return Synthetic(panel.controls @ regions, regions, np.zeros(panel.start))


ESTIMATORS: dict[str, Estimator] = {"sdid": sdid, "synthetic_control": synthetic_control}


def _noise_variance(before: Array) -> float:
    return float((before[1:] - before[:-1]).var(ddof=1))


def _period_weights(before: Array, after: Array) -> Array:
    gaps = before - after
    gaps -= gaps.mean(axis=1, keepdims=True)
    if len(gaps) <= MAX_PERIOD_WEIGHTS:
        return evenest_weights(gaps.T)
    edges = np.linspace(0, len(gaps), MAX_PERIOD_WEIGHTS + 1).round().astype(int)
    lengths = np.diff(edges)
    blocks = np.add.reduceat(gaps, edges[:-1]) / lengths[:, None]
    return np.repeat(evenest_weights(blocks.T) / lengths, lengths)
