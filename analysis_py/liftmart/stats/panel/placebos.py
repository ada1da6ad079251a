"""Launches that never happened, which show how far a method errs.

Regions differ in size and noise, and some seasons are harder to predict than others. So an error is
taken as the regions' own scale times the period's. Earlier launches on the same regions give the
first. Controls treated at the real launch give the second, each in units of its own scale.
"""

import math
from dataclasses import dataclass

import numpy as np

from liftmart.stats.moments import Array
from liftmart.stats.panel.estimators import Estimator, Panel

MIN_FITTED = 5
MIN_PERIODS = 10
MIN_CONTROLS = 3
MAX_EARLIER = 10
MAX_GROUPS = 20


@dataclass(frozen=True)
class Placebo:
    start: int
    actual: Array  # in each of its periods
    errors: Array  # actual less predicted
    group: tuple[int, ...] = ()  # the controls that stood in for the treated regions, if any did

    @property
    def effect(self) -> float:
        return float(self.errors.mean())


@dataclass(frozen=True)
class Record:
    """How a method did on some regions before the launch."""

    placebos: list[Placebo]

    @property
    def scale(self) -> float:
        return root_mean_square([placebo.effect for placebo in self.placebos])

    @property
    def pointwise_scale(self) -> float:
        return root_mean_square([placebo.errors for placebo in self.placebos])

    def guarded_scale(self, persistence: float) -> float:
        """A few averages can be small by luck, and planning seeks out such luck.

        Single periods are many, and `persistence` is the share of their error that usually survives
        averaging. A scale under what they suggest is raised halfway to it.
        """
        return max(self.scale, math.sqrt(self.scale * self.pointwise_scale * persistence))

    @property
    def is_flawless(self) -> bool:
        """Then nothing shows how far the regions stray by chance."""
        return self.scale <= 1e-9 * root_mean_square([p.actual for p in self.placebos])


def root_mean_square(values: Array | list[float] | list[Array]) -> float:
    return math.sqrt(np.mean(np.square(values)))


def try_launch(panel: Panel, estimator: Estimator, group: tuple[int, ...] = ()) -> Placebo:
    actual = panel.actual[panel.start :]
    return Placebo(panel.start, actual, actual - estimator(panel).predicted[panel.start :], group)


def in_time(panel: Panel, estimator: Estimator) -> Record:
    """Spread over the last two thirds of the past, each fitted only on what precedes it.

    They last as long as the real launch, unless three of those don't fit.
    """
    first = max(panel.start // 3, MIN_FITTED)
    length = min(panel.n_after, (panel.start - first) // 3)
    starts = np.unique(np.linspace(first, panel.start - length, MAX_EARLIER).round().astype(int))
    return Record([try_launch(panel.launched(s, s + length), estimator) for s in starts.tolist()])


def in_space(panel: Panel, estimator: Estimator, seed: int) -> list[tuple[Placebo, Record]]:
    """The real launch on groups of controls, each with its own record."""
    found = []
    for group in _groups(panel.controls.shape[1], panel.treated.shape[1], seed):
        stand_in = panel.of_controls(group)
        if not (record := in_time(stand_in, estimator)).is_flawless:
            found.append((try_launch(stand_in, estimator, group), record))
    return found


def _groups(controls: int, treated: int, seed: int) -> list[tuple[int, ...]]:
    """As large as the treated group, or a third of the controls. Each control serves about as often."""
    size, rng = min(treated, controls // 3), np.random.default_rng(seed)
    shuffles = (rng.permutation(controls)[: controls - controls % size] for _ in range(MAX_GROUPS))
    groups = (tuple(sorted(g)) for order in shuffles for g in order.reshape(-1, size).tolist())
    return list(dict.fromkeys(groups))[:MAX_GROUPS]
