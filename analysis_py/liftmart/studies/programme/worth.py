"""What each launch adds in a year, and what that assumes."""

import bisect
import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import date, timedelta
from typing import NamedTuple

from liftmart.config import Metric
from liftmart.config.metrics import DAY
from liftmart.config.values import spell_duration
from liftmart.report.wording import counted
from liftmart.stats.lifts import total
from liftmart.studies.programme.inputs import Programme, amount, grows_evenly
from liftmart.studies.programme.launches import Fate, latest_first
from liftmart.studies.programme.shrinking import shrunk_lift
from liftmart.warehouse import Row

_YEAR = 365
_MIN_DAYS = 7  # of enrolment, so that the rate spans a week's cycle
_STRAGGLERS = 0.005  # the share of profiles, at each end of enrolment
_WORTH = "yearly_worth", "yearly_worth_low", "yearly_worth_high"


class _Traffic(NamedTuple):
    profiles_a_year: float | None
    words: str  # what it assumes, or why there is none


def launch_rows(programme: Programme, fates: Mapping[str, Fate]) -> Iterator[Row]:
    metrics = programme.config.metrics
    for name, fate in fates.items():
        rows = [row for row in programme.results_of[name] if row["variant"] == fate.variant]
        for row in (row for row in rows if row["metric"] in metrics):
            metric = metrics[row["metric"]]
            yield (
                {key: row[key] for key in ("experiment_id", "variant", "metric", "role")}
                | {"quarter": fate.quarter, "outcome_from": fate.outcome_from}
                | {"unit": metric.unit or _counted_unit(programme, row), "is_stale": fate.is_stale}
                | dict.fromkeys([*_WORTH, "basis", "effect", "profiles_a_year", "amount"])
                | _worth(programme, row)
            )


def quarter_rows(launches: list[Row], fates: Collection[Fate]) -> Iterator[Row]:
    quarters = defaultdict[str | None, dict[str, list[Row]]](lambda: defaultdict(list))
    for row in (row for row in launches if row["amount"]):
        quarters[row["quarter"]][row["metric"]].append(row)
    for quarter in latest_first(quarters):
        n_launches = sum(fate.outcome == "shipped" and fate.quarter == quarter for fate in fates)
        for metric, rows in sorted(quarters[quarter].items()):
            yield {
                **{"quarter": quarter, "metric": metric, "unit": rows[0]["unit"]},
                **{"n_launches": n_launches, "n_counted": len(rows)},
                "n_shrunk": sum(row["basis"] == "shrunk" for row in rows),
                **dict(zip(_WORTH, total([row["amount"] for row in rows])[:3], strict=True)),
            }


def _counted_unit(programme: Programme, row: Row) -> str | None:
    """A rate's total is a number of profiles."""
    is_of_periods = programme.config.experiments[row["experiment_id"]].switchback
    return "profiles" if row["is_rate"] and not is_of_periods else None


def _worth(programme: Programme, row: Row) -> Row:
    name, config = row["experiment_id"], programme.config
    raw, shrunk = amount(row, "effect", "decision_ci_low", "decision_ci_high"), shrunk_lift(row)
    effect = shrunk.times(abs(row["control_mean"])) if shrunk else raw
    if reason := _why_no_total(programme, name, row["metric"]):
        return {"assumptions": reason}
    if not effect:
        why = "is untrusted" if row["verdict"] == "untrusted" else "has too little data"
        return {"assumptions": f"The result {why}."}
    traffic = _traffic(programme, name, row["metric"])
    if not traffic.profiles_a_year:
        return {"assumptions": traffic.words}

    coverage = [own for own in programme.coverage_of[name] if own["metric"] == row["metric"]]
    missing = sum(c["n_missing"] for c in coverage) / (sum(c["n_assigned"] for c in coverage) or 1)
    profiles = traffic.profiles_a_year * (1 - missing)
    worth = effect.times(profiles)
    sentences = [traffic.words, "All get the launch, and its effect does not fade."]
    if missing:
        sentences.append(f"The {missing:.1%} that have no value add nothing.")
    if any(part.cap for part in config.catalogue.with_parts([row["metric"]]).values()):
        sentences.append("What lies above the metric's cap is left out.")
    sentences.append(
        f"The effect is shrunk by a prior from {row['prior_experiments']} experiments."
        if shrunk
        else "The effect is raw, and a winner's raw effect tends to be too large."
    )
    return {
        **dict(zip(_WORTH, worth[:3], strict=True)),
        **{"basis": "shrunk" if shrunk else "raw", "effect": effect.value, "amount": worth},
        **{"profiles_a_year": profiles, "assumptions": " ".join(sentences)},
    }


def _why_no_total(programme: Programme, name: str, metric: str) -> str | None:
    config, experiment = programme.config, programme.config.experiments[name]
    parts = config.catalogue.with_parts([metric]).values()
    for kind in filter(None, map(_kind_with_no_total, parts)):
        return f"{kind} does not add up over profiles, so it has no yearly total."
    if experiment.switchback and any(part.logs and not grows_evenly(part) for part in parts):
        return "Its values do not add up over periods, so it has no yearly total."
    if experiment.population or experiment.weight_by == "cluster":
        return "Its effect is not an average over the profiles that it enrolled, so their number can't scale it."
    return None


def _kind_with_no_total(metric: Metric) -> str | None:
    if metric.is_ratio:
        return "A ratio"
    if metric.quantile_share:
        return "A quantile"
    return {"max": "A maximum", "time_to_first": "A waiting time"}.get(metric.aggregate or "")


def _traffic(programme: Programme, name: str, metric: str) -> _Traffic:
    experiment, arrivals = programme.config.experiments[name], programme.arrivals[name]
    if not arrivals:
        return _Traffic(None, "The ledger has no times, so the traffic of a year is unknown.")
    (first, last), n = _bulk_of(arrivals), sum(arrivals.values())
    days, window = (last - first).days + 1, programme.window(name, metric)
    if experiment.opens and experiment.closes:
        days = min(days, math.ceil((experiment.closes - experiment.opens) / DAY))
    is_column, measured = not programme.config.log_metrics_in([metric]), 1.0

    if design := experiment.switchback:
        days += max(design.period.days - 1, 0)
        measured -= 0 if is_column else design.washout / design.period
        words = (
            f"Its {n:,} periods in {days} days repeat all year, and washouts gain like the rest."
        )
    elif not (window or is_column):
        until = min(filter(None, [experiment.stopped or experiment.ends, programme.as_of]))
        days = (programme.day(until) - first).days
        words = f"What its {n:,} profiles would have gained in its {days} days repeats all year."
    elif 2 * max(arrivals.values()) > n:
        return _Traffic(
            None, "Most of its profiles came on one day, which gives no rate for a year."
        )
    else:
        words = f"Profiles keep coming as they did, {n:,} in {days} days. {_gain(window, days)}"
    if days < _MIN_DAYS:
        return _Traffic(None, f"It ran for {counted(days, 'day')}, which gives no rate for a year.")
    return _Traffic(n / measured / days * _YEAR, words)


def _bulk_of(arrivals: dict[date, int]) -> tuple[date, date]:
    """Its first and last day, without the few stragglers that would stretch it."""
    days, reached = list(arrivals), list(itertools.accumulate(arrivals.values()))
    first, last = (bisect.bisect(reached, reached[-1] * s) for s in (_STRAGGLERS, 1 - _STRAGGLERS))
    return days[first], days[last]


def _gain(window: tuple[timedelta, timedelta] | None, days: int) -> str:
    if not window:
        return "Each gains once."
    length = window[1] - window[0]
    words = f"Each gains for one window of {spell_duration(length)}, and nothing later is counted."
    if length.days > days:
        words += " If the same people come back, their windows would overlap and this is too high."
    return words
