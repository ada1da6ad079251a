"""Numbers as the terminal, the report and Markdown all show them."""

import math

from liftmart.warehouse import Row

NONE = "–"


def number(value: float) -> str:
    """Signed, with three significant digits, and all the digits before the point."""
    magnitude = math.floor(math.log10(abs(value))) if value else 2
    return f"{value:+,.{max(2 - magnitude, 0)}f}" if magnitude > -6 else f"{value:+.2e}"


def level(mean: float | None, is_rate: bool = False) -> str:
    return NONE if mean is None else f"{mean:.2%}" if is_rate else number(mean).lstrip("+")


def effect(value: float | None, is_rate: bool) -> str:
    return NONE if value is None else f"{100 * value:+.2f} pp" if is_rate else number(value)


def interval(low: float | None, high: float | None, is_rate: bool) -> str:
    if low is None or high is None:
        return NONE
    return f"[{effect(low, is_rate)}, {effect(high, is_rate)}]".replace(" pp", "")


def p_value(p: float | None) -> str:
    return NONE if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


def interval_prefix(result: Row) -> str:
    """Of its segments' intervals. Anyone who reads a pending result is peeking."""
    return "anytime_" if result["stopping"] != "fixed" or result["verdict"] == "pending" else ""


def metric_name(row: Row) -> str:
    """A quantile says what it is over, since one over profiles is easily taken for one over events."""
    return f"{row['metric']} ({row['percentile']})" if row.get("percentile") else str(row["metric"])


def estimate_cells(row: Row, low: float | None, high: float | None) -> dict[str, str]:
    is_rate = row["is_rate"]
    return {
        "metric": metric_name(row),
        "profiles": f"{row['n_control'] + row['n_treatment']:,}",
        "control": level(row["control_mean"], is_rate),
        "effect": effect(row["effect"], is_rate),
        "interval": interval(low, high, is_rate),
        "lift": NONE if row["lift"] is None else f"{row['lift']:+.1%}",
    }


def result_cells(result: Row) -> dict[str, str]:
    is_shown = result["verdict"] not in ("pending", "untrusted")
    return estimate_cells(result, result["decision_ci_low"], result["decision_ci_high"]) | {
        "p": p_value(result["p_adjusted"]) if is_shown else NONE,
        "verdict": result["verdict"],
    }


def chance(share: float | None) -> str:
    return (
        NONE
        if share is None
        else ">99%"
        if share > 0.99
        else "<1%"
        if share < 0.01
        else f"{share:.0%}"
    )


def interval_kind(results: list[Row], alpha: float) -> str:
    kind = "intervals for one planned look"
    if any(result["stopping"] == "sequential" for result in results):
        kind = "intervals that allow for daily looks until its end"
    elif any(map(interval_prefix, results)):
        kind = "always-valid intervals"
    return f"{100 * (1 - alpha):g}% {kind}"


def staleness(status: Row) -> str | None:
    if status["status"] in ("current", "kept"):
        return None
    kept = (
        f"These results are as of {status['as_of']:%Y-%m-%d %H:%M} UTC."
        if status["as_of"]
        else "It has no results yet."
    )
    return f"The last run stopped at {status['cause']}. {kept}"
