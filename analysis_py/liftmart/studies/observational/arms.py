"""Who was treated and, where a design says so, with what chance."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from liftmart.checks import Check
from liftmart.config import Config, Experiment
from liftmart.config.experiments import IDLE_DAYS
from liftmart.config.observational import Observational
from liftmart.errors import InputError
from liftmart.stats.moments import Array
from liftmart.studies.experiment.data import ExperimentData
from liftmart.studies.experiment.enrolment_checks import enrolment_checks
from liftmart.studies.experiment.outcome_checks import likeness_checks
from liftmart.studies.kind import Built

_YES = "1", "true", "t", "yes", "y", "treated", "treatment"
_NO = "0", "false", "f", "no", "n", "untreated", "control"


@dataclass(frozen=True)
class Assignment:
    rows: pl.DataFrame  # without those of any third arm
    treatment: Array  # 1, 0, or NaN where it is unknown or had no alternative
    design: Array | None
    checks: list[Check]


def read_assignment(
    built: Built, study: Observational, place: str, rows: pl.DataFrame
) -> Assignment:
    checks, design = [], None
    if study.data.experiment:
        _refuse_later_covariates(built.config, study, place)
    if study.data.experiment and study.is_designed:
        experiment = built.config.experiments[study.data.experiment]
        treatment, design = arms_by_design(experiment, study.data.variant, place, rows)
        checks += _failed_checks(ExperimentData(built, study.data.experiment), study.outcomes)
    else:
        treatment = arms_by_value(study, f"{place}, column {study.treatment}", rows["treatment"])
        design = np.full(len(treatment), np.nanmean(treatment)) if study.randomised else None
    kept = ~np.isnan(treatment) | rows["treatment"].is_null().to_numpy()
    if design is not None:
        # A phase or stratum with one arm compares nothing.
        treatment[~((design > 0) & (design < 1))] = np.nan
        design = design[kept]
    if n := int(np.isnan(treatment).sum()):
        message = f"{n:,} units are left out of the estimates: they are in neither arm, or had no chance of both."
        checks.append(Check("left_out", "", "warn", message, n))
    return Assignment(rows.filter(kept), treatment[kept], design, checks)


def arms_by_value(study: Observational, place: str, column: pl.Series) -> Array:
    found = column.drop_nulls().unique().sort().to_list()
    shown, sides = _listed(found), []
    for key, stated, usual in ("treated", study.treated, _YES), ("control", study.control, _NO):
        wanted = [_folded(stated)] if stated else [] if study.treated or study.control else usual
        sides.append([value for value in found if _folded(value) in wanted])
        if stated and not sides[-1]:
            raise InputError(
                f"{place}: no row has {stated!r}, which {key} names. Its values are {shown}."
            )
    treated, control = sides
    others = [value for value in found if value not in treated + control]
    if (
        (study.treated or study.control)
        and len(set(map(_folded, others))) == 1
        and not (treated and control)
    ):
        treated, control = treated or others, control or others
    elif others and not (study.treated and study.control):
        raise InputError(
            f"{place}: its values are {shown}. A treatment is 0/1 or true/false. For any other, name "
            "the two values to compare, as treated and control."
        )
    if not (treated and control):
        raise InputError(
            f"{place}: it needs treated and untreated rows, and has {f'only {shown}' if found else 'no values'}."
            + " If an empty cell means untreated, fill it in."
            * bool(treated and column.has_nulls())
        )
    return _flags(column, treated, control)


def _folded(value: str) -> str:
    """Yes is yes, and 1.0 is 1."""
    return re.sub(r"^(\d+)\.0+$", r"\1", unicodedata.normalize("NFKC", value).strip().casefold())


def _listed(values: list[str]) -> str:
    return ", ".join(repr(value[:40]) for value in values[:6]) + ", …" * (len(values) > 6)


def _flags(column: pl.Series, treated: list[str], control: list[str]) -> Array:
    flags = dict.fromkeys(treated, 1.0) | dict.fromkeys(control, 0.0)
    return column.replace_strict(flags, default=None, return_dtype=pl.Float64).to_numpy(
        writable=True
    )


def arms_by_design(
    experiment: Experiment, variant: str | None, place: str, rows: pl.DataFrame
) -> tuple[Array, Array]:
    control = experiment.control
    variants = [v for v in rows["treatment"].drop_nulls().unique().sort() if v != control]
    if variant is None and len(variants) != 1:
        raise InputError(
            f"{place}: name the variant to compare with {control}: {_listed(variants) or 'none has profiles'}."
        )
    if variant is not None and variant not in variants:
        raise InputError(
            f"{place}: {variant!r} is not a treated variant that has profiles. Those are {_listed(variants) or 'none'}."
        )
    variant = variant or variants[0]
    treatment = _flags(rows["treatment"], [variant], [control])
    design = np.full(len(treatment), 0.5)
    for phase, weights in experiment.allocations.items():
        pair = weights.get(variant, 0), weights.get(control, 0)
        design[rows["phase"].to_numpy() == phase] = pair[0] / sum(pair) if sum(pair) else np.nan
    if experiment.allocation == "by_stratum":
        # The stratum's own share of its randomised units, which are clusters where there are any.
        flagged = rows.with_columns(
            flag=pl.Series(treatment, nan_to_null=True), unit=pl.coalesce("cluster_id", "unit_id")
        )
        share = pl.col("flag").filter(pl.col("unit").is_first_distinct()).mean().over("stratum")
        design = flagged.select(share).to_series().to_numpy()
    return treatment, design


def _refuse_later_covariates(config: Config, study: Observational, place: str) -> None:
    catalogue = config.catalogue
    metrics = {
        spelling.lower(): key
        for key, metric in config.metrics.items()
        for spelling in (metric.column or key, key, *catalogue.columns(key))
        if spelling not in catalogue.past_columns(key)
    }
    for name in (name for name in study.covariates if name.lower() in metrics):
        past = f"pre_{metrics[name.lower()]}"
        hint = f" Use {past}." if past in config.own_covariates else " Leave it out."
        raise InputError(
            f"{place}: the covariate {name} is a metric, which the treatment may have changed.{hint}"
        )


def _failed_checks(data: ExperimentData, outcomes: list[str]) -> list[Check]:
    """A design that failed its own checks has no known propensity."""
    checks = [*enrolment_checks(data), *likeness_checks(data)]
    failed = [c for c in checks if c.status == "fail" and c.check_name != "unknown_outcomes"]
    return failed + list(_early_look(data, outcomes))


def _early_look(data: ExperimentData, outcomes: list[str]) -> Iterator[Check]:
    """Intervals for one look would sooner or later mislead a daily run."""
    experiment, newest = data.experiment, data.enrolment["assigned_on"].max()
    is_recent = isinstance(newest, date) and (data.as_of.date() - newest).days <= IDLE_DAYS
    if data.is_open and (experiment.ends or experiment.stopped or is_recent):
        cause = "is still enrolling. If it has finished, say when with stopped"
    elif {name.lower() for name in data.maturing} & {name.lower() for name in outcomes}:
        cause = "has windows that are still open"
    else:
        return
    message = f"The intervals are for one look, and {data.name} {cause}."
    yield Check("early_look", data.name, "fail", message)
