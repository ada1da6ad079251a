"""Reads a selection-bias study's sums into its sample and population."""

import numpy as np
import polars as pl

from liftmart.config.selection import SelectionBias
from liftmart.errors import InputError
from liftmart.stats.moments import Array
from liftmart.stats.selection.sides import Population, Sample
from liftmart.warehouse import Row, Warehouse

MAX_TERMS = 100


def read_sums(place: str, name: str, study: SelectionBias, warehouse: Warehouse) -> dict[str, Row]:
    """The sums of products for each outcome's sample and, under an empty name, for the population."""
    own = warehouse.among("study", [name])
    columns = {
        row["place"]: row
        for row in warehouse.read("int_liftmart__selection_columns", own).to_dicts()
    }
    for position, auxiliary in enumerate(study.auxiliaries, start=1):
        if columns.get(position, {}).get("n_levels", 0) > MAX_TERMS:
            raise InputError(
                f"{place}: {auxiliary} is a category with more than {MAX_TERMS} levels. "
                "Group them or, if it should be a number, correct the values that are not."
            )
    products = warehouse.read("int_liftmart__selection_moments", own)
    levels = products.select("place", "label").drop_nulls().unique().sort("label").rows()
    terms: list[tuple[int, str | None]] = []
    for position in range(1, len(study.auxiliaries) + 1):
        terms += [] if columns.get(position, {}).get("is_category") else [(position, None)]
        terms += [term for term in levels if term[0] == position]
    if len(terms) > MAX_TERMS:
        raise InputError(
            f"{place}: its auxiliaries make {len(terms)} terms. The limit is {MAX_TERMS}."
        )

    sums = {}
    for position, outcome in enumerate([*study.outcomes, ""], start=len(study.auxiliaries) + 1):
        rows = products.filter(outcome=outcome)
        own_terms = [*terms, (position, None)] if outcome else terms
        is_weighted = not outcome and study.population and study.population.weight
        sums[outcome] = {
            "terms": own_terms,
            "auxiliaries": [study.auxiliaries[p - 1] for p, _ in terms],
            "levels": [level for _, level in terms],
            "centres": [0 if level else columns.get(p, {}).get("centre") for p, level in own_terms],
            "n": rows.filter(place=0)["n"].sum(),
            "is_binary": columns.get(position, {}).get("is_binary", True),
            "products": _matrix(rows, own_terms, "product"),
            "squared_weights": _matrix(rows, own_terms, "squared_weight_product")
            if is_weighted
            else None,
        }
    return sums if study.population else {k: found for k, found in sums.items() if k}


def read_answers(name: str, outcome: str, sums: Row, warehouse: Warehouse) -> Array:
    """A row of terms for each answer, in an order that their storage can't change."""
    own = f"{warehouse.among('study', [name])} and {warehouse.among('outcome', [outcome])}"
    cells = warehouse.read(
        "int_liftmart__selection_answers", own, "answer_rank, answer, place, label, term_value"
    )
    positions = pl.DataFrame(sums["terms"], {"place": pl.Int64, "label": pl.String}, orient="row")
    cells = cells.join(positions.with_row_index(), on=["place", "label"], nulls_equal=True)
    person = cells["answer_rank"].rank("dense").to_numpy() - 1
    rows = np.zeros((person.max() + 1, len(sums["terms"])))
    rows[person, cells["index"].to_numpy()], rows[person, -1] = cells["term_value"], cells["answer"]
    return rows[np.lexsort(rows.T)]


def read_sample(sums: Row, rows: Array) -> Sample:
    mean, covariance = _moments(sums["products"])
    mean[-1] += sums["centres"][-1]
    return Sample(sums["n"], mean, covariance * sums["n"] / (sums["n"] - 1), rows)


def read_population(place: str, study: SelectionBias, sums: Row | None, terms: Row) -> Population:
    """`terms` is any of the study's rows, for the terms' names."""
    size = study.population_size or np.inf
    if sums is None:
        return Population(_stated_means(place, study, terms), size=size)
    if not sums["products"][0, 0]:
        raise InputError(f"{place}.population has no rows, or no weight.")
    mean, covariance = _moments(sums["products"])
    if sums["squared_weights"] is None:
        return Population(mean, covariance, sums["n"])
    # The linearised error of a weighted mean, for units drawn independently.
    squared = sums["squared_weights"] / sums["products"][0, 0] ** 2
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
            means.append(stated - (centre or 0) if level is None else 0)
    return np.array(means)


def _matrix(rows: pl.DataFrame, terms: list[tuple[int, str | None]], column: str) -> Array:
    """The constant 1 comes first."""
    index = {term: position for position, term in enumerate([(0, None), *terms])}
    matrix = np.zeros((len(index), len(index)))
    for *pair, total in rows.select("place", "label", "other_place", "other_label", column).rows():
        one, other = index[pair[0], pair[1]], index[pair[2], pair[3]]
        matrix[one, other] = matrix[other, one] = total
    return matrix


def _moments(products: Array) -> tuple[Array, Array]:
    averages = products / products[0, 0]
    mean = averages[0, 1:]
    return mean, averages[1:, 1:] - np.outer(mean, mean)
