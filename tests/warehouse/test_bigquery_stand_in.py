"""The stand-in refuses what the service would, so a run that passes on it has kept to these limits."""

import pytest
from google.api_core.exceptions import GoogleAPICallError

from tests.warehouse.bigquery_stand_in import client, limits, rows, serving

pytestmark = pytest.mark.servers


@pytest.fixture
def service():
    with serving() as service:
        client().create_dataset("d")
        rows("create table d.t as select a, a / 2 as b from unnest([1, 2, 3]) as a")
        yield service


def many(statement, times):
    return ";".join(statement.format(number) for number in range(times))


REFUSED = {
    "query is too large": f"select 1 -- {' ' * 1024 * 1024}",
    "view's query is too large": f"create view d.v as select '{' ' * 256 * 1024}' as a",
    "too many table update": many("alter table d.t set options (description = '{}')", 5),
    "not supported in a transaction": "begin transaction; drop table d.t; commit",
    "BEGIN alone": "begin; delete from d.t where true; commit",
    "Duplicate column names": "select a, b as A from d.t",
    'Invalid field name "a.b"': "select 1 as `a.b`",
    'Invalid field name "_file_name"': "create table d.u (_file_name string)",
    "description for field a": f"create table d.u (a int64 options (description = '{'x' * 1025}'))",
    "null element": "create table d.u as select [a, null] as both from d.t",
    "Partitioning by expressions": "select sum(a) over (partition by b) from d.t",
    "OUTER JOIN": "select x.a from d.t as x left join d.t as y on x.a = y.a or x.b = y.b",
    "join predicate": "select x.a from d.t as x join d.t as y on x.a in (select a from d.t)",
    "de-correlated": "select (select y.a from d.t as y where y.a = x.a limit 1) from d.t as x",
    "Correlated": "select a from d.t as x where exists (select 1 from d.t as y where y.a < x.a)",
    "must be qualified": "select a from t",
    "Not found: Table": "select a from d.T",
    "Type not found": "select cast(a as double) from d.t",
    "nested views": "create view d.v0 as select 1 as a;"
    + ";".join(f"create view d.v{n + 1} as select a from d.v{n}" for n in range(15))
    + "; select a from d.v15",
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_breach_is_refused(service, words):
    with pytest.raises(GoogleAPICallError, match=words):
        rows(REFUSED[words])


def test_a_transaction_changes_only_so_many_tables(service, monkeypatch):
    monkeypatch.setattr(limits, "TABLES_IN_A_TRANSACTION", 1)
    rows("create table d.u (a int64)")
    with pytest.raises(GoogleAPICallError, match="Too many tables"):
        rows("begin transaction; delete from d.t where true; delete from d.u where true; commit")


def test_a_transaction_changes_all_or_nothing(service):
    changes = """
        begin transaction;
        delete from d.t where a = 1;
        update d.t set b = 7 where a = 2;
        insert into d.t (b) select 9;
    """
    with pytest.raises(GoogleAPICallError, match="division by zero"):
        rows(f"{changes} select 1 / 0; commit")
    assert rows("select * from d.t order by a") == [(1, 0.5), (2, 1), (3, 1.5)]
    rows(f"{changes} commit")
    assert rows("select * from d.t order by a") == [(None, 9), (2, 7), (3, 1.5)]
