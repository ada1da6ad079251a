"""An observational study in the report."""

from collections.abc import Iterator

from liftmart.config import Config
from liftmart.report import wording
from liftmart.report.content import Block, Figure, Finding, PlainTable, Summary, bar, tone_of
from liftmart.report.sections import Marts, StudyRows
from liftmart.report.wording import effect
from liftmart.studies.observational import blocks
from liftmart.studies.observational import uplift_section as uplift
from liftmart.studies.observational.blocks import ESTIMANDS, UNSETTLED
from liftmart.warehouse import Row

LABEL = "observational"
ID_COLUMN = "study"
CSV_FILE = "observational.csv"
READS = (
    *("observational_results", "observational_checks", "observational_balance"),
    *("observational_overlap", "observational_sensitivity", *uplift.READS),
)
TERMS = {
    "unit": "Whoever could be treated, such as a customer.",
    "confounder": "Something that sways both who is treated and the outcome, and so can pass for an effect.",
    "covariate": "Something that was known of each unit before the treatment, and is allowed for.",
    "held-out": "Judged on units that the ranking was not learnt from.",
    "doubly robust": "Combines a model of the outcome with one of who was treated, and holds if either is right.",
    "propensity": "A unit's chance of being treated, given its covariates.",
    "overlap": "Whether units like the treated are found among the untreated too, and the reverse.",
    "placebo": "An outcome that the treatment can't have changed. An effect on it would reveal a confounder.",
    "uplift": "How much the treatment is predicted to change one unit's outcome.",
    "AUC": "How well the covariates tell the treated from the rest, from 0.5 (not at all) to 1 (perfectly).",
    "counterpart": "A unit on the other side of the treatment that is alike in the covariates.",
    "SHAP": "Shapley additive explanations, which share each prediction out among the covariates.",
}


def design(config: Config, name: str) -> str:
    study = config.observational[name]
    treatment = f"the variant in {study.data.experiment}" if study.is_designed else study.treatment
    covariates = wording.listed(study.covariates)
    if study.is_designed or study.randomised:
        return f"The treatment, {treatment}, was randomised. The estimate allows for the covariates {covariates}."
    return (
        f"The treatment, {treatment}, was not randomised. Treated units are compared with untreated ones that are "
        f"alike in the covariates {covariates}. That holds only if those leave out no confounder."
    )


def summary(study: StudyRows) -> Summary:
    results, checks = study.rows("observational_results"), study.rows("observational_checks")
    naive = {(r["outcome"], r["estimand"]): r for r in results if r["method"] == "naive"}
    headlines = [row for row in results if row["method"] == "doubly_robust"]
    concerns = [check for check in checks if check["status"] != "pass"]
    findings = []
    for outcome in dict.fromkeys(row["outcome"] for row in headlines):
        own = [row for row in headlines if row["outcome"] == outcome]
        doubts = [check for check in concerns if check["outcome"] == outcome]
        findings.append(_finding(study, own, naive[outcome, own[0]["estimand"]], doubts))
        findings += uplift.findings(study, outcome, own[0]["is_binary"], is_doubted=bool(doubts))

    rows = [_cells(row, naive[row["outcome"], row["estimand"]]) for row in headlines]
    notes = [
        f"{row['outcome']}, for {ESTIMANDS[row['estimand']]}: {row['reason']}"
        for row in filter(blocks.needs_its_reason, headlines)
        if row["verdict"] != "untrusted"  # its failed checks are among the warnings
    ]
    warnings = [
        (status, f"{outcome}, for {wording.listed(scopes)}: {message}")
        for (status, outcome, message), scopes in _scopes(concerns).items()
        if not any(message in finding.text for finding in findings)
    ]
    return Summary(
        findings,
        [PlainTable(f"Doubly robust effects, with {study.interval_name}s", rows, notes)]
        if rows
        else [],
        warnings,
        f"{len(checks) - len(concerns)} of {len(checks)} checks pass" if checks else "",
    )


def evidence(study: StudyRows) -> Iterator[Block]:
    for outcome, is_rate in dict(study.marts[READS[0]]["outcome", "is_binary"].rows()).items():
        yield blocks.effects(study, outcome, is_rate)
        yield blocks.credibility(study, outcome, is_rate)
        yield from uplift.evidence(study, outcome, is_rate)


def exported(marts: Marts) -> Marts:
    return {"observational": marts[READS[0]]}


def _scopes(concerns: list[Row]) -> dict[tuple[str, str, str], list[str]]:
    """A check of the rows is the same for every estimand, and is given once."""
    scopes: dict[tuple[str, str, str], list[str]] = {}
    for check in sorted(concerns, key=lambda check: check["status"]):
        key = check["status"], check["outcome"], check["message"]
        scopes.setdefault(key, []).append(ESTIMANDS[check["estimand"]])
    return scopes


def _finding(study: StudyRows, headlines: list[Row], naive: Row, doubts: list[Row]) -> Finding:
    """On the widest population whose estimate can be believed. Any warning keeps it from being green."""
    row = next((row for row in headlines if row["verdict"] not in UNSETTLED), headlines[0])
    verdict, outcome, is_rate = row["verdict"], row["outcome"], row["is_binary"]
    word, tone = wording.spaced(verdict), tone_of(verdict)
    if verdict in UNSETTLED:
        return Finding(
            word, tone, f"The data can't tell what the treatment does to {outcome}.", row["reason"]
        )

    headline = f"The treatment shows no clear effect on {outcome}."
    if verdict != "inconclusive":
        headline = f"The treatment seems to {'raise' if row['effect'] > 0 else 'lower'} {outcome}"
        tone = "warn" if doubts else tone
        if any(check["check_name"] == "sensitivity" for check in doubts):
            word, headline = "fragile", f"{headline}, but a hidden cause could erase that"
        headline += "."
    scope, size = ESTIMANDS[row["estimand"]], effect(row["effect"], is_rate)
    bounds = f"{study.interval_name} {wording.effect_range(row['ci_low'], row['ci_high'], is_rate)}"
    text = f"For {scope}, it changes {outcome} by {size} ({bounds})."
    if naive["effect"] is not None and not row["ci_low"] <= naive["effect"] <= row["ci_high"]:
        text += (
            f" The raw gap between the treated and the rest, {effect(naive['effect'], is_rate)}, "
            "misleads, since they differed beforehand."
        )
    if row is not headlines[0]:
        text += " The data can't tell the effect for everyone."
    drawn = bar(row["effect"], row["ci_low"], row["ci_high"], tone)
    return Finding(
        word,
        tone,
        headline,
        text,
        [Figure(f"Effect on {outcome}, for {scope}", size, bounds, drawn)],
    )


def _cells(row: Row, naive: Row) -> dict[str, str]:
    is_rate = row["is_binary"]
    return {
        "outcome": row["outcome"],
        "for": ESTIMANDS[row["estimand"]],
        "units": f"{row['n_treated'] + row['n_untreated']:,}",
        "effect": effect(row["effect"], is_rate),
        "interval": wording.interval(row["ci_low"], row["ci_high"], is_rate),
        "p": wording.p_value(None if row["verdict"] == "untrusted" else row["p_adjusted"]),
        "verdict": row["verdict"],
        "raw gap": effect(naive["effect"], is_rate),
    }
