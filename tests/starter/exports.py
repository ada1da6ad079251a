"""One made-up shop's events, as each vendor would export them, and what each visitor truly did."""

import csv
import gzip
import json
import random
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import duckdb

START, END = datetime(2026, 3, 1), datetime(2026, 3, 31)
WEEK = timedelta(days=7)


@dataclass
class Event:
    kind: str
    at: datetime
    device: str | None
    user: str | None = None
    details: dict = field(default_factory=dict)
    id: str = ""

    @property
    def arrived(self):
        return self.at + timedelta(minutes=47)


def shop(n_visitors=400):
    """The events, and each device's variant, takings and net takings in the week after it first saw the test."""
    draw, events, truth = random.Random(7), [], {}
    for n in range(n_visitors):
        device, user, variant = f"d-{n:04}", f"u-{n:04}", draw.choice(["control", "bold"])
        seen = START + timedelta(days=8, seconds=draw.randrange(10 * 86400))
        test = {"experiment": "banner", "variant": variant}
        events.append(Event("exposure", seen, device, None, test))
        login = seen + timedelta(hours=draw.uniform(1, 30)) if draw.random() < 0.5 else END
        if login < END:
            events.append(Event("login", login, device, user))
            events.append(Event("exposure", login + timedelta(minutes=1), device, user, test))
        amounts = dict.fromkeys(["page", "order", "refund"], 0)
        for kind in draw.choices(["page", "order", "refund"], [20, 4, 1], k=14):
            at = START + timedelta(seconds=draw.randrange(30 * 86400))
            details = {} if kind == "page" else {"amount": draw.randrange(500, 9000) / 100}
            known = user if at > login else None
            # The server knows who placed an order, but not on which device.
            events.append(Event(kind, at, None if known and details else device, known, details))
            amounts[kind] += details.get("amount", 0) if seen <= at < seen + WEEK else 0
        truth[device] = (
            variant,
            round(amounts["order"], 2),
            round(amounts["order"] - amounts["refund"], 2),
        )
    events.sort(key=lambda event: event.at)
    for n, event in enumerate(events):
        event.id = f"e-{n}"
    return events, truth


def iso(time):
    return time.isoformat(timespec="milliseconds") + "Z"


def spaced(time):
    return time.isoformat(" ", timespec="microseconds")


def renamed(event, **names):
    return {names[key]: value for key, value in event.details.items()}


def segment(e):
    names = {
        "exposure": "Experiment Viewed",
        "order": "Order Completed",
        "refund": "Order Refunded",
    }
    row = {
        "anonymousId": e.device,
        "context": {"library": {"name": "analytics.js", "version": "5.1"}},
        "messageId": e.id,
        "originalTimestamp": iso(e.at - timedelta(hours=3)),
        "receivedAt": iso(e.arrived),
        "sentAt": iso(e.arrived - timedelta(hours=3)),
        "timestamp": iso(e.at),
        "type": {"page": "page", "login": "identify"}.get(e.kind, "track"),
        "userId": e.user,
        "version": 2,
    }
    if e.kind not in names:
        return row
    own = renamed(e, experiment="experiment_id", variant="variation_name", amount="revenue")
    if e.kind == "exposure":
        own["variation_id"] = str(len(own["variation_name"]))
    return row | {"event": names[e.kind], "properties": own}


def segment_warehouse(e):
    row = segment(e)
    return {
        "id": e.id,
        "received_at": spaced(e.arrived) + " UTC",
        "anonymous_id": e.device,
        "user_id": e.user,
        "original_timestamp": spaced(e.at - timedelta(hours=3)) + " UTC",
        "timestamp": spaced(e.at) + " UTC",
        "event": row.get("event", row["type"]).lower().replace(" ", "_"),
        "event_text": row.get("event"),
        **row.get("properties", {}),
    }


def snowplow(e):
    is_own = e.kind in ("order", "refund")
    names = {"exposure": "experiment_viewed", "page": "page_view", "login": "page_ping"}
    own = renamed(e, experiment="experiment_id", variant="variation_id", amount="")
    return {
        "app_id": "shop",
        "etl_tstamp": spaced(e.arrived),
        "collector_tstamp": spaced(e.arrived - timedelta(minutes=5)),
        "dvce_created_tstamp": spaced(e.at - timedelta(hours=3)),
        "event": "struct" if is_own else "unstruct" if own else names[e.kind],
        "event_id": e.id,
        "user_id": e.user,
        "domain_userid": e.device,
        "domain_sessionidx": 1,
        "se_action": {"order": "purchase", "refund": "refund"}.get(e.kind),
        "se_value": e.details.get("amount"),
        "unstruct_event_io_growthbook_experiment_viewed_1": own if e.kind == "exposure" else None,
        "derived_tstamp": spaced(e.at),
        "event_name": "event" if is_own else names[e.kind],
    }


def ga4(e):
    def param(key, kind, value):
        empty = dict.fromkeys(["string_value", "int_value", "float_value", "double_value"])
        return {"key": key, "value": empty | {f"{kind}_value": value}}

    names = {"exposure": "experience_impression", "page": "page_view", "order": "purchase"}
    params = [param("ga_session_id", "int", "17")]
    if e.kind == "exposure":
        params.append(param("exp_variant_string", "string", f"ABC-banner-{e.details['variant']}"))
    elif e.details:
        params.append(param("value", "double", e.details["amount"]))
    return {
        "event_date": e.at.strftime("%Y%m%d"),
        "event_timestamp": str((e.at - datetime(1970, 1, 1)) // timedelta(microseconds=1)),
        "event_name": names.get(e.kind, e.kind),
        "event_params": params,
        "user_id": e.user,
        "user_pseudo_id": e.device,
        "user_first_touch_timestamp": "1767225600000000",
        "user_ltv": {"revenue": 99.0, "currency": "USD"},
        "device": {"category": "mobile", "web_info": {"browser": "Safari"}},
    }


def posthog(e):
    names = {"exposure": "$feature_flag_called", "page": "$pageview", "login": "$identify"}
    own = renamed(e, experiment="$feature_flag", variant="$feature_flag_response", amount="revenue")
    own |= {"$device_id": e.device} if e.device else {}
    own |= {"$anon_distinct_id": e.device} if e.kind == "login" else {}
    return {
        "uuid": e.id,
        "created_at": iso(e.arrived),
        "timestamp": iso(e.at),
        "event": names.get(e.kind, e.kind),
        "distinct_id": e.user or e.device,
        "properties": own | {"$lib": "web"},
    }


def amplitude(e):
    names = {"exposure": "[Experiment] Exposure", "order": "Purchase", "login": "session_start"}
    return {
        "server_received_time": spaced(e.arrived),
        "server_upload_time": spaced(e.arrived),
        "client_event_time": spaced(e.at - timedelta(hours=3)),
        "event_time": spaced(e.at),
        "event_id": e.at.day,
        "uuid": e.id,
        "$insert_id": e.id,
        "amplitude_id": int((e.user or e.device)[2:]),
        "user_id": e.user,
        "device_id": e.device,
        "event_type": names.get(e.kind, e.kind.title()),
        "event_properties": renamed(
            e, experiment="[Experiment] Flag Key", variant="[Experiment] Variant", amount="$revenue"
        ),
        "user_properties": {"plan": "free"},
    }


def flattened(row, mark, prefix=""):
    flat = {}
    for key, value in row.items():
        is_nested = isinstance(value, dict)
        flat |= flattened(value, mark, prefix + key + mark) if is_nested else {prefix + key: value}
    return flat


def save(rows, path):
    """As its suffix says. In a CSV file, whatever is nested is a cell of JSON."""
    if path.suffix == ".parquet":
        lines = save(rows, path.with_suffix(".jsonl"))
        duckdb.execute(f"copy (from read_json('{lines}', sample_size = -1)) to '{path}'")
        return path
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt", newline="") as file:
        if ".csv" not in path.suffixes:
            file.writelines(json.dumps(row) + "\n" for row in rows)
            return path
        writer = csv.DictWriter(file, list({key: None for row in rows for key in row}))
        writer.writeheader()
        for row in rows:
            nested = {k: json.dumps(v) for k, v in row.items() if isinstance(v, dict | list)}
            writer.writerow(row | nested)
    return path
