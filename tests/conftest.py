import gc
from pathlib import Path

import pytest
from dbt_common.tests import enable_test_caching

from tests.project import Project

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

# Most of a small run is dbt parsing the same macros again.
enable_test_caching()
gc.set_threshold(200_000)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def real_data():
    if not SHARED_DATA.exists():
        pytest.skip("the public data sets are not beside this clone")
    return SHARED_DATA
