"""A study that the demo adds to its experiments."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Part:
    files: dict[str, pl.DataFrame]  # written as CSV
    settings: str  # its section of liftmart.yml
    truth: str  # a sentence on what was planted
