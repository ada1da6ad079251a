import pytest

import liftmart
from liftmart import InputError
from liftmart.config import read_config
from tests.test_cli import call


@pytest.fixture(autouse=True)
def inside(project, monkeypatch):
    monkeypatch.chdir(project.folder)


def test_two_exports_lead_to_a_report(project):
    people = "".join(
        f"{i:04};{'on' if i % 2 else 'off'};2026/1/10 9:00;{20 + i % 30}\r\n" for i in range(200)
    )
    project.write(
        "A-B list.csv", "\ufeffExported list\r\n\r\nUser ID;Group;Joined;Age\r\n" + people
    )
    project.derive(
        "app events.csv",
        """select format('{:04}', i % 200) as user_id, timestamp '2026-01-01' + to_minutes(10 * i) as "When",
            1 + i % 2 as "Price (USD)", i % 9 as item_id from range(4000) t(i)""",
    )
    assert "off is the control" in call("init", "app events.csv", "A-B list.csv").stdout
    assert call("run").exit_code == 0
    assert project.rows(
        "select metric, variant, n_control, effect > 4 from experiment_results"
    ) == [
        ("any_app_events", "on", 100, False),
        ("n_app_events", "on", 100, False),
        ("app_events_price_(usd)", "on", 100, True),
    ]
    assert (project.folder / "report/index.html").exists()
    assert call("init", "A-B list.csv").exit_code == 2


def test_a_ledger_alone_gives_its_later_columns_as_outcomes(project):
    project.write(
        "test.csv",
        "実験,age,群,paid\nx,30,対照,TRUE\nx,40,新,FALSE\nno: 2,50,0,TRUE\nno: 2,50,1,TRUE\n".encode(
            "cp932"
        ),
    )
    liftmart.init(["test.csv"], encoding="shift_jis")
    config = read_config(project.config)
    assert {name: e.control for name, e in config.experiments.items()} == {
        "no: 2": "0",
        "x": "対照",
    }
    assert list(config.metrics) == ["paid"]
    project.validate()


def test_it_asks_about_ambiguous_dates_and_names_a_missing_variant(project):
    project.write("test.csv", "variant,day,y\na,01/02/2026,1\nb,01/02/2026,0\n")
    assert any("Set time_format" in guess for guess in liftmart.init(["test.csv"]))
    with pytest.raises(InputError, match="No file has a column of variants.*has id, y"):
        liftmart.init([project.write("other.csv", "id,y\n1,2\n").folder / "other.csv"], "other.yml")
