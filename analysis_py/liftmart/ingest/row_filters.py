"""A source's own `where`, as SQL on a table whose rows have not been typed."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from liftmart.checks import Check
from liftmart.config import Config, Source
from liftmart.ingest import probes
from liftmart.ingest.conditions import compared_texts, condition_columns, implied_kinds, rewritten
from liftmart.ingest.fields import RawTable
from liftmart.ingest.kinds import lenient_reading, plain_marks
from liftmart.ingest.labels import Respelling, labels_query, respellings, similar_values


@dataclass(frozen=True)
class RowFilter:
    sql: str
    # The text of a value that left the condition undecided, since it is no number, truth or time.
    unread: str | None
    checks: list[Check]


def row_filters(
    config: Config, sources: Mapping[str, Source], table: RawTable
) -> dict[str, RowFilter]:
    """By label. A column's spellings are counted once, however many conditions name it."""
    named: dict[str, set[str]] = defaultdict(set)
    for source in (source for source in sources.values() if not source.exact_labels):
        ids = {name.lower() for key in ("profile_id", "alias_id") for name in source.choices(key)}
        for column, text in compared_texts(source.where):
            if table.is_text(column) and column.lower() not in ids:
                named[table.exact_name(column)].add(text)
    # A source that is read in another pass over the table keeps the spellings that it names.
    origins = {source.origin for source in sources.values() if not source.path}
    for source in (
        s for s in config.sources.values() if s.origin in origins and s.keys and not s.exact_labels
    ):
        for column, text in compared_texts(source.where):
            if table.exact_name(column) in named:
                named[table.exact_name(column)].add(text)
    queries, changes = {}, {}
    for column in named:
        cell = f"{table.value(column, is_strict=False)} as {table.warehouse.quoted('cell')}"
        cells = f"(select {cell} from {table.relation} as raw)"
        queries[column] = labels_query(table.warehouse, cells, "cell")
    for column, counts in probes.counts(table.warehouse, queries).items():
        texts = named[column]
        found = respellings(table.scan.with_earlier(f"labels {column}", counts), texts)
        changes[column] = [change for change in found if change.meant in texts]
    table.scan.decisions["spellings in where"] = changes
    return {
        label: _row_filter(config, label, table, {} if source.exact_labels else changes)
        for label, source in sources.items()
    }


def _row_filter(
    config: Config, label: str, table: RawTable, changes: Mapping[str, list[Respelling]]
) -> RowFilter:
    source, warehouse = config.sources[label], table.warehouse
    if not source.where:
        return RowFilter("true", None, [])
    kinds, values, unread, respelt = implied_kinds(source.where, source.time_columns), {}, [], {}
    for column in condition_columns(source.where, label):
        value = text = table.value(column, is_strict=False)
        if not table.is_text(column):
            value = _on_local_clock(config, source, table, column)
        elif reading := _reading(config, source, table, column, kinds.get(column.lower())):
            value = reading
            unread.append(f"case when {value} is null then {table.known(text)} end")
        elif own := changes.get(table.exact_name(column)):
            cases = (
                f"when {warehouse.among(text, change.written)} then {warehouse.literal(change.meant)}"
                for change in own
            )
            value, respelt[column] = f"case {' '.join(cases)} else {text} end", own
        values[column] = f"({value})"
    texts = {text for _, text in compared_texts(source.where)}
    bearing = {c: [change for change in own if change.meant in texts] for c, own in respelt.items()}
    return RowFilter(
        f"({rewritten(source.where, values, warehouse)}\n)",
        f"coalesce({', '.join(dict.fromkeys(unread))}, null)" if unread else None,
        list(similar_values(label, bearing)),
    )


def _reading(
    config: Config, source: Source, table: RawTable, column: str, kind: str | None
) -> str | None:
    """Text as the kind that the condition takes it for, and NULL where it is not of that kind."""
    text, warehouse = table.value(column, is_strict=False), table.warehouse
    if table.is_untyped and kind:
        own = plain_marks(source) if table.is_field(column) else source
        value = lenient_reading(own, config.zone_of(source).key, text, kind)
        return warehouse.local_clock(value, None, config.timezone) if kind == "time" else value
    if not table.is_field(column):
        return None
    if kind == "boolean":
        return f"(case when lower({text}) in ('true', '1') then true when lower({text}) in ('false', '0') then false end)"
    return warehouse.number_or_null(text) if kind == "number" else None


def _on_local_clock(config: Config, source: Source, table: RawTable, column: str) -> str:
    value, kind = table.value(column), table.type_of(column)
    if re.fullmatch(r"TIMESTAMP.* WITH TIME ZONE|TIMESTAMPTZ\w*", kind):
        return table.warehouse.local_clock(value, None, config.timezone)
    if kind.startswith("TIMESTAMP") and source.timezone:
        return table.warehouse.local_clock(value, source.timezone, config.timezone)
    return value
