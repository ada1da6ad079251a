"""A run, and plain dbt, in a project whose settings reach into its packages."""

import pytest
import yaml

from liftmart import InputError, WarehouseError
from tests.marts.test_dbt_project import copy_project, dbt
from tests.project import SIMPLE, TWO_RATES

pytestmark = pytest.mark.slow

NAMING = """
{% macro generate_schema_name(name, node) %}{{ generate_schema_name_for_env(name, node) }}{% endmacro %}
{% macro generate_alias_name(name, node) %}team_{{ node.name }}{{ node.version or '' }}{% endmacro %}
{% macro generate_database_name(name, node) %}{{ target.database }}{% endmacro %}
"""
HOOKS = {
    "on-run-start": [
        "create table if not exists main.fired (hook text, seen text)",
        "insert into main.fired select 'start', count(*) from duckdb_tables() where table_name = 'team_people'",
    ],
    "on-run-end": [
        "insert into main.fired values ('end', '{{ schemas | sort | join(' ') }}: "
        "{{ results | selectattr('node.resource_type', 'eq', 'model') | map(attribute='node.alias') | sort | join(' ') }}')"
    ],
}
MODELS = {
    "people.sql": "{{ config(materialized='table', schema='staging') }}" + TWO_RATES,
    "assignments_v1.sql": "select error('an old version')",
    "assignments_v2.sql": "select * from {{ ref('people') }}",
    "assignments/neighbour.sql": "{{ config(materialized='table') }} select 1 as one",
    "mean.sql": "{{ config(materialized='table') }} select avg(y) as y from {{ ref('liftmart', 'experiment_profiles') }}",
    "models.yml": """models:
        - {name: assignments, versions: [{v: 1, config: {materialized: ephemeral}}, {v: 2}]}
    """,
}
AMBIENT = {
    "DBT_TARGET": "prod",
    "DBT_EMPTY": "true",
    "DBT_DEFER": "true",
    "DBT_STATE": "nowhere",
    "DBT_SAMPLE": "1 day",
    "DBT_FAIL_FAST": "true",
    "DBT_RESOURCE_TYPES": "seed",
    "DBT_EXCLUDE_RESOURCE_TYPES": "model",
    "DBT_STORE_FAILURES": "true",
}


def install(project, **settings):
    outputs = {
        name: {"type": "duckdb", "path": "shop.duckdb", "schema": name} for name in ("dev", "prod")
    }
    project.write("profiles.yml", yaml.safe_dump({"shop": {"target": "dev", "outputs": outputs}}))
    project.write("dbt_project.yml", yaml.safe_dump({"name": "shop", "profile": "shop"} | settings))
    project.write("packages.yml", "packages: [{local: dbt_packages/liftmart}]")
    copy_project(project.folder / "dbt_packages/liftmart")
    project.database = project.folder / "shop.duckdb"
    return project


def tables(project, schema):
    found = f"select table_name from information_schema.tables where table_schema = '{schema}'"
    return {name for (name,) in project.rows(found)}


def test_the_projects_settings_reach_its_own_models_and_none_of_liftmarts(project, monkeypatch):
    forced = {
        "+materialized": "view",
        "+schema": "reports",
        "+tags": "nightly",
        "+persist_docs": {"relation": False, "columns": False},
        "+post-hook": "select {{ 'error(1)' if model.package_name == 'liftmart' and var('liftmart').is_run else 1 }}",
    }
    install(project, models=forced, data_tests={"+store_failures": True}, **HOOKS)
    project.write("macros/naming.sql", NAMING)
    project.write(
        "selectors.yml", "selectors: [{name: none, default: true, definition: 'tag:nightly'}]"
    )
    for name, text in MODELS.items():
        project.write(f"models/{name}", text)
    config = SIMPLE | {"ledger": {"ref": "assignments"}}
    with monkeypatch.context() as ambient:
        for name, value in AMBIENT.items():
            ambient.setenv(name, value)
        run = project.configure(config).run()

    assert run.results["effect"].to_list() == [pytest.approx(0.05)]
    assert project.rows("select y from reports.team_mean") == [(0.225,)]
    assert tables(project, "reports") == {"team_assignments2", "team_mean"}
    assert {"experiment_profiles", "experiment_results"} <= tables(project, "prod")
    assert not tables(project, "dev") | tables(project, "liftmart")
    state = tables(project, "prod_liftmart")
    assert "int_liftmart__fingerprints" in state
    [start, (end, seen)] = project.rows("select * from main.fired")
    schemas, built = (part.split() for part in seen.split(":"))
    assert (start, end, schemas) == (("start", "0"), "end", ["prod", "reports", "staging"])
    assert (
        {"team_people", "experiment_profiles", "team_mean"}
        <= set(built)
        <= {*tables(project, "prod"), *tables(project, "reports"), "team_people"}
    )

    # The team's own build needs no exclusion, and reads the marts without replacing them.
    marts = "select table_name, comment, estimated_size from duckdb_tables() where schema_name = 'prod' order by 1"
    published = project.rows(marts)
    project.execute("drop table reports.team_mean")
    dbt(project.folder, "build", "--target", "prod")
    assert project.rows("select y from reports.team_mean") == [(0.225,)]
    assert project.rows(marts) == published
    assert not tables(project, "liftmart")

    # Version 0.7 left the state where the project's macro said. It is found, so nothing is built again.
    project.execute(
        "create schema if not exists reports; delete from main.fired; comment on table staging.team_people is 'old'"
    )
    for name in state:
        project.execute(
            f"create table reports.{name} as from prod_liftmart.{name}; drop table prod_liftmart.{name}"
        )
    again = project.configure(config | {"build_upstream": False}).run(target="prod")
    assert again.reused == ["test"]
    assert tables(project, "prod_liftmart") == state
    assert project.rows("select comment from duckdb_tables() where table_name = 'team_people'") == [
        ("old",)
    ]
    assert project.rows("select hook from main.fired") == [("start",), ("end",)]


def test_refs_are_built_together_and_one_that_fails_stops_only_what_reads_it(project):
    forced = {"+materialized": "ephemeral", "+database": "elsewhere"}
    own = {"shop": {"+materialized": "table", "+database": "shop"}}
    hooks = HOOKS | {"on-run-end": [*HOOKS["on-run-end"], "select no_column"]}
    install(project, models=forced | own, flags={"warn_error": True}, **hooks)
    built_in = ", '{{ invocation_id }}' as built_in"
    project.write("models/assignments.sql", f"select *{built_in} from ({TWO_RATES})")
    project.write("models/people.sql", f"select profile_id{built_in} from ({TWO_RATES})")
    project.write(
        "models/users.sql", "select y as treated, y, 1 as age from {{ ref('assignments') }}"
    )
    project.write("tests/no_users.sql", "{{ config(severity='warn') }} from {{ ref('users') }}")
    project.write("models/mean.sql", MODELS["mean.sql"])
    study = {
        "data": {"ref": "users"},
        "treatment": "treated",
        "outcomes": ["y"],
        "covariates": ["age"],
    }
    sources = {"ledger": {"ref": "assignments"}, "profiles": {"ref": "people"}}
    project.configure(SIMPLE | sources | {"observational": {"usage": study}})

    with pytest.raises(WarehouseError, match=r"\(users\): dbt failed at no_users") as stop:
        project.run()
    assert "dbt failed at shop-on-run-end-1" in str(stop.value)
    assert list(stop.value.stops) == ["observational.usage"]
    assert stop.value.run.results["effect"].to_list() == [pytest.approx(0.05)]
    assert project.rows("select y from dev.mean") == [(0.225,)]
    assert (
        len(
            project.rows(
                "select built_in from dev.assignments union select built_in from dev.people"
            )
        )
        == 1
    )
    assert project.rows("select hook from main.fired") == [("start",), ("end",)]

    project.write("models/mean.sql", "from {{ ref('liftmart', 'int_liftmart__cohort') }}")
    with pytest.raises(InputError, match="mean refers to int_liftmart__cohort"):
        project.validate()
