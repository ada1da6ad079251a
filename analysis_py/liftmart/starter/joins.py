"""Gives each file the id that joins it to the others, where no usual name says which."""

from dataclasses import replace

from liftmart.errors import InputError
from liftmart.starter import words
from liftmart.starter.columns import Column
from liftmart.starter.options import Options
from liftmart.starter.roles import Table


def with_own_id(ledger: Table, variant: Column, others: list[Table]) -> Table:
    if ledger.ids:
        return ledger
    unique = [c for c in ledger.sheet.columns if c is not variant and c not in ledger.keys]
    shared = (
        column
        for column in unique
        if any(other.sheet.named([column.name]) for other in others)
        and column.is_unique
        and not column.is_time
    )
    numbering = (
        c
        for c in unique
        if words.fits(c.leaf, words.ID)
        and c.leaf.lower().endswith("id")
        and c.cells.n_distinct == ledger.sheet.n_rows
    )
    found = ledger.sheet.named(["id"]) or next(shared, None)
    return replace(ledger, user=found or (next(numbering, None)))


def joined(table: Table, ledger: Table, options: Options) -> Table:
    """By the ledger's name for its id, or a usual one. Beside a user_id, a plain id numbers the rows."""
    shared = table.sheet.named(column.name for column in ledger.ids)
    is_settled = table.sheet.named(options.ids) or shared in table.ids
    if shared and not is_settled and not (table.ids and words.plain(shared.name) == "id"):
        table = replace(table, user=shared, anonymous=[])
    if not (table.ids and ledger.ids):
        raise InputError(
            f"{table.sheet.path} shares no id column with {ledger.sheet.path}. Name it with --id, "
            f"once for each name that it has. {ledger.sheet.contents} {table.sheet.contents}"
        )
    return table
