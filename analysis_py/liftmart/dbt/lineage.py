"""Which of the user's nodes come before liftmart's, and which after. Nodes are known by their unique ids."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from liftmart.errors import InputError, suggest


class Lineage:
    def __init__(self, manifest: Any) -> None:
        self._manifest = manifest
        nodes = manifest.nodes | manifest.functions
        self.nodes = {key: node for key, node in nodes.items() if node.package_name != "liftmart"}
        self._parents = {key: set(node.depends_on_nodes) for key, node in self.nodes.items()}
        children = defaultdict(set)
        for key, parents in self._parents.items():
            for parent in parents:
                children[parent].add(key)
        # liftmart's models and sources that the user's nodes read, and all that follows from them.
        self.read = {key: children[key] for key in children if key.split(".")[1] == "liftmart"}
        self.readers = _reached(self.read, children) - self.read.keys()

    def source(self, ref: str) -> Any:
        """The node that dbt's own ref() finds."""
        lookup, manifest = self._manifest.ref_lookup, self._manifest
        node = lookup.find(ref, manifest.metadata.project_name, None, manifest)
        node = node or lookup.find(ref, None, None, manifest)
        if not (node and node.relation_name):
            names = {n.name for n in self.nodes.values() if n.is_refable and n.relation_name}
            hint = "It is ephemeral." if node else suggest(ref, names)
            raise InputError(f"The dbt project has no table or view {ref!r}. {hint}")
        if node.unique_id in self.readers or node.unique_id not in self.nodes:
            raise InputError(
                f"{ref} reads liftmart's marts, so it is built last and can't be a source."
            )
        return node

    def with_ancestors(self, keys: Iterable[str]) -> set[str]:
        """The search ends at liftmart's own nodes."""
        return _reached(keys, self._parents) & self.nodes.keys()

    def needed_for(self, key: str) -> set[str]:
        """A node, its ancestors, and the data tests that read nothing else but sources."""
        line = _reached([key], self._parents)
        tests = {
            test
            for test, parents in self._parents.items()
            if self.nodes[test].resource_type == "test"
            and parents & line
            and all(parent.startswith("source.") for parent in parents - line)
        }
        return (line & self.nodes.keys()) | (tests - self.readers)


def _reached(start: Iterable[str], links: Mapping[str, set[str]]) -> set[str]:
    seen, waiting = set(), list(start)
    while waiting:
        if (key := waiting.pop()) not in seen:
            seen.add(key)
            waiting += links.get(key, ())
    return seen
