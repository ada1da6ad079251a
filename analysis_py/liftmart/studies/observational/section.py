"""An observational study in the report."""

from collections import Counter
from collections.abc import Iterator

import polars as pl

from liftmart.report import charts
from liftmart.report.sections import Finding, Marts, Summary, tone_of
from liftmart.report.wording import NONE, effect, interval, p_value
from liftmart.studies.observational import charts as observational_charts
from liftmart.studies.observational import uplift_section as uplift
from liftmart.warehouse import Row

LABEL = "observational"
ID_COLUMN = "study"
CSV_FILE = "observational.csv"
READS = (
    *("observational_results", "observational_checks", "observational_balance"),
    *("observational_overlap", "observational_sensitivity", *uplift.READS),
)
_ESTIMANDS = {"ate": "everyone", "att": "the treated", "ate_overlap": "the overlap"}
_UNSETTLED = "untrusted", "insufficient_data"


def summaries(marts: Marts, status: Row) -> list[Summary]:
    results = marts["observational_results"]
    naive = {(r["outcome"], r["estimand"]): r for r in results.filter(method="naive").to_dicts()}
    headlines = results.filter(method="doubly_robust").to_dicts()
    advice = list(uplift.findings(marts))
    warnings = marts["observational_checks"].filter(
        pl.col("check_name").is_in(
            [
                "repeated_units",
                "missing_outcome",
                "left_out",
                "unknown_covariate",
                "overlapping_population",
                "placebo",
                "outcome_leak",
            ]
        ),
        status="warn",
    )
    notes = [
        f"{_subject(row)}: {row['reason']}"
        for row in headlines
        if row["verdict"] in _UNSETTLED
        or (row["verdict"] == "inconclusive" and row["p_adjusted"] < status["alpha"])
    ]
    return [
        Summary(
            f"Doubly robust effects, with {100 * (1 - status['alpha']):g}% intervals",
            [_cells(row, naive[row["outcome"], row["estimand"]]) for row in headlines],
            [
                *notes,
                *warnings["message"].unique(maintain_order=True),
                *(f"{f.subject}: {f.text}" for f in advice),
            ],
            [*map(_finding, headlines), *advice],
        )
    ]


def view(marts: Marts, status: Row) -> Row:
    outcomes = marts["observational_results"]["outcome"].unique(maintain_order=True)
    own = ({name: rows.filter(outcome=o) for name, rows in marts.items()} for o in outcomes)
    return {"outcomes": [_outcome_view(rows) for rows in own]}


def exported(marts: Marts) -> Marts:
    return {"observational": marts[READS[0]]}


def _subject(row: Row) -> str:
    return f"{row['outcome']}, for {_ESTIMANDS[row['estimand']]}"


def _estimate(row: Row) -> str:
    is_rate = row["is_binary"]
    return f"{effect(row['effect'], is_rate)} {interval(row['ci_low'], row['ci_high'], is_rate)}"


def _finding(row: Row) -> Finding:
    text = row["reason"] if row["verdict"] in _UNSETTLED else _estimate(row)
    return Finding(row["verdict"], tone_of(row), _subject(row), text)


def _cells(row: Row, naive: Row) -> dict[str, str]:
    is_rate = row["is_binary"]
    return {
        "outcome": row["outcome"],
        "for": _ESTIMANDS[row["estimand"]],
        "units": f"{row['n_treated'] + row['n_untreated']:,}",
        "naive": effect(naive["effect"], is_rate),
        "effect": effect(row["effect"], is_rate),
        "interval": interval(row["ci_low"], row["ci_high"], is_rate),
        "p": NONE if row["verdict"] == "untrusted" else p_value(row["p_adjusted"]),
        "verdict": row["verdict"],
    }


def _outcome_view(marts: Marts) -> Row:
    results, checks = marts["observational_results"], marts["observational_checks"]
    is_rate = results["is_binary"][0]
    # A check of the rows is the same for every estimand, and is shown once.
    listed = checks.group_by("status", "message", maintain_order=True).agg("estimand").to_dicts()
    return {
        "name": results["outcome"][0],
        "unsettled": [
            _finding(r)
            for r in results.filter(method="doubly_robust").to_dicts()
            if r["verdict"] in _UNSETTLED
        ],
        "figures": [
            figure for figure in _figures(marts, "+.1%" if is_rate else "+,~f") if figure[1]
        ],
        "health": dict.fromkeys(["pass", "warn", "fail"], 0) | Counter(c["status"] for c in listed),
        "checks": [
            check | {"scope": ", ".join(_ESTIMANDS[name] for name in check["estimand"])}
            for check in sorted(
                listed, key=lambda check: ["fail", "warn", "pass"].index(check["status"])
            )
        ],
        "uplift": uplift.view(marts, is_rate),
    }


def _figures(marts: Marts, number_format: str) -> Iterator[tuple[str, charts.Spec | None]]:
    results = marts["observational_results"].drop_nulls("effect")
    for rows in results.partition_by("estimand"):
        points = [
            {
                "label": row["method"].replace("_", " "),
                "value": row["effect"],
                "text": _estimate(row),
            }
            | {"low": row["ci_low"], "high": row["ci_high"]}
            | {"tone": "muted" if row["verdict"] in _UNSETTLED else tone_of(row)}
            for row in rows.to_dicts()
        ]
        yield (
            f"The effect on {_ESTIMANDS[rows['estimand'][0]]}, by method",
            charts.forest(points, "effect", number_format),
        )
    yield (
        "Overlap: each arm by its chance of treatment",
        observational_charts.overlap(marts["observational_overlap"].filter(estimand="ate")),
    )

    # The rest is drawn for the widest population whose estimate can be believed.
    believed = results.filter(~pl.col("verdict").is_in(_UNSETTLED), method="doubly_robust")
    estimand = believed["estimand"][0] if believed.height else "ate"
    yield (
        f"Balance, for {_ESTIMANDS[estimand]}",
        observational_charts.balance(marts["observational_balance"].filter(estimand=estimand)),
    )
    if believed.height:
        nearest_zero = "effect_low" if believed["effect"][0] > 0 else "effect_high"
        curve = marts["observational_sensitivity"].filter(estimand=estimand)
        worst = curve.select(
            x="strength", value=nearest_zero, low="ci_low", high="ci_high"
        ).to_dicts()
        yield (
            f"What a hidden confounder could leave, for {_ESTIMANDS[estimand]}",
            charts.band(worst, "its strength", number_format, [0], "plain"),
        )
