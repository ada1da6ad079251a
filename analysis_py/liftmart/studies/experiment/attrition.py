"""result_attrition: from an experiment's analysed profiles to those that each result compares."""

from collections.abc import Iterator, Sequence

from liftmart.studies.experiment.data import ExperimentData
from liftmart.warehouse import Row

_UNKNOWN = "n_immature", "n_log_gap", "n_missing"


def attrition_rows(data: ExperimentData, results: Sequence[Row]) -> Iterator[Row]:
    for result in results:
        metric, pair = result["metric"], (data.experiment.control, result["variant"])
        own = [row for row in data.coverage[metric] if row["variant"] in pair]
        totals = {c: sum(row[c] for row in own) for c in ("n_assigned", "n_complete", *_UNKNOWN)}
        n_analysed = data.covered(metric, "n_assigned")
        n_compared = result["n_control"] + result["n_treatment"]
        yield {
            **{key: result[key] for key in ("metric", "variant", "percentile")},
            "n_analysed": n_analysed,
            "n_in_other_variants": n_analysed - totals["n_assigned"],
            **{column: totals[column] for column in _UNKNOWN},
            "n_unmatched": totals["n_complete"] - n_compared,
            "n_compared": n_compared,
        }
