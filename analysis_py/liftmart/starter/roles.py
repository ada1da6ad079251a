"""Which of a file's columns say who, when and what."""

import functools
from dataclasses import dataclass
from typing import NamedTuple

from liftmart.starter import words
from liftmart.starter.columns import Column, first_filled
from liftmart.starter.layouts import Layout, layout_of
from liftmart.starter.options import Options
from liftmart.starter.sheets import Sheet
from liftmart.starter.times import find_times
from liftmart.warehouse import literal

_MOST_EVENTS = 2000


class Event(NamedTuple):
    name: str
    column: Column

    @property
    def sql(self) -> str:
        return f"{self.column.sql} = {literal(self.name)}"


@dataclass(frozen=True, eq=False)
class Table:
    sheet: Sheet
    layout: Layout
    user: Column | None
    anonymous: list[Column]
    time: Column | None
    arrival: Column | None
    event_id: Column | None
    event_names: list[Column]  # an event's name is in the first that is not empty

    @property
    def ids(self) -> list[Column]:
        return [*filter(None, [self.user]), *self.anonymous]

    @property
    def keys(self) -> list[Column]:
        others = self.time, self.arrival, self.event_id
        return [*self.ids, *filter(None, others), *self.event_names]

    @functools.cached_property
    def events(self) -> list[Event]:
        """The commonest first."""
        if not self.event_names:
            return []
        name = first_filled(self.event_names)
        holder = f"list_position([{', '.join(c.sql for c in self.event_names)}], {name})"
        found = self.sheet.rows(
            f"{name}, {holder}",
            f"{name} is not null",
            f"group by all order by count(*) desc, 1, 2 limit {_MOST_EVENTS}",
        )
        return [Event(name, self.event_names[place - 1]) for name, place in found]

    @functools.cached_property
    def n_links(self) -> int:
        """How many pairs of ids its rows show to be one person."""
        if not (self.user and self.anonymous):
            return 0
        user, anonymous = self.user.sql, first_filled(self.anonymous)
        [(n,)] = self.sheet.rows(f"count(distinct ({user}, {anonymous}))", f"{user} <> {anonymous}")
        return int(n)


def find_roles(sheet: Sheet, options: Options) -> Table:
    layout = layout_of(sheet)

    def filled(names: tuple[str, ...]) -> list[Column]:
        return [column for column, n in sheet.count(list(sheet.all_named(names))).items() if n]

    users, anonymous = filled(layout.user_id), filled(layout.anonymous_id)
    if not layout.vendor:
        # Beside a user id that is never missing, a device's id is only an attribute.
        is_needed = not users or users[0].cells.n_filled < sheet.n_rows
        anonymous = anonymous[:1] if is_needed else []
    if not (users or anonymous):
        users = filled(tuple(c.name for c in sheet.columns if words.fits(c.leaf, words.PERSON)))
    stated = sheet.named(options.ids)
    if stated and stated not in [*users[:1], *anonymous]:
        users, anonymous = [stated], []
    time, arrival = find_times(sheet, layout)
    time = sheet.named(options.times) or time
    event_names = filled(layout.event)[: None if layout.vendor else 1]
    if not layout.vendor:
        event_names = [column for column in event_names if not column.is_amount]
    if options.event and (event := sheet.named([options.event])):
        event_names = [event]
    return Table(
        sheet,
        layout,
        next(iter(users), None),
        anonymous,
        time,
        None if arrival is time else arrival,
        next((c for c in filled(layout.event_id) if layout.vendor or c.is_unique), None),
        event_names,
    )
