"""What may be wrong with a geo test's controls."""

from collections.abc import Iterator

import numpy as np

from liftmart.stats.inference import critical_value
from liftmart.stats.panel import PanelEstimate
from liftmart.stats.panel.estimators import ESTIMATORS
from liftmart.stats.panel.placebos import in_time, try_launch

FEW_CONTROLS = 10
HEAVY_WEIGHT = 0.5
POOR_FIT = 0.5  # the share of the response's variance that the controls leave unexplained
_SUSPECTS = 3
_DF = 6  # real errors have heavy tails


def weaknesses(estimate: PanelEstimate, controls: list[str]) -> Iterator[str]:
    """The interval allows for each of these, but better controls would narrow it."""
    panel, weights = estimate.panel, estimate.fit.region_weights
    actual = panel.actual[: panel.start]
    unexplained = (actual - estimate.fit.predicted[: panel.start]).var()
    if unexplained > POOR_FIT * actual.var():
        yield (
            "The fit before the launch is poor: the controls follow less than half of the "
            "response's variation."
        )
    if len(controls) < FEW_CONTROLS:
        yield f"There are only {len(controls)} controls, so the interval rests on few placebos."
    if weights.max() > HEAVY_WEIGHT:
        yield (
            f"{controls[weights.argmax()]} has {weights.max():.0%} of the weight, so anything else "
            "that happened there passes for an effect."
        )


def broken_control(estimate: PanelEstimate, method: str, controls: list[str]) -> str | None:
    """Why no verdict can stand, if a control broke from the others and took the estimate with it."""
    panel, weights, estimator = estimate.panel, estimate.fit.region_weights, ESTIMATORS[method]
    # A placebo costs many fits, so a regression on the median region picks the suspects.
    common = np.median(panel.controls, axis=1)
    terms = np.column_stack([np.ones(len(common)), common - common.mean()])
    slopes = np.linalg.lstsq(terms[: panel.start], panel.controls[: panel.start])[0]
    shifts = (panel.controls - terms @ slopes)[panel.start :].mean(axis=0)
    critical = critical_value(_DF, estimate.alpha / len(controls))
    for i in np.argsort(-np.abs(weights * shifts))[:_SUSPECTS].tolist():
        stand_in = panel.of_controls((i,))
        shift = try_launch(stand_in, estimator).effect
        matters = abs(weights[i] * shift) > estimate.uncertainty.se
        if matters and abs(shift) > critical * in_time(stand_in, estimator).scale:
            return (
                f"{controls[i]} broke from the other controls at the launch, which moves the "
                f"estimate by about {-weights[i] * shift:+.3g}. If the launch reached it, or "
                "something else happened there, leave it out with where or controls."
            )
    return None
