import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
import yaml

from liftmart.dbt.project import OWN_PROJECT


def dbt(folder, *arguments):
    command = [Path(sys.executable).with_name("dbt"), *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def copy_project(folder):
    for part in ("macros", "models", "profiles", "seeds", "tests/dbt"):
        shutil.copytree(OWN_PROJECT / part, folder / part)
    for file in ("dbt_project.yml", "profiles.yml"):
        shutil.copy(OWN_PROJECT / file, folder / file)


def test_plain_dbt_build_passes_on_the_seeds(tmp_path):
    copy_project(tmp_path)
    dbt(tmp_path, "build")
    results = json.loads((tmp_path / "target/run_results.json").read_text())["results"]
    passed = [result["unique_id"] for result in results if result["status"] == "pass"]
    assert sum(name.startswith("unit_test") for name in passed) >= 3
    assert "test.liftmart.example_reads_as_documented" in passed

    # A test that passes on rows that are missing altogether has seen nothing.
    compiled = tmp_path / "target/compiled/liftmart/tests/dbt"
    with duckdb.connect(tmp_path / "liftmart.duckdb") as connection:
        for mart, test in [
            ("experiment_moments", "moments_count_every_known_outcome"),
            ("metric_coverage", "coverage_accounts_for_every_profile"),
        ]:
            connection.execute(f"delete from {mart}")
            assert connection.sql((compiled / f"{test}.sql").read_text()).fetchall()


@pytest.mark.slow
def test_plain_dbt_builds_a_projects_own_var_as_a_run_would(project):
    copy_project(project.folder / "dbt_packages/liftmart")
    project.write("packages.yml", "packages: [{local: dbt_packages/liftmart}]")
    shutil.copy(OWN_PROJECT / "profiles.yml", project.folder)
    project.derive(
        "ledger.parquet",
        "select unnest(['007', '7']) as profile_id, unnest(['a', 'b']) as variant, date '2026-01-10' as assigned_at",
    ).derive(
        "views.parquet",
        """select '007' as profile_id, unnest([1, 2.5]) as seconds,
            unnest(['2026-01-10T07:00:00+08:00', '2026-01-10T09:00:00+08:00']) as occurred_at""",
    )
    var = """liftmart:
        ledger: {path: ledger.parquet}
        logs: {views: {path: views.parquet, complete_from: 2026-01-01, complete_until: 2026-02-01}}
        metrics: {seconds: {log: views, aggregate: sum, value: seconds}, slow: {log: views, aggregate: any, window: 60d}}
        defaults: {control: a, primary: [seconds]}
        experiments: {test: {secondary: [slow]}}"""
    stated = {"name": "shop", "profile": "liftmart", "vars": yaml.safe_load(var)}
    project.write("dbt_project.yml", yaml.safe_dump(stated, sort_keys=False))
    naming = "{{ 'team_' ~ name if name else target.schema }}"
    project.write(
        "macros/naming.sql",
        f"{{% macro generate_schema_name(name, node) %}}{naming}{{% endmacro %}}",
    )
    dbt(project.folder, "build")
    assert project.rows("select count(*) from team_liftmart.stg_liftmart__ledger") == [(2,)]
    rows = project.rows(
        "select profile_id, seconds, pre_seconds from experiment_profiles order by 1"
    )
    assert rows == [("007", 2.5, 1), ("7", 0, 0)]

    # A run executes the SQL that plain dbt compiles, under other names.
    project.configure(yaml.safe_load(var)["liftmart"]).run()
    plain, of_run = (
        {
            file.name: re.sub(r'"liftmart\w*"\."\w+"\."(liftmart_next_)?', "", file.read_text())
            for layer in ("marts", "statistics", "days")
            for file in (project.folder / target / "compiled/liftmart/models" / layer).glob("*.sql")
        }
        for target in ("target", ".liftmart/target")
    )
    unneeded = "funnels", "event_values", "unit_bins", "distributions"
    assert plain.keys() - of_run.keys() == {f"int_liftmart__{name}.sql" for name in unneeded}
    assert of_run == {name: plain[name] for name in of_run}
