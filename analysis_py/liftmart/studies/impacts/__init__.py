"""An impact study: a launch that reached everyone, against a forecast of the series without it."""

import polars as pl

from liftmart.config import Config
from liftmart.warehouse import Rows, Warehouse


def analyse(config: Config, name: str, warehouse: Warehouse) -> dict[str, Rows]:
    # Every run imports this module, and only one with such a study should pay for LAPACK.
    from liftmart.studies.impacts.inputs import lay_out, read_values
    from liftmart.studies.impacts.rows import impact_rows

    study = config.impacts[name]
    place = f"impacts.{name} ({study.data.origin if study.data else f'logs.{study.log}'})"
    inputs = lay_out(place, study, read_values(place, name, study, warehouse), config.zone)
    return impact_rows(place, study, inputs, config.alpha)


def headline(results: pl.DataFrame) -> pl.DataFrame:
    return results
