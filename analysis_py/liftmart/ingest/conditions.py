"""Reads the `where` conditions in the config."""

import functools
from collections.abc import Collection, Iterator

import duckdb
from sqlglot import Dialect, TokenType, exp
from sqlglot.errors import SqlglotError

from liftmart.errors import InputError
from liftmart.warehouse import Warehouse

_DIALECT = Dialect.get_or_raise("duckdb")
_EQUALITIES = exp.EQ, exp.NEQ, exp.In, exp.NullSafeEQ, exp.NullSafeNEQ
_MEASURES = (
    *(exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.Connector, exp.Not),
    *(exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg),
)
# The beginnings of SQLGlot's names for the functions that it knows and that may change their answer.
_UNSTEADY = "Current", "Localtime", "Utc", "Rand", "Uuid", "NextValue"


def condition_columns(condition: str | None, place: str) -> list[str]:
    """The columns that a `where` names. It must be one SQL expression."""
    if not condition:
        return []
    try:
        tree = _parsed(condition)
    except SqlglotError as error:
        cause = str(error).splitlines()[0]
        raise InputError(
            f"{place}.where is not a SQL condition: {condition}\n{cause}", [place]
        ) from None
    # A subquery's columns are its own.
    return _names([node for node in tree.dfs() if not node.find_ancestor(exp.Query, exp.Lambda)])


def compared_texts(condition: str | None) -> Iterator[tuple[str, str]]:
    """Each column that is tested for being a text, as in genre = 'anime', with that text."""
    for node in _parsed(condition).find_all(*_EQUALITIES, bfs=False) if condition else ():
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


def requoted(condition: str, columns: Collection[str], warehouse: Warehouse) -> str:
    """With its texts and its columns quoted as this warehouse quotes them, and all else as written."""
    by_lowered = {column.lower(): column for column in columns}
    tokens, pieces, done = _DIALECT.tokenize(condition), [], 0
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        column = by_lowered.get(token.text.lower())
        is_call = following and following.token_type == TokenType.L_PAREN
        if token.token_type == TokenType.STRING:
            sql = warehouse.literal(token.text)
        elif token.token_type == TokenType.IDENTIFIER or (column and not is_call):
            sql = warehouse.quoted(column or token.text)
        else:
            continue
        pieces += [condition[done : token.start], sql]
        done = token.end + 1
    return "".join([*pieces, condition[done:]])


@functools.lru_cache(maxsize=2000)
def _parsed(condition: str) -> exp.Expr:
    tokens = _DIALECT.tokenize(condition)
    if not tokens or any(token.token_type == TokenType.SEMICOLON for token in tokens):
        raise SqlglotError("It must be one expression.")
    [tree] = _DIALECT.parser().parse_into(exp.Condition, tokens, condition)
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


def _names(nodes: list[exp.Expr]) -> list[str]:
    """Of those that are columns. A field of a struct counts as its column."""
    return [node.parts[0].name for node in nodes if isinstance(node, exp.Column)]
