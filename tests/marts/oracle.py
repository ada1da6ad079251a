"""experiment_profiles, worked out from the manual's rules in plain Python."""

from datetime import UTC, datetime, time, timedelta

DAY = timedelta(days=1)


def midnight(day, zone):
    return datetime.combine(day, time(), zone).astimezone(UTC)


def expected_profiles(world):
    rows = {}
    for name, experiment in world.experiments.items():
        for profile, (variant, assigned_at) in cohort(world, name, experiment).items():
            exposed_at = min(
                at for own, p, arm, at in world.ledger if arm and (own, p) == (name, profile)
            )
            plan = plan_at(world, profile, exposed_at)
            if experiment.get("where") and plan in (None, "staff"):
                continue
            row = {
                "variant": variant,
                "assigned_at": assigned_at.replace(tzinfo=None),
                "triggered_at": None,
                "first_exposed_at": exposed_at.replace(tzinfo=None),
                "plan": plan,
            }
            for metric_name, metric in world.metrics.items():
                if metric_name not in world.measured[name]:
                    row[metric_name] = row[f"pre_{metric_name}"] = None
                    continue
                opens, length = metric["delay"], metric["window"]
                measure = world, experiment, metric, profile
                row[metric_name] = outcome(*measure, assigned_at, opens, opens + length)
                row[f"pre_{metric_name}"] = outcome(*measure, exposed_at, -length, timedelta(0))
            rows[name, profile] = row
    return rows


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


def outcome(world, experiment, metric, profile, assigned_at, opens, closes):
    log = world.logs[metric["log"]]
    if log["date_only"]:
        day = assigned_at.astimezone(world.zone).date()
        start, end = midnight(day + opens, world.zone), midnight(day + closes, world.zone)
    else:
        start, end = assigned_at + opens, assigned_at + closes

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
    complete_from = log.get("complete_from", min(event["at"] for event in visible))
    if start < complete_from or end > min(complete_until, experiment.get("stopped", end)):
        return None
    if any(since < end and until > start for since, until in log["outages"]):
        return None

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
