"""The evidence of daily looks: under alpha spending, and while windows are still growing."""

import math
from collections.abc import Mapping
from datetime import date

import numpy as np
from scipy import special

from liftmart.config.metrics import DAY
from liftmart.stats import sequential, spending
from liftmart.studies.experiment.estimates import Estimate, Interval
from liftmart.studies.experiment.verdicts import Evidence

NO_LOOK = Evidence(math.nan, math.nan, Interval(), Interval())


def while_growing(estimate: Estimate, day_number: int, alpha: float) -> Evidence:
    share = sequential.share_of_day(day_number)
    p_value = float(np.minimum(estimate.guarded_p_value / share, 1))
    return Evidence.at_level(estimate, p_value, alpha * share)


def by_spending(
    days: Mapping[date, Estimate],
    through: date,
    planned_end: date,
    is_final: bool,
    alpha: float,
    are_refitted: bool = False,
) -> Evidence:
    """Every day `through` that one is a look, whether or not it had a run.

    `days` are the estimates from the windows that had closed by each. If it `is_final`, the last of
    them has all there will be, and spends what is left.
    """
    if not days:
        return NO_LOOK
    first, span = min(days), max((planned_end - min(days)).days + 1, 1)
    count = (min(through, planned_end - DAY) - first).days + 1
    count = min(span - 1, (max(days) - first).days) if is_final else count
    looks: list[Estimate] = []
    for number in range(count):
        looks.append(days.get(first + number * DAY) or looks[-1])
    elapsed = [number / span for number in range(1, count + 1)]
    if is_final:
        looks, elapsed = [*looks, days[max(days)]], [*elapsed, 1]
    if not looks or not looks[-1].size:
        return NO_LOOK

    sizes = np.maximum.accumulate([look.size for look in looks])
    plan = spending.Looks(tuple(sizes.round(6).tolist()), tuple(elapsed), are_refitted)
    z = -special.ndtri(
        np.nan_to_num([look.guarded_p_value for look in looks], nan=1).clip(1e-300) / 2
    )
    p_values = spending.p_values(plan, z, alpha)
    # A boundary that was crossed has decided, even if a later look falls back inside.
    crossed = np.flatnonzero(p_values < alpha)
    shown = int(crossed[-1]) if crossed.size else len(looks) - 1
    agrees = [look.effect * looks[shown].effect >= 0 for look in looks]
    level = 2 * special.ndtr(-spending.boundaries(plan, alpha)[shown])
    remark = f" The interval is that of {first + shown * DAY}, the last day on which it excluded 0."
    return Evidence.at_level(
        looks[shown],
        float(p_values[agrees].min(initial=1)),
        level,
        remark * (shown < len(looks) - 1),
    )
