"""Reads the `where` conditions in the config."""

import functools
import json
import re
from collections.abc import Iterator
from typing import Any

import duckdb

from liftmart.errors import InputError

_CLOCK = re.compile("current_(date|time|timestamp)|localtime(stamp)?", re.IGNORECASE)
_EQUALITIES = (
    *("COMPARE_EQUAL", "COMPARE_NOTEQUAL", "COMPARE_IN", "COMPARE_NOT_IN"),
    *("COMPARE_DISTINCT_FROM", "COMPARE_NOT_DISTINCT_FROM"),
)


def condition_columns(condition: str | None, place: str) -> list[str]:
    """The columns that a `where` names. It must be one SQL expression."""
    if not condition:
        return []
    try:
        duckdb.SQLExpression(condition + "\n")
    except duckdb.Error as error:
        cause = str(error).splitlines()[0]
        raise InputError(f"{place}.where is not a SQL condition: {condition}\n{cause}") from None
    if _parsed(condition)["error"]:
        raise InputError(f"{place}.where is not a SQL condition: {condition}")
    return [name for name in _column_references(_parsed(condition)) if not _CLOCK.fullmatch(name)]


def compared_texts(condition: str | None) -> Iterator[tuple[str, str]]:
    """Each column that is tested for being a text, as in genre = 'anime', with that text."""
    for node in _nodes(_parsed(condition)) if condition else ():
        if node.get("type") in _EQUALITIES:
            operands = _operands(node)
            for column in _columns_among(operands):
                yield from ((column, text) for text in _texts_among(operands))


def measured_columns(condition: str | None) -> Iterator[str]:
    """The columns that it uses as numbers, times or truths, where text would not do."""
    if not condition:
        return
    tree = _parsed(condition)
    yield from _columns_among(tree["statements"][0]["node"]["select_list"])
    for node in _nodes(tree):
        operands = _operands(node)
        if node.get("type") in _EQUALITIES:
            is_measured = len(_texts_among(operands)) < len(operands) - len(
                _columns_among(operands)
            )
        else:
            is_measured = (
                node.get("class") in ("COMPARISON", "BETWEEN", "CONJUNCTION")
                or node.get("type") == "OPERATOR_NOT"
                or node.get("function_name") in ("+", "-", "*", "/", "%")
            )
        yield from _columns_among(operands) if is_measured else ()


def is_self_contained(condition: str | None) -> bool:
    """Whether it gives the same answer on the same row, whenever it is asked."""
    if not condition:
        return True
    return not any(
        node.get("class") == "SUBQUERY"
        or (
            node.get("class") == "FUNCTION"
            and node["function_name"].lower() not in _steady_functions()
        )
        or (node.get("class") == "COLUMN_REF" and _CLOCK.fullmatch(node["column_names"][0]))
        for node in _nodes(_parsed(condition))
    )


@functools.lru_cache(maxsize=2000)
def _parsed(condition: str) -> Any:
    with duckdb.connect() as connection:
        query = f"select ({condition}\n)"
        [(tree,)] = connection.execute("select json_serialize_sql(?)", [query]).fetchall()
    return json.loads(tree)


@functools.cache
def _steady_functions() -> frozenset[str]:
    query = """
        select function_name from duckdb_functions() group by function_name
        having bool_and(coalesce(stability = 'CONSISTENT', false))
    """
    with duckdb.connect() as connection:
        return frozenset(
            ["+", "-", "if", "nullif", *(name for (name,) in connection.sql(query).fetchall())]
        )


def _nodes(node: Any) -> Iterator[dict[str, Any]]:
    if isinstance(node, dict):
        yield node
    for child in (
        node.values() if isinstance(node, dict) else node if isinstance(node, list) else []
    ):
        yield from _nodes(child)


def _operands(node: dict[str, Any]) -> list[dict[str, Any]]:
    named = [node[key] for key in ("left", "right", "input") if isinstance(node.get(key), dict)]
    arguments = [argument["expression"] for argument in node.get("arguments", [])]
    return [*named, *arguments, *node.get("children", [])]


def _columns_among(nodes: list[dict[str, Any]]) -> list[str]:
    return [node["column_names"][0] for node in nodes if node.get("class") == "COLUMN_REF"]


def _texts_among(nodes: list[dict[str, Any]]) -> list[str]:
    literals = (node.get("literal", {}) for node in nodes)
    return [literal["text"] for literal in literals if literal.get("kind") == "STRING"]


def _column_references(node: Any) -> Iterator[str]:
    if isinstance(node, list):
        for child in node:
            yield from _column_references(child)
    elif isinstance(node, dict) and node.get("class") == "COLUMN_REF":
        yield node["column_names"][0]
    elif isinstance(node, dict) and node.get("class") != "LAMBDA":
        # A subquery's columns are its own.
        yield from _column_references([child for key, child in node.items() if key != "subquery"])
