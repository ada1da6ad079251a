"""What became of each experiment and when, and the counts of that by quarter and owner."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, timedelta

from liftmart.config.metrics import DAY
from liftmart.report.wording import listed
from liftmart.studies.programme.inputs import Programme
from liftmart.warehouse import Row

_DECIDED = "shipped", "not_shipped"


@dataclass(frozen=True)
class Fate:
    """A row of programme_experiments."""

    experiment_id: str
    owner: str | None
    is_stale: bool
    outcome: str
    variant: str | None = None
    outcome_from: str | None = None
    note: str | None = None
    quarter: str | None = None
    began_on: date | None = None
    decided_on: date | None = None
    days_to_decision: int | None = None
    launched_on: date | None = None


def fate_of(programme: Programme, name: str) -> Fate:
    experiment, fate = programme.config.experiments[name], _undated(programme, name)
    began = programme.about[name]["first_assigned_on"]
    began = began or (experiment.opens and programme.day(experiment.opens))
    if fate.outcome not in _DECIDED:
        is_open = fate.outcome in ("running", "unknown")
        today = programme.day(programme.as_of)
        return replace(fate, began_on=began, quarter=_quarter(today) if is_open else None)
    decided = _decided_on(programme, name)
    launched = programme.day(experiment.launched_on) if experiment.launched_on else decided
    return replace(
        fate,
        quarter=_quarter(launched) if launched else None,
        began_on=began,
        decided_on=decided,
        days_to_decision=(decided - began).days if decided and began and decided >= began else None,
        launched_on=launched if fate.variant else None,
    )


def quarter_rows(fates: Collection[Fate]) -> Iterator[Row]:
    """The latest quarter first. Each has a row for all its owners, and then one for each."""
    quarters = defaultdict[str | None, list[Fate]](list)
    for fate in (fate for fate in fates if fate.outcome not in ("holdout", "no_results")):
        quarters[fate.quarter].append(fate)
    for quarter in latest_first(quarters):
        own = quarters[quarter]
        yield {"quarter": quarter, "owner": None, "is_total": True} | _counts(own)
        for owner in sorted({fate.owner for fate in own}, key=lambda name: (not name, name)):
            counts = _counts([fate for fate in own if fate.owner == owner])
            yield {"quarter": quarter, "owner": owner, "is_total": False} | counts


def latest_first(quarters: Collection[str | None]) -> list[str | None]:
    return sorted(quarters, key=lambda quarter: quarter or "", reverse=True)


def _undated(programme: Programme, name: str) -> Fate:
    experiment, advice = programme.config.experiments[name], programme.advice_of[name]
    is_stale = programme.status.get(name, {}).get("status") == "stale"
    fate = Fate(name, experiment.owner, is_stale, "running" if advice else "no_results")
    variants, stated = [row["variant"] for row in advice], experiment.launched
    if experiment.holdout_for:
        return replace(fate, outcome="holdout")
    if stated == experiment.control:
        return replace(fate, outcome="not_shipped", outcome_from="config")
    if stated and variants and stated not in variants:
        note = (
            f"experiments.{name}: launched is {stated!r}, which is none of its variants, so it is not "
            f"counted as a launch. They are {listed(variants)}, and {experiment.control} says that none went live."
        )
        return replace(fate, outcome="unknown", note=note)
    # A launch may be written down ahead of its day.
    if stated and not (experiment.launched_on and experiment.launched_on > programme.as_of):
        return replace(fate, outcome="shipped", variant=stated, outcome_from="config")
    if stated or not programme.is_finished(name):
        return fate
    winner = next((row["variant"] for row in advice if row["recommendation"] == "ship"), None)
    outcome = "shipped" if winner else "not_shipped"
    return replace(fate, outcome=outcome, variant=winner, outcome_from="recommendation")


def _decided_on(programme: Programme, name: str) -> date | None:
    """The earliest day by which it is known to have been settled.

    The first run on an old experiment gives its advice late, so the day that its data were complete counts too.
    """
    experiment, last = programme.config.experiments[name], programme.about[name]["last_assigned_on"]
    days = [programme.day(time) for time in (experiment.stopped, experiment.launched_on) if time]
    if not last:
        return min(days, default=experiment.ends and programme.day(experiment.ends))
    windows = filter(None, (programme.window(name, metric) for metric in experiment.deciding))
    complete = last + DAY + max((closes for _, closes in windows), default=timedelta(0))
    days.append(max(complete, programme.day(experiment.ends)) if experiment.ends else complete)
    return min(*days, _advised_on(programme, name))


def _advised_on(programme: Programme, name: str) -> date:
    """Since when every variant's advice has stood. Advice that is new, or is to wait, counts from today."""
    changes = {row["variant"]: row for row in programme.history_of[name]}
    times = [
        change["as_of"].replace(tzinfo=UTC)
        if (change := changes.get(row["variant"]))
        and change["recommendation"] == row["recommendation"] != "wait"
        else programme.as_of
        for row in programme.advice_of[name]
    ]
    return programme.day(max(times, default=programme.as_of))


def _quarter(day: date) -> str:
    return f"{day.year}-Q{(day.month + 2) // 3}"


def _counts(fates: list[Fate]) -> Row:
    outcomes = Counter(fate.outcome for fate in fates)
    n_decided = sum(outcomes[outcome] for outcome in _DECIDED)
    days = [fate.days_to_decision for fate in fates if fate.days_to_decision is not None]
    return {
        "n_experiments": len(fates),
        "n_decided": n_decided,
        "n_shipped": outcomes["shipped"],
        "n_stated": sum(fate.outcome_from == "config" for fate in fates),
        "share_shipped": outcomes["shipped"] / n_decided if n_decided else None,
        "median_days_to_decision": float(statistics.median(days)) if days else None,
    }
