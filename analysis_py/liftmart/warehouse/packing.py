"""Several tables as one, so that they cross the network together. Columns of one type share slots."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from liftmart.warehouse.tables import Column

PART = "liftmart_part"  # the column that says which table a row belongs to
_NESTED = re.compile(r"array|\[\]|variant", re.IGNORECASE)  # alike in name, but not in content


@dataclass(frozen=True)
class Packing:
    slots: dict[str, str]  # the type of each
    parts: list[dict[str, str]]  # for each table, the slot of each of its columns


def pack(tables: Sequence[Sequence[Column]]) -> Packing:
    slots: dict[tuple[str, int, int], str] = {}
    parts = []
    for number, columns in enumerate(tables):
        used, own = Counter[str](), {}
        for column in columns:
            used[column.type] += 1
            key = column.type, used[column.type], number if _NESTED.search(column.type) else -1
            own[column.name] = slots.setdefault(key, f"slot_{len(slots)}")
        parts.append(own)
    return Packing({slot: key[0] for key, slot in slots.items()}, parts)
