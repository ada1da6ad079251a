"""Lays charts out for inline SVG, which needs no script, prints, and takes the page's colours.

Positions are percentages of the plot, so that a chart fits any width while its text keeps its size.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Literal, NamedTuple

from liftmart.report.queries import Query

X = float | date
Unit = Literal["number", "percent", "points", "lift"]  # points are a rate's effect
_EPOCH = datetime(2000, 1, 1)
_MAX_POINTS = 600  # of a line. A screen has no room for more


class Point(NamedTuple):
    x: X
    y: float | None
    low: float | None = None
    high: float | None = None


class Series(NamedTuple):
    """A line's intervals are drawn as a band, and each dot's as a whisker."""

    points: Sequence[Point]
    label: str = ""  # in the legend
    mark: Literal["line", "dashed", "area", "dots"] = "line"
    colour: Literal["plain", "ink", "muted", "bad"] = "plain"
    is_cropped: bool = False  # whether the widest stretches of its band may run off the chart


class Mark(NamedTuple):
    kind: str
    colour: str
    path: str


@dataclass(frozen=True)
class Chart:
    title: str
    text: str  # how to read it
    marks: list[Mark]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    x_title: str
    legend: list[Series]
    query: Query | None


class _Axis(NamedTuple):
    low: float
    high: float

    def at(self, value: X) -> float:
        share = (_as_number(value) - self.low) / (self.high - self.low)
        return round(100 * min(max(share, -9), 10), 1)


def chart(
    title: str,
    text: str,
    series: Sequence[Series],
    *,
    y_unit: Unit = "number",
    x_unit: Unit = "number",
    x_title: str = "",
    y_rule: float | None = 0,
    x_rule: X | None = None,
    shaded: Sequence[tuple[X, X]] = (),
    query: Query | None = None,
) -> Chart | None:
    """None if there is too little to draw. The y axis always reaches its rule."""
    xs = sorted({point.x for own in series for point in own.points}, key=_as_number)
    ys = [*_heights(series)]
    if len(xs) < 2 or not ys:
        return None
    has_dots = any(own.mark == "dots" for own in series)
    x = _padded([_as_number(xs[0]), _as_number(xs[-1])], 0.05 if has_dots else 0)
    y = _padded(ys if y_rule is None else [*ys, y_rule], 0.06)
    if any(own.mark == "area" for own in series):
        y = _Axis(0, y.high)
    downward = _Axis(y.high, y.low)

    marks = [Mark("shade", "bad", f"M{x.at(a)} 0H{x.at(b)}V100H{x.at(a)}z") for a, b in shaded]
    if y_rule is not None:
        marks.append(Mark("rule", "muted", f"M0 {downward.at(y_rule)}H100"))
    if x_rule is not None:
        marks.append(Mark("rule", "ink", f"M{x.at(x_rule)} 0V100"))
    marks += [mark for own in series for mark in _marks(own, x, downward) if mark.path]
    x_ticks = _date_ticks(x) if isinstance(xs[0], date) else _number_ticks(x, x_unit, xs)
    return Chart(
        title,
        text,
        marks,
        [(x.at(value), label) for value, label in x_ticks],
        [(downward.at(value), label) for value, label in _number_ticks(y, y_unit)],
        x_title,
        [own for own in series if own.label and own.points],
        query,
    )


def _as_number(x: X) -> float:
    if not isinstance(x, date):
        return x
    moment = x if isinstance(x, datetime) else datetime(x.year, x.month, x.day)
    return (moment - _EPOCH) / timedelta(days=1)


def _heights(series: Sequence[Series]) -> Iterator[float]:
    """What the y axis must reach. The days with the fewest data would flatten the rest of a cropped band."""
    for own in series:
        bounded = [(p.low, p.high) for p in own.points if p.low is not None and p.high is not None]
        widths = sorted(high - low for low, high in bounded)
        limit = 2 * widths[len(widths) // 2] if widths and own.is_cropped else math.inf
        yield from (end for low, high in bounded if high - low <= limit for end in (low, high))
        yield from (point.y for point in own.points if point.y is not None)


def _padded(values: Sequence[float], share: float) -> _Axis:
    low, high = min(values), max(values)
    margin = share * (high - low) if high > low else abs(high) or 1
    return _Axis(low - margin, high + margin)


def _marks(series: Series, x: _Axis, y: _Axis) -> Iterator[Mark]:
    """An unknown value breaks a line or a band."""
    points, colour = series.points, series.colour
    if series.mark in ("line", "dashed"):
        points = points[:: -math.ceil(len(points) / _MAX_POINTS) or -1][::-1]

    def stretches(height: str) -> list[list[str]]:
        pairs = ((point.x, getattr(point, height)) for point in points)
        return [
            [f"{x.at(across)} {y.at(up)}" for across, up in run]
            for is_unknown, run in itertools.groupby(pairs, lambda pair: pair[1] is None)
            if not is_unknown
        ]

    lines, bands = stretches("y"), list(zip(stretches("low"), stretches("high"), strict=False))
    if series.mark == "area":
        steps = (f"H{x.at(point.x)}V{y.at(point.y or 0)}" for point in points)
        yield Mark("area", colour, f"M{x.at(points[0].x)} 100{''.join(steps)}V100z")
    elif series.mark == "dots":
        ends = (pair for lows, highs in bands for pair in zip(lows, highs, strict=True))
        yield Mark("line", colour, "".join(f"M{low} {high}" for low, high in ends))
        yield Mark("dots", colour, "".join(f"M{dot}h0" for line in lines for dot in line))
    else:
        yield Mark("band", colour, "".join(f"M{' '.join(a + b[::-1])}z" for a, b in bands))
        yield Mark(series.mark, colour, "".join(f"M{' '.join(line)}h0" for line in lines))


def _number_ticks(axis: _Axis, unit: Unit, values: Sequence[X] = ()) -> list[tuple[X, str]]:
    """Three to five round ones. They are whole if all the `values` are."""
    rough = (axis.high - axis.low) / 5
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough * 0.999)
    if values and all(isinstance(value, int) for value in values):
        step = max(step, 1)
    numbers = range(math.ceil(axis.low / step - 1e-9), math.floor(axis.high / step + 1e-9) + 1)
    is_shortened = not values and step >= 1000
    return [(n * step, _label(n * step, unit, is_shortened)) for n in numbers]


def _label(value: float, unit: Unit, is_shortened: bool) -> str:
    if unit != "number":
        sign = "+" if value > 0 and unit != "percent" else ""
        return f"{sign}{100 * value:.6g}{' pp' if unit == 'points' else '%'}"
    sizes = {"B": 1e9, "M": 1e6, "k": 1e3} if is_shortened else {}
    suffix = next((suffix for suffix, size in sizes.items() if abs(value) >= size), "")
    return f"{value / sizes.get(suffix, 1):.6g}{suffix}"


def _date_ticks(axis: _Axis) -> list[tuple[X, str]]:
    days = axis.high - axis.low
    if days < 3:
        step = next(hours for hours in (1, 2, 3, 6, 12, 24) if 24 * days < 4 * hours)
        first, last = 24 * axis.low / step - 1e-6, 24 * axis.high / step + 1e-6
        places = [n * step / 24 for n in range(math.ceil(first), math.floor(last) + 1)]
        pattern = "%d %b %H:%M" if days > 1 else "%H:%M"
    else:
        whole = range(math.ceil(axis.low), math.floor(axis.high) + 1)
        places = list(whole[:: max((len(whole) - 1) // 3, 1)])
        pattern = "%Y" if days > 1500 else "%b %Y" if days > 300 else "%d %b"
    return [(at, (_EPOCH + timedelta(minutes=round(1440 * at))).strftime(pattern)) for at in places]
