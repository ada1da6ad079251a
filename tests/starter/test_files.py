from datetime import datetime

import openpyxl
import pytest

import liftmart
from liftmart import InputError
from liftmart.config import read_config
from tests.starter.drafts import drafted
from tests.test_cli import call


@pytest.mark.slow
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
    # Everyone has an event in their week, so whether they have one is no metric.
    assert project.rows(
        "select metric, variant, n_control, effect > 4 from experiment_results"
    ) == [
        ("n_app_events", "on", 100, False),
        ("app_events_price_(usd)", "on", 100, True),
    ]
    assert (project.folder / "report/index.html").exists()
    assert call("init", "A-B list.csv").exit_code == 2


def test_a_ledger_alone_gives_its_later_columns_as_outcomes(project):
    project.write(
        "test.csv",
        "実験,age,群,paid\nx,30,対照,TRUE\nx,40,新,FALSE\nno: 2,50,0,TRUE\nno: 2,50,1,FALSE\n".encode(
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


@pytest.mark.parametrize(
    ("since", "lookback"), [("2025-01-01", 112), ("2026-01-30", 28), ("2026-02-20", None)]
)
def test_the_lookback_is_as_long_as_the_log_allows(project, since, lookback):
    project.write("test.csv", "user_id,variant,assigned_at\n1,a,2026/3/1 9:00\n2,b,2026-03-02\n")
    project.write(
        "views.csv", f"user_id,occurred_at\n1,{since}T23:00:00Z\n2,2026-03-08T00:00:00Z\n"
    )
    liftmart.init(["test.csv", "views.csv"])
    found = read_config(project.config).metrics["n_views"].lookback
    assert (found and found.days) == lookback
    assert "# stopping: sequential" in project.config.read_text()


def test_it_asks_about_ambiguous_dates_and_names_a_missing_variant(project):
    project.write("test.csv", "variant,day,y\na,01/02/2026,1\nb,01/02/2026,0\n")
    assert any("Set time_format" in guess for guess in liftmart.init(["test.csv"]))
    with pytest.raises(InputError, match="No file has a column of variants.*has id, y"):
        liftmart.init([project.write("other.csv", "id,y\n1,2\n").folder / "other.csv"], "other.yml")


def test_every_column_of_numbers_is_offered_and_a_near_miss_is_named(project):
    config, guesses = drafted(
        project,
        test="variant,revenue,price,is_invalid,zip,orderid,note,spend\n"
        "a,100,1.05,0,02134,1,paid 2026-01-01,7\n"
        "b,205,2,1,10001,2,paid 2026-01-02,n/a\n"
        "b,0,0.5,1,10001,3,paid 2026-01-03,8\n",
    )
    assert list(config.metrics) == ["revenue", "price", "is_invalid"]
    assert "assigned_at" not in config.ledger.columns
    assert "spend is no metric, since 'n/a' is not a plain number" in guesses


@pytest.mark.parametrize(
    ("arms", "control"),
    [(["a", "control"], "control"), (["controller", "old"], "old"), (["b", "ctrl"], "ctrl")],
)
def test_the_likeliest_name_is_the_control(project, arms, control):
    config, _ = drafted(
        project, test="variant,y\n" + "".join(f"{arm},{len(arm)}\n" for arm in arms)
    )
    assert config.experiments["experiment"].control == control


@pytest.mark.parametrize(
    ("cells", "wanted"),
    [
        (["01/02/2026", "13/02/2026"], "%d/%m/%Y"),
        (["1/2/2026 9:00:00 PM", "1/13/2026 9:00:00 AM"], "%m/%d/%Y %I:%M:%S %p"),
        (["01.02.2026 10:00", "28.02.2026 10:00"], "%d.%m.%Y %H:%M"),
    ],
)
def test_dates_that_show_their_order_get_their_format(project, cells, wanted):
    config, _ = drafted(project, test=f"variant,day,y\na,{cells[0]},1\nb,{cells[1]},0\n")
    assert config.ledger.time_format == wanted
    assert all(datetime.strptime(cell, wanted) for cell in cells)


@pytest.mark.parametrize(
    ("ledger", "log", "key"),
    [
        ("id,variant,shop", "id,user_id,time", "user_id"),
        ("card,variant,shop", "shop,card,time", "card"),
    ],
)
def test_files_are_joined_by_a_person_and_not_by_any_shared_column(project, ledger, log, key):
    config, _ = drafted(
        project,
        test=f"{ledger}\n1,a,5\n2,b,5\n3,b,5\n",
        orders=f"{log}\n5,1,2026-01-01\n",
    )
    assert config.logs["orders"].columns["profile_id"] == key


def test_the_advice_on_encodings_names_the_option_and_leads_on(project):
    project.write("test.csv", "user_id,variant\n1,contrôle\n2,new\n".encode("cp1252"))
    project.write("orders.csv", "user_id,time,coût\n1,2026-01-01,3\n".encode("cp1252"))
    with pytest.raises(InputError, match="as in --encoding"):
        liftmart.init(["test.csv", "orders.csv"])
    guesses = liftmart.init(["test.csv", "orders.csv"], encoding="cp1252")
    config = read_config(project.config)
    assert config.ledger.encoding == "cp1252"
    assert any(guess.startswith("orders.csv is cp1252 text") for guess in guesses)
    assert "orders_coût" in config.metrics


def test_each_sheet_of_a_workbook_counts_as_a_file(project):
    book, day = openpyxl.Workbook(), datetime(2026, 1, 10)
    sheets = {
        "Notes": [["About the test"], ["Ask the growth team"]],
        "Orders": [["User ID", "Placed", "Total"], *([n, day, 2.5 * n] for n in range(0, 60, 3))],
        "Who saw what": [
            ["Banner test"],
            [],
            ["User ID", "Cell", "Joined"],
            *([n, ["Control", "Bold"][n % 2], day] for n in range(60)),
        ],
    }
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save("test.xlsx")
    assert any("(Notes) is not used" in guess for guess in liftmart.init(["test.xlsx"]))
    config = read_config(project.config)
    assert (config.ledger.sheet, config.logs["Orders"].sheet) == ("Who saw what", "Orders")
    assert config.metrics["Orders_total"].value == "Total"
    project.validate()
    with pytest.raises(InputError, match="Did you mean 'Orders'"):
        liftmart.init(["test.xlsx"], "other.yml", sheet="Order")
