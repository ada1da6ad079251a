"""Values that could be misread are read rightly, or stop what depends on them."""

import polars as pl
import pytest

from liftmart import InputError
from tests.project import SIMPLE


@pytest.mark.parametrize(
    ("cells", "stated", "advice"),
    [
        (
            "870 1.310",
            {},
            'set thousands: "." on the source. If decimals follow it, set decimal: "."',
        ),
        ("870 1,246", {"decimal": ","}, 'set thousands: "," on the source in place of decimal'),
        ("870 1.310 2.5", {}, None),
        ("1870 1.310", {}, None),
        ("870 1.310", {"decimal": "."}, None),
        ("870 1.310", {"thousands": "."}, None),
    ],
)
def test_a_mark_that_may_group_thousands_is_asked_about(project, cells, stated, advice):
    project.write("ledger.csv", "variant;y\n" + "".join(f"a;{cell}\n" for cell in cells.split()))
    project.configure(SIMPLE | {"ledger": {"path": "ledger.csv"} | stated})
    if advice:
        with pytest.raises(InputError, match=rf"^ledger \(ledger.csv\), column y: .*{advice}"):
            project.validate()
    else:
        assert project.validate() is None


def test_untidy_values_give_the_tidy_result(project):
    n = 400
    pl.DataFrame(
        {
            "experiment_id": ["Exp", "exp", "\uff45\uff58\uff50", "exp "] * (n // 4),
            "profile_id": [f"p{i}\t" for i in range(n)],
            "variant": ["old", "new", "Old", "NEW", "old", "new", "old", "new"] * (n // 8),
            "y": [float("nan") if i < 8 else 1.0 + i % 2 for i in range(n)],
            "renewed": ["Yes", "no", "TRUE", "No "] * (n // 4),
            "refund": [-5000.0] + [-1.0 - i % 10 for i in range(1, n)],
        }
    ).write_parquet(project.folder / "ledger.parquet")
    areas = ["East", "east", "West", "West\u00a0", "East"]
    project.write(
        "profiles.csv",
        "profile_id;area;seats;income\n"
        + "".join(
            f"p{i};{areas[i % 5]};{i % 2 * '1.'}310;{['870', '1.310', '12.000,5'][i % 3]}\n"
            for i in range(n)
        ),
    )
    run = project.configure("""
        ledger: {path: ledger.parquet}
        profiles: {path: profiles.csv, thousands: "."}
        metrics: {y: {column: y}, refund: {column: refund, cap: 0.95}, income: {column: income}, renewed: {column: renewed}}
        experiments: {exp: {control: old, primary: [y], segments: [area], also_measure: [refund]}}
    """).run()
    assert run.results.select("variant", "n_control", "control_mean", "treatment_mean").rows() == [
        ("new", 196, pytest.approx(1), pytest.approx(2))
    ]
    assert project.rows("select min(seats), max(seats) from experiment_profiles") == [(310, 1310)]
    assert project.rows("select sum(renewed), count(renewed) from experiment_profiles") == [
        (n / 2, n)
    ]
    assert sorted(set(run.segments["segment"])) == ["East", "West"]
    assert project.rows("select min(refund), max(refund) from experiment_profiles") == [(-10, -1)]
    assert project.rows("select distinct income from experiment_profiles order by 1") == [
        (870,),
        (1310,),
        (12000.5,),
    ]


@pytest.mark.parametrize(
    ("use", "stray"), [({"covariates": ["age"]}, "unknown"), ({"where": "age > 18"}, "1,246")]
)
def test_a_stray_word_in_a_measure_is_named(project, use, stray):
    rows = "".join(f"{'ab'[i % 2]};1;{20 + i}\n" for i in range(20))
    project.write("ledger.csv", f"variant;y;age\n{rows}a;1;{stray}\n")
    project.configure(SIMPLE | {"experiments": {"test": SIMPLE["experiments"]["test"] | use}})
    with pytest.raises(
        InputError, match=f'^ledger, ledger.csv, column age: "{stray}" is not a number'
    ):
        project.run()
