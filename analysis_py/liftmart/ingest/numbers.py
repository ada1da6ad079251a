"""Refuses a CSV column in which 1.310 could as well be 1310."""

from collections.abc import Collection

import duckdb

from liftmart.config import Source
from liftmart.errors import InputError
from liftmart.ingest.needs import Needs
from liftmart.warehouse import quoted


def check_marks(
    label: str, source: Source, rows: str, columns: Collection[str], needs: Needs
) -> None:
    """`rows` is a relation of text. The mark is in doubt if three digits follow it every time."""
    if source.thousands or source.decimal == "." or not columns:
        return
    mark = source.decimal or "."
    grouped, bare = f"[+-]?[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}", "[+-]?[0-9]{1,3}"
    with duckdb.connect() as connection:
        for column in columns:
            cells = f"(select trim({quoted(column)}) as cell, liftmart_file from {rows})"
            is_grouped, is_bare = (f"regexp_full_match(cell, '{p}')" for p in (grouped, bare))
            settles = (
                f"from {cells} where cell not in ('', 'NA') and not ({is_grouped} or {is_bare})"
            )
            if connection.sql(f"{settles} limit 1").fetchall():
                continue
            [(file, marked, whole)] = connection.sql(f"""
                select arg_max(liftmart_file, cell) filter ({is_grouped}),
                    max(cell) filter ({is_grouped}), max(cell) filter ({is_bare})
                from {cells}
            """).fetchall()
            if marked and whole:
                as_decimals = 'decimal: "."' if mark == "." else 'thousands: "." too'
                as_thousands = "" if mark == "." else " in place of decimal"
                raise InputError(
                    f"{label} ({file}), column {column}: {marked!r} stands beside {whole!r}, so its "
                    f'mark may group thousands. If it does, set thousands: "{mark}" on the '
                    f"source{as_thousands}. If decimals follow it, set {as_decimals}.",
                    needs.places.get(column.lower(), ()),
                )
