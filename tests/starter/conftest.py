import functools

import pytest

from liftmart.config.schema import json_schema

# Making it anew would be a quarter of each test.
schema_once = functools.cache(json_schema)


@pytest.fixture(autouse=True)
def inside(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr("liftmart.starter.json_schema", schema_once)
