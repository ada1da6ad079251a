"""Metrics for a file that has a row for each profile."""

import itertools
import re

from liftmart.starter import words
from liftmart.starter.columns import Column, first_filled
from liftmart.starter.files import Files
from liftmart.starter.proposals import (
    MOST_VALUES,
    NO_GOAL,
    Proposal,
    direction,
    is_stated,
    number_sql,
    outcomes_in,
    priority,
)
from liftmart.starter.roles import Table


def of_columns(files: Files, table: Table) -> list[Proposal]:
    # Outcomes tend to follow the variant and to come last, and what was known beforehand to precede it.
    numbers, variant = outcomes_in(files, table), files.ledger.exposures.variant
    later = list(itertools.dropwhile(lambda column: column is not variant, table.sheet.columns))
    named = [c for c in numbers if priority(c.leaf) < NO_GOAL or is_stated(files, c.name)]
    outcomes = [c for c in numbers if c in later or c in named]
    if not outcomes and table is files.ledger.table:
        outcomes = numbers
    orders = {c: (priority(c.leaf), n if c in named else -n) for n, c in enumerate(outcomes)}
    kept = sorted(outcomes, key=lambda c: (not is_stated(files, c.name), orders[c]))[:MOST_VALUES]
    return [of_column(table, c, orders[c]) for c in outcomes if c in kept]


def of_column(table: Table, column: Column, order: tuple[int, ...]) -> Proposal:
    settings = {"column": column.name}
    for past in table.sheet.columns:
        own = re.escape(words.plain(column.name))
        if words.fits(past.name, words.PAST + own, own + "_(pre|before)") and past.is_number:
            settings["pre_column"] = past.name
    name = column.name.replace(".", "_")
    sql = f"min({number_sql(column)})"
    return Proposal(name, settings | direction(column.leaf), table, sql, (column.name,), order)


def has_everyone(files: Files, profiles: Table) -> bool:
    """A table of only those who converted would leave the others unknown, and not zero."""
    theirs = f"select {first_filled(profiles.ids)} from {profiles.sheet.table}"
    found = f"avg(({first_filled(files.ledger.ids)} in ({theirs}) is true)::int)"
    [(share,)] = files.ledger.table.sheet.rows(found, files.ledger.rows_sql)
    return bool(share > 0.99)
