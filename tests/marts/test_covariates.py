"""Nothing that the treatment has touched may adjust, split or filter its effect."""

import pytest

from liftmart import InputError
from tests.project import Project

N = 3000
CONFIG = """
ledger: {path: ledger.parquet}
profiles: {path: users.parquet}
logs: {views: {path: views.parquet}}
metrics:
  views: {log: views, aggregate: count}
  slow: {log: views, aggregate: count, window: 90d}
  signed_up: {column: signed_up}
  sales: {column: sales, pre_column: sales_before}
experiments:
  restarted: {control: a, primary: [views], secondary: [slow], covariates: [mood], starts: 2026-01-19, ends: 2026-01-20}
  plain: {control: a, primary: [views], adjust: false}
  sign_up: {control: a, primary: [signed_up], covariates: [country], segments: [country]}
  filtered: {control: a, primary: [signed_up], where: "country = 'JP'"}
  regions: {control: a, primary: [sales], cluster: region}
  rolled_out: {control: a, primary: [views], stopped: 2026-01-28}
  unbegun: {control: a, primary: [views], starts: 2099-01-01}
  crossed: {control: a, primary: [views], ends: 2026-01-20}
"""
DRAW = "(hash(md5(i || {})) % 1000 / 1000)"
SIGNS_UP = f"{DRAW.format(1)} < if(i % 2 = 0, 0.3, 0.36)"
LEDGER = f"""
    select experiment_id, i as profile_id, if(i % 2 = 0 and not is_rollout, 'a', 'b') as variant, assigned_at,
        if(assigned_at < '2026-01-19', 0, i % 2) + {DRAW.format(2)} as mood, ({SIGNS_UP})::int as signed_up,
        i % 14 as region, 10 + i % 2 + i % 14 % 5 + {DRAW.format(3)} as sales_before,
        sales_before + i % 2 + {DRAW.format(4)} - 0.5 as sales
    from range({N}) t(i), (
        select unnest(['restarted', 'plain', 'sign_up', 'filtered', 'regions', 'rolled_out', 'crossed']),
            timestamp '2026-01-19', false
        union all values ('restarted', timestamp '2026-01-12', false),
            ('rolled_out', timestamp '2026-01-28', true), ('crossed', timestamp '2026-01-21', true)
    ) e(experiment_id, assigned_at, is_rollout)
"""
# In its first week, b lost a fifth of its views. From the restart on, it is the same as a.
VIEWS = f"""
    select i as profile_id,
        timestamp '2026-01-01' + to_seconds((86400 * (d + {DRAW.format("'t' || d")}))::bigint) as occurred_at
    from range({N}) t(i), range(30) u(d)
    where {DRAW.format("'v' || d")} < {DRAW.format(5)} * if(i % 2 = 1 and d between 11 and 17, 0.8, 1)
"""


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("covariates")).configure(CONFIG)
    project.derive("ledger.parquet", LEDGER).derive("views.parquet", VIEWS).derive(
        "users.parquet",
        f"select i as profile_id, if(i % 3 = 0, 'JP', 'US') as country from range({N}) t(i) where {SIGNS_UP}",
    )
    with pytest.raises(InputError) as stop:
        project.run()
    return project, stop.value


def result(done, name):
    return done[1].run.results.filter(experiment_id=name, role="primary").row(0, named=True)


def message(done, name, check):
    return (
        done[1]
        .run.checks.filter(experiment_id=name, check_name=check)
        .row(0, named=True)["message"]
    )


def test_a_restart_takes_its_covariates_from_before_the_first_exposure(done):
    project, found = done[0], result(done, "restarted")
    assert project.rows(
        "select sum(pre_views), max(mood) < 1 from experiment_profiles where experiment_id = 'restarted'"
    ) == project.rows(
        f"select count(*), true from ({VIEWS}) where occurred_at >= '2026-01-05' and occurred_at < '2026-01-12'"
    )
    assert (found["method"], found["verdict"]) == ("regression", "inconclusive")


def test_a_slow_secondary_holds_nothing_up(done):
    run = done[1].run
    assert (
        run.results.filter(experiment_id="restarted", metric="slow")["verdict"].item() == "pending"
    )
    assert (
        run.recommendations.filter(experiment_id="restarted")["recommendation"].item()
        == "undecided"
    )


@pytest.mark.parametrize("name", ["plain", "sign_up"])
def test_with_its_covariates_left_out_the_effect_is_the_plain_difference(done, name):
    found = result(done, name)
    assert found["effect"] == pytest.approx(
        found["observed_treatment_mean"] - found["observed_control_mean"]
    )


def test_a_table_that_people_join_by_signing_up_neither_splits_nor_filters(done):
    assert "left out as a covariate and as a segment" in message(done, "sign_up", "late_attribute")
    assert done[1].run.segments.is_empty()
    assert str(done[1]).startswith("experiments.filtered: where can't use country")


def test_a_few_clusters_are_adjusted_by_one_slope_on_their_past(done):
    found = result(done, "regions")
    assert (found["method"], found["effect"]) == ("cuped", pytest.approx(1, abs=0.05))


def test_a_rollout_is_ignored_unless_it_reaches_open_windows(done):
    found = result(done, "rolled_out")
    assert (found["n_control"], found["n_treatment"]) == (N / 2, N / 2)
    assert result(done, "crossed")["verdict"] == "untrusted"
    assert message(done, "crossed", "crossover").endswith("Set stopped: 2026-01-21 00:00.")


def test_dbts_tests_are_credited_only_to_experiments_whose_rows_they_saw(done):
    run = done[1].run
    credited = set(run.checks.filter(check_name="dbt_test")["experiment_id"])
    assert credited == set(run.status.filter(status="current")["name"]) - {"unbegun"}
    assert "unbegun" in run.checks["experiment_id"]
