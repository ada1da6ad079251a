"""Each result's shrunk lift and chance to win. Both come from its raw estimate, so never twice over."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from liftmart.stats.lifts import Amount, chance_to_win, standard_error
from liftmart.stats.moments import Array
from liftmart.studies.programme.inputs import Programme, amount
from liftmart.warehouse import Row

if TYPE_CHECKING:
    from liftmart.stats.shrinkage import Prior

MIN_EXPERIMENTS = 10
_SHRUNK = "shrunk_lift", "shrunk_lift_low", "shrunk_lift_high"
BY_THE_PRIOR = *_SHRUNK, "chance_to_win", "prior_roles", "prior_experiments", "is_in_prior"
_PERCENTILES = {"lift_p10": 0.1, "lift_p50": 0.5, "lift_p90": 0.9}


def shrink(programme: Programme) -> list[Row]:
    """Fills in the columns of the programme's results, and returns the rows of lift_priors."""
    config, by_metric = programme.config, defaultdict[str, list[Row]](list)
    for name, experiment in sorted(config.experiments.items()):
        is_doubted = any(a["recommendation"] == "investigate" for a in programme.advice_of[name])
        counts = programme.is_finished(name) and not is_doubted
        for row in (row for row in programme.results_of[name] if row["metric"] in config.metrics):
            row |= dict.fromkeys(BY_THE_PRIOR) | {"is_in_prior": False}
            if effect := amount(row, "effect", "ci_low", "ci_high"):
                gain = config.metrics[row["metric"]].gain(effect.value)
                row["chance_to_win"] = chance_to_win(gain, row["se"], row["control_mean"])
            lift = amount(row, "lift", "lift_ci_low", "lift_ci_high")
            # A holdout measures many launches at once, so it is like none of the others.
            if lift and lift.low < lift.value < lift.high and not experiment.holdout_for:
                row["lift_se"] = standard_error(lift, programme.status[name]["alpha"])
                row["is_in_prior"] = counts and row["verdict"] != "pending"
                by_metric[row["metric"]].append(row)

    priors = []
    for name, metric in config.metrics.items():
        for roles, evidence, rows in _pools(by_metric[name]):
            summary: Row = {"metric": name, "roles": roles, "n_experiments": _count(evidence)}
            summary |= {"n_needed": MIN_EXPERIMENTS} | dict.fromkeys(_PERCENTILES)
            if _count(evidence) >= MIN_EXPERIMENTS:
                prior = _fitted(evidence)
                _apply(prior, rows, metric.better == "higher", config.alpha)
                for row in rows:
                    row |= {"prior_roles": roles, "prior_experiments": summary["n_experiments"]}
                quantiles = prior.quantiles(list(_PERCENTILES.values()))
                summary |= zip(_PERCENTILES, quantiles.tolist(), strict=True)
            priors.append(summary)
    return priors


def shrunk_lift(row: Row) -> Amount | None:
    lift = amount(row, *_SHRUNK)
    return lift and lift._replace(shared=row.get("shared", 0))


def _pools(rows: list[Row]) -> Iterator[tuple[str, list[Row], list[Row]]]:
    """Each has its name, the results that it is fitted to, and those that it shrinks.

    Experiments move a metric more when they aim at it, so where there are enough the two are kept apart.
    """
    by_role, rest = defaultdict[str, list[Row]](list), []
    for row in rows:
        by_role["primary" if row["role"] == "primary" else "other"].append(row)
    for roles, own in sorted(by_role.items(), reverse=True):
        evidence = [row for row in own if row["is_in_prior"]]
        if _count(evidence) >= MIN_EXPERIMENTS:
            yield roles, evidence, own
        else:
            rest += own
    if rest:
        yield "all", [row for row in rows if row["is_in_prior"]], rest


def _count(rows: list[Row]) -> int:
    return len({row["experiment_id"] for row in rows})


def _estimates(rows: list[Row]) -> tuple[Array, Array, list[str]]:
    lifts, errors = np.array([(row["lift"], row["lift_se"]) for row in rows]).T
    return lifts, errors, [row["experiment_id"] for row in rows]


def _fitted(rows: list[Row]) -> "Prior":
    # A run that has nothing to estimate and no prior should not wait for SciPy.
    from liftmart.stats.shrinkage import Prior

    return Prior.fitted(*_estimates(rows))


def _apply(prior: "Prior", rows: list[Row], is_higher_better: bool, alpha: float) -> None:
    """What the others did may lessen a clear result, but it may not turn it round."""

    def update(own: "Prior", some: list[Row]) -> None:
        found = np.transpose(own.posterior(*_estimates(some), alpha)).tolist()
        for row, (*shrunk, above_zero, shared) in zip(some, found, strict=True):
            chance = above_zero if is_higher_better else 1 - above_zero
            row |= dict(zip(_SHRUNK, shrunk, strict=True), chance_to_win=chance, shared=shared)

    update(prior, rows)
    if overruled := [row for row in rows if _is_overruled(row)]:
        update(prior.mirrored(), overruled)


def _is_overruled(row: Row) -> bool:
    if row["verdict"] not in ("better", "worse"):
        return False
    is_favoured = row["chance_to_win"] > 0.5
    return bool(is_favoured != (row["verdict"] == "better") or row["shrunk_lift"] * row["lift"] < 0)
