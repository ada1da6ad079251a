"""Results for a program, a spreadsheet, or a chat message."""

import json
import re

import polars as pl

from liftmart.report import wording

Marts = dict[str, pl.DataFrame]


def as_json(marts: Marts) -> str:
    summary = {
        "run": marts["run_history"].drop("error").row(-1, named=True),
        "status": marts["analysis_status"].to_dicts(),
        "recommendations": marts["experiment_recommendations"].to_dicts(),
        "results": marts["experiment_results"].to_dicts(),
        "checks": marts["experiment_checks"].filter(pl.col("status") != "pass").to_dicts(),
        "selection_bias": marts["selection_bias_results"]
        .filter(pl.col("phi").is_in([0.0, 0.5, 1.0]))
        .to_dicts(),
    }
    return (
        json.dumps(
            summary, indent=1, ensure_ascii=False, default=lambda time: time.isoformat() + "Z"
        )
        + "\n"
    )


def as_csv(frame: pl.DataFrame) -> str:
    """A quote keeps a spreadsheet from running a name as a formula, and the mark makes it UTF-8."""
    return (
        "\ufeff"
        + frame.with_columns(pl.col(pl.String).str.replace(r"^(\s*[=+\-@])", "'$1")).write_csv()
    )


def as_markdown(marts: Marts) -> str:
    blocks = []
    for status in marts["analysis_status"].to_dicts():
        blocks.append(f"### {_plain(status['name'])}")
        if stale := wording.staleness(status):
            blocks.append(f"**Stale.** {_plain(stale)}")
        if status["kind"] == "experiment":
            results = marts["experiment_results"].filter(experiment_id=status["name"])
            for advice in (
                marts["experiment_recommendations"].filter(experiment_id=status["name"]).to_dicts()
            ):
                rows = results.filter(variant=advice["variant"]).to_dicts()
                action = advice["recommendation"].replace("_", " ")
                blocks.append(
                    f"**{_plain(advice['variant'])}: {action}.** {_plain(advice['reason'])}"
                )
                blocks.append(_table([wording.result_cells(row) for row in rows]))
                notes = dict.fromkeys(row["note"] for row in rows if row["note"])
                kind = wording.interval_kind(rows, status["alpha"])
                blocks.append(
                    _plain(" ".join([f"Against {status['control']}, with {kind}.", *notes]))
                )
        elif (
            curves := marts["selection_bias_results"]
            .filter(study=status["name"])
            .partition_by("outcome")
        ):
            blocks.append(_table([wording.selection_cells(curve.to_dicts()) for curve in curves]))
            notes = dict.fromkeys(
                wording.selection_note(curve.row(0, named=True)) for curve in curves
            )
            blocks += [_plain(note) for note in notes if note]
    return "\n\n".join(blocks) + "\n"


def _table(rows: list[dict[str, str]]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(map(_plain, row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _plain(text: str) -> str:
    """Escapes markup. An underscore inside a word is none."""
    return re.sub(r"[\\`*\[\]<>|~&#@$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))
