"""Runs a reference on its seeded table, and writes what it prints to NAME.json.

From the root of the clone, where RSCRIPT or PYTHON has the packages that its line lists:

python -m tests.references.record designs RSCRIPT           clubSandwich, estimatr, survey
python -m tests.references.record impacts RSCRIPT           CausalImpact
python -m tests.references.record selection RSCRIPT CLONE   MCMCpack, mnormt, msm, mvtnorm
python -m tests.references.record observational PYTHON      doubleml

R also needs jsonlite. CLONE is a clone of github.com/bradytwest/IndicesOfNISB.
"""

import json
import subprocess
import sys

from tests.references import FOLDER, tables

SCRIPTS = {
    "designs.R": tables.ledger,
    "impacts.R": tables.launches,
    "selection.R": tables.survey,
    "observational.py": tables.adopters,
}


def record(name, interpreter, *arguments):
    """A script reads its table as CSV, and prints JSON on its last line."""
    (script,) = (script for script in SCRIPTS if script.startswith(f"{name}."))
    printed = subprocess.check_output(
        [interpreter, FOLDER / script, *arguments], input=SCRIPTS[script]().write_csv(), text=True
    )
    output = json.loads(printed.splitlines()[-1])
    (FOLDER / f"{name}.json").write_text(json.dumps(output, indent=1) + "\n")


if __name__ == "__main__":
    record(*sys.argv[1:])
