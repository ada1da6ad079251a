"""A randomised experiment: its estimates, its checks, and what to do about it."""

from collections.abc import Mapping

from liftmart.studies.experiment import section
from liftmart.studies.kind import Built, StudyKind
from liftmart.warehouse import Rows


def analyse(built: Built, name: str) -> Mapping[str, Rows]:
    # Every run imports this module, and one that has nothing to estimate should not wait for SciPy.
    from liftmart.studies.experiment.analysis import experiment_rows
    from liftmart.studies.experiment.data import ExperimentData

    return experiment_rows(ExperimentData(built, name))


KIND = StudyKind(
    marts=(
        *("experiment_results", "experiment_estimates", "experiment_checks"),
        *("experiment_recommendations", "segment_results", "results_over_time"),
        *("results_so_far", "variant_comparisons", "effect_by_day", "experiment_links"),
        "result_attrition",
    ),
    history="result_history",
    analyse=analyse,
    section=section,
)
