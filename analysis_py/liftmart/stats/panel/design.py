"""Which regions to treat, and the smallest effect that a launch in them could find.

The set whose placebos erred least owes much of that to luck, and its interval, which comes from the
same placebos, would be too narrow. So sets are ranked by something else: how little their gap to the
controls changes from one period to the next. Rehearsed launches then measure them, and choose nothing.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from liftmart.stats.impact.model import varies
from liftmart.stats.inference import critical_value
from liftmart.stats.moments import Array
from liftmart.stats.panel.analysis import PanelEstimate, estimate_panel, misfit
from liftmart.stats.panel.estimators import ESTIMATORS, Panel
from liftmart.stats.panel.placebos import MIN_PERIODS

MAX_TRIED = 200  # sets of regions
REHEARSALS = 6
# In a shorter past, regions that are steady by luck have lucky placebos too.
MIN_PAST = 20

Group = tuple[int, ...]


@dataclass(frozen=True)
class Sensitivity:
    """What rehearsed launches of one length showed. The effect is infinite if none could be found."""

    effect: float  # on the regions' mean, in each period
    lift: float  # NaN where the values are not all amounts, from 0 up
    n_rehearsals: int
    n_false_verdicts: int


def periods_to_plan(length: int) -> int:
    """A launch's length to fit on, and two to rehearse on."""
    return max(max(length, MIN_PERIODS) + 2 * length, MIN_PAST)


@dataclass(frozen=True)
class Planner:
    past: Array  # a row for each period, and a column for each region
    lengths: Sequence[int]
    method: str = "sdid"
    alpha: float = 0.05
    power: float = 0.8
    seed: int = 0

    def rank(self, size: int, required: Group, optional: Group) -> list[Group]:
        """Sets of that size that the method can fit, with the steadiest first."""
        groups = (required + g for g in _candidates(optional, size - len(required), self.seed))
        roughness = {group: self._roughness(group) for group in groups}
        usable = (group for group in roughness if math.isfinite(roughness[group]))
        return sorted(usable, key=roughness.__getitem__)

    def rehearse(self, group: Group, length: int) -> Sensitivity:
        """Analyses launches that had no effect, exactly as the real one will be analysed."""
        periods = len(self.past)
        first = max(periods - max(periods // 3, 2 * length), MIN_PERIODS)
        starts = np.unique(np.linspace(first, periods - length, REHEARSALS).round())
        launches = (self._panel(group, start, start + length) for start in map(int, starts))
        found = [estimate_panel(panel, self.method, self.alpha, self.seed) for panel in launches]
        judged = [estimate for estimate in found if not (estimate.obstacle or estimate.doubt)]
        n_false = sum(bool(estimate.interval.p_value < self.alpha) for estimate in judged)
        if len(judged) < len(found):
            return Sensitivity(math.inf, math.inf, len(found), n_false)
        levels = np.array([estimate.forecast.actual.mean() for estimate in found])
        if not (self._is_relative and levels.all()):
            effect = self._detectable(found, np.ones(len(found)))
            return Sensitivity(effect, math.nan, len(found), n_false)
        lift = self._detectable(found, levels)
        return Sensitivity(lift * float(levels.mean()), lift, len(found), n_false)

    @property
    def _is_relative(self) -> bool:
        return bool(self.past.min() >= 0)

    def _panel(self, group: Group, start: int, end: int) -> Panel:
        values = self.past[:end]
        return Panel(values[:, group], np.delete(values, group, axis=1), start)

    def _roughness(self, group: Group) -> float:
        """By sdid for either method, since its penalty keeps it from fitting the noise."""
        panel = self._panel(group, len(self.past) - max(self.lengths), len(self.past))
        fits = {name: ESTIMATORS[name](panel) for name in {"sdid", self.method}}
        if not varies(panel.actual) or misfit(panel, fits[self.method]):
            return math.inf
        level = float(panel.actual.mean()) if self._is_relative else 1
        return float(np.diff(panel.actual - fits["sdid"].predicted).std()) / level

    def _detectable(self, found: list[PanelEstimate], units: Array) -> float:
        """The effect, in those units, whose chance of a verdict averages `power` over the launches."""
        se, df = np.array([(e.uncertainty.se, e.uncertainty.df) for e in found]).T
        scores = np.array([estimate.effect for estimate in found]) / se
        spread, se = max(float(scores.std()), 1), se / units
        # Regions that drift from their controls hide an effect that goes the other way.
        hurdle = critical_value(df, self.alpha) + abs(scores.mean())

        def shortfall(effect: float) -> float:
            return float(special.stdtr(df, (effect / se - hurdle) / spread).mean() - self.power)

        enough = (hurdle + spread * special.stdtrit(df, self.power)) * se
        return float(optimize.brentq(shortfall, 0, 2 * enough.max(), xtol=1e-9 * enough.min()))


def _candidates(pool: Group, size: int, seed: int) -> list[Group]:
    """Every set if they are few, and otherwise a random sample of them."""
    if size == 1 or math.comb(len(pool), size) <= MAX_TRIED:
        return list(itertools.combinations(pool, size))
    rng = np.random.default_rng(seed)
    drawn = (tuple(sorted(rng.permutation(pool)[:size].tolist())) for _ in range(MAX_TRIED))
    return list(dict.fromkeys(drawn))
