"""The same project gives the same marts on DuckDB, Postgres and Spark."""

import importlib

import pytest

from liftmart import InputError
from tests.project import SIMPLE, Project
from tests.warehouse import awkward

pytestmark = pytest.mark.servers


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
    return project, awkward.marts_of(project)


@pytest.fixture(params=["postgres", "spark"])
def target(request):
    return request.getfixturevalue(request.param)


def test_awkward_cases_agree(on_duckdb, target, monkeypatch):
    project, wanted = on_duckdb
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
        # A source's columns are looked at with a query for no rows.
        patch.setattr(
            kind, "column_names", lambda self, r: query(self, f"select * from {r} limit 0").columns
        )
        project.run(as_of=awkward.AS_OF, target=target)
    assert "covariances" in fetched
    assert not fetched & {"profile_id", "event_id"}
    awkward.assert_same_marts(awkward.marts_of(project, target), wanted)
    if target == "spark":
        status = module.SparkSession.getActiveSession().sparkContext._jsc.sc().statusTracker()
        assert len(status.getExecutorInfos()) == 1 + 2


def test_a_bad_value_is_named(project, target, monkeypatch):
    monkeypatch.setenv("LIFTMART_SCHEMA", "bad_value")
    project.configure(SIMPLE).write("ledger.csv", "variant,y\na,1\nb,1d\n")
    with pytest.raises(
        InputError, match=r'^ledger, ledger.csv, column y: "1d" is not a finite.*thousands: ".".$'
    ):
        project.run(target=target)
