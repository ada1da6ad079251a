"""An experiment's tables of results: each variant against the control, so far, and against its rivals."""

from collections.abc import Iterator
from dataclasses import replace

from liftmart.report import wording
from liftmart.report.content import Block, Cell, Table, Tone, badge, bar, estimate_cells, tone_of
from liftmart.report.queries import Query
from liftmart.report.sections import StudyRows
from liftmart.studies.experiment.stored import with_decision_intervals
from liftmart.warehouse import Row

DECIDING = ["primary", "guardrail"]
ESTIMATE = "control_mean treatment_mean effect lift n_control n_treatment"
_DECISION = "decision_lift_low decision_lift_high decision_ci_low decision_ci_high"
_RESULT = f"metric percentile role verdict {ESTIMATE} {_DECISION}"
_REMARKS = "p_adjusted is_rate n_units stopping caveat reason note anytime_ci_low"
_SO_FAR = (
    "metric percentile role is_harm control_mean effect ci_low ci_high lift n_control n_treatment"
)


def results_of(study: StudyRows, variant: str) -> tuple[list[Row], Query | None]:
    """None until some window has closed, if there are results so far to stand in."""
    marts = study.marts | {
        "experiment_results": with_decision_intervals(study.marts["experiment_results"])
    }
    rows, query = replace(study, marts=marts).select(
        "experiment_results", f"{_RESULT} {_REMARKS}", variant=variant
    )
    if not any(row["n_units"] for row in rows) and so_far_of(study, variant, is_early=True)[0]:
        return [], None
    return rows, query and replace(query, columns=_RESULT.split())


def so_far_of(study: StudyRows, variant: str, **only: bool) -> tuple[list[Row], Query | None]:
    """A row that is not early repeats the headline, with the interval of the alarm."""
    columns = f"{_SO_FAR} is_rate is_early is_trusted caveat"
    rows, query = study.select("results_so_far", columns, "row_order", variant=variant, **only)
    return rows, query and replace(query, columns=_SO_FAR.split())


def early_bounds(row: Row) -> tuple[float | None, float | None]:
    return (None, None) if row["caveat"] and not row["is_harm"] else (row["ci_low"], row["ci_high"])


def early_word(row: Row) -> str:
    if not row["is_trusted"]:
        return "untrusted"
    return "harm" if row["is_harm"] else "too little data" if row["caveat"] else "none"


def p_value(result: Row) -> str:
    is_shown = result["verdict"] not in ("pending", "untrusted")
    return wording.p_value(result["p_adjusted"] if is_shown else None)


def is_watched(result: Row) -> bool:
    """Whether its interval allows for many looks, as any does before the planned look has come."""
    low = result["decision_ci_low"]
    is_early = result["verdict"] == "pending" or (
        low is not None and low == result["anytime_ci_low"]
    )
    return bool(result["stopping"] != "fixed" or is_early)


def interval_kind(study: StudyRows, results: list[Row]) -> str:
    if any(result["stopping"] == "sequential" for result in results):
        return f"{study.interval_name}s that allow for a look every day until its end"
    if all(map(is_watched, results)):
        return f"{study.interval_name}s that allow for a look on any day"
    if any(map(is_watched, results)):
        return f"{study.interval_name}s for one planned look, or for any day until that has come"
    return f"{study.interval_name}s for one planned look"


def reasons_of(results: list[Row]) -> list[str]:
    """Those that a verdict's word does not give, each once, after the metrics that have it."""
    names: dict[str, list[str]] = {}
    for row in filter(_needs_its_reason, results):
        names.setdefault(row["reason"], []).append(wording.metric_name(row))
    return [f"{wording.listed(own)}: {reason}" for reason, own in names.items()]


def metric_names(study: StudyRows) -> dict[str, str]:
    """For the marts that do not say what a quantile is over."""
    return {row["metric"]: wording.metric_name(row) for row in study.rows("experiment_metrics")}


def counted_units(study: StudyRows) -> str:
    """What n_control and n_treatment count."""
    units = {row.get("randomised_unit") for row in study.rows("experiments")}
    return "periods" if "period" in units else "profiles"


def comparison_cells(
    study: StudyRows, row: Row, bounds: list[float | None], is_rate: bool, tone: Tone
) -> dict[str, Cell]:
    """`bounds` are the lift's and then the difference's: one interval, on two scales."""
    lift_low, lift_high, low, high = bounds
    drawn = None if row.get("caveat") else bar(row["lift"], lift_low, lift_high, tone)
    cells = {
        "Lift": Cell(wording.lift(row["lift"]), style="key"),
        study.interval_name: Cell(
            wording.lift_range(lift_low, lift_high), style="range", bar=drawn
        ),
        "Control": Cell(wording.level(row["control_mean"], is_rate)),
        "Variant": Cell(wording.level(row["treatment_mean"], is_rate)),
        "Difference": Cell(
            wording.effect(row["effect"], is_rate),
            "" if low is None else wording.effect_range(low, high, is_rate),
        ),
    }
    if tone == "untrusted":
        cells = {header: Cell(cell.text, style="void") for header, cell in cells.items()}
    return cells | {
        counted_units(study).title(): Cell(f"{row['n_control'] + row['n_treatment']:,}")
    }


def variant_blocks(study: StudyRows, variant: str) -> Iterator[Block]:
    pair = f"{variant} against {study.status['control']}"
    results, query = results_of(study, variant)
    if results:
        rows = [
            {
                "Metric": Cell(wording.metric_name(row), row["role"]),
                "Verdict": badge(row["verdict"]),
            }
            | comparison_cells(
                study,
                row,
                [row[c] for c in _DECISION.split()],
                row["is_rate"],
                tone_of(row["verdict"]),
            )
            for row in results
        ]
        text = (
            f"These are {interval_kind(study, results)}. The range under a difference is the same "
            "interval as the lift's, in the metric's own units."
        )
        if any(row["verdict"] == "untrusted" for row in results):
            text = "Numbers that are struck out failed a check. Do not quote them."
        yield Block(
            f"Results: {pair}",
            text,
            Table(rows, query),
            notes=[*reasons_of(results), *dict.fromkeys(r["note"] for r in results if r["note"])],
            parts=[*_shrunk(study, variant), _statistics(study, variant)],
        )
    so_far, query = so_far_of(study, variant, is_early=True)
    if so_far:
        text = (
            "This counts everyone whose window has opened, for as much of it as has passed. It can raise "
            "an alarm, and never names a winner."
        )
        if results:
            text += (
                " It differs from the results above, which count only the windows that have closed."
            )
        yield Block(f"So far: {pair}", text, Table([_early_cells(study, r) for r in so_far], query))


def rival_blocks(study: StudyRows) -> Iterator[Block]:
    variants = [row["variant"] for row in study.rows("experiment_recommendations")]
    if len(variants) < 2:
        return
    rows, query = study.select(
        "variant_comparisons",
        "metric percentile variant baseline verdict effect ci_low ci_high",
        role="primary",
        variant=variants,
        baseline=variants,
    )
    is_rate = dict(study.marts["experiment_results"]["metric", "is_rate"].rows())
    cells = [
        {
            "Comparison": Cell(
                f"{row['variant']} against {row['baseline']}", wording.metric_name(row)
            ),
            "Verdict": badge(row["verdict"]),
        }
        | estimate_cells(
            "Difference", study.interval_name, row, is_rate[row["metric"]], tone_of(row["verdict"])
        )
        for row in rows
    ]
    if cells:
        yield Block(
            "The variants against each other", "On each primary metric.", Table(cells, query)
        )


def _needs_its_reason(result: Row) -> bool:
    """It has too little data, or its interval seems to disagree with its verdict or is from another day."""
    verdict, is_sequential = result["verdict"], result["stopping"] == "sequential"
    if verdict == "inconclusive" or (verdict == "pending" and is_sequential):
        return bool((result["decision_ci_low"] or 0) * (result["decision_ci_high"] or 0) > 0)
    return verdict == "insufficient_data" or (is_sequential and verdict in ("better", "worse"))


def _early_cells(study: StudyRows, row: Row) -> dict[str, Cell]:
    word, (low, high) = early_word(row), early_bounds(row)
    tone = tone_of(word) if word in ("harm", "untrusted") else "muted"
    cells = estimate_cells(
        "Difference",
        study.interval_name,
        row | {"ci_low": low, "ci_high": high},
        row["is_rate"],
        tone,
    )
    # Metrics have units of their own, so their bars are drawn as shares of the control's value.
    drawn, unit = cells[study.interval_name].bar, abs(row["control_mean"] or 0)
    scaled = (
        bar(drawn.value / unit, drawn.low / unit, drawn.high / unit, tone)
        if drawn and unit
        else None
    )
    cells[study.interval_name] = cells[study.interval_name]._replace(bar=scaled)
    return {
        "Metric": Cell(wording.metric_name(row), row["role"]),
        "Alarm": badge("no alarm" if word == "none" else word, tone),
        **cells,
        "Lift": Cell(wording.lift(row["lift"]), style="void" if tone == "untrusted" else "number"),
        "Control": Cell(wording.level(row["control_mean"], row["is_rate"])),
        counted_units(study).title(): Cell(f"{row['n_control'] + row['n_treatment']:,}"),
    }


def _shrunk(study: StudyRows, variant: str) -> Iterator[Block]:
    columns = (
        "metric percentile lift shrunk_lift shrunk_lift_low shrunk_lift_high prior_experiments"
    )
    rows, _ = study.select(
        "experiment_results", columns, variant=variant, role=roles_in_detail(study)
    )
    if not (metrics := [row["metric"] for row in rows if row["shrunk_lift"] is not None]):
        return
    rows, query = study.select("experiment_results", columns, variant=variant, metric=metrics)
    cells = [
        {
            "Metric": Cell(wording.metric_name(row)),
            "Shrunk lift": Cell(wording.lift(row["shrunk_lift"]), style="key"),
            study.interval_name: Cell(
                wording.lift_range(*(ends := (row["shrunk_lift_low"], row["shrunk_lift_high"]))),
                style="range",
                bar=bar(row["shrunk_lift"], *ends, "plain"),
            ),
            "Measured lift": Cell(wording.lift(row["lift"])),
            "Experiments behind it": Cell(str(row["prior_experiments"])),
        }
        for row in rows
    ]
    text = "Use these to forecast. They change no verdict, and they move a little as more experiments finish."
    yield Block("The lift to expect", text, Table(cells, query))


def _statistics(study: StudyRows, variant: str) -> Block:
    def plain_mean(row: Row, arm: str) -> Cell:
        mean = wording.level(row[f"observed_{arm}_mean"], row["is_rate"])
        return Cell(mean, style="void" if row["verdict"] == "untrusted" else "number")

    columns = "metric percentile verdict p_adjusted chance_to_win variance_removed method"
    rows, query = study.select(
        "experiment_results",
        f"{columns} observed_control_mean observed_treatment_mean is_rate",
        variant=variant,
        role=roles_in_detail(study),
    )
    cells = [
        {
            "Metric": Cell(wording.metric_name(row)),
            "p-value": Cell(p_value(row)),
            "Chance to win": Cell(
                ">99%" if row["chance_to_win"] == 1 else wording.share(row["chance_to_win"])
            ),
            "Method": Cell(row["method"]),
            "Variance removed": Cell(
                wording.NONE
                if row["variance_removed"] is None
                else f"{row['variance_removed']:.0%}"
            ),
            "Control, unadjusted": plain_mean(row, "control"),
            "Variant, unadjusted": plain_mean(row, "treatment"),
        }
        for row in rows
    ]
    text = (
        "Each p-value allows for the other metrics and variants of its role. The values above allow for any "
        "covariates, so they can differ a little from the unadjusted ones that a dashboard would show."
    )
    return Block("Statistical detail", text, Table(cells, query), is_folded=True)


def roles_in_detail(study: StudyRows) -> list[str]:
    return [*DECIDING, "secondary"] if study.is_in_full else DECIDING
