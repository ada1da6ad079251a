"""An impact study's three panels, and its placebos."""

from statistics import NormalDist

import polars as pl

from liftmart.report import charts, wording
from liftmart.report.charts import RULE, TONES, Spec, layered, number_axis, time_axis
from liftmart.warehouse import Row

# Each panel's line, and the two ends of its band.
_PANELS = {
    "Actual (solid) and predicted (dashed)": ("predicted", "predicted_low", "predicted_high"),
    "Effect in each period": ("effect", "effect_low", "effect_high"),
    "Cumulative effect": ("cumulative_effect", "cumulative_low", "cumulative_high"),
}
_SHOWN_BEFORE = 120  # periods, or three times those after the launch if that is more


def panels(series: pl.DataFrame, is_estimated: bool) -> dict[str, Spec]:
    if series.height < 2:
        return {}
    has_dates = series["period_date"].is_not_null().all()
    x = pl.col("period") + "T00:00:00Z" if has_dates else pl.col("period").cast(pl.Int64)
    reach = max(_SHOWN_BEFORE, 3 * int((series["period_number"] >= 0).sum()))
    shown = series.filter(pl.col("period_number") >= -reach).with_columns(x=x)
    axis = time_axis("x") if has_dates else number_axis("x", None, "d")
    axis["scale"] = axis.get("scale", {"zero": False}) | {"nice": False}
    if (
        has_dates
        and shown.select((pl.max("period_date") - pl.min("period_date")).dt.total_days()).item()
        > 365
    ):
        axis["axis"]["format"] = "%b %Y"
    # Unseen points at both ends give every panel the same axis.
    marks = [
        {"mark": mark, "data": {"values": rows.select("x").to_dicts()}, "encoding": {"x": axis}}
        for mark, rows in (
            (RULE, shown.filter(period_number=0)),
            (RULE | {"opacity": 0}, shown[[0, -1]]),
        )
    ]
    found = {}
    for title, columns in _PANELS.items():
        is_first = columns[0] == "predicted"
        rows = shown.select("x", *columns, *["actual"] * is_first).to_dicts()
        found[title] = layered(rows, 170, [*_layers(axis, columns, is_first), *marks])
    return found if is_estimated else {"Actual": next(iter(found.values()))}


def _layers(x: Spec, columns: tuple[str, str, str], has_actual: bool) -> list[Spec]:
    value, low, high = columns
    y = number_axis(value, scale={"zero": not has_actual})
    line = {"type": "line", "color": TONES["plain"], "strokeWidth": 1.5}
    band = {
        "mark": {"type": "area", "opacity": 0.16, "color": TONES["plain"]},
        "encoding": {"x": x, "y": y | {"field": low}, "y2": {"field": high}},
    }
    if not has_actual:
        zero = {"mark": RULE, "encoding": {"y": {"datum": 0}}, "data": {"values": [{}]}}
        return [band, {"mark": line, "encoding": {"x": x, "y": y}}, zero]
    return [
        band,
        {"mark": line | {"strokeDash": [4, 2]}, "encoding": {"x": x, "y": y}},
        {"mark": line | {"color": "#1d2128"}, "encoding": {"x": x, "y": y | {"field": "actual"}}},
    ]


def placebos(rows: list[Row], result: Row, alpha: float) -> dict[str, Spec | None]:
    """Controls have units of their own, so their errors are shown in standard errors."""
    critical = NormalDist().inv_cdf(1 - alpha / 2)

    def point(label: str, row: Row, unit: float) -> Row:
        value, reach = row["effect"] / unit, critical * row["model_se"] / unit
        tone = "muted" if row["is_covered"] else "bad"
        bounds = {"low": value - reach, "high": value + reach}
        return {
            "label": label,
            "value": value,
            "tone": tone,
            "text": wording.number(value),
        } | bounds

    earlier = [point(row["first_period"], row, 1) for row in rows if row["kind"] == "earlier"]
    controls = [point(r["series"], r, r["model_se"]) for r in rows if r["kind"] == "control"]
    if not earlier:
        return {}
    launch = {"label": "launch, widened", "value": result["effect"], "tone": "plain"}
    launch |= {
        "low": result["ci_low"],
        "high": result["ci_high"],
        "text": wording.number(result["effect"]),
    }
    found = {
        "Placebo launches before the real one": charts.forest([*earlier, launch], "effect", ",~f")
    }
    if controls:
        found["The real launch, on each control"] = charts.forest(
            controls, "standard errors", ",~f"
        )
    return found
