"""The sets of a log's rows that must each be whole: all, each platform's, and each metric's."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from liftmart.config import Log
from liftmart.config.sources import Stretch
from liftmart.errors import InputError
from liftmart.ingest.conditions import as_label
from liftmart.warehouse import quoted

MAX_LEVELS = 50
# A stretch with `only` explains a gap in any part that has this share of its rows in common with it.
_EXPLAINING_SHARE = 0.2


@dataclass(frozen=True)
class Part:
    only: dict[str, str] | str  # as an outage would name its rows. Empty for the whole log
    volume: pl.DataFrame
    declared: list[Stretch]
    inputs: tuple[str, ...] | None = None  # those that count its rows, if it is not for all

    @property
    def is_selected(self) -> bool:
        return self.inputs is not None


def parts_of(name: str, log: Log, volume: pl.DataFrame, readers: pl.DataFrame) -> list[Part]:
    """The whole log comes first. `readers` are its rows of cfg_liftmart__readers, in order."""
    inputs = readers.filter("is_selector")["input_name"]
    selectors = dict(zip(map(repr, log.selectors), inputs, strict=True))
    readers = readers.filter(~pl.col("is_selector"))

    def declared(rows: pl.DataFrame, shared: str) -> list[Stretch]:
        """`shared` names the column of events in common with a selector."""
        return [
            stretch
            for stretch in (*log.outages, *log.quiet)
            if not stretch.only
            or not volume[f"n_{selectors[repr(stretch.only)]}"].sum()
            or rows[shared + selectors[repr(stretch.only)]].sum()
            >= _EXPLAINING_SHARE * float(rows["n_events"].sum())
        ]

    parts = [Part(only, rows, declared(rows, "n_")) for only, rows in _by_level(name, log, volume)]
    for own, rows in _by_input(volume, readers):
        first = own.row(0, named=True)
        condition = first["row_filter"] or f"{quoted(first['value_column'])} is not null"
        stretches_of_part = declared(rows, f"n_{first['input_name']}_in_")
        parts.append(
            Part(
                as_label(condition) or condition, rows, stretches_of_part, tuple(own["input_name"])
            )
        )
    # An event that has lost its id is as lost to an experiment.
    joined = readers.filter(pl.col("place").str.contains(r"^(metrics|experiments)\."))
    if joined.height and 0 < volume["n_without_profile"].sum() < volume["n_events"].sum():
        rows = volume.with_columns(pl.col("n_events") - pl.col("n_without_profile"))
        rows = rows.filter(pl.col("n_events") > 0)
        only = " or ".join(f"{quoted(name)} is not null" for name in log.choices("profile_id"))
        parts.insert(1, Part(only, rows, declared(rows, "n_"), tuple(joined["input_name"])))
    return parts


def _by_level(
    name: str, log: Log, volume: pl.DataFrame
) -> Iterator[tuple[dict[str, str], pl.DataFrame]]:
    yield {}, volume
    for position, column in enumerate(log.completeness_by, start=1):
        group = f"group_{position}"
        if volume[group].n_unique() > MAX_LEVELS:
            raise InputError(
                f"logs.{name}.completeness_by: {column} has {volume[group].n_unique():,} values, "
                f"and the limit is {MAX_LEVELS}. Use a column like platform.",
                [f"logs.{name}"],
            )
        for (level,), part in volume.sort(group).group_by(group, maintain_order=True):
            yield {column: str(level)}, part


def _by_input(
    volume: pl.DataFrame, readers: pl.DataFrame
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """The readers that count the same events, with the volume of those, unless that is all or none."""
    alike: dict[bytes, list[str]] = {}
    for name in readers["input_name"].unique(maintain_order=True):
        if 0 < volume[f"n_{name}"].sum() < volume["n_events"].sum():
            alike.setdefault(volume[f"n_{name}"].to_numpy().tobytes(), []).append(name)
    for names in alike.values():
        rows = volume.with_columns(n_events=f"n_{names[0]}").filter(pl.col("n_events") > 0)
        yield readers.filter(pl.col("input_name").is_in(names)), rows
