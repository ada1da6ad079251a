"""Datasets in memory, and what each kind of statement does to them."""

import fnmatch
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import compress

from tests.warehouse.bigquery_stand_in import engine, limits, text, values
from tests.warehouse.bigquery_stand_in.engine import Refusal, kind_of, unwrapped
from tests.warehouse.bigquery_stand_in.limits import require

PROJECT = "made-up-project"
# The clock is simulated. It runs faster than the service would, so that rates are judged harshly.
SECONDS_A_STATEMENT = 0.25
_OR_REPLACE, _IF_NOT_EXISTS, _TEMPORARY = 1, 2, 3
_IN_A_TRANSACTION = {"Query", "Insert", "Update", "Delete", "Commit"}


@dataclass(frozen=True)
class Table:
    """A table, a view or a result."""

    columns: dict
    rows: list = field(default_factory=list)
    description: str = ""
    descriptions: dict = field(default_factory=dict)
    view: str | None = None
    # These two are lost when the table is replaced.
    grants: tuple = ()
    tagged: tuple = ()  # the columns that have policy tags


@dataclass
class Outcome:
    statement_type: str = "SCRIPT"
    result: Table | None = None
    target: str | None = None
    n_changed: int | None = None
    n_bytes: int = 0


class Database:
    def __init__(self):
        self.datasets = {}  # the location of each
        self.tables = {}
        self.statements = []
        self.clock = 0.0
        self.before_statement = lambda sql: None  # where a test makes something go wrong
        self._updates = defaultdict(list)
        self._views = {}

    def run(self, script, location, is_dry=False):
        require(len(script) <= limits.QUERY_LENGTH, "The query is too large.")
        self._location, self._is_dry, self._n_bytes = location, is_dry, 0
        self._before_transaction = None
        outcomes = []
        try:
            for sql in text.statements(script):
                outcomes.append(self._run_statement(sql))
        finally:
            if self._before_transaction is not None:
                self.tables = self._before_transaction
            self.tables = {name: table for name, table in self.tables.items() if "." in name}
        require(outcomes, "Syntax error: Unexpected end of script")
        last = outcomes[0] if len(outcomes) == 1 else Outcome(result=outcomes[-1].result)
        return replace(last, n_bytes=self._n_bytes)

    def put(self, name, table, is_dml=False):
        """Replaces a table, or with None drops it. DML counts towards the rate, but is never refused."""
        if "." in name:
            self.location_of(name)
            recent = [at for at in self._updates[name] if at > self.clock - 10]
            require(
                is_dml or len(recent) < limits.UPDATES_IN_TEN_SECONDS,
                f"Exceeded rate limits: too many table update operations for this table: {name}",
                "rateLimitExceeded",
            )
            self._updates[name] = [*recent, self.clock]
        if table:
            limits.check_columns(list(table.columns.items()))
            limits.check_descriptions(table)
            limits.store_arrays(table.columns, table.rows)
        self.tables = {n: t for n, t in (self.tables | {name: table}).items() if t}

    def table(self, name):
        require(name in self.tables, f"Not found: Table {name.replace('.', ':', 1)}", "notFound")
        return self.tables[name]

    def location_of(self, name):
        dataset = name.split(".")[1]
        require(dataset in self.datasets, f"Not found: Dataset {PROJECT}:{dataset}", "notFound")
        return self.datasets[dataset]

    def _run_statement(self, sql):
        self.before_statement(sql)
        self.statements.append(sql)
        self.clock += SECONDS_A_STATEMENT
        sql, tables = self._resolve(sql)
        try:
            node = engine.analyse(sql, tables)
        except Refusal as refusal:
            if missing := re.match(r"Table not found: `?([^\s`;]+)", str(refusal)):
                require("." in missing[1], f'Table "{missing[1]}" must be qualified with a dataset')
                self.location_of(missing[1])
                self.table(missing[1])
            raise
        limits.check_plan(node)
        kind = kind_of(node).removesuffix("Stmt")
        if self._before_transaction is not None and kind not in {*_IN_A_TRANSACTION, "Rollback"}:
            is_temporary = kind != "Begin" and "." not in _name(node)
            require(is_temporary, f"{kind} is not supported in a transaction")
        if self._is_dry and kind != "Query":
            return Outcome(kind)
        return getattr(self, "_" + re.sub(r"\B([A-Z])", r"_\1", kind).lower())(node, sql)

    def _resolve(self, sql):
        sql, names = text.with_whole_names(sql, PROJECT, self.datasets)
        for name in (n for n in names if "." in n and n.split(".")[1] in self.datasets):
            self._location = self._location or self.location_of(name)
            require(
                self.location_of(name).lower() == self._location.lower(),
                f"Not found: Dataset {name} was not found in location {self._location}",
                "notFound",
            )
        return sql, {name: table for name in sorted(names) if (table := self._find(name))}

    def _find(self, name):
        if ".INFORMATION_SCHEMA." in name:
            return self._information(name)
        if name.endswith("*") and (shards := fnmatch.filter(self.tables, name)):
            kind = values.type_named("STRING")
            rows = [
                engine.row_of([*row.cell, values.to_value(shard[len(name) - 1 :], kind)])
                for shard in shards
                for row in self.tables[shard].rows
            ]
            return Table(self.tables[shards[0]].columns | {"_table_suffix": kind}, rows)
        table = self.tables.get(name)
        if table and table.view:
            return replace(table, columns=self._of_view(name, self._columns))
        return table

    def _information(self, name):
        self.location_of(name)
        prefix, view = name.split("INFORMATION_SCHEMA.")
        own = {n.removeprefix(prefix): t for n, t in self.tables.items() if n.startswith(prefix)}
        columns = [
            (n, column, place, values.sql_of(kind), table.descriptions.get(column))
            for n, table in own.items()
            for place, (column, kind) in enumerate(table.columns.items(), 1)
        ]
        names, rows = {
            "TABLES": (
                "table_name table_type",
                [(n, "VIEW" if t.view else "BASE TABLE") for n, t in own.items()],
            ),
            "TABLE_OPTIONS": (
                "table_name option_name option_value",
                [
                    (n, "description", _quoted(t.description))
                    for n, t in own.items()
                    if t.description
                ],
            ),
            "COLUMNS": (
                "table_name column_name ordinal_position data_type",
                [column[:4] for column in columns],
            ),
            "COLUMN_FIELD_PATHS": (
                "table_name column_name field_path data_type description",
                [(n, column, column, kind, about) for n, column, _, kind, about in columns],
            ),
        }[view]
        kinds = {
            n: values.type_named("INT64" if "ordinal" in n else "STRING") for n in names.split()
        }
        return Table(kinds, [engine.row_of(map(values.to_value, r, kinds.values())) for r in rows])

    def _rows(self, query):
        if self._is_dry or re.search(r"\slimit 0\s*$", query):
            return []
        query, tables = self._resolve(query)
        tables = {name: self._read(name, table) for name, table in tables.items()}
        try:
            return engine.evaluate(query, tables)
        except Refusal as refusal:
            if "with_entry_list not accessed" not in str(refusal):
                raise
        return engine.evaluate(text.without_unread_steps(query), tables)

    def _read(self, name, table):
        if not table.view:
            self._n_bytes += 8 * len(table.columns) * len(table.rows)
            return table
        return replace(table, rows=self._of_view(name, self._rows))

    def _of_view(self, name, work):
        """What `work` makes of its query. It is done again only when something beneath has changed."""
        beneath, known = self._beneath(self.tables[name]), self._views.get((name, work))
        if not known or list(map(id, known[0])) != list(map(id, beneath)):
            self._views[name, work] = beneath, work(self.tables[name].view)
        return self._views[name, work][1]

    def _columns(self, query):
        return _outputs(engine.analyse(*self._resolve(query)))

    def _beneath(self, table, depth=1):
        """The view, and all that its rows depend on."""
        if not table.view:
            return [table]
        require(depth <= limits.VIEW_DEPTH, "Too many levels of nested views")
        names = sorted(
            self.tables.keys() & text.with_whole_names(table.view, PROJECT, self.datasets)[1]
        )
        return [table, *(t for name in names for t in self._beneath(self.tables[name], depth + 1))]

    def _rows_as(self, columns, query):
        """A union coerces each column as a write to it does."""
        typed = ", ".join(f"cast(null as {values.sql_of(kind)})" for kind in columns.values())
        return self._rows(f"(select {typed} from unnest([1]) where false) union all {query}")

    def _query(self, node, sql):
        columns = _outputs(node)
        result = Table(columns, self._rows(sql))
        limits.store_arrays(columns, result.rows)
        return Outcome("SELECT", result)

    def _create_schema(self, node, sql):
        dataset = _name(node).split(".")[-1]
        is_allowed = engine.field(node, "create_mode") == _IF_NOT_EXISTS
        require(is_allowed or dataset not in self.datasets, "Already Exists", "duplicate")
        location = _options(node).get("location") or self._location or "US"
        self.datasets.setdefault(dataset, location)
        return Outcome("CREATE_SCHEMA")

    def _create(self, node, statement_type, build):
        name, mode = _name(node), engine.field(node, "create_mode")
        is_temporary = engine.field(node, "create_scope") == _TEMPORARY
        require(is_temporary != ("." in name), f'Table "{name}" must be qualified with a dataset')
        old = self.tables.get(name)
        if not (old and mode == _IF_NOT_EXISTS):
            require(not old or mode == _OR_REPLACE, f"Already Exists: Table {name}", "duplicate")
            table = build()
            require(not old or bool(old.view) == bool(table.view), f"{name} is of another type")
            description = _options(node).get("description", table.description)
            self.put(name, replace(table, description=description))
        return Outcome(statement_type, target=name)

    def _create_table(self, node, sql):
        source = engine.field(node, "like_table").name
        if node.HasField("copy_from"):
            copied = replace(self.table(unwrapped(node.copy_from).table.name), grants=())
            return self._create(node, "CREATE_TABLE", lambda: copied)
        table = replace(self.table(source), rows=[], grants=()) if source else _defined(node)
        return self._create(node, "CREATE_TABLE", lambda: table)

    def _create_table_as_select(self, node, sql):
        table, query = _defined(node), text.split(sql, "as", 1)[1]
        is_coerced = [c.column.type for c in node.output_column_list] != [*table.columns.values()]

        def build():
            rows = self._rows_as(table.columns, f"({query})") if is_coerced else self._rows(query)
            return replace(table, rows=rows)

        return self._create(node, "CREATE_TABLE_AS_SELECT", build)

    def _create_view(self, node, sql):
        query = text.split(sql, "as", 1)[1]
        require(len(query) <= limits.VIEW_LENGTH, "The view's query is too large.")
        return self._create(node, "CREATE_VIEW", lambda: Table(_outputs(node), view=query))

    def _drop(self, node, sql):
        name = _name(node)
        if name in self.tables or not node.is_if_exists:
            is_view = node.object_type.upper() == "VIEW"
            require(bool(self.table(name).view) == is_view, f"{name} is not a {node.object_type}")
            self.put(name, None)
        elif "." in name:
            self.location_of(name)
        return Outcome("DROP_TABLE")

    def _alter_table(self, node, sql):
        name = _name(node)
        table = self.table(name)
        actions = [unwrapped(action) for action in engine.field(node, "alter_action_list")]
        kinds = {kind_of(action) for action in actions}
        require(len(kinds) == 1, "ALTER TABLE can't mix kinds of action")
        if kinds == {"RenameToAction"}:
            new = f"{name.rsplit('.', 1)[0]}.{actions[0].new_path[-1]}"
            require(new not in self.tables, f"Already Exists: Table {new}", "duplicate")
            self.put(name, None)
            name = new
        else:
            for action in actions:
                table = _altered(table, action)
        self.put(name, table)
        return Outcome("ALTER_TABLE")

    def _alter_table_set_options(self, node, sql):
        table = self.table(_name(node))
        description = _options(node).get("description", table.description)
        self.put(_name(node), replace(table, description=description))
        return Outcome("ALTER_TABLE")

    def _change(self, node, rows, n_changed):
        name = node.table_scan.table.name
        require(not self.tables[name].view, f"DML statements are not supported over views: {name}")
        self.put(name, replace(self.tables[name], rows=rows), is_dml=True)
        if (before := self._before_transaction) is not None:
            changed = [n for n, table in before.items() if self.tables.get(n) is not table]
            require(len(changed) <= limits.TABLES_IN_A_TRANSACTION, "Too many tables")
        return Outcome(kind_of(node).removesuffix("Stmt").upper(), n_changed=n_changed)

    def _insert(self, node, sql):
        table = self.tables[node.table_scan.table.name]
        given = {column.name: column.type for column in node.insert_column_list}
        if node.row_list:
            listed = text.split(text.split(sql, "values", 1)[1], ",")
            query = " union all ".join(f"select {row.strip()[1:-1]}" for row in listed)
        else:
            start = re.match(r"(?is)[^`]*`[^`]*`\s*(\((?!\s*(select|with)\b)[^)]*\))?", sql)
            query = f"({sql[start.end() :]})"
        rows = [dict(zip(given, row.cell, strict=True)) for row in self._rows_as(given, query)]
        new = [engine.row_of(row.get(name, {}) for name in table.columns) for row in rows]
        return self._change(node, table.rows + new, len(new))

    def _delete(self, node, sql):
        head, condition = text.split(sql, "where", 1)
        kept = self._rows(
            f"select * from {head[head.index('`') :]} where ({condition}) is not true"
        )
        return self._change(
            node, kept, len(self.table(node.table_scan.table.name).rows) - len(kept)
        )

    def _update(self, node, sql):
        head, rest = text.split(sql, "set", 1)
        assignments, condition = text.split(rest, "where", 1)
        pairs = (text.split(assignment, "=", 1) for assignment in text.split(assignments, ","))
        replaced = ", ".join(f"if({condition}, {new}, {name}) as {name}" for name, new in pairs)
        rows = self._rows(
            f"select * replace ({replaced}), ({condition}) is true from {head[head.index('`') :]}"
        )
        n_changed = sum(row.cell[-1].bool_value for row in rows)
        return self._change(node, [engine.row_of(row.cell[:-1]) for row in rows], n_changed)

    def _grant(self, node, sql):
        table = self.table(_name(node))
        role, members = node.parent.privilege_list[0].action_type, node.parent.grantee_list
        granted = {*table.grants, *((role, member) for member in members)}
        self.tables = self.tables | {_name(node): replace(table, grants=tuple(sorted(granted)))}
        return Outcome("GRANT_ON_TABLE")

    def _begin(self, node, sql):
        require(sql.lower().split() == ["begin", "transaction"], "BEGIN alone starts a block")
        self._before_transaction = self.tables
        return Outcome()

    def _commit(self, node, sql):
        require(self._before_transaction is not None, "There is no transaction to end")
        self._before_transaction = None
        return Outcome()

    def _rollback(self, node, sql):
        before = self._before_transaction
        outcome = self._commit(node, sql)
        self.tables = before
        return outcome


def _name(node):
    return ".".join(engine.field(node, "name_path"))


def _options(node):
    listed = engine.field(node, "option_list")
    literals = {option.name.lower(): unwrapped(option.value) for option in listed}
    return {n: v.value.value.string_value for n, v in literals.items() if kind_of(v) == "Literal"}


def _quoted(description):
    return '"' + description.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'


def _outputs(node):
    listed = engine.field(node, "output_column_list")
    named = [
        (f"f{place}_" if re.fullmatch(r"\$col\d+", c.name) else c.name, c.column.type)
        for place, c in enumerate(listed)
    ]
    limits.check_columns(named)
    return dict(named)


def _defined(node):
    listed = engine.field(node, "column_definition_list")
    limits.check_columns([(column.name, column.type) for column in listed])
    descriptions = {c.name: _options(c.annotations).get("description", "") for c in listed}
    return Table({column.name: column.type for column in listed}, descriptions=descriptions)


def _altered(table, action):
    names = {name.lower(): name for name in table.columns}
    match kind_of(action):
        case "SetOptionsAction":
            return replace(
                table, description=_options(action).get("description", table.description)
            )
        case "AlterColumnOptionsAction":
            described = {names[action.parent.column.lower()]: _options(action)["description"]}
            return replace(table, descriptions=table.descriptions | described)
        case "AddColumnAction":
            new = action.column_definition
            if new.name.lower() in names:
                return table
            described = {new.name: _options(new.annotations).get("description", "")}
            return replace(
                table,
                columns=table.columns | {new.name: new.type},
                descriptions=table.descriptions | described,
                rows=[engine.row_of([*row.cell, {}]) for row in table.rows],
            )
        case "DropColumnAction":
            stays = [name != action.name.lower() for name in names]
            return replace(
                table,
                columns=dict(compress(table.columns.items(), stays)),
                rows=[engine.row_of(compress(row.cell, stays)) for row in table.rows],
            )
    raise NotImplementedError(kind_of(action))
