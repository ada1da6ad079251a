"""Gives each file the id that joins it to the others, where no usual name says which."""

from dataclasses import replace

from liftmart.errors import InputError
from liftmart.starter import words
from liftmart.starter.columns import Column
from liftmart.starter.ledger import Ledger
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


def joined(tables: list[Table], ledger: Ledger) -> list[Table]:
    """A workbook may well have sheets of notes or charts, which join nothing."""
    own, kept = ledger.table, []
    for table in (_with_shared_id(table, ledger) for table in tables):
        if table.ids and own.ids:
            kept.append(table)
        elif table.sheet.tab:
            ledger.guesses.append(
                f"{table.sheet.name} is not used, since it shares no id with the ledger. If it does, name it with --id."
            )
        else:
            raise InputError(
                f"{table.sheet.name} shares no id column with {own.sheet.name}. Name it with --id, "
                f"once for each name that it has. {own.sheet.contents} {table.sheet.contents}"
            )
    return kept


def _with_shared_id(table: Table, ledger: Ledger) -> Table:
    """By the ledger's name for its id, or a usual one. Beside a user_id, a plain id numbers the rows."""
    shared = table.sheet.named(column.name for column in ledger.table.ids)
    is_settled = table.sheet.named(ledger.options.ids) or shared in table.ids
    if shared and not is_settled and not (table.ids and words.plain(shared.name) == "id"):
        return replace(table, user=shared, anonymous=[])
    return table
