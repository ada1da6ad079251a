"""Reads a selection-bias study's sums into its sample and population, and checks that they meet."""

import numpy as np

from liftmart.config.selection import SelectionBias
from liftmart.errors import InputError, suggest
from liftmart.stats.moments import Array
from liftmart.stats.selection.sides import Population, Sample
from liftmart.warehouse import Row


def read_sample(sums: Row, rows: Array) -> Sample:
    mean, covariance = _moments(sums["products"])
    mean[-1] += sums["centres"][-1]
    return Sample(sums["n"], mean, covariance * sums["n"] / (sums["n"] - 1), rows)


def read_population(place: str, study: SelectionBias, sums: Row | None, terms: Row) -> Population:
    """`terms` is any of the study's rows, for the terms' names."""
    size = study.population_size or np.inf
    if sums is None:
        return Population(_stated_means(place, study, terms), size=size)
    if not sums["products"][0]:
        raise InputError(f"{place}.population has no rows, or no weight.")
    mean, covariance = _moments(sums["products"])
    if not sums["squared_weight_products"]:
        return Population(mean, covariance, sums["n"])
    # The linearised error of a weighted mean, for units drawn independently.
    squared = _square(sums["squared_weight_products"]) / sums["products"][0] ** 2
    about_mean = np.column_stack([-mean, np.eye(len(mean))])
    return Population(
        mean, covariance, size, about_mean @ squared @ about_mean.T, 1 / squared[0, 0]
    )


def check_sides(
    place: str, outcome: str, sample: Sample, population: Population, terms: Row
) -> None:
    if population.size < sample.n:
        raise InputError(
            f"{place}: the population has {population.size:,.0f} people, fewer than the {sample.n:,} who "
            f"answered {outcome}. It must include them. If it is itself a sample, give its weight."
        )
    for i, (auxiliary, level) in enumerate(zip(terms["auxiliaries"], terms["levels"], strict=True)):
        is_answered, is_present = sample.mean[i] > 0, population.mean[i] > 0
        # A number that is unknown only in the sample has its own term, and needs no counterpart.
        is_gap_in_number = (
            i > 0 and terms["levels"][i - 1] is None and terms["auxiliaries"][i - 1] == auxiliary
        )
        if (
            level is not None
            and is_answered != is_present
            and not (is_answered and is_gap_in_number)
        ):
            here, there = f"among those who answered {outcome}", "in the population"
            here, there = (here, there) if is_answered else (there, here)
            raise InputError(
                f"{place}: {auxiliary} is {level!r} {here}, but never {there}. "
                "Spell it alike on both sides, merge it with another level, or leave it out."
            )

    # Collinear auxiliaries do no harm, unless the population breaks what the sample never does.
    for fixed in sample.directions()[1].T:
        departure = (fixed @ (population.mean - sample.mean[:-1])) ** 2
        departure += 0 if population.covariance is None else fixed @ population.covariance @ fixed
        if departure > 1e-6:
            spreads = np.sqrt(np.diag(sample.covariance)[:-1].clip(0))
            is_involved = np.abs(fixed) * np.where(spreads > 0, spreads, 1) > 1e-3
            names = ", ".join(dict.fromkeys(np.array(terms["auxiliaries"])[is_involved]))
            raise InputError(
                f"{place}: among those who answered {outcome}, {names} is constant or collinear, "
                "but in the population it is not. The sample can't show what it does. Leave it out."
            )


def _stated_means(place: str, study: SelectionBias, terms: Row) -> Array:
    means = []
    for auxiliary, level, centre in zip(
        terms["auxiliaries"], terms["levels"], terms["centres"], strict=False
    ):
        stated = study.population_means[auxiliary]
        levels = [
            lv
            for name, lv in zip(terms["auxiliaries"], terms["levels"], strict=True)
            if name == auxiliary
        ]
        if isinstance(stated, dict):
            for absent in (name for name, share in stated.items() if share and name not in levels):
                raise InputError(
                    f"{place}: nobody in the sample has {auxiliary} {absent!r}. {suggest(absent, levels)}"
                )
            means.append(stated.get(level, 0) / sum(stated.values()))
        elif None not in levels:
            raise InputError(
                f"{place}.population_means: {auxiliary} is a category, so give the share of each "
                f"level, as in {auxiliary}: {{{level}: 0.4, ...}}."
            )
        else:
            means.append(stated - centre if level is None else 0)
    return np.array(means)


def _square(lower: list[float]) -> Array:
    size = int(np.sqrt(2 * len(lower)))
    matrix = np.zeros((size, size))
    matrix[np.tril_indices(size)] = lower
    return matrix + np.tril(matrix, -1).T


def _moments(products: list[float]) -> tuple[Array, Array]:
    averages = _square(products) / products[0]
    mean = averages[0, 1:]
    return mean, averages[1:, 1:] - np.outer(mean, mean)
