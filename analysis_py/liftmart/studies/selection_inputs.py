"""Reads a selection-bias study's sums into its sample and population."""

import numpy as np

from liftmart.config.selection import SelectionBias
from liftmart.errors import InputError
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
                    f"{place}: nobody in the sample has {auxiliary} {absent!r}. Its levels are "
                    f"{', '.join(map(repr, levels[:10]))}. Spell them alike. If nobody of that kind answered, give "
                    "the shares and the means of the rest, for whom alone the sample can speak."
                )
            means.append(stated.get(level, 0) / sum(stated.values()))
        elif None not in levels:
            raise InputError(
                f"{place}.population_means: {auxiliary} is a category, so give the share of each "
                f"level, as in {auxiliary}: {{{level!r}: 0.4, ...}}."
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
