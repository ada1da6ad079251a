"""An impact study in the report."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from liftmart.config import Config
from liftmart.report import wording
from liftmart.report.content import Block, Figure, Finding, PlainTable, Summary, bar, tone_of
from liftmart.report.sections import Marts, StudyRows
from liftmart.report.wording import level
from liftmart.studies.impact import blocks
from liftmart.studies.impact.wording import METHOD_NAMES, each, response_of, some_of
from liftmart.warehouse import Row

LABEL = "impact"
ID_COLUMN = "study"
CSV_FILE = "impacts.csv"
READS = tuple(
    f"impact_{name}" for name in ("results", "series", "placebos", "parameters", "weights")
)
TERMS = {
    "forecast": "What the series would probably have done with no launch.",
    "counterfactual": "What the treated regions would probably have done with no launch, judged by the controls.",
    "lift": "The effect as a share of what was expected with no launch.",
    "control": "A series that the launch did not reach, and that moves with the one that it did.",
    "placebo": "A pretend launch, where nothing happened. A sound method finds no effect there.",
    "bsts": "Bayesian structural time series: a forecast from the series' own past, its seasons and its controls.",
    "difference in differences": "How much the gap to the controls' average changed at the launch.",
    "sdid": "Synthetic difference in differences: it weights the controls that ran parallel to the treated regions.",
    "synthetic control": "A weighted mean of the controls that matched the treated regions, in level too.",
    "pending": "It is too early for a verdict.",
    "standard error": "The method's own idea of its typical error.",
    "R-hat": "Near 1 where separate runs of the sampler agree.",
    "pre-trend": "A drift away from the controls that began before the launch, and could pass for its effect.",
}
_PERIODS = {
    "day": [1],
    "week": [7],
    "month": range(28, 32),
    "quarter": range(89, 93),
    "year": [365, 366],
}


@dataclass(frozen=True)
class _Calendar:
    period: str  # such as day
    launch: str | None
    last: str | None  # that counts towards the effect


def design(config: Config, name: str) -> str:
    study = config.impacts[name]
    response, controls = response_of(study), study.controls
    if study.is_geo_test:
        others = some_of(controls) or f"the other values of {study.by}"
        return (
            f"After the launch, {response} is compared with a weighted mean of {others}, chosen to move with it beforehand. "
            "That assumes that the launch left those controls alone, and that nothing else changed the treated "
            "regions at the same time."
        )
    sources = f" and from the controls {wording.listed(controls)}" if controls else ""
    left_alone = "the launch left the controls alone, and that " if controls else ""
    return (
        f"Nothing was randomised. After the launch, {response} is compared with a forecast from its own past{sources}. "
        f"That assumes that {left_alone}nothing else changed {response} at the same time."
    )


def summary(study: StudyRows) -> Summary:
    if not (results := study.rows("impact_results")):
        return Summary([])
    first, calendar = results[0], _calendar(study)
    warnings = [
        (
            "warn",
            f"The second method, {METHOD_NAMES[row['method']].lower().split(' (')[0]}, is untrusted. {row['reason']}",
        )
        for row in results[1:]
        if row["verdict"] == "untrusted" and first["verdict"] != "untrusted"
    ]
    if first.get("warning") and first["verdict"] != "untrusted":
        warnings.insert(0, ("warn", first["warning"]))
    series = first["response"].removeprefix("the mean of ")
    caption = f"The mean of {series} in each {calendar.period} since the launch, with {study.interval_name}s"
    table = PlainTable(
        caption, list(map(_cells, results)), [first["note"]] if first["note"] else []
    )
    used = f"{wording.counted(first['n_before'], calendar.period)} before the launch, and {first['n_after']:,} from it on"
    n_controls = f"{first['n_controls']:,}" if blocks.is_geo_test(first) else None
    return Summary(
        [_finding(study, first, calendar)],
        [table],
        warnings,
        facts={"Launch": calendar.launch, "Data": used, "Controls": n_controls},
        began=calendar.launch if study.marts["impact_series"]["period_date"].count() else None,
    )


def evidence(study: StudyRows) -> Iterator[Block]:
    return blocks.impact_blocks(study, _calendar(study).period)


def exported(marts: Marts) -> Marts:
    return {"impacts": marts[READS[0]]}


def _calendar(study: StudyRows) -> _Calendar:
    series = study.marts["impact_series"]
    days = series["period_date"].diff().dt.total_days().min()
    name = next((period for period, lengths in _PERIODS.items() if days in lengths), "period")
    if "period_time" in series and series["period_time"].count():
        name = "hour" if series["period_time"].diff().min() == timedelta(hours=1) else "period"
    after = series.filter(series["period_number"] >= 0)
    counted = after.drop_nulls("effect")["period"]
    prefix = "" if series["period_date"].count() else "period "
    return _Calendar(
        name,
        prefix + after["period"][0] if after.height else None,
        prefix + counted[-1] if len(counted) else None,
    )


def _finding(study: StudyRows, row: Row, calendar: _Calendar) -> Finding:
    verdict, response = row["verdict"], row["response"]
    word, tone = wording.spaced(verdict), tone_of(verdict)
    if verdict not in ("better", "worse", "inconclusive"):
        headline = {
            "pending": f"It is too early to tell what the launch did to {response}.",
            "untrusted": f"Do not rely on the estimate for {response}.",
        }.get(verdict, f"There is too little data to tell what the launch did to {response}.")
        return Finding(word, tone, headline, row["reason"])

    unit = f" {row['unit']}" if row.get("unit") else ""
    rate, change = f"{unit} {each(calendar.period)}", "raised" if row["effect"] > 0 else "lowered"
    headline = f"The launch {change} {response} by about {level(abs(row['effect']))}{rate}."
    if verdict == "inconclusive":
        headline = f"The launch shows no clear effect on {response}."
    bounds = f"{study.interval_name} {wording.effect_range(row['ci_low'], row['ci_high'], False)}"
    lift = "" if row["lift"] is None else f", a lift of {wording.lift(row['lift'])}"
    text = (
        f"From {calendar.launch} to {calendar.last}, {response} averaged {level(row['actual_mean'])}{rate}, against a "
        f"{blocks.baseline_of(row)} of {level(row['predicted_mean'])}. "
        f"That is {wording.number(row['effect'])} {each(calendar.period)} ({bounds}){lift}, "
        f"and {wording.number(row['cumulative_effect'])}{unit} in all. {row['reason']}"
    )
    drawn = bar(row["effect"], row["ci_low"], row["ci_high"], tone)
    label = f"Effect on {response}{', in' if unit else ','}{rate}"
    figure = Figure(label, wording.number(row["effect"]), bounds, drawn, lift=row["lift"])
    return Finding(word, tone, headline, text, [figure])


def _cells(row: Row) -> dict[str, str]:
    return {
        "method": row["method"],
        "actual": level(row["actual_mean"]),
        "predicted": level(row["predicted_mean"]),
        "effect": wording.effect(row["effect"], False),
        "interval": wording.interval(row["ci_low"], row["ci_high"], False),
        "lift": wording.lift(row["lift"]),
        "total": wording.effect(row["cumulative_effect"], False),
        "p": wording.p_value(
            None if row["verdict"] in ("pending", "untrusted") else row["p_value"]
        ),
        "verdict": row["verdict"],
    }
