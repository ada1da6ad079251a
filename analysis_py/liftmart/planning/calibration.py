"""A/A tests: the user's own units, re-randomised many times, through the headline estimator."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import special

from liftmart.config import Experiment, read_config
from liftmart.errors import InputError
from liftmart.planning import switchbacks
from liftmart.planning.rehearsal import rehearse, rehearse_periods
from liftmart.runs.build import Progress, silent
from liftmart.stats.moments import Array
from liftmart.stats.quantiles import SUMS, Distribution
from liftmart.stats.units import Labels, Units
from liftmart.studies.experiment.data import ExperimentData
from liftmart.studies.experiment.estimates import Estimate
from liftmart.studies.experiment.headline import headline
from liftmart.studies.experiment.records import Record, Reduced, Term
from liftmart.warehouse import Row

_CELLS_AT_ONCE = 5_000_000
_QUANTILE_BINS = 2000


def aa(
    config: str | Path = "liftmart.yml",
    *,
    experiment: str | None = None,
    cohort: str = "ledger",
    days: int = 28,
    draws: int = 1000,
    seed: int = 0,
    as_of: str | datetime | None = None,
    target: str | None = None,
    progress: Progress = silent,
) -> pl.DataFrame:
    """Each metric's false-positive rate and coverage, for one look at one comparison."""
    if not 1 <= draws <= 100_000 or seed < 0:
        raise InputError("--draws must be from 1 to 100,000, and --seed can't be negative.")
    settings = read_config(Path(config))
    name = settings.pick_experiment(experiment)
    rows = []
    stated, options = settings.experiments[name], (days, as_of, target, progress)
    with ExitStack() as stack:
        if stated.switchback and cohort != "ledger":
            periods = rehearse_periods(
                Path(config), settings, name, [stated.switchback], cohort, *options
            )
            [data] = stack.enter_context(periods)
        else:
            data = stack.enter_context(
                rehearse(Path(config), settings, name, cohort, stated.deciding, *options)
            )
        for metric in data.experiment.roles:
            progress(f"Re-randomising {metric}")
            rng = np.random.default_rng(seed)
            estimates = list(_null_estimates(data, metric, stated, draws, rng))
            named = {"metric": metric, "percentile": settings.metrics[metric].percentile}
            rows.append(named | _summary(estimates, settings.alpha))
    return pl.DataFrame(rows)


def _null_estimates(
    data: ExperimentData, metric: str, design: Experiment, draws: int, rng: np.random.Generator
) -> Iterator[Estimate]:
    record = data.record("outcome", metric)
    whole = record.whole
    if whole is None and metric not in data.experiment.deciding:
        return
    if whole is None:
        raise InputError(
            f"No profile has a known {metric} yet. Try --cohort with the name of a log."
        )
    if design.switchback and not isinstance(whole, Distribution):
        yield from switchbacks.null_estimates(data, metric, design.planned_weights, draws, rng)
        return
    if isinstance(whole, Distribution):
        bins = _unit_bins(data, metric)
        units = bins.unique("unit", maintain_order=True)
    else:
        units, terms = _units(data, metric, record)
    stratum = units["place"].to_numpy()

    # The real arms' sizes are kept. A cohort from a log has none, so it takes the planned ones.
    has_arms = (whole.n.sum(axis=0) > 0).sum() > 1
    labels = units["arm"].to_numpy() if has_arms else _planned_labels(design, stratum)
    n_arms = int(labels.max()) + 1
    chunk = max(_CELLS_AT_ONCE // len(labels), 1)
    for done in range(0, draws, chunk):
        arms = np.tile(labels.astype(np.int8), (min(chunk, draws - done), 1))
        for place in np.unique(stratum):
            inside = arms[:, slice(*np.searchsorted(stratum, [place, place + 1]))]
            rng.permuted(inside, axis=1, out=inside)
        samples: Iterator[Reduced]
        if isinstance(whole, Distribution):
            samples = _distributions(replace(whole, n_arms=n_arms), bins, arms)
        else:
            shuffled = Units(
                terms,
                stratum,
                units["n_profiles"].to_numpy().astype(float),
                units.select("is_zero", "is_at_floor", "is_at_ceiling").to_numpy().astype(float),
                whole.unit_weights,
                whole.centre,
                whole.has_denominator,
                is_summed=bool(design.cluster) and design.weight_by == "profile",
            ).moments(arms, n_arms)
            samples = (replace(sample, past=whole.past) for sample in shuffled)
        for sample in samples:
            for arm in range(1, n_arms):
                yield headline(sample, arm, data.plain_method, data.analysis)


def _units(data: ExperimentData, metric: str, record: Record) -> tuple[pl.DataFrame, Array]:
    """A row for each randomised unit, and its values of the record's terms."""
    warehouse = data.built.warehouse
    own = warehouse.among("metric", [metric])
    slots = dict(
        warehouse.read(
            "int_liftmart__covariates", f"{own} and list_name = 'covariates'", "covariate, slot"
        ).rows()
    )
    rows = warehouse.read("int_liftmart__observations", f"{own} and is_known")

    def value(term: Term) -> pl.Expr:
        if term.level is not None:
            has_level = pl.col(f"level_{slots[term.covariate]}").eq_missing(term.level)
            return has_level - has_level.mean()
        return pl.col(
            f"covariate_{slots[term.covariate]}" if term.covariate else term.role
        ).fill_null(1)

    values = {f"term_{position}": value(term) for position, term in enumerate(record.terms)}
    total = pl.col("outcome_value", *values).sum()
    rows = (
        data.layout.placed(rows.with_columns(**values))
        .group_by("place", "arm", unit=pl.coalesce("cluster_id", "profile_id"))
        .agg(
            total if data.experiment.weight_by == "profile" else total / pl.len(),
            pl.col("is_at_floor", "is_at_ceiling").all(),
            n_profiles=pl.len(),
        )
        .with_columns(is_zero=pl.col("outcome_value") == 0)
        .sort("place", "unit")
    )
    return rows, rows.select(list(values)).to_numpy()


def _planned_labels(design: Experiment, stratum: Labels) -> Labels:
    """Arms in their planned shares, spread evenly along the rows and so within each stratum."""
    weights = design.planned_weights
    golden = (np.arange(len(stratum)) * (5**0.5 - 1) / 2) % 1
    return np.searchsorted(np.cumsum(weights) / sum(weights), golden, side="right")


def _unit_bins(data: ExperimentData, metric: str) -> pl.DataFrame:
    """A row for each randomised unit and bin. Units are numbered from 0, in the order of their strata."""
    warehouse = data.built.warehouse
    analysis = data.read("int_liftmart__analyses").filter(metric=metric)["analysis_id"].item()
    rows = warehouse.read(
        "int_liftmart__unit_bins", f"analysis_id = {analysis} and record = 'outcome'"
    )
    rows = (
        data.layout.placed(rows)
        .with_columns(copy=pl.int_ranges(pl.col("copies").cast(pl.Int64)), profiles="n_profiles")
        .explode("copy")
    )
    # A group's key differs from run to run, so units are put in order by what they hold.
    unit = "place", "arm", "slice", "unit_key", "copy"
    held = (pl.col("bin") * pl.col("mass")).sort().sum().over(unit)
    rows = rows.sort("place", "arm", held, *unit[2:])
    return rows.with_columns(unit=pl.struct(unit).rle_id())


def _distributions(whole: Distribution, bins: pl.DataFrame, arms: Labels) -> Iterator[Distribution]:
    coarse = (pl.col("bin").rank("dense") * _QUANTILE_BINS / pl.col("bin").n_unique()).ceil()
    bins = bins.with_columns(bin=coarse.cast(pl.Int64)).with_columns(
        group=pl.struct("place", "bin").rank("dense") - 1
    )
    groups = (
        bins.group_by("group")
        .agg(pl.min("place", "bin", "lowest"), pl.max("highest"))
        .sort("group")
    )
    shared: dict[str, Any] = {
        name: groups[column].to_numpy().repeat(whole.n_arms)
        for name, column in {
            "stratum": "place",
            **{c: c for c in ("bin", "lowest", "highest")},
        }.items()
    }
    template = replace(whole, **shared, arm=np.tile(np.arange(whole.n_arms), groups.height))
    unit, group = (bins[name].to_numpy().astype(np.int64) for name in ("unit", "group"))
    sums = {name: bins[name].to_numpy().astype(float) for name in SUMS}
    for drawn in arms:
        cell = group * whole.n_arms + drawn[unit]
        totals: dict[str, Any] = {
            k: np.bincount(cell, v, len(template.arm)) for k, v in sums.items()
        }
        yield replace(template, **totals)


def _summary(estimates: list[Estimate], alpha: float) -> Row:
    judged = [estimate for estimate in estimates if not estimate.caveat]
    false_positives = sum(e.p_value < alpha for e in judged)
    bounded = [e for e in judged if not np.isnan(e.lift_ci_low)]
    # How rarely a test that held its level would give this many.
    chance = special.bdtrc(false_positives - 1, len(judged), alpha) if false_positives else 1
    return {
        "method": estimates[0].method if estimates else None,
        "n_units": estimates[0].n_units if estimates else 0,
        "n_tests": len(estimates),
        "n_without_verdict": len(estimates) - len(judged),
        "false_positive_rate": false_positives / len(judged) if judged else None,
        "coverage": np.mean([e.ci_low <= 0 <= e.ci_high for e in judged]) if judged else None,
        "lift_coverage": np.mean([e.lift_ci_low <= 0 <= e.lift_ci_high for e in bounded])
        if bounded
        else None,
        "holds_level": bool(chance >= 0.001) if judged else None,
    }
