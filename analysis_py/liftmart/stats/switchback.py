"""A switchback's effect, by least squares on its periods with terms for the place and the hour.

Errors are clustered by stretches of time that hold every place. That allows for demand that
drifts, and for places that switch together. Their scale and degrees of freedom are those of
Bell and McCaffrey (2002), worked out for the regression at hand.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from liftmart.stats.comparison import Comparison
from liftmart.stats.moments import Array
from liftmart.stats.projection import Codes, Projection, codes, group_means, indicators
from liftmart.stats.schedules import Schedule

BLOCK = 4  # periods. Stretches hold whole blocks, since `assign` balances each
MAX_STRETCHES = 60
MIN_STRETCHES = 12
_MAX_DATES = 400  # each is a column
_MIN_SHARE_LEFT = 0.25  # with less, a model could look best by luck
_ROWS_AT_ONCE = 100_000
NO_TERMS = "nothing"


@dataclass(frozen=True)
class Periods:
    """An entry for each period of each place."""

    place: Codes
    number: Codes  # how many periods after the experiment's first it began
    hour: Codes  # since some Monday began, on the project's clock
    arm: Codes
    arm_before: Codes  # in the place's period just before, or -1
    terms: Array  # the outcome less centre × denominator, and then any denominator
    covariates: Array

    @cached_property
    def spread(self) -> Array:
        """The standard deviation of each period's place. What places share is taken to be in proportion to it."""
        outcome = self.terms[:, 0]
        return np.sqrt(group_means(self.place, (outcome - group_means(self.place, outcome)) ** 2))

    @cached_property
    def time(self) -> Codes:
        return codes(self.number)

    def shared(self, values: Array) -> Array:
        """The part that all places have in common at each time."""
        size = np.maximum(group_means(self.time, self.spread**2), 1e-300)
        return self.spread * group_means(self.time, self.spread * values) / size

    def scheduled(self, schedule: Schedule) -> Self:
        """With the arms that this schedule gives."""
        before = np.where(self.number > 0, schedule[self.place, self.number - 1], -1)
        return replace(self, arm=schedule[self.place, self.number], arm_before=before)

    def only(self, kept: Any) -> Self:
        return replace(self, **{own.name: getattr(self, own.name)[kept] for own in fields(self)})


@dataclass(frozen=True)
class Fit:
    comparison: Comparison
    adjusted_for: str
    has_covariates: bool = False


def compare(
    periods: Periods, baseline: int, arm: int, centre: float = 0, adjust: bool = True
) -> Fit:
    """The arms' values as if each had run in all these periods."""
    own = periods.only(np.isin(periods.arm, [baseline, arm]))
    return _fit(own, (own.arm == arm).astype(float), np.empty((len(own.arm), 0)), centre, adjust)


def carry_over(periods: Periods, baseline: int, arm: int, centre: float = 0) -> Comparison:
    """The same for the arm of the period before, with a period's own arm held fixed."""
    own = periods.only(np.isin(periods.arm_before, [baseline, arm]))
    arms = np.equal.outer(own.arm, np.unique(own.arm)[1:]).astype(float)
    return _fit(own, (own.arm_before == arm).astype(float), arms, centre, adjust=True).comparison


def stretches(number: Codes) -> Codes:
    """Each period's cluster."""
    n_times = len(np.unique(number))
    lengths = BLOCK * math.ceil(n_times / BLOCK / MAX_STRETCHES), BLOCK // 2
    return codes(number // next((own for own in lengths if n_times >= own * MIN_STRETCHES), 1))


@dataclass(frozen=True)
class _Model:
    name: str
    groups: Codes
    columns: sparse.csr_array
    has_covariates: bool = False


def _fit(periods: Periods, treated: Array, held: Array, centre: float, adjust: bool) -> Fit:
    n, n_terms = periods.terms.shape
    plain = _Model(NO_TERMS, np.zeros(n, np.int64), sparse.csr_array(held))
    models = _models(periods, held) if adjust else [plain]
    trials = [_Trial(model, treated, periods) for model in models] if n else []
    least = min((trial.variance for trial in trials), default=math.inf)
    if not math.isfinite(least):
        return Fit(Comparison(np.full(2, np.nan), np.full((2, 2), np.nan), 0), NO_TERMS)
    # Of models that come to the same, rounding must not choose.
    best = next(trial for trial in trials if trial.variance <= least * (1 + 1e-6))
    share = float(treated.mean())
    if adjust and n - best.projection.rank > 10 * n_terms:
        # An effect is mostly larger where and when there is more to affect. Left in the residuals,
        # that would pass for noise. About its mean, the term keeps the effect an average (Lin, 2013).
        level = periods.terms - best.residuals - np.outer(treated, best.effects)
        products = (treated - share)[:, None] * (level - level.mean(axis=0))
        products *= level.std(axis=0) > 1e-9 * np.abs(periods.terms).max(axis=0)
        columns = sparse.hstack([best.model.columns, sparse.csr_array(products)], format="csr")
        fuller = _Trial(replace(best.model, columns=columns), treated, periods)
        best = fuller if math.isfinite(fuller.variance) else best
    covariance, df = best.errors()
    sides = np.array([-share, 1 - share])
    means = periods.terms.mean(axis=0) + np.outer(sides, best.effects)  # by arm and term
    if n_terms == 1:
        values, gradients = means[:, 0], sides[:, None]
    else:
        # With few events, the fit may leave an arm no denominator, or one that is only rounding.
        overall = periods.terms[:, 1].mean()
        sizes = np.where(means[:, 1] * overall > 1e-6 * overall**2, means[:, 1], np.nan)
        values = means[:, 0] / sizes
        gradients = np.column_stack([np.ones(2), -values]) * (sides / sizes)[:, None]
    comparison = Comparison(values + centre, gradients @ covariance @ gradients.T, df)
    return Fit(comparison, best.model.name, best.model.has_covariates)


class _Trial:
    """One model, fitted. `variance` is a cautious guess at the effect's, by which to choose among models."""

    def __init__(self, model: _Model, treated: Array, periods: Periods) -> None:
        terms, self._periods, self._draws = periods.terms, periods, treated - treated.mean()
        self.model, self.projection = model, Projection(model.groups, model.columns)
        scaled = periods.spread * (treated - group_means(periods.place, treated))
        left = self.projection.residual(np.column_stack([treated, terms, scaled]))
        self._treated, self._weight = left[:, 0], float(left[:, 0] @ left[:, 0])
        n, df = len(treated), len(treated) - self.projection.rank - 1
        # Terms that would take up an effect in proportion to size, as dates do where places switch together.
        hides_effect = left[:, -1] @ left[:, -1] < _MIN_SHARE_LEFT * (scaled @ scaled)
        if df < _MIN_SHARE_LEFT * n or hides_effect or self._weight < 1e-6 * n:
            self.variance = math.inf
            return
        self.effects = self._treated @ left[:, 1:-1] / self._weight
        self.residuals = left[:, 1:-1] - np.outer(self._treated, self.effects)
        self.residuals *= np.abs(self.residuals) > 1e-10 * np.abs(terms).max(axis=0)
        self.variance = self._guessed_variance()

    def _guessed_variance(self) -> float:
        """What all places share at one time counts apart from the rest, since it is seen far less often."""
        periods, projection = self._periods, self.projection
        n, n_times = len(periods.time), int(periods.time.max()) + 1
        left = self._treated, self.residuals[:, 0]
        shared = [periods.shared(column) for column in left]
        apart = [column - common for column, common in zip(left, shared, strict=True)]
        kept, total = 1 - (projection.rank - projection.n_slopes) / n, 0.0
        for (treated, residuals), size, n_slopes in (
            (shared, n_times, projection.n_slopes + 1),
            (apart, max(n - n_times, 1), 0),
        ):
            df = max(kept * size - n_slopes, 0.5)
            luck = 4 * math.sqrt(max(2 / df - 2 / size, 0))
            total += float(treated @ treated) * float(residuals @ residuals) / df * (1 + luck)
        return total / self._weight**2

    def errors(self) -> tuple[Array, float]:
        """The covariance of the terms' effects, and its degrees of freedom."""
        # Scores take the draws as they fell. Less their fitted part they would have the same total, but a
        # term for the date would tie its stretches together, and drifting demand would then be missed.
        by_cluster = indicators(stretches(self._periods.number), self._draws)
        scores, own = by_cluster.T @ self.residuals, by_cluster.T @ self._treated
        # The fit shrinks the scores. This is what it would leave of them, under a rough model of the errors.
        columns, slopes = self.projection.parts(by_cluster)
        columns = sparse.hstack([by_cluster, columns, self._treated[:, None]], format="csr")
        slopes = np.vstack([np.eye(len(own)), -slopes, -own / self._weight])
        shocks = _rough_shocks(self._periods, self.residuals[:, 0], self.projection.n_slopes).T
        loadings = shocks @ columns
        expected = np.zeros((len(own), len(own)))
        for first in range(0, loadings.shape[0], _ROWS_AT_ONCE):
            left = loadings[first : first + _ROWS_AT_ONCE] @ slopes
            expected += left.T @ left
        total, unshrunk = float(np.trace(expected)), float(((shocks @ self._treated) ** 2).sum())
        if total <= 1e-9 * unshrunk:
            return np.full((scores.shape[1],) * 2, np.nan), 0
        covariance = scores.T @ scores * (unshrunk / total) / self._weight**2
        return covariance, total**2 / float((expected**2).sum())


def _rough_shocks(periods: Periods, residuals: Array, n_slopes: int) -> sparse.csr_array:
    """How far each error moves with a shock of its own, and with one that all places share at that time.

    Its variance is its place's, times its hour's of the day. Periods of days take the weekday's.
    """
    squares = residuals**2 + (1e-6 * (residuals**2).mean() or 1)
    hours = periods.hour % 24 if np.ptp(periods.hour % 24) else periods.hour % 168
    by_place = group_means(periods.place, squares)
    spread = np.sqrt(by_place * group_means(hours, squares / by_place))
    # The intraclass correlation, by analysis of variance. Slopes are fitted at the expense of the times.
    time, standard = periods.time, residuals / spread
    n, n_times, common = len(time), time.max() + 1, group_means(time, standard)
    between = common @ common / max(n_times - n_slopes, 1)
    within = ((standard - common) ** 2).sum() / max(n - n_times, 1)
    shared = max(between - within, 0) / (between + (n / n_times - 1) * within or 1)
    own = sparse.diags_array(spread * math.sqrt(max(1 - shared, 0)))
    return sparse.hstack([own, indicators(time, spread * math.sqrt(shared))], format="csr")


def _models(periods: Periods, held: Array) -> Iterator[_Model]:
    """From the plainest to the fullest."""
    place = codes(periods.place)
    hour, day = periods.hour, periods.hour // 24
    of_day, of_week, weekday, date = (
        indicators(codes(values), periods.spread)
        for values in (hour % 24, hour % 168, day % 7, day)
    )
    by_day, by_week = (codes(place * 168 + hour % cycle) for cycle in (24, 168))
    choices = [
        ("the place", place, []),
        ("the place, the hour of the day and the weekday", place, [of_day, weekday]),
        ("the place and the hour of the week", place, [of_week]),
        ("each place's hours of the day, and the weekday", by_day, [weekday]),
        ("each place's hours of the day, and the hour of the week", by_day, [of_week]),
        ("each place's hours of the week", by_week, []),
    ]
    if date.shape[1] <= _MAX_DATES:
        choices += [
            ("each place's hours of the day, and the date", by_day, [date]),
            ("each place's hours of the week, and the date", by_week, [date]),
        ]
    for name, groups, cycles in choices:
        columns = sparse.hstack([sparse.csr_array(held), *cycles], format="csr")
        yield _Model(name, groups, columns)
        if periods.covariates.size:
            columns = sparse.hstack([columns, sparse.csr_array(periods.covariates)], format="csr")
            yield _Model(f"{name}, with its covariates", groups, columns, has_covariates=True)
