"""experiment_profiles, and the means so far and by day, worked out from the manual's rules in plain Python."""

import functools
from datetime import UTC, datetime, time, timedelta

DAY = timedelta(days=1)


def midnight(day, zone):
    return datetime.combine(day, time(), zone).astimezone(UTC)


def expected_profiles(world):
    rows = {}
    for name, experiment in world.experiments.items():
        for profile, (variant, assigned_at, exposed_at, plan) in analysed(world, name).items():
            row = {
                "variant": variant,
                "assigned_at": assigned_at.replace(tzinfo=None),
                "triggered_at": None,
                "first_exposed_at": exposed_at.replace(tzinfo=None),
                "plan": plan,
            }
            for metric_name, metric in world.metrics.items():
                own = 7 * DAY if metric["window"] == "experiment" else metric["window"]
                pasts = {f"pre_{metric_name}": own}
                longer = [days for days in (8, 16) if "lookback" in metric and days * DAY > own]
                pasts |= {f"pre_{metric_name}_{days}d": days * DAY for days in longer}
                row |= dict.fromkeys([metric_name, *pasts])
                if metric_name not in world.measured[name]:
                    continue
                measure = world, experiment, metric, profile
                row[metric_name] = outcome(
                    *measure, assigned_at, *window(world, name, metric, assigned_at)
                )
                for column, length in pasts.items():
                    start, end = (
                        after(world, metric, exposed_at, gap) for gap in (-length, 0 * DAY)
                    )
                    row[column] = outcome(*measure, exposed_at, start, end)
            rows[name, profile] = row
    return rows


def values_so_far(world, name, metric_name, variant):
    experiment, metric = world.experiments[name], world.metrics[metric_name]
    return [
        outcome(
            world, experiment, metric, profile, at, *window(world, name, metric, at), so_far=True
        )
        for profile, (arm, at, *_) in analysed(world, name).items()
        if arm == variant
    ]


def values_on_day(world, name, metric_name, variant, day):
    experiment, metric = world.experiments[name], world.metrics[metric_name]
    return [
        outcome(
            world,
            experiment,
            metric,
            profile,
            at,
            *(after(world, metric, at, n * DAY) for n in (day, day + 1)),
        )
        for profile, (arm, at, *_) in analysed(world, name).items()
        if arm == variant and after(world, metric, at, 0 * DAY) >= span(world, metric["log"])[0]
    ]


@functools.cache
def analysed(world, name):
    experiment, found = world.experiments[name], {}
    for profile, (variant, assigned_at) in cohort(world, name, experiment).items():
        exposed_at = min(
            at for own, p, arm, at in world.ledger if arm and (own, p) == (name, profile)
        )
        plan = plan_at(world, profile, exposed_at)
        if not (experiment.get("where") and plan in (None, "staff")):
            found[profile] = variant, assigned_at, exposed_at, plan
    return found


def cohort(world, name, experiment):
    seen = {}
    for experiment_id, profile, variant, at in world.ledger:
        closes = min(experiment.get(key, at + DAY) for key in ("ends", "stopped"))
        is_enrolled = experiment.get("starts", at) <= at < closes
        if experiment_id == name and variant and is_enrolled and at <= world.as_of:
            seen.setdefault(profile, []).append((variant, at))
    return {p: min(rows) for p, rows in seen.items() if len({variant for variant, _ in rows}) == 1}


def plan_at(world, profile, at):
    versions = [(since, plan) for p, since, plan in world.profiles if p == profile and since <= at]
    return max(versions)[1] if versions else None


def after(world, metric, anchor, gap):
    if world.logs[metric["log"]]["date_only"]:
        return midnight(anchor.astimezone(world.zone).date() + gap, world.zone)
    return anchor + gap


def window(world, name, metric, assigned_at):
    experiment, start = world.experiments[name], after(world, metric, assigned_at, metric["delay"])
    last = experiment.get("stopped") or experiment.get("ends") or span(world, metric["log"])[1]
    last = after(world, metric, last, 0 * DAY)
    if metric["window"] == "experiment":
        return start, last
    closes, first = (
        metric["delay"] + metric["window"],
        min(at for _, at, *_ in analysed(world, name).values()),
    )
    can_close = "stopped" not in experiment or after(world, metric, first, closes) <= last
    return start, after(world, metric, assigned_at, closes) if can_close else last


@functools.cache
def span(world, name):
    """From and until when a log is complete, and the events that can be seen."""
    log = world.logs[name]
    visible = {
        event["event_id"]: event
        for event in log["events"]
        if max(event["at"], event.get("ingested_at", event["at"])) <= world.as_of
    }.values()
    lateness = log.get("lateness", DAY)
    if "complete_until" not in log:
        complete_until = max(event["at"] for event in visible) - lateness
    else:
        in_flight = lateness if "ingested_at" in log["events"][0] else timedelta(0)
        complete_until = min(log["complete_until"], world.as_of - in_flight)
    return (
        log.get("complete_from", min(event["at"] for event in visible)),
        complete_until,
        list(visible),
    )


def outcome(world, experiment, metric, profile, assigned_at, start, end, so_far=False):
    log, stopped = world.logs[metric["log"]], experiment.get("stopped", end)
    complete_from, complete_until, visible = span(world, metric["log"])
    if not complete_from <= start < end or any(
        since < end and until > start for since, until in log["outages"]
    ):
        return None
    if end > min(complete_until, stopped):
        if not so_far or start > world.as_of or start >= stopped:
            return None
        end = min(end, after(world, metric, stopped, 0 * DAY))

    events = [e for e in visible if e["profile"] == profile and start <= e["at"] < end]
    events = [e for e in events if not metric.get("where") or e["genre"] == "anime"]
    amounts = [e["amount"] for e in events if e["amount"] is not None]
    days = {e["at"] if log["date_only"] else (e["at"] - assigned_at) // DAY for e in events}
    value = {
        "count": len(events),
        "any": int(bool(events)),
        "sum": sum(amounts),
        "max": max(amounts, default=0),
        "distinct": len({e["series"] for e in events} - {None}),
        "active_days": len(days),
    }[metric["aggregate"]]
    return int(value >= metric["at_least"]) if "at_least" in metric else value
