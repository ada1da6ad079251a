"""The same project gives the same marts on DuckDB, Postgres and Spark."""

import importlib

import pytest

from liftmart import InputError
from liftmart.config import read_config
from liftmart.dbt.project import find_project
from liftmart.runs.workspace import reading
from tests.ingest.reading import read_sources, rows_of
from tests.project import SIMPLE, Project
from tests.report.snippets import assert_snippets_return_their_tables
from tests.warehouse import awkward, raw_events

pytestmark = pytest.mark.servers
COMPARED = *awkward.MARTS, *awkward.OF_STUDIES, "validation_results"


@pytest.fixture(scope="module")
def on_duckdb(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("awkward"))
    awkward.write(project)
    run = project.run(as_of=awkward.AS_OF)
    assert run.results["effect"].null_count() == 0
    assert (
        run.coverage.select("n_immature", "n_log_gap", "n_missing", "n_masked")
        .sum()
        .min_horizontal()
        .item()
    )
    return project, awkward.marts_of(project, marts=COMPARED)


@pytest.fixture(params=["postgres", "spark"])
def target(request):
    request.getfixturevalue(request.param)
    return request.param


@pytest.mark.parametrize(
    "target",
    ["postgres", "spark", pytest.param("databricks", marks=pytest.mark.long)],
    indirect=True,
)
def test_awkward_cases_agree(on_duckdb, target, monkeypatch):
    project, wanted = on_duckdb
    monkeypatch.setenv("LIFTMART_SCHEMA", f"awkward_{target}")
    module = importlib.import_module(f"liftmart.warehouse.{target}")
    kind = getattr(module, target.title())
    query, fetched = kind.query, set()

    def watched(warehouse, sql):
        rows = query(warehouse, sql)
        fetched.update(rows.columns)
        assert "unit_id" not in rows or "observational" in sql  # its learners need rows
        return rows

    with monkeypatch.context() as patch:
        patch.setattr(kind, "query", watched)
        project.run(as_of=awkward.AS_OF, target=target)
    assert "covariances" in fetched
    assert not fetched & {"profile_id", "event_id"}
    awkward.assert_same_marts(awkward.marts_of(project, target, COMPARED), wanted)
    assert_snippets_return_their_tables(project, target)


@pytest.mark.parametrize(
    "target", ["postgres", pytest.param("spark", marks=pytest.mark.long)], indirect=True
)
def test_a_bad_value_is_named(project, target, monkeypatch):
    monkeypatch.setenv("LIFTMART_SCHEMA", "bad_value")
    project.configure(SIMPLE).write("ledger.csv", "variant,y\na,1\nb,1d\n")
    with pytest.raises(
        InputError, match=r'^ledger, ledger.csv, column y: "1d" is not a finite.*thousands: ".".$'
    ):
        project.run(target=target)


@pytest.fixture(scope="module")
def raw_on_duckdb(tmp_path_factory):
    project = raw_events.write(Project(tmp_path_factory.mktemp("raw")))
    project.execute(f"create table raw_events as {raw_events.EVENTS}")
    project.run(as_of=raw_events.AS_OF)
    return project, awkward.marts_of(project, marts=awkward.MARTS)


def opened(project, target):
    return reading(find_project(read_config(project.config), project.config, target))


@pytest.mark.parametrize(
    "target", ["postgres", pytest.param("spark", marks=pytest.mark.long)], indirect=True
)
def test_one_raw_table_gives_the_same_marts(raw_on_duckdb, target, monkeypatch):
    project, wanted = raw_on_duckdb
    monkeypatch.setenv("LIFTMART_SCHEMA", "one_table")
    with opened(project, target) as warehouse:
        raw_events.load(warehouse, project)
    project.run(as_of=raw_events.AS_OF, target=target)
    awkward.assert_same_marts(awkward.marts_of(project, target, awkward.MARTS), wanted)


def test_hive_partitions_are_columns(project, target):
    project.configure(SIMPLE | {"ledger": {"path": "ledger/*/*/*.parquet"}})
    for folder in "variant=a%2Fb c+d/y=1", "variant=007/y=__HIVE_DEFAULT_PARTITION__":
        (project.folder / "ledger" / folder).mkdir(parents=True)
        project.derive(f"ledger/{folder}/0.parquet", "select 1 as profile_id")
    with opened(project, target) as warehouse:
        rows = rows_of(read_sources(project, warehouse=warehouse), "ledger", "variant", "y")
    assert rows == [("007", None), ("a/b c+d", 1)]
