import re

import polars as pl
import pytest
import yaml

from liftmart import GuardError, InputError

LEDGER = """
    select 'p' || i as profile_id, if(i % 2 = 0, 'a', 'b') as variant,
        timestamp '2026-01-10' + to_days((i // 100)::int) as assigned_at
    from range(2000) t(i)
"""
VIEWS = """
    select i as event_id, 'p' || (i * 7919 % 2003) as profile_id, 1 as seconds,
        timestamp '2026-01-01' + to_seconds(i * 20) as occurred_at, if(i % 5 = 0, 'tv', 'web') as platform
    from range(60 * 4320) t(i)
"""


def config(logs, **top):
    return top | {
        "ledger": {"path": "ledger.parquet"},
        "logs": {name: {"path": f"{name}.parquet"} | log for name, log in logs.items()},
        "metrics": {name: {"log": name, "aggregate": "sum", "value": "seconds"} for name in logs},
        "experiments": {"test": {"control": "a", "primary": list(logs)}},
    }


def without(start, until, also="true"):
    return f"from ({VIEWS}) where not (occurred_at >= '{start}' and occurred_at < '{until}' and {also})"


def test_the_yaml_in_a_gaps_message_lets_the_run_through(project):
    logs = {"views": {}, "apps": {"completeness_by": ["platform"]}, "dated": {}}
    logs |= {"kinds": {}, "zeroed": {}, "nameless": {}}

    def configure():
        settings = config(logs, timezone="Asia/Kolkata")
        settings["metrics"]["kinds"]["where"] = "platform = 'tv' and seconds > 0"
        settings["metrics"]["spared"] = settings["metrics"]["kinds"] | {"where": "platform = 'web'"}
        settings["experiments"]["test"]["also_measure"] = ["spared"]
        return project.configure(settings)

    configure().derive("ledger.parquet", LEDGER)
    is_lost = "occurred_at >= '2026-01-12' and occurred_at < '2026-01-14'"
    project.derive("kinds.parquet", without("2026-01-12", "2026-01-14", "platform = 'tv'"))
    project.derive(
        "zeroed.parquet", f"select * replace (if({is_lost}, 0, 1) as seconds) from ({VIEWS})"
    )
    project.derive(
        "nameless.parquet",
        f"select * replace (if({is_lost}, null, profile_id) as profile_id) from ({VIEWS})",
    )
    project.derive("views.parquet", without("2026-01-20 03:25", "2026-01-20 06:35"))
    project.derive("apps.parquet", without("2026-01-12", "2026-01-13", "platform = 'tv'"))
    project.derive(
        "dated.parquet",
        f"select * replace (occurred_at::date as occurred_at) from ({without('2026-01-15', '2026-01-16')})",
    )
    with pytest.raises(GuardError) as stop:
        project.run()
    assert stop.value.run.results.is_empty()
    assert "where platform is 'tv'" in str(stop.value)

    for snippet in re.findall(r"^logs:\n(?: .*\n)+", str(stop.value), re.MULTILINE):
        for name, pasted in yaml.safe_load(snippet)["logs"].items():
            logs[name] |= pasted
    assert logs["views"]["outages"] == [{"from": "2026-01-20 03:24", "until": "2026-01-20 06:36"}]
    assert logs["dated"]["outages"] == [{"from": "2026-01-15 00:00", "until": "2026-01-16 00:00"}]
    coverage = configure().run().coverage
    lost = dict(coverage.group_by("metric").agg(pl.sum("n_log_gap")).rows())
    assert (lost["views"], lost["dated"]) == (700, 600)
    assert [lost[name] for name in ("kinds", "zeroed", "nameless", "spared")] == [500, 500, 500, 0]


def test_quiet_stretches_and_gaps_outside_every_window_stop_nothing(project):
    quiet = {"from": "2026-01-12", "until": "2026-01-13", "only": {"platform": "tv"}}
    logs = {"views": {}, "apps": {"completeness_by": ["platform"], "quiet": [quiet]}, "untidy": {}}
    project.derive("ledger.parquet", LEDGER).configure(config(logs))
    project.derive("views.parquet", without("2026-02-20", "2026-02-21"))
    project.derive("apps.parquet", without("2026-01-12", "2026-01-13", "platform = 'tv'"))
    project.derive(
        "untidy.parquet",
        f"""from ({VIEWS}) union all from ({VIEWS}) where event_id < 3 union all
        values (-1, null, 1, timestamp '2026-01-11', 'tv'), (null, 'p1', null, timestamp '2026-01-11', 'tv'),
            (-2, 'p1', 1, timestamp '2026-01-11', 'TV.')""",
    )
    settings = config(logs)
    settings["metrics"]["untidy"]["where"] = "platform in ('tv', 'web')"
    run = project.configure(settings).run()
    assert run.coverage["n_complete"].sum() == 3 * 2000
    assert run.checks.filter(status="warn").select("subject", "check_name", "value").rows() == [
        ("logs.untidy", "similar_values", 1),
        ("logs.untidy", "missing_profile_id", 1),
        ("logs.untidy", "missing_value", 1),
        ("logs.untidy", "missing_event_id", 1),
    ]


def test_every_broken_source_is_named_in_one_stop(project):
    broken = {
        "conflicts": f"from ({VIEWS}) union all select * replace (2 as seconds) from ({VIEWS}) where event_id = 5",
        "timeless": f"select * replace (if(event_id % 50 = 5, null, occurred_at) as occurred_at) from ({VIEWS})",
        "strangers": f"select * replace ('x' || profile_id as profile_id) from ({VIEWS})",
        "respelt": f"select * replace (if(profile_id < 'p5', upper(profile_id), profile_id) as profile_id) from ({VIEWS})",
        "stale": VIEWS,
        "ended": without("2026-01-25", "2027-01-01", "platform = 'tv'"),
        "overclaimed": f"from ({VIEWS}) where occurred_at < '2026-01-25'",
        "stray": f"from ({VIEWS}) where occurred_at < '2026-01-25' or event_id = 250000",
    }
    for name, query in broken.items():
        project.derive(f"{name}.parquet", query)
    logs = {name: {} for name in broken} | {
        "stale": {"freshness": "2d"},
        "overclaimed": {"complete_until": "2026-03-01"},
    }
    project.derive(
        "ledger.parquet",
        f"""{LEDGER} union all select bad.* from range(30),
        (values (null, 'a', timestamp '2026-01-10'), ('q', 'a', null)) as bad""",
    )
    project.write("profiles.csv", "profile_id,plan\np1,basic\np1,basic\np2,basic\np2,premium\n")
    settings = config(logs, profiles={"path": "profiles.csv"})
    settings["metrics"]["ended"]["where"] = "platform = 'tv'"
    project.configure(settings)
    with pytest.raises(GuardError) as stop:
        project.run(as_of="2026-04-01")
    for line in (
        r"ledger \(ledger.parquet\): For test: 30 of 2,060 assignments .* have no profile_id",
        r"ledger .*30 of 2,060 assignments .* have no assigned_at",
        r"profiles .*1 profile_ids, such as 'p2'",
        r"logs.conflicts .*event_ids, such as '5'",
        r"logs.timeless .*events .* have no occurred_at",
        r"logs.strangers .*shares no profile_id",
        r"logs.respelt .*spelt another way.*'P0' for 'p0'",
        r"logs.stale .*freshness",
        r"logs.ended .*, logs.stray .*: They are far quieter",
        r"  ended:\n.*\n.*from: 2026-01-25 00:00, .*only: ..platform.: .tv",
        r"  overclaimed:\n.*\n.*from: 2026-01-25 00:00",
        r"  stray:\n.*\n.*from: 2026-01-25 00:00",
    ):
        assert re.search(f"^{line}", str(stop.value), re.MULTILINE), line


def test_an_empty_log_stops_the_run(project):
    project.derive("ledger.parquet", LEDGER).derive("views.parquet", f"{VIEWS} limit 0")
    with pytest.raises(GuardError, match=r"^logs.views \(views.parquet\): It has no rows[^\n]*$"):
        project.configure(config({"views": {}})).run()


def test_a_misspelt_control_is_a_config_error(project):
    project.derive(
        "ledger.parquet",
        f"select * replace (if(variant = 'a', 'aa', 'new') as variant) from ({LEDGER})",
    )
    with pytest.raises(InputError, match="no variant 'a' for control. Did you mean 'aa'"):
        project.derive("views.parquet", VIEWS).configure(config({"views": {}})).run()


def test_a_column_of_ids_given_as_the_variant_is_named(project):
    project.derive("ledger.parquet", f"select * replace (profile_id as variant) from ({LEDGER})")
    with pytest.raises(InputError, match="2,000 variants, such as 'p0', and the limit is 50"):
        project.derive("views.parquet", VIEWS).configure(config({"views": {}})).run()
