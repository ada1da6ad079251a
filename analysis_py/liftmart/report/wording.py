"""Numbers, times and names as the page, the terminal, Markdown and notifications all give them."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from liftmart.warehouse import Row

NONE = "–"


def number(value: float) -> str:
    """Signed, with three significant digits, and all the digits before the point."""
    magnitude = math.floor(math.log10(abs(value))) if value else 2
    return f"{value:+,.{max(2 - magnitude, 0)}f}" if magnitude > -6 else f"{value:+.2e}"


def level(mean: float | None, is_rate: bool = False) -> str:
    return NONE if mean is None else f"{mean:.2%}" if is_rate else number(mean).lstrip("+")


def effect(value: float | None, is_rate: bool) -> str:
    return NONE if value is None else f"{100 * value:+.2f} pp" if is_rate else number(value)


def interval(low: float | None, high: float | None, is_rate: bool) -> str:
    if low is None or high is None:
        return NONE
    return f"[{effect(low, is_rate)}, {effect(high, is_rate)}]".replace(" pp", "")


def p_value(p: float | None) -> str:
    return NONE if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def lift(value: float | None) -> str:
    """A small one gets the digit that tells it from 0."""
    return NONE if value is None else f"{value:+,.{2 if 0 < abs(value) < 0.001 else 1}%}"


def share(value: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    if value is None:
        return NONE
    return ">99%" if 0.99 < value < 1 else "<1%" if 0 < value < 0.01 else f"{value:.0%}"


def effect_range(low: float | None, high: float | None, is_rate: bool) -> str:
    if low is None or high is None:
        return NONE
    return f"{effect(low, is_rate).removesuffix(' pp')} to {effect(high, is_rate)}"


def lift_range(low: float | None, high: float | None) -> str:
    return NONE if low is None or high is None else f"{lift(low)} to {lift(high)}"


def interval_name(alpha: float) -> str:
    return f"{100 * (1 - alpha):g}% interval"


def metric_name(row: Row) -> str:
    """A quantile says what it is over, since one over profiles is easily taken for one over events."""
    return f"{row['metric']} ({row['percentile']})" if row.get("percentile") else str(row["metric"])


def spaced(word: str) -> str:
    return word.replace("_", " ")


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def listed(names: Iterable[str]) -> str:
    *others, last = list(names) or [""]
    return f"{', '.join(others)} and {last}" if others else last


def moment(time: datetime, timezone: str) -> str:
    """A time with no zone is the warehouse's, in UTC. Midnight is given as its date alone."""
    local = (time if time.tzinfo else time.replace(tzinfo=UTC)).astimezone(ZoneInfo(timezone))
    return f"{local:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
