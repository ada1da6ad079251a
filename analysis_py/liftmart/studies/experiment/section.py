"""What the report shows of one experiment."""

from collections.abc import Iterator

import polars as pl

from liftmart.report import charts, wording
from liftmart.report.sections import Finding, Marts, Summary
from liftmart.studies.experiment import running_section
from liftmart.studies.experiment.stored import with_decision_intervals
from liftmart.warehouse import Row

LABEL = "experiment"
ID_COLUMN = "experiment_id"
CSV_FILE = "results.csv"
READS = (
    *(
        "experiment_results",
        "experiment_estimates",
        "experiment_checks",
        "experiment_recommendations",
    ),
    *(
        "segment_results",
        "results_over_time",
        "metric_coverage",
        "experiment_enrolment",
        "experiment_funnel",
        "funnel_steps",
    ),
    *(
        "results_so_far",
        "variant_comparisons",
        "effect_by_day",
        "experiments",
        "experiment_metrics",
        "experiment_links",
    ),
)
_SENTENCES = {
    "ship": "Ship {}",
    "do_not_ship": "Do not ship {}",
    "wait": "Wait before deciding on {}",
    "undecided": "The data do not decide on {}",
    "investigate": "Investigate before acting on {}",
}
_TONES = {
    **dict.fromkeys(["better", "ship"], "good"),
    **dict.fromkeys(["worse", "do_not_ship"], "bad"),
    **dict.fromkeys(["inconclusive", "equivalent", "non_inferior", "undecided"], "plain"),
}
_LEFT_OUT = {
    "analysed": "analysed",
    "not_triggered": "never triggered",
    "excluded": "left out by where",
    "undecided": "where unknown",
    "conflict": "in two variants",
    "stray": "not in that phase",
    "unassigned": "no variant",
}


def summaries(marts: Marts, status: Row) -> list[Summary]:
    """For each variant its results, and any so far. Then one of the checks."""
    results, found, shown = with_decision_intervals(marts["experiment_results"]).to_dicts(), [], []
    for row in marts["experiment_recommendations"].to_dicts():
        own = [result for result in results if result["variant"] == row["variant"]]
        advice = Finding(
            row["recommendation"], _advice_tone(row, status), row["variant"], row["reason"]
        )
        caption = f"{row['variant']} against {status['control']}, with {wording.interval_kind(own, status['alpha'])}"
        notes = list(dict.fromkeys(result["note"] for result in own if result["note"]))
        early = running_section.so_far(marts, row["variant"], status["control"])
        # Until some window has closed, the results so far stand alone.
        rows = own if not early or any(result["n_units"] for result in own) else []
        found.append(
            Summary(caption, list(map(wording.result_cells, rows)), notes, [advice], advice)
        )
        found += [early] if early else []
        shown += rows
    checks = marts["experiment_checks"]
    concerns = checks.filter(pl.col("status") != "pass").to_dicts()
    remarks = [
        *dict.fromkeys(
            (r["verdict"], f" {r['metric']}: {r['reason']}") for r in shown if _is_puzzling(r)
        ),
        *dict.fromkeys(
            (r["verdict"], f": {r['reason']}") for r in shown if r["verdict"] == "insufficient_data"
        ),
        *((check["status"], f" {check['subject']}: {check['message']}") for check in concerns),
        ("", f"{checks.height - len(concerns)} of {checks.height} checks pass"),
    ]
    return [*found, Summary("", [], [], [], remarks=remarks)]


def exported(marts: Marts) -> Marts:
    return {
        "recommendations": marts["experiment_recommendations"],
        "results": with_decision_intervals(marts["experiment_results"]),
        "results_so_far": marts["results_so_far"],
        "checks": marts["experiment_checks"].filter(pl.col("status") != "pass"),
    }


def view(marts: Marts, status: Row) -> Row:
    checks = marts["experiment_checks"]
    balance = [
        {
            "label": c["subject"],
            "value": c["value"],
            "text": c["message"],
            "tone": "bad" if c["status"] == "fail" else "plain",
        }
        for c in checks.filter(check_name="balance").to_dicts()
    ]
    results = with_decision_intervals(marts["experiment_results"])
    return {
        "about": next(iter(running_section.rows_of(marts, "experiments")), None),
        "words": {
            row["metric"]: row for row in running_section.rows_of(marts, "experiment_metrics")
        },
        "variants": list(_variants(marts | {"experiment_results": results}, status)),
        "rivals": running_section.rivals(
            marts, status["control"], dict(results["metric", "is_rate"].rows())
        ),
        "checks": checks.sort(pl.col("status") == "pass", "status", maintain_order=True).to_dicts(),
        "health": {s: checks.filter(status=s).height for s in ("fail", "warn", "pass")},
        "enrolment": _enrolment(marts["experiment_enrolment"]),
        "coverage": _coverage(marts["metric_coverage"], marts["experiment_results"]["metric"]),
        "links": _links(marts["experiment_links"]),
        "funnel": _funnel(marts["experiment_funnel"]),
        "steps": _steps(running_section.rows_of(marts, "funnel_steps"), status["control"]),
        "balance": charts.forest(
            [r | {"low": 0, "high": r["value"]} for r in balance],
            "largest difference, in standard deviations",
            "+f",
            0.1,
        ),
    }


def _is_puzzling(result: Row) -> bool:
    """Whether it has no verdict, beside an interval that excludes 0."""
    is_open = result["verdict"] == "inconclusive" or (result["verdict"], result["stopping"]) == (
        "pending",
        "sequential",
    )
    return is_open and (result["decision_ci_low"] or 0) * (result["decision_ci_high"] or 0) > 0


def _tone(word: str, status: Row) -> str:
    """Only a current, settled result may be green."""
    return _TONES.get(word, "muted") if not wording.staleness(status) else "muted"


def _advice_tone(row: Row, status: Row) -> str:
    return (
        "alarm" if row["recommendation"] == "investigate" else _tone(row["recommendation"], status)
    )


def _variants(own: dict[str, pl.DataFrame], status: Row) -> Iterator[Row]:
    for advice in own["experiment_recommendations"].to_dicts():
        of_variant = {
            mart: frame.filter(variant=advice["variant"])
            for mart, frame in own.items()
            if "variant" in frame
        }
        results = of_variant["experiment_results"].to_dicts()
        trusted = [result for result in results if result["verdict"] != "untrusted"]
        errors = of_variant["experiment_estimates"].select("metric", "method", "se").rows()
        gains = {(metric, method): se for metric, method, se in errors}
        yield advice | {
            "sentence": _SENTENCES[advice["recommendation"]].format(advice["variant"]),
            "tone": _advice_tone(advice, status),
            "intervals": wording.interval_kind(results, status["alpha"]),
            "rows": [
                {
                    "cells": wording.result_cells(r),
                    "tone": _tone(r["verdict"], status),
                    "gain": _gain(r, gains),
                    "chance": wording.chance(r["chance_to_win"]),
                    "needs_reason": _is_puzzling(r)
                    or r["verdict"] in ("insufficient_data", "untrusted"),
                }
                | r
                for r in results
            ],
            "forest": charts.forest(
                [
                    _lift(r, _tone(r["verdict"], status))
                    for r in trusted
                    if r["decision_lift_low"] is not None and not r["caveat"]
                ],
                "lift",
                "+~%",
            ),
            "so_far": running_section.so_far(own, advice["variant"], status["control"]),
            "by_day": list(running_section.by_day(own, trusted)),
            "over_time": [
                (wording.metric_name(r), _unit(r), chart)
                for r in trusted
                if r["role"] != "secondary" and (chart := _over_time(r, of_variant))
            ],
            "segments": [
                view for r in trusted if r["role"] == "primary" for view in _segments(r, of_variant)
            ],
        }


def _unit(result: Row) -> str:
    return "effect, in percentage points" if result["is_rate"] else "effect"


def _in_units(estimates: pl.DataFrame, result: Row) -> pl.DataFrame:
    """A rate's effect is drawn in points, so that it can't be read as a lift."""
    effects = pl.col("effect", "ci_low", "ci_high", "anytime_ci_low", "anytime_ci_high")
    return estimates.filter(metric=result["metric"]).with_columns(
        effects * (100 if result["is_rate"] else 1)
    )


def _lift(row: Row, tone: str) -> Row:
    low, high = row["decision_lift_low"], row["decision_lift_high"]
    text = f"{row['lift']:+.1%} [{low:+.1%}, {high:+.1%}]"
    return {
        "label": wording.metric_name(row),
        "value": row["lift"],
        "low": low,
        "high": high,
        "tone": tone,
        "text": text,
    }


def _gain(result: Row, errors: dict[tuple[str, str], float | None]) -> str:
    """The share of variance that the covariates removed from the design's own estimate."""
    unadjusted = (
        errors.get((result["metric"], method)) for method in ("cluster", "stratified", "welch")
    )
    plain = next(filter(None, unadjusted), None)
    if result["method"] not in ("regression", "cuped") or not (plain and result["se"]):
        return wording.NONE
    return f"{1 - (result['se'] / plain) ** 2:.0%}"


def _over_time(result: Row, marts: dict[str, pl.DataFrame]) -> charts.Spec | None:
    days = _in_units(marts["results_over_time"], result).filter(pl.col("caveat").is_null())
    days = days.drop_nulls("anytime_ci_low")
    # The first days' bands are so wide that they would flatten the rest.
    width = pl.col("anytime_ci_high") - pl.col("anytime_ci_low")
    rows = days.filter(width <= 6 * width.min()).select(
        x=pl.col("day").dt.strftime("%FT00:00:00Z"),
        value="effect",
        low="anytime_ci_low",
        high="anytime_ci_high",
    )
    return charts.band(rows.to_dicts(), None, "+,~f", [0], "plain")


def _segments(result: Row, marts: dict[str, pl.DataFrame]) -> Iterator[Row]:
    prefix = wording.interval_prefix(result)
    for part in _in_units(marts["segment_results"], result).partition_by("segment_by"):
        # A tiny segment is no evidence, and might be one person.
        sound = [
            row
            for row in part.to_dicts()
            if not row["caveat"] and row[f"{prefix}ci_low"] is not None
        ]
        points = [
            {
                "label": row["segment"],
                "value": row["effect"],
                "low": row[f"{prefix}ci_low"],
                "high": row[f"{prefix}ci_high"],
            }
            for row in sound
        ]
        points = [
            p | {"tone": "plain", "text": wording.interval(p["low"], p["high"], False)}
            for p in points
        ]
        yield {
            "title": f"{wording.metric_name(result)} by {part['segment_by'][0]}",
            "p": wording.p_value(part["heterogeneity_p_value"][0]),
            "n_hidden": part.height - len(sound),
            "chart": charts.forest(points, _unit(result), "+,~f"),
        }


def _enrolment(enrolment: pl.DataFrame) -> list[Row]:
    totals = (
        enrolment.group_by("variant", "status")
        .agg(pl.sum("n_profiles"))
        .sort("variant", nulls_last=True)
    )
    counts = {(variant, status): n for variant, status, n in totals.rows()}
    statuses = [status for status in _LEFT_OUT if status in totals["status"]]
    return [
        {"variant": variant or "(none)"}
        | {_LEFT_OUT[s]: f"{counts.get((variant, s), 0):,}" for s in statuses}
        for variant in totals["variant"].unique(maintain_order=True)
    ]


def _coverage(coverage: pl.DataFrame, metrics: pl.Series) -> list[Row]:
    columns = {
        "known": "n_complete",
        "immature": "n_immature",
        "log gap": "n_log_gap",
        "missing": "n_missing",
    }
    totals = (
        coverage.group_by("metric")
        .agg(pl.sum(*columns.values()))
        .rows_by_key("metric", named=True, unique=True)
    )
    return [
        {"metric": metric}
        | {label: f"{totals.get(metric, {}).get(c, 0):,}" for label, c in columns.items()}
        for metric in metrics.unique(maintain_order=True)
    ]


def _links(links: pl.DataFrame) -> list[Row]:
    counts = {
        "profiles": "n_profiles",
        "linked": "n_linked",
        "before exposure": "n_linked_before",
        "links": "n_links",
        "ambiguous": "n_ambiguous_links",
        "events": "n_events",
        "through a link": "n_linked_events",
    }
    return [
        {"variant": row["variant"]} | {label: f"{row[c]:,}" for label, c in counts.items()}
        for row in links.to_dicts()
    ]


def _funnel(funnel: pl.DataFrame) -> list[Row]:
    steps = {
        "assigned": "n_assigned",
        "exposed": "n_exposed",
        "exposed, with outcome": "n_exposed_with_outcome",
    }
    return [
        {"metric": row["metric"], "variant": row["variant"]}
        | {label: f"{row[c]:,}" for label, c in steps.items()}
        for row in funnel.to_dicts()
    ]


def _steps(rows: list[Row], control: str) -> dict[str, list[Row]]:
    """For each funnel, a row for each step and two columns for each variant."""
    funnels: dict[str, dict[int, Row]] = {}
    for row in sorted(
        rows, key=lambda r: (r["metric"], r["step"], r["variant"] != control, r["variant"])
    ):
        label = f"{row['step']}. {row['row_filter'] or row['log_name']}"
        cells = funnels.setdefault(row["metric"], {}).setdefault(row["step"], {"step": label})
        cells[f"{row['variant']} profiles"] = f"{row['n_profiles']:,}"
        cells[f"{row['variant']} drop-off"] = wording.level(row["drop_off"], is_rate=True)
    return {metric: list(steps.values()) for metric, steps in funnels.items()}
