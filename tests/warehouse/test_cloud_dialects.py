"""BigQuery's and Snowflake's macros, without the services.

dbt runs on DuckDB but dispatches as if it were on the other warehouse. SQLGlot parses each model,
test and probing query in that dialect. What the probes return is taken from a real DuckDB build.
"""

import re
from collections import defaultdict

import pytest
import sqlglot
import yaml
from dbt.adapters.duckdb.connections import DuckDBConnectionManager
from dbt.adapters.sql import SQLAdapter
from dbt.cli.main import dbtRunner
from dbt.context.providers import BaseDatabaseWrapper
from sqlglot import exp

from liftmart.config.project import STUDY_KINDS
from liftmart.dbt.project import OWN_PROJECT
from tests.marts.test_dbt_project import copy_project
from tests.warehouse import awkward, raw_events

# Functions in the warehouses' references that SQLGlot has no class for.
DOCUMENTED = {"bigquery": {"error"}, "snowflake": {"as_array", "hash"}}


def check(sql, dialect):
    # dbt itself names its relations, in DuckDB's quotes.
    sql = re.sub(r'"liftmart"\."(\w+)"\."(\w+)"', r"\1.\2", sql)
    for statement in sqlglot.parse(sql, dialect):
        assert not isinstance(statement, exp.Command)
        unknown = {call.name.lower() for call in statement.find_all(exp.Anonymous)}
        assert unknown <= DOCUMENTED[dialect]
        if dialect == "bigquery":
            assert all(
                s.args.get("from_") for s in statement.find_all(exp.Select) if s.args.get("where")
            )


def with_every_design(project):
    awkward.write(project)
    var = yaml.safe_load(awkward.CONFIG) | {"as_of": awkward.AS_OF}
    var["metrics"]["Plays"]["where"] = "genre = 'drama'"  # plain dbt does not respell its quotes
    sources = [
        var["ledger"],
        var["profiles"],
        *var["logs"].values(),
        var["observational"]["plans"]["data"],
    ]
    setup = []
    for number, source in enumerate(sources):
        path = source.pop("path")
        as_text = ", types = {profile_id: text}, sample_size = -1, nullstr = 'NA'"
        rows = f"read_csv('{path}'{as_text})" if path.endswith("csv") else f"'{path}'"
        setup.append(f"create table source_{number} as from {rows}")
        source["relation"] = f"source_{number}"
    project.execute("; ".join(setup))
    return var


def with_raw_log(var, project):
    """The sources of one raw table, beside the others."""
    project.execute(
        f"create table raw_events as select * replace (to_json(device) as device) from ({raw_events.EVENTS})"
    )
    raw = yaml.safe_load(raw_events.CONFIG)
    var["profiles"] = raw["profiles"] | {"where": "event = 'identify' and properties.age > 0"}
    var["logs"]["pages"], var["identities"] = raw["logs"]["pages"], raw["identities"]
    var["metrics"]["tips"] = raw["metrics"]["tips"]
    var["metrics"]["net"]["formula"] = "2 * ever - seconds + 1"  # plain dbt takes no brackets
    for experiment in var["experiments"].values():
        experiment |= {
            "where": "properties.\"[Plan] Name\" <> 'staff'",
            "covariates": ["properties.age"],
            "segments": [],
        }
        experiment["secondary"].append("tips")
    return var


@pytest.mark.slow
def test_every_model_parses_as_bigquery_and_as_snowflake(project, monkeypatch):
    copy_project(project.folder)
    monkeypatch.chdir(project.folder)
    var = with_raw_log(with_every_design(project), project)

    def invoke(*arguments, manifest=None):
        options = ["--vars", yaml.safe_dump({"liftmart": var}), "--log-level", "none"]
        outcome = dbtRunner(manifest).invoke([*arguments, *options])
        DuckDBConnectionManager.close_all_connections()
        assert outcome.success, str(outcome.exception or "") or [
            r.message for r in outcome.result if r.status == "error"
        ]
        return outcome.result

    answers, execute, dialect = defaultdict(list), SQLAdapter.execute, None

    def answer(adapter, sql, *arguments, **options):
        node = adapter.connections.get_thread_connection().name
        if (
            not (node.startswith("model.") and sql.strip().startswith("select"))
            or "duckdb_" in sql
            or "information_schema" in sql
        ):
            return execute(adapter, sql, *arguments, **options)
        if dialect:
            check(sql, dialect)
            return answers[node, dialect].pop(0)
        found = execute(adapter, sql, *arguments, **options)
        for name in DOCUMENTED:
            answers[node, name].append(found)
        return found

    monkeypatch.setattr(SQLAdapter, "execute", answer)
    manifest = invoke("parse")
    invoke("run", manifest=manifest)
    for dialect in DOCUMENTED:
        prefixes = [dialect, "default"]
        real = BaseDatabaseWrapper.dispatch

        def dispatch(self, macro_name, macro_namespace=None, prefixes=prefixes, real=real, **more):
            own = prefixes if macro_namespace == "liftmart" else ["duckdb", "default"]
            self._get_adapter_macro_prefixes = lambda: own
            return real(self, macro_name, macro_namespace, **more)

        with monkeypatch.context() as patch:
            patch.setattr(BaseDatabaseWrapper, "dispatch", dispatch)
            compiled = [r.node.compiled_code for r in invoke("compile", manifest=manifest)]
        assert len(compiled) >= 35 + len(STUDY_KINDS)
        assert {"bigquery": "farm_fingerprint", "snowflake": "array_construct"}[dialect] in "".join(
            compiled
        )
        assert {"bigquery": "`properties%2Eage`", "snowflake": "as_array("}[dialect] in "".join(
            compiled
        )
        for sql in compiled:
            check(sql, dialect)


def test_the_ga4_source_parses_as_bigquery():
    sql = (OWN_PROJECT / "examples/ga4/ga4_events.sql").read_text().split("}}", 1)[1]
    check(sql, "bigquery")
    offered = set(sqlglot.parse_one(sql, "bigquery").named_selects)
    assert {"profile_id", "occurred_at", "event_name", "revenue"} <= offered


@pytest.mark.parametrize(
    "sql", ["select 1 where false", "select epoch_ns(a) from t", "select from from"]
)
def test_the_check_refuses_what_bigquery_would(sql):
    with pytest.raises((AssertionError, sqlglot.ParseError)):
        check(sql, "bigquery")
