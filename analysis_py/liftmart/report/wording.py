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
    """Anyone who reads a pending result is peeking, so it gets the always-valid interval too."""
    return "anytime_" if result["stopping"] == "anytime" or result["verdict"] == "pending" else ""


def result_cells(result: Row) -> dict[str, str]:
    prefix, is_rate = interval_prefix(result), result["is_rate"]
    return {
        "metric": result["metric"],
        "profiles": f"{result['n_control'] + result['n_treatment']:,}",
        "control": level(result["control_mean"], is_rate),
        "effect": effect(result["effect"], is_rate),
        "interval": interval(result[f"{prefix}ci_low"], result[f"{prefix}ci_high"], is_rate),
        "lift": NONE if result["lift"] is None else f"{result['lift']:+.1%}",
        "p": NONE
        if result["verdict"] in ("pending", "untrusted")
        else p_value(result["p_adjusted"]),
        "verdict": result["verdict"],
    }


def interval_kind(results: list[Row], alpha: float) -> str:
    is_watched = any(interval_prefix(result) for result in results)
    return f"{100 * (1 - alpha):g}% " + (
        "always-valid intervals" if is_watched else "intervals for one planned look"
    )


def staleness(status: Row) -> str | None:
    if status["status"] in ("current", "kept"):
        return None
    kept = (
        f"These results are as of {status['as_of']:%Y-%m-%d %H:%M} UTC."
        if status["as_of"]
        else "It has no results yet."
    )
    return f"The last run stopped at {status['cause']}. {kept}"
