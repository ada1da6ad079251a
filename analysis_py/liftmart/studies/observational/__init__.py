"""Effects by adjustment for covariates, and whom to target."""

from collections.abc import Mapping

import polars as pl

from liftmart.config import Config
from liftmart.warehouse import Rows, Warehouse


def analyse(config: Config, name: str, warehouse: Warehouse) -> Mapping[str, Rows]:
    # Every run imports this module, and most need none of the learners.
    from liftmart.studies.observational.analysis import study_rows

    return study_rows(config, name, warehouse)


def headline(results: pl.DataFrame) -> pl.DataFrame:
    return results.filter(method="doubly_robust")
