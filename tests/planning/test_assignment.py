import polars as pl
import pytest

import liftmart
from liftmart import InputError
from tests.project import SIMPLE


def assign(project, ids, design=None, name="test", **options):
    experiment = {"control": "a", "primary": ["y"], "allocation": {"a": 3, "b": 1}} | (design or {})
    project.configure(SIMPLE | {"experiments": {name: experiment}})
    project.write(
        "people.csv",
        "profile_id,plan,account\n" + "".join(f"{i:05},{i // 5 % 3},{i // 5}\n" for i in ids),
    )
    return liftmart.assign(
        project.folder / "people.csv", project.config, at="2026-01-10", **options
    )


def test_a_profiles_variant_depends_on_its_id_and_the_salt_alone(project):
    first = assign(project, range(4000))
    assert (first["variant"] == "b").mean() == pytest.approx(0.25, abs=0.02)
    again = assign(project, range(5000, -1, -1), out=project.folder / "again.csv")
    assert first.join(again, on=["profile_id", "variant"]).height == 4000
    for other in (
        assign(project, range(4000), salt="x", out=project.folder / "salted.csv"),
        assign(project, range(4000), name="next"),
    ):
        assert (other["variant"] == first["variant"]).mean() == pytest.approx(
            0.75**2 + 0.25**2, abs=0.03
        )


@pytest.mark.parametrize(
    "design",
    [{}, {"strata": ["plan"]}, {"cluster": "account"}, {"strata": ["plan"], "cluster": "account"}],
)
def test_adding_profiles_never_moves_earlier_ones(project, design):
    assign(project, range(0, 1200, 7), design)
    before = (project.folder / "ledger.csv").read_bytes()
    added = assign(project, range(1199, -1, -1), design)
    assert (project.folder / "ledger.csv").read_bytes().startswith(before)
    assert (added.height, assign(project, range(1200), design).height) == (1200 - 172, 0)

    ledger = pl.read_csv(project.folder / "ledger.csv")
    units = ledger.unique([design.get("cluster", "profile_id"), "variant"])
    assert units.height == (240 if "cluster" in design else 1200)
    if "strata" in design:
        assert (
            units.group_by("plan").agg((pl.col("variant") == "b").mean())["variant"].to_list()
            == [0.25] * 3
        )


def test_a_ledger_of_another_shape_is_left_alone(project):
    project.write("ledger.csv", "id;arm\n1;a\n")
    with pytest.raises(InputError, match="--out"):
        assign(project, range(5))
    assert (project.folder / "ledger.csv").read_text() == "id;arm\n1;a\n"
