"""The page's section on all the experiments together."""

import polars as pl

from liftmart.report import wording
from liftmart.report.content import Block, Cell, Table
from liftmart.report.holdouts import SOURCES, holdout_blocks
from liftmart.report.queries import Query, Wanted, select
from liftmart.report.sections import Marts, StudyRows
from liftmart.warehouse import Row

MARTS = (
    *("lift_priors", "holdout_results", "holdout_launches", "programme_experiments"),
    *("programme_quarters", "launch_worth", "programme_worth"),
)
TERMS = {
    "shrunk": (
        "Moved towards what this project's other experiments found, since a result that stands out "
        "was often lucky. The less precise it is, the further it moves."
    ),
    "holdout": "An experiment that keeps some profiles from several launches, to measure them together.",
}
_WORTH = "yearly_worth yearly_worth_low yearly_worth_high unit"
_MAX_UNFOLDED = 12


def programme_blocks(marts: Marts, studies: list[StudyRows]) -> list[Block]:
    """None until there are several experiments, and one of them has been decided."""
    fates = marts["programme_experiments"]
    if fates.height < 2 or fates["outcome_from"].is_null().all():
        return []
    holdouts = (
        block
        for study in studies
        if "holdout_results" in study.marts and not study.is_stopped
        for block in holdout_blocks(study, f"The holdout {study.name}", with_parts=False)
    )
    return [_quarters(marts), *_worth(marts), *holdouts, *_priors(marts)]


def mistakes(marts: Marts) -> list[str]:
    """In what the config says was launched."""
    fates = marts["programme_experiments"]
    return fates["note"].drop_nulls().to_list() if fates.height else []


def is_settled(study: StudyRows) -> bool:
    """Whether it is an experiment that has ended with nothing to warn of, and whose config says what went live."""
    fates = study.rows("programme_experiments") if "programme_experiments" in study.marts else []
    return (
        any(fate["outcome_from"] == "config" for fate in fates)
        and not (study.is_stopped or study.summary.warnings)
        and study.summary.state in ("ended", "stopped", "idle")
        and all(own.tone not in ("alarm", "untrusted") for own in study.summary.findings)
    )


def _select(
    marts: Marts, mart: str, columns: str, **conditions: Wanted
) -> tuple[list[Row], Query | None]:
    return select(marts[mart], Query(mart, columns.split(), conditions))


def _quarter(row: Row) -> str:
    return row["quarter"] or "No dates"


def _quarters(marts: Marts) -> Block:
    counts = {"Experiments": "n_experiments", "Decided": "n_decided", "Shipped": "n_shipped"}
    columns = f"quarter owner is_total {' '.join(counts.values())} share_shipped"
    fates = marts["programme_experiments"]
    only = {"is_total": True} if fates["owner"].is_null().all() else {}
    rows, query = _select(marts, "programme_quarters", f"{columns} median_days_to_decision", **only)
    cells = [
        {
            "Quarter": Cell(_quarter(row)) if row["is_total"] else Cell("", _quarter(row)),
            "Owner": Cell("All" if row["is_total"] else row["owner"] or "No owner", style="words"),
            **{
                header: Cell(f"{row[column]:,}", style="key" if row["is_total"] else "number")
                for header, column in counts.items()
            },
            "Share shipped": Cell(wording.share(row["share_shipped"])),
            "Median days to a decision": Cell(
                wording.NONE if (days := row["median_days_to_decision"]) is None else f"{days:g}"
            ),
        }
        for row in rows
    ]
    text = (
        "An experiment counts in the quarter of its launch or its decision, or in this one while it runs. "
        "Holdouts are left out."
    )
    notes = mistakes(marts)
    if n := fates.filter(outcome_from="recommendation").height:
        notes.append(
            f"For {wording.counted(n, 'experiment')}, the config does not say what went live, so the "
            "recommendation is taken to have been followed. Set launched to say."
        )
    if stale := fates.filter("is_stale")["experiment_id"].to_list():
        names = wording.listed(stale) if len(stale) <= 5 else f"{len(stale)} experiments"
        notes.append(f"The last run stopped, so this section uses earlier results for {names}.")
    return Block("Experiments by quarter and owner", text, Table(cells, query), notes=notes)


def _worth_cell(row: Row) -> Cell:
    if row["yearly_worth"] is None:
        return Cell(wording.NONE)
    bounds = wording.effect_range(row["yearly_worth_low"], row["yearly_worth_high"], False)
    return Cell(f"{wording.number(row['yearly_worth'])} {row['unit'] or ''}".strip(), bounds, "key")


def _worth(marts: Marts) -> list[Block]:
    """Of the metrics that some launch aimed at, or that have a unit, as money does."""
    launches = marts["launch_worth"]
    if launches.is_empty():
        return []
    shown = launches.filter((pl.col("role") == "primary") | (pl.col("unit") != "profiles"))
    metrics = shown["metric"].unique(maintain_order=True).to_list()
    columns = f"quarter metric n_launches n_counted n_shrunk {_WORTH}"
    rows, query = _select(marts, "programme_worth", columns, metric=metrics)
    cells = [
        {
            "Quarter": Cell(_quarter(row)),
            "Metric": Cell(row["metric"], style="words"),
            "Worth a year": _worth_cell(row),
            "Launches counted": Cell(f"{row['n_counted']} of {row['n_launches']}"),
            "Shrunk": Cell(str(row["n_shrunk"])),
        }
        for row in rows
    ]
    text = (
        "Each quarter's launches, added up. A launch's worth is its effect on a profile, times a year's "
        "profiles. The interval under it allows for the error of the effect, and not for that of the assumptions."
    )
    parts = [_launches(marts, metrics)]
    return [Block("What the launches are worth", text, Table(cells, query), parts=parts)]


def _launches(marts: Marts, metrics: list[str]) -> Block:
    columns = f"experiment_id variant outcome_from quarter metric {_WORTH} assumptions"
    rows, query = _select(marts, "launch_worth", columns, metric=metrics)
    cells = [
        {
            "Launch": Cell(
                row["experiment_id"],
                f"{row['variant']}, {SOURCES[row['outcome_from']]}, {_quarter(row)}",
            ),
            "Worth a year": _worth_cell(row),
            "Metric and assumptions": Cell(row["metric"], row["assumptions"], "words"),
        }
        for row in rows
    ]
    return Block("Each launch", table=Table(cells, query), is_folded=len(rows) > _MAX_UNFOLDED)


def _priors(marts: Marts) -> list[Block]:
    columns = "metric roles n_experiments n_needed lift_p10 lift_p50 lift_p90"
    rows, query = _select(marts, "lift_priors", columns)
    if not rows:
        return []
    roles = {"primary": "as a primary", "other": "in other roles", "all": "in any role"}
    cells = [
        {
            "Metric": Cell(row["metric"], roles[row["roles"]]),
            "Finished experiments": Cell(str(row["n_experiments"])),
            "Median true lift": Cell(wording.lift(row["lift_p50"])),
            "Eight in ten lie within": Cell(wording.lift_range(row["lift_p10"], row["lift_p90"])),
        }
        for row in rows
    ]
    text = (
        f"Once {rows[0]['n_needed']} experiments have finished on a metric, its lifts are shrunk by what "
        "they show of the true lifts, with the noise taken out."
    )
    return [Block("What lifts to expect", text, Table(cells, query), is_folded=True)]
