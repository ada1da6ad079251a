"""One module a kind of study: it reads marts, calls stats, and returns rows."""

from collections.abc import Mapping
from importlib import import_module
from typing import Protocol, cast

import polars as pl

from liftmart.config import Config
from liftmart.warehouse import Rows, Warehouse


class Kind(Protocol):
    def analyse(self, config: Config, name: str, warehouse: Warehouse) -> Mapping[str, Rows]:
        """One study's rows, by mart. The run adds its name and stamps."""

    def headline(self, results: pl.DataFrame) -> pl.DataFrame:
        """The rows of its first mart that history keeps."""


def module_of(kind: str) -> Kind:
    return cast(Kind, import_module(f"liftmart.studies.{kind}"))
