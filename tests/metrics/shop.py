"""A random shop with every kind of metric, and what the manual says each is worth, in plain Python."""

import functools
import itertools
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
import polars as pl

DAY = timedelta(days=1)
START, AS_OF = datetime(2026, 1, 1), datetime(2026, 2, 5, 6)
OUTAGE = datetime(2026, 1, 18, 3), datetime(2026, 1, 18, 4)  # in refunds
STOPPED = datetime(2026, 1, 30, 12)
CONFIG = """
ledger: {path: ledger.parquet}
logs:
  site: {path: site.parquet, complete_from: 2026-01-01, complete_until: 2026-03-01}
  orders: {path: orders.parquet, complete_from: 2026-01-01, complete_until: 2026-03-01}
  refunds:
    path: refunds.parquet
    complete_from: 2026-01-01
    complete_until: 2026-03-01
    outages: [{from: 2026-01-18 03:00, until: 2026-01-18 04:00}]
metrics:
  checkout:
    steps: [{log: site, where: "event = 'view'"}, {log: site, where: "event = 'cart'"}, {log: orders}]
  came_back:
    steps: [{log: orders}, {log: site, where: "event = 'view'"}]
    window: 3d
    delay: 1d
  revenue: {log: orders, aggregate: sum, value: amount}
  orders: {log: orders, aggregate: count}
  refunded: {log: refunds, aggregate: sum, value: amount, window: 5d}
  net: {formula: revenue - refunded}
  profit: {formula: 0.3 * (net - 2 * orders) / 2}
  lost: {formula: 1 - checkout, better: lower, margin: 20%}
  big_net: {formula: net + 0 * orders, at_least: 30}
  capped_net: {formula: revenue - refunded, cap: 0.9}
  net_per_order: {numerator: net, denominator: orders}
  order_size: {log: orders, aggregate: mean, value: amount}
  days_to_buy: {log: orders, aggregate: time_to_first}
  days_to_cart: {log: site, aggregate: time_to_first, where: "event = 'cart'", window: experiment, delay: 12h}
  slow: {log: site, value: ms, where: "event = 'view'", event_quantile: 0.8, better: lower}
  typical: {formula: revenue + orders, quantile: 0.75}
defaults:
  control: a
  primary: [checkout, net]
  guardrails: [slow, lost]
  secondary: [came_back, profit, big_net, capped_net, net_per_order, order_size, days_to_buy, days_to_cart, typical]
experiments:
  running:
    {covariates: [age], segments: [device], ends: 2026-02-10, stopping: sequential, by_day: [net, order_size, checkout]}
  triggered: {trigger: {log: site, where: "event = 'cart'"}, stopped: 2026-01-30 12:00}
  homes: {cluster: home, strata: [region], ends: 2026-01-26}
"""
ENDS = {"running": datetime(2026, 2, 10), "triggered": STOPPED, "homes": datetime(2026, 1, 26)}


@dataclass(frozen=True)
class Profile:
    id: str
    variant: str
    anchor: datetime
    exposed_at: datetime
    home: int
    device: str


class Shop:
    """Site events lie on a grid, so that many tie with each other and with windows' edges. Orders have only dates."""

    def __init__(self, seed=0, n=900):
        rng = np.random.default_rng(seed)
        self.site, self.orders, self.refunds, self.ledger = [], [], [], []
        slowness, arms = rng.lognormal(0, 0.5, n // 3), rng.integers(2, size=(3, n))
        for i in range(n):
            for _ in range(rng.poisson(25 * rng.gamma(2, 0.5))):
                at = START + timedelta(hours=6 * int(rng.integers(160)), seconds=7)
                ms = (
                    None
                    if rng.random() < 0.05
                    else round(rng.exponential(slowness[i // 3]) * 300, 1)
                )
                self.site.append((f"p{i}", at, "view" if rng.random() < 0.7 else "cart", ms))
            for _ in range(rng.poisson(6 * rng.gamma(2, 0.5))):
                amount = None if rng.random() < 0.05 else round(rng.lognormal(3, 0.7), 2)
                self.orders.append((f"p{i}", (START + int(rng.integers(40)) * DAY).date(), amount))
            for _ in range(rng.poisson(1.5)):
                self.refunds.append(
                    (f"p{i}", START + timedelta(seconds=int(rng.integers(40 * 86400))), 9.5)
                )
            for number, name in enumerate(ENDS):
                at = START + timedelta(
                    hours=6 * int(rng.integers(32, 96 if number else 141)), seconds=7
                )
                arm = "ab"[arms[number, i // 3 if name == "homes" else i]]
                self.ledger.append(
                    (name, f"p{i}", arm, at, i // 3, f"r{i // 3 % 2}", f"d{i % 2}", i % 37)
                )

    def write(self, project):
        project.configure(CONFIG)
        keys = ["profile_id", "occurred_at"]
        for name, columns in {
            "ledger": [
                "experiment_id",
                "profile_id",
                "variant",
                "assigned_at",
                "home",
                "region",
                "device",
                "age",
            ],
            "site": [*keys, "event", "ms"],
            "orders": [*keys, "amount"],
            "refunds": [*keys, "amount"],
        }.items():
            rows = pl.DataFrame(getattr(self, name), columns, orient="row")
            rows.write_parquet(project.folder / f"{name}.parquet")
        return project

    @functools.cached_property
    def _by_profile(self):
        found = {}
        for log in "site", "orders", "refunds":
            for profile, at, *rest in getattr(self, log):
                at = at if isinstance(at, datetime) else datetime(at.year, at.month, at.day)
                if at <= AS_OF:
                    found.setdefault((log, profile), []).append((at, *rest))
        return found

    def cohort(self, name):
        rows = [row for row in self.ledger if row[0] == name and row[3] <= AS_OF]
        for _, profile, variant, at, home, _, device, _ in rows:
            first = min(r[3] for r in rows if r[4] == home) if name == "homes" else at
            carts = [
                t
                for t, event, _ in self._by_profile.get(("site", profile), [])
                if event == "cart" and at <= t < STOPPED
            ]
            if name != "triggered" or carts:
                yield Profile(
                    profile, variant, min(carts) if name == "triggered" else at, first, home, device
                )

    def values(self, name, profile, when="outcome"):
        """Of each column, or None where it is unknown. `when` is outcome, so_far or past."""

        def window(log, length=7, delay=0):
            """Its events, its start, and its days."""
            anchor = profile.exposed_at if when == "past" else profile.anchor
            last = min(AS_OF, STOPPED) if name == "triggered" else AS_OF
            cut = last
            if log == "orders":
                anchor = anchor.replace(hour=0, second=0)
                cut = last.replace(hour=0) if name == "triggered" else last
            start = anchor - (length or 7) * DAY if when == "past" else anchor + delay * DAY
            end = anchor if when == "past" else start + length * DAY if length else ENDS[name]
            if start >= end or (log == "refunds" and start < OUTAGE[1] and end > OUTAGE[0]):
                return None
            if end > last and (
                when != "so_far" or start > last or (name == "triggered" and start >= last)
            ):
                return None
            events = sorted(
                (
                    e
                    for e in self._by_profile.get((log, profile.id), [])
                    if start <= e[0] < end and (e[0] < cut or name != "triggered")
                ),
                key=lambda event: event[0],
            )
            days = (min(end, cut) - start) / DAY
            return events, start, round(days) if log == "orders" else days

        def times(found, kind=None):
            return [event[0] for event in found[0] if kind is None or event[1] == kind]

        def days_to(found, kind=None):
            return found and min(
                [(t - found[1]) / DAY for t in times(found, kind)], default=found[2]
            )

        site, orders, refunds = window("site"), window("orders"), window("refunds", 5)
        v = dict.fromkeys(
            [
                "checkout",
                "checkout_steps",
                "came_back",
                "lost",
                "slow",
                "revenue",
                "net",
                "profit",
                "big_net",
            ]
        )
        v |= dict.fromkeys(["orders", "typical", "order_size_numerator", "order_size_denominator"])
        v |= dict.fromkeys(["net_per_order_numerator", "net_per_order_denominator"])
        if site and orders:
            # Any order on the day of the cart may have followed it.
            views, carts = times(site, "view"), times(site, "cart")
            carted = [c for view, c in itertools.product(views, carts) if view <= c]
            bought = [
                o for cart, o in itertools.product(carted, times(orders)) if cart.date() <= o.date()
            ]
            v["checkout_steps"] = bool(views) + bool(carted) + bool(bought)
            v["checkout"], v["lost"] = int(bool(bought)), int(not bought)
        if (first := window("orders", 3, 1)) and (second := window("site", 3, 1)):
            v["came_back"] = int(
                any(o <= t for o, t in itertools.product(times(first), times(second, "view")))
            )
        if site:
            v["slow"] = [ms for _, event, ms in site[0] if event == "view" and ms is not None]
        if orders:
            amounts = [amount for _, amount in orders[0] if amount is not None]
            v |= {
                "revenue": sum(amounts),
                "orders": len(orders[0]),
                "typical": sum(amounts) + len(orders[0]),
            }
            v |= {"order_size_numerator": sum(amounts), "order_size_denominator": len(amounts)}
        if orders and refunds:
            net = v["revenue"] - sum(amount for _, amount in refunds[0])
            v |= {
                "net": net,
                "profit": 0.15 * net - 0.3 * v["orders"],
                "big_net": int(net >= 30 - 1e-9),
            }
            v |= {"net_per_order_numerator": net, "net_per_order_denominator": v["orders"]}
        v["days_to_buy"] = days_to(orders)
        v["days_to_cart"] = days_to(window("site", None, 0.5), "cart")
        return v
