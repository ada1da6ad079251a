"""Attributes whose being known may itself be an outcome, as when people enter a table by signing up.

Adjusting for one erases the effect, and splitting or filtering by one compares unlike people.
"""

import math
from collections.abc import Collection, Iterator, Mapping

import polars as pl

from liftmart.config import Config
from liftmart.errors import InputError
from liftmart.ingest.conditions import condition_columns
from liftmart.stats.moments import Moments
from liftmart.studies.experiment.records import Record

# Up to this share, or this many profiles, an unknown value takes the mean and can't move an effect.
_MAX_SHARE = 0.01
_MAX_PROFILES = 10
# So many outcomes are not absent from a group by chance.
_MIN_EXPECTED = 10
_REMEDY = (
    "Give profiles the time from which each row was true, as columns: {valid_from: ...}. "
    "If the treatment can't have changed the table, set predates_assignment: true on it."
)


def unknown_too_often(config: Config, name: str, counts: pl.DataFrame) -> dict[str, str]:
    """Of undated profiles. The design can't do without its strata or its where, so those stop it."""
    experiment = config.experiments[name]
    late: dict[str, str] = {}
    conditions = condition_columns(experiment.where, f"experiments.{name}")
    for row in counts.sort("attribute_name").to_dicts():
        attribute, many = row["attribute_name"], max(_MAX_SHARE * row["n_profiles"], _MAX_PROFILES)
        if row["n_unknown"] <= many:
            continue
        cause = (
            f"profiles ({config.sources['profiles'].origin}) has no {attribute} for "
            f"{row['n_unknown'] / row['n_profiles']:.0%} of those assigned, and does not say when "
            f"the rest got theirs, so having one may be an outcome. {_REMEDY}"
        )
        design = {"strata": experiment.strata, "where": conditions * (row["n_left_out"] > many)}
        for key in (key for key, names in design.items() if _among(attribute, names)):
            raise InputError(f"experiments.{name}: {key} can't use {attribute}: {cause}")
        pasts = [
            f"pre_{metric}"
            for metric, stated in config.metrics_of(name).items()
            if _among(attribute, [stated.pre_column or ""])
        ]
        used = _among(attribute, experiment.covariates + experiment.segments)
        late |= dict.fromkeys(used + pasts, cause)
    return late


def tied_to_outcome(
    metric: str, covariates: Collection[str], outcomes: Record, segments: Mapping[str, Record]
) -> dict[str, str]:
    """From any source: those whose unknown profiles never have the outcome, while others often do."""
    may_be_tied = any(term.level == "" and term.covariate in covariates for term in outcomes.terms)
    if not (may_be_tied or segments) or not isinstance(whole := outcomes.whole, Moments):
        return {}
    n, n_at_floor = whole.n.sum(), whole.n_usual[..., 1].sum()
    groups = dict(_unknown_covariates_at_floor(outcomes, whole))
    for name, record in segments.items():
        if (name, "(unknown)") in record.labels:
            rows = record.cells["slice"] == record.labels.index((name, "(unknown)"))
            if (size := record.cells["n"][rows].sum()) == record.cells["n_at_floor"][rows].sum():
                groups[name] = size
    return {
        name: f"{metric} never varies where {name} is unknown, so {name} seems to be filled in by "
        "that outcome. Use a column from before assignment."
        for name, size in groups.items()
        if (name in covariates or name in segments) and size * (1 - n_at_floor / n) >= _MIN_EXPECTED
    }


def _unknown_covariates_at_floor(record: Record, whole: Moments) -> Iterator[tuple[str, float]]:
    """Each covariate whose unknown profiles all have the lowest outcome, and their number."""
    if whole.has_denominator:
        return
    everyone, floor = whole.unstratified(), record.cells["lowest"].min()
    shares = everyone.n[0] / everyone.n.sum()
    mean = shares @ everyone.mean[0]
    apart = everyone.mean[0] - mean
    sizes = (everyone.n[0] - 1).clip(0) / everyone.n.sum()
    scatter = (sizes * everyone.covariance[0].T).sum(axis=-1) + (shares * apart.T) @ apart
    for i, term in enumerate(record.terms):
        height = mean[0] - floor
        if term.covariate and term.level == "" and scatter[0, i] < 0 < height:
            # A share p at the floor has the covariance -p × height with the outcome.
            share = -scatter[0, i] / height
            if share < 1 and math.isclose(share * (1 - share), scatter[i, i], rel_tol=1e-7):
                yield term.covariate, share * everyone.n.sum()


def _among(attribute: str, names: Collection[str]) -> list[str]:
    return [name for name in names if name.lower() == attribute.lower()]
