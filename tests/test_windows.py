import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.project import TWO_RATES


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the imitation reads /proc")
def test_the_commands_need_nothing_that_windows_lacks(project):
    project.derive("ledger.csv", f"select *, '試験' as experiment_id from ({TWO_RATES})")
    project.execute("create table notes as select 7")
    commands = "init ledger.csv", "lock", "run --only 試験", "report --format markdown"
    printed = subprocess.check_output(
        [sys.executable, Path(__file__).with_name("like_windows.py"), *commands],
        cwd=project.folder,
        env=os.environ
        | {"PYTHONWARNDEFAULTENCODING": "1", "PYTHONIOENCODING": "cp1252", "PYTHONSAFEPATH": "1"},
    )
    assert "試験" in printed.decode()
    assert project.rows('select "only" from run_history, notes') == [("試験",)]
