"""Periods, series and methods as notes, messages and charts give them."""

from datetime import datetime

import numpy as np

from liftmart.config.impacts import Impact
from liftmart.config.periods import is_date
from liftmart.report.wording import listed

METHOD_NAMES = {
    "bsts": "Forecast (bsts)",
    "did": "Difference in differences (did)",
    "sdid": "Synthetic difference in differences (sdid)",
    "synthetic_control": "Synthetic control",
}
_LISTED = 5


def spelt(study: Impact, time: int) -> str:
    if study.is_hourly:
        return f"{np.datetime64(int(time), 'h')}:00".replace("T", " ")
    return str(np.datetime64(int(time), "D") if is_date(study.starts) else time)


def time_of(period: str) -> int | datetime:
    return datetime.fromisoformat(period) if is_date(period) else int(period)


def each(period: str) -> str:
    return "an hour" if period == "hour" else f"a {period}"


def some_of(names: list[str]) -> str:
    if len(names) > _LISTED:
        return listed([*names[: _LISTED - 2], f"{len(names) - _LISTED + 2:,} others"])
    return listed(names)


def response_of(study: Impact) -> str:
    return f"the mean of {some_of(study.treated)}" if study.treated[1:] else study.treated[0]


def counted(periods: list[str]) -> str:
    if len(periods) > _LISTED:
        return f"{len(periods):,} periods (the first is {periods[0]}, and the last {periods[-1]})"
    return f"{len(periods)} period{'s' * (len(periods) > 1)} ({', '.join(periods)})"
