"""The columns of a table, and the fields that dotted paths reach in its JSON and structs."""

import difflib
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from liftmart.errors import WarehouseError
from liftmart.ingest.needs import column_key, root_of
from liftmart.ingest.scans import Scan
from liftmart.warehouse import Warehouse

_TEXT = re.compile(r"(VARCHAR|CHARACTER|TEXT|STRING)[^\]]*")
_FRACTIONAL = re.compile(r"(DOUBLE|FLOAT|REAL|DECIMAL|NUMERIC)[^\]]*")
_KEYS_LISTED = 50
_ROWS_SEARCHED = 2000  # for the keys that a message lists


@dataclass
class RawTable:
    """Its SQL is for a query that calls the relation `raw`."""

    warehouse: Warehouse
    relation: str
    types: dict[str, str]
    is_untyped: bool = False  # as the cells of a text file are
    scan: Scan = field(default_factory=Scan)  # which the relation is bounded by
    _members: dict[str, str | None] = field(default_factory=dict)

    def column(self, name: str) -> str | None:
        """The table's own name for it. A text file's header may differ in spacing."""
        key = column_key if self.is_untyped else str.lower
        return (
            name
            if name in self.types
            else next((c for c in self.types if key(c) == key(name)), None)
        )

    def root(self, name: str) -> tuple[str, str] | None:
        """The column that a path starts in, and the rest of the path."""
        root = None if self.column(name) else root_of(name, lambda c: bool(self.column(c)))
        return (self.column(root) or root, name[len(root) + 1 :]) if root else None

    def exact_name(self, name: str) -> str:
        return self.column(name) or name

    def is_field(self, name: str) -> bool:
        """Whether it is text taken from JSON. A struct's member keeps its own type."""
        return bool(self.root(name)) and not self._member_type(name)

    def reported_type(self, name: str) -> str | None:
        """As the warehouse spells it. A field has none."""
        own = self.column(name)
        return self.types[own] if own else self._member_type(name)

    def type_of(self, name: str) -> str:
        return (self.reported_type(name) or "text").upper()

    def is_text(self, name: str) -> bool:
        return bool(_TEXT.fullmatch(self.type_of(name)))

    def value(self, name: str, is_strict: bool = True) -> str:
        quoted = self.warehouse.quoted
        if not (found := self.root(name)):
            return f"raw.{quoted(self.exact_name(name))}"
        root, path = found
        if self._member_type(name):
            return ".".join(["raw", *map(quoted, [root, *path.split(".")])])
        return self.warehouse.field_text(self.value(root), self.types[root], path, is_strict)

    def known(self, text: str) -> str:
        return f"nullif(nullif(trim({text}), ''), 'NA')"

    def first_known(self, names: Sequence[str]) -> str:
        """The first that is not empty. Where their types differ it is text, and 7.0 is 7."""
        if self.type_of_first(names):
            return f"coalesce({', '.join(map(self.value, names))})"
        texts = map(self.as_text, names)
        cases = (f"when trim({text}) not in ('', 'NA') then {text}" for text in texts)
        return f"case {' '.join(cases)} end"

    def as_text(self, name: str) -> str:
        value, text = self.value(name), self.warehouse.types["text"]
        if not _FRACTIONAL.fullmatch(self.type_of(name)):
            return f"cast({value} as {text})"
        return (
            f"case when abs({value}) < 1e18 and {value} = floor({value}) "
            f"then cast(cast({value} as bigint) as {text}) "
            f"else nullif(lower(cast({value} as {text})), 'nan') end"
        )

    def type_of_first(self, names: Sequence[str]) -> str | None:
        """Of `first_known`, unless that is text."""
        kinds = set(map(self.type_of, names))
        is_time = len(kinds) == 1 and kinds.pop().startswith(("TIMESTAMP", "DATE"))
        return self.reported_type(names[0]) if is_time else None

    def other_paths(self, name: str, where: str) -> str:
        """Words on the paths that the column of a missing one does have, in those rows."""
        root, _ = self.root(name) or (name, "")
        value = self.value(root)
        cells = self.warehouse.query(f"""
            select {value if self.is_text(root) else self.warehouse.json_of(value)} as cell
            from {self.relation} as raw where {where} and {value} is not null limit {_ROWS_SEARCHED}
        """)["cell"]
        paths: set[str] = set()
        for cell in cells:
            with suppress(ValueError, RecursionError):
                paths.update(_paths_in(json.loads(cell), root))
        if not (paths := paths - {root, name}):
            return f"{root} holds no JSON with keys there."
        keys = sorted(path.removeprefix(f"{root}.") for path in paths)
        near = difflib.get_close_matches(name[len(root) + 1 :], keys, n=1)
        listed = ", ".join(keys[:_KEYS_LISTED]) + (", and more" if keys[_KEYS_LISTED:] else "")
        return "".join(f"Did you mean '{root}.{key}'? " for key in near) + f"{root} has: {listed}."

    def _member_type(self, name: str) -> str | None:
        if name not in self._members:
            self._members[name] = None
            root, path = self.root(name) or ("", "")
            kind = self.types.get(root, "").upper()
            if kind.startswith("STRUCT") and not kind.endswith("]"):
                member = ".".join(map(self.warehouse.quoted, [root, *path.split(".")]))
                query = f"(select raw.{member} as member from {self.relation} as raw)"
                with suppress(WarehouseError):  # it may pass through a list, which JSON can
                    self._members[name] = self.warehouse.column_types(query)["member"]
                if (self._members[name] or "").upper() in ("JSON", "VARIANT"):
                    self._members[name] = None
        return self._members[name]


def _paths_in(value: object, path: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _paths_in(inner, f"{path}.{key}")
    elif isinstance(value, list) and all(isinstance(v, dict) and "key" in v for v in value):
        yield from (f"{path}.{entry['key']}" for entry in value)
    elif isinstance(value, list):
        yield from _paths_in(value[0], f"{path}.0")
    elif value is not None:
        yield path
