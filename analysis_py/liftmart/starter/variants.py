"""Finds the column of variants, by its name and by its values."""

import string
from typing import NamedTuple

from liftmart.config.experiments import MAX_VARIANTS
from liftmart.errors import InputError
from liftmart.starter import words
from liftmart.starter.columns import Column, first_filled
from liftmart.starter.roles import Table

_MOST_UNNAMED = 10  # variants, in a column whose name says nothing
_SURE = 3  # the evidence of a name such as variant. A value such as control gives one more


class Candidate(NamedTuple):
    column: Column
    evidence: int


def candidates(table: Table, where: str = "true") -> list[Candidate]:
    """Among these rows, the likeliest first."""
    columns = [column for column in table.sheet.columns if column not in table.keys]
    [(_, *sizes)] = table.sheet.rows(
        ", ".join(["count(*)", *(f"approx_count_distinct({c.sql})" for c in columns)]), where
    )
    found = [
        Candidate(column, _evidence(table, column, where))
        for column, size in zip(columns, sizes, strict=True)
        if 1 < size <= (1000 if _name_evidence(column) == _SURE else 2 * MAX_VARIANTS)
    ]
    return sorted((c for c in found if c.evidence), key=lambda c: -c.evidence)


def choose(table: Table, found: list[Candidate], where: str = "true") -> Column:
    """Rivals that split the rows alike, as an id and a name do, are no cause for doubt."""
    best = found[0].column
    for rival in (c.column for c in found[1:] if c.evidence == found[0].evidence):
        counts = (
            f"count(distinct {x})" for x in (best.sql, rival.sql, f"({best.sql}, {rival.sql})")
        )
        [sizes] = table.sheet.rows(", ".join(counts), f"{where} and {best.sql} is not null")
        if len(set(sizes)) > 1:
            raise InputError(
                f"In {table.sheet.name}, {best.name} and {rival.name} both look like the variant. "
                "Name one with --variant."
            )
    return best


def likeliest_control(variants: list[str]) -> str | None:
    named = (variant for variant in variants if words.fits(variant, *words.CONTROL))
    return min(named, key=lambda variant: words.rank(variant, words.CONTROL), default=None)


def _name_evidence(column: Column) -> int:
    return len(words.VARIANT) - words.rank(column.leaf, words.VARIANT)


def _evidence(table: Table, column: Column, where: str) -> int:
    where = f"{where} and {column.sql} is not null"
    sizes = dict(table.sheet.rows(f"lower({column.sql}), count(*)", where, "group by 1"))
    by_name = _name_evidence(column)
    by_values = _value_evidence(list(sizes)) if by_name or len(sizes) <= _MOST_UNNAMED else 0
    if by_name == _SURE:
        return by_name + by_values
    if not by_name and column.is_amount:
        return 0  # 0 and 1, or yes and no, are in any number of columns
    evidence = by_name + by_values
    is_even = max(sizes.values()) < 1.5 * min(sizes.values())
    if len(sizes) < 2 or evidence < (1 if is_even else 2):
        return 0
    return evidence if _stays_with_a_person(table, column, where) else 0


def _value_evidence(values: list[str]) -> int:
    if any(words.fits(value, *words.CONTROL[:2]) for value in values):
        return _SURE + 1
    if sorted(values) in (["a", "b"], ["new", "old"]):
        return 2
    is_lettered = sorted(values) == list(string.ascii_lowercase[: len(values)])
    control = likeliest_control(values)
    return int(is_lettered or control not in (None, "a", "none"))


def _stays_with_a_person(table: Table, column: Column, where: str) -> bool:
    if not table.ids or any(words.fits(c.leaf, *words.EXPERIMENT) for c in table.sheet.columns):
        return True  # one person may then be in several experiments
    person = first_filled(table.ids)
    [(people, pairs)] = table.sheet.rows(
        f"count(distinct {person}), count(distinct ({person}, {column.sql}))", where
    )
    return bool(pairs <= 1.25 * people)
