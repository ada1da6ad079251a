"""A decision and its size in words. The marts, the page, the terminal and notifications all use these."""

import math

from liftmart.config import Config, Metric
from liftmart.report import wording
from liftmart.report.definitions import condition_in_words, duration_in_words, events_in_words
from liftmart.warehouse import Row

_HEADLINES = {
    "ship": "Ship {}.",
    "do_not_ship": "Do not ship {}.",
    "wait": "Wait before deciding on {}.",
    "undecided": "The data do not decide on {}.",
    "investigate": "Investigate before acting on {}.",
}
_VERDICTS = {
    "better": "is better",
    "worse": "is worse",
    "equivalent": "stays within its margin",
    "non_inferior": "loses less than its margin, if anything",
}


def headline(advice: Row) -> str:
    return _HEADLINES[advice["recommendation"]].format(advice["variant"])


def verdict_sentence(result: Row, metric: Metric, alpha: float) -> str:
    subject = f"The {'guardrail' if result['role'] == 'guardrail' else 'metric'} {wording.metric_name(result)}"
    found = size(result, metric, alpha)
    return f"{subject} {_VERDICTS[result['verdict']]}{found and ': '}{found}.{result['remark']}"


def alarm_sentence(so_far: Row, metric: Metric, alpha: float) -> str:
    loss = "" if math.isnan(so_far["lift"]) else f" by {abs(so_far['lift']):.0%}"
    difference = _difference(so_far, so_far["ci_low"], so_far["ci_high"], alpha)
    units = "periods" if so_far["method"] == "switchback" else "profiles"
    return (
        f"Alarm: {wording.metric_name(so_far)} is worse{loss} so far, over "
        f"{so_far['n_control'] + so_far['n_treatment']:,} {units}: {_levels(so_far, metric)}, {difference}."
    )


def size(result: Row, metric: Metric, alpha: float) -> str:
    """Both arms' values, and the lift with its interval. Empty if there is no estimate."""
    if not math.isfinite(result["effect"]):
        return ""
    low, high = result["decision_lift_low"], result["decision_lift_high"]
    if math.isfinite(low + high + result["lift"]):
        bounds = f"{wording.interval_name(alpha)} {wording.lift_range(low, high)}"
        change = f"a lift of {wording.lift(result['lift'])} ({bounds})"
    else:
        change = _difference(result, result["decision_ci_low"], result["decision_ci_high"], alpha)
    return f"{_levels(result, metric)}, {change}"


def _levels(row: Row, metric: Metric) -> str:
    own, control = (
        wording.level(row[f"{arm}_mean"], row["is_rate"]) for arm in ("treatment", "control")
    )
    unit = f" {metric.unit}" if metric.unit and not row["is_rate"] else ""
    return f"{own}{unit} against the control's {control}"


def _difference(row: Row, low: float, high: float, alpha: float) -> str:
    difference = f"a difference of {wording.effect(row['effect'], row['is_rate'])}"
    if not math.isfinite(low + high):
        return difference
    return f"{difference} ({wording.interval_name(alpha)} {wording.effect_range(low, high, row['is_rate'])})"


def design(config: Config, name: str) -> str:
    experiment = config.experiments[name]
    units = (
        f"Profiles are randomised by {experiment.cluster}"
        if experiment.cluster
        else "Profiles are randomised"
    )
    if switchback := experiment.switchback:
        washout = duration_in_words(switchback.washout) if switchback.washout else ""
        units = f"Places are randomised for {duration_in_words(switchback.period)} at a time"
        units += washout and f", with a washout of {washout}"
    strata = f" within {wording.listed(experiment.strata)}" if experiment.strata else ""
    sentences = [
        f"{units}{strata}, and each variant is compared with the control, {experiment.control}."
    ]
    if experiment.where:
        condition = condition_in_words(experiment.where, config.ledger, config.profiles)
        sentences.append(f"They count only if they meet the condition: {condition}.")
    if trigger := experiment.trigger:
        events = events_in_words(config, trigger.log, trigger.where)
        sentences.append(f"Each enters the experiment at its trigger: the first of its {events}.")
    if experiment.ends:
        sentences.append(
            f"The planned end of enrolment is {wording.moment(experiment.ends, config.timezone)}."
        )
    return " ".join(sentences)
