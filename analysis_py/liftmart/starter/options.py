"""What the user has settled, so that it needs no guess."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    encoding: str
    sheet: str | None
    variant: str | None
    ids: Sequence[str]  # each file takes the first that it has
    times: Sequence[str]
    event: str | None
    experiment: str | None
    exposure: str | None
    control: str | None
    primary: str | None
    allocation: Mapping[str, float]
