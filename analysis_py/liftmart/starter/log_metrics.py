"""Metrics for a log of events."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from liftmart.ingest.needs import column_key
from liftmart.starter import words
from liftmart.starter.columns import Column, first_filled
from liftmart.starter.files import Files, Log
from liftmart.starter.proposals import (
    MOST_VALUES,
    NO_GOAL,
    Proposal,
    direction,
    is_readable,
    is_stated,
    number_sql,
    outcomes_in,
    priority,
)
from liftmart.starter.roles import Event, Table
from liftmart.starter.spelling import column_sql
from liftmart.starter.times import seconds
from liftmart.warehouse import literal

_MOST_EVENTS = 5


def of_rows(files: Files, log: Log) -> Iterator[Proposal]:
    """Of a log that has one kind of event. If its rows also assign, they are no outcome to count."""
    table = log.table
    is_ledger = table is files.ledger.table
    for proposal in _counts(log, log.name, None, (priority(log.name),)):
        yield replace(proposal, order=None) if is_ledger else proposal
    values = (
        _amounts(files, table, "true")[:1] if table.layout.vendor else outcomes_in(files, table)
    )
    values.sort(key=lambda column: not is_stated(files, column.name))
    for column in values[:MOST_VALUES]:
        order = (priority(column.leaf) if is_ledger else priority(log.name), 2)
        yield _of_value(log, log.name, None, column, order)


def of_events(files: Files, log: Log) -> Iterator[Proposal]:
    table, entry = log.table, _entry_event(files, log)
    actions = files.actions(table)
    events = [event for event in table.events if event in actions or is_stated(files, event.name)]
    events.sort(key=lambda event: (event == entry, priority(event.name)))
    refunds = [event for event in events if words.fits(event.name, words.REFUND)]
    harms = [event for event in events if words.fits(event.name, words.HARM)]
    wanted = [*events[:_MOST_EVENTS], *refunds[:1], *harms[:2]]
    takings: list[Proposal] = []
    for place, event in enumerate(events):
        if event not in wanted and not is_stated(files, event.name):
            continue
        name = words.plain(event.name) or f"event_{place}"
        order = None if event == entry else (priority(event.name), place)
        yield from _counts(log, name, event, order)
        is_sale = priority(event.name) < 3 or event in refunds
        amounts = _amounts(files, table, event.sql, is_sale)[:1]
        others = [] if table.layout.vendor else _filled(table, outcomes_in(files, table), event.sql)
        for column in dict.fromkeys([*amounts, *others[:2]]):
            total = _of_value(log, name, event, column, order and (*order, 2))
            yield total
            if column in amounts and event not in refunds and not takings:
                takings.append(total)
                settings = total.settings | {"aggregate": "mean"}
                yield Proposal(f"mean_{total.name}", settings, log, total.sql)
            elif column in amounts and event in refunds and takings:
                yield from _net(takings[0], total, log, event, column)
    yield from _of_stated_value(files, log)


def _of_stated_value(files: Files, log: Log) -> Iterator[Proposal]:
    column = log.table.sheet.named([files.ledger.options.primary or ""])
    if column and column.is_number:
        total = _of_value(log, log.name, None, column, None)
        yield total


def _entry_event(files: Files, log: Log) -> Event | None:
    """Where every row assigns, the event that nearly everyone begins with is the exposure."""
    table = log.table
    if table is not files.ledger.table or files.ledger.exposures.event or not table.time:
        return None
    time, people = seconds(table.time), first_filled(files.ledger.ids)
    firsts = f"""
        select {people} as person, {first_filled(table.event_names)} as event from {table.sheet.table}
        where {files.ledger.rows_sql} qualify {time} = min({time}) over (partition by {people})
    """
    found = table.sheet.connection.sql(f"""
        with firsts as ({firsts})
        select event from firsts group by event
        having count(distinct person) > 0.9 * (select count(distinct person) from firsts)
        order by count(distinct person) desc, event limit 1
    """).fetchall()
    return next((event for event in table.events if (event.name,) in found), None)


def _where(event: Event | None) -> dict[str, str]:
    return {"where": f"{column_sql(event.column)} = {literal(event.name)}"} if event else {}


def _counts(
    log: Log, name: str, event: Event | None, order: tuple[int, ...] | None
) -> Iterator[Proposal]:
    count, subject = (
        f"count(*) filter ({event.sql if event else 'true'})",
        event.name if event else name,
    )
    forms = ("any", "any", f"({count} > 0)::int"), ("n", "count", count)
    for place, (prefix, aggregate, sql) in enumerate(forms):
        settings = {"log": log.name, **_where(event), "aggregate": aggregate} | direction(name)
        yield Proposal(
            f"{prefix}_{name}", settings, log, sql, (subject,), order and (*order, place)
        )


def _of_value(
    log: Log, name: str, event: Event | None, column: Column, order: tuple[int, ...] | None
) -> Proposal:
    aggregate = "mean" if words.fits(column.leaf, words.DURATION) else "sum"
    is_flag = {value.lower() for value in column.cells.values} in (
        {"0", "1"},
        {"false", "true"},
        {"no", "yes"},
    )
    aggregate = "max" if is_flag and priority(column.leaf) < NO_GOAL else aggregate
    settings = {"log": log.name, **_where(event), "aggregate": aggregate, "value": column.name}
    own_name = re.sub(r".*(properties|params)_|\$", "", column.leaf)
    return Proposal(
        f"{name}_{column_key(own_name)}",
        settings | direction(name, column.leaf),
        log,
        f"{aggregate}({number_sql(column)}) filter ({event.sql if event else 'true'})",
        () if event else (column.name,),
        order,
    )


def _net(
    takings: Proposal, refunds: Proposal, log: Log, event: Event, column: Column
) -> Iterator[Proposal]:
    [(least, most)] = log.table.sheet.rows(
        f"min({number_sql(column)}), max({number_sql(column)})", event.sql
    )
    if most <= 0:  # written as negative amounts, so that more is better
        refunds.settings.pop("better")
    is_spelt_plainly = re.fullmatch(r"[a-z]\w*", takings.name + refunds.name, re.ASCII)
    if (least >= 0 or most <= 0) and is_spelt_plainly:
        formula = f"{takings.name} {'-' if least >= 0 else '+'} {refunds.name}"
        yield Proposal(f"net_{takings.name}", {"formula": formula}, log, takings.sql)


def _amounts(files: Files, table: Table, where: str, is_sale: bool = True) -> list[Column]:
    """The columns of money that these rows fill, the likeliest first."""
    sheet = table.sheet
    usual = [column for column in sheet.columns if words.fits(column.leaf, *words.AMOUNT)]
    usual.sort(key=lambda column: words.rank(column.leaf, words.AMOUNT))
    named = dict.fromkeys([*sheet.fields(table.layout.amount), *usual])
    own = [c for c in named if not words.fits(c.name, words.RUNNING_TOTAL)]
    if not is_sale:  # the price of what was only viewed is no income
        own = [c for c in own if words.fits(c.leaf, words.AMOUNT[0])]
    return [c for c in _filled(table, own, where) if is_readable(files, table, c)]


def _filled(table: Table, columns: list[Column], where: str) -> list[Column]:
    """Those that these rows have a value other than 0 in, the fullest first."""
    used = ", ".join(
        [
            "count(*)",
            *(
                f"bool_or({c.sql} <> '0' and {number_sql(c)} is distinct from 0 and {c.sql} is not null)"
                for c in columns
            ),
        ]
    )
    [(n_rows, *is_used)] = table.sheet.rows(used, where)
    counts = table.sheet.count(list(itertools.compress(columns, is_used)), where)
    return sorted(counts, key=lambda column: -round(10 * counts[column] / n_rows))
