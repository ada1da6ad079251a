"""A holdout beside its launches, on its own page and in the programme's section."""

from collections.abc import Iterator

import polars as pl

from liftmart.report import wording
from liftmart.report.content import Block, Cell, PlainTable, Table, badge, bar
from liftmart.report.queries import Query, Wanted, select
from liftmart.report.sections import StudyRows
from liftmart.warehouse import Row

_LIFTS = {"holdout_lift": "Holdout", "expected_lift": "Launches", "summed_lift": "Plain sum"}
_COLUMNS = [
    *("metric", "variant", "basis", "disagrees"),
    *(f"{name}{end}" for name in _LIFTS for end in ("", "_low", "_high")),
]
_WORDS = {True: "disagree", False: "consistent", None: "not compared"}
_STATUSES = {
    "counted": "Counted",
    "not_launched": "Not launched",
    "not_finished": "Not finished",
    "no_metric": "It lacks the metric",
    "no_result": "It has no reliable result",
}
SOURCES = {"config": "as stated", "recommendation": "as recommended"}


def holdout_blocks(study: StudyRows, title: str, with_parts: bool) -> Iterator[Block]:
    """Nothing, unless it is a holdout. Without its parts, only its primaries are given."""
    only: dict[str, Wanted] = {} if with_parts else {"role": "primary"}
    rows, query = study.select(
        "holdout_results", " ".join([*_COLUMNS, "note"]), "row_order", **only
    )
    if not rows:
        return
    text = (
        f"The holdout takes {study.status['control']} to have had none of the launches. Their lifts are "
        "compounded, and each counts for the share of the holdout's time that it was live. That assumes that "
        "each reached everyone else, and that its effect lasts. The plain sum only adds them up."
    )
    cells = [_cells(row) for row in rows]
    notes = [*_conclusions(rows), *dict.fromkeys(row["note"] for row in rows if row["note"])]
    parts = [_launches(study.name, study.marts["holdout_launches"])] if with_parts else []
    yield Block(title, text, Table(cells, query), notes=notes, parts=parts)


def holdout_tables(study: StudyRows) -> Iterator[PlainTable]:
    if rows := study.rows("holdout_results"):
        cells = [
            {"metric": row["metric"], "variant": row["variant"], "lifts": row["basis"]}
            | {
                label.lower(): f"{wording.lift(row[name])} ({_range(row, name)})"
                if row[name] is not None
                else wording.NONE
                for name, label in _LIFTS.items()
            }
            | {"result": _WORDS[row["disagrees"]]}
            for row in rows
        ]
        notes = list(dict.fromkeys(row["note"] for row in rows if row["note"]))
        yield PlainTable("Beside the launches that it covers, compounded", cells, notes)


def _range(row: Row, name: str) -> str:
    return wording.lift_range(row[f"{name}_low"], row[f"{name}_high"])


def _cells(row: Row) -> dict[str, Cell]:
    def drawn(name: str) -> Cell:
        if row[name] is None:
            return Cell(wording.NONE, style="range")
        own = bar(row[name], row[f"{name}_low"], row[f"{name}_high"], "plain")
        return Cell(wording.lift(row[name]), _range(row, name), "range", bar=own)

    summed = "" if row["summed_lift"] is None else _range(row, "summed_lift")
    return {
        "Metric": Cell(row["metric"], f"{row['variant']}, beside {row['basis']} lifts"),
        "Result": badge(_WORDS[row["disagrees"]], "warn" if row["disagrees"] else "muted"),
        "Measured by the holdout": drawn("holdout_lift"),
        "Expected of the launches": drawn("expected_lift"),
        "Plain sum": Cell(wording.lift(row["summed_lift"]), summed),
    }


def _conclusions(rows: list[Row]) -> Iterator[str]:
    for row in (row for row in rows if row["disagrees"]):
        is_less = abs(row["holdout_lift"]) < abs(row["expected_lift"])
        if not is_less or row["holdout_lift"] * row["expected_lift"] < 0:
            why = "Effects may have changed with time, or it may hold back something that is not listed."
        elif row["basis"] == "raw":
            why = "Winners' raw lifts tend to be too large."
        else:
            why = "Effects may have faded, or got in each other's way, or reached fewer profiles."
        yield (
            f"On {row['metric']}, the holdout shows {wording.lift(row['holdout_lift'])} where the "
            f"{row['basis']} lifts promise {wording.lift(row['expected_lift'])}. {why}"
        )


def _launches(holdout: str, mart: pl.DataFrame) -> Block:
    columns = "launch launch_variant outcome_from metric launch_metric status launched_on"
    query = Query(
        "holdout_launches",
        [*columns.split(), "lift", "shrunk_lift", "share_live"],
        {"experiment_id": holdout, "variant": mart["variant"][0]},
    )
    rows, found = select(mart, query)
    cells = [
        {
            "Experiment": Cell(
                row["launch"],
                f"{row['launch_variant']}, {SOURCES[row['outcome_from']]}"
                if row["launch_variant"]
                else "",
            ),
            "Metric": Cell(row["launch_metric"] or row["metric"], style="words"),
            "Status": Cell(_STATUSES[row["status"]], style="words"),
            "Live from": Cell(str(row["launched_on"] or wording.NONE), style="words"),
            "Share of the time": Cell(wording.share(row["share_live"])),
            "Lift": Cell(wording.lift(row["lift"])),
            "Shrunk lift": Cell(wording.lift(row["shrunk_lift"])),
        }
        for row in rows
    ]
    return Block("The experiments that it covers", table=Table(cells, found), is_folded=True)
