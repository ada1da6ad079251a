import os
import subprocess
import sys
from contextlib import contextmanager

import duckdb
import pytest

import liftmart
from liftmart import WarehouseError
from liftmart.warehouse import files
from tests.manual.pages import Page
from tests.project import SIMPLE


@contextmanager
def working_copy(file):
    with files.scratch_folder(file) as scratch, files.working_copy(file, scratch) as copy:
        yield copy


@pytest.fixture
def published(project, monkeypatch):
    monkeypatch.setattr(files, "WAIT_SECONDS", 0.3)
    execute(
        project.database, "create table mart as select 1 as version; create view mine as from mart"
    )
    return project.database


def execute(path, sql):
    with duckdb.connect(path) as connection:
        connection.execute(sql)


@contextmanager
def other_process(path, read_only, sql="select 1"):
    script = f"""
import duckdb
connection = duckdb.connect({str(path)!r}, read_only={read_only})
print(connection.execute({sql!r}).fetchall(), flush=True)
input()
print(connection.sql("from mart").fetchall(), flush=True)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], text=True, **pipes) as process:
        process.is_connected = bool(process.stdout.readline())
        yield process
        process.kill()


def test_a_reader_neither_blocks_a_run_nor_is_broken_by_it(project, published):
    with other_process(published, read_only=True) as reader:
        with working_copy(published) as workspace:
            execute(workspace.file, "update mart set version = 2")
            workspace.publish()
        assert reader.communicate("\n")[0].strip() == "[(1,)]"
    assert project.rows("from mine") == [(2,)]


def test_a_failed_run_publishes_nothing(project, published):
    with pytest.raises(KeyError), working_copy(published) as workspace:
        execute(workspace.file, "update mart set version = 2")
        raise KeyError
    assert project.rows("from mart") == [(1,)]
    assert not workspace.file.exists()


def test_a_writer_stops_the_run_and_its_work_survives_its_death(project, published):
    with other_process(published, False, "create table notes as select 7"):
        with pytest.raises(WarehouseError, match="open for writing"), working_copy(published):
            pass
    with working_copy(published) as workspace:
        execute(workspace.file, "update mart set version = 2")
        workspace.publish()
    assert project.rows("from notes, mart") == [(7, 2)]


def test_a_writer_in_this_process_stops_the_run(published):
    with duckdb.connect(published), pytest.raises(WarehouseError, match="open for writing"):
        working_copy(published).__enter__()
    with duckdb.connect() as connection, pytest.raises(WarehouseError, match="open for writing"):
        connection.execute(f"attach '{published}'")
        working_copy(published).__enter__()


def test_a_notebook_with_a_connection_open_can_run_and_read_the_new_marts(
    project, published, monkeypatch
):
    monkeypatch.chdir(project.configure(SIMPLE).folder)
    [recipe] = [
        e.text
        for e in Page("docs/reference/marts.md").examples
        if "attach" in e.text and e.language == "python"
    ]
    execute(published, "create view experiment_results as from mart")
    cell = {}
    exec(recipe, cell)
    with duckdb.connect(published, read_only=True, config={"threads": 1}) as notebook:
        for version in 2, 3:
            with working_copy(published) as workspace:
                execute(workspace.file, f"update mart set version = {version}")
                workspace.publish()
            assert liftmart.read_mart("mart").rows() == [(version,)]
            exec(recipe, cell)
            assert cell["results"].rows() == [(version,)]
        assert notebook.sql("from mart").fetchall() == [(1,)]
    assert project.rows("from mart") == [(3,)]


def test_a_file_that_cannot_be_replaced_is_left_as_it_was(project, published, monkeypatch):
    """As on Windows, while a reader has it open."""

    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(files, "swap_in", refuse)
    with pytest.raises(WarehouseError, match="Close whatever has it open"):
        with working_copy(published) as workspace:
            execute(workspace.file, "update mart set version = 2")
            workspace.publish()
    assert project.rows("from mart") == [(1,)]


def test_neither_a_writer_nor_a_second_run_can_start_during_a_run(published):
    with working_copy(published):
        with other_process(published, read_only=False) as writer:
            assert not writer.is_connected
        with pytest.raises(WarehouseError, match="Another run"):
            working_copy(published).__enter__()


@pytest.mark.skipif(os.name == "nt", reason="files have no Unix owner or mode")
def test_the_swap_keeps_who_may_read_the_file(published):
    owner = (
        (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), max([os.getegid(), *os.getgroups()]))
    )
    os.chown(published, *owner)
    published.chmod(0o640)
    with working_copy(published) as workspace:
        workspace.compact()
        workspace.publish()
    status = published.stat()
    assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (*owner, 0o640)
