"""A proposed metric, and what decides whether a column or an event makes one."""

from dataclasses import dataclass

from liftmart.starter import words
from liftmart.starter.columns import Column
from liftmart.starter.files import Files, Log
from liftmart.starter.roles import Table

MOST_VALUES = 8
NO_GOAL = len(words.GOALS)


@dataclass(frozen=True, eq=False)
class Proposal:
    name: str
    settings: dict[str, str]
    source: Log | Table
    sql: str  # an aggregate of one profile's rows
    subjects: tuple[str, ...] = ()  # the event or column by which --primary may name it
    order: tuple[int, ...] | None = None  # as a primary, the lowest first. None if it can't be one


def priority(name: str) -> int:
    """Harms come last, since few experiments set out to move them."""
    if words.fits(name, words.HARM):
        return NO_GOAL + 1
    place = words.rank(name, words.GOALS)
    # A view of the purchase page is no purchase.
    return max(place, NO_GOAL - 1) if words.fits(name, words.APPROACH) else place


def direction(*names: str) -> dict[str, str]:
    return {"better": "lower"} if any(words.fits(name, words.HARM) for name in names) else {}


def is_stated(files: Files, name: str) -> bool:
    """Whether --primary names this, or a metric that would be named after it."""
    return f"_{words.plain(name)}_" in f"_{words.plain(files.ledger.options.primary or '')}_"


def outcomes_in(files: Files, table: Table) -> list[Column]:
    """Those that may be outcomes."""
    keys = files.ledger.keys if table is files.ledger.table else table.keys
    columns = [column for column in table.sheet.columns if column not in keys]
    return [
        column
        for column in columns
        if (
            words.plain(column.name) == words.plain(files.ledger.options.primary or "")
            or not (
                words.fits(column.leaf, *words.BEFOREHAND, words.UPTAKE, *words.VARIANT[:2])
                or (len(column.path) > 1 and words.fits(column.name, words.RUNNING_TOTAL))
            )
        )
        and is_readable(files, table, column)
    ]


def is_readable(files: Files, table: Table, column: Column) -> bool:
    if column.is_amount and (misfit := column.cells.misfit):
        note = f"In {table.sheet.name}, {column.name} is no metric, since {misfit[:40]!r} is not a plain number."
        files.ledger.guesses += [] if note in files.ledger.guesses else [note]
    return column.is_number


def number_sql(column: Column) -> str:
    return f"coalesce(try_cast({column.sql} as double), try_cast({column.sql} as boolean)::int)"
