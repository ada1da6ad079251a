"""Failures that a user can act on. Each kind has its own exit code.

A line of a message that begins with a place in the config, such as `logs.views`, blames that
place, and a run then goes on without what depends on it. Any other failure stops everything.
"""

import difflib
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any


class LiftmartError(Exception):
    """Whatever depends on the failure keeps its last published rows."""

    exit_code = 1
    run: Any = None  # the Run, if the rest was published
    # The places that it stops, each with the one that is to blame, where the message won't tell.
    stops: Mapping[str, str] = MappingProxyType({})


class InputError(LiftmartError):
    """The config is wrong, or a source cannot be read."""

    exit_code = 2


class GuardError(LiftmartError):
    """The data can be read, but would give wrong numbers."""

    checks: Sequence[Any] = ()  # those that failed


class WarehouseError(LiftmartError):
    """The warehouse, dbt or a check itself failed."""


def combined(errors: Sequence[LiftmartError]) -> LiftmartError | None:
    """One error that tells of them all, of the kind with the highest exit code."""
    if len(errors) < 2:
        return errors[0] if errors else None
    return type(max(errors, key=lambda error: error.exit_code))("\n".join(map(str, errors)))


def suggest(word: str, choices: Iterable[str]) -> str:
    """The nearest choice as a question or, if none is near, the list of them."""
    by_lowered = {choice.lower(): choice for choice in choices}
    if near := difflib.get_close_matches(word.lower(), by_lowered, n=1):
        return f"Did you mean {by_lowered[near[0]]!r}?"
    listed = ", ".join(list(by_lowered.values())[:30])
    return f"Found: {listed}." if listed else "There are none."
