import pytest

from liftmart import InputError
from tests.project import SIMPLE, Project

CONFIG = """
ledger: {path: ledger.csv}
logs: {views: {path: "views/*.csv", complete_from: 2026-01-01, complete_until: 2026-02-01}}
metrics:
  seconds: {log: views, aggregate: sum, value: seconds, where: "seconds > 5 -- real plays"}
  y: {column: y}
experiments: {test: {control: a, primary: [seconds, y], covariates: [age]}}
"""


def logged(project, old="", new=""):
    project.write(
        "ledger.csv",
        "profile_id,variant,assigned_at,age,y\n1,a,2026-01-10,30,1\n2,b,2026-01-10,40,0\n",
    )
    project.write(
        "views/1.csv",
        "profile_id,occurred_at,seconds\n1,2026-01-11 10:00,10\n1,2026-01-11 11:00,4\n",
    )
    project.write("views/2.csv", "seconds;occurred_at;profile_id\n20.5;2026-01-12 10:00;1\n")
    return project.configure(CONFIG.replace(old, new))


def test_a_glob_reads_each_file_by_its_own_header_from_any_folder(tmp_path):
    project = logged(Project(tmp_path / "it's [a] {{ folder }}"))
    project.validate()
    assert not project.database.exists()
    project.run()
    assert project.rows("select seconds from experiment_profiles order by profile_id") == [
        (30.5,),
        (0,),
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "value: seconds",
            "value: secs",
            r"logs.views \(views/1.csv\) has no column 'secs'.*'seconds'",
        ),
        ("seconds > 5", "genre = 1", "no column 'genre', which metrics.seconds.where names"),
        ("seconds > 5", "seconds >", "metrics.seconds.where is not a SQL condition"),
        ("seconds > 5", "true); drop table t; select (1", "not a SQL condition"),
        ("[age]", "[aeg]", r"ledger \(ledger.csv\) has no column 'aeg'"),
        ("[age]", "[y]", "'y' is one of its outcomes"),
        ("[age]", "[age], where: y = 1", "'y' is one of its outcomes"),
        ("views/*.csv", "view/*.csv", "no file matches view/"),
        ("path: ledger.csv", "relation: nothing", r"ledger \(nothing\) can't be read"),
        ("path: ledger.csv", "ref: model", "dbt_project"),
    ],
)
def test_validate_names_what_is_missing(project, old, new, message):
    with pytest.raises(InputError, match=message):
        logged(project, old, new).validate()


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,01/02/2026,7", 'column occurred_at: "01/02/2026" is not a time'),
        ("1,2026-01-11 9:00 PM,7", 'column occurred_at: "2026-01-11 9:00 PM"'),
    ],
)
def test_a_value_that_cannot_be_read_is_named(project, row, message):
    logged(project).write("views/3.csv", f"profile_id,occurred_at,seconds\n{row}\n")
    with pytest.raises(InputError, match=f"^logs.views, views/3.csv, {message}"):
        project.run()


def test_infinity_is_refused(project):
    project.configure(SIMPLE).write("ledger.csv", "variant,y\na,1\nb,inf\n")
    with pytest.raises(InputError, match='ledger.csv, column y: "inf" is not a finite number'):
        project.run()


def test_a_stated_time_format_and_decimal_mark_are_followed(project):
    logged(project, '"views/*.csv"', 'local.csv, time_format: "%d.%m.%Y %H:%M", decimal: ","')
    project.write("local.csv", "profile_id;occurred_at;seconds\n1;11.01.2026 10:00;7,5\n").run()
    assert project.rows("select max(seconds) from experiment_profiles") == [(7.5,)]


def test_parquet_files_that_disagree_about_zones_are_refused(project):
    logged(project, "views/*.csv", "views/*.parquet")
    for number, kind in enumerate(["timestamp", "timestamptz"]):
        project.derive(
            f"views/{number}.parquet",
            f"select 1 profile_id, {kind} '2026-01-11' occurred_at, 9 as seconds",
        )
    with pytest.raises(InputError, match="all with a time zone"):
        project.validate()


def test_a_relation_is_read_from_the_warehouse_and_stays_there(project):
    logged(project, 'path: "views/*.csv"', "relation: raw.views")
    project.execute(
        f"create schema raw; create table raw.views as from '{project.folder}/views/1.csv'"
    )
    project.run()
    assert project.rows("select max(seconds) from experiment_profiles") == [(10,)]
    assert project.rows("select count(*) from raw.views") == [(2,)]


def test_a_where_that_does_not_fit_its_column_is_named(project):
    with pytest.raises(InputError, match=r"^metrics.seconds.where does not fit.*'long'"):
        logged(project, "seconds > 5", "seconds = 'long'").run()
