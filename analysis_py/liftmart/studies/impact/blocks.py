"""The evidence on an impact study's page: the series, each method's estimate, and the placebos."""

from collections.abc import Iterator
from dataclasses import replace
from statistics import NormalDist

from liftmart.report import wording
from liftmart.report.charts import Chart, Point, Series, chart
from liftmart.report.content import Bar, Block, Cell, Table, badge, bar, estimate_cells, tone_of
from liftmart.report.sections import StudyRows
from liftmart.report.wording import NONE, level
from liftmart.studies.impact.geo_blocks import weight_blocks
from liftmart.studies.impact.wording import METHOD_NAMES, each, time_of
from liftmart.warehouse import Row

_SHOWN_BEFORE = 120  # periods, or three times those after the launch if that is more
_HOURS_SHOWN_BEFORE = 14 * 24


def is_geo_test(result: Row) -> bool:
    return result["method"] not in ("bsts", "did")


def baseline_of(result: Row) -> str:
    """What the response is compared with."""
    return "counterfactual" if is_geo_test(result) else "forecast"


def impact_blocks(study: StudyRows, period: str) -> Iterator[Block]:
    first = study.rows("impact_results")[0]
    is_drawn = first["effect"] is not None and first["verdict"] != "untrusted"
    charts = list(_series_charts(study, first, period, is_drawn))
    notes = [first["note"]] if first["note"] else []
    if any(charts) or notes:
        yield Block("What happened", charts=charts[:1], notes=notes)
    if is_drawn:
        yield Block("The effect over time", charts=charts[1:])
    if first["effect"] is not None:
        yield _estimates(study, period)
        if is_geo_test(first):
            yield from weight_blocks(study, period)
        yield _placebos(study, is_geo_test(first))
    if (controls := _controls(study)).rows:
        text = "How often the forecast uses each control, and how far it moves when that control moves by 1."
        yield Block("The controls", text, controls, is_folded=True)


def _series_charts(
    study: StudyRows, result: Row, period: str, with_effect: bool
) -> Iterator[Chart | None]:
    numbers = study.marts["impact_series"]["period_number"]
    first = -max(
        _HOURS_SHOWN_BEFORE if period == "hour" else _SHOWN_BEFORE, 3 * int((numbers >= 0).sum())
    )
    launch = next(
        (time_of(r["period"]) for r in study.rows("impact_series") if not r["period_number"]), None
    )

    def drawn(title: str, text: str, since: int, *lines: tuple[str, Series]) -> Chart | None:
        columns = " ".join(["period period_number", *(own for own, _ in lines)])
        rows, query = study.select("impact_series", columns, "period_number")
        shown = [row for row in rows if row["period_number"] >= since]
        series = [
            style._replace(
                points=[Point(time_of(r["period"]), *(r[c] for c in own.split())) for r in shown]
            )
            for own, style in lines
        ]
        is_level = lines[-1][0] == "actual"
        query = query and replace(query, label="SQL for the whole series")
        x_rule = launch if since else None
        return chart(
            title, text, series, y_rule=None if is_level else 0, x_rule=x_rule, query=query
        )

    subject = result["response"].replace("the mean of ", "mean of ", 1)
    band = f"The band is the {study.interval_name}"
    actual = "actual", Series([], "Actual", colour="ink")
    if not with_effect:
        yield drawn(
            f"Actual {subject} in each {period}", "The upright line is the launch.", first, actual
        )
        return
    baseline = baseline_of(result)
    label = f"{baseline.capitalize()} with no launch"
    yield drawn(
        f"Actual and {baseline} {subject} in each {period}",
        "The upright line is the launch. After it, the gap between the two lines is the effect.",
        first,
        ("predicted predicted_low predicted_high", Series([], label, "dashed")),
        actual,
    )
    yield drawn(
        f"Effect in each {period}",
        f"{band} for a single {period}, so it is wider than that of the average effect.",
        first,
        ("effect effect_low effect_high", Series([])),
    )
    yield drawn(
        "Cumulative effect",
        f"{band} of the total since the launch.",
        0,
        ("cumulative_effect cumulative_low cumulative_high", Series([])),
    )


def _estimates(study: StudyRows, period: str) -> Block:
    columns = "method verdict effect ci_low ci_high lift lift_ci_low lift_ci_high cumulative_effect reason"
    rows, query = study.select("impact_results", columns)
    cells = []
    for row in rows:
        tone, lifts = (
            tone_of(row["verdict"]),
            wording.lift_range(row["lift_ci_low"], row["lift_ci_high"]),
        )
        if tone in ("good", "bad") and row["verdict"] != rows[0]["verdict"]:
            tone = "plain"  # a cross-check does not overrule the headline
        sizes = {
            "Lift": Cell(wording.lift(row["lift"]), "" if lifts == NONE else lifts),
            "In all": Cell(wording.effect(row["cumulative_effect"], False)),
        }
        cells.append(
            {"Method": Cell(METHOD_NAMES[row["method"]]), "Verdict": badge(row["verdict"], tone)}
            | estimate_cells(f"Effect {each(period)}", study.interval_name, row, False, tone)
            | {
                h: Cell(c.text, style="void") if tone == "untrusted" else c
                for h, c in sizes.items()
            }
        )
    text = ""
    if len(rows) > 1:
        text = f"The first method, {rows[0]['method']}, gives the headline. "
        text += "The second is a cross-check with an interval of its own."
    notes = [f"{METHOD_NAMES[row['method']]}: {row['reason']}" for row in rows]
    return Block("The estimate", text, Table(cells, query), notes=notes)


def _placebos(study: StudyRows, is_geo: bool) -> Block:
    critical, charts = NormalDist().inv_cdf(1 - study.status["alpha"] / 2), []
    for method in study.marts["impact_results"]["method"]:
        columns = "first_period effect model_se is_covered"
        rows, query = study.select("impact_placebos", columns, method=method, kind="earlier")
        points: dict[bool, list[Point]] = {True: [], False: []}
        for row in rows:
            effect, reach = row["effect"], critical * row["model_se"]
            points[row["is_covered"]].append(
                Point(time_of(row["first_period"]), effect, effect - reach, effect + reach)
            )
        charts.append(
            chart(
                f"Placebo launches: {METHOD_NAMES[method]}",
                f"{len(points[False])} of {len(rows)} found an effect that was not there.",
                [
                    Series(points[True], "Holds 0, as it should", "dots", "muted"),
                    Series(points[False], "Misses 0", "dots", "bad"),
                ],
                x_title="When the placebo began",
                query=query,
            )
        )
    text = (
        "Each method was also tried on placebo launches before the real one, where its own interval should hold 0. "
        "Where those stray further than it allows, the real launch's interval is widened to match."
    )
    if is_geo:
        text = (
            "Each method was also tried on placebo launches: in the same regions on earlier dates, and in the "
            "controls on the real date. The effects that it found there are its errors, and they set the interval."
        )
    parts = [*_control_placebos(study, critical, is_geo), (_fit if is_geo else _diagnostics)(study)]
    return Block("Would it find an effect where there is none?", text, charts=charts, parts=parts)


def _control_placebos(study: StudyRows, critical: float, is_geo: bool) -> Iterator[Block]:
    def drawn(row: Row) -> Bar | None:
        """Controls have units of their own, so each is drawn in its standard errors."""
        z = row["effect"] / row["model_se"] if row["model_se"] else 0
        return bar(z, z - critical, z + critical, "muted" if row["is_covered"] else "bad")

    rows, query = study.select(
        "impact_placebos", "series method is_covered effect model_se", kind="control"
    )
    cells = [
        {
            "Control": Cell(row["series"], METHOD_NAMES[row["method"]]),
            "Outcome": badge("holds 0", "muted") if row["is_covered"] else badge("misses 0", "bad"),
            "Apparent effect, and its interval": Cell(
                wording.effect(row["effect"], False), style="range", bar=drawn(row)
            ),
            "Standard error": Cell(level(row["model_se"])),
        }
        for row in rows
    ]
    if cells:
        n_missed = sum(not row["is_covered"] for row in rows)
        text = (
            "The launch did not reach these, so no method should find an effect on them at its date. "
            "A miss means that the method is too sure of itself on that control, or that something else moved it."
        )
        title = f"Placebos on the controls: {n_missed} of {len(rows)} miss 0"
        yield Block(title, text, Table(cells, query), is_folded=is_geo or not n_missed)


def _diagnostics(study: StudyRows) -> Block:
    columns = "method model_ci_low model_ci_high widening placebo_error r_hat pre_trend_p_value"
    rows, query = study.select("impact_results", columns)
    cells = [
        {
            "Method": Cell(METHOD_NAMES[row["method"]]),
            "Interval before widening": Cell(
                wording.effect_range(row["model_ci_low"], row["model_ci_high"], False)
            ),
            "Widened by": Cell(NONE if row["widening"] is None else f"{row['widening']:.2f}×"),
            "Typical error on placebos": Cell(level(row["placebo_error"])),
            "R-hat": Cell(NONE if row["r_hat"] is None else f"{row['r_hat']:.2f}"),
            "Pre-trend p-value": Cell(wording.p_value(row["pre_trend_p_value"])),
        }
        for row in rows
    ]
    return Block("Statistical detail", table=Table(cells, query), is_folded=True)


def _fit(study: StudyRows) -> Block:
    rows, query = study.select("impact_results", "method fit_error placebo_error model_se")
    cells = [
        {
            "Method": Cell(METHOD_NAMES[row["method"]]),
            "Typical gap before the launch": Cell(level(row["fit_error"])),
            "Typical error on placebos": Cell(level(row["placebo_error"])),
            "Standard error": Cell(level(row["model_se"])),
        }
        for row in rows
    ]
    return Block("Statistical detail", table=Table(cells, query), is_folded=True)


def _controls(study: StudyRows) -> Table:
    columns = "name inclusion_probability estimate ci_low ci_high"
    rows, query = study.select("impact_parameters", columns, kind="control")
    cells = [
        {
            "Control": Cell(row["name"]),
            "Used": Cell(wording.share(row["inclusion_probability"])),
            "Moves it by": Cell(
                wording.number(row["estimate"]),
                wording.effect_range(row["ci_low"], row["ci_high"], False),
            ),
        }
        for row in rows
    ]
    return Table(cells, query)
