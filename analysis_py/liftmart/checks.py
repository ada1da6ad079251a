"""One finding about the data or the design, as experiment_checks stores it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

Status = Literal["pass", "warn", "fail"]


@dataclass(frozen=True)
class Check:
    check_name: str
    subject: str
    status: Status
    message: str
    value: float | None = None
    p_value: float | None = None
    experiment_id: str | None = None  # if it is about a source, and holds for one experiment only
    # The places in the config that its failure stops, if not its subject, each with the cause to give.
    stops: Mapping[str, str] | None = None
