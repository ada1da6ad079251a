"""Linked events count as the manual says, on every warehouse and however the inputs change between runs."""

import polars as pl
import pytest

import liftmart
from liftmart.runs import build
from tests.identities.world import CONFIG, DAY, START, Link, Oracle, World

MIDWAY, AFTERWARDS = START + 31 * DAY, START + 80 * DAY


def assert_as_the_oracle(project, world, as_of, target=None, **options):
    run = project.run(as_of=as_of.isoformat(), target=target, **options)
    profiles = liftmart.read_mart("experiment_profiles", project.config, target=target)
    for name in CONFIG["experiments"]:
        oracle = Oracle(world, name, as_of)
        wanted = oracle.rows()
        columns = next(iter(wanted.values()))
        built = profiles.filter(experiment_id=name).select("profile_id", *columns)
        assert built.rows_by_key("profile_id", named=True, unique=True) == wanted, name
        for variant in "ab":
            counts = oracle.link_counts(variant)
            links = run.marts["experiment_links"].filter(experiment_id=name, variant=variant)
            assert links.select(*counts).to_dicts() == [counts], name
            assert min(counts.values()) > 0
    days = run.marts["effect_by_day"].filter(pl.col("day") < 4)
    assert days["treatment_mean"].count() == 3 * 4
    for (name,), own in days.group_by("experiment_id"):
        oracle = Oracle(world, name, as_of)
        means = [oracle.mean_on_day("b", day) for day in own["day"]]
        assert own["treatment_mean"].to_list() == pytest.approx(means), name
    return run


def test_events_count_once_for_their_owner_in_any_batch(project, monkeypatch):
    monkeypatch.setattr(build, "batch_counts", lambda *_: {"profile": 3})
    world = World(0)
    run = assert_as_the_oracle(world.write(project), world, MIDWAY)

    checks = run.checks.filter(experiment_id="by_device", subject="identities")
    concerns = checks.filter(pl.col("status") != "pass")["check_name"]
    assert sorted(concerns) == ["ambiguous_links", "undated_links"]
    assert "Linked ids" in run.report.read_text()


@pytest.mark.slow
def test_later_runs_follow_the_links_and_outlive_them(project):
    world = World(1)
    world.events += [("tablet", START + (day + 0.25) * DAY, 70) for day in range(15, 35)]
    world.links.append(Link("tablet", "u119", AFTERWARDS - DAY))
    world.write(project).run(as_of=(AFTERWARDS - 2 * DAY).isoformat())
    # The files are the same, and one more link can be seen. It leads to only one experiment.
    reused = assert_as_the_oracle(project, world, AFTERWARDS).reused
    assert set(CONFIG["experiments"]).difference(reused) == {"by_user"}

    # The log gains a file, and the earliest links expire. One from later on was a mistake.
    late = [(user, START + 26.25 * DAY, 70) for user in world.users[::9]]
    world.events += late
    world.write_events(project, "late", late)
    world.links.remove(next(x for x in world.links if x.at and x.at > START + 30 * DAY))
    world.expire_links(project)
    run = assert_as_the_oracle(project, world, AFTERWARDS)
    assert run.marts["experiment_links"]["n_kept_links"].min() > 0

    world.reopened = {"by_device"}
    assert_as_the_oracle(project, world, AFTERWARDS, full_refresh=True, reopen="by_device")


@pytest.mark.servers
@pytest.mark.parametrize("server", ["postgres", pytest.param("spark", marks=pytest.mark.long)])
def test_servers_agree_with_the_oracle(project, server, request, monkeypatch):
    monkeypatch.setenv("LIFTMART_SCHEMA", "linked")
    target, world = request.getfixturevalue(server), World(2)
    assert_as_the_oracle(world.write(project), world, MIDWAY, target)
    world.expire_links(project)
    assert_as_the_oracle(project, world, MIDWAY, target)
