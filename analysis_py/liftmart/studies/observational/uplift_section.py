"""A ranking of units in the report: whom to target, and what that is worth."""

from collections.abc import Iterator

from liftmart.report import wording
from liftmart.report.charts import Chart, Point, Series, Unit, chart
from liftmart.report.content import (
    Block,
    Cell,
    Figure,
    Finding,
    Table,
    Tone,
    bar,
    estimate_cells,
    tone_of,
)
from liftmart.report.queries import Query, Wanted
from liftmart.report.sections import StudyRows
from liftmart.report.wording import NONE, effect, effect_range, share
from liftmart.warehouse import Row

READS = (
    *("uplift_results", "uplift_targeting", "uplift_curve", "uplift_calibration"),
    *("uplift_groups", "uplift_importance", "uplift_audience"),
)
_POLICIES = {"uplift": "By uplift", "responders": "The likeliest to respond", "random": "At random"}
_GROUPS = {
    "persuadable": "respond only if treated",
    "sure_thing": "respond either way",
    "lost_cause": "respond in neither case",
    "sleeping_dog": "respond only if left alone",
}
_AUDIENCE = "covariate trait targeted_share overall_share"
_TELLING_EXCESS = 0.15  # by which a trait is commoner among the targeted, for a sentence to name it


def findings(study: StudyRows, outcome: str, is_rate: bool, is_doubted: bool) -> Iterator[Finding]:
    """A ranking rests on what the average effect does, so it shares that one's doubts."""
    for row in study.select("uplift_results", "verdict reason n_targeted", outcome=outcome)[0]:
        word, tone = wording.spaced(row["verdict"]), tone_of(row["verdict"])
        if row["verdict"] != "recommended":
            yield Finding(word, tone, f"Do not pick whom to treat for {outcome}.", row["reason"])
            continue
        tone, sentences, figures = "warn" if is_doubted else tone, [_whom(study, outcome)], []
        policies = {own["policy"]: own for own in _policies(study, outcome)[0]}
        if (top := policies["uplift"])["effect"] is not None:
            size = effect(top["effect"], is_rate)
            bounds = f"{study.interval_name} {effect_range(top['ci_low'], top['ci_high'], is_rate)}"
            anyone = policies["random"]["effect"]
            rival = f", against {effect(anyone, is_rate)} for units picked at random"
            # Where all who have counterparts are picked, a random pick is the same units.
            rival = "" if anyone == top["effect"] else rival
            sentences.append(f"Treating them changes {outcome} by {size} each ({bounds}){rival}.")
            drawn = bar(top["effect"], top["ci_low"], top["ci_high"], tone)
            figures.append(Figure(f"Effect on {outcome}, for the targeted", size, bounds, drawn))
        headline = f"Target the {row['n_targeted']:,} units that gain most on {outcome}."
        yield Finding(word, tone, headline, " ".join([*sentences, row["reason"]]).strip(), figures)


def evidence(study: StudyRows, outcome: str, is_rate: bool) -> Iterator[Block]:
    """Drivers of a ranking that may be noise are not shown."""
    verdicts = [
        row["verdict"] for row in study.select("uplift_results", "verdict", outcome=outcome)[0]
    ]
    if "recommended" in verdicts:
        yield _audience(study, outcome, is_rate)
    if "recommended" in verdicts or "no_evidence" in verdicts:
        rows, query = _policies(study, outcome)
        yield Block(
            f"What targeting is worth, for {outcome}",
            "Three ways to pick the same number of units to treat, each measured on held-out units.",
            Table([_policy_cells(study, row, is_rate) for row in rows], query),
            [_qini(study, outcome), _calibration(study, outcome, is_rate)],
            parts=list(_groups(study, outcome)),
        )


def _whom(study: StudyRows, outcome: str) -> str:
    rows, _ = study.select("uplift_audience", _AUDIENCE, outcome=outcome)
    telling = [r for r in rows[:2] if r["targeted_share"] - r["overall_share"] >= _TELLING_EXCESS]
    sentences = [
        f"For {'all' if row['targeted_share'] == 1 else share(row['targeted_share'])} of them, {row['covariate']} "
        f"{row['trait']} (against {share(row['overall_share'])} of all units)."
        for row in sorted(telling, key=lambda row: -row["targeted_share"])
    ]
    if sentences:
        return " ".join(sentences)
    return "No single covariate sets them apart." if rows else ""


def _audience(study: StudyRows, outcome: str, is_rate: bool) -> Block:
    rows, query = study.select("uplift_audience", _AUDIENCE, outcome=outcome)
    traits = [
        {
            "Trait": Cell(f"{row['covariate']} {row['trait']}"),
            "The targeted": Cell(share(row["targeted_share"])),
            "All units": Cell(share(row["overall_share"])),
        }
        for row in rows
    ]
    drivers, of_drivers = study.select(
        "uplift_importance", "covariate favours mean_abs_shap", outcome=outcome
    )
    cells = [
        {
            "Covariate": Cell(row["covariate"]),
            "Who gains more": Cell(row["favours"] or NONE, style="words"),
            "Typical sway": Cell(effect(row["mean_abs_shap"], is_rate).lstrip("+")),
        }
        for row in drivers
    ]
    text = (
        "How far each covariate typically moves a unit's uplift, as its mean absolute SHAP value."
    )
    targeted: dict[str, Wanted] = {"study": study.name, "outcome": outcome, "targeted": True}
    return Block(
        f"Whom to target, for {outcome}",
        "For each covariate, the trait that most sets the targeted units apart. Their ids stay in the warehouse.",
        Table(traits, query),
        query=Query(
            "uplift_scores",
            ["unit_id", "cate"],
            targeted,
            "rank",
            "SQL that lists the targeted units",
        ),
        parts=[Block("What drives the effect", text, Table(cells, of_drivers), is_folded=True)],
    )


def _policies(study: StudyRows, outcome: str) -> tuple[list[Row], Query | None]:
    columns = (
        "policy n_picked effect ci_low ci_high total advantage advantage_ci_low advantage_ci_high"
    )
    return study.select("uplift_targeting", columns, outcome=outcome)


def _policy_cells(study: StudyRows, row: Row, is_rate: bool) -> dict[str, Cell]:
    tone: Tone = "plain" if row["policy"] == "uplift" else "muted"
    lead = effect_range(row["advantage_ci_low"], row["advantage_ci_high"], is_rate)
    return {
        "Picked": Cell(_POLICIES[row["policy"]]),
        **estimate_cells("Effect on each", study.interval_name, row, is_rate, tone),
        "Units": Cell(f"{row['n_picked']:,}"),
        "In all": Cell(effect(row["total"], False)),
        "Uplift's lead": Cell(effect(row["advantage"], is_rate), "" if lead == NONE else lead),
    }


def _qini(study: StudyRows, outcome: str) -> Chart | None:
    rows, query = study.select("uplift_curve", "policy share total", outcome=outcome)
    styles = {
        "uplift": Series([]),
        "responders": Series([], colour="ink", mark="dashed"),
        "random": Series([], colour="muted"),
    }
    series = [
        style._replace(
            points=[
                Point(0.0, 0),
                *(
                    Point(r["share"], r["total"])
                    for r in rows
                    if r["policy"] == policy and r["total"] is not None
                ),
            ],
            label=_POLICIES[policy],
        )
        for policy, style in styles.items()
    ]
    return chart(
        f"Qini curve: the total effect on {outcome} of treating each share",
        "The further a line stands from that for random picks, the more its order is worth.",
        series,
        x_unit="percent",
        x_title="Share of units treated",
        query=query,
    )


def _calibration(study: StudyRows, outcome: str, is_rate: bool) -> Chart | None:
    rows, query = study.select(
        "uplift_calibration", "predicted effect ci_low ci_high", outcome=outcome
    )
    points = sorted((Point(*row.values()) for row in rows), key=lambda point: point.x)
    diagonal = [Point(row["predicted"], row["predicted"]) for row in rows]
    unit: Unit = "points" if is_rate else "number"
    return chart(
        f"Calibration: predicted and measured effects on {outcome}",
        f"Each dot is a group of units, with its own {study.interval_name}.",
        [
            Series(diagonal, "If predictions were exact", "dashed", "muted"),
            Series(points, "Measured", "dots"),
        ],
        y_unit=unit,
        x_unit=unit,
        x_title="Predicted effect",
        query=query,
    )


def _groups(study: StudyRows, outcome: str) -> Iterator[Block]:
    rows, query = study.select(
        "uplift_groups", "unit_group low high ci_low ci_high n_likeliest", outcome=outcome
    )
    cells = [
        {
            "Group": Cell(
                wording.spaced(row["unit_group"]).capitalize(), _GROUPS[row["unit_group"]]
            ),
            "Share of units": Cell(f"{row['low']:.1%} to {row['high']:.1%}"),
            "With sampling error": Cell(f"{row['ci_low']:.1%} to {row['ci_high']:.1%}"),
            "Likeliest group of": Cell(f"{row['n_likeliest']:,}"),
        }
        for row in rows
    ]
    if cells:
        text = "No unit is seen both treated and untreated, so these shares can only be bounded."
        yield Block("Four kinds of unit", text, Table(cells, query), is_folded=True)
