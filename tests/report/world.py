"""A project with an experiment in every state and a study of every kind, and what happens to it next."""

import copy

import yaml

from liftmart.example.campaign import campaign
from liftmart.example.launch import east_campaign

AS_OF = "2026-02-12"
ODD = "=1+1 </script></noscript><img src=x onerror=alert(1)> {{ 7*7 }} | *新*"
LONG = "a_name_that_goes_on_" * 5
# Rows that each rule removes from `leaky`: their number, and what they have in place of the usual.
LEAKS = {
    "no_time": (2, {"assigned_at": "null"}),
    "stray_time": (3, {"assigned_at": "timestamp '1970-01-01'"}),
    "before_starts": (40, {"assigned_at": "timestamp '2026-01-05'"}),
    "after_stopped": (50, {"assigned_at": "timestamp '2026-01-30'"}),
    "no_id": (4, {"profile_id": "null"}),
    "stray_variant": (5, {"variant": "'typo'"}),
    "no_variant": (6, {"variant": "null"}),
    "repeated": (7, {"profile_id": "'person-leaky' || i"}),
    "excluded": (8, {"plan": "'staff'"}),
    "undecided": (10, {"plan": "null"}),
}
_EXPERIMENTS = {
    ODD: {
        "segments": ["plan"],
        "exposure": "saw",
        "secondary": ["plays", LONG],
        "ends": "2026-01-25",
        "owner": "ann",
        "hypothesis": "A bigger button helps.",
    },
    "mismatch": {"allocation": {"a": 3, ODD: 1}, "owner": "bo"},
    "running": {"ends": "2099-01-01", "owner": "bo", "secondary": ["plays"]},
    "harmful": {"primary": ["slow"], "ends": "2099-01-01", "guardrails": ["errors"]},
    "leaky": {
        "primary": ["rating"],
        "secondary": ["plays"],
        "where": "plan <> 'staff' and profile_id <> 'person-tester'",
        "starts": "2026-01-08",
        "stopped": "2026-01-24",
    },
    "shop": {"guardrails": ["orders"]},
}
_CONFIG = {
    "timezone": "Asia/Tokyo",
    "ledger": {"path": "ledger.parquet"},
    "logs": {
        "views": {
            "path": "views.parquet",
            "outages": [{"from": "2026-01-26 03:00", "until": "2026-01-26 09:00"}],
        },
        "orders": {"path": "orders.parquet"},
    },
    "metrics": {
        ODD: {"column": "y", "pre_column": "past"},
        LONG: {"column": "y", "quantile": 0.9},
        "saw": {"column": "saw"},
        "rating": {"column": "rating"},
        "errors": {"column": "y", "better": "lower"},
        "plays": {"log": "views", "aggregate": "count"},
        "slow": {
            "log": "views",
            "aggregate": "count",
            "window": "30d",
            "description": "Plays in a month",
        },
        "orders": {"log": "orders", "aggregate": "count"},
    },
    "experiments": {
        name: {"control": "a", "primary": [ODD]} | rest for name, rest in _EXPERIMENTS.items()
    },
    "selection_bias": {
        ODD: {"sample": {"path": "survey.csv"}, "population_means": {"past": 4.5}}
        | {"outcomes": ["y"], "auxiliaries": ["past"]}
    },
}


def write(project):
    config = copy.deepcopy(_CONFIG)
    for part in campaign(seed=2026), east_campaign(seed=2026):
        config |= yaml.safe_load(part.settings)
        for name, rows in part.files.items():
            rows.write_csv(project.folder / name)
    project.configure(config).derive("ledger.parquet", _ledger())
    project.derive("survey.csv", f"select past, y from '{project.folder}/ledger.parquet' limit 500")
    events = f"""
        select profile_id, timestamp '2026-01-01' + to_minutes((hash(profile_id, k) % 60000)::int) as occurred_at
        from (select distinct profile_id from '{project.folder}/ledger.parquet'), range(3) t(k)
        where profile_id is not null"""
    return project.derive("views.parquet", events).derive("orders.parquet", events)


def break_it(project):
    """A day of orders is lost, the studies' files go, late rows arrive, and the experiments change places."""
    folder, config = project.folder, yaml.safe_load(project.config.read_text())
    for name in "survey.csv", "campaign.csv", "signups.csv":
        (folder / name).unlink()
    (folder / "orders.parquet").rename(folder / "whole.parquet")
    project.derive(
        "orders.parquet", f"from '{folder}/whole.parquet' where occurred_at::date <> '2026-01-15'"
    )
    late = _rows(ODD, 9, profile_id="'person-late' || i", assigned_at="timestamp '2026-02-10'")
    project.derive("ledger.parquet", f"{_ledger()} union all {late}")
    config["experiments"] = dict(reversed(config["experiments"].items()))
    config["impacts"]["never_run"] = config["impacts"]["east_campaign"]
    return project.configure(config)


def _ledger():
    leaks = [
        _rows("leaky", n, **{"profile_id": f"'person-{step}' || i"} | own)
        for step, (n, own) in LEAKS.items()
    ]
    future = _rows(
        "running", 11, profile_id="'person-next' || i", assigned_at="timestamp '2026-03-01'"
    )
    crossed = _rows("leaky", 1, profile_id="'person-leaky1000'", variant=f"'{ODD}'")
    return " union all ".join(
        [*(_rows(name, 2000) for name in _EXPERIMENTS), *leaks, future, crossed]
    )


def _rows(experiment, n, **own):
    columns = {
        "experiment_id": f"'{experiment}'",
        "profile_id": f"'person-{experiment}' || i",
        "variant": f"if(i % 2 = 0, 'a', '{ODD}')",
        "assigned_at": "timestamp '2026-01-10' + to_days(i // 200)",
        "past": "hash(i) % 100 / 10",
        "y": "past + 2 * (i % 2) + hash(-i) % 50 / 10",
        "saw": "i % 4 = 1",
        "rating": "if(i % 3 = 0, y, null)",
        "plan": f"case when i < 2 then 'loner' when i % 10 < 5 then '{ODD}' else 'basic' end",
    }
    listed = ", ".join(f"{sql} as {name}" for name, sql in (columns | own).items())
    return f"select {listed} from range({n}) t(i)"
