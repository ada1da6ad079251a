"""Results as tables for a terminal. Users' text is never read as markup."""

import sys

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from liftmart.report import wording
from liftmart.report.sections import Summary, each_study
from liftmart.report.validations import unread_warnings
from liftmart.runs.pipeline import Run
from liftmart.studies import SECTIONS

_COLOURS = {
    **dict.fromkeys(["better", "ship"], "green"),
    **dict.fromkeys(["worse", "do_not_ship"], "red"),
    **dict.fromkeys(["untrusted", "investigate", "fail", "harm"], "bold red"),
    **dict.fromkeys(["pending", "insufficient_data", "cannot_bound", "warn", "stale"], "yellow"),
}
_MAX_WITH_TABLES = 30  # beyond so many studies, the tables are left to the report
_NUMBERS = "profiles", "control", "effect", "lift", "p", "true effect"


def show_run(run: Run) -> None:
    console = _console()
    for status, section, own in each_study(run.marts, SECTIONS):
        is_fresh = status["run_id"] == run.run_id
        if is_fresh or status["status"] != "current":
            console.print(f"\n{status['name']}", style="bold")
        if status["status"] == "kept":
            _say(console, "kept", f": {status['note']}")
        if stale := wording.staleness(status):
            _say(console, "stale", f": {stale}")
        elif is_fresh and own:
            for summary in section.summaries(own, status):
                _show_summary(console, summary, with_table=run.status.height <= _MAX_WITH_TABLES)
    for warning in unread_warnings(run.marts, run.run_id):
        _say(console, "warn", f" {warning}")
    if run.reused:
        console.print(f"\nUnchanged, so not rebuilt: {', '.join(run.reused)}", style="dim")
    marts = "not published, since this is a preview" if run.is_preview else run.warehouse
    console.print(f"\nMarts   {marts}, as of {run.as_of:%Y-%m-%d %H:%M} UTC", soft_wrap=True)
    console.print(f"Report  {run.report}", soft_wrap=True)


def _show_summary(console: Console, summary: Summary, with_table: bool) -> None:
    if summary.table and with_table:
        console.print(summary.caption)
        console.print(_table(summary.table))
    if summary.advice:
        _say(console, summary.advice.verdict, f": {summary.advice.text}")
    else:
        for note in summary.notes:
            console.print(note, soft_wrap=True)
    for word, rest in summary.remarks:
        _say(console, word, rest)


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
        {"metric": row["metric"], "method": row["method"]}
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


def _say(console: Console, word: str, rest: str) -> None:
    console.print(Text.assemble((word, _COLOURS.get(word, "bold")), rest), soft_wrap=True)


def _table(rows: list[dict[str, str]]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for header in rows[0]:
        table.add_column(header, justify="right" if header in _NUMBERS else "left", overflow="fold")
    for row in rows:
        styles = {header: _COLOURS.get(row.get(header, ""), "") for header in ("verdict", "alarm")}
        table.add_row(*(Text(cell, style=styles.get(header, "")) for header, cell in row.items()))
    return table
