"""How far a self-selected sample's mean may be from its population's."""

from collections.abc import Mapping

import polars as pl

from liftmart.studies.kind import Built, StudyKind
from liftmart.studies.selection import section
from liftmart.warehouse import Rows


def analyse(built: Built, name: str) -> Mapping[str, Rows]:
    from liftmart.studies.selection.analysis import result_rows

    return {"selection_bias_results": list(result_rows(built.config, name, built.warehouse))}


KIND = StudyKind(
    marts=("selection_bias_results",),
    history="selection_bias_history",
    analyse=analyse,
    section=section,
    headline=pl.col("phi").is_in(section.SHOWN),
)
