"""Effects by adjustment for covariates, and whom to target."""

from collections.abc import Mapping

import polars as pl

from liftmart.studies.kind import Built, StudyKind
from liftmart.studies.observational import section
from liftmart.warehouse import Rows


def analyse(built: Built, name: str) -> Mapping[str, Rows]:
    # Every run imports this module, and most need none of the learners.
    from liftmart.studies.observational.analysis import study_rows

    return study_rows(built, name)


KIND = StudyKind(
    marts=(
        *("observational_results", "observational_checks", "observational_balance"),
        *("observational_overlap", "observational_sensitivity", "uplift_results", "uplift_scores"),
        *("uplift_population_scores", "uplift_targeting", "uplift_curve", "uplift_calibration"),
        *("uplift_groups", "uplift_importance", "uplift_shap", "uplift_audience"),
    ),
    history="observational_history",
    analyse=analyse,
    section=section,
    headline=pl.col("method") == "doubly_robust",
    is_optional=True,
)
