"""Reads a study's typed rows into arrays, and refuses those that would mislead."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from liftmart.checks import Check
from liftmart.config.observational import Observational
from liftmart.errors import InputError
from liftmart.stats.moments import Array
from liftmart.stats.observational.sample import Mask, Sample
from liftmart.stats.observational.twins import find_twins
from liftmart.studies.kind import Built
from liftmart.studies.observational import arms
from liftmart.studies.observational.columns import levels_of, outcome_values
from liftmart.studies.observational.units import Covariate, Units
from liftmart.warehouse import Warehouse


@dataclass(frozen=True)
class Population:
    ids: pl.Series
    x: Array
    is_familiar: Mask  # the study's data has values like each of the unit's


@dataclass(frozen=True)
class Inputs:
    ids: pl.Series
    units: Units
    checks: list[Check]
    population: Population | None


def read_inputs(built: Built, name: str) -> Inputs:
    study, warehouse = built.config.observational[name], built.warehouse
    place, rows = _read(study, name, "data", warehouse)
    assigned = arms.read_assignment(built, study, place, rows)
    rows = assigned.rows
    columns = list(_covariate_columns(rows))
    covariates = [
        Covariate(
            key,
            levels_of(place, key, column, key in study.categories)
            if column.dtype == pl.String
            else None,
            is_time=kind == "t",
        )
        for key, column, kind in zip(study.covariates, columns, rows["kinds"][0], strict=True)
    ]
    outcomes = enumerate([*study.outcomes, *study.placebos])
    units = Units(
        covariates,
        _coded(columns, covariates),
        assigned.treatment,
        {
            outcome: outcome_values(place, study, outcome, rows["outcomes"].list.get(i).to_numpy())
            for i, outcome in outcomes
        },
        study.seed,
        None
        if rows["cluster_id"].has_nulls()
        else rows["cluster_id"].rank("dense").to_numpy().astype(np.intp),
        assigned.design,
    )
    checks = assigned.checks + [
        Check(
            "unknown_covariate",
            key,
            "fail" if assigned.design is None else "warn",
            f"{key} is empty on every row, so nothing is adjusted for it. Find its values.",
        )
        for key, column in zip(study.covariates, columns, strict=True)
        if column.is_null().all()
    ]
    if units.cluster is None and not study.is_designed:
        units = _with_twins_clustered(units, checks)
    population = _read_population(study, name, units, warehouse) if study.population else None
    return Inputs(rows["unit_id"], units, checks, population)


def _read(
    study: Observational, name: str, side: str, warehouse: Warehouse
) -> tuple[str, pl.DataFrame]:
    """The side as messages give it, and its rows in an order that their storage can't change."""
    origin = study.sides[side].origin or study.data.experiment
    place = f"observational.{name}.{side} ({origin})"
    where = f"{warehouse.among('study', [name])} and {warehouse.among('side', [side])}"
    rows = warehouse.read("int_liftmart__observational_units", where)
    if rows.is_empty():
        raise InputError(f"{place} has no rows.")
    for unit in rows["unit_id"].filter(rows["unit_id"].is_duplicated()).sort().head(1):
        repeated = " or, for repeated measures, name this column as cluster in place of id"
        raise InputError(
            f"{place}, column {study.id or 'profile_id'}: {unit[:60]!r} has rows that disagree. "
            f"Give one row a unit{repeated * (side == 'data')}."
        )
    content = (
        []
        if study.id or study.data.experiment
        else ["numbers", "labels", "treatment", "outcomes", "cluster_id"]
    )
    return place, rows.sort([*content, "unit_id"])


def _covariate_columns(rows: pl.DataFrame) -> Iterator[pl.Series]:
    is_category = [kind == "c" for kind in rows["kinds"][0]]
    for j, is_own in enumerate(is_category):
        yield rows["labels" if is_own else "numbers"].list.get(is_category[:j].count(is_own))


def _coded(columns: Sequence[pl.Series], covariates: Sequence[Covariate]) -> Array:
    """A level that the study's data lacks gets the code after the last."""
    x = np.empty((len(columns[0]), len(columns)))
    for j, (column, covariate) in enumerate(zip(columns, covariates, strict=True)):
        if (levels := covariate.levels) is not None:
            codes = column.cast(pl.Enum(levels), strict=False).to_physical().cast(pl.Float64)
            x[:, j] = np.where(column.is_null(), np.nan, codes.fill_null(len(levels)))
        else:
            x[:, j] = column.to_numpy()
    return x


def _with_twins_clustered(units: Units, checks: list[Check]) -> Units:
    twins = find_twins(Sample(units.x, units.is_category, units.treatment == 1, units.treatment))
    if twins is None:
        return units
    n = int(twins.max()) + 1
    message = (
        f"The {len(twins):,} rows repeat {n:,} units: twins match on every covariate and share a "
        "treatment. Each set counts as one cluster, which widens the intervals."
    )
    checks.append(Check("repeated_units", "", "warn", message, n))
    return replace(units, cluster=twins)


def _read_population(
    study: Observational, name: str, units: Units, warehouse: Warehouse
) -> Population:
    place, rows = _read(study, name, "population", warehouse)
    columns = list(_covariate_columns(rows))
    x, is_familiar = _coded(columns, units.covariates), np.ones(rows.height, bool)
    for j, covariate in enumerate(units.covariates):
        is_new = _is_unseen(x[:, j], units.x[:, j], covariate)
        if is_new.mean() > 0.5:
            example = columns[j].filter(is_new)[0]
            shown = "an empty cell" if example is None else repr(str(example)[:60])
            raise InputError(
                f"{place}, column {covariate.name}: most rows are unlike any in the data of the study, "
                f"such as {shown}. Write both alike and in the same units, and give a date as an age."
            )
        is_familiar &= ~is_new
    return Population(rows["unit_id"], x, is_familiar)


def _is_unseen(new: Array, seen: Array, covariate: Covariate) -> Mask:
    """A score for such a value is a guess. A number may lie half its range beyond the data."""
    known = seen[~np.isnan(seen)]
    is_new_gap = np.isnan(new) & (len(known) == len(seen))
    if covariate.levels is not None:
        return np.asarray(is_new_gap | (new == len(covariate.levels)))
    if not len(known):
        return is_new_gap
    reach = np.ptp(known) / 2
    return np.asarray(is_new_gap | (new < known.min() - reach) | (new > known.max() + reach))
