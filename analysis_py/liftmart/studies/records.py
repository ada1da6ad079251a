"""Reads an experiment's rows of moments and of counts by value into the estimators' records."""

import functools
import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from liftmart.config import Config
from liftmart.errors import InputError, suggest
from liftmart.stats.moments import Array, Moments
from liftmart.stats.quantiles import Distribution

Sample = Moments | Distribution
MAX_STRATA = 10_000
_MOMENT_COLUMNS = (
    *(
        "place",
        "arm",
        "n",
        "n_profiles",
        "df",
        "centre",
        "means",
        "covariances",
        "lowest",
        "highest",
    ),
    *("mean_square", "mean_cube", "n_zero", "n_at_floor", "n_at_ceiling"),
)


@dataclass(frozen=True)
class Layout:
    """What the first two axes of every record in an experiment stand for."""

    strata: pl.DataFrame  # stratum, phase
    variants: list[str]  # the control first
    population: dict[str, float]

    def placed(self, rows: pl.DataFrame) -> pl.DataFrame:
        arm = pl.col("variant").replace_strict(self.variants, range(len(self.variants)))
        places = self.strata.with_row_index("place").cast({"place": pl.Int64})
        return rows.join(places, on=["stratum", "phase"]).with_columns(arm=arm.cast(pl.Int64))

    def unit_weights(self, n: Array) -> Array:
        """How much of the stated population each of a stratum's units stands for."""
        if not self.population:
            return np.ones(len(n))
        sized = self.strata.with_columns(n=n.sum(axis=1))
        totals = sized.select(pl.sum("n").over("stratum")).to_series().to_numpy()
        shares = np.array([self.population[stratum] for stratum in self.strata["stratum"]])
        return np.asarray(shares / np.maximum(totals, 1))


def layout_of(config: Config, name: str, enrolment: pl.DataFrame) -> Layout:
    experiment = config.experiments[name]
    counted = enrolment.filter(pl.col("status").is_in(["analysed", "not_triggered"]))
    strata = counted.select("stratum", "phase").unique().sort("phase", "stratum")
    if strata.height > MAX_STRATA:
        raise InputError(
            f"experiments.{name}.strata make {strata.height:,} strata, and the limit is "
            f"{MAX_STRATA:,}. List a number that varies freely under covariates instead."
        )
    for stratum in strata["stratum"] if experiment.population else []:
        if stratum not in experiment.population:
            hint = suggest(stratum, experiment.population)
            raise InputError(f"experiments.{name}.population lacks the stratum {stratum!r}. {hint}")
    others = {*counted["variant"], *experiment.declared_variants} - {experiment.control}
    return Layout(strata, [experiment.control, *sorted(others)], experiment.population)


@dataclass(frozen=True)
class Record:
    """One kind of record for one metric, which may come in slices: days, or segments."""

    layout: Layout
    rows: pl.DataFrame
    quantile: float | None = None
    pasts: Collection[str] = ()  # the covariates that are the metric's own past
    left_out: Collection[str] = ()  # covariates

    @property
    def positions(self) -> list[int]:
        """Where the terms that are in use stand among those that SQL gave."""
        covariates = self._stored("covariates")
        return [i for i, covariate in enumerate(covariates) if covariate not in self.left_out]

    def described(self, column: str) -> list[Any]:
        """The terms' names, roles or covariates."""
        stored = self._stored(column)
        return [stored[position] for position in self.positions]

    def _stored(self, column: str) -> list[Any]:
        return self.rows[column][0].to_list() if column in self.rows and self.rows.height else []

    @property
    def is_binary(self) -> bool:
        return "is_binary" in self.rows and self.rows.height > 0 and self.rows["is_binary"].all()

    def slices(self) -> Iterator[tuple[str, Sample]]:
        placed = self.layout.placed(self.rows).sort("slice", "place", "arm")
        if self.quantile:
            for (label,), rows in placed.group_by("slice", maintain_order=True):
                yield label, self._distribution(rows)
        elif placed.height:
            # Converted once, since a record has a slice for every day.
            columns = {name: _numbers(placed[name]) for name in _MOMENT_COLUMNS}
            start = 0
            for size, label in placed["slice"].rle().struct.unnest().rows():
                yield label, self._moments({k: v[start : start + size] for k, v in columns.items()})
                start += size

    def cumulative(self) -> Iterator[tuple[str, Sample]]:
        totals = itertools.accumulate(self.slices(), lambda a, b: (b[0], _merged(a[1], b[1])))
        return ((label, self.weighted(sample)) for label, sample in totals)

    def whole(self) -> Sample | None:
        samples = [sample for _, sample in self.slices()]
        return self.weighted(functools.reduce(_merged, samples)) if samples else None

    def weighted(self, sample: Sample) -> Sample:
        return replace(sample, unit_weights=self.layout.unit_weights(sample.n))

    def _moments(self, rows: dict[str, Array]) -> Moments:
        roles = self._stored("roles")
        size = len(roles)

        def spread(values: Array) -> Array:
            grid = np.zeros((self.layout.strata.height, len(self.layout.variants), values.shape[1]))
            grid[rows["place"], rows["arm"]] = values
            return grid

        def cells(*columns: str) -> Array:
            return spread(np.column_stack([rows[column] for column in columns]))

        mean, lower = spread(rows["means"]), spread(rows["covariances"])
        covariance = np.zeros((*mean.shape, size))
        below, beside = np.tril_indices(size)
        covariance[..., below, beside] = covariance[..., beside, below] = lower
        # Rounding must not give a constant outcome a variance, or a second value.
        lowest, highest, n, n_profiles, df = np.moveaxis(
            cells("lowest", "highest", "n", "n_profiles", "df"), 2, 0
        )
        is_constant = lowest == highest
        mean[is_constant, 0] = lowest[is_constant]
        covariance[is_constant, 0] = covariance[is_constant, :, 0] = 0
        terms = self._stored("terms")
        moments = Moments(
            n=n,
            n_profiles=n_profiles,
            df=df,
            mean=mean,
            covariance=covariance,
            powers=cells("mean_square", "mean_cube"),
            n_usual=cells("n_zero", "n_at_floor", "n_at_ceiling"),
            unit_weights=np.ones(len(n)),
            centre=float(rows["centre"][0]),
            has_denominator="denominator" in roles,
            has_exposure="exposure" in roles,
            past=tuple(i for i, term in enumerate(terms) if term in self.pasts),
        )
        if not self.left_out:
            return moments
        return moments.with_covariates(self.positions[moments.n_outcomes :])

    def _distribution(self, rows: pl.DataFrame) -> Distribution:
        return Distribution(
            share=self.quantile or 0,
            stratum=rows["place"].to_numpy(),
            arm=rows["arm"].to_numpy(),
            bin=rows["bin"].cast(pl.Int64).to_numpy(),
            lowest=rows["lowest"].to_numpy(),
            highest=rows["highest"].to_numpy(),
            count=rows["n"].cast(pl.Float64).to_numpy(),
            unit_weights=np.ones(self.layout.strata.height),
            n_arms=len(self.layout.variants),
        )


def check_defined(name: str, rows: pl.DataFrame) -> None:
    """Stops at a moment or a value that is NaN or infinite, which no estimate could survive."""
    numbers = [
        pl.col(column).is_finite().not_()
        if kind == pl.Float64
        else pl.col(column).list.eval(pl.element().is_finite().not_()).list.any()
        for column, kind in rows.schema.items()
        if kind in (pl.Float64, pl.List(pl.Float64))
    ]
    if rows.height and (undefined := rows.filter(pl.any_horizontal(numbers))).height:
        metric = next(iter(undefined["metric"].drop_nulls()), "a covariate")
        raise InputError(
            f"experiments.{name}: {metric} is NaN or infinite for some profiles, so it has no mean. "
            "Correct its values, or make its aggregate return NULL there."
        )


def _numbers(column: pl.Series) -> Array:
    """A covariance is NULL where it is never read: in a cell of one unit, or off the checks' diagonal."""
    if column.name == "covariances":
        column = column.list.eval(pl.element().fill_null(0))
    listed = column.list.to_array(len(column[0])) if column.dtype == pl.List else column
    return np.asarray(listed.to_numpy())


def _merged(first: Any, second: Any) -> Sample:
    merged: Sample = first.merge(second)
    return merged
