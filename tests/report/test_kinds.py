import pytest

from liftmart import InputError
from liftmart.example.campaign import campaign
from liftmart.example.launch import launch


def test_a_stale_study_is_not_green(project):
    parts = campaign(seed=1), launch(seed=1)
    files = {name: rows for part in parts for name, rows in part.files.items()}
    for name, rows in files.items():
        rows.write_csv(project.folder / name)
    page = project.configure("\n".join(part.settings for part in parts)).run().report
    assert page.read_text().count('class="badge good"') >= 4

    for name in files:
        (project.folder / name).unlink()
    with pytest.raises(InputError):
        project.run()
    assert 'class="badge good"' not in page.read_text()
    assert page.read_text().count("<strong>Stale.</strong>") == 2
