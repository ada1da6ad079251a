"""A selection-bias study in the report."""

import polars as pl

from liftmart.report import charts
from liftmart.report.sections import Finding, Marts, Summary
from liftmart.report.wording import NONE, level
from liftmart.warehouse import Row

LABEL = "selection bias"
ID_COLUMN = "study"
CSV_FILE = "selection_bias.csv"
READS = ("selection_bias_results",)
SHOWN = [0.0, 0.5, 1.0]


def summaries(marts: Marts, status: Row) -> list[Summary]:
    curves = [curve.to_dicts() for curve in marts[READS[0]].partition_by("outcome")]
    return [
        Summary(
            "The population's mean, as selection depends more on the outcome itself (φ)",
            [_cells(curve) for curve in curves],
            [note for curve in curves if (note := _note(curve[0]))],
            [_finding(curve[0], _cells(curve)) for curve in curves],
        )
    ]


def view(marts: Marts, status: Row) -> Row:
    figures = {}
    for curve in marts[READS[0]].filter(verdict="bounded").partition_by("outcome"):
        first = curve.row(0, named=True)
        points = curve.select(
            x="phi", value="adjusted_mean", low="adjusted_low", high="adjusted_high"
        )
        rules = [] if first["threshold"] is None else [first["threshold"]]
        number_format = "~%" if first["method"] == "mubp" else ",~f"
        figures[first["outcome"]] = charts.band(
            points.to_dicts(), "φ", number_format, rules, "plain"
        )
    return {"figures": figures}


def exported(marts: Marts) -> Marts:
    results = marts[READS[0]]
    return {
        "selection_bias": results.filter(pl.col("phi").is_in(SHOWN)) if results.width else results
    }


def _finding(row: Row, cells: dict[str, str]) -> Finding:
    if row["verdict"] != "bounded":
        return Finding(row["verdict"], "warn", row["outcome"], row["reason"])
    text = f"{cells['sample']} in the sample, and {cells['interval']} in the population."
    return Finding(row["verdict"], "plain", row["outcome"], text)


def _cells(curve: list[Row]) -> dict[str, str]:
    first = curve[0]
    is_rate, is_bounded = first["method"] == "mubp", first["verdict"] == "bounded"
    adjusted = {
        f"φ = {row['phi']:g}": level(row["adjusted_mean"], is_rate)
        for row in curve
        if row["phi"] in SHOWN
    }
    bounds = f"[{level(first['overall_low'], is_rate)}, {level(first['overall_high'], is_rate)}]"
    return {
        "outcome": first["outcome"],
        "answers": f"{first['n_sample']:,}",
        "sample": level(first["sample_mean"], is_rate),
        **adjusted,
        "interval": bounds if is_bounded else NONE,
        "r": NONE if first["proxy_correlation"] is None else f"{first['proxy_correlation']:.2f}",
        "verdict": first["verdict"],
    }


def _note(row: Row) -> str | None:
    if row["verdict"] != "bounded":
        return f"{row['outcome']}: {row['reason']}"
    if row["threshold"] is None:
        return None
    point = "at no φ" if row["tipping_phi"] is None else f"at φ = {row['tipping_phi']:.2f}"
    return f"{row['outcome']} crosses {row['threshold']:g} {point}."
