"""The same project gives the same marts on DuckDB, Postgres and Spark."""

import pytest

import liftmart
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


def test_awkward_cases_agree(on_duckdb, target):
    project, wanted = on_duckdb
    project.run(as_of=awkward.AS_OF, target=target)
    awkward.assert_same_marts(awkward.marts_of(project, target), wanted)
    assert "homes" in liftmart.rebuild_report(project.config, target=target).read_text()


def test_a_bad_value_is_named(project, target, monkeypatch):
    monkeypatch.setenv("LIFTMART_SCHEMA", "bad_value")
    project.configure(SIMPLE).write("ledger.csv", "variant,y\na,1\nb,1d\n")
    with pytest.raises(
        InputError, match=r'^ledger, ledger.csv, column y: "1d" is not a finite.*",".$'
    ):
        project.run(target=target)
