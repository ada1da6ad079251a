"""A stand-in for BigQuery. ZetaSQL analyses and evaluates each statement, on tables in memory."""

from contextlib import contextmanager
from dataclasses import replace

import pytest
import pytest_socket
from dbt.adapters.bigquery import credentials
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery

from liftmart.dbt import project
from liftmart.dbt.profiles import own_target
from tests.warehouse.bigquery_stand_in.api import Service
from tests.warehouse.bigquery_stand_in.database import PROJECT

# This method takes the token as it is, and looks for no other credentials.
OUTPUT = {
    "type": "bigquery",
    "method": "oauth-secrets",
    "token": "made-up",
    "project": PROJECT,
    "dataset": "experiments",
    "location": "EU",
    "threads": 1,
}


@contextmanager
def serving():
    """Every BigQuery client talks to the stand-in, and nothing can open a socket."""
    service = Service()
    pytest_socket.disable_socket(allow_unix_socket=True)
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(bigquery.Client, "_http", service)
            patch.setattr(credentials, "default", _never)
            patch.setattr(project, "own_target", _with_made_up_token)
            yield service
    finally:
        pytest_socket.enable_socket()


def _never(**_):
    pytest.fail("something looked for this machine's own credentials")


def _with_made_up_token(name):
    target = own_target(name)
    return replace(target, output=OUTPUT) if name == "bigquery" else target


def client():
    return bigquery.Client(PROJECT, AnonymousCredentials(), location=OUTPUT["location"])


def rows(sql):
    return [row.values() for row in client().query(sql, job_retry=None).result()]


def load(file, table):
    """Makes `dataset.table` from a Parquet file."""
    client().create_dataset(table.split(".")[0], exists_ok=True)
    options = bigquery.ParquetOptions.from_api_repr({"enableListInference": True})
    settings = bigquery.LoadJobConfig(source_format="PARQUET", parquet_options=options)
    with file.open("rb") as opened:
        client().load_table_from_file(opened, table, job_config=settings).result()
