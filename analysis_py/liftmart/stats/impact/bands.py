"""The prediction and the effect period by period, in bands that are widened as the average's is."""

import numpy as np
from scipy import special

from liftmart.stats.impact.analysis import Estimate
from liftmart.stats.impact.bsts import Posterior
from liftmart.stats.impact.model import Series
from liftmart.stats.moments import Array

COLUMNS = (
    *(
        "predicted",
        "predicted_low",
        "predicted_high",
        "model_predicted_low",
        "model_predicted_high",
    ),
    *(
        "effect",
        "effect_low",
        "effect_high",
        "cumulative_effect",
        "cumulative_low",
        "cumulative_high",
    ),
)


def bands(
    series: Series, posterior: Posterior, estimate: Estimate, alpha: float
) -> dict[str, Array]:
    """An array over all the periods for each column. NaN stands for undefined."""
    tails, start, trial = [alpha / 2, 1 - alpha / 2], series.start, estimate.trial
    fit_sd = np.sqrt(posterior.fitted.var(axis=0) + posterior.scatter)
    forecast = posterior.paths.mean(axis=0)
    predicted = np.concatenate([posterior.fitted.mean(axis=0), forecast])
    predicted[np.isnan(series.controls).any(axis=1)] = np.nan
    reach = np.hstack(
        [
            np.outer(special.ndtri(tails), fit_sd),
            np.quantile(posterior.paths, tails, axis=0) - forecast,
        ]
    )
    widened = reach.copy()
    if trial.calibration:
        widened[:, start:] *= max(trial.calibration.pointwise_scale, 1)
    # A period's band holds the error that all the periods share.
    limits = np.array([[estimate.published.high], [estimate.published.low]])
    shared = estimate.forecast.effect - limits
    widened[:, start:] = np.where(abs(shared) > abs(widened[:, start:]), shared, widened[:, start:])

    is_known = ~np.isnan(series.after)
    totals = (series.after - posterior.paths)[:, is_known].cumsum(axis=1)
    total = totals.mean(axis=0)
    total_reach = np.quantile(totals, tails, axis=0) - total
    # Stretched so that it ends on the published interval.
    total_reach *= -shared[::-1] * len(total) / total_reach[:, -1:]
    cumulative = np.full((3, len(predicted)), np.nan)
    cumulative[:, start + np.flatnonzero(is_known)] = [total, *(total + total_reach)]

    low, high = predicted + widened
    effects = series.response - np.array([predicted, high, low])
    return dict(
        zip(
            COLUMNS,
            [predicted, low, high, *(predicted + reach), *effects, *cumulative],
            strict=True,
        )
    )
