"""Failures that a user can act on. Each kind has its own exit code."""

import difflib
from collections.abc import Iterable


class LiftmartError(Exception):
    """The run stopped, and the last published marts stand."""

    exit_code = 1


class InputError(LiftmartError):
    """The config is wrong, or a source cannot be read."""

    exit_code = 2


class GuardError(LiftmartError):
    """The data can be read, but would give wrong numbers."""


class WarehouseError(LiftmartError):
    """The warehouse, dbt or a check itself failed."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """The nearest choice as a question or, if none is near, the list of them."""
    by_lowered = {choice.lower(): choice for choice in choices}
    if near := difflib.get_close_matches(word.lower(), by_lowered, n=1):
        return f"Did you mean {by_lowered[near[0]]!r}?"
    listed = ", ".join(list(by_lowered.values())[:30])
    return f"Found: {listed}." if listed else "There are none."
