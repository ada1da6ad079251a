"""Results as tables for a terminal. Users' text is never read as markup."""

import sys

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from liftmart.pipeline import Run
from liftmart.report import kinds, wording
from liftmart.warehouse import Row

_COLOURS = {
    **dict.fromkeys(["better", "ship"], "green"),
    **dict.fromkeys(["worse", "do_not_ship"], "red"),
    **dict.fromkeys(["untrusted", "investigate", "fail"], "bold red"),
    **dict.fromkeys(["pending", "insufficient_data", "cannot_bound", "warn", "stale"], "yellow"),
}
_NUMBERS = "profiles", "control", "effect", "lift", "p", "true effect"


def show_run(run: Run) -> None:
    console = _console()
    for status in run.status.to_dicts():
        is_fresh = status["run_id"] == run.run_id
        if is_fresh or status["status"] != "current":
            console.print(f"\n{status['name']}", style="bold")
        if status["status"] == "kept":
            _say(console, "kept", f": {status['note']}")
        if stale := wording.staleness(status):
            _say(console, "stale", f": {stale}")
        elif is_fresh:
            (_show_experiment if status["kind"] == "experiment" else _show_study)(
                console, run, status
            )
    if run.reused:
        console.print(f"\nUnchanged, so not rebuilt: {', '.join(run.reused)}", style="dim")
    console.print(
        f"\nMarts   {run.warehouse}, as of {run.as_of:%Y-%m-%d %H:%M} UTC", soft_wrap=True
    )
    console.print(f"Report  {run.report}", soft_wrap=True)


def _show_experiment(console: Console, run: Run, status: Row) -> None:
    results, checks = (
        frame.filter(experiment_id=status["name"]) for frame in (run.results, run.checks)
    )
    for advice in run.recommendations.filter(experiment_id=status["name"]).to_dicts():
        rows = results.filter(variant=advice["variant"]).to_dicts()
        kind = wording.interval_kind(rows, status["alpha"])
        console.print(f"{advice['variant']} against {status['control']}, with {kind}")
        console.print(_table([wording.result_cells(row) for row in rows]))
        _say(console, advice["recommendation"], f": {advice['reason']}")
    for reason in results.filter(verdict="insufficient_data")["reason"].unique(maintain_order=True):
        _say(console, "insufficient_data", f": {reason}")
    for check in checks.filter(pl.col("status") != "pass").to_dicts():
        _say(console, check["status"], f" {check['subject']}: {check['message']}")
    console.print(
        f"{checks.filter(status='pass').height} of {checks.height} checks pass", style="dim"
    )


def _show_study(console: Console, run: Run, status: Row) -> None:
    if summary := kinds.summary_of(run.marts, status):
        console.print(summary.caption)
        console.print(_table(summary.table))
        for note in summary.notes:
            console.print(note, soft_wrap=True)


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
        styles = {"verdict": _COLOURS.get(row.get("verdict", ""), "")}
        table.add_row(*(Text(cell, style=styles.get(header, "")) for header, cell in row.items()))
    return table
