"""The headline again, for each segment, each day, and each variant of an overlapping experiment."""

import math
from collections.abc import Iterator
from dataclasses import asdict, replace
from datetime import date

import numpy as np

from liftmart.checks import Check
from liftmart.stats import inference, randomisation
from liftmart.stats.sequential import allow_for_looks
from liftmart.studies.estimates import Estimate
from liftmart.studies.headline import headline
from liftmart.studies.records import Sample
from liftmart.studies.study import Study
from liftmart.studies.testing import tested
from liftmart.warehouse import Row


def segment_rows(study: Study, metric: str, whole: Sample) -> Iterator[Row]:
    for segment_by in (by for by in study.experiment.segments if by not in study.late_attributes):
        samples = _sliced(study, "segment", metric, segment_by, whole)
        # A cluster in several segments ties their estimates together, and the test assumes not.
        is_nested = sum(sample.n.sum() for sample in samples.values()) == whole.n.sum()
        for arm, variant in study.treatments:
            found = [headline(s, arm, study.plain_method, study.analysis) for s in samples.values()]
            p = _heterogeneity(study, found) if is_nested else math.nan
            key = {"variant": variant, "segment_by": segment_by, "is_exploratory": True}
            for segment, estimate in zip(samples, found, strict=True):
                yield key | {"segment": segment, "heterogeneity_p_value": p} | asdict(estimate)


def daily_rows(study: Study, metric: str) -> Iterator[Row]:
    if study.experiment.cluster:
        running = study.record("running", metric)
        days = ((day, running.weighted(sample)) for day, sample in running.slices())
    else:
        days = (pair for pair in study.record("outcome", metric).cumulative())
    for day, sample in days:
        for arm, variant in study.treatments if day else []:
            estimate = headline(sample, arm, study.plain_method, study.analysis)
            yield {"variant": variant, "day": date.fromisoformat(day)} | asdict(estimate)


def overlap_checks(study: Study, wholes: dict[str, Sample | None]) -> Iterator[Check]:
    """For each experiment that shares profiles: are the arms independent, and do effects add?"""
    primaries = {metric: whole for metric in study.experiment.primary if (whole := wholes[metric])}
    for other in sorted(
        {name for metric in primaries for name in study.slicers("overlap", metric)}
    ):
        by_metric = {
            m: _sliced(study, "overlap", m, other, whole) for m, whole in primaries.items()
        }
        fullest = max(
            by_metric.values(), key=lambda samples: sum(s.n.sum() for s in samples.values())
        )
        tables = np.stack([sample.n for sample in fullest.values()], axis=2)
        p = randomisation.independence(tables)
        yield tested(
            "dependent_assignment",
            other,
            allow_for_looks(p, tables.sum()) if study.is_open else p,
            f"Variants here go together with those of {other}, so its effect may pass for this "
            "one's. Give each experiment its own salt.",
            f"Variants here show no tie to those of {other}.",
            float(tables.sum()),
            severity="warn",
        )
        p_values = [
            _heterogeneity(
                study,
                [headline(s, arm, study.plain_method, study.analysis) for s in samples.values()],
            )
            for samples in by_metric.values()
            for arm, _ in study.treatments
        ]
        yield tested(
            "interaction",
            other,
            min((p for p in inference.holm(p_values) if not math.isnan(p)), default=math.nan),
            f"A primary's effect depends on the variant of {other}, so it may change when that ends.",
            f"No primary's effect is shown to depend on the variant of {other}.",
            severity="warn",
        )


def _sliced(study: Study, kind: str, metric: str, by: str, whole: Sample) -> dict[str, Sample]:
    slices = study.record(kind, metric, by).slices()
    return {label: replace(sample, unit_weights=whole.unit_weights) for label, sample in slices}


def _heterogeneity(study: Study, estimates: list[Estimate]) -> float:
    sound = [estimate for estimate in estimates if not estimate.caveat]
    p = inference.heterogeneity(
        [e.effect for e in sound], [e.se for e in sound], [e.df for e in sound]
    )
    is_watched = study.analysis.stopping == "anytime" or study.is_open
    return allow_for_looks(p, sum(e.n_units for e in sound)) if is_watched else p
