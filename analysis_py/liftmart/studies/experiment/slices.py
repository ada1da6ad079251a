"""The headline again, for each segment, each day, and each variant of an overlapping experiment."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np

from liftmart.checks import Check
from liftmart.stats import inference, randomisation
from liftmart.stats.moments import Array, Moments
from liftmart.stats.quantiles import Distribution
from liftmart.stats.sequential import allow_for_looks
from liftmart.studies.experiment.data import ExperimentData
from liftmart.studies.experiment.estimates import Estimate
from liftmart.studies.experiment.headline import headlines
from liftmart.studies.experiment.periods import PeriodRecord, PeriodSample
from liftmart.studies.experiment.records import Label, Record, Reduced
from liftmart.studies.experiment.testing import tested
from liftmart.warehouse import Row

_BATCHES_AT_ONCE = 20
_Batch = Moments | list[Distribution] | list[PeriodSample]


@dataclass(frozen=True)
class _Slice:
    by: str
    label: str
    n: Array  # units, by stratum and arm
    estimates: tuple[Estimate, ...]  # for each variant but the control


def segment_rows(data: ExperimentData, metric: str) -> Iterator[Row]:
    if (whole := data.record("outcome", metric).whole) is None:
        return
    for segment_by in (by for by in data.experiment.segments if by not in data.late_attributes):
        segments = list(_slices(data, data.headline_record("segment", metric, segment_by), whole))
        # A cluster in several segments ties their estimates together, and the test assumes not.
        is_nested = sum(segment.n.sum() for segment in segments) == whole.n.sum()
        for arm, variant in data.treatments:
            p_values = _heterogeneity(data, segments, arm) if is_nested else (math.nan, math.nan)
            key: Row = {"variant": variant, "segment_by": segment_by, "is_exploratory": True}
            key |= zip(
                ("heterogeneity_p_value", "heterogeneity_one_look_p_value"), p_values, strict=True
            )
            for segment in segments:
                yield (key | {"segment": segment.label} | vars(segment.estimates[arm - 1]))


def daily_estimates(
    data: ExperimentData, metric: str, baseline: int, arm: int
) -> dict[date, Estimate]:
    """From the windows that had closed by each day."""
    found: dict[date, Estimate] = {}
    for labels, batch in _running(data, metric):
        [estimates] = headlines([batch], arm, data.plain_method, data.analysis, baseline)
        found |= {
            date.fromisoformat(day): e for (_, day), e in zip(labels, estimates, strict=True) if day
        }
    return found


def daily_rows(data: ExperimentData) -> Iterator[Row]:
    batches = ((m, *batch) for m in data.experiment.roles for batch in _running(data, m))
    for metric, day in _estimated(data, batches):
        for arm, variant in data.treatments if day.label else ():
            key = {"metric": metric, "variant": variant, "day": date.fromisoformat(day.label)}
            yield key | vars(day.estimates[arm - 1])


def overlap_checks(data: ExperimentData) -> Iterator[Check]:
    """For each experiment that shares profiles: are the arms independent, and do effects add?"""
    # For each primary, a slice for each of the other's variants.
    others: dict[str, list[list[_Slice]]] = {}
    for metric in data.experiment.primary:
        slices = _slices(data, data.record("overlap", metric), data.record("outcome", metric).whole)
        for other, own in itertools.groupby(slices, lambda found: found.by):
            if other not in data.built.meant_to_overlap.get(data.name, ()):
                others.setdefault(other, []).append(list(own))
    for other, by_metric in sorted(others.items()):
        fullest = max(by_metric, key=lambda slices: sum(found.n.sum() for found in slices))
        tables = np.stack([found.n for found in fullest], axis=2)
        p = randomisation.independence(tables)
        yield tested(
            "dependent_assignment",
            other,
            allow_for_looks(p, tables.sum()) if data.is_open else p,
            f"Variants here go together with those of {other}, so its effect may pass for this "
            "one's. Give each experiment its own salt.",
            f"Variants here show no tie to those of {other}.",
            float(tables.sum()),
            severity="warn",
        )
        p_values = [
            _heterogeneity(data, own, arm)[0] for own in by_metric for arm, _ in data.treatments
        ]
        yield tested(
            "interaction",
            other,
            min((p for p in inference.holm(p_values) if not math.isnan(p)), default=math.nan),
            f"A primary's effect depends on the variant of {other}, so it may change when that ends.",
            f"No primary's effect is shown to depend on the variant of {other}.",
            severity="warn",
        )


def _running(data: ExperimentData, metric: str) -> Iterator[tuple[list[Label], _Batch]]:
    is_clustered = bool(data.experiment.cluster)
    record = data.headline_record("running" if is_clustered else "outcome", metric)
    return record.slices(not is_clustered)


def _slices(
    data: ExperimentData, record: Record | PeriodRecord, whole: Reduced | None
) -> Iterator[_Slice]:
    """Each slice weighs its strata as the whole does."""
    batches = record.slices(weights=whole.unit_weights if whole else None)
    return (found for _, found in _estimated(data, (("", *batch) for batch in batches)))


def _estimated(
    data: ExperimentData, batches: Iterator[tuple[str, list[Label], _Batch]]
) -> Iterator[tuple[str, _Slice]]:
    """Each batch comes with its metric and its labels."""
    while several := list(itertools.islice(batches, _BATCHES_AT_ONCE)):
        reduced = [batch for *_, batch in several]
        found = (
            headlines(reduced, arm, data.plain_method, data.analysis) for arm, _ in data.treatments
        )
        for (metric, labels, batch), *by_arm in zip(several, *found, strict=True):
            sizes = batch.n if isinstance(batch, Moments) else [counts.n for counts in batch]
            for (by, label), n, *estimates in zip(labels, sizes, *by_arm, strict=True):
                yield metric, _Slice(by, label, n, tuple(estimates))


def _heterogeneity(data: ExperimentData, slices: list[_Slice], arm: int) -> tuple[float, float]:
    """The p-value that allows for any daily looks, and that of one look."""
    sound = [estimate for found in slices if not (estimate := found.estimates[arm - 1]).caveat]
    p = inference.heterogeneity(
        [e.effect for e in sound], [e.se for e in sound], [e.df for e in sound]
    )
    is_watched = data.analysis.stopping != "fixed" or data.is_open
    return allow_for_looks(p, sum(e.n_units for e in sound)) if is_watched else p, p
