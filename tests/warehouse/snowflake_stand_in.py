"""Snowflake, as fakesnow plays it on DuckDB, held to a few more of the service's rules."""

import io
import re
from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest
from pytest_socket import disable_socket, enable_socket
from sqlglot import exp

LONGEST_STATEMENT = 2**20
_PIECE = re.compile(r"""'(?:[^'\\]|\\.)*'|\$\$.*?\$\$|--[^\n]*|/\*.*?\*/|"((?:[^"]|"")*)\"""", re.S)
_COLUMN_COMMENT = re.compile(r"""\s*comment on column (.*)\."(.*?)" is '(.*)'""", re.S)
_PERSISTED_DOCS = re.compile(r'\s*alter\s+table \S+ alter\s+"\w+" COMMENT')
_RESERVED = {
    *("account", "connection", "current", "database", "following", "increment", "issue", "minus"),
    *("organization", "qualify", "regexp", "rlike", "row", "rows", "sample", "schema", "set"),
    *("start", "trigger", "values", "view", "whenever"),
}
# A quotient of exact numbers keeps six decimals, and one by zero is an error.
_FUNCTIONS = """
    create temp macro divided(a, b) as case
        when b = 0 and a is not null then error('Division by zero')
        when 'DOUBLE' in (typeof(a), typeof(b)) then a / b
        else round(a / b, 6)
    end;
    create temp macro entries(j) as case when json_type(j) = 'ARRAY' then cast(j as json[]) end
"""


@dataclass
class Traffic:
    requests: list[str] = field(default_factory=list)
    statements: list[str] = field(default_factory=list)
    comments: dict[str, str] = field(default_factory=dict)  # by column, as last given
    tags: set[str] = field(default_factory=set)
    failing: str | None = None  # a pattern for the statements that are to fail

    def reset(self):
        self.requests, self.statements = [], []


def _case_sensitive(sql):
    """DuckDB ignores letter case, so a quoted name that is not in upper case is marked."""

    def marked(piece):
        name = piece[1]
        return f'"{name}§{sum(map(ord, name))}"' if name and name != name.upper() else piece[0]

    return _PIECE.sub(marked, sql)


def _as_the_service_reads(statement):
    for node in reversed(list(statement.walk())):
        if isinstance(node, exp.Identifier):
            assert node.quoted or node.name.lower() not in _RESERVED, f"{node} is a reserved word"
        elif isinstance(node, exp.Is):
            assert not isinstance(node.expression, exp.Boolean), "There is no `is true`"
        elif isinstance(node, exp.Literal) and re.fullmatch(r"\d+e\d", node.sql()):
            node.replace(exp.cast(exp.Literal.number(int(float(node.this))), "bigint"))  # no float
        elif isinstance(node, exp.ToArray):
            node.replace(exp.Anonymous(this="entries", expressions=[node.this]))
        elif isinstance(node, exp.Div):
            node.replace(exp.Anonymous(this="divided", expressions=[node.this, node.expression]))
    return statement


@contextmanager
def standing_in():
    disable_socket(allow_unix_socket=True)
    import fakesnow
    import snowflake.connector
    from fakesnow import cursor as fake
    from fakesnow.variables import Variables
    from snowflake.connector.errors import ProgrammingError
    from snowflake.connector.util_text import split_statements

    traffic, execute, metadata = (
        Traffic(),
        fake.FakeSnowflakeCursor.execute,
        fake.describe_as_result_metadata,
    )

    def request(cursor, sql, params=None, num_statements=1, **options):
        statements = [s for s, _ in split_statements(io.StringIO(sql), remove_comments=True) if s]
        assert len(statements) == num_statements, sql
        traffic.requests.append(sql)
        for statement in statements:
            assert len(statement.encode()) <= LONGEST_STATEMENT
            traffic.statements.append(statement)
            if traffic.failing and re.search(traffic.failing, statement):
                raise ProgrammingError("The warehouse was suspended.")
            if comment := _COLUMN_COMMENT.match(statement):
                traffic.comments[comment[2]] = comment[3]
                statement = "select 1"
            elif _PERSISTED_DOCS.match(statement):
                traffic.comments |= dict(
                    re.findall(r'"(\w+)" COMMENT \$\$(.*?)\$\$', statement, re.S)
                )
                statement = "select 1"
            try:
                execute(cursor, _case_sensitive(statement), params, **options)
            except fake.duckdb.Error as error:
                raise ProgrammingError(str(error)) from error
        return cursor

    def unmarked(rows):
        return metadata([(name.partition("§")[0], *rest) for name, *rest in rows])

    def escaped(*parts, keep=fake.info_schema.insert_table_comment_sql):
        return keep(*parts[:-1], (parts[-1] or "").replace("'", "''"))

    with fakesnow.patch(create_schema_on_connect=False), pytest.MonkeyPatch.context() as patch:
        connect = snowflake.connector.connect
        # Threads that both made the database, or both loaded the parser, would clash.
        connect(database="shop").cursor().execute("show terse schemas")

        def tagged(**options):
            traffic.tags.add(options.get("session_parameters", {}).get("QUERY_TAG"))
            connection = connect(**options)
            connection._duck_conn.execute(_FUNCTIONS)
            return connection

        patch.setattr(snowflake.connector, "connect", tagged)
        patch.setattr(fake.FakeSnowflakeCursor, "execute", request)
        patch.setattr(
            fake, "parse_one", lambda sql, parse=fake.parse_one: _as_the_service_reads(parse(sql))
        )
        # It would make a float of every sum.
        patch.setattr(fake.transforms, "numeric_agg_implicit_cast", lambda node: node)
        patch.setattr(fake, "describe_as_result_metadata", unmarked)
        # It would take $name for a variable even inside quotes.
        patch.setattr(Variables, "inline_variables", lambda _, sql: sql)
        patch.setattr(fake.info_schema, "insert_table_comment_sql", escaped)
        for name in "ACCOUNT", "USER", "PASSWORD", "WAREHOUSE":
            patch.setenv(f"SNOWFLAKE_{name}", f"made_up_{name.lower()}")
        patch.setenv("SNOWFLAKE_DATABASE", "shop")
        try:
            yield traffic
        finally:
            enable_socket()


@pytest.fixture
def snowflake():
    with standing_in() as traffic:
        yield traffic
