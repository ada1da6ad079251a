"""Experiments share a run and its SQL, and nothing else."""

import pytest

import liftmart
from liftmart import GuardError, InputError
from liftmart.runs import build
from tests.project import Project
from tests.warehouse.awkward import MARTS, assert_same_marts, draw, marts_of

METRICS = {
    "plays": {"log": "views", "aggregate": "count", "window": "3d"},
    "seconds": {"log": "views", "aggregate": "sum", "value": "seconds", "window": "3d", "cap": 0.9},
    "unlisted": {"log": "views", "aggregate": "any", "window": "3d"},
}


def write(project, n_experiments, n_levels=3, lost_day=-1, **changes):
    """Even experiments enrol on 11 January and list plays. Odd ones enrol three weeks later, and list seconds."""
    experiments = {
        f"e{n}": {"control": "a", "primary": [list(METRICS)[n % 2]], "covariates": ["city"]}
        | changes.get(f"e{n}", {})
        for n in range(n_experiments)
    }
    sources = {"ledger": {"path": "ledger.parquet"}, "logs": {"views": {"path": "views.parquet"}}}
    project.configure(sources | {"metrics": METRICS, "experiments": experiments})
    return project.derive(
        "ledger.parquet",
        f"""select 'e' || n as experiment_id, i as profile_id, ['a', 'b'][1 + {draw("arm", 2, "i || 'e' || n")}] as variant,
            timestamp '2026-01-11' + to_days(21 * (n % 2)::int) + to_minutes(i) as assigned_at, 'c' || i % {n_levels} as city
        from range({n_experiments}) e(n), range(600) t(i)""",
    ).derive(
        "views.parquet",
        f"""select {draw("who", 600)} as profile_id, timestamp '2026-01-01' + to_minutes(2 * i) as occurred_at,
            {draw("long", 100)} as seconds
        from range(720 * 45) t(i) where i // 720 <> {lost_day}""",
    )


def compiled_lengths(project):
    files = (project.folder / ".liftmart/target/compiled").rglob("*.sql")
    return {file.stem: len(file.read_text()) for file in files if not file.stem.startswith("cfg_")}


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    project = write(Project(tmp_path_factory.mktemp("few")), 2)
    project.run()
    return project


def test_only_the_configs_own_rows_grow_with_experiments_and_levels(two, tmp_path_factory):
    many = write(Project(tmp_path_factory.mktemp("all")), 12, n_levels=20)
    assert set(many.run().results["method"]) == {"regression"}
    assert compiled_lengths(many) == pytest.approx(compiled_lengths(two), abs=10)
    assert "experiment_moments" in " ".join(compiled_lengths(two))


def test_an_experiment_has_values_only_for_its_own_metrics(two):
    assert two.rows("""
        select experiment_id, count(plays), count(pre_plays), count(seconds), count(unlisted)
        from experiment_profiles group by all order by all
    """) == [("e0", 600, 600, 0, 0), ("e1", 0, 0, 600, 0)]


def test_batches_of_profiles_give_what_one_pass_gives(two, project, monkeypatch):
    monkeypatch.setattr(build, "batch_counts", lambda *_: {"profile": 7, "experiment": 3})
    write(project, 2).run()
    assert_same_marts(marts_of(project, marts=MARTS), marts_of(two, marts=MARTS))


def statuses(error):
    return dict(error.run.status.select("name", "status").rows())


def test_a_gap_stops_only_the_experiments_whose_windows_it_touches(project):
    with pytest.raises(GuardError, match="2026-01-13") as stop:
        write(project, 2, lost_day=12).run()
    assert statuses(stop.value) == {"e0": "failed", "e1": "current"}

    config = project.config.read_text()
    outage = "path: views.parquet\n    outages: [{from: 2026-01-13, until: 2026-01-14}]"
    project.configure(config.replace("path: views.parquet", outage)).run()
    windows = liftmart.read_mart("profile_windows", project.config)
    assert set(windows.select("experiment_id", "window_name", "status", "reason").rows()) == {
        ("e0", "in_views_from_0d_to_3d", "log_gap", "outage"),
        ("e0", "in_views_from_minus_3d_to_0d", "complete", None),
        ("e1", "in_views_from_0d_to_3d", "complete", None),
        ("e1", "in_views_from_minus_3d_to_0d", "complete", None),
    }


def test_a_misspelt_covariate_stops_only_its_experiment(project):
    with pytest.raises(InputError, match="'ctiy'") as stop:
        write(project, 2, e1={"covariates": ["ctiy"]}).run()
    assert list(stop.value.stops) == ["experiments.e1"]
    assert statuses(stop.value) == {"e0": "current", "e1": "failed"}
