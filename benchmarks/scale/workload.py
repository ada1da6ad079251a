"""A made-up log in daily Parquet files, with a ledger and a config."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import duckdb
import yaml

START = datetime(2026, 1, 1)
DAYS = 56
METRICS: dict[str, dict[str, Any]] = {
    "viewed": {"aggregate": "sum", "value": "seconds", "at_least": 60},
    "seconds": {"aggregate": "sum", "value": "seconds"},
    "longest": {"aggregate": "max", "value": "seconds"},
    "anime_plays": {"aggregate": "count", "where": "genre = 'anime'"},
    "viewing_days": {"aggregate": "active_days"},
    "series_seen": {"aggregate": "distinct", "value": "series_id"},
}
PLATFORMS = "tv", "web", "ios", "android"
PROFILE_ID = "'u' || printf('%010x', {} * 679535556937 % 1099511627776)"  # scattered, and unique


@dataclass(frozen=True)
class Workload:
    folder: Path
    n_profiles: int
    n_events: int

    def write_log(self, days: range) -> None:
        """Activity is skewed over profiles, and one event in a thousand is sent twice."""
        (self.folder / "views").mkdir(parents=True, exist_ok=True)
        daily = self.n_events // DAYS
        profile = f"floor({self.n_profiles} * power(hash(i, 'who') % 1000000007 / 1000000007, 1.5))::bigint"
        for day in days:
            duckdb.execute(f"""
                copy (
                    select printf('%016x', hash(i, 'event')) as event_id,
                        {PROFILE_ID.format(profile)} as profile_id,
                        timestamp '{START}' + to_microseconds(floor(i * 86400e6 / {daily})::bigint) as occurred_at,
                        round(-600 * ln((1 + hash(i, 'long') % 100000) / 100001), 1) as seconds,
                        ['anime', 'drama', 'film', 'news'][1 + (hash(i, 'genre') % 4)::int] as genre,
                        {list(PLATFORMS)}[1 + (hash(i, 'platform') % 4)::int] as platform,
                        (hash(i, 'series') % 500)::int as series_id
                    from (
                        select n - (n % 1000 = 999)::int as i from range({day * daily}, {(day + 1) * daily}) t(n)
                    )
                ) to '{self.folder}/views/day-{day:02}.parquet'
            """)

    def write_ledger(self, enrolments: dict[str, tuple[int, int]], share: float = 1) -> None:
        """Each experiment enrols its own random share of the profiles, between two days."""
        experiments = ", ".join(f"('{name}', {a}, {b})" for name, (a, b) in enrolments.items())
        duckdb.execute(f"""
            copy (
                select experiment_id, {PROFILE_ID.format("i")} as profile_id,
                    if(md5_number(experiment_id || i) % 2 = 0, 'a', 'b') as variant,
                    timestamp '{START}' + to_seconds(
                        86400 * opens + (hash(i || experiment_id || 'at') % (86400 * (closes - opens)))::bigint
                    ) as assigned_at,
                    (hash(i, 'tenure') % 2000)::int as tenure_days
                from (values {experiments}) e(experiment_id, opens, closes), range({self.n_profiles}) t(i)
                where hash(i || experiment_id || 'in') % 1000 < {1000 * share}
                order by assigned_at
            ) to '{self.folder}/ledger.parquet'
        """)

    def hide_behind_devices(self) -> None:
        """Three in five profiles enrol under a device's id, and a tenth of them under two. A bot has 5,000 devices."""
        devices = f"""
            select {PROFILE_ID.format("i")} as alias_id, copy || alias_id as device_id, i, copy
            from range({self.n_profiles}) t(i), (values ('d'), ('e')) c(copy)
            where i % 5 < 3 and (copy = 'd' or hash(i, 'two') % 10 = 0)
        """
        duckdb.execute(f"""
            copy (
                select device_id as profile_id, if(i % {max(self.n_profiles // 5000, 1)} = 1, 'bot', alias_id) as alias_id,
                    timestamp '{START}'
                        + to_microseconds((hash(device_id) % (86400000000 * {DAYS - 2}))::bigint) as linked_at
                from ({devices})
            ) to '{self.folder}/identities.parquet';
            copy (
                select experiment_id, coalesce(device_id, profile_id) as profile_id,
                    if(md5_number(experiment_id || coalesce(device_id, profile_id)) % 2 = 0, 'a', 'b') as variant,
                    assigned_at + to_hours(if(copy = 'e', 5, 0)) as assigned_at, tenure_days
                from '{self.folder}/ledger.parquet' left join ({devices}) as devices on alias_id = profile_id
                order by 4
            ) to '{self.folder}/devices.parquet'
        """)
        (self.folder / "devices.parquet").replace(self.folder / "ledger.parquet")

    def write_config(
        self, experiments: dict[str, dict[str, Any]], metrics: dict[str, Any], **more: Any
    ) -> None:
        first, *rest = metrics
        design = {"control": "a", "primary": first, "secondary": rest, "covariates": "tenure_days"}
        config = {
            "ledger": {"path": "ledger.parquet"},
            "logs": {"views": {"path": "views/*.parquet"}},
            "metrics": {
                name: m if "steps" in m else {"log": "views"} | m for name, m in metrics.items()
            },
            "experiments": {name: design | own for name, own in experiments.items()},
        }
        (self.folder / "liftmart.yml").write_text(yaml.safe_dump(config | more, sort_keys=False))


def thirty_metrics() -> dict[str, Any]:
    """The six, and each of them again on each platform."""
    metrics = dict(METRICS)
    for platform in PLATFORMS:
        for name, metric in METRICS.items():
            conditions = filter(None, [metric.get("where"), f"platform = '{platform}'"])
            metrics[f"{name}_{platform}"] = metric | {"where": " and ".join(conditions)}
    return metrics


def day(number: int) -> str:
    return f"{START + timedelta(days=number):%Y-%m-%d}"
