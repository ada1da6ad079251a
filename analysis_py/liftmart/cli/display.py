"""Results as tables for a terminal. Users' text is never read as markup."""

import math
import sys

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from liftmart.pipeline import Run
from liftmart.warehouse import Row

_COLOURS = {
    "better": "green",
    "equivalent": "green",
    "non_inferior": "green",
    "ship": "bold green",
    "do_not_ship": "bold red",
    "investigate": "bold red",
    "worse": "red",
    "untrusted": "bold red",
    "pending": "yellow",
    "insufficient_data": "yellow",
}


def show_run(run: Run) -> None:
    console = _console()
    for (name,), checks in run.checks.group_by("experiment_id", maintain_order=True):
        results = run.results.filter(experiment_id=name)
        console.print(f"\n{name}", style="bold")
        for (variant,), rows in results.group_by("variant", maintain_order=True):
            is_fixed = rows["stopping"][0] == "fixed"
            rule = "intervals for one planned look" if is_fixed else "always-valid intervals"
            console.print(f"{variant} against control, with {100 * (1 - run.alpha):g}% {rule}")
            console.print(_results_table(rows))
            advice = run.recommendations.filter(experiment_id=name, variant=variant).row(
                0, named=True
            )
            label = advice["recommendation"], _COLOURS.get(advice["recommendation"], "bold")
            console.print(Text.assemble(label, f": {advice['reason']}"), soft_wrap=True)
        held_up = results.filter(verdict="insufficient_data")
        for verdict, reason in (
            held_up.select("verdict", "reason").unique(maintain_order=True).rows()
        ):
            console.print(Text.assemble((f"{verdict}: ", "yellow"), reason), soft_wrap=True)
        for check in checks.filter(pl.col("status") != "pass").to_dicts():
            label = check["status"], "bold red" if check["status"] == "fail" else "yellow"
            console.print(
                Text.assemble(label, f" {check['subject']}: {check['message']}"), soft_wrap=True
            )
        console.print(
            f"{checks.filter(status='pass').height} of {checks.height} checks pass", style="dim"
        )
    for (study,), rows in run.selection_bias.group_by("study", maintain_order=True):
        _show_selection_bias(console, study, rows, run.alpha)
    console.print(
        f"\nPublished {run.warehouse} as of {run.as_of:%Y-%m-%d %H:%M} UTC", soft_wrap=True
    )


def _show_selection_bias(console: Console, study: str, rows: pl.DataFrame, alpha: float) -> None:
    console.print(f"\n{study}", style="bold")
    console.print("The population's mean, as selection depends more on the outcome itself (φ)")
    interval = f"{100 * (1 - alpha):g}% interval"
    table = _table(
        "outcome", "answers", "sample", "φ = 0", "φ = 0.5", "φ = 1", interval, "r", "verdict"
    )
    notes = []
    for (outcome,), curve in rows.group_by("outcome", maintain_order=True):
        row = curve.row(0, named=True)
        adjusted = curve.filter(pl.col("phi").is_in([0.0, 0.5, 1.0]))["adjusted_mean"]
        means = [row["sample_mean"], *adjusted, row["overall_low"], row["overall_high"]]
        *points, low, high = (_level(mean, row["method"] == "mubp") for mean in means)
        table.add_row(
            outcome,
            f"{row['n_sample']:,}",
            *points,
            "–" if row["overall_low"] is None else f"[{low}, {high}]",
            "–" if row["proxy_correlation"] is None else f"{row['proxy_correlation']:.2f}",
            Text(row["verdict"], style="" if row["verdict"] == "bounded" else "yellow"),
        )
        if row["verdict"] != "bounded":
            notes.append(f"{outcome}: {row['reason']}")
        elif row["threshold"] is not None:
            point = "at no φ" if row["tipping_phi"] is None else f"at φ = {row['tipping_phi']:.2f}"
            notes.append(f"{outcome} crosses {row['threshold']:g} {point}.")
    console.print(table)
    for note in notes:
        console.print(note, soft_wrap=True)


def show_truth(truth: pl.DataFrame) -> None:
    table = _table("experiment", "variant", "metric", "true effect", "estimate", "holds it")
    for row in truth.to_dicts():
        table.add_row(
            row["experiment_id"],
            row["variant"],
            row["metric"],
            _effect(row, "true_effect"),
            f"{_effect(row, 'effect')} {_interval(row, 'low', 'high')}",
            "yes" if row["low"] <= row["true_effect"] <= row["high"] else "no",
        )
    console = _console()
    console.print("\nThe demo's intervals beside the effects that it planted", style="bold")
    console.print(table)


def show_calibration(found: pl.DataFrame) -> None:
    shares = {
        "false_positive_rate": "false positives",
        "coverage": "coverage",
        "lift_coverage": "lift coverage",
    }
    table = _table(
        "metric", "method", "units", "tests", "no verdict", *shares.values(), "holds its level"
    )
    for row in found.to_dicts():
        table.add_row(
            row["metric"],
            row["method"],
            *(f"{row[count]:,}" for count in ("n_units", "n_tests", "n_without_verdict")),
            *("–" if row[share] is None else f"{row[share]:.1%}" for share in shares),
            {True: "yes", False: "no", None: "–"}[row["holds_level"]],
        )
    _console().print(table)


def _console() -> Console:
    # A log file has no width to fit.
    width = None if sys.stdout.isatty() else 200
    return Console(markup=False, highlight=False, emoji=False, width=width)


def _table(*headers: str) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for header in headers:
        is_number = header in ("profiles", "control", "effect", "lift", "p", "true effect")
        table.add_column(header, justify="right" if is_number else "left", overflow="fold")
    return table


def _results_table(results: pl.DataFrame) -> Table:
    table = _table("metric", "profiles", "control", "effect", "interval", "lift", "p", "verdict")
    for row in results.to_dicts():
        is_watched = row["role"] == "guardrail" and row["verdict"] == "pending"
        prefix = "anytime_" if row["stopping"] == "anytime" or is_watched else ""
        p = row["p_adjusted"]
        table.add_row(
            Text(row["metric"], style="bold" if row["role"] == "primary" else ""),
            f"{row['n_control'] + row['n_treatment']:,}",
            _level(row["control_mean"], row["is_rate"]),
            _effect(row, "effect"),
            _interval(row, f"{prefix}ci_low", f"{prefix}ci_high"),
            "–" if row["lift"] is None else f"{row['lift']:+.1%}",
            "–" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}",
            Text(row["verdict"], style=_COLOURS.get(row["verdict"], "")),
        )
    return table


def _level(mean: float | None, is_rate: bool) -> str:
    return "–" if mean is None else f"{mean:.2%}" if is_rate else _number(mean).lstrip("+")


def _effect(row: Row, column: str) -> str:
    if row[column] is None:
        return "–"
    return f"{100 * row[column]:+.2f} pp" if row["is_rate"] else _number(row[column])


def _interval(row: Row, low: str, high: str) -> str:
    if row[low] is None:
        return "–"
    return f"[{_effect(row, low)}, {_effect(row, high)}]".replace(" pp", "")


def _number(value: float) -> str:
    """Three significant digits, and all the digits before the point."""
    magnitude = math.floor(math.log10(abs(value))) if value else 2
    return f"{value:+,.{max(2 - magnitude, 0)}f}" if magnitude > -6 else f"{value:+.2e}"
