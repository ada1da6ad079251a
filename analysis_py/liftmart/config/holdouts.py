"""Which experiments each holdout covers."""

import graphlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property


@dataclass(frozen=True)
class Holdouts:
    stated: Mapping[str, list[str]]  # each experiment's holdout_for

    def check(self) -> None:
        """Once every name is known to exist."""
        try:
            graphlib.TopologicalSorter(self.stated).prepare()
        except graphlib.CycleError as error:
            name, *others, _ = reversed(error.args[1])
            through = f", through {', '.join(others)}" if others else ""
            raise ValueError(f"experiments.{name}.holdout_for: it covers itself{through}") from None

    @cached_property
    def covered(self) -> dict[str, list[str]]:
        """A holdout that covers another covers that one's experiments too."""
        found: dict[str, list[str]] = {}
        for name in graphlib.TopologicalSorter(self.stated).static_order():
            nested = (other for own in self.stated[name] for other in (own, *found[own]))
            found[name] = list(dict.fromkeys(nested))
        return found

    @cached_property
    def meant_to_overlap(self) -> dict[str, list[str]]:
        """For each experiment, those that it covers and those that cover it."""
        holdouts = {name: own for name, own in self.covered.items() if own}
        return {
            name: sorted([*own, *(holdout for holdout in holdouts if name in holdouts[holdout])])
            for name, own in self.covered.items()
        }
