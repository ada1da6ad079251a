"""Reads an experiment's rows of the statistics models into records."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from liftmart.errors import InputError
from liftmart.stats.moments import Array
from liftmart.stats.quantiles import SUMS
from liftmart.studies.experiment.layout import Layout
from liftmart.studies.experiment.levels import CONSTANT, SIZE, level_moments
from liftmart.studies.experiment.records import Label, QuantileRecord, Record, Term

_CELL = ["record", "metric", "slice_by", "slice", "stratum", "phase", "variant"]
_COLUMNS = (
    *("place", "arm", "n", "n_profiles", "df", "centre", "lowest", "highest", "is_binary"),
    *("mean_square", "mean_cube", "n_zero", "n_at_floor", "n_at_ceiling"),
)


def read_moments(
    layout: Layout, moments: pl.DataFrame, levels: pl.DataFrame
) -> dict[tuple[str, ...], Record]:
    """By kind, metric and segment. Arrays are made once for all, since an experiment may have hundreds."""
    rows = layout.placed(moments).sort(_CELL).with_row_index("row")
    columns = {name: rows[name].to_numpy() for name in _COLUMNS}
    columns["powers"] = rows.select("mean_square", "mean_cube").to_numpy()
    columns["n_usual"] = rows.select("n_zero", "n_at_floor", "n_at_ceiling").to_numpy()
    means, lower = _Lists(rows["means"]), _Lists(rows["covariances"])
    names, roles, by_level = rows["terms"], rows["roles"], _Levels(levels, rows)

    records = {}
    for key, own, labels, slices in _groups(rows):
        terms = [
            Term(name, name if role == "covariate" else None, role=role)
            for name, role in zip(names[own.start], roles[own.start], strict=True)
        ]
        cells = {name: values[own] for name, values in columns.items()} | {"slice": slices}
        level_terms, level_means, mixed, among = by_level.of(own, cells["n"], len(terms))
        m, size = len(terms), len(terms) + len(level_terms)
        covariance, (below, beside) = np.zeros((len(slices), size, size)), _triangle(m)
        covariance[:, below, beside] = covariance[:, beside, below] = lower.of(own)
        covariance[:, m:, :m], covariance[:, :m, m:], covariance[:, m:, m:] = mixed, mixed.mT, among
        mean = np.hstack([means.of(own), level_means])
        # Rounding must not give a constant outcome a variance, or a second value.
        is_constant = cells["lowest"] == cells["highest"]
        mean[is_constant, 0] = cells["lowest"][is_constant]
        covariance[is_constant, 0] = covariance[is_constant, :, 0] = 0
        records[key] = Record(
            layout, terms + level_terms, labels, cells | {"mean": mean, "covariance": covariance}
        )
    return records


def read_distributions(
    layout: Layout, counts: pl.DataFrame, quantiles: dict[str, float]
) -> dict[tuple[str, ...], Record]:
    rows = layout.placed(counts).sort(_CELL).rename({"n_profiles": "profiles"})
    columns = {name: rows[name].to_numpy() for name in ("arm", "bin", "lowest", "highest", *SUMS)}
    columns["stratum"] = rows["place"].to_numpy()
    return {
        key: QuantileRecord(
            layout,
            [],
            labels,
            {k: v[own] for k, v in columns.items()} | {"slice": slices},
            (),
            quantiles[key[1]],
        )
        for key, own, labels, slices in _groups(rows)
    }


def check_defined(name: str, rows: pl.DataFrame) -> None:
    """Stops at a moment or a value that is NaN or infinite, which no estimate could survive."""
    numbers = [
        pl.col(column).is_finite().not_()
        if kind == pl.Float64
        else pl.col(column).list.sum().is_finite().not_()
        for column, kind in rows.schema.items()
        if kind in (pl.Float64, pl.List(pl.Float64))
    ]
    if rows.height and (undefined := rows.filter(pl.any_horizontal(numbers))).height:
        raise InputError(
            f"experiments.{name}: {undefined['metric'].min()!s} is NaN or infinite for some profiles, so it has "
            "no mean. Correct its values, or make its aggregate return NULL there."
        )


def _groups(rows: pl.DataFrame) -> Iterator[tuple[tuple[str, ...], slice, list[Label], Any]]:
    """Each record's key, its rows, its slices' labels, and each row's slice. Overlaps are one record."""
    runs = rows.select(
        pl.struct("record", "metric", "slice_by", "slice").rle().alias("run")
    ).unnest("run")
    start = 0
    for key, group in itertools.groupby(
        runs.unnest("value").rows(),
        lambda run: (run[1], run[2], "" if run[1] == "overlap" else run[3]),
    ):
        own = list(group)
        slices = np.repeat(np.arange(len(own)), [run[0] for run in own])
        yield key, slice(start, start := start + len(slices)), [run[3:] for run in own], slices


@functools.cache
def _triangle(size: int) -> tuple[Any, ...]:
    return np.tril_indices(size)


class _Lists:
    """A column of lists, of which any run of one length can be had as a matrix."""

    def __init__(self, column: pl.Series) -> None:
        self._values = column.drop_nulls().explode().to_numpy()
        self._starts = np.append(
            0, column.list.len().fill_null(0).to_numpy().cumsum(dtype=np.int64)
        )

    def values(self, start: int, stop: int) -> Array:
        return self._values[self._starts[start] : self._starts[stop]]

    def of(self, rows: slice) -> Array:
        return self.values(rows.start, rows.stop).reshape(rows.stop - rows.start, -1)


class _Levels:
    """An experiment's rows of int_liftmart__level_moments, each beside its row of moments."""

    def __init__(self, levels: pl.DataFrame, moments: pl.DataFrame) -> None:
        known = levels.select("slot", "label").unique().sort("slot", "label").with_row_index("term")
        others = known.select(other_slot="slot", other_label="label", other_term="term")
        rows = levels.join(moments.select("row", *_CELL), on=_CELL).join(
            known, on=["slot", "label"]
        )
        rows = rows.join(others, on=["other_slot", "other_label"]).sort("row")
        names = "row", "term", "other_term", "mean", "weighted_sum", "weighted_product", "slot"
        self._columns = {name: rows[name].to_numpy() for name in names}
        self._mixed = _Lists(rows["with_numbers"])
        self._covariates = rows["covariate"].to_numpy()
        self._labels = rows["label"].to_numpy()

    def of(self, own: slice, n: Array, n_numbers: int) -> tuple[list[Term], Array, Array, Array]:
        start, stop = (int(i) for i in np.searchsorted(self._columns["row"], [own.start, own.stop]))
        rows = {name: values[start:stop] for name, values in self._columns.items()}
        codes, firsts, term = np.unique(rows["term"], return_index=True, return_inverse=True)
        cell = rows["row"] - own.start
        other = np.searchsorted(codes, rows["other_term"])
        shape = (len(n), len(codes))
        sums = {"mean": np.zeros(shape), "weighted_sum": np.zeros(shape)}
        is_own = term == other
        for name, grid in sums.items():
            grid[cell[is_own], term[is_own]] = rows[name][is_own]
        products = sums["weighted_product"] = np.zeros((*shape, len(codes)))
        products[cell, term, other] = products[cell, other, term] = rows["weighted_product"]
        sums["with_numbers"] = np.zeros((*shape, n_numbers))
        sums["with_numbers"][cell[is_own], term[is_own]] = self._mixed.values(start, stop).reshape(
            -1, n_numbers
        )

        n_extra = int(np.isin(rows["slot"][firsts], [SIZE, CONSTANT]).sum())
        described = (
            (self._covariates[start + int(i)], self._labels[start + int(i)])
            for i in firsts[n_extra:]
        )
        terms = [
            Term(f"{name} = {level}" if level else f"{name} is unknown", name, level)
            for name, level in described
        ]
        return terms, *level_moments(n, sums, n_extra)
