"""Results as tables for a terminal. Users' text is never read as markup."""

import sys
from collections.abc import Iterator

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from liftmart.report import programme, wording
from liftmart.report.content import WARNING_WORDS, Summary, Tone, tone_of
from liftmart.report.sections import StudyRows, each_study
from liftmart.report.validations import unread_warnings
from liftmart.runs.pipeline import Run
from liftmart.studies import SECTIONS

_COLOURS = {
    **{"good": "green", "bad": "red", "warn": "yellow", "stale": "yellow"},
    **dict.fromkeys(["alarm", "untrusted"], "bold red"),
}
_MAX_WITH_TABLES = 30  # beyond so many studies, the tables are left to the report
_NUMBERS = "profiles", "periods", "control", "effect", "lift", "shrunk", "p", "true effect"


def show_run(run: Run) -> None:
    console = _console()
    studies = list(each_study(run.marts, SECTIONS))
    settled = [study for study in studies if _is_settled(study, run)]
    for study in (study for study in studies if not _is_settled(study, run)):
        status, is_fresh = study.status["status"], study.status["run_id"] == run.run_id
        if is_fresh or status != "current":
            console.print(f"\n{study.name}", style="bold")
        if status == "kept":
            _say(console, "Kept.", "plain", study.status["note"])
        if is_fresh or study.is_stopped:
            with_tables = not study.is_stopped and len(studies) - len(settled) <= _MAX_WITH_TABLES
            _show_summary(console, study.summary, with_tables)
    if rows := [row for study in settled for row in _settled_rows(study)]:
        console.print("\nAlready decided, as launched says", style="bold")
        console.print(_table(rows))
    for warning in [*unread_warnings(run.marts, run.run_id), *programme.mistakes(run.marts)]:
        _say(console, "Warning:", "warn", warning)
    if run.reused:
        console.print(f"\nUnchanged, so not rebuilt: {', '.join(run.reused)}", style="dim")
    marts = "not published, since this is a preview" if run.is_preview else run.warehouse
    console.print(f"\nMarts   {marts}, as of {run.as_of:%Y-%m-%d %H:%M} UTC", soft_wrap=True)
    console.print(f"Report  {run.report}", soft_wrap=True)


def _is_settled(study: StudyRows, run: Run) -> bool:
    is_fresh = study.status["status"] == "current" and study.status["run_id"] == run.run_id
    return is_fresh and programme.is_settled(study)


def _settled_rows(study: StudyRows) -> Iterator[dict[str, str]]:
    [fate] = study.rows("programme_experiments")
    for row in study.rows("experiment_results"):
        if row["role"] == "primary" or row["verdict"] == "worse":
            yield {
                "experiment": study.name,
                "variant": row["variant"],
                "launched": "yes" if row["variant"] == fate["variant"] else "no",
                "metric": wording.metric_name(row),
                "lift": wording.lift(row["lift"]),
                "shrunk": wording.lift(row["shrunk_lift"]),
                "verdict": row["verdict"],
            }


def _show_summary(console: Console, summary: Summary, with_tables: bool) -> None:
    for finding in summary.findings:
        _say(console, finding.headline, finding.tone, finding.text)
    for status, sentence in summary.warnings:
        _say(console, f"{WARNING_WORDS[status]}:", tone_of(status), sentence)
    for table in summary.tables if with_tables else ():
        console.print(f"{table.caption}:", soft_wrap=True)
        console.print(_table(table.rows))
        for note in table.notes:
            console.print(note, soft_wrap=True)
    if summary.checks:
        console.print(summary.checks)


def show_truth(truth: pl.DataFrame) -> None:
    rows = [
        {
            "experiment": row["experiment_id"],
            "variant": row["variant"],
            "metric": row["metric"],
            "true effect": wording.effect(row["true_effect"], row["is_rate"]),
            "effect": wording.effect(row["effect"], row["is_rate"]),
            "interval": wording.interval(row["low"], row["high"], row["is_rate"]),
            "holds it": "yes" if row["low"] <= row["true_effect"] <= row["high"] else "no",
        }
        for row in truth.drop_nulls("low").to_dicts()
    ]
    if rows:
        _console().print("\nThe demo's intervals beside the effects that it planted", style="bold")
        _console().print(_table(rows))


def show_calibration(found: pl.DataFrame) -> None:
    counts = {"units": "n_units", "tests": "n_tests", "no verdict": "n_without_verdict"}
    shares = {
        "false positives": "false_positive_rate",
        "coverage": "coverage",
        "lift coverage": "lift_coverage",
    }
    rows = [
        {"metric": wording.metric_name(row), "method": row["method"]}
        | {label: f"{row[column]:,}" for label, column in counts.items()}
        | {label: wording.level(row[column], is_rate=True) for label, column in shares.items()}
        | {"holds its level": {True: "yes", False: "no", None: wording.NONE}[row["holds_level"]]}
        for row in found.to_dicts()
    ]
    _console().print(_table(rows))


def _console() -> Console:
    # A log file has no width to fit.
    width = None if sys.stdout.isatty() else 200
    return Console(markup=False, highlight=False, emoji=False, width=width)


def _say(console: Console, opening: str, tone: Tone, rest: str) -> None:
    style = f"bold {_COLOURS.get(tone, '')}"
    console.print(Text.assemble((opening, style), f" {rest}"), soft_wrap=True)


def _table(rows: list[dict[str, str]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for header in rows[0]:
        table.add_column(header, justify="right" if header in _NUMBERS else "left", overflow="fold")
    for row in rows:
        styles = {h: _COLOURS.get(tone_of(row.get(h, "")), "") for h in ("verdict", "alarm")}
        table.add_row(*(Text(cell, style=styles.get(header, "")) for header, cell in row.items()))
    return table
