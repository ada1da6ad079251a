"""The four kinds of unit under a 0/1 outcome, where 1 is the outcome that is wanted."""

from dataclasses import dataclass

import numpy as np

from liftmart.stats.moments import Array
from liftmart.stats.observational.averages import Estimate
from liftmart.stats.observational.sample import Indices, Sample

GROUPS = "persuadable", "sure_thing", "lost_cause", "sleeping_dog"


@dataclass(frozen=True)
class Bounds:
    low: float
    high: float
    ci_low: float
    ci_high: float


def chances(untreated: Array, cate: Array) -> tuple[Array, Array]:
    """The chance of a 1 without the treatment and with it, in step with the effect."""
    return untreated, (untreated + cate).clip(0, 1)


def likeliest(untreated: Array, treated: Array) -> Indices:
    """An index into GROUPS. Nothing in data links a unit's two outcomes: they are taken as independent."""
    return np.asarray(np.argmax([a * b for a, b in _pairs(untreated, treated)], axis=0))


def share_bounds(
    sample: Sample, predicted: tuple[Array, Array], scores: tuple[Array, Array], alpha: float
) -> dict[str, Bounds]:
    """Fréchet's bounds, max(0, a + b − 1) ≤ P(both) ≤ min(a, b), averaged over the covariates.

    Held-out predictions only choose each unit's side of the max and the min, and doubly robust
    scores give its value. So a poor model widens the bounds, and cannot make them wrong
    (Ji, Lei and Spector, 2023).
    """

    def mean(values: Array) -> Estimate:
        return Estimate.of(values.mean(), (values - values.mean()) / sample.n, sample)

    bounds = {}
    for group, (a, b), (score_a, score_b) in zip(
        GROUPS, _pairs(*predicted), _pairs(*scores), strict=True
    ):
        low = mean((a + b > 1) * (score_a + score_b - 1))
        high = mean(np.where(a < b, score_a, score_b))
        # A bound that no unit departs from has no error.
        ends = (
            np.fmin(low.effect, low.interval(alpha)[0]),
            np.fmax(high.effect, high.interval(alpha)[1]),
        )
        ordered = np.clip([min(low.effect, high.effect), max(low.effect, high.effect)], 0, 1)
        outer = np.clip([min(ends[0], ordered[0]), max(ends[1], ordered[1])], 0, 1)
        bounds[group] = Bounds(*map(float, [*ordered, *outer]))
    return bounds


def _pairs(untreated: Array, treated: Array) -> list[tuple[Array, Array]]:
    """For each group, the chances of the two outcomes that define it."""
    return [
        (1 - untreated, treated),
        (untreated, treated),
        (1 - untreated, 1 - treated),
        (untreated, 1 - treated),
    ]
