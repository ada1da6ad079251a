"""A selection-bias study in the report."""

from collections.abc import Iterator

import polars as pl

from liftmart.config import Config
from liftmart.report import wording
from liftmart.report.charts import Point, Series, chart
from liftmart.report.content import (
    Block,
    Cell,
    Figure,
    Finding,
    PlainTable,
    Summary,
    Table,
    tone_of,
)
from liftmart.report.sections import Marts, StudyRows
from liftmart.report.wording import NONE, level
from liftmart.warehouse import Row

LABEL = "selection bias"
ID_COLUMN = "study"
CSV_FILE = "selection_bias.csv"
READS = ("selection_bias_results",)
TERMS = {
    "interval": "The range that the true value plausibly lies in.",
    "population": "Everyone whom the answers are meant to speak for, whether or not they answered.",
    "φ": "Phi, from 0 to 1, is how far answering depends on the outcome itself. No data can tell it.",
    "proxy": "The outcome as predicted from what is known of everyone. A correlation near 1 tightens the range.",
    "SMUB": "The standardised measure of unadjusted bias. It scales the gap between sample and population in the proxy.",
    "MUBP": "The measure of unadjusted bias for a proportion. It scales the gap between sample and population in the proxy.",
}
_ASSUMPTIONS = {
    0.0: "only on what is known of everyone",
    0.5: "on both equally",
    1.0: "only on the outcome itself",
}
SHOWN = list(_ASSUMPTIONS)


def design(config: Config, name: str) -> str:
    known = wording.listed(config.selection_bias[name].auxiliaries)
    return (
        f"Those who answered chose to, and may be unlike the rest. They are compared with the population on {known}, "
        "to see how far their answers may be off."
    )


def summary(study: StudyRows) -> Summary:
    curves = _curves(study)
    caption = "The population's mean, as answering depends more on the outcome itself (φ)"
    return Summary(
        [_finding(study, curve[0]) for curve in curves],
        [PlainTable(caption, list(map(_cells, curves)))] if curves else [],
    )


def evidence(study: StudyRows) -> Iterator[Block]:
    for first in (curve[0] for curve in _curves(study) if curve[0]["verdict"] == "bounded"):
        outcome, is_rate = first["outcome"], _is_rate(first)
        columns = "phi adjusted_mean adjusted_low adjusted_high"
        rows, query = study.select(READS[0], columns, outcome=outcome, phi=SHOWN)
        cells = [
            {
                "Assumption": Cell(
                    f"If answering depends {_ASSUMPTIONS[row['phi']]}", f"φ = {row['phi']:g}"
                ),
                "The population's mean": Cell(level(row["adjusted_mean"], is_rate), style="key"),
                study.interval_name: Cell(
                    _range(row["adjusted_low"], row["adjusted_high"], is_rate), style="range"
                ),
            }
            for row in rows
        ]
        points, of_points = study.select(READS[0], columns, outcome=outcome)
        curve = [Point(*point.values()) for point in points]
        sample = [Point(end.x, first["sample_mean"]) for end in (curve[0], curve[-1])]
        threshold = "" if first["threshold"] is None else " The dotted line is the threshold."
        drawn = chart(
            f"The population's {outcome}, under each assumption",
            f"The band is the {study.interval_name} for one value of φ.{threshold}",
            [Series(curve, "The population"), Series(sample, "Those who answered", colour="ink")],
            y_unit="percent" if is_rate else "number",
            x_title="φ: how far answering depends on the outcome itself",
            y_rule=first["threshold"],
            query=of_points,
        )
        text = (
            "Each interval here holds for one assumption. The one at the top of the page differs, since it "
            f"takes every φ as equally likely. The method is {first['method'].upper()}, and the proxy's "
            f"correlation with {outcome} is {first['proxy_correlation']:.2f}."
        )
        yield Block(f"How far {outcome} may be off", text, Table(cells, query), [drawn])


def exported(marts: Marts) -> Marts:
    results = marts[READS[0]]
    return {
        "selection_bias": results.filter(pl.col("phi").is_in(SHOWN)) if results.width else results
    }


def _curves(study: StudyRows) -> list[list[Row]]:
    curves: dict[str, list[Row]] = {}
    for row in study.rows(READS[0]):
        curves.setdefault(row["outcome"], []).append(row)
    return list(curves.values())


def _is_rate(row: Row) -> bool:
    return bool(row["method"] == "mubp")


def _range(low: float | None, high: float | None, is_rate: bool) -> str:
    return NONE if low is None else f"{level(low, is_rate)} to {level(high, is_rate)}"


def _finding(study: StudyRows, row: Row) -> Finding:
    outcome, word, is_rate = row["outcome"], wording.spaced(row["verdict"]), _is_rate(row)
    if row["verdict"] != "bounded":
        headline = f"The answers can't tell the population's {outcome}."
        return Finding(word, tone_of(row["verdict"]), headline, row["reason"])
    sample, low, high = row["sample_mean"], row["overall_low"], row["overall_high"]
    claim = (
        "overstate" if sample > high else "understate" if sample < low else "show no clear bias in"
    )
    bounds = _range(low, high, is_rate)
    text = (
        f"The {row['n_sample']:,} who answered average {level(sample, is_rate)}. In the whole population it is "
        f"probably {bounds} ({study.interval_name})."
    )
    if row["threshold"] is not None:
        threshold = level(row["threshold"], is_rate)
        if low <= row["threshold"] <= high:
            text += f" That leaves open which side of the threshold, {threshold}, it is on."
        else:
            text += f" That is {'above' if low > row['threshold'] else 'below'} the threshold, {threshold}."
        if row["tipping_phi"] is not None:
            text += f" The estimate crosses it at φ = {row['tipping_phi']:.2f}."
    figure = Figure(
        f"The population's {outcome}", bounds, f"{level(sample, is_rate)} among those who answered"
    )
    return Finding(word, "plain", f"The answers {claim} {outcome}.", text, [figure])


def _cells(curve: list[Row]) -> dict[str, str]:
    first = curve[0]
    is_rate, is_bounded = _is_rate(first), first["verdict"] == "bounded"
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
