import pytest

import liftmart
from liftmart import InputError
from liftmart.config import read_config
from liftmart.runs.locks import Locks
from tests.project import SIMPLE, TWO_RATES

LOOSER = SIMPLE | {"alpha": 0.1}

# A file as format 1 stores it. Every later version must still read it.
FORMAT_1 = """{"format": 1, "experiments": {"test": [{"locked_at": "2026-01-05T09:00:00Z", "after_results": false,
"amendment": null, "settings": {"metrics.y.column": "y", "control": "a", "primary": ["y"]}}]}}"""


def check(project):
    [found] = Locks.beside(project.config).checks(read_config(project.config), "test")
    return found.status, found.message


def test_a_stored_lock_holds_the_plan_and_not_the_sources(project):
    project.configure(SIMPLE | {"ledger": {"path": "moved.csv"}}).write("liftmart.lock", FORMAT_1)
    assert check(project) == ("pass", "The plan is as it was locked on 2026-01-05.")
    project.configure(SIMPLE | {"metrics": {"y": {"column": "y", "cap": 0.9}}})
    assert "metrics.y.cap was unset and is 0.9" in check(project)[1]


def test_a_plan_may_be_amended_with_a_reason_until_there_are_results(project):
    liftmart.lock(project.configure(LOOSER).config)
    with pytest.raises(InputError, match="alpha was 0.1 and is unset"):
        liftmart.lock(project.configure(SIMPLE).config)
    liftmart.lock(project.config, amend="A slip.")
    assert check(project)[0] == "pass"

    run = project.configure(LOOSER).derive("ledger.csv", TWO_RATES).run()
    assert "alpha was unset and is 0.1" in run.results["note"].item()
    assert (run.results["verdict"].item(), run.recommendations["recommendation"].item()) == (
        "better",
        "investigate",
    )
    liftmart.lock(project.config, amend="It looked close.")
    assert check(project)[0] == "warn"
    assert "It looked close." in check(project)[1]


def test_stating_the_default_size_changes_a_plan_that_could_tell(project):
    sized = {"test": SIMPLE["experiments"]["test"] | {"planned_profiles": 5000}}
    liftmart.lock(project.configure(SIMPLE).config)
    project.configure(SIMPLE | {"experiments": sized})
    assert "planned_profiles was unset and is 5000" in check(project)[1]
    assert check(project.write("liftmart.lock", FORMAT_1))[0] == "pass"


def test_an_unreadable_lock_is_never_passed_over(project):
    project.configure(SIMPLE).write("liftmart.lock", FORMAT_1.replace('"format": 1', '"format": 2'))
    with pytest.raises(InputError, match="liftmart.lock"):
        project.run()
