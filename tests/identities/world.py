"""A seeded shop whose visitors log in, and what a reader of the manual would work out from its rows, one by one."""

import random
from dataclasses import dataclass
from datetime import datetime, timedelta

import polars as pl

START, DAY = datetime(2026, 1, 1), timedelta(days=1)
WINDOW = 5 * DAY
RESTARTED_AT, COMPLETE_UNTIL = START + 22 * DAY, START + 59 * DAY
CONFIG = {
    "ledger": {"path": "ledger.parquet"},
    "profiles": {"path": "profiles.parquet", "predates_assignment": True},
    "identities": {"path": "links.csv", "columns": {"profile_id": "device", "alias_id": "user"}},
    "logs": {
        "events": {
            "path": "events/*.parquet",
            "complete_from": "2026-01-01",
            "complete_until": str(COMPLETE_UNTIL),
        }
    },
    "metrics": {
        "spend": {"log": "events", "aggregate": "sum", "value": "amount", "window": "5d"},
        "days": {"log": "events", "aggregate": "active_days", "window": "5d"},
    },
    "experiments": {
        "by_device": {"where": "not is_staff", "covariates": ["plan"]},
        "by_user": {},
        "by_either": {"starts": str(RESTARTED_AT)},
        "triggered": {"trigger": {"log": "events", "where": "amount > 60"}, "by_day": []},
        "by_town": {"cluster": "town", "by_day": []},
    },
}
for experiment in CONFIG["experiments"].values():
    experiment |= {"control": "a", "primary": ["spend"], "secondary": ["days"]}


@dataclass(frozen=True)
class Link:
    one: str
    other: str
    at: datetime | None
    is_date: bool = False

    def precedes(self, time):
        return bool(self.at) and self.at + (DAY if self.is_date else timedelta(seconds=1)) <= time


@dataclass
class Profile:
    id: str
    variant: str
    assigned_at: datetime
    exposed_at: datetime
    is_analysed: bool
    town: int


class World:
    def __init__(self, seed):
        self.random = draw = random.Random(seed)
        self.users = [f"u{i:03}" for i in range(120)]
        self.devices = [f"d{i:03}" for i in range(300)]
        self.plans = {user: draw.choice(["free", "paid"]) for user in self.users}
        self.plans |= dict.fromkeys(self.devices[::25], "kiosk")
        self.events = [
            (draw.choice([*self.users, *self.devices, *["bot"] * 8]), self.time(0, 59), amount)
            for amount in draw.choices(range(1, 100), k=9000)
        ]
        self.ledger, self.reopened = [], set()
        everyone = self.users[:60] + self.devices
        for name in CONFIG["experiments"]:
            for id in {"by_user": self.users, "by_either": everyone}.get(name, self.devices):
                self.enrol(name, id)

        self.links = [self.link(device, draw.choice(self.users)) for device in self.devices[:220]]
        self.links += [self.link("d007", user) for user in draw.sample(self.users, 30)]
        self.links += [self.link(device, "bot") for device in draw.sample(self.devices, 100)]
        # Repeats, some of them the other way round, and links between devices, which must not chain.
        self.links += [self.link(link.other, link.one) for link in draw.sample(self.links, 20)]
        self.links += [self.link(*draw.sample(self.devices, 2)) for _ in range(10)]
        for _, id, _, at, *_ in draw.sample(self.ledger[:300], 40):
            midnight = at.replace(hour=0, minute=0, second=0, microsecond=0)
            just_before = at.replace(microsecond=0) - timedelta(seconds=draw.randrange(2))
            near = draw.choice([(midnight, True), (midnight - DAY, True), (just_before, False)])
            self.links.append(Link(id, draw.choice(self.users), *near))

    def time(self, first_day, last_day):
        return START + timedelta(seconds=self.random.randrange(first_day * 86400, last_day * 86400))

    def link(self, one, other):
        at = self.time(0, 50) if self.random.random() > 0.05 else None
        return Link(one, other, at)

    def enrol(self, name, id):
        draw, town = self.random, self.random.randrange(40)
        variant = "ab"[town % 2]
        # Times that tie are settled by id.
        at = START + 23.5 * DAY if draw.random() < 0.2 else self.time(20, 28)
        at += timedelta(milliseconds=500)
        self.ledger.append((name, id, variant, at, draw.random() < 0.1, town))
        if draw.random() < 0.3:
            later = at + timedelta(hours=draw.randrange(1, 72))
            self.ledger.append((name, id, variant, later, self.ledger[-1][4], town))

    def write(self, project):
        self.random.shuffle(self.ledger)
        names = ["experiment_id", "profile_id", "variant", "assigned_at", "is_staff", "town"]
        pl.DataFrame(self.ledger, names, orient="row").write_parquet(
            project.folder / "ledger.parquet"
        )
        plans = pl.DataFrame(list(self.plans.items()), ["profile_id", "plan"], orient="row")
        plans.write_parquet(project.folder / "profiles.parquet")
        self.write_links(project, self.links)
        self.write_events(project, "first", self.events)
        return project.configure(CONFIG)

    def write_links(self, project, links):
        lines = [
            f"{link.one},{link.other},{(link.at.date() if link.is_date else link.at) or ''}"
            for link in links
        ]
        no_links = ["d001,,2026-01-02 10:00:00", ",u001,2026-01-02 10:00:00", "d002,d002,"]
        project.write("links.csv", "\n".join(["device,user,linked_at", *lines, *no_links]))

    def expire_links(self, project):
        self.left = [link for link in self.links if not link.at or link.at >= START + 10 * DAY]
        self.write_links(project, self.left)

    def write_events(self, project, name, events):
        (project.folder / "events").mkdir(exist_ok=True)
        rows = pl.DataFrame(events, ["profile_id", "occurred_at", "amount"], orient="row")
        rows.write_parquet(project.folder / "events" / f"{name}.parquet")


class Oracle:
    """One experiment of a world, as of a time."""

    def __init__(self, world, name, as_of):
        self.world, self.name, self.as_of = world, name, as_of
        self.profiles = self.enrolled()
        self.links = {id: [] for id in self.profiles}
        known = world.left if name in world.reopened else world.links
        for link in (link for link in known if not link.at or link.at <= as_of):
            for one, other in (link.one, link.other), (link.other, link.one):
                self.links.get(one, []).append((other, link))
        self.outcomes = self.events_by_owner(is_past=False)
        self.pasts = self.events_by_owner(is_past=True)
        self.origins = {
            id: origin
            for id, profile in self.profiles.items()
            if profile.is_analysed and (origin := self.origin(profile))
        }

    def enrolled(self):
        starts = RESTARTED_AT if self.name == "by_either" else START
        rows = sorted((r for r in self.world.ledger if r[0] == self.name), key=lambda r: r[3])
        profiles = {}
        for _, id, variant, at, is_staff, town in rows:
            if at >= starts and id not in profiles:
                column, unit = (5, town) if self.name == "by_town" else (1, id)
                exposed_at = next(row[3] for row in rows if row[column] == unit)
                is_analysed = not (is_staff and self.name == "by_device")
                profiles[id] = Profile(id, variant, at, exposed_at, is_analysed, town)
        return profiles

    def owner(self, id, is_past):
        if id in self.profiles:
            return id
        claims = [
            (p.exposed_at if is_past else None, p.assigned_at, p.id)
            for p in self.profiles.values()
            for other, link in self.links[p.id]
            if other == id and (not is_past or link.precedes(p.exposed_at))
        ]
        return min(claims)[-1] if claims else None

    def events_by_owner(self, is_past):
        owners = {id: self.owner(id, is_past) for id in {event[0] for event in self.world.events}}
        found = {id: [] for id in self.profiles}
        for event in self.world.events:
            found.get(owners[event[0]], []).append(event)
        return found

    def origin(self, profile):
        """The log has whole seconds, so a window opens on one."""
        opens = profile.assigned_at.replace(microsecond=0)
        if self.name != "triggered":
            return opens
        hits = (
            at for _, at, n in self.outcomes[profile.id] if n > 60 and opens <= at <= self.as_of
        )
        return min(hits, default=None)

    def between(self, id, since, until, is_past=False):
        events = (self.pasts if is_past else self.outcomes)[id]
        return [event for event in events if since <= event[1] < until and event[1] <= self.as_of]

    def plan(self, profile):
        links = self.links[profile.id]
        earlier = sorted(
            (link.at, other) for other, link in links if link.precedes(profile.exposed_at)
        )
        ids = [profile.id, *(other for _, other in earlier)]
        return next((self.world.plans[id] for id in ids if id in self.world.plans), None)

    def rows(self):
        """Of experiment_profiles, by id."""
        found = {}
        for id, origin in self.origins.items():
            row, closes = {}, self.profiles[id].exposed_at.replace(microsecond=0)
            for prefix, since in ("", origin), ("pre_", closes - WINDOW):
                events = self.between(id, since, since + WINDOW, is_past=bool(prefix))
                is_known = since + WINDOW <= min(self.as_of, COMPLETE_UNTIL)
                row[f"{prefix}spend"] = sum(e[2] for e in events) if is_known else None
                row[f"{prefix}days"] = (
                    len({(e[1] - since).days for e in events}) if is_known else None
                )
            # A cluster's attributes stand as they did when each of its profiles was exposed.
            found[id] = row | (
                {} if self.name == "by_town" else {"plan": self.plan(self.profiles[id])}
            )
        return found

    def mean_on_day(self, variant, day):
        amounts = [
            sum(e[2] for e in self.between(id, origin + day * DAY, origin + (day + 1) * DAY))
            for id, origin in self.origins.items()
            if self.profiles[id].variant == variant and origin + (day + 1) * DAY <= self.as_of
        ]
        return sum(amounts) / len(amounts)

    def link_counts(self, variant):
        """Of experiment_links."""
        ids = [id for id in self.origins if self.profiles[id].variant == variant]
        aliases = {id: {other for other, _ in links} for id, links in self.links.items()}
        pairs = [(id, other) for id in ids for other in aliases[id]]
        events = [
            (id, event)
            for id in ids
            for event in self.between(id, self.origins[id], self.origins[id] + WINDOW)
        ]
        return {
            "n_profiles": len(ids),
            "n_linked": sum(bool(aliases[id]) for id in ids),
            "n_linked_before": sum(
                any(link.precedes(self.profiles[id].exposed_at) for _, link in self.links[id])
                for id in ids
            ),
            "n_links": len(pairs),
            "n_ambiguous_links": sum(
                other in self.profiles or sum(other in own for own in aliases.values()) > 1
                for _, other in pairs
            ),
            "n_yielded_links": sum(self.owner(other, is_past=False) != id for id, other in pairs),
            "most_links": max(len(aliases[id]) for id in ids),
            "n_events": len(events),
            "n_linked_events": sum(event[0] != id for id, event in events),
        }
