"""Fits both methods of a geo test, and turns what they find into the rows of the marts."""

from collections.abc import Iterator

import numpy as np

from liftmart.config.impacts import Impact
from liftmart.stats.moments import Array
from liftmart.stats.panel import METHODS, PanelEstimate, analyse_panel, panel_obstacle
from liftmart.studies.impact import marts
from liftmart.studies.impact.geo_checks import broken_control, weaknesses
from liftmart.studies.impact.inputs import Inputs
from liftmart.studies.impact.verdicts import conclude, nothing_after
from liftmart.studies.impact.wording import response_of
from liftmart.warehouse import Row, Rows


def geo_rows(study: Impact, inputs: Inputs, alpha: float) -> dict[str, Rows]:
    series, is_known = inputs.series, inputs.series.is_known
    methods = sorted(METHODS, key=lambda method: method != study.method)
    start = int(is_known[: series.start].sum())
    too_small = panel_obstacle(len(inputs.controls), start)
    if stopped := nothing_after(study, inputs) or (too_small and ("insufficient_data", too_small)):
        return {
            "impact_results": [marts.result_row(study, inputs, m, *stopped) for m in methods],
            "impact_series": marts.series_rows(study, inputs, {}),
        }

    estimates = analyse_panel(
        inputs.treated[is_known], series.controls[is_known], start, alpha, study.seed
    )
    periods = [inputs.periods[at] for at in np.flatnonzero(is_known)]
    results, placebos, weights = list[Row](), list[Row](), list[Row]()
    for method in methods:
        estimate, named = estimates[method], {"method": method}
        if estimate.obstacle:
            stopped = "insufficient_data", estimate.obstacle
            results.append(marts.result_row(study, inputs, method, *stopped))
            continue
        own = [row | named for row in _placebos(study, inputs, periods, estimate)]
        results.append(_result(study, inputs, method, estimate, own))
        placebos += own
        weights += (row | named for row in _weights(study, inputs, periods, estimate))

    def over_all_periods(values: Array) -> Array:
        spread = np.full(len(is_known), np.nan)
        spread[is_known] = values
        return spread

    headline = estimates[study.method]
    bands = {} if headline.obstacle else headline.bands
    return {
        "impact_results": results,
        "impact_series": marts.series_rows(
            study, inputs, {name: over_all_periods(values) for name, values in bands.items()}
        ),
        "impact_placebos": placebos,
        "impact_weights": weights,
    }


def _result(
    study: Impact, inputs: Inputs, method: str, estimate: PanelEstimate, placebos: list[Row]
) -> Row:
    record, interval = marts.placebo_record(placebos), estimate.interval
    n_earlier = record["n_placebos"]
    reason = (
        f"The interval comes from {n_earlier} placebo launches on earlier dates, and "
        f"{len(placebos) - n_earlier} in the controls."
    )
    doubt = estimate.doubt or broken_control(estimate, method, inputs.controls)
    judged = conclude(
        study, inputs, estimate.effect, interval.p_value < estimate.alpha, doubt, reason
    )
    return (
        marts.result_row(study, inputs, method, *judged)
        | marts.effect_columns(estimate.forecast, interval)
        | record
        | {
            "fit_error": estimate.fit_error,
            "warning": " ".join(weaknesses(estimate, inputs.controls)) or None,
        }
    )


def _placebos(
    study: Impact, inputs: Inputs, periods: list[str], estimate: PanelEstimate
) -> Iterator[Row]:
    for placebo, se in estimate.uncertainty.placebos:
        group = [inputs.controls[i] for i in placebo.group]
        yield marts.placebo_columns(placebo.actual, placebo.effect, se, estimate.alpha) | {
            "kind": "control" if group else "earlier",
            "series": ", ".join(group) or response_of(study),
            "first_period": periods[placebo.start],
            "has_moved": None,
        }


def _weights(
    study: Impact, inputs: Inputs, periods: list[str], estimate: PanelEstimate
) -> Iterator[Row]:
    fit = estimate.fit
    controls = zip(inputs.controls, fit.region_weights.tolist(), strict=True)
    earlier = zip(periods, fit.period_weights.tolist(), strict=False)
    for kind, weighted in (
        ("treated", [(name, 1 / len(study.treated)) for name in study.treated]),
        ("control", sorted(controls, key=lambda pair: -pair[1])),
        ("period", earlier if fit.period_weights.any() else []),
    ):
        yield from ({"kind": kind, "name": name, "weight": weight} for name, weight in weighted)
