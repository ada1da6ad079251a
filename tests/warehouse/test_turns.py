"""Runs on different machines take turns at a warehouse that has no locks."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest.mock import Mock

import pytest

from liftmart import WarehouseError
from liftmart.dbt.connection import connected
from liftmart.dbt.project import project_beside
from liftmart.warehouse import Column, Table, turns

pytestmark = pytest.mark.servers


@pytest.fixture
def machine(project, snowflake, monkeypatch):
    monkeypatch.setattr(turns, "POLL_SECONDS", 0.05)

    @contextmanager
    def opened(name, patience=-turns.LEASE_SECONDS):
        """By default it does not wait at all."""
        with connected(project_beside(project.config, "snowflake")) as server:
            with server.turn(patience, project.folder / name):
                yield server

    return opened


def test_a_run_waits_for_another_and_leaves_no_trace(machine):
    with machine("one"):
        with pytest.raises(WarehouseError, match="Another run is writing the schema experiments"):
            with machine("two"):
                pass
    with machine("two") as server:
        assert len(server.catalog(server.schema)) == 1


def test_runs_that_start_together_never_overlap(machine):
    events = []

    def run(name):
        with machine(name, patience=60):
            events.append(name)
            time.sleep(0.1)
            events.append(name)

    with machine("first"):
        pass  # fakesnow can't make a schema twice at once
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(run, "abc"))
    assert sorted(events) == list("aabbcc")
    assert events[::2] == events[1::2]


def test_a_killed_run_holds_up_only_other_machines_and_only_for_a_while(machine, monkeypatch):
    def kill(name):
        with monkeypatch.context() as patch:
            patch.setattr(turns.Lease, "_withdraw", Mock(side_effect=WarehouseError("")))
            with machine(name):
                pass

    kill("one")
    with pytest.raises(WarehouseError, match="Another run"), machine("two"):
        pass
    kill("one")
    now = time.time
    monkeypatch.setattr(turns.time, "time", lambda: now() + turns.LEASE_SECONDS + 1)
    with machine("two"):
        pass
    with machine("two") as server:
        assert len(server.catalog(server.schema)) == 1


def test_a_turn_is_renewed_and_a_run_that_lost_it_does_not_publish(machine, monkeypatch):
    clock = [time.time()]
    monkeypatch.setattr(turns, "time", type("Clock", (), {**vars(time), "time": lambda: clock[0]}))
    monkeypatch.setattr(turns, "RENEWAL_SECONDS", 0.02)
    with machine("one") as server:
        table = Table(server.database, server.schema, "m", "Mine.", [Column("x", "bigint")])
        for _ in range(3):
            clock[0] += turns.LEASE_SECONDS / 2
            until = str(int(clock[0] + turns.LEASE_SECONDS))
            while not all(n.endswith(until) for n in server.catalog(server.schema, is_fresh=True)):
                time.sleep(0.02)
        server.put(table, table.frame([{"x": 1}]), None)
        clock[0] += turns.LEASE_SECONDS
        with pytest.raises(WarehouseError, match="lost its turn"):
            server.put(table, table.frame([{"x": 2}]), None)
        assert server.query(f"select x from {server.relation(table)}").item() == 1
