"""Reads the `where` conditions in the config."""

import functools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping

import duckdb
from sqlglot import Dialect, TokenType, exp
from sqlglot.errors import SqlglotError

from liftmart.errors import InputError
from liftmart.warehouse import Warehouse, quoted

_DIALECT = Dialect.get_or_raise("duckdb")
_EQUALITIES = exp.EQ, exp.NEQ, exp.In, exp.NullSafeEQ, exp.NullSafeNEQ
_MEASURES = (
    *(exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.Connector, exp.Not),
    *(exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg),
)
# The beginnings of SQLGlot's names for the functions that it knows and that may change their answer.
_UNSTEADY = "Current", "Localtime", "Utc", "Rand", "Uuid", "NextValue"
_ORDERS = exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between
_ARITHMETIC = (
    exp.Add,
    exp.Sub,
    exp.Mul,
    exp.Div,
    exp.Mod,
    exp.Neg,
    exp.Abs,
    exp.Round,
    exp.Floor,
    exp.Ceil,
)
_OF_TIMES = exp.Year, exp.Month, exp.Day, exp.Hour, exp.Extract, exp.DateTrunc, exp.TimestampTrunc
_TIMES = exp.Interval, exp.CurrentDate, exp.CurrentTimestamp
_QUOTED = '"(?:[^"]|"")*"'
_PART = rf"{_QUOTED}|[\w$]+"
# A dotted path, among the texts, comments and words in which a dot is none. A method's name is no key.
_PATH = re.compile(
    rf"'[^']*'|--.*|/\*(?s:.*?)\*/|(?P<path>(?!\d)(?:{_PART})(?:[.](?:{_PART})(?![\w$]*\s*[(]))+)|{_PART}"
)


def condition_columns(condition: str | None, place: str) -> list[str]:
    """The columns and dotted paths that a `where` names. It must be one SQL expression."""
    if not condition:
        return []
    try:
        tree = _parsed(condition)
    except SqlglotError as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"{place}.where is not a SQL condition: {condition}\n{cause}", [place]
        ) from None
    return _names(_own_columns(tree))


def compared_texts(condition: str | None) -> Iterator[tuple[str, str]]:
    """Each column that is tested for being a text, as in genre = 'anime', with that text."""
    for node in _parsed(condition).find_all(*_EQUALITIES, bfs=False) if condition else ():
        if node.find_ancestor(exp.Query, exp.Lambda):
            continue
        operands = _operands(node)
        for column in _names(operands):
            yield from ((column, text.name) for text in operands if text.is_string)


def measured_columns(condition: str | None) -> Iterator[str]:
    """The columns that it uses as numbers, times or truths, where text would not do."""
    if not condition:
        return
    tree = _parsed(condition)
    yield from _names([tree.unnest()])
    for node in tree.find_all(*_EQUALITIES, *_MEASURES):
        operands = _operands(node)
        is_with_text = all(o.is_string or isinstance(o, exp.Column) for o in operands)
        if not (isinstance(node, _EQUALITIES) and is_with_text):
            yield from _names(operands)


def implied_kinds(condition: str, times: Collection[str]) -> dict[str, str]:
    """What it takes each column for, by its name in lower case: a number, a boolean or a time.

    `times` are the columns that are known to hold times. One that it takes for text is left out.
    """
    known = {name.lower() for name in times}
    kinds = (
        (column.name.lower(), _implied_kind(column, known))
        for column in _own_columns(_parsed(condition))
    )
    return {name: kind for name, kind in kinds if kind}


def _implied_kind(node: exp.Expr, times: Collection[str]) -> str | None:
    parent = node.parent
    if isinstance(parent, exp.Paren):
        return _implied_kind(parent, times)
    if not parent or isinstance(parent, exp.Connector | exp.Not):
        return "boolean"
    if isinstance(parent, _OF_TIMES):
        return "time"
    if not isinstance(parent, (*_EQUALITIES, *_ORDERS, *_ARITHMETIC, exp.Is, exp.Coalesce)):
        return None
    operands = _operands(parent)
    if any(isinstance(operand, exp.Boolean) for operand in operands):
        return "boolean"
    if any(operand.is_number for operand in operands):
        return "number"
    for operand in operands if not isinstance(parent, exp.Is | exp.Coalesce) else ():
        is_date = operand.is_string and re.match(r"\d{4}-\d\d?-\d", operand.name)
        is_cast = isinstance(operand, exp.Cast) and operand.to.is_type(*exp.DataType.TEMPORAL_TYPES)
        is_ordered = isinstance(parent, _ORDERS) and (is_date or operand.name.lower() in times)
        if is_cast or is_ordered or operand.find(*_TIMES):
            return "time"
    is_measured = isinstance(parent, (*_ORDERS, *_ARITHMETIC))
    return "number" if is_measured and not any(o.is_string for o in operands) else None


def as_label(condition: str) -> dict[str, str] | None:
    """The column and the text, where that is all that the condition says."""
    tree = _parsed(condition)
    if isinstance(tree, exp.EQ) and isinstance(tree.left, exp.Column) and tree.right.is_string:
        return None if tree.left.table else {tree.left.name: tree.right.name}
    return None


def is_self_contained(condition: str | None) -> bool:
    """Whether it gives the same answer on the same row, whenever it is asked."""
    return not condition or not any(
        isinstance(node, exp.Query)
        or type(node).__name__.startswith(_UNSTEADY)
        or (isinstance(node, exp.Anonymous) and node.name.lower() not in _steady_functions())
        for node in _parsed(condition).walk()
    )


def requoted(
    condition: str, columns: Collection[str], warehouse: Warehouse, mixed: Collection[str] = ()
) -> str:
    """With its texts and its columns quoted as this warehouse quotes them, and all else as written.

    The `mixed` columns hold numbers and words. Where it takes one for a number, a word is NULL.
    """
    values, kinds = (
        {column: warehouse.own_name(column) for column in columns},
        implied_kinds(condition, ()),
    )
    values |= {
        c: warehouse.number_or_null(values[c]) for c in mixed if kinds.get(c.lower()) == "number"
    }
    return rewritten(condition, values, warehouse)


def rewritten(condition: str, values: Mapping[str, str], warehouse: Warehouse) -> str:
    """The same, with the SQL of `values` in place of each column or path."""
    by_lowered = {name.lower(): sql for name, sql in values.items()}
    text, paths = _with_paths_quoted(condition)
    columns = {c.this.meta.get("start"): c.name.lower() for c in _own_columns(_parsed(condition))}
    pieces, done = [], 0
    for token in _DIALECT.tokenize(text):
        if columns.get(token.start) in by_lowered:
            sql = by_lowered[columns[token.start]]
        elif token.token_type == TokenType.STRING:
            sql = warehouse.literal(token.text)
        elif token.token_type == TokenType.IDENTIFIER:
            parts = paths.get(token.text) or [quoted(token.text)]
            sql = ".".join(warehouse.quoted(_unquoted(p)) if p[0] == '"' else p for p in parts)
        else:
            continue
        pieces += [text[done : token.start], sql]
        done = token.end + 1
    return "".join([*pieces, text[done:]])


def _with_paths_quoted(condition: str) -> tuple[str, dict[str, list[str]]]:
    """With each dotted path as one name, since keys such as $set and 0 are not SQL. Gives their parts too."""
    paths = {}

    def joined(match: re.Match[str]) -> str:
        if not match["path"]:
            return match[0]
        parts = re.findall(_PART, match["path"])
        paths[name := ".".join(map(_unquoted, parts))] = parts
        return quoted(name)

    return _PATH.sub(joined, condition), paths


def _unquoted(part: str) -> str:
    return part[1:-1].replace('""', '"') if part[0] == '"' else part


@functools.lru_cache(maxsize=2000)
def _parsed(condition: str) -> exp.Expr:
    text, _ = _with_paths_quoted(condition)
    tokens = _DIALECT.tokenize(text)
    if not tokens or any(token.token_type == TokenType.SEMICOLON for token in tokens):
        raise SqlglotError("It must be one expression.")
    [tree] = _DIALECT.parser().parse_into(exp.Condition, tokens, text)
    assert tree
    return tree


@functools.cache
def _steady_functions() -> frozenset[str]:
    query = """
        select function_name from duckdb_functions() group by function_name
        having bool_and(coalesce(stability = 'CONSISTENT', false))
    """
    with duckdb.connect() as connection:
        return frozenset(name for (name,) in connection.sql(query).fetchall())


def _operands(node: exp.Expr) -> list[exp.Expr]:
    return [operand.unnest() for operand in node.iter_expressions()]


def _own_columns(tree: exp.Expr) -> list[exp.Column]:
    """A subquery's columns are its own."""
    columns = (node for node in tree.dfs() if isinstance(node, exp.Column))
    return [column for column in columns if not column.find_ancestor(exp.Query, exp.Lambda)]


def _names(nodes: Iterable[exp.Expr]) -> list[str]:
    return [node.name for node in nodes if isinstance(node, exp.Column)]
