"""Each metric of an experiment in detail: what it means, its course over time, and its segments."""

import math
from collections.abc import Iterator

from liftmart.report import wording
from liftmart.report.charts import Chart, Point, Series, chart
from liftmart.report.content import Block, Cell, Table
from liftmart.report.sections import MAX_RESULTS_IN_FULL, StudyRows
from liftmart.studies.experiment.result_blocks import (
    ESTIMATE,
    comparison_cells,
    is_watched,
    results_of,
    roles_in_detail,
)
from liftmart.warehouse import Row


def metric_blocks(study: StudyRows) -> Iterator[Block]:
    variants = [row["variant"] for row in study.rows("experiment_recommendations")]
    by_metric: dict[str, list[Row]] = {}
    for variant in variants:
        for row in results_of(study, variant)[0]:
            if row["verdict"] != "untrusted" and row["role"] in roles_in_detail(study):
                by_metric.setdefault(row["metric"], []).append(row | {"variant": variant})
    parts = [part for results in by_metric.values() if (part := _metric(study, results))]
    text = "These help to understand a result. They carry no verdict of their own."
    if not study.is_in_full:
        text += (
            f" This report has over {MAX_RESULTS_IN_FULL:,} results, so it gives such detail only for primaries "
            "and guardrails. The marts results_over_time and segment_results have it for every metric."
        )
    if parts:
        yield Block("Over time and by segment", text, parts=parts)
    yield from _definitions(study)


def _metric(study: StudyRows, results: list[Row]) -> Block | None:
    charts = [draw(study, result) for result in results for draw in (_over_time, _by_day)]
    segments = [part for result in results for part in _segments(study, result)]
    if not (any(charts) or segments):
        return None
    title, role = wording.metric_name(results[0]), results[0]["role"]
    return Block(title, charts=charts, parts=segments, is_folded=role != "primary")


def _bounds(result: Row, of: str) -> list[str]:
    """The columns of the kind of interval that the result itself has."""
    prefix = ("anytime_" if is_watched(result) else "") + ("lift_" if of == "lift" else "")
    return [f"{prefix}ci_low", f"{prefix}ci_high"]


def _over_time(study: StudyRows, result: Row) -> Chart | None:
    of = "effect" if result["decision_lift_low"] is None else "lift"
    days, query = study.select(
        "results_over_time",
        " ".join(["day", of, *_bounds(result, of)]),
        metric=result["metric"],
        variant=result["variant"],
        caveat=None,
    )
    points = [Point(*day.values()) for day in days]
    if not points:
        return None
    last, decided = (
        points[-1].low,
        result["decision_lift_low" if of == "lift" else "decision_ci_low"],
    )
    if last is not None and decided is not None and math.isclose(last, decided, rel_tol=1e-6):
        ending = "and its last day is the one in the table of results"
    elif result["stopping"] == "sequential":
        ending = "here for looks without end. The table's differs, as it allows only for those that were planned"
    else:
        ending = "here for complete windows. The table's differs, as it also allows for windows that grow"
    text = f"Each day counts everyone whose outcome was known by then. The band is the {study.interval_name}, {ending}."
    if not is_watched(result):
        text += " Earlier days were no planned look, so they decide nothing."
    return chart(
        f"{_subject(study, result)}: the {'lift' if of == 'lift' else 'difference'} over time",
        text,
        [Series(points, is_cropped=True)],
        y_unit="lift" if of == "lift" else "points" if result["is_rate"] else "number",
        query=query,
    )


def _by_day(study: StudyRows, result: Row) -> Chart | None:
    days, query = study.select(
        "effect_by_day",
        "day effect ci_low ci_high",
        metric=result["metric"],
        variant=result["variant"],
        caveat=None,
    )
    return chart(
        f"{_subject(study, result)}: each day alone",
        "An effect that wears off falls towards 0 here. This measures single days in place of the whole "
        "window, so its size and its band are not those of the table.",
        [Series([Point(*day.values()) for day in days], is_cropped=True)],
        y_unit="points" if result["is_rate"] else "number",
        x_title="Days since assignment",
        query=query,
    )


def _subject(study: StudyRows, result: Row) -> str:
    return f"{wording.metric_name(result)}, {result['variant']} against {study.status['control']}"


def _segments(study: StudyRows, result: Row) -> Iterator[Block]:
    own, bounds = {key: result[key] for key in ("metric", "variant")}, _bounds(result, "lift")
    bounds += _bounds(result, "effect")
    by_attribute: dict[str, list[Row]] = {}
    for row in study.select("segment_results", "segment_by heterogeneity_p_value", **own)[0]:
        by_attribute.setdefault(row["segment_by"], []).append(row)
    for attribute, segments in by_attribute.items():
        # A tiny segment is no evidence, and might be one person.
        rows, query = study.select(
            "segment_results",
            " ".join(["segment", ESTIMATE, *bounds]),
            **own,
            segment_by=attribute,
            caveat=None,
        )
        cells = [
            {"Segment": Cell(row["segment"])}
            | comparison_cells(study, row, [row[c] for c in bounds], result["is_rate"], "plain")
            for row in rows
        ]
        text = _heterogeneity(segments[0]["heterogeneity_p_value"], study.status["alpha"])
        text += " A segment has fewer profiles than the whole, so its interval is wider."
        if n_hidden := len(segments) - len(rows):
            text += f" Too small to show: {wording.counted(n_hidden, 'segment')}."
        yield Block(f"{_subject(study, result)}: by {attribute}", text.strip(), Table(cells, query))


def _heterogeneity(p: float | None, alpha: float) -> str:
    if p is None:
        return ""
    found = "seems to vary" if p < alpha else "is not shown to vary"
    return f"The difference {found} between these segments (p-value {wording.p_value(p)})."


def _definitions(study: StudyRows) -> Iterator[Block]:
    rows, query = study.select(
        "experiment_metrics", "metric percentile role description definition unit better"
    )
    cells = [
        {
            "Metric": Cell(wording.metric_name(row), row["role"]),
            "Definition": Cell(
                row["description"] or row["definition"] or wording.NONE,
                " ".join(_small_print(row)),
                "words",
            ),
        }
        for row in rows
    ]
    if cells:
        yield Block("What the metrics mean", table=Table(cells, query))


def _small_print(metric: Row) -> Iterator[str]:
    if metric["description"] and metric["definition"]:
        yield metric["definition"]
    if metric["unit"]:
        yield f"It is in {metric['unit']}."
    if metric["better"] == "lower":
        yield "Lower is better."
