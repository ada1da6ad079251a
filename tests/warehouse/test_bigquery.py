"""Whole runs on the stand-in for BigQuery, where ZetaSQL analyses and evaluates every statement."""

import shutil

import pytest
import yaml
from dbt.cli.main import dbtRunner

from liftmart import InputError
from liftmart.dbt.project import OWN_PROJECT
from tests.marts.test_dbt_project import copy_project
from tests.project import SIMPLE, TWO_RATES
from tests.warehouse import awkward, raw_events, small_for_bigquery
from tests.warehouse.bigquery_stand_in import OUTPUT, client, load, rows, serving

pytestmark = pytest.mark.servers
COMPARED = *awkward.MARTS, *awkward.OF_STUDIES, "validation_results"


@pytest.fixture
def service():
    with serving() as service:
        yield service


def write_profile(project):
    profiles = {"liftmart": {"target": "prod", "outputs": {"prod": OUTPUT}}}
    project.write("profiles.yml", yaml.safe_dump(profiles))


def plain_dbt(project, *arguments):
    copy_project(project.folder)
    write_profile(project)
    folders = [f"--{kind}-dir={project.folder}" for kind in ("project", "profiles")]
    outcome = dbtRunner().invoke([*arguments, *folders, "--log-level=none"])
    failures = [r.message for r in outcome.result or [] if r.status in ("error", "fail")]
    assert outcome.success, outcome.exception or failures
    return outcome.result


def load_raw_events(project):
    load(raw_events.write(project).folder / "events.parquet", "shop.loaded")
    rows("""
        create table shop.raw_events as
        select * replace (parse_json(properties) as properties) from shop.loaded
    """)
    return raw_events.CONFIG.replace("relation: raw_events", "relation: shop.raw_events")


def assert_raw_events_are_read():
    query = raw_events.QUERY.replace('"properties.age"', "`properties%2Eage`")
    assert sorted(rows(query.replace("from ", "from experiments."))) == raw_events.WANTED


def test_awkward_cases_agree_with_duckdb(project, service):
    small_for_bigquery.write(project)
    assert project.run(as_of=awkward.AS_OF).results["effect"].null_count() == 0
    project.run(as_of=awkward.AS_OF, target="bigquery")
    assert service.refusals == []
    found = awkward.marts_of(project, "bigquery", COMPARED)
    awkward.assert_same_marts(found, awkward.marts_of(project, marts=COMPARED))


def example_in_own_project(project):
    """The example's seeds as the team's tables, with a second experiment on the same profiles."""
    write_profile(project)
    project.write("dbt_project.yml", "{name: shop, profile: liftmart}")
    project.write("packages.yml", "packages: [{local: dbt_packages/liftmart}]")
    copy_project(package := project.folder / "dbt_packages/liftmart")
    shutil.rmtree(package / "seeds")
    config = yaml.safe_load((OWN_PROJECT / "dbt_project.yml").read_bytes())["vars"]["liftmart"]
    for source in config["ledger"], config["profiles"], config["logs"]["views"]:
        seed = source.pop("ref")
        query = f"from '{OWN_PROJECT}/seeds/{seed}.csv'"
        if source is config["ledger"]:
            query += ", (values ('new_shelf'), ('other')) as names (experiment_id)"
        source["relation"] = f"shop.{seed}"
        load(project.derive("seed.parquet", query).folder / "seed.parquet", source["relation"])
    config["ledger"]["max_bad_rows"] = 0.4
    config["experiments"]["other"] = {"control": "old", "primary": ["seconds"]}
    del config["example"]
    return config, str(config.pop("as_of"))


@pytest.mark.long
def test_a_second_run_keeps_rows_grants_and_views_and_changes_columns(project, service):
    config, as_of = example_in_own_project(project)
    service.jobs.clear()
    project.configure(config).run(as_of=as_of)

    # Event 3 arrives twice, and counts once.
    of_a = "from experiments.experiment_profiles where profile_id = 'A' order by experiment_id"
    jobs = list(service.jobs.values())
    assert rows(f"select seconds, viewing_days {of_a}") == [(70, 2), (70, None)]
    assert {job["configuration"]["labels"]["liftmart"] for job in jobs} == {"experiments"}
    [(recorded,)] = rows("select bytes_scanned from experiments.run_history")
    of_models = sum(
        int(job["statistics"]["query"]["totalBytesBilled"])
        for job in jobs
        if '"node_id"' in job["configuration"].get("query", {}).get("query", "")
    )
    assert 0 < of_models < recorded

    rows(f"""
        grant `roles/bigquery.dataViewer` on table experiments.experiment_profiles to 'group:bi@example.com';
        create view shop.mine as select seconds {of_a}
    """)
    del config["metrics"]["viewing_days"]
    config["metrics"]["plays"] = {"log": "views", "aggregate": "count"}
    config["experiments"]["new_shelf"]["secondary"] = ["seconds", "plays"]
    assert project.configure(config).run(as_of=as_of).reused == ["other"]

    assert service.refusals == []
    assert rows(f"select seconds, plays {of_a}") == [(70, 2), (70, None)]
    assert rows("select * from shop.mine") == [(70,), (70,)]
    assert rows("select status from experiments.run_history") == [("published",)] * 2
    assert client().get_iam_policy("experiments.experiment_profiles").bindings
    described = {
        f.name: f.description for f in client().get_table("experiments.experiment_profiles").schema
    }
    assert described["plays"].startswith("Metric: count of views")
    assert all(described.values())
    assert not [name for name in service.database.tables if "_next_" in name or "_turn_" in name]


@pytest.mark.parametrize(
    ("where", "value", "message"),
    [
        (None, "1d", r'^ledger, ledger.csv, column y: "1d" is not a finite.*thousands: ".".$'),
        (
            "variant > 3 + no_such(1)",
            "1",
            r"experiments.test.where does not fit.*Function not found",
        ),
    ],
)
def test_bad_input_is_named(project, service, where, value, message):
    experiments = {"test": SIMPLE["experiments"]["test"] | ({"where": where} if where else {})}
    project.configure(SIMPLE | {"experiments": experiments})
    project.write("ledger.csv", f"variant,y\na,1\nb,{value}\n")
    with pytest.raises(InputError, match=message):
        project.run(target="bigquery")


@pytest.mark.long
def test_names_that_bigquery_refuses_or_takes_for_tables(project, service):
    """In BigQuery a table's alias hides a column of the same name."""
    odd, outcomes = ["price (€)", "_file_name", "a.b", "50%2"], ["activity", "measured", "sizes"]
    aliases = [
        "cohort",
        "profiles",
        "ledger",
        "raw",
        "entries",
        "assignments",
        "experiments",
        "designs",
        "described",
        "wanted",
    ]
    named = enumerate(odd + aliases + outcomes)
    columns = ", ".join(f'hash(profile_id + {n}) % 3 as "{name}"' for n, name in named)
    project.derive(
        "ledger.csv", f"select *, {columns} from ({TWO_RATES}) where profile_id % 40 = 0"
    )
    metrics = {name: {"column": name} for name in ["y", *outcomes]}
    metrics["sizes"]["cap"] = 0.9
    test = {"control": "a", "primary": ["y"], "secondary": outcomes}
    test |= {
        "covariates": [*odd[:2], "cohort", "wanted"],
        "segments": ["wanted"],
        "strata": ["designs"],
    }
    test["where"] = " and ".join(f'"{name}" < 9' for name in odd + aliases)
    project.configure(SIMPLE | {"metrics": metrics, "experiments": {"test": test}})
    project.run(as_of=awkward.AS_OF)
    project.run(as_of=awkward.AS_OF, target="bigquery")
    found = awkward.marts_of(project, "bigquery", awkward.MARTS)
    awkward.assert_same_marts(found, awkward.marts_of(project, marts=awkward.MARTS))


@pytest.mark.long
def test_one_raw_table_is_split_into_its_sources(project, service):
    project.configure(load_raw_events(project)).run(as_of=raw_events.AS_OF, target="bigquery")
    assert_raw_events_are_read()


@pytest.mark.long
def test_plain_dbt_build_passes_on_the_seeds(project, service):
    passed = [r.node.name for r in plain_dbt(project, "build") if r.status == "pass"]
    assert "example_reads_as_documented" in passed
    assert service.refusals == []
    assert all(f.description for f in client().get_table("experiments.experiment_profiles").schema)


@pytest.mark.long
def test_plain_dbt_reads_paths_in_json_records_and_arrays(project, service):
    var = yaml.safe_load(load_raw_events(project)) | {"as_of": raw_events.AS_OF}
    plain_dbt(project, "run", "--vars", yaml.safe_dump({"liftmart": var}), "-s+experiment_profiles")
    assert_raw_events_are_read()


def test_the_ga4_source_reads_whole_days_only(service):
    client().create_dataset("analytics_123456789")
    for suffix in "20251231", "20260101", "intraday_20260102":
        rows(f"""
            create table analytics_123456789.events_{suffix} as
            select '{suffix}' as user_pseudo_id, 1767225600000000 as event_timestamp, 'purchase' as event_name,
                'WEB' as platform, struct(9.5 as purchase_revenue) as ecommerce
        """)
    sql = (OWN_PROJECT / "examples/ga4/ga4_events.sql").read_text("utf-8").split("}}", 1)[1]
    events = sql.replace("my-project", OUTPUT["project"])
    found = rows(f"select profile_id, string(occurred_at), table_day, revenue from ({events})")
    assert found == [("20260101", "2026-01-01 00:00:00+00", "20260101", 9.5)]
