import pytest

import liftmart
from liftmart import InputError
from liftmart.config import read_config
from tests.starter.drafts import drafted
from tests.test_cli import call

ARM = "if(hash(i) % 2 = 0, 'control', 'new')"
AT = "timestamp '2026-01-12' + to_minutes(7 * i)"
PEOPLE = "from range(600) t(i)"
ACTIONS = f"""
    select {AT} + to_seconds(k) as timestamp, i as id, {ARM} as ab, ['view', 'click', 'view'][k + 1] as action
    from range(600) t(i), range(3) u(k) where k = 0 or i % (k + 2) = 0
"""


def only(config):
    [experiment] = config.experiments.values()
    return experiment


@pytest.mark.parametrize(
    ("columns", "variant", "control"),
    [
        ("['control', 'exposed'][1 + i % 2] as experiment", "experiment", "control"),
        ("if(i % 25 = 0, 'psa', 'ad') as \"Test Group\"", "test_group", "psa"),
        (f"['S', 'M', 'L'][1 + i % 3] as variant, {ARM} as cell", "cell", "control"),
        ("['small', 'regular'][1 + i % 2] as class_type", "class_type", "regular"),
        ("['A', 'B'][1 + i % 2] as page, ['A', 'I'][1 + i % 2] as device", "page", "A"),
        ("i % 2 as test", "test", "0"),
        (
            "i % 2 as variation_id, ['old', 'new'][1 + i % 2] as variation_name",
            "variation_name",
            "old",
        ),
    ],
)
def test_the_variant_is_found_by_its_values_or_its_name(project, columns, variant, control):
    config, _ = drafted(project, test=f"select {columns}, i % 7 as spend {PEOPLE}")
    assert (config.ledger.columns["variant"], only(config).control) == (variant, control)


@pytest.mark.parametrize(
    ("columns", "primary"),
    [
        ("1 as converted, i % 5 as pages", "pages"),
        ("i % 5 as pages, i % 60 as age, i % 3 as pre_orders, i % 24 as hour", "pages"),
        ("i % 3 as re74, i % 5 as re78", "re78"),
        ("i % 5 as score, i % 3 as errors", "score"),
        ("i % 5 as score, (arm = 'new')::int as saw_it, i % 2 as exposure", "score"),
        ("i % 5 as purchase_page_views, i % 3 as purchases", "purchases"),
        ("i % 2 as visit, i % 3 = 0 as conversion, i % 5 as minutes", "conversion"),
    ],
)
def test_the_primary_is_an_outcome_that_varies(project, columns, primary):
    config, _ = drafted(project, test=f"select {ARM} as arm, {columns} {PEOPLE}")
    assert only(config).primary == [primary]


def test_the_primary_may_be_named_by_its_column_or_its_event(project):
    people = f"select {ARM} as arm, i % 3 as converted, i % 60 as age {PEOPLE}"
    assert only(drafted(project, {"primary": "Age"}, test=people)[0]).primary == ["age"]
    project.config.unlink()
    config, guesses = drafted(project, {"primary": "view"}, actions=ACTIONS)
    assert only(config).primary == ["any_view"]
    assert "any_view is the same for everyone" in guesses


def test_a_metric_gets_its_past_and_its_direction(project):
    columns = "i % 4 as pre_spend, i % 5 as spend, i % 3 as errors"
    config, _ = drafted(project, test=f"select {ARM} as arm, {columns} {PEOPLE}")
    assert config.metrics["spend"].pre_column == "pre_spend"
    assert [metric.better for metric in config.metrics.values()] == ["higher", "lower"]


def test_one_log_is_the_ledger_too_and_its_first_event_is_no_primary(project):
    config, _ = drafted(project, actions=ACTIONS)
    assert config.ledger.path == config.logs["actions"].path
    assert config.metrics[only(config).primary[0]].where == "action = 'click'"
    assert "any_view" not in config.metrics


def test_an_event_that_only_precedes_assignment_is_no_primary(project):
    config, _ = drafted(
        project,
        ledger=f"select i as user_id, {ARM} as arm, {AT} as assigned_at {PEOPLE}",
        log=f"""select i as user_id, {AT} - interval 1 hour as ts, 'signup' as event {PEOPLE} where i % 2 = 0
            union all select i, {AT} + interval 1 hour, 'share' {PEOPLE} where i % 3 = 0""",
    )
    assert set(config.metrics) == {"any_share", "n_share"}


@pytest.mark.parametrize(
    ("loaded", "happened"),
    [("loaded_at", "created_at"), ("timestamp", "event_time"), ("_synced", "t"), ("t1", "t2")],
)
def test_the_time_is_the_events_and_not_the_loads(project, loaded, happened):
    config, _ = drafted(
        project,
        ledger=f"select i as user_id, {ARM} as arm, {AT} as assigned_at {PEOPLE}",
        log=f"""select i as user_id, {AT} + interval 5 hour as {loaded}, {AT} as {happened}
            {PEOPLE} where i % 3 = 0""",
    )
    assert config.logs["log"].columns["occurred_at"] == happened


def test_neither_a_duration_nor_the_time_of_an_outcome_is_the_time_of_assignment(project):
    columns = f"i % 90 as time, if(i % 9 = 0, {AT}, null) as converted_at"
    config, _ = drafted(project, test=f"select {ARM} as arm, {columns} {PEOPLE}")
    assert "assigned_at" not in config.ledger.columns
    assert only(config).primary == ["time"]


@pytest.mark.parametrize(
    ("columns", "cluster"),
    [
        ("i as user_id, i % 30 as school_id, i % 2 as treated", "school_id"),
        ("i as user_id, i // 20 as school_id, i % 2 as treated", None),
        ("i as user_id, i % 6 as creative_id, i % 2 as treated", None),
        ("i // 3 as user_id, i // 3 % 2 as treated", "user_id"),
    ],
)
def test_rows_that_were_randomised_together_are_a_cluster(project, columns, cluster):
    config, _ = drafted(project, test=f"select {columns}, i % 7 as score {PEOPLE}")
    assert only(config).cluster == cluster


def test_repeated_rows_with_times_are_added_up_and_a_few_strays_are_not(project):
    rows = f"select i // {{0}} as user_id, {AT} as ts, user_id % 2 as arm, i % 7 as spend {PEOPLE}"
    config, _ = drafted(project, test=rows.format(3))
    assert config.metrics[only(config).primary[0]].aggregate == "sum"
    project.config.unlink()
    config, guesses = drafted(
        project, test=f"{rows.format(1)} union all ({rows.format(1)} limit 4)"
    )
    assert not config.logs
    assert "Its 4 repeated rows" in guesses


def test_an_uneven_split_is_asked_about_and_never_assumed(project):
    config, guesses = drafted(project, test=f"select i % 10 > 0 as treated, i % 7 as y {PEOPLE}")
    assert only(config).allocation is None
    assert "split 10 to 90" in guesses
    project.config.unlink()
    assert "false=1,true=1" in call("init", "test.csv", "--allocation", "off=1,on=9").output
    assert "like old=9" in call("init", "test.csv", "--allocation", "10/90").output
    call("init", "test.csv", "--allocation", "false=1, true=9")
    assert only(read_config(project.config)).allocation == {"false": 1, "true": 9}


def test_a_table_of_customers_is_no_log(project):
    config, _ = drafted(
        project,
        test=f"select i as user_id, {ARM} as arm, i % 7 as spend {PEOPLE}",
        customers=f"select i as user_id, {AT} as signed_up_on {PEOPLE}",
    )
    assert (config.profiles.path, config.logs) == ("customers.csv", {})


@pytest.mark.parametrize(("rows", "is_offered"), [("true", True), ("i % 3 = 0", False)])
def test_outcomes_in_a_second_table_must_cover_everyone(project, rows, is_offered):
    files = {
        "test": f"select i as user_id, {ARM} as arm {PEOPLE}",
        "results": f"select i as user_id, i % 7 as spend {PEOPLE} where {rows}",
    }
    if is_offered:
        assert only(drafted(project, **files)[0]).primary == ["spend"]
    else:
        with pytest.raises(InputError, match="no column of numbers"):
            drafted(project, **files)


def test_each_refusal_names_the_option_that_settles_it(project):
    project.derive(
        "log.csv",
        f"""select 'k' || i as who, strftime({AT} + to_seconds(k), '%b %d %Y %H:%M:%S') as moment,
            ['p', 'q'][1 + i % 2] as look, ['hello', 'buy'][k + 1] as action
            from range(600) t(i), range(2) u(k) where k = 0 or i % 3 = 0""",
    )
    given = []
    for option, value in ("--variant", "look"), ("--id", "who"), ("--time", "moment"):
        refused = call("init", "log.csv", *given)
        assert (refused.exit_code, option in refused.output) == (2, True)
        given += [option, value]
    settled = "--exposure", "hello", "--control", "q", "--primary", "n_buy"
    assert "Set time_format" in call("init", "log.csv", *given, *settled).output
    config = read_config(project.config)
    assert config.ledger.where == "action = 'hello'"
    assert (only(config).control, only(config).primary) == ("q", ["n_buy"])


@pytest.mark.parametrize(
    ("option", "value", "hint"),
    [
        ("variant", "abb", "ab"),
        ("id", "idd", "id"),
        ("time", "timestmp", "timestamp"),
        ("event", "actions", "action"),
        ("exposure", "veiw", "view"),
        ("control", "contrl", "control"),
        ("primary", "clik", "click"),
        ("experiment", "abb", "ab"),
    ],
)
def test_a_misspelt_option_is_refused_and_nothing_is_written(project, option, value, hint):
    with pytest.raises(InputError, match=f"--{option}: .*Did you mean '{hint}'"):
        drafted(project, {option: value}, actions=ACTIONS)
    assert not project.config.exists()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        (f"{ARM} as arm, 1 as converted", "same for everyone.*--primary"),
        (f"{ARM} as one, ['control', 'x'][1 + i % 2] as two, i as y", "one and two.*--variant"),
        ("'control' as variant, i as y", "--variant"),
    ],
)
def test_it_refuses_where_it_could_only_guess(project, columns, message):
    with pytest.raises(InputError, match=message):
        drafted(project, test=f"select {columns} {PEOPLE}")


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        (["hillstrom"], ("No E-Mail", ["conversion"], None)),
        (["school_awards"], ("0", ["Bagrut_status"], "school_id")),
        (["star_kindergarten"], ("regular", ["readk"], None)),
        (["lalonde_experiment"], ("0", ["re78"], None)),
        (["globox_activity", "globox_groups"], ("A", ["any_globox_activity"], None)),
    ],
)
def test_public_experiments_need_no_options(project, real_data, files, wanted):
    liftmart.init([real_data / f"{name}.csv" for name in files])
    experiment = only(read_config(project.config))
    assert (experiment.control, experiment.primary, experiment.cluster) == wanted


def test_an_event_that_is_logged_for_each_experiment_counts_once(project):
    copies = f"select * from ({ACTIONS}), unnest(['x', 'y']) u(test)"
    config, guesses = drafted(project, actions=copies)
    assert list(config.experiments) == ["x"]
    assert config.logs["actions"].where == "(test = 'x' or test is null)"
    assert "--experiment: y" in guesses
