"""Takes turns between machines, on a warehouse that has no locks.

A run makes an empty table whose name says when its turn lapses, and then lists the schema. The
turn is its own if it finds no other that has yet to lapse. Of two that try at once, at least one
sees the other, and steps back.
"""

import contextvars
import random
import re
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from liftmart.errors import WarehouseError

if TYPE_CHECKING:
    from liftmart.warehouse.server import Server

LEASE_SECONDS = 600.0  # for which a run that was killed holds up those on other machines
RENEWAL_SECONDS = 180.0
POLL_SECONDS = 10.0
_TURN = re.compile(r"liftmart_turn_(?P<holder>[0-9a-f]+)_until_(?P<until>\d+)")


class Lease:
    def __init__(self, warehouse: "Server", note: Path) -> None:
        self._warehouse, self._note = warehouse, note
        self._holder = uuid.uuid4().hex[:12]
        self._names: list[str] = []  # of its own tables, and of any that have lapsed
        self._until = 0.0

    @contextmanager
    def held(self, patience: float) -> Iterator[None]:
        """It waits long enough for the turn of a run that was killed to lapse, and `patience` more."""
        done = threading.Event()
        renewing = threading.Thread(
            target=contextvars.copy_context().run, args=(self._renew, done), daemon=True
        )
        try:
            self._take(LEASE_SECONDS + patience)
            renewing.start()
            yield
        finally:
            done.set()
            if renewing.is_alive():
                renewing.join()
            with suppress(WarehouseError):  # it lapses
                self._withdraw()
                self._note.unlink(missing_ok=True)

    def must_be_held(self) -> None:
        if not self._is_held:
            raise WarehouseError(
                "This run lost its turn at the warehouse, so it left the marts alone. Run it again."
            )

    @property
    def _is_held(self) -> bool:
        """With time to spare, since machines' clocks differ."""
        return time.time() < self._until - LEASE_SECONDS / 5

    def _take(self, seconds: float) -> None:
        # Runs on one machine take turns through a file, so whoever left a note there is dead.
        dead = self._note.read_text("utf-8") if self._note.exists() else None
        schema, deadline = self._warehouse.schema, time.monotonic() + seconds
        self._warehouse.make_schema(schema)
        while True:
            if not self._is_taken(dead):
                self._note.write_text(self._holder, "utf-8")
                self._announce()
                self._warehouse.catalog(schema, is_fresh=True)
                if not self._is_taken(dead):
                    return
                self._withdraw()
            if time.monotonic() > deadline:
                busy = f"Another run is writing the schema {schema}."
                raise WarehouseError(f"{busy} Gave up after {seconds:g} seconds.")
            time.sleep(POLL_SECONDS * random.uniform(0.5, 1.5))
            self._warehouse.catalog(schema, is_fresh=True)

    def _is_taken(self, dead: str | None) -> bool:
        names = self._warehouse.catalog(self._warehouse.schema)
        others = [t for t in map(_TURN.fullmatch, names) if t and t["holder"] != self._holder]
        lapsed = [t[0] for t in others if t["holder"] == dead or int(t["until"]) < time.time()]
        self._names += [name for name in lapsed if name not in self._names]
        return len(others) > len(lapsed)

    def _announce(self) -> None:
        """Its new table is there before the earlier ones go."""
        warehouse, until = self._warehouse, int(time.time() + LEASE_SECONDS)
        name = f"liftmart_turn_{self._holder}_until_{until}"
        earlier = [warehouse.mart(other) for other in self._names if other != name]
        self._names.append(name)
        making = warehouse.sql.storing(warehouse.mart(name), "select 1 as one")
        warehouse.run([*making, *map(warehouse.sql.dropping, earlier)])
        self._names, self._until = [name], until

    def _withdraw(self) -> None:
        self._until = 0
        self._warehouse.clear(map(self._warehouse.mart, self._names))
        self._names = []

    def _renew(self, done: threading.Event) -> None:
        """A turn that has lapsed is not renewed, since another run may have had one meanwhile."""
        while not done.wait(RENEWAL_SECONDS) and self._is_held:
            with (
                suppress(WarehouseError),
                self._warehouse.adapter.connection_named("liftmart_turn"),
            ):
                self._announce()
