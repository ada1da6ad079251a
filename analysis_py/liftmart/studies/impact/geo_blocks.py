"""The weights of a geo test, on its page."""

from collections.abc import Iterator

from liftmart.report import wording
from liftmart.report.charts import Point, Series, chart
from liftmart.report.content import Bar, Block, Cell, Table
from liftmart.report.sections import StudyRows
from liftmart.studies.impact.wording import METHOD_NAMES, time_of

_SHOWN = 12  # regions


def weight_blocks(study: StudyRows, period: str) -> Iterator[Block]:
    headline, *others = (row["method"] for row in study.rows("impact_results"))
    parts = [
        Block(
            f"Weights by the second method: {METHOD_NAMES[m]}", *_regions(study, m), is_folded=True
        )
        for m in others
    ]
    text, table = _regions(study, headline)
    yield Block("The regions' weights", text, table, parts=parts)

    rows, query = study.select("impact_weights", "name weight", method=headline, kind="period")
    if rows:
        points = [Point(time_of(row["name"]), row["weight"], 0, row["weight"]) for row in rows]
        drawn = chart(
            f"The weight of each {period} before the launch",
            "The gap to the controls is compared with its mean over these, which are most like the time since the launch.",
            [Series([p if p.y else Point(p.x, None) for p in points], mark="dots")],
            y_unit="percent",
            query=query,
        )
        yield Block("The periods' weights", charts=[drawn], is_folded=True)


def _regions(study: StudyRows, method: str) -> tuple[str, Table]:
    controls, _ = study.select("impact_weights", "name weight", method=method, kind="control")
    shown = [row["name"] for row in controls[:_SHOWN] if row["weight"]]
    rows, query = study.select(
        "impact_weights", "name weight", method=method, kind="control", name=shown
    )
    cells = [
        {
            "Control": Cell(row["name"]),
            "Weight": Cell(f"{(weight := row['weight']):.1%}"),
            "To scale": Cell("", style="range", bar=Bar(weight, 0, weight, "plain")),
        }
        for row in rows
    ]
    text = "The counterfactual follows this weighted mean of the controls."
    if rest := [row["weight"] for row in controls[len(shown) :]]:
        text += f" Not shown: {wording.counted(len(rest), 'control')}, with {wording.share(sum(rest))} of the weight."
    return text, Table(cells, query)
