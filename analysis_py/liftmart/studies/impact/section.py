"""An impact study in the report."""

from liftmart.report import wording
from liftmart.report.sections import Finding, Marts, Summary, tone_of
from liftmart.report.wording import NONE, level
from liftmart.studies.impact import charts as impact_charts
from liftmart.warehouse import Row

LABEL = "impact"
ID_COLUMN = "study"
CSV_FILE = "impacts.csv"
READS = ("impact_results", "impact_series", "impact_placebos", "impact_parameters")
_UNJUDGED = "pending", "untrusted"


def summaries(marts: Marts, status: Row) -> list[Summary]:
    results = marts["impact_results"].to_dicts()
    first = results[0]
    reasons = [f"{row['method']}: {row['reason']}" for row in results]
    notes = [first["reason"]] if first["effect"] is None else reasons
    return [
        Summary(
            f"The mean of {first['response']} after the launch, with {100 * (1 - status['alpha']):g}% "
            "intervals checked on placebos",
            [_cells(row) for row in results],
            [*notes, first["note"]] if first["note"] else notes,
            [_finding(first)],
        )
    ]


def view(marts: Marts, status: Row) -> Row:
    results, series = marts["impact_results"].to_dicts(), marts["impact_series"]
    placebos = marts["impact_placebos"].filter(method="bsts").to_dicts()
    controls = marts["impact_parameters"].filter(kind="control").to_dicts()
    return {
        "panels": impact_charts.panels(series, results[0]["effect"] is not None),
        "placebos": impact_charts.placebos(placebos, results[0], status["alpha"]),
        "checks": [_check_cells(row) for row in results if row["effect"] is not None],
        "controls": [
            {
                "control": row["name"],
                "included": _share(row["inclusion_probability"]),
                "coefficient": wording.number(row["estimate"]),
                "interval": wording.interval(row["ci_low"], row["ci_high"], False),
            }
            for row in controls
        ],
    }


def exported(marts: Marts) -> Marts:
    return {"impacts": marts[READS[0]]}


def _finding(row: Row) -> Finding:
    text, cells = row["reason"], _cells(row)
    if row["verdict"] in ("better", "worse", "inconclusive"):
        lift = "" if row["lift"] is None else f" ({cells['lift']})"
        text = f"{cells['effect']} a period{lift}, within {cells['interval']}. {text}"
    return Finding(row["verdict"], tone_of(row, "warn"), row["response"], text)


def _cells(row: Row) -> dict[str, str]:
    return {
        "method": row["method"],
        "actual": level(row["actual_mean"]),
        "predicted": level(row["predicted_mean"]),
        "effect": wording.effect(row["effect"], False),
        "interval": wording.interval(row["ci_low"], row["ci_high"], False),
        "lift": NONE if row["lift"] is None else f"{row['lift']:+.1%}",
        "total": wording.effect(row["cumulative_effect"], False),
        "p": NONE if row["verdict"] in _UNJUDGED else wording.p_value(row["p_value"]),
        "verdict": row["verdict"],
    }


def _check_cells(row: Row) -> dict[str, str]:
    return {
        "method": row["method"],
        "own interval": wording.interval(row["model_ci_low"], row["model_ci_high"], False),
        "widened": f"{row['widening']:.2f}×",
        "placebos": str(row["n_placebos"]),
        "covered": _share(row["placebo_coverage"]),
        "their error": level(row["placebo_error"]),
        "controls covered": _share(row["control_placebo_coverage"]),
        "R-hat": NONE if row["r_hat"] is None else f"{row['r_hat']:.2f}",
        "pre-trend p": wording.p_value(row["pre_trend_p_value"]),
    }


def _share(share: float | None) -> str:
    return NONE if share is None else f"{share:.0%}"
