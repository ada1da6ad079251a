"""What the config's metrics measure, in words."""

import re
from datetime import timedelta

from liftmart.config import Config, Metric
from liftmart.config.sources import Source
from liftmart.config.switchbacks import Switchback
from liftmart.report.wording import counted

_AGGREGATES = {
    "count": "the number of its {events}",
    "any": "whether it has any {events}",
    "active_days": "the number of days on which it has {events}",
    "time_to_first": "the days until the first of its {events}",
    "sum": "the sum of {value} over its {events}",
    "max": "the largest {value} among its {events}",
    "distinct": "the number of different values of {value} among its {events}",
}
_UNITS = {"day": 86400, "hour": 3600, "minute": 60, "second": 1}


def metric_in_words(config: Config, name: str, switchback: Switchback | None = None) -> str:
    metric = config.metrics[name]
    sentences = [_measure(config, metric, switchback)]
    if metric.cap:
        sentences.append(
            f"Values are capped at the {metric.cap:g} quantile of those that are not 0."
        )
    if metric.is_margin_relative:
        sentences.append(f"Its margin is {metric.margin} of the control's value.")
    elif metric.margin:
        sentences.append(f"Its margin is {metric.margin:g}.")
    return " ".join(sentences)


def _measure(config: Config, metric: Metric, switchback: Switchback | None) -> str:
    window, unit = _window(metric, switchback), "period" if switchback else "profile"
    if metric.numerator:
        return f"A variant's total of {metric.numerator}, divided by its total of {metric.denominator}."
    if metric.event_quantile or metric.aggregate == "mean":
        events = events_in_words(config, str(metric.log), metric.where)
        summary = _quantile(metric.event_quantile) if metric.event_quantile else "average"
        return f"The {summary} of {metric.value} over all of a variant's {events}, {window}."

    value = _value_of_a_unit(config, metric, window)
    if metric.at_least is not None:
        value = f"whether {value}{',' if metric.logs else ''} is at least {metric.at_least:g}"
    if metric.quantile:
        summary = f"the {_quantile(metric.quantile)} over {unit}s"
    elif value.startswith("whether"):
        summary = f"the share of {unit}s for which that is so"
    else:
        summary = f"the average over {unit}s"
    return (
        f"For each {'period of a place' if switchback else unit}, {value}. The result is {summary}."
    )


def events_in_words(config: Config, log: str, where: str | None) -> str:
    rule = f" where {condition_in_words(where, config.logs[log])}" if where else ""
    return f"events in {log}{rule}"


def condition_in_words(condition: str, *sources: Source | None) -> str:
    """A condition on the id would quote ids, and the report holds none."""
    names = {
        "profile_id",
        *(n for source in sources if source for n in source.choices("profile_id")),
    }
    is_on_ids = any(re.search(rf"\b{re.escape(name)}\b", condition, re.I) for name in names)
    return "(a rule on profile ids)" if is_on_ids else " ".join(condition.split())


def _value_of_a_unit(config: Config, metric: Metric, window: str) -> str:
    if metric.column or metric.formula:
        return f"its value of {metric.column or metric.formula}"
    if metric.steps:
        steps = (events_in_words(config, step.log, step.where) for step in metric.steps)
        return f"whether it has {', and then '.join(steps)}, {window}"
    unknown = "the aggregate {aggregate} of its {events}"
    phrase = _AGGREGATES.get(str(metric.aggregate), unknown).format(
        events=events_in_words(config, str(metric.log), metric.where),
        value=metric.value,
        aggregate=metric.aggregate,
    )
    return f"{phrase}, {window}"


def _window(metric: Metric, switchback: Switchback | None) -> str:
    if switchback:
        length = duration_in_words(switchback.period - switchback.washout)
        return f"in the {length} {'after the washout' if switchback.washout else 'of the period'}"
    entry = "entering the experiment"
    opening = f"{duration_in_words(metric.delay)} after {entry}" if metric.delay else entry
    if isinstance(metric.window, timedelta):
        return f"in the {duration_in_words(metric.window)} from {opening}"
    return f"from {opening} until its end"


def duration_in_words(length: timedelta) -> str:
    seconds = int(length.total_seconds())
    unit = next(unit for unit, size in _UNITS.items() if seconds % size == 0)
    return counted(seconds // _UNITS[unit], unit)


def _quantile(share: float) -> str:
    return "median" if share == 0.5 else f"{share:g} quantile (p{100 * share:g})"
