"""Arithmetic on lifts. Every run needs it, so it does without SciPy."""

import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

PRIOR_LIFT_SD = 0.1


class Amount(NamedTuple):
    """An estimate with its interval."""

    value: float
    low: float
    high: float
    shared: float = 0  # the share of its variance that it has in common with others

    def times(self, factor: float) -> "Amount":
        low, high = sorted([self.low * factor, self.high * factor])
        return Amount(self.value * factor, low, high, self.shared)


def chance_to_win(gain: float, se: float, baseline: float) -> float:
    """The chance that the true gain is above 0, if lifts are normal about 0 with `PRIOR_LIFT_SD`."""
    prior = PRIOR_LIFT_SD * abs(baseline)
    belief = prior / math.hypot(prior, se) if prior else 1
    return NormalDist().cdf(belief * gain / se)


def standard_error(lift: Amount, alpha: float) -> float:
    """Of a normal estimate whose interval would end at the same place on the side of 0.

    So it keeps what the interval allows for few units, for skew and for the control's own error.
    """
    reach = lift.value - lift.low if lift.value > 0 else lift.high - lift.value
    return reach / NormalDist().inv_cdf(1 - alpha / 2)


def total(amounts: Sequence[Amount]) -> Amount:
    """Each end is from the parts' own ends (Zou and Donner, 2008). Shared errors do not cancel."""

    def reach(reaches: list[float]) -> float:
        pairs = list(zip(reaches, (amount.shared for amount in amounts), strict=True))
        common = sum(own * math.sqrt(shared) for own, shared in pairs)
        return math.sqrt(common**2 + sum(own**2 * (1 - shared) for own, shared in pairs))

    value = sum(amount.value for amount in amounts)
    below = reach([amount.value - amount.low for amount in amounts])
    above = reach([amount.high - amount.value for amount in amounts])
    return Amount(value, value - below, value + above)


def compounded(lifts: Sequence[Amount]) -> Amount:
    """Each lift acts on what the others have made. The interval is by the delta method."""
    factors = [1 + lift.value for lift in lifts]
    linear = total(
        [lift.times(math.prod(factors[:i] + factors[i + 1 :])) for i, lift in enumerate(lifts)]
    )
    value = math.prod(factors) - 1
    return Amount(value, value - linear.value + linear.low, value - linear.value + linear.high)


def differ(one: Amount, other: Amount) -> bool:
    """Whether the interval of their difference excludes 0, if they are independent."""
    difference = total([one._replace(shared=0), other._replace(shared=0).times(-1)])
    return difference.low > 0 or difference.high < 0
