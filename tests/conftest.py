import functools
import gc
from pathlib import Path

import pytest
import vl_convert
from dbt_common.tests import enable_test_caching

from tests.project import Project

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"

# Most of a small run is dbt parsing the same macros, and bundling the same charts.
enable_test_caching()
vl_convert.javascript_bundle = functools.cache(vl_convert.javascript_bundle)
gc.set_threshold(200_000)


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def real_data():
    if not SHARED_DATA.exists():
        pytest.skip("the public data sets are not beside this clone")
    return SHARED_DATA
