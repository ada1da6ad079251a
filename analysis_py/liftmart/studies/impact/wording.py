"""Periods as notes and messages give them."""

import numpy as np

from liftmart.config.impacts import Impact
from liftmart.config.periods import is_date

_LISTED = 5


def spelt(study: Impact, time: int) -> str:
    return str(np.datetime64(int(time), "D") if is_date(study.starts) else time)


def counted(periods: list[str]) -> str:
    if len(periods) > _LISTED:
        return f"{len(periods):,} periods (the first is {periods[0]}, and the last {periods[-1]})"
    return f"{len(periods)} period{'s' * (len(periods) > 1)} ({', '.join(periods)})"
