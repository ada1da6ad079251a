"""Each method from start to end: its fit, its placebos, and the interval that they allow."""

import math
from dataclasses import dataclass, field

import numpy as np

from liftmart.stats.impact.effects import Interval, lift
from liftmart.stats.impact.forecast import Forecast
from liftmart.stats.inference import critical_value, p_value
from liftmart.stats.moments import Array
from liftmart.stats.panel.estimators import ESTIMATORS, Panel, Synthetic
from liftmart.stats.panel.placebos import (
    MIN_CONTROLS,
    MIN_PERIODS,
    Placebo,
    Record,
    in_space,
    in_time,
    root_mean_square,
)

METHODS = tuple(ESTIMATORS)
# Real errors have heavy tails, which no number of calm placebos rules out.
MAX_DF = 10
# What it is worth, in controls, that the interval is never narrower than the earlier launches allow.
EXTRA_DF = 2


@dataclass(frozen=True)
class Uncertainty:
    """The effect's error is `se` times a t with `df`. None of it depends on the launch's effect."""

    se: float
    df: float
    pointwise_se: Array  # in every period
    cumulative_se: Array  # of the running total, from the launch on
    # Each placebo with the standard error that its regions' earlier launches suggest.
    placebos: list[tuple[Placebo, float]] = field(default_factory=list)


@dataclass(frozen=True)
class PanelEstimate:
    """The effect on the treated regions' mean, averaged over the treated periods.

    With an `obstacle`, no interval is honest, and all that needs one is NaN.
    With a `doubt`, the method does not suit these regions, and should give no verdict.
    """

    panel: Panel
    fit: Synthetic
    uncertainty: Uncertainty
    alpha: float
    obstacle: str | None = None
    doubt: str | None = None

    @property
    def forecast(self) -> Forecast:
        start, spread = self.panel.start, self.uncertainty
        return Forecast(
            self.panel.actual[start:],
            self.fit.predicted[start:],
            spread.pointwise_se[start:],
            spread.cumulative_se / np.arange(1, self.panel.n_after + 1),
            self.fit.region_weights,
        )

    @property
    def effect(self) -> float:
        return self.forecast.effect

    @property
    def interval(self) -> Interval:
        effect, se = self.effect, self.uncertainty.se
        reach = self._critical * se
        return Interval(effect - reach, effect + reach, p_value(effect / se, self.uncertainty.df))

    @property
    def lift(self) -> tuple[float, float, float]:
        """The effect over the absolute prediction, and its limits. NaN stands for undefined."""
        if self.obstacle:
            predicted = abs(float(self.forecast.predicted.mean()))
            return self.effect / predicted if predicted else math.nan, math.nan, math.nan
        return lift(self.forecast, self.interval)

    @property
    def fit_error(self) -> float:
        """The root mean square gap between the treated and the prediction, before the launch."""
        return root_mean_square((self.panel.actual - self.fit.predicted)[: self.panel.start])

    @property
    def bands(self) -> dict[str, Array]:
        """An array over all the periods for each name. The running total is NaN before the launch."""
        predicted, start = self.fit.predicted, self.panel.start
        effect = self.panel.actual - predicted
        reach = self._critical * self.uncertainty.pointwise_se
        before = np.full(start, np.nan)
        total = np.concatenate([before, effect[start:].cumsum()])
        total_reach = self._critical * np.concatenate([before, self.uncertainty.cumulative_se])
        return {
            "predicted": predicted,
            "predicted_low": predicted - reach,
            "predicted_high": predicted + reach,
            "effect": effect,
            "effect_low": effect - reach,
            "effect_high": effect + reach,
            "cumulative_effect": total,
            "cumulative_low": total - total_reach,
            "cumulative_high": total + total_reach,
        }

    @property
    def _critical(self) -> float:
        return float(critical_value(self.uncertainty.df, self.alpha))


def analyse_panel(
    treated: Array, controls: Array, start: int, alpha: float = 0.05, seed: int = 0
) -> dict[str, PanelEstimate]:
    """An estimate by each of `METHODS`.

    `treated` and `controls` have a row for each period, a column for each region, and no NaN.
    `start` is the first treated row. There must be a control, three rows before `start` and one from it.
    """
    panel = Panel(np.asarray(treated, float), np.asarray(controls, float), start)
    return {method: estimate_panel(panel, method, alpha, seed) for method in METHODS}


def panel_obstacle(controls: int, periods: int) -> str | None:
    """Why that many controls, and periods before the launch, allow no interval."""
    if controls < MIN_CONTROLS:
        return f"Placebos need {MIN_CONTROLS} controls, and the study has {controls}."
    if periods < MIN_PERIODS:
        return (
            f"The pre-period is too short: a fit and its placebos need {MIN_PERIODS} usable "
            f"periods, and the study has {periods}."
        )
    return None


def estimate_panel(panel: Panel, method: str, alpha: float = 0.05, seed: int = 0) -> PanelEstimate:
    estimator = ESTIMATORS[method]
    fit = estimator(panel)
    if not (obstacle := panel_obstacle(panel.controls.shape[1], panel.start)):
        record, others = in_time(panel, estimator), in_space(panel, estimator, seed)
        if not record.is_flawless and len(others) >= MIN_CONTROLS:
            uncertainty = _uncertainty(panel, fit, record, others)
            return PanelEstimate(panel, fit, uncertainty, alpha, doubt=misfit(panel, fit))
        obstacle = (
            "The regions are constant or copies of one another before the launch, so nothing "
            "shows how far they stray by chance."
        )
    unknown = np.full(len(fit.predicted), np.nan)
    uncertainty = Uncertainty(math.nan, MAX_DF, unknown, unknown[panel.start :])
    return PanelEstimate(panel, fit, uncertainty, alpha, obstacle)


def _uncertainty(
    panel: Panel, fit: Synthetic, record: Record, others: list[tuple[Placebo, Record]]
) -> Uncertainty:
    persistence = float(np.median([own.scale / own.pointwise_scale for _, own in others]))
    scale = record.guarded_scale(persistence)
    judged = [(placebo, own.guarded_scale(persistence)) for placebo, own in others]
    scores = np.array([placebo.errors / own for placebo, own in judged])
    # Calm among the controls does not rule out a local shock in a treated region.
    hardness = max(root_mean_square(scores.mean(axis=1)), 1)
    se = math.hypot(scale * hardness, _unmatched_move(panel, fit))

    by_period = np.array([placebo.errors / own.pointwise_scale for placebo, own in others])
    hardness_by_period = np.sqrt(np.mean(by_period**2, axis=0)).clip(1)
    after = np.maximum(record.pointwise_scale * hardness_by_period, se)
    pointwise = np.concatenate([np.full(panel.start, record.pointwise_scale), after])

    # The running total's band grows as the placebos' totals do, and ends on the average's interval.
    growth = np.maximum.accumulate(np.sqrt(np.mean(scores.cumsum(axis=1) ** 2, axis=0)))
    shape = growth / growth[-1] if growth[-1] else np.arange(1, len(growth) + 1) / len(growth)
    placebos = [(placebo, scale) for placebo in record.placebos] + judged
    df = min(len(others) + EXTRA_DF, panel.controls.shape[1] + EXTRA_DF, MAX_DF)
    return Uncertainty(se, df, pointwise, shape * se * panel.n_after, placebos)


def _unmatched_move(panel: Panel, fit: Synthetic) -> float:
    """The error if the treated regions follow their controls' move as steeply as they did before.

    A market twice the size of its controls gains twice as much in a boom. Placebos miss that: the
    past may have had no such boom, and most controls have peers of their own size.
    """
    before, after = fit.predicted[: panel.start], fit.predicted[panel.start :]
    swings = before - before.mean()
    if not swings.any():
        return 0
    excess = (panel.actual[: panel.start] - before) @ swings / (swings @ swings)
    baseline = fit.period_weights @ before if fit.period_weights.any() else before.mean()
    return float(excess * (after.mean() - baseline))


def misfit(panel: Panel, fit: Synthetic) -> str | None:
    """Only the synthetic control must match the level, which no weights do outside the controls' range."""
    gaps = (panel.actual - fit.predicted)[: panel.start]
    # A gap that hides in the noise of single hours can still swamp the average of a week.
    length = min(panel.n_after, max(panel.start // 4, 1))
    averages = np.convolve(gaps, np.full(length, 1 / length), "valid")
    if fit.period_weights.any() or abs(gaps.mean()) <= min(gaps.std(), 3 * averages.std()):
        return None
    side = "above" if gaps.mean() > 0 else "below"
    return (
        f"No weighted mean of the controls matches the response, which ran {abs(gaps.mean()):.3g} "
        f"{side} the best one before the launch. Use sdid, which allows for a gap in level."
    )
