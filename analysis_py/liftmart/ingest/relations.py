"""Narrows a raw relation in the warehouse, and gives the fields of its JSON their types."""

import re
from collections.abc import Callable
from dataclasses import replace

from liftmart.config import Source
from liftmart.ingest.kinds import patterns, plain_marks
from liftmart.ingest.narrowing import Narrowed, Narrowing
from liftmart.ingest.stray_words import value_shapes
from liftmart.ingest.uses import typed_columns
from liftmart.warehouse import Warehouse


def narrow_relation(narrowing: Narrowing, store: Callable[[str], str]) -> dict[str, Narrowed]:
    if not narrowing.is_worth_storing:
        return narrowing.in_place()
    config, warehouse, found = narrowing.config, narrowing.table.warehouse, {}
    scan = narrowing.table.scan
    for label, own in narrowing.stored(store).items():
        source, cells = config.sources[label], []
        typed = set(typed_columns(config, label, own.fields)).difference(source.time_columns)
        for column in own.columns:
            sql = None
            if column in typed:
                shapes = value_shapes(warehouse, own.relation, column)
                shapes = scan.with_earlier(f"{label} shapes {column}", shapes)
                sql = scan.decisions[f"{label} {column}"] = _typed(
                    warehouse, shapes, column, source
                )
            cells.append(f"{sql or warehouse.quoted(column)} as {warehouse.quoted(column)}")
        query = f"select {', '.join(cells)} from {own.relation} as own"
        found[label] = replace(
            own, relation=store(query) if len(narrowing.labels) > 1 else f"({query})"
        )
    return found


def _typed(warehouse: Warehouse, shapes: dict[str, int], column: str, source: Source) -> str | None:
    """SQL for the column as the first kind that all its values have, as in a text file."""
    spelt = patterns(plain_marks(source))
    cell = f"nullif(nullif(trim({warehouse.quoted(column)}), ''), 'NA')"
    types = dict(
        warehouse.types,
        integer="bigint",
        number=warehouse.types["double"],
        instant=warehouse.instant_type,
    )
    for kind, pattern in spelt.items() if shapes else ():
        if all(re.fullmatch(pattern, text) for text in shapes):
            # Cast beside times that have an offset, one with none would be on the session's clock.
            if kind == "instant" and any(re.fullmatch(spelt["timestamp"], text) for text in shapes):
                return None
            return f"cast(replace({cell}, '/', '-') as {types[kind]})"
    return None
