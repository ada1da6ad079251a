"""Vega-Lite specifications for observational studies and uplift."""

import polars as pl

from liftmart.report.charts import RULE, TONES, Spec, layered, number_axis

POLICIES = {"uplift": "uplift", "responders": "likeliest responders", "random": "random"}
_MAX_BARS = 15
_LABELS = {
    "field": "label",
    "type": "nominal",
    "sort": None,
    "axis": {"title": None, "labelLimit": 170, "labelPadding": 8, "ticks": False, "domain": False},
}


def _legend(tones: dict[str, str]) -> Spec:
    return {
        "field": "series",
        "type": "nominal",
        "scale": {"domain": list(tones), "range": [TONES[tone] for tone in tones.values()]},
        "legend": {"title": None, "orient": "top", "labelFontSize": 12, "symbolOpacity": 1},
    }


def overlap(bins: pl.DataFrame) -> Spec | None:
    """A design's one propensity needs no picture."""
    if bins.height < 2:
        return None
    shares = bins.select(
        low="propensity_low",
        high="propensity_high",
        treated=pl.col("n_treated") / pl.sum("n_treated"),
        untreated=pl.col("n_untreated") / pl.sum("n_untreated"),
    ).unpivot(index=["low", "high"], variable_name="series")
    encoding = {
        "x": number_axis("low", "propensity", "~%", scale={"domain": [0, 1]}),
        "x2": {"field": "high"},
        "y": number_axis("value", "share of the arm", "~%"),
        "y2": {"datum": 0},
        "color": _legend({"treated": "plain", "untreated": "muted"}),
    }
    return layered(
        shares.to_dicts(), 170, [{"mark": {"type": "rect", "opacity": 0.55}, "encoding": encoding}]
    )


def balance(rows: pl.DataFrame) -> Spec | None:
    if rows.is_empty():
        return None
    gaps = rows.select(
        label=pl.concat_str("covariate", "level", separator=" = ", ignore_nulls=True),
        before=pl.col("difference_before").abs(),
        after=pl.col("difference_after").abs(),
    )
    widest = gaps.sort(
        pl.max_horizontal("before", "after"), descending=True, maintain_order=True
    ).head(_MAX_BARS)
    encoding = {
        "x": number_axis("value", "gap between arms, in standard deviations"),
        "y": _LABELS,
        "color": _legend({"before": "muted", "after": "plain"}),
    }
    layers = [
        {
            "mark": {"type": "point", "filled": True, "size": 70, "opacity": 0.9},
            "encoding": encoding,
        },
        {"mark": RULE, "encoding": {"x": {"datum": 0.1}}, "data": {"values": [{}]}},
    ]
    return layered(
        widest.unpivot(index="label", variable_name="series").to_dicts(), 22 * widest.height, layers
    )


def qini(rows: pl.DataFrame) -> Spec | None:
    if rows.is_empty():
        return None
    points = rows.drop_nulls("total").select(
        "share",
        "total",
        series=pl.col("policy").replace(POLICIES),
        low="total_ci_low",
        high="total_ci_high",
    )
    origins = [
        {"share": 0, "total": 0, "series": name, "low": 0, "high": 0} for name in POLICIES.values()
    ]
    x, y = number_axis("share", "share treated", "~%"), number_axis("total")
    colour = _legend(dict(zip(POLICIES.values(), ["plain", "good", "muted"], strict=True)))
    band = {
        "transform": [{"filter": {"field": "series", "equal": "uplift"}}],
        "mark": {"type": "area", "opacity": 0.16, "color": TONES["plain"]},
        "encoding": {"x": x, "y": y | {"field": "low"}, "y2": {"field": "high"}},
    }
    lines = {"mark": "line", "encoding": {"x": x, "y": y, "color": colour}}
    return layered(origins + points.to_dicts(), 190, [band, lines])


def calibration(rows: pl.DataFrame, number_format: str) -> Spec | None:
    points = rows.select("predicted", "effect", "ci_low", "ci_high").drop_nulls().to_dicts()
    if not points:
        return None
    scale = {"zero": False, "padding": 12}
    x = number_axis("predicted", "predicted effect", number_format, scale=scale)
    y, colour = number_axis("effect", "measured", number_format, scale=scale), TONES["plain"]
    return layered(
        points,
        190,
        [
            {
                "mark": RULE | {"type": "line"},
                "encoding": {"x": x, "y": y | {"field": "predicted"}},
            },
            {
                "mark": {"type": "rule", "color": colour},
                "encoding": {"x": x, "y": y | {"field": "ci_low"}, "y2": {"field": "ci_high"}},
            },
            {
                "mark": {"type": "point", "filled": True, "size": 60, "color": colour},
                "encoding": {"x": x, "y": y},
            },
        ],
    )


def importance(rows: pl.DataFrame, number_format: str) -> Spec:
    label = pl.concat_str("covariate", "favours", separator=": ", ignore_nulls=True)
    bars = rows.head(_MAX_BARS).select(label=label, value="mean_abs_shap")
    encoding = {"x": number_axis("value", "mean absolute SHAP value", number_format), "y": _LABELS}
    return layered(
        bars.to_dicts(),
        22 * bars.height,
        [{"mark": {"type": "bar", "color": TONES["plain"]}, "encoding": encoding}],
    )
