"""The manual's commands, queries and scripts, run in order. Each test builds one warehouse."""

import pytest

from tests.manual.pages import EXAMPLES, README, TUTORIAL
from tests.manual.reader import call, follow

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def in_the_project(project, monkeypatch):
    monkeypatch.chdir(project.folder)


def test_the_tutorial_prints_what_it_quotes(project):
    follow(TUTORIAL.examples)
    assert "is valid" in call("liftmart validate")  # after its last edit
    assert project.rows("select status from experiment_checks where check_name = 'plan'") == [
        ("pass",)
    ]


def test_the_readme_leads_from_two_files_to_a_report(project):
    project.derive(
        "assignments.csv",
        """
        select 'P' || i as profile_id, if(i % 2 = 0, 'old', 'new') as variant,
            timestamp '2026-01-10' + to_minutes(i * 5) as assigned_at
        from range(2000) t(i)
        """,
    )
    project.derive(
        "views.csv",
        """
        select 'P' || hash(i, 1) % 2000 as profile_id,
            timestamp '2026-01-01' + to_minutes(i * 7) as occurred_at, hash(i, 2) % 900 as watched_seconds
        from range(6000) t(i)
        """,
    )
    follow(README.examples)
    assert project.rows("select variant from experiment_recommendations") == [("new",)]
    assert (project.folder / "report/index.html").exists()


def test_every_other_pages_examples_run_on_the_demo(project):
    call("liftmart demo .")
    project.derive(
        "stores.csv", "select i % 3 + 1 as Promotion, i as SalesInThousands from range(90) t(i)"
    )
    others = [example for example in EXAMPLES if example.page not in (README.name, TUTORIAL.name)]
    inits = [example for example in others if example.text.startswith("liftmart init")]
    # Commands come last, since some of them change the project.
    follow(sorted((e for e in others if e not in inits), key=lambda e: e.language == "sh"))
    project.config.unlink()
    follow(inits)
    assert "SalesInThousands" in project.config.read_text()
