"""Results for a program, a spreadsheet, or a chat message."""

import json
import re
from collections.abc import Mapping
from textwrap import indent

import polars as pl

from liftmart.report import programme
from liftmart.report.content import WARNING_WORDS
from liftmart.report.sections import Marts, Section, StudyRows
from liftmart.report.stops import Stop


def as_json(marts: Marts, sections: Mapping[str, Section]) -> str:
    summary = {
        "run": marts["run_history"].drop("error").row(-1, named=True),
        "status": marts["analysis_status"].to_dicts(),
        **{
            key: rows.to_dicts()
            for s in sections.values()
            for key, rows in s.exported(marts).items()
        },
        **{mart: marts[mart].to_dicts() for mart in programme.MARTS},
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


def as_markdown(studies: list[StudyRows], stop: Stop | None) -> str:
    blocks = []
    if stop:
        sentences = " ".join([*stop.gaps.values(), stop.affected, stop.remedy])
        blocks += [f"**{_plain(stop.headline)}** {_plain(sentences)}", indent(stop.message, "    ")]
    for study in studies:
        summary = study.summary
        blocks.append(f"### {_plain(study.name)}")
        if study.status["status"] == "kept":
            blocks.append(f"**Kept.** {_plain(study.status['note'])}")
        blocks += [f"**{_plain(own.headline)}** {_plain(own.text)}" for own in summary.findings]
        blocks += [f"**{WARNING_WORDS[s]}:** {_plain(text)}" for s, text in summary.warnings]
        for table in () if study.is_stopped else summary.tables:
            blocks += [_plain(f"{table.caption}:"), _table(table.rows), *map(_plain, table.notes)]
    return "\n\n".join(blocks) + "\n"


def _table(rows: list[dict[str, str]]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(map(_plain, row.values()) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _plain(text: str) -> str:
    """Escapes markup. An underscore inside a word is none."""
    return re.sub(r"[\\`*\[\]<>|~&#@$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))
