"""results_so_far: everyone whose window has opened, and the alarm."""

from collections.abc import Iterator, Mapping

from liftmart.config import Metric
from liftmart.stats.adequacy import TOO_SKEWED
from liftmart.stats.sequential import share_of_day
from liftmart.studies.experiment.data import ExperimentData
from liftmart.studies.experiment.estimates import Estimate
from liftmart.studies.experiment.findings import Contrast
from liftmart.studies.experiment.headline import as_batch, headlines
from liftmart.studies.experiment.verdicts import Finding, gains_against_margin
from liftmart.warehouse import Row


def rows_so_far(data: ExperimentData, findings: Mapping[Contrast, Finding]) -> Iterator[Row]:
    """A metric that has no open window is as its headline."""
    roles = data.experiment.roles
    records = {
        metric: record for metric in roles if (record := data.record("so_far", metric)).labels
    }
    batches = [as_batch(data.headline_record("so_far", metric).whole) for metric in records]
    early: dict[tuple[str, int], Estimate] = {}
    for arm, _ in data.treatments:
        found = headlines(batches, arm, data.plain_method, data.analysis)
        early |= {(metric, arm): e for metric, [e] in zip(records, found, strict=True)}

    level = data.config.alpha * share_of_day(data.timeline.day_number)
    n_watched = len(data.experiment.deciding) * len(data.treatments)
    for (metric, _, arm), finding in findings.items():
        estimate = early.get((metric, arm), finding.estimate)
        record = records.get(metric) or data.record("outcome", metric)
        low, high = estimate.bounds(level)
        yield (
            vars(estimate)
            | record.observed_means(arm)
            | {
                "metric": metric,
                "variant": data.layout.variants[arm],
                "role": finding.role,
                "percentile": finding.metric.percentile,
                "ci_low": low,
                "ci_high": high,
                "is_harm": finding.role != "secondary"
                and is_harm(estimate, finding.metric, level / n_watched),
                "is_early": metric in records,
                "is_rate": record.is_binary and not finding.metric.is_ratio,
                "is_trusted": not finding.distrust,
            }
        )


def is_harm(estimate: Estimate, metric: Metric, level: float) -> bool:
    """Whether a loss is shown at this two-sided level, and is not shown to be within the margin."""
    # The bounds allow for skew, and a small arm that has stopped buying can't wait for 20 purchases.
    if estimate.caveat not in (None, TOO_SKEWED) or not metric.gain(estimate.effect) < 0:
        return False
    most = max(map(metric.gain, estimate.bounds(level)))
    return most < 0 and not (
        gains_against_margin(metric, estimate.interval(level))[0] > -metric.allowed_loss
    )
