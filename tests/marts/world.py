"""Random ledgers and logs. Times sit on a coarse grid, so that many land on a window's edge."""

import csv
import gzip
import json
import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl

from tests.marts.oracle import DAY, midnight

# Clocks change on 8 March in New York.
START = datetime(2026, 2, 15, tzinfo=UTC)
ZONES = ["UTC", "America/New_York", "Asia/Kolkata", "Asia/Tokyo"]
FORMATS = ["csv", "parquet", "jsonl", "csv.gz"]
AGGREGATES = {
    "count": None,
    "any": None,
    "active_days": None,
    "sum": "amount",
    "max": "amount",
    "distinct": "series",
}


class World:
    def __init__(self, seed):
        self.seed, self.random = seed, random.Random(seed)
        pick = self.random.choice
        self.zone = ZoneInfo(ZONES[seed % len(ZONES)])
        self.as_of = self.moment(38, 46)
        self.ids = ["007", "7", "O'Neil", "会員", *(f"p{n}" for n in range(60))]
        self.experiments = {
            "plain": {},
            "bounded": {"starts": self.moment(8, 14), "ends": self.moment(25, 32), "where": True},
            "stopped": {"stopped": self.moment(25, 35)},
            "brief": {"starts": START + 20 * DAY, "stopped": self.moment(25, 28)},
        }
        self.ledger = [
            (
                name,
                profile,
                variant if self.random.random() < 0.85 else pick(["a", "b", None]),
                self.moment(3, 44),
            )
            for name in self.experiments
            for profile, variant in zip(
                self.ids, self.random.choices("ab", k=len(self.ids)), strict=True
            )
            for _ in range(pick([0, 1, 1, 1, 2, 3]))
        ]
        self.profiles = [
            (profile, since, pick(["basic", "basic", "NA", "staff"]))
            for profile in self.ids
            for since in sorted({self.moment(-20, 30) for _ in range(pick([0, 2, 3]))})
        ]
        self.logs = {"timed": self.log(False), "dated": self.log(True), "late": self.log(False)}
        for event in self.logs["late"]["events"]:
            event["ingested_at"] = event["at"] + pick([0, 0, 1, 9]) * DAY
        self.logs["late"]["lateness"] = 2 * DAY
        self.metrics = {
            f"{log}_{aggregate}": self.metric(log, aggregate)
            for log in self.logs
            for aggregate in AGGREGATES
        }
        self.measured = {
            name: sorted({"timed_sum", *self.random.sample(list(self.metrics), 15)})
            for name in self.experiments
        }

    def moment(self, first_day, last_day):
        return START + timedelta(hours=12 * self.random.randrange(2 * first_day, 2 * last_day))

    def log(self, date_only):
        pick = self.random.choice
        events = []
        for number in range(900):
            at = self.moment(0, 48) + timedelta(
                seconds=pick([0, 0, -1, self.random.randrange(43200)])
            )
            event = {
                "event_id": f"e{number}",
                "profile": pick([*self.ids, None, "stranger"]),
                "at": midnight(at.astimezone(self.zone).date(), self.zone) if date_only else at,
                "amount": pick([None, -2, 0, 0.5, 3, 10]),
                "series": pick([None, "01", "1", "x"]),
                "genre": pick(["anime", "drama", None]),
            }
            events += [event] * pick([1, 1, 1, 2])
        since = self.moment(5, 40)
        log = {"date_only": date_only, "events": events, "outages": [(since, since + DAY / 2)]}
        if self.random.random() < 0.5:
            log |= {"complete_from": self.moment(1, 5), "complete_until": self.moment(36, 47)}
        return log

    def metric(self, log, aggregate):
        pick = self.random.choice
        unit = DAY if self.logs[log]["date_only"] else DAY / 2
        metric = {"log": log, "aggregate": aggregate, "window": pick([1, 3, 7, 14]) * unit}
        metric |= {"delay": pick([0, 0, 1, 7]) * unit, "where": pick([False, False, True])}
        metric |= pick([{}, {}, {"window": "experiment"}, {"lookback": 16 * DAY}])
        return metric | pick([{}, {}, {"at_least": pick([0, 2, 3])}])

    def write(self, project):
        config = {"timezone": self.zone.key, "logs": {}, "metrics": {}, "experiments": {}}
        ledger = [(*row[:3], self.spelt(row[3])) for row in self.ledger]
        profiles = [(profile, self.spelt(since), plan) for profile, since, plan in self.profiles]
        config["ledger"] = self.save(
            project, "ledger", 0, ["experiment_id", "profile_id", "variant", "assigned_at"], ledger
        )
        config["profiles"] = self.save(
            project, "profiles", 1, ["profile_id", "valid_from", "plan"], profiles
        )
        for number, (name, log) in enumerate(self.logs.items()):
            rows = [
                [self.spelt(value, log["date_only"]) for value in event.values()]
                for event in log["events"]
            ]
            source = self.save(project, name, number + 1, list(log["events"][0]), rows)
            source["columns"] = {"profile_id": "profile", "occurred_at": "at"}
            source["outages"] = [
                {"from": a.isoformat(), "until": b.isoformat()} for a, b in log["outages"]
            ]
            stated = {
                key: log[key]
                for key in ("complete_from", "complete_until", "lateness")
                if key in log
            }
            config["logs"][name] = source | self.stated(stated)
        for name, metric in self.metrics.items():
            extra = {
                "where": "genre = 'anime'" if metric["where"] else "",
                "value": AGGREGATES[metric["aggregate"]],
            }
            config["metrics"][name] = {
                k: v for k, v in (self.stated(metric) | extra).items() if v not in ("", None)
            }
        for name, experiment in self.experiments.items():
            where = {"where": "plan <> 'staff'"} if experiment.get("where") else {}
            others = [metric for metric in self.measured[name] if metric != "timed_sum"]
            lists = {
                "control": "a",
                "primary": ["timed_sum"],
                "secondary": others[:8],
                "also_measure": others[8:],
            }
            lists["by_day"] = others[:8]
            config["experiments"][name] = self.stated(experiment) | where | lists
        project.configure(config)

    def stated(self, settings):
        spell = {timedelta: lambda v: f"{v.total_seconds():.0f}s", datetime: datetime.isoformat}
        return {key: spell.get(type(value), lambda v: v)(value) for key, value in settings.items()}

    def spelt(self, value, as_date=False):
        """A time in one of the spellings that mean the same."""
        if not isinstance(value, datetime):
            return value
        local = value.astimezone(self.zone)
        if as_date:
            return local.strftime(self.random.choice(["%Y-%m-%d", "%Y/%m/%d", "%Y%m%d"]))
        mark = " UTC" if self.seed % 2 else "Z"
        spellings = [
            f"{local:%Y-%m-%d %H:%M:%S}",
            local.isoformat(),
            f"{value:%Y-%m-%dT%H:%M:%S}{mark}",
        ]
        return self.random.choice([*spellings, f"{value.timestamp() * 1000:.0f}"])

    def save(self, project, name, offset, header, rows):
        path = project.folder / f"{name}.{FORMATS[(self.seed + offset) % len(FORMATS)]}"
        if path.suffix == ".parquet":
            pl.DataFrame(rows, header, orient="row", infer_schema_length=None).write_parquet(path)
        elif path.suffix == ".jsonl":
            path.write_text(
                "".join(json.dumps(dict(zip(header, row, strict=True))) + "\n" for row in rows)
            )
        else:
            with (gzip.open if path.suffix == ".gz" else open)(path, "wt", newline="") as file:
                csv.writer(file).writerows([header, *rows])
        return {"path": path.name}
