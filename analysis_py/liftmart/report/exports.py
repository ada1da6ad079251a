"""Results for a program, a spreadsheet, or a chat message."""

import json
import re
from collections.abc import Mapping

import polars as pl

from liftmart.report import wording
from liftmart.report.sections import Marts, Section, each_study


def as_json(marts: Marts, sections: Mapping[str, Section]) -> str:
    summary = {
        "run": marts["run_history"].drop("error").row(-1, named=True),
        "status": marts["analysis_status"].to_dicts(),
        **{
            key: rows.to_dicts()
            for s in sections.values()
            for key, rows in s.exported(marts).items()
        },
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


def as_markdown(marts: Marts, sections: Mapping[str, Section]) -> str:
    blocks = []
    for status, section, own in each_study(marts, sections):
        blocks.append(f"### {_plain(status['name'])}")
        if stale := wording.staleness(status):
            blocks.append(f"**Stale.** {_plain(stale)}")
        if status["status"] == "kept":
            blocks.append(f"**Kept.** {_plain(status['note'])}")
        for summary in section.summaries(own, status) if own else ():
            if advice := summary.advice:
                action = advice.verdict.replace("_", " ")
                blocks.append(f"**{_plain(advice.subject)}: {action}.** {_plain(advice.text)}")
            if summary.table:
                notes = dict.fromkeys([f"{summary.caption}.", *summary.notes])
                blocks += [_table(summary.table), *map(_plain, notes)]
    return "\n\n".join(blocks) + "\n"


def _table(rows: list[dict[str, str]]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(map(_plain, row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _plain(text: str) -> str:
    """Escapes markup. An underscore inside a word is none."""
    return re.sub(r"[\\`*\[\]<>|~&#@$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))
