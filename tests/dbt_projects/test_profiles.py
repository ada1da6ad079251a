"""Which project, profile and target a run uses."""

import pytest
import yaml

import liftmart
from liftmart.config import read_config
from liftmart.dbt.project import OWN_PROJECT, find_project
from liftmart.errors import InputError
from tests.project import SIMPLE

BY_REF = SIMPLE | {"ledger": {"ref": "assignments"}}


def profile(prefix, default="dev"):
    outputs = {n: {"type": "duckdb", "path": f"{prefix}_{n}.duckdb"} for n in ("dev", "prod", "ci")}
    return {"target": default, "outputs": outputs}


def found(project, target=None):
    return find_project(read_config(project.config), project.config, target)


@pytest.fixture
def shop(project):
    profiles = {"shop": profile("shop", "{{ env_var('STAGE', 'dev') }}"), "other": profile("other")}
    project.write("dbt_project.yml", "{name: shop, profile: \"{{ 'sh' ~ 'op' }}\"}")
    project.write("profiles.yml", yaml.safe_dump(profiles))
    project.write("keys/profiles.yml", yaml.safe_dump({"shop": profile("keys")}))
    project.write("second/dbt_project.yml", "{name: second, profile: second}")
    project.write("second/profiles.yml", yaml.safe_dump({"second": profile("second")}))
    return project.configure(BY_REF)


@pytest.mark.parametrize(
    ("environment", "target", "file"),
    [
        ({}, None, "shop_dev"),
        ({"STAGE": "ci"}, None, "shop_ci"),
        ({"DBT_TARGET": "prod", "STAGE": "ci"}, None, "shop_prod"),
        ({"DBT_TARGET": "prod", "DBT_ENGINE_TARGET": "ci"}, None, "shop_ci"),
        ({"DBT_TARGET": "prod"}, "ci", "shop_ci"),
        ({"DBT_PROFILE": "other"}, None, "other_dev"),
        ({"DBT_PROFILES_DIR": "keys"}, None, "keys_dev"),
        ({"DBT_ENGINE_PROFILES_DIR": "keys"}, "prod", "keys_prod"),
        ({"DBT_PROJECT_DIR": "second"}, None, "second/second_dev"),
    ],
)
def test_the_target_is_the_one_that_dbt_would_use(shop, monkeypatch, environment, target, file):
    monkeypatch.chdir(shop.folder)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    assert found(shop, target).file == shop.folder / f"{file}.duckdb"


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("DBT_TARGET", "does not have a target named 'nowhere'"),
        ("DBT_PROFILE", "has no profile 'nowhere'"),
        ("DBT_PROFILES_DIR", "nowhere.profiles.yml has no profile"),
        ("DBT_PROJECT_DIR", "'nowhere' does not exist"),
    ],
)
def test_a_setting_that_leads_nowhere_is_refused(shop, monkeypatch, name, message):
    monkeypatch.setenv(name, "nowhere")
    with pytest.raises(InputError, match=message):
        found(shop)


def test_the_key_outranks_the_environment_and_a_ref_finds_a_project_above(shop, monkeypatch):
    shop.config = (
        shop.write("tests/liftmart.yml", yaml.safe_dump(BY_REF)).folder / "tests/liftmart.yml"
    )
    assert found(shop).folder == shop.folder
    monkeypatch.setenv("DBT_PROJECT_DIR", str(shop.folder / "second"))
    shop.write("tests/liftmart.yml", yaml.safe_dump(BY_REF | {"dbt_project": ".."}))
    assert found(shop).folder == shop.folder


def test_the_settings_of_another_project_do_not_steer_liftmarts_own(project, monkeypatch):
    project.configure(SIMPLE)
    for name in "TARGET", "PROFILE", "PROFILES_DIR", "PROJECT_DIR":
        monkeypatch.setenv(f"DBT_{name}", "prod")
    assert (found(project).folder, found(project).file) == (OWN_PROJECT, project.database)
    monkeypatch.setenv("DBT_TARGET", "postgres")
    with pytest.raises(InputError, match="--target postgres or --target duckdb"):
        found(project)
    assert found(project, "duckdb").file == project.database


def test_a_target_can_be_moved_to_another_schema_and_given_liftmarts_own_models(shop):
    project = found(shop).in_schema("{{ Odd }}").with_own_models()
    assert (project.schema, project.credentials().schema) == ("{{ Odd }}", "{{ Odd }}")
    assert (project.folder, project.profile, project.database) == (OWN_PROJECT, "shop", "shop_dev")


def test_each_adapter_is_accepted_or_names_its_extra(shop, monkeypatch):
    def of(**output):
        shop.write("profiles.yml", yaml.safe_dump({"shop": {"outputs": {"default": output}}}))
        return found(shop)

    monkeypatch.setattr("liftmart.dbt.project.find_spec", lambda name: "databricks" not in name)
    bigquery = of(type="{{ 'bigquery' }}", project="acme", dataset="Trials")
    assert (bigquery.output["type"], bigquery.schema) == ("bigquery", "Trials")
    assert "dataset" not in bigquery.in_schema("scratch").output
    with pytest.raises(InputError, match="has the method thrift, and a run on Spark needs"):
        of(type="spark", method="thrift", schema="trials")
    with pytest.raises(InputError, match=r"pip install '\.\[databricks\]'"):
        of(type="databricks", schema="trials")
    with pytest.raises(InputError, match="is trino, and a run needs one of"):
        of(type="trino", schema="trials")


def test_a_project_beside_the_config_is_used_though_no_source_is_a_ref(shop):
    own_aggregate = {
        "logs": {"views": {"path": "views.csv"}},
        "metrics": {"y": {"log": "views", "aggregate": "first"}},
    }
    assert found(shop.configure(SIMPLE | own_aggregate)).file == shop.folder / "shop_dev.duckdb"
    assert found(shop.configure(SIMPLE | {"dbt_project": False})).folder == OWN_PROJECT
    with pytest.raises(InputError, match="dbt_project can't be false"):
        found(shop.configure(BY_REF | {"dbt_project": False}))
    with pytest.raises(InputError, match=r"(?s)lacks the liftmart package.*dbt_project: false"):
        shop.configure(SIMPLE).validate()
    with pytest.raises(InputError, match=r"(?s)has no profile 'shop'.*dbt_project: false"):
        found(shop.write("profiles.yml", "other: {}"))


def test_a_clone_of_liftmart_is_no_project_of_the_users(project):
    project.write("dbt_project.yml", (OWN_PROJECT / "dbt_project.yml").read_bytes())
    assert found(project.configure(SIMPLE)).folder == OWN_PROJECT


def test_marts_move_from_liftmarts_own_file_only_when_the_config_says_so(shop):
    shop.write("liftmart.duckdb", b"")
    with pytest.raises(InputError, match="holds earlier marts"):
        found(shop.configure(SIMPLE))
    assert found(shop.configure(SIMPLE | {"dbt_project": False})).file == shop.database
    assert found(shop.configure(SIMPLE | {"dbt_project": "."})).file.name == "shop_dev.duckdb"


def test_a_secret_that_dbt_cannot_read_is_not_quoted(shop, monkeypatch):
    monkeypatch.setenv("PIN", "hunter2")
    output = {"type": "duckdb", "path": "a.duckdb", "pin": "{{ env_var('PIN') | as_number }}"}
    shop.write("profiles.yml", yaml.safe_dump({"shop": {"outputs": {"default": output}}}))
    with pytest.raises(InputError, match=r"Could not convert value '\*{5}'"):
        found(shop)


def test_the_demo_stays_out_of_the_users_project(shop):
    with pytest.raises(InputError, match="is a dbt project"):
        liftmart.demo(shop.folder)
