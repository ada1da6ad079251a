"""Asks several small questions in one request, since a request may cost a second."""

from collections.abc import Hashable, Iterator, Mapping
from typing import Any, TypeVar

from liftmart.warehouse import Warehouse

_MAX_QUERIES, _MAX_CHARACTERS = 40, 200_000  # in one request

Key = TypeVar("Key", bound=Hashable)


def answers(warehouse: Warehouse, queries: Mapping[Key, str]) -> dict[Key, list[tuple[Any, ...]]]:
    """Each query's rows, in no order. The queries all have the same columns."""
    keys = list(queries)
    found: dict[Key, list[tuple[Any, ...]]] = {key: [] for key in keys}
    selects = [
        f"select {number} as liftmart_question, asked.* from ({query}) as asked"
        for number, query in enumerate(queries.values())
    ]
    for some in _in_batches(selects):
        for number, *cells in warehouse.query("\nunion all\n".join(some)).rows():
            found[keys[int(number)]].append(tuple(cells))
    return found


def counts(warehouse: Warehouse, queries: Mapping[Key, str]) -> dict[Key, dict[str, int]]:
    """Of queries that give a text and a count, with the commonest first."""
    return {
        key: dict(sorted(rows, key=lambda row: (-row[1], row[0])))
        for key, rows in answers(warehouse, queries).items()
    }


def met(warehouse: Warehouse, relations: Mapping[str, str]) -> set[str]:
    """Of conditions, each on its relation as `raw`, those that some row meets. A search ends at its first row."""
    queries = {
        where: f"select 1 as one from {relation} as raw where {where} limit 1"
        for where, relation in relations.items()
    }
    return {where for where, rows in answers(warehouse, queries).items() if rows}


def _in_batches(selects: list[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    for select in selects:
        if batch and (len(batch) == _MAX_QUERIES or len("".join(batch) + select) > _MAX_CHARACTERS):
            yield batch
            batch = []
        batch.append(select)
    if batch:
        yield batch
