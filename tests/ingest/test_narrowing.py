import csv
import io
import json

import pytest

from liftmart import InputError
from liftmart.ingest.text_files import TextFiles
from liftmart.warehouse.duckdb_file import DuckDBFile
from tests.ingest.reading import read_sources, rows_of

AT = "2026-01-10T09:00:00Z"
EVENTS = [
    ("exposure", "A1", None, {"$flag": {"new.cart": "a"}, "age": 30, "[Plan] Name": "pro"}),
    ("exposure", "A2", None, {"$flag": {"new.cart": "b"}, "age": 41.5, "[Plan] Name": "Pro"}),
    ("login", "A1", "U1", {"age": "old", "[Plan] Name": "PRO"}),
    ("order", "A1", "U1", {"amount": 12.5, "items": [{"sku": "007"}, {"sku": "8"}]}),
    ("Order ", "A2", "", {"amount": "20", "items": [{"sku": "9"}]}),
    ("order", "A2", None, {"amount": 3}),
    ("page", None, None, {"amount": "free"}),
]
HEADER = "event", "anonymous_id", "user_id", "sent_at", "properties"
CONFIG = """
ledger:
  <<: &events {PLACE}
  where: event = 'exposure'
  columns: {profile_id: anonymous_id, assigned_at: sent_at, variant: properties.$flag.new.cart}
identities: {<<: *events, where: event = 'login', columns: {profile_id: anonymous_id, alias_id: user_id}}
logs:
  orders:
    <<: *events
    where: event = 'order' and properties.amount > 10
    columns: {profile_id: [user_id, anonymous_id], occurred_at: sent_at}
metrics:
  revenue: {log: orders, aggregate: sum, value: properties.amount}
  goods: {log: orders, aggregate: distinct, value: properties.items.0.sku}
experiments:
  cart:
    control: a
    primary: [revenue, goods]
    covariates: [properties.age]
    where: properties."[Plan] Name" = 'pro'
"""
AS_TEXT = "columns = {" + ", ".join(f"{name}: text" for name in HEADER) + "}"
FORMS = "jsonl", "csv", "parquet", "text", "json", "variant"


def slow(form):
    return pytest.param(form, marks=pytest.mark.slow)


def read(project, form="jsonl", old="", new="", events=EVENTS):
    rows = [(*event[:3], AT, event[3]) for event in events]
    lines = ({k: v for k, v in zip(HEADER, row, strict=True) if v is not None} for row in rows)
    project.write("events.jsonl", "\n".join(map(json.dumps, lines)))
    table = io.StringIO()
    cells = [(*row[:4], row[4] if isinstance(row[4], str) else json.dumps(row[4])) for row in rows]
    csv.writer(table).writerows([[name.title().replace("_", " ") for name in HEADER], *cells])
    project.write("events.csv", table.getvalue())
    given = f"read_json('{project.folder}/events.jsonl', {AS_TEXT})"
    project.derive("events.parquet", f"from {given}")
    is_file = form in FORMS[:3]
    place = f"path: events.{form}" if is_file else "relation: events"
    project.configure(CONFIG.replace("PLACE", place).replace(old, new))
    typed = "properties" if form == "text" else f"properties::json::{form}"
    setup = f"create table events as select * replace ({typed} as properties) from {given}"
    return read_sources(project, None if is_file else setup)


@pytest.mark.parametrize("form", FORMS)
def test_each_source_gets_only_its_own_rows_and_fields(project, form):
    sources = read(project, form)
    attributes = ["properties.[Plan] Name", "properties.age"]
    assert sorted(sources.columns["ledger"]) == sorted(
        ["anonymous_id", "sent_at", "properties.$flag.new.cart", *attributes]
    )
    assert rows_of(sources, "ledger", "properties.$flag.new.cart", "properties.age") == [
        ("a", 30.0),
        ("b", 41.5),
    ]
    assert rows_of(sources, "identities", "anonymous_id", "user_id") == [("A1", "U1")]
    assert rows_of(
        sources,
        "logs.orders",
        "user_id or anonymous_id",
        "properties.amount",
        "properties.items.0.sku",
    ) == [("A2", 20.0, "9"), ("U1", 12.5, "007")]
    # The login's PRO is no spelling of the ledger's, and the page's word is no fault of the orders'.
    [plan] = sources.settings["ledger"]["spellings"].values()
    assert [change["written"] for change in plan] == [["Pro"]]
    assert [check.check_name for check in sources.checks["logs.orders"]] == ["similar_values"]


@pytest.mark.parametrize("form", [slow("jsonl"), "json"])
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("value: properties.amount", "value: properties.amuont", "metrics.revenue.value.*mean 'properties.amount'"),
        ("properties.$flag.new.cart", "properties.q", r"properties has: \$flag.new.cart, \[Plan\] Name, age\.$"),
        ("[properties.age]", "[properties.amount]", "ledger .* no row with a value at 'properties.amount'"),
        ("properties.amount > 10", "properties.price > 10", "'properties.price', which logs.orders.where names"),
        ("properties.amount > 10", "propertys.amount > 10", "no column 'propertys.amount'"),
        ("'login'", "'logon'", "^identities .* no row passes its where.*Did you mean 'login'"),
        ("event = 'login'", "nothing(event)", "^identities .*'s where can't be read.*nothing"),
        ("[user_id, ", "[usr_id, ", "no column 'usr_id', which columns lists for profile_id"),
    ],
)  # fmt: skip
def test_a_mistake_is_named_with_what_the_rows_do_have(project, form, old, new, message):
    with pytest.raises(InputError, match=message):
        read(project, form, old, new)


@pytest.mark.parametrize("form", ["csv", "text"])
def test_broken_json_stops_only_a_source_that_keeps_its_row(project, form):
    broken = "A1", None, '{"amount": 1'
    sources = read(project, form, events=[*EVENTS, ("page", *broken)])
    assert len(rows_of(sources, "logs.orders", "properties.amount")) == 2
    with pytest.raises(
        InputError, match="^ledger .*the JSON that holds properties.* can't be read"
    ):
        read(project, form, events=[*EVENTS, ("exposure", *broken)])
    with pytest.raises(InputError, match="^ledger .*the JSON that holds"):
        read(project, form, events=[*EVENTS, ("exposure", "A3", None, "age=30")])


@pytest.mark.parametrize("form", ["jsonl", "json"])
def test_rows_that_a_word_leaves_undecided_are_counted_in_a_warning(project, form):
    sources = read(project, form, "event = 'order' and ", "")
    [check] = sources.checks["logs.orders"]
    assert (check.check_name, check.status) == ("unread_values", "warn")
    assert check.message.startswith("1 rows were left out because a value such as 'free'")
    assert len(rows_of(sources, "logs.orders", "properties.amount")) == 2


def test_a_shared_file_is_converted_once_and_its_json_parsed_in_one_pass(project, monkeypatch):
    loads, stores, load, store = [], [], TextFiles.load, DuckDBFile.store
    monkeypatch.setattr(TextFiles, "load", lambda *given: loads.append(1) or load(*given))
    monkeypatch.setattr(DuckDBFile, "store", lambda *given: stores.append(1) or store(*given))
    read(project)
    assert (len(loads), len(stores)) == (1, 1)
    relations = read(project, "json").relations.values()
    assert not any("events" in sql.replace(str(project.folder), "") for sql in relations)


def ledger(project, select, settings, form="parquet", experiment=""):
    place = "relation: given" if form == "relation" else f"path: ledger.{form}"
    project.configure(f"""
        timezone: America/New_York
        ledger: {{{place}, {settings}}}
        metrics: {{y: {{column: y}}}}
        experiments: {{test: {{control: a, primary: [y], {experiment}}}}}
    """)
    query = f"select i as profile_id, 'a' as variant, i as y, {select} from range(3) t(i)"
    if form == "relation":
        return read_sources(project, f"create table given as {query}")
    return read_sources(project.derive(f"ledger.{form}", query))


@pytest.mark.parametrize("form", [slow("parquet"), "jsonl", "relation"])
@pytest.mark.parametrize(
    ("select", "where"),
    [
        ("i = 1 as is_test", "is_test"),
        ("{flags: {beta: i <> 1}} as context", "not context.flags.beta"),
        ("[9, 10, 100][i + 1] as n", "n between 10 and 20"),
        ("{'a.b': {c: i}} as d", "d.a.b.c = 1"),
        ('i as "d.a", {a: 1} as d', "d.a = 1"),
        ("[{price: i}] as contexts", "contexts.price = 1"),
        ("[{key: 'x', value: {string_value: 's'}}, {key: 'n', value: {int_value: i}}] as p", "p.x = 's' and p.n = 1"),
        ("timestamptz '2026-01-01 03:00Z' + to_days(i::int) as sent", "sent >= '2026-01-01' and sent < '2026-01-02'"),
        ("i as date", "date in (select date from (select 1 as date) as own where own.date = 1)"),
    ],
)  # fmt: skip
def test_a_where_reads_a_value_alike_in_every_form(project, form, select, where):
    if form == "jsonl" and where.startswith("date in"):
        where = where.replace("date in", "cast(date as int) in")
    sources = ledger(project, select, f"where: {json.dumps(where)}", form)
    assert rows_of(sources, "ledger", "y") == [(1,)]


@pytest.mark.parametrize("form", ["parquet", "relation"])
def test_a_list_takes_the_first_id_that_is_not_empty_whatever_its_type(project, form):
    select = "[7.0, 'NaN'::double, null][i + 1] as user_id, [null, 'x', ' '][i + 1] as device"
    sources = ledger(project, select, "columns: {profile_id: [user_id, device, y]}", form)
    assert rows_of(sources, "ledger", "user_id or device or y") == [("2",), ("7",), ("x",)]


def test_an_ordinary_ledger_keeps_its_other_columns_but_not_the_json(project):
    select = "'x' as region, to_json({age: i}) as traits"
    sources = ledger(project, select, "", "csv", "covariates: [traits.age]")
    assert sources.columns["ledger"] == ["profile_id", "variant", "y", "region", "traits.age"]


def test_a_column_that_exposures_leave_empty_comes_from_profiles(project):
    project.write("events.csv", "event,profile_id,variant,y,plan\nseen,1,a,1,\nidentify,1,,,pro\n")
    project.configure("""
        ledger: {path: events.csv, where: event = 'seen'}
        profiles: {path: events.csv, where: event = 'identify'}
        metrics: {y: {column: y}}
        experiments: {test: {control: a, primary: [y], segments: [plan]}}
    """)
    sources = read_sources(project)
    assert sources.columns == {
        "ledger": ["profile_id", "variant", "y"],
        "profiles": ["profile_id", "y", "plan"],
    }


LOGGED = """
    ledger: {path: ledger.csv}
    logs: {orders: {path: "events/**/*.FORM", where: event = 'order'}}
    metrics: {revenue: {log: orders, aggregate: sum, value: amount, where: "region = 'a/b'"}}
    experiments: {test: {control: a, primary: [revenue], starts: 2026-01-01}}
"""


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet"])
def test_hive_partitions_are_columns(project, form):
    project.write("ledger.csv", "profile_id,variant\n1,a\n").configure(LOGGED.replace("FORM", form))
    folders = "order/region=a%2Fb", "order/region=__HIVE_DEFAULT_PARTITION__", "refund/region=c"
    for number, folder in enumerate(folders):
        (project.folder / f"events/event={folder}").mkdir(parents=True)
        row = f"select 1 as profile_id, '2026-01-0{number + 1}' as occurred_at, {number} as amount"
        project.derive(f"events/event={folder}/part.{form}", row)
    assert rows_of(read_sources(project), "logs.orders", "amount", "region") == [
        (0, "a/b"),
        (1, None),
    ]


def test_only_the_rows_that_pass_can_show_an_overlap_or_a_missing_column(project):
    project.write("ledger.csv", "profile_id,variant\n1,a\n").configure(
        LOGGED.replace("FORM", "csv")
    )
    header, pings = "event,profile_id,occurred_at,amount,region\n", "ping,1,2026-01-02,x,\n" * 20
    project.write("events/1.csv", header + pings + "order,1,2026-01-01,1,a/b\n")
    project.write("events/2.csv", header + pings + "order,1,2026-01-03,2,a/b\n")
    project.write("events/3.csv", "event,profile_id\nping,1\n")
    assert read_sources(project).checks["logs.orders"] == []
    project.write("events/4.csv", header + "order,1,2026-01-03,2,a/b\n")
    assert rows_of(read_sources(project), "logs.orders", "amount") == [(1,), (2,)]
    project.write("events/3.csv", "event,profile_id,occurred_at,region\norder,1,2026-01-04,a/b\n")
    with pytest.raises(InputError, match=r"\(events/3.csv\) has no column 'amount'"):
        read_sources(project)


@pytest.mark.parametrize(
    ("cells", "message"),
    [("['8,7', '2,5', '3']", "can't read '2,5'"), ("['870', '1.310', '3']", "group thousands")],
)
def test_a_where_does_not_guess_at_a_number(project, cells, message):
    with pytest.raises(InputError, match=message):
        ledger(project, f"{cells}[i + 1] as price", "where: price > 100", "csv")
