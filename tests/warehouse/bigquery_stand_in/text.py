"""Cuts SQL into statements and clauses, which ZetaSQL's tree does not give back as text."""

import re

_NAME = r"(?:`(?:[^`\\]|\\.)*`|\w+)"
_TOKEN = re.compile(
    r"""(?P<comment>--[^\n]*|\#[^\n]*|/\*.*?\*/)|'{3}.*?'{3}|"{3}.*?"{3}"""
    rf"""|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|(?P<path>{_NAME}(?:\.{_NAME})*)|[()\[\],;=]""",
    re.DOTALL,
)
_STEP = re.compile(r"(?:\bwith\s|\),)\s*(\w+) as \(")
_BEFORE_A_TABLE = {"from", "join", "into", "table", "update", "view", "exists", "schema"}


def split(sql, separator, limit=-1):
    """At a word or a mark that is outside all brackets."""
    parts, start, depth = [], 0, 0
    for token in _TOKEN.finditer(sql):
        depth += (token[0] in "([") - (token[0] in ")]")
        if not depth and token[0].lower() == separator and len(parts) != limit:
            parts.append(sql[start : token.start()])
            start = token.end()
    return [*parts, sql[start:]]


def statements(script):
    bare = _TOKEN.sub(lambda token: " " if token["comment"] else token[0], script)
    return [part.strip() for part in split(bare, ";") if part.strip()]


def with_whole_names(sql, project, datasets):
    """The SQL with each table's path as one name, and those names. Only such tables can have rows."""
    names, previous = set(), ""

    def joined(token):
        nonlocal previous
        before, previous = previous, token[0].lower()
        parts = (token["path"] or "").replace("`", "").split(".")
        if before in _BEFORE_A_TABLE and parts[0] in datasets and (parts[1:] or before == "schema"):
            parts.insert(0, project)
        if parts[0] != project:
            names.update(parts[:1] if before in _BEFORE_A_TABLE else [])
            return token[0]
        names.add(".".join(parts))
        return f"`{'.'.join(parts)}`"

    return _TOKEN.sub(joined, sql), names


def without_unread_steps(sql):
    """Empties each CTE that nothing reads. The evaluator fails on one that reads another."""
    for step in reversed(list(_STEP.finditer(sql))):
        end = _closing(sql, step.end())
        if not re.search(rf"\b{step[1]}\b", sql[end : _closing(sql, end + 1)]):
            sql = f"{sql[: step.end()]}select 1 as unread{sql[end:]}"
    return sql


def _closing(sql, start):
    """Where the bracket that is open at `start` closes."""
    depth = 1
    for token in _TOKEN.finditer(sql, start):
        if not (depth := depth + (token[0] == "(") - (token[0] == ")")):
            return token.start()
    return len(sql)
