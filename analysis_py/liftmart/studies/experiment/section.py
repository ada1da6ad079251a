"""What the report says of one experiment."""

import re
from collections.abc import Iterator

import polars as pl

from liftmart.report import wording
from liftmart.report.content import Block, Figure, Finding, PlainTable, Summary, Tone, bar, tone_of
from liftmart.report.holdouts import holdout_blocks, holdout_tables
from liftmart.report.sections import Marts, StudyRows
from liftmart.studies.experiment import (
    cohort_blocks,
    course_blocks,
    result_blocks,
    sentences,
    terms,
)
from liftmart.studies.experiment.stored import with_decision_intervals
from liftmart.studies.experiment.switchback_block import switchback_blocks
from liftmart.warehouse import Row

LABEL = "experiment"
ID_COLUMN = "experiment_id"
CSV_FILE = "results.csv"
READS = (
    *("experiment_results", "experiment_estimates", "experiment_checks"),
    *("experiment_recommendations", "segment_results", "results_over_time", "metric_coverage"),
    *("experiment_enrolment", "experiment_funnel", "funnel_steps", "results_so_far"),
    *("variant_comparisons", "effect_by_day", "experiments", "experiment_metrics"),
    *("experiment_links", "experiment_attrition", "result_attrition"),
    *("holdout_results", "holdout_launches", "programme_experiments"),
)
TERMS = terms.TERMS
design = sentences.design
_STATES = {
    "planned": "It has not begun.",
    "running": "It is still running.",
    "idle": "Nobody has been assigned for over a week.",
    "maturing": "Its last profiles are still being measured.",
    "ended": "It has ended.",
    "stopped": "It was stopped.",
}


def summary(study: StudyRows) -> Summary:
    about = next(iter(study.rows("experiments")), {})
    metrics = {row["metric"]: row for row in study.rows("experiment_metrics")}
    findings, tables = [], list[PlainTable]()
    for advice in study.rows("experiment_recommendations"):
        results, _ = result_blocks.results_of(study, advice["variant"])
        so_far, _ = result_blocks.so_far_of(study, advice["variant"])
        findings.append(_finding(study, advice, results, so_far, metrics))
        tables += _tables(study, advice["variant"], results, so_far)
    tables += holdout_tables(study)

    checks = study.marts["experiment_checks"]
    concerns, _ = study.select(
        "experiment_checks", "status subject message", status=["fail", "warn"]
    )
    names = result_blocks.metric_names(study)
    warnings = [
        (check["status"], _with_subject(check, names))
        for check in sorted(concerns, key=lambda check: check["status"])
        if not any(check["message"] in finding.text for finding in findings)
    ]
    passed = (
        f"{checks.height - len(concerns)} of {checks.height} checks pass" if checks.height else ""
    )
    began = about.get("first_assigned_on")
    # Until a run has counted its profiles, nothing tells how far it has got.
    state = about.get("state") if study.status["run_id"] else None
    return Summary(
        findings,
        tables,
        warnings,
        passed,
        _facts(about, state, list(metrics.values())) | {"Launched": _launched(study)},
        about.get("owner"),
        state,
        began and str(began),
    )


def evidence(study: StudyRows) -> Iterator[Block]:
    yield from holdout_blocks(study, "Beside the launches that it covers", with_parts=True)
    for advice in study.rows("experiment_recommendations"):
        yield from result_blocks.variant_blocks(study, advice["variant"])
    yield from result_blocks.rival_blocks(study)
    yield from switchback_blocks(study)
    yield from course_blocks.metric_blocks(study)
    yield from cohort_blocks.cohort_blocks(study)


def exported(marts: Marts) -> Marts:
    return {
        "recommendations": marts["experiment_recommendations"],
        "results": with_decision_intervals(marts["experiment_results"]),
        "results_so_far": marts["results_so_far"],
        "checks": marts["experiment_checks"].filter(pl.col("status") != "pass"),
    }


def _launched(study: StudyRows) -> str | None:
    """What the config says went live."""
    stated = (row for row in study.rows("programme_experiments") if row["outcome_from"] == "config")
    return next((row["variant"] or "Nothing went live." for row in stated), None)


def _with_subject(check: Row, metric_names: dict[str, str]) -> str:
    subject = metric_names.get(check["subject"]) or check["subject"]
    is_named = re.search(rf"(?<!\w){re.escape(subject)}(?!\w)", check["message"])
    return str(check["message"]) if is_named else f"{subject}: {check['message']}"


def _finding(
    study: StudyRows, advice: Row, results: list[Row], so_far: list[Row], metrics: dict[str, Row]
) -> Finding:
    """Its figures are those that the advice rests on: any harm, and then the primaries."""
    word, tone = advice["recommendation"], tone_of(advice["recommendation"])
    harmed = [row for row in results if row["verdict"] == "worse" and row["role"] != "secondary"]
    alarms = [] if harmed else [row for row in so_far if row["is_harm"]]
    known = [row for row in results if row["effect"] is not None]
    primaries = [row for row in (*known, *so_far) if row["role"] == "primary"]
    shown: dict[str, Row] = {}
    for row in (*harmed, *alarms, *primaries) if word != "investigate" else ():
        shown.setdefault(row["metric"], row)
    figures = [
        _figure(study, row, metrics.get(metric, {}), is_won=word == "ship")
        for metric, row in shown.items()
        if row["effect"] is not None and (not row["caveat"] or row in harmed + alarms)
    ]
    is_over = any(about["state"] in ("ended", "stopped") for about in study.rows("experiments"))
    if word == "do_not_ship" and not is_over and any(row["is_harm"] for row in so_far):
        tone = "alarm"
    return Finding(
        wording.spaced(word), tone, sentences.headline(advice), advice["reason"], figures
    )


def _figure(study: StudyRows, row: Row, metric: Row, is_won: bool) -> Figure:
    name, is_early = wording.metric_name(row), "verdict" not in row
    meaning = metric.get("description") or metric.get("definition")
    if meaning and metric["better"] == "lower":
        meaning = f"{meaning.removesuffix('.')}. Lower is better."
    if is_early:
        tone: Tone = "bad" if row["is_harm"] else "muted"
        low, high = row["ci_low"], row["ci_high"]
    else:
        tone = "plain" if row["verdict"] == "better" and not is_won else tone_of(row["verdict"])
        low, high = row["decision_ci_low"], row["decision_ci_high"]
    lifts = row.get("decision_lift_low"), row.get("decision_lift_high")
    if drawn := bar(row["lift"], *lifts, tone):
        label, value, bounds = "Lift", wording.lift(row["lift"]), wording.lift_range(*lifts)
    else:
        label, value = "Difference", wording.effect(row["effect"], row["is_rate"])
        bounds, drawn = (
            wording.effect_range(low, high, row["is_rate"]),
            bar(row["effect"], low, high, tone),
        )
    return Figure(
        f"{label} in {name}{' so far' if is_early or row['verdict'] == 'pending' else ''}",
        value,
        f"{study.interval_name} {bounds}" if drawn else "It has no interval yet",
        drawn,
        f"What {name} measures: {meaning}" if meaning else "",
        row["lift"],
    )


def _tables(
    study: StudyRows, variant: str, results: list[Row], so_far: list[Row]
) -> Iterator[PlainTable]:
    def cells(row: Row, low: float | None, high: float | None) -> dict[str, str]:
        return {
            "metric": wording.metric_name(row),
            result_blocks.counted_units(study): f"{row['n_control'] + row['n_treatment']:,}",
            "control": wording.level(row["control_mean"], row["is_rate"]),
            "effect": wording.effect(row["effect"], row["is_rate"]),
            "interval": wording.interval(low, high, row["is_rate"]),
            "lift": wording.lift(row["lift"]),
        }

    pair = f"{variant} against {study.status['control']}"
    if results:
        rows = [
            cells(row, row["decision_ci_low"], row["decision_ci_high"])
            | {"p": result_blocks.p_value(row), "verdict": row["verdict"]}
            for row in results
        ]
        caption = f"{pair}, with {result_blocks.interval_kind(study, results)}"
        yield PlainTable(caption, rows, result_blocks.reasons_of(results))
    if early := [row for row in so_far if row["is_early"]]:
        rows = [
            cells(row, *result_blocks.early_bounds(row)) | {"alarm": result_blocks.early_word(row)}
            for row in early
        ]
        yield PlainTable(f"So far, {pair}, from unfinished windows, which name no winner", rows)


def _facts(about: Row, state: str | None, metrics: list[Row]) -> dict[str, str | None]:
    def named(role: str) -> str:
        return wording.listed(wording.metric_name(row) for row in metrics if row["role"] == role)

    if not about:
        return {}
    first, last = about["first_assigned_on"], about["last_assigned_on"]
    units = "Periods" if about.get("randomised_unit") == "period" else "Profiles"
    dates = [f"{units} were assigned from {first} to {last}."] if first else []
    dates += [_STATES[state]] if state else []
    return {
        "Hypothesis": about["hypothesis"],
        "The change": about["description"],
        "Dates": " ".join(dates),
        "Decided by": named("primary"),
        "Guardrails": named("guardrail") or "None were set.",
        "Tags": about["tags"],
    }
