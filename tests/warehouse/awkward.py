"""The parity project in a test's folder, and a comparison of two runs' marts."""

from liftmart.config import read_config
from liftmart.dbt.project import find_project
from liftmart.parity import awkward
from liftmart.parity.comparison import MARTS, OF_STUDIES, differences
from liftmart.runs.workspace import reading

AS_OF, ODD, CONFIG, draw = awkward.AS_OF, awkward.ODD, awkward.CONFIG, awkward.draw


def write(project):
    awkward.write(project.folder)


def write_views(project, part, seconds="1"):
    awkward.write_views(project.folder, part, seconds)


def marts_of(project, target=None, marts=MARTS + OF_STUDIES):
    with reading(find_project(read_config(project.config), project.config, target)) as warehouse:
        warehouse.prefetch_published(marts)
        return {name: warehouse.read_published(name) for name in marts}


def assert_same_marts(found, wanted):
    lines = [f"{n}: {line}" for n, rows in wanted.items() for line in differences(found[n], rows)]
    assert not lines, "\n".join(lines[:20])
