"""Results for a program, a spreadsheet, or a chat message."""

import json
import re

import polars as pl

from liftmart.config.project import STUDY_KINDS
from liftmart.report import kinds, wording
from liftmart.report.kinds import Marts


def as_json(marts: Marts) -> str:
    summary = {
        "run": marts["run_history"].drop("error").row(-1, named=True),
        "status": marts["analysis_status"].to_dicts(),
        "recommendations": marts["experiment_recommendations"].to_dicts(),
        "results": marts["experiment_results"].to_dicts(),
        "checks": marts["experiment_checks"].filter(pl.col("status") != "pass").to_dicts(),
    }
    for kind, study in STUDY_KINDS.items():
        results = marts[study.marts[0]]
        summary[kind] = kinds.module_of(kind).exported(results).to_dicts() if results.height else []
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
        if status["status"] == "kept":
            blocks.append(f"**Kept.** {_plain(status['note'])}")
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
        elif found := kinds.summary_of(marts, status):
            blocks += [_table(found.table), *map(_plain, dict.fromkeys(found.notes))]
    return "\n\n".join(blocks) + "\n"


def _table(rows: list[dict[str, str]]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(map(_plain, row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _plain(text: str) -> str:
    """Escapes markup. An underscore inside a word is none."""
    return re.sub(r"[\\`*\[\]<>|~&#@$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))
