"""Narrows a raw relation in the warehouse, and gives the fields of its JSON their types."""

import re
from collections.abc import Callable
from dataclasses import replace

from liftmart.config import Log, Source
from liftmart.ingest import probes
from liftmart.ingest.carrying import Carrier
from liftmart.ingest.fields import RawTable
from liftmart.ingest.kinds import patterns, plain_marks
from liftmart.ingest.narrowing import Narrowed, Narrowing
from liftmart.ingest.scans import Scan
from liftmart.ingest.stray_words import shapes_query
from liftmart.ingest.uses import typed_columns
from liftmart.warehouse import Warehouse


def narrow_relation(
    narrowing: Narrowing, store: Callable[[str], str], carrier: Carrier | None
) -> dict[str, Narrowed]:
    config, table = narrowing.config, narrowing.table
    warehouse = table.warehouse
    if not (carrier or narrowing.is_worth_storing):
        found = narrowing.in_place()
        for label, own in found.items():
            _note_types(table, config.sources[label], own, {})
        return found
    found = narrowing.stored(store, carrier)
    queries = {
        (label, column): shapes_query(warehouse, own.relation, column)
        for label, own in found.items()
        for column in typed_columns(config, label, own.fields)
        if column not in config.sources[label].time_columns
    }
    counted = probes.counts(warehouse, queries)
    logs = [label for label in found if isinstance(config.sources[label], Log)]
    for label, own in found.items():
        source, kinds, cells = config.sources[label], {}, []
        scan = table.scan if label in logs else Scan()  # the rest have all their rows
        for column in own.columns:
            sql = name = warehouse.quoted(column)
            if (label, column) in counted:
                shapes = scan.with_earlier(f"{label} shapes {column}", counted[label, column])
                own.shapes[column] = shapes
                kind = scan.decisions[f"{label} {column}"] = _kind(warehouse, shapes, source)
                if kind:
                    cell = f"replace({table.known(name)}, '/', '-')"
                    sql, kinds[column] = f"cast({cell} as {kind})", kind
            cells.append(f"{sql} as {name}")
        query = f"select {', '.join(cells)} from {own.relation} as liftmart_own"
        # A log is passed over several times, and any other source once. On DuckDB a copy costs no request.
        rivals = found if warehouse.reads_files else logs if label in logs else []
        found[label] = replace(own, relation=store(query) if len(rivals) > 1 else f"({query})")
        _note_types(table, source, found[label], kinds)
    return found


def _note_types(table: RawTable, source: Source, own: Narrowed, kinds: dict[str, str]) -> None:
    """A server then need not be asked for them. `kinds` are those that fields were given."""
    warehouse = table.warehouse
    if warehouse.known_types:
        types = {}
        for name in own.columns:
            names = source.lists.get(name)
            kind = table.type_of_first(names) if names else table.reported_type(name)
            if name in kinds:
                kind = "timestamptz" if kinds[name] == warehouse.instant_type else kinds[name]
            types[warehouse.stored_name(name)] = kind or warehouse.types["text"]
        warehouse.known_types[own.relation] = types


def _kind(warehouse: Warehouse, shapes: dict[str, int], source: Source) -> str | None:
    """The type of the first kind that all a column's values have, as in a text file."""
    spelt = patterns(plain_marks(source))
    types = dict(
        warehouse.types,
        integer=warehouse.types["bigint"],
        number=warehouse.types["double"],
        instant=warehouse.instant_type,
    )
    for kind, pattern in spelt.items() if shapes else ():
        if all(re.fullmatch(pattern, text) for text in shapes):
            # Cast beside times that have an offset, one with none would be on the session's clock.
            if kind == "instant" and any(re.fullmatch(spelt["timestamp"], text) for text in shapes):
                return None
            return types[kind]
    return None
