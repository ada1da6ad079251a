"""Failures that a user can act on. Each kind has its own exit code."""

import difflib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any


class LiftmartError(Exception):
    """A run goes on without what depends on the places in `stops`. With none, everything stops."""

    exit_code = 1
    run: Any = None  # the Run, if the rest was published

    def __init__(self, message: str, stops: Iterable[str] = ()) -> None:
        """`stops` are places in the config, such as `logs.views`. A mapping gives each one's cause."""
        super().__init__(message)
        self.stops = (
            dict(stops) if isinstance(stops, Mapping) else {place: place for place in stops}
        )


class InputError(LiftmartError):
    """The config is wrong, or a source cannot be read."""

    exit_code = 2


class GuardError(LiftmartError):
    """The data can be read, but would give wrong numbers."""

    checks: Sequence[Any] = ()  # those that failed


class WarehouseError(LiftmartError):
    """The warehouse, dbt or a check itself failed."""


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """Gives this place to any failure inside that has none."""
    try:
        yield
    except LiftmartError as error:
        error.stops = error.stops or {place: place}
        raise


def combined(errors: Sequence[LiftmartError]) -> LiftmartError | None:
    """One error that tells of them all, of the kind with the highest exit code."""
    if len(errors) < 2:
        return errors[0] if errors else None
    stops = {place: cause for error in errors for place, cause in error.stops.items()}
    return type(max(errors, key=lambda error: error.exit_code))("\n".join(map(str, errors)), stops)


def suggest(word: str, choices: Iterable[str]) -> str:
    """The nearest choice as a question or, if none is near, the list of them."""
    by_lowered = {choice.lower(): choice for choice in choices}
    if near := difflib.get_close_matches(word.lower(), by_lowered, n=1):
        return f"Did you mean {by_lowered[near[0]]!r}?"
    listed = ", ".join(list(by_lowered.values())[:30])
    return f"Found: {listed}." if listed else "There are none."
