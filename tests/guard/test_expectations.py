import json
import re

import polars as pl
import pytest

import liftmart
from liftmart import GuardError, InputError, WarehouseError
from liftmart.config import read_config
from liftmart.config.expectations import ARGUMENTS
from liftmart.guard.engine import imported
from liftmart.guard.rules import NOT_EMPTY
from liftmart.guard.validation import Validation
from tests.guard.expected import EXPECTATIONS, assert_as_great_expectations_finds, table
from tests.project import SIMPLE, Project

ORDERS = (
    "Profile ID;occurred_at;<i>note</i>;price\n"
    "secret1;2026-01-05 10:00;x;1,5\nsecret2;2026-01-06 23:30;y;free\nsecret3;2026-01-07 10:00;;NA\n"
)
OF_ORDERS = [
    {
        "type": "expect_column_values_to_be_between",
        "column": "price",
        "min_value": 1.5,
        "max_value": 1.5,
    },
    {
        "type": "expect_column_values_to_be_between",
        "column": "occurred_at",
        "max_value": "2026-01-06 23:45",
    },
    {
        "type": "expect_column_values_to_not_be_null",
        "column": "<i>note</i>",
        "description": "<b>bold</b>",
    },
]


@pytest.fixture(scope="module")
def stop(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("expectations"))
    table().with_columns(experiment_id=pl.lit("test")).write_parquet(
        project.folder / "ledger.parquet"
    )
    table().write_csv(project.folder / "survey.csv")
    project.write("orders.csv", ORDERS)
    orders = {"path": "orders.csv", "decimal": ",", "expectations": OF_ORDERS}
    survey = {"path": "survey.csv", "expectations": EXPECTATIONS[:2]}
    project.configure(
        {
            "timezone": "Asia/Tokyo",
            "ledger": {"path": "ledger.parquet", "expectations": EXPECTATIONS},
            "logs": {"or/../ders": orders},
            "metrics": {
                "y": {"column": "y"},
                "orders": {"log": "or/../ders", "aggregate": "count"},
            },
            "experiments": {
                "test": {"control": "a", "primary": ["y"]},
                "shop": {"control": "a", "primary": ["orders"], "starts": "2026-01-01"},
            },
            "selection_bias": {
                "survey": {
                    "sample": survey,
                    "outcomes": ["amount"],
                    "auxiliaries": ["visits"],
                    "population_means": {"visits": 2},
                }
            },
        }
    )
    with pytest.raises(GuardError) as raised:
        project.run()
    raised.value.project = project
    return raised.value


def test_every_kind_counts_as_great_expectations_does_on_the_rows(stop):
    assert {stated["type"] for stated in EXPECTATIONS} == ARGUMENTS.keys()
    assert_as_great_expectations_finds(stop.run.validations.filter(suite="ledger.expectations"))


def test_a_critical_one_stops_only_what_reads_its_source(stop):
    assert dict(stop.run.status["name", "cause"].rows()) == {
        "test": None,
        "shop": "logs.or/../ders",
        "survey": None,
    }
    assert str(stop).splitlines()[0] == (
        "logs.or/../ders (orders.csv): Your expect_column_values_to_be_between on price is not met. "
        "Expected: price is at least 1.5 and at most 1.5. 1 of 2 rows (50%) break it."
    )
    own = stop.run.validations.filter(suite="logs.or/../ders.expectations")
    assert own["n_unexpected"].to_list() == [1, 1, 1]


def test_a_warning_goes_beside_the_results_and_changes_no_verdict(stop):
    own = stop.run.validations.filter(suite="ledger.expectations", success=False)
    warned = stop.run.checks.filter(status="warn", subject="ledger")
    assert (
        warned["check_name"].to_list()
        == own.filter(severity="warning")["expectation_type"].to_list()
    )
    assert stop.run.results["verdict"].to_list() == ["inconclusive"]
    page = stop.run.report.read_text()
    assert re.search(
        r"survey.sample.expectations.*?Expected: plan has a value\. \d\d of 400", page, re.S
    )


def test_our_rules_are_the_expectations_that_fit_them(stop):
    ours = stop.run.validations.filter(suite="ledger")
    assert set(ours["description"]) >= {
        "The number of rows is at least 1.",
        "profile_id has a value in at least 99% of rows.",
        "variant is one of a, b in at least 99% of rows.",
    }
    assert stop.project.rows("select count(*) from validation_history") == [
        (stop.run.validations.height,)
    ]


def test_data_docs_hold_every_suite_with_no_id_and_no_markup_of_the_users(stop):
    site = liftmart.data_docs(stop.project.config).parent
    pages = {path: path.read_text() for path in site.rglob("*.html")}
    assert len([path for path in pages if "validations" in path.parts]) == 4
    assert any("values must not be null" in page for page in pages.values())
    for text in [*pages.values(), *stop.run.validations["result"]]:
        assert "secret" not in text
    for page in pages.values():
        assert not re.search("<b>bold|<i>note|web-assets", page)
    suite = imported().ExpectationSuite(
        **json.loads((site / "suites/ledger.expectations.json").read_text())
    )
    assert [own.expectation_type for own in suite.expectations] == [e["type"] for e in EXPECTATIONS]


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        (
            "type: expect_column_values_to_be_increasing, column: y",
            "can't run 'expect_column_values_to_be_increasing'",
        ),
        (
            "type: expect_column_values_to_be_unique, column: y, row_condition: y > 0",
            "with row_condition",
        ),
        ("type: expect_table_row_count_to_equal, value: 1, mostly: 0.9", "with mostly"),
        ("type: expect_column_values_to_be_in_set, column: y", "needs value_set"),
        ("type: expect_column_values_to_be_between, column: y", "needs min_value or max_value"),
        (
            "type: expect_column_values_to_be_between, column: y, min_value: low",
            "neither a number nor a time",
        ),
        (
            "type: expect_column_values_to_be_between, column: y, min_value: 2, max_value: 1",
            "above max_value",
        ),
        (
            "type: expect_column_values_to_be_unique, column: y, mostly: 99",
            "less than or equal to 1",
        ),
        (
            "type: expect_column_values_to_match_regex, column: y, regex: 'a(?!b)'",
            "can't run the regex",
        ),
    ],
)
def test_one_that_cannot_be_run_is_refused_as_the_config_is_read(project, stated, message):
    project.configure(f"""
        ledger: {{path: ledger.csv, expectations: [{{{stated}}}]}}
        metrics: {{y: {{column: y}}}}
        experiments: {{test: {{control: a, primary: [y]}}}}
    """)
    with pytest.raises(InputError, match=f"ledger.expectations.0.*{message}"):
        read_config(project.config)


def test_a_column_that_is_not_there_is_named_before_anything_is_built(project):
    table().write_csv(project.folder / "ledger.csv")
    stated = [{"type": "expect_column_values_to_be_unique", "column": "cod"}]
    project.configure(SIMPLE | {"ledger": {"path": "ledger.csv", "expectations": stated}})
    with pytest.raises(
        InputError, match="no column 'cod', which ledger.expectations names. Did you mean 'code'"
    ):
        project.validate()


def test_they_are_no_part_of_what_an_experiment_is(project):
    hashes = set()
    for more in {}, {"expectations": EXPECTATIONS}:
        project.configure(SIMPLE | {"ledger": {"path": "ledger.csv"} | more})
        hashes.add(read_config(project.config).definition_hash(("experiment", "test")))
    assert len(hashes) == 1


@pytest.mark.parametrize("count", [None, "many"])
def test_a_check_that_cannot_run_is_not_a_pass(count):
    with pytest.raises(WarehouseError):
        Validation().apply([NOT_EMPTY], [{"subject": "ledger", "n_rows": count}])
