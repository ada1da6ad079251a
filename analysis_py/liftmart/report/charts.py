"""Vega-Lite specifications. Users' text goes only into data, never into an expression."""

from typing import Any

from liftmart.warehouse import Row

Spec = dict[str, Any]

TONES = {"good": "#17794a", "bad": "#b3261e", "plain": "#2d5b9a", "muted": "#8b919a"}
COLOUR = {
    "field": "tone",
    "type": "nominal",
    "scale": {"domain": list(TONES), "range": list(TONES.values())},
    "legend": None,
}
RULE = {"type": "rule", "color": "#4a5059", "strokeDash": [3, 3]}


def layered(rows: list[Row], height: object, layers: list[Spec]) -> Spec:
    return {
        "width": "container",
        "height": height,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "background": "transparent",
        "data": {"values": rows},
        "layer": layers,
        "config": {
            "view": {"stroke": None},
            "font": "system-ui, sans-serif",
            "axis": {
                "labelFontSize": 12,
                "titleFontSize": 12,
                "titleFontWeight": "normal",
                "gridColor": "#e9ebee",
            },
            "axisX": {"tickCount": 5},
            "axisY": {"tickCount": 4},
        },
    }


def number_axis(
    field: str, title: str | None = None, number_format: str = ",~f", **more: object
) -> Spec:
    return {
        "field": field,
        "type": "quantitative",
        "axis": {"title": title, "format": number_format},
        **more,
    }


def time_axis(field: str) -> Spec:
    """Times are given as the local clock with a Z, so that no reader's browser moves them."""
    return {
        "field": field,
        "type": "temporal",
        "scale": {"type": "utc"},
        "axis": {"title": None, "format": "%d %b"},
    }


def forest(rows: list[Row], title: str, number_format: str, reach: float = 0) -> Spec | None:
    """Rows have a label, value, low, high, tone and text. The axis spans at least ±reach."""
    if not rows:
        return None
    shared = {
        "y": {
            "field": "label",
            "type": "nominal",
            "sort": None,
            "axis": {"title": None, "labelLimit": 130, "ticks": False, "domain": False},
        },
        "color": COLOUR,
        "tooltip": [{"field": "label", "title": " "}, {"field": "text", "title": "estimate"}],
    }
    unseen = {
        "mark": {"type": "point", "opacity": 0},
        "data": {"values": [{"value": -reach}, {"value": reach}]},
    }
    value = number_axis("value", title, number_format, scale={"padding": 12})
    return layered(
        rows,
        28 * len(rows),
        [
            unseen | {"encoding": {"x": value}},
            {"mark": RULE, "encoding": {"x": {"datum": 0}}, "data": {"values": [{}]}},
            {
                "mark": {"type": "rule", "strokeWidth": 2.5},
                "encoding": shared | {"x": value | {"field": "low"}, "x2": {"field": "high"}},
            },
            {
                "mark": {"type": "point", "filled": True, "size": 70, "opacity": 1},
                "encoding": shared | {"x": value},
            },
        ],
    )


def band(
    rows: list[Row], x_title: str | None, number_format: str, rules: list[float], tone: str
) -> Spec | None:
    """Rows have an x, value, low and high. Without a title, x is a day."""
    if len(rows) < 2:
        return None
    x = number_axis("x", x_title) if x_title else time_axis("x")
    y = number_axis("value", None, number_format, scale={"zero": False})
    return layered(
        rows,
        170,
        [
            {
                "mark": {"type": "area", "opacity": 0.16, "color": TONES[tone]},
                "encoding": {"x": x, "y": y | {"field": "low"}, "y2": {"field": "high"}},
            },
            {"mark": {"type": "line", "color": TONES[tone]}, "encoding": {"x": x, "y": y}},
            *(
                {"mark": RULE, "encoding": {"y": {"datum": at}}, "data": {"values": [{}]}}
                for at in rules
            ),
        ],
    )


def volume(rows: list[Row], outages: list[Row], title: str) -> Spec:
    """Rows have an x and a value, and outages a start and an end."""
    events = {
        "mark": {
            "type": "area",
            "color": TONES["plain"],
            "opacity": 0.6,
            "interpolate": "step-after",
        },
        "encoding": {"x": time_axis("x"), "y": number_axis("value", title, "~s")},
    }
    shading = {
        "data": {"values": outages},
        "mark": {"type": "rect", "color": TONES["bad"], "stroke": TONES["bad"], "opacity": 0.45},
        "encoding": {"x": time_axis("start"), "x2": {"field": "end"}},
    }
    return layered(rows, 130, [events, shading] if outages else [events])
