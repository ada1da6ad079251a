"""effect_by_day, and whether the effect fades or grows as profiles get used to a variant."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import polars as pl
from scipy import special

from liftmart.checks import Check
from liftmart.stats.inference import critical_value
from liftmart.studies.experiment.data import ExperimentData
from liftmart.studies.experiment.estimates import Estimate
from liftmart.studies.experiment.headline import headlines
from liftmart.studies.experiment.layout import Layout
from liftmart.studies.experiment.records import Record, Term
from liftmart.warehouse import Row

THRESHOLD = 0.01
_NOT_NEW_FROM_DAY = 3
Periods = dict[int, Estimate]  # by their first day
# By metric, arm, and the length of a period in days.
Courses = Mapping[tuple[str, int, int], Periods]


def courses_of(data: ExperimentData) -> Courses:
    found: dict[tuple[str, int, int], Periods] = {}
    rows = (
        data.layout.placed(data.read("int_liftmart__period_moments"))
        if data.built.has_days
        else None
    )
    for own in [] if rows is None else rows.partition_by("metric", "n_days"):
        for labels, batch in record_of(data.layout, own).slices():
            for arm, _ in data.treatments:
                [estimates] = headlines([batch], arm, data.plain_method, data.analysis)
                periods = found.setdefault((own["metric"][0], arm, own["n_days"][0]), {})
                periods |= {int(day): e for (_, day), e in zip(labels, estimates, strict=True)}
    return found


def record_of(layout: Layout, sums: pl.DataFrame) -> Record:
    """Of one metric's rows of int_liftmart__period_moments, with a slice for each period."""
    rows = sums.sort("first_day", "place", "arm")
    has_denominator, n = rows["has_denominator"][0], rows["n"].to_numpy().astype(float)
    y, d, yy, yd, dd, yyy, yyd, ydd, ddd = (
        rows[f"sum_{product}"].to_numpy() / n
        for product in ("y", "d", "yy", "yd", "dd", "yyy", "yyd", "ydd", "ddd")
    )
    c = n @ y / (n @ d) if n @ d else 0
    mean = np.column_stack([y - c * d, d])
    square, mixed = yy - 2 * c * yd + c**2 * dd, yd - c * dd
    products = np.array([[square, mixed], [mixed, dd]]).T - mean[:, :, None] * mean[:, None]
    days, places = np.unique(rows["first_day"], return_inverse=True)
    terms = [Term("", role="outcome"), Term("", role="denominator")][: 1 + has_denominator]
    own, n_zero = slice(len(terms)), n - rows["n_not_zero"].to_numpy()
    cells = {
        **{name: rows[name].to_numpy() for name in ("place", "arm", "n_profiles")},
        **{"slice": places, "n": n, "df": n - 1, "centre": [c], "mean": mean[:, own]},
        "covariance": products[:, own, own] * (n / np.maximum(n - 1, 1))[:, None, None],
        "powers": np.column_stack([square, yyy - 3 * c * yyd + 3 * c**2 * ydd - c**3 * ddd]),
        "n_usual": np.column_stack([n_zero, n_zero, rows["n_one"].to_numpy()]),
    }
    return Record(layout, terms, [("", str(day)) for day in days], cells)


def day_rows(data: ExperimentData, courses: Courses) -> Iterator[Row]:
    for metric in data.experiment.roles:
        for arm, variant in data.treatments:
            for day, estimate in courses.get((metric, arm, 1), {}).items():
                yield {"metric": metric, "variant": variant, "day": day} | vars(estimate)


def novelty_checks(data: ExperimentData, courses: Courses) -> Iterator[Check]:
    for metric in data.experiment.roles:
        changes = [
            (*change, variant)
            for arm, variant in data.treatments
            for length in (1, 7)
            if (
                change := change_in(
                    courses.get((metric, arm, length), {}), length, data.config.alpha
                )
            )
        ]
        if not changes:
            continue
        p, first, later, stretches, variant = min(changes)
        p = min(p * len(changes), 1)
        found = f"{first:+.3g} {stretches[0]}, and {later:+.3g} {stretches[1]}"
        if p < THRESHOLD:
            course = "turns" if first * later < 0 and abs(later) > abs(first) / 2 else "fades"
            course = "grows" if abs(later) > abs(first) else course
            message = (
                f"The effect of {variant} on {metric} {course}: it is {found}. "
                "So the headline is no guide to the long run."
            )
            yield Check("novelty", metric, "warn", message, later - first, p)
        else:
            message = f"No change over time is shown. The effect of {variant} is {found}."
            yield Check("novelty", metric, "pass", message, later - first, p)


def change_in(
    periods: Periods, length: int, alpha: float
) -> tuple[float, float, float, tuple[str, str]] | None:
    """The first period against the later half of the rest: a p-value, both effects, and words for when.

    People are often busiest just after assignment, which shrinks a steady lift's effect and swells a
    steady effect's lift. So only a change in both counts.
    """
    sound = {day: estimate for day, estimate in periods.items() if not estimate.caveat}
    days = [day for day in sound if day >= max(max(sound) // 2, _NOT_NEW_FROM_DAY)]
    if 0 not in sound or not days:
        return None
    estimates = [sound[day] for day in (0, *days)]
    weights = [1 / estimate.se**2 for estimate in estimates[1:]]
    z = _contrast([e.effect for e in estimates], [e.se for e in estimates], weights)
    errors = [(e.lift_ci_high - e.lift_ci_low) / 2 / critical_value(e.df, alpha) for e in estimates]
    if not math.isnan(of_lift := _contrast([e.lift for e in estimates], errors, weights)):
        z = min(abs(z), abs(of_lift)) * (z * of_lift > 0)
    later = float(np.average([estimate.effect for estimate in estimates[1:]], weights=weights))
    unit = "day" if length == 1 else "week"
    stretches = f"in the first {unit}", f"a {unit} over days {days[0]} to {days[-1] + length - 1}"
    return float(2 * special.ndtr(-abs(z))), sound[0].effect, later, stretches


def _contrast(values: Sequence[float], errors: Sequence[float], weights: Sequence[float]) -> float:
    """The same profiles are in every period. An average's error is at most the average of its errors."""
    later, error = (np.average(numbers[1:], weights=weights) for numbers in (values, errors))
    return float((later - values[0]) / (math.hypot(error, errors[0]) or math.inf))
