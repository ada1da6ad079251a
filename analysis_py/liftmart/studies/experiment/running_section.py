"""What the report shows of an experiment's course: results so far, days, and rival variants."""

from collections.abc import Iterator

from liftmart.report import charts, wording
from liftmart.report.sections import Marts, Summary
from liftmart.warehouse import Row


def rows_of(marts: Marts, mart: str, variant: str | None = None) -> list[Row]:
    """There are none where the results come from a release that had no such mart."""
    return [row for row in marts[mart].to_dicts() if variant is None or row["variant"] == variant]


def so_far(marts: Marts, variant: str, control: str) -> Summary | None:
    """Only while it holds more than the headline does."""
    rows = rows_of(marts, "results_so_far", variant)
    if not any(row["is_early"] for row in rows):
        return None
    table = [
        wording.estimate_cells(
            row, *((None, None) if row["caveat"] else (row["ci_low"], row["ci_high"]))
        )
        | {"alarm": "harm" if row["is_harm"] else "too little data" if row["caveat"] else ""}
        for row in rows
    ]
    caption = f"So far, {variant} against {control}: early results from unfinished windows, which name no winner"
    return Summary(caption, table, [], [])


def by_day(marts: Marts, results: list[Row]) -> Iterator[tuple[str, str, charts.Spec]]:
    rows = rows_of(marts, "effect_by_day", results[0]["variant"]) if results else []
    for result in results:
        scale = 100 if result["is_rate"] else 1
        days = [row for row in rows if row["metric"] == result["metric"] and not row["caveat"]]
        # The last days have the fewest profiles, and their bands would flatten the rest.
        points = [
            {
                "x": row["day"],
                "value": scale * row["effect"],
                "low": scale * row["ci_low"],
                "high": scale * row["ci_high"],
            }
            for row in days
            if row["se"] <= 6 * min(day["se"] for day in days)
        ]
        if chart := charts.band(points, "days since assignment", "+,~f", [0], "plain"):
            yield (
                result["metric"],
                "effect that day" + ", in percentage points" * result["is_rate"],
                chart,
            )


def rivals(marts: Marts, control: str, is_rate: dict[str, bool]) -> list[Row]:
    """The primaries' comparisons among the variants other than the control."""
    return [
        {
            "metric": wording.metric_name(row),
            "variant": row["variant"],
            "against": row["baseline"],
            "verdict": row["verdict"].replace("_", " "),
            "effect": wording.effect(row["effect"], is_rate[row["metric"]]),
            "interval": wording.interval(row["ci_low"], row["ci_high"], is_rate[row["metric"]]),
        }
        for row in rows_of(marts, "variant_comparisons")
        if row["role"] == "primary" and control not in (row["variant"], row["baseline"])
    ]
