"""Gives the columns of text files their types, once, so that dbt reads typed rows."""

import re
from collections.abc import Collection
from pathlib import Path

import duckdb

from liftmart.config import Source
from liftmart.warehouse import literal, quoted

_DATE = "[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}"
_CLOCK = "[ T][0-9]{1,2}:[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?"
_LOCAL, _ZONE = f"{_DATE}({_CLOCK})?", " ?(Z|UTC|[+-][0-9]{2}(:?[0-9]{2})?)"
_GROUPING = {" ": " \u00a0\u2009\u202f", "'": "'\u2019"}
_UNSEEN = " \t\r\n\u00a0\u2009\u202f\u3000\u200b\ufeff"
_SAMPLE = 2048


def decimal_mark(source: Source) -> str:
    return source.decimal or ("," if source.thousands == "." else ".")


def plain_marks(source: Source) -> Source:
    return source.model_copy(update={"decimal": None, "thousands": None})


def patterns(source: Source) -> dict[str, str]:
    """How each kind is spelt, the narrowest first. Digits with leading zeros are codes."""
    whole, mark = "0|[1-9][0-9]{0,17}", f"[{decimal_mark(source)}]"
    if source.thousands:
        gap = f"[{_GROUPING.get(source.thousands, source.thousands)}]"
        whole += f"|[1-9][0-9]{{0,2}}({gap}[0-9]{{2,3}})*{gap}[0-9]{{3}}"
    return {
        "integer": f"[+-]?({whole})",
        "number": f"[+-]?(({whole})({mark}[0-9]*)?|{mark}[0-9]+)([eE][+-]?[0-9]+)?",
        "boolean": "(?i:true|false)",
        "date": _DATE,
        "timestamp": _LOCAL,
        "instant": f"{_LOCAL}|{_DATE}{_CLOCK}{_ZONE}",
    }


def write_typed(
    rows: str,
    source: Source,
    zone: str,
    columns: Collection[str],
    fields: Collection[str],
    destination: Path,
) -> None:
    """`rows` is a relation of text. Each of `columns` takes the first kind that all its values have.

    Every value is looked at, since a sample would round late decimals, and join 007 to 7. `fields`
    came from JSON, whose numbers have a decimal point whatever the file around them has.
    """
    with duckdb.connect(config={"temp_directory": f"{destination}.spill"}) as connection:
        options = {
            c: _readings(plain_marks(source) if c in fields else source, zone, c) for c in columns
        }
        connection.execute(f"create table first_rows as from {rows} limit {_SAMPLE}")
        for relation in "first_rows", rows:
            options = _fitting(connection, relation, options)
        typed = []
        for column, found in options.items():
            # NA stays in a column of text, where it may be North America.
            text = f"nullif(trim({quoted(column)}), '')"
            has_values = connection.sql(
                f"from {rows} where {_cell(column)} is not null limit 1"
            ).fetchall()
            typed.append(f"{found[0] if found and has_values else text} as {quoted(column)}")
        replaced = f"replace ({', '.join(typed)})" if typed else ""
        connection.execute(f"copy (select * {replaced} from {rows}) to {literal(destination)}")


def lenient_reading(source: Source, zone: str, text: str, kind: str) -> str:
    """SQL for a text as a number, a boolean or a time, which is NULL where it is not one."""
    cell, readings = _trimmed(text), _natural_readings(source, zone, _trimmed(text))
    if kind == "boolean":
        return f"try_cast({cell} as boolean)"
    if kind == "number":
        padded = f"if(regexp_full_match({cell}, '[0-9]+'), try_cast({cell} as double), null)"
        return f"coalesce({readings['number']}, try_cast({cell} as boolean)::double, {padded})"
    if not source.time_format:
        return readings["instant"]
    stated = f"try_strptime({cell}, {literal(source.time_format)})"
    has_zone = "%z" in source.time_format.lower()
    return f"coalesce({stated if has_zone else f'timezone({literal(zone)}, {stated})'}, {readings['instant']})"


def _cell(column: str) -> str:
    return _trimmed(quoted(column))


def _trimmed(text: str) -> str:
    return f"nullif(nullif(trim({text}, {literal(_UNSEEN)}), ''), 'NA')"


def _natural_readings(source: Source, zone: str, cell: str) -> dict[str, str]:
    number = cell
    if source.thousands:
        number = (
            f"translate({cell}, {literal(_GROUPING.get(source.thousands, source.thousands))}, '')"
        )
    joined = f"replace(regexp_replace({cell}, ' ([ZU+-])', '\\1'), 'UTC', ' UTC')"
    local = f"timezone({literal(zone)}, try_cast({cell} as timestamp))"
    casts = {
        "integer": f"try_cast({number} as bigint)",
        "number": f"try_cast(replace({number}, {literal(decimal_mark(source))}, '.') as double)",
        **{kind: f"try_cast({cell} as {kind})" for kind in ("boolean", "date", "timestamp")},
        "instant": f"if(regexp_full_match({cell}, '{_LOCAL}'), {local}, try_cast({joined} as timestamptz))",
    }
    return {
        kind: f"case when regexp_full_match({cell}, {literal(pattern)}) then {casts[kind]} end"
        for kind, pattern in patterns(source).items()
    }


def _readings(source: Source, zone: str, column: str) -> list[str]:
    """SQL for the column as each kind, which is NULL where a value is not of that kind."""
    cell = _cell(column)
    natural = list(_natural_readings(source, zone, cell).values())
    if not source.time_format:
        return natural
    stated = f"try_strptime({cell}, {literal(source.time_format)})"
    stated += "" if re.search("%-?[HIcTX]", source.time_format) else "::date"
    is_key = column.lower() in (name.lower() for name in source.time_columns)
    return [stated] if is_key else [*natural[:3], stated, *natural[3:]]


def _fitting(
    connection: duckdb.DuckDBPyConnection, relation: str, options: dict[str, list[str]]
) -> dict[str, list[str]]:
    """Drops readings until the first of each column's fits every value, or none is left."""
    waiting = [column for column, readings in options.items() if readings]
    while waiting:
        tests = (f"count({options[c][0]}) = count({_cell(c)})" for c in waiting)
        [fits] = connection.sql(f"select {', '.join(tests)} from {relation}").fetchall()
        failed = [column for column, is_fit in zip(waiting, fits, strict=True) if not is_fit]
        options = options | {column: options[column][1:] for column in failed}
        waiting = [column for column in failed if options[column]]
    return options
