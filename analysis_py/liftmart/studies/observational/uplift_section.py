"""A ranking of units in the report."""

from collections.abc import Iterator

from liftmart.report.sections import Finding, Marts, tone_of
from liftmart.report.wording import effect, interval
from liftmart.studies.observational import charts as observational_charts
from liftmart.warehouse import Row

READS = (
    *("uplift_results", "uplift_targeting", "uplift_curve"),
    *("uplift_calibration", "uplift_groups", "uplift_importance"),
)


def findings(marts: Marts) -> Iterator[Finding]:
    for row in marts["uplift_results"].to_dicts():
        text, outcome = row["reason"], row["outcome"]
        is_rate = marts["observational_results"].filter(outcome=outcome)["is_binary"][0]
        policies = {
            p["policy"]: p for p in marts["uplift_targeting"].filter(outcome=outcome).to_dicts()
        }
        if row["verdict"] == "recommended" and policies["uplift"]["effect"] is not None:
            top, anyone = policies["uplift"], policies["random"]
            text += (
                f" Treating the top {row['n_targeted']:,} gives {effect(top['effect'], is_rate)} "
                f"{interval(top['ci_low'], top['ci_high'], is_rate)} each, against "
                f"{effect(anyone['effect'], is_rate)} at random."
            )
        yield Finding(row["verdict"], tone_of(row), f"{outcome}, whom to target", text)


def view(marts: Marts, is_rate: bool) -> Row | None:
    """`marts` have one outcome's rows. Drivers of a ranking that may be noise are not drawn."""
    if not (finding := next(findings(marts), None)):
        return None
    number_format = "+.0%" if is_rate else "+,~f"
    figures = {
        "Qini curve: the total effect of treating each share": observational_charts.qini(
            marts["uplift_curve"]
        ),
        "Calibration, on held-out units": observational_charts.calibration(
            marts["uplift_calibration"], number_format
        ),
    }
    if finding.verdict == "recommended":
        figures["What drives the effect"] = observational_charts.importance(
            marts["uplift_importance"], number_format[1:]
        )
    is_believed = finding.verdict in ("recommended", "no_evidence")
    return {
        "finding": finding,
        "policies": [
            _policy_cells(row, is_rate)
            for row in marts["uplift_targeting"].to_dicts()
            if is_believed
        ],
        "groups": [_group_cells(row) for row in marts["uplift_groups"].to_dicts() if is_believed],
        "figures": [figure for figure in figures.items() if figure[1] and is_believed],
    }


def _policy_cells(row: Row, is_rate: bool) -> dict[str, str]:
    return {
        "picked by": observational_charts.POLICIES[row["policy"]],
        "units": f"{row['n_picked']:,}",
        "effect each": effect(row["effect"], is_rate),
        "interval": interval(row["ci_low"], row["ci_high"], is_rate),
        "total": effect(row["total"], False),
        "uplift's lead": effect(row["advantage"], is_rate),
        "its interval": interval(row["advantage_ci_low"], row["advantage_ci_high"], is_rate),
    }


def _group_cells(row: Row) -> dict[str, str]:
    return {
        "group": row["unit_group"].replace("_", " "),
        "share lies between": f"{row['low']:.1%} and {row['high']:.1%}",
        "with sampling error": f"{row['ci_low']:.1%} and {row['ci_high']:.1%}",
        "likeliest for": f"{row['n_likeliest']:,}",
    }
