import json
import re
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from liftmart.cli import main
from tests.project import SIMPLE, TWO_RATES


def call(*arguments):
    return CliRunner().invoke(
        main, [str(argument) for argument in arguments], catch_exceptions=False
    )


def test_help_and_power_import_neither_dbt_nor_great_expectations():
    script = """
import sys
from liftmart.cli import main
for arguments in ["--help"], ["power", "--baseline", "0.2", "--mde", "0.02"]:
    main(arguments, standalone_mode=False)
sys.exit(any(name in sys.modules for name in ("dbt", "great_expectations", "duckdb")))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


def test_a_run_ends_with_points_beside_lift_and_a_failure_leaves_its_marts(project):
    project.configure(SIMPLE).derive("ledger.csv", TWO_RATES.replace("'b'", "'[/b] :x:'"))
    done = call("run", "--config", project.config)
    assert done.exit_code == 0
    assert "[/b] :x: against a" in done.stdout
    assert re.search(
        r"y +2,000 +20.00% +\+5.00 pp +\[\+1.34, \+8.66\] +\+25.0% +0.007 +better", done.stdout
    )

    project.write("ledger.csv", "profile_id,variant,y\n")
    assert call("run", "--config", project.config).exit_code == 1
    for options in ["--as-of", "yesterday"], ["--target", "prod"]:
        refused = call("run", "--config", project.config, *options)
        assert (refused.exit_code, options[1] in refused.stderr) == (2, True)
    assert project.rows("select verdict from experiment_results") == [("better",)]


def test_power_prints_json():
    plan = json.loads(
        call("power", "--baseline", 10, "--sd", 5, "--profiles", 2000, "--json").stdout
    )
    assert (plan["n_control"], plan["mde"]) == (1000, pytest.approx(0.6268, abs=1e-4))


@pytest.mark.slow
def test_the_demos_intervals_hold_its_true_effects_and_its_outage_can_be_found(project):
    done = call("demo", project.folder)
    assert done.exit_code == 0
    assert re.findall(r"\] +(yes|no) *$", done.stdout, re.MULTILINE) == ["yes"] * 8
    [(low, high, sample)] = project.rows(
        "select distinct overall_low, overall_high, sample_mean from selection_bias_results"
    )
    assert low < float(re.search(r"of all profiles, is ([\d.]+)\.", done.stdout)[1]) < high < sample

    project.configure(re.sub(r" *outages:.*", "", project.config.read_text()))
    stopped = call("demo", project.folder)
    assert stopped.exit_code == 1
    assert re.search(r"from: 2026-01-13 (14:5\d|15:00), until: 2026-01-13 21:0\d", stopped.stderr)


def test_the_demo_leaves_a_users_files_alone(project):
    project.write("ledger.csv", "mine")
    assert call("demo", project.folder).exit_code == 2
    assert (project.folder / "ledger.csv").read_text() == "mine"
