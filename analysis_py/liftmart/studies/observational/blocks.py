"""The evidence on one outcome of an observational study: its effects, and whether to believe them."""

from collections.abc import Iterator

from liftmart.report import wording
from liftmart.report.charts import Chart, Point, Series, chart
from liftmart.report.content import Block, Cell, Table, Tone, badge, estimate_cells, tone_of
from liftmart.report.sections import StudyRows
from liftmart.warehouse import Row

ESTIMANDS = {"ate": "everyone", "att": "the treated", "ate_overlap": "units with counterparts"}
UNSETTLED = "untrusted", "insufficient_data"
_METHODS = {
    "doubly_robust": "Doubly robust: the headline",
    "regression": "Regression: a model of the outcome alone",
    "ipw": "Weighting (ipw): a model of who was treated alone",
    "naive": "The raw gap (naive), which allows for nothing",
}


def _is_doubted(study: StudyRows, outcome: str) -> bool:
    return bool(_checks(study, outcome, ["fail", "warn"]).rows)


def effects(study: StudyRows, outcome: str, is_rate: bool) -> Block:
    def cells(row: Row, tone: Tone) -> dict[str, Cell]:
        return estimate_cells("Effect", study.interval_name, row, is_rate, tone)

    columns = "estimand verdict effect ci_low ci_high n_treated n_untreated reason"
    rows, query = study.select(
        "observational_results", columns, outcome=outcome, method="doubly_robust"
    )
    headlines = []
    for row in rows:
        tone = tone_of(row["verdict"])
        tone = "warn" if tone == "good" and _is_doubted(study, outcome) else tone
        headlines.append(
            {
                "For": Cell(f"For {ESTIMANDS[row['estimand']]}"),
                "Verdict": badge(row["verdict"], tone),
            }
            | cells(row, tone)
            | {
                "Treated": Cell(f"{row['n_treated']:,}"),
                "Untreated": Cell(f"{row['n_untreated']:,}"),
            }
        )
    notes = [f"For {ESTIMANDS[r['estimand']]}: {r['reason']}" for r in rows if needs_its_reason(r)]

    columns = "method estimand verdict effect ci_low ci_high"
    others, of_others = study.select("observational_results", columns, outcome=outcome)
    by_method = [
        {"Method": Cell(_METHODS[row["method"]], f"for {ESTIMANDS[row['estimand']]}")}
        | cells(
            row,
            "untrusted"
            if row["verdict"] == "untrusted"
            else "plain"
            if row["method"] == "doubly_robust"
            else "muted",
        )
        for row in others
    ]
    text = (
        "Each method has an interval of its own. Apart from the raw gap, they should roughly agree."
    )
    return Block(
        f"The effect on {outcome}",
        "These are doubly robust estimates. The effect for everyone is that of treating every unit. "
        "The effect for the treated is what the treatment did for those who had it.",
        Table(headlines, query),
        notes=notes,
        parts=[Block("By other methods", text, Table(by_method, of_others), is_folded=True)],
    )


def needs_its_reason(row: Row) -> bool:
    """It can't be relied on, or it has no verdict beside an interval that excludes 0."""
    if row["verdict"] == "inconclusive":
        return bool((row["ci_low"] or 0) * (row["ci_high"] or 0) > 0)
    return row["verdict"] in UNSETTLED


def credibility(study: StudyRows, outcome: str, is_rate: bool) -> Block:
    """It is drawn for the widest population whose estimate can be believed."""
    rows, _ = study.select(
        "observational_results", "estimand verdict effect", outcome=outcome, method="doubly_robust"
    )
    believed = next((row for row in rows if row["verdict"] not in UNSETTLED), None)
    charts = [
        believed and _sensitivity(study, outcome, believed, is_rate),
        _overlap(study, outcome),
    ]
    passed = Block("The checks that pass", table=_checks(study, outcome, ["pass"]), is_folded=True)
    return Block(
        f"Can the effect on {outcome} be believed?",
        table=_checks(study, outcome, ["fail", "warn"]),
        charts=[drawn or None for drawn in charts],
        parts=[*_balance(study, outcome, believed["estimand"] if believed else "ate"), passed],
    )


def _checks(study: StudyRows, outcome: str, statuses: list[str]) -> Table:
    columns = "check_name estimand status message"
    rows, query = study.select("observational_checks", columns, outcome=outcome, status=statuses)
    cells = [
        {
            "Check": Cell(wording.spaced(row["check_name"]), f"for {ESTIMANDS[row['estimand']]}"),
            "Status": badge(row["status"]),
            "Finding": Cell(row["message"], style="words"),
        }
        for row in rows
    ]
    return Table(cells, query)


def _sensitivity(study: StudyRows, outcome: str, result: Row, is_rate: bool) -> Chart | None:
    nearest_zero, estimand = (
        "effect_low" if result["effect"] > 0 else "effect_high",
        result["estimand"],
    )
    rows, query = study.select(
        "observational_sensitivity", f"strength {nearest_zero}", outcome=outcome, estimand=estimand
    )
    return chart(
        f"What a hidden confounder could leave of the effect on {outcome}",
        f"For {ESTIMANDS[estimand]}, in the worst case. Where the line meets 0, the whole effect could be the confounder's.",
        [Series([Point(*row.values()) for row in rows])],
        y_unit="points" if is_rate else "number",
        x_unit="percent",
        x_title="The share of treatment and outcome that it explains",
        query=query,
    )


def _overlap(study: StudyRows, outcome: str) -> Chart | None:
    columns = "propensity_low propensity_high n_treated n_untreated"
    rows, query = study.select("observational_overlap", columns, outcome=outcome, estimand="ate")
    if len(rows) < 2:
        return None  # a design's one propensity needs no picture

    def steps(count: str) -> list[Point]:
        total = sum(row[count] for row in rows)
        edges = (((r["propensity_low"], r[count] / total), (r["propensity_high"], 0)) for r in rows)
        return [Point(0, 0), *(Point(*edge) for pair in edges for edge in pair), Point(1.0, 0)]

    return chart(
        f"Overlap: each arm by its chance of treatment, for {outcome}",
        "The share of each arm at each propensity. Units can be compared only where both arms have some.",
        [
            Series(steps("n_untreated"), "Untreated", "area", "muted"),
            Series(steps("n_treated"), "Treated", "area"),
        ],
        y_unit="percent",
        x_unit="percent",
        x_title="Chance of being treated",
        y_rule=None,
        query=query,
    )


def _balance(study: StudyRows, outcome: str, estimand: str) -> Iterator[Block]:
    columns = "covariate level difference_before difference_after"
    rows, query = study.select("observational_balance", columns, outcome=outcome, estimand=estimand)
    cells = [
        {
            "Covariate": Cell(row["covariate"], row["level"] or ""),
            "Gap before": Cell(_gap(row["difference_before"])),
            "Gap after": Cell(_gap(row["difference_after"])),
        }
        for row in rows
    ]
    if cells:
        text = (
            "How far the treated differ from the rest, in standard deviations, before and after allowing "
            "for the covariates. A gap under 0.1 is small."
        )
        yield Block(
            f"Balance, for {ESTIMANDS[estimand]}", text, Table(cells, query), is_folded=True
        )


def _gap(difference: float | None) -> str:
    return wording.NONE if difference is None else f"{difference:+.2f}"
