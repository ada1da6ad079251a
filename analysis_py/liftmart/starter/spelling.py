"""Writes names so that YAML and SQL read them as they are."""

import json
import re
from collections.abc import Mapping, Sequence

from sqlglot import Dialect

from liftmart.starter.columns import Column
from liftmart.warehouse import quoted

Value = str | Sequence["Value"] | Mapping[str, "Value"]
_KEYWORDS = Dialect.get_or_raise("duckdb").tokenizer_class.KEYWORDS


def flow(value: Value) -> str:
    """As YAML on one line."""
    if isinstance(value, str):
        is_plain = re.fullmatch(r"\w[\w./*$-]*", value)
        return value if is_plain else json.dumps(value, ensure_ascii=False)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{flow(k)}: {flow(v)}" for k, v in value.items()) + "}"
    return "[" + ", ".join(map(flow, value)) + "]"


def column_sql(column: Column) -> str:
    """As a `where` in the config names it."""
    return ".".join(
        part
        if re.fullmatch(r"[a-zA-Z_]\w*", part, re.ASCII) and part.upper() not in _KEYWORDS
        else quoted(part)
        for part in column.path
    )


def indented(lines: list[str]) -> list[str]:
    return ["  " + line for line in lines]
