"""What a ranking is worth, as the rows of the marts."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np

from liftmart.stats.observational.averages import Estimate, arm_scores
from liftmart.stats.observational.groups import GROUPS, share_bounds
from liftmart.stats.observational.sample import Indices, Mask
from liftmart.stats.observational.targeting import ranks
from liftmart.studies.observational.effect_rows import interval_of
from liftmart.studies.observational.effects import Effect
from liftmart.studies.observational.ranking import MIN_UNITS, Ranking
from liftmart.warehouse import Row

MIN_PICKED = 10  # in each arm, for a pick's effect to be measured
_CURVE_STEPS = 20


def unranked_row(basis: Effect) -> Row:
    reason = (
        basis.distrust
        or basis.caveat
        or f"A ranking needs {MIN_UNITS} independent units in each arm."
    )
    verdict = "untrusted" if basis.distrust else "insufficient_data"
    return {"n_scored": 0, "n_targeted": 0, "p_value": None, "verdict": verdict, "reason": reason}


def verdict_row(ranking: Ranking) -> Row:
    verdict, reason = ranking.verdict
    if left_out := int((~ranking.own.has_overlap).sum()):
        reason += f" {left_out:,} units lack counterparts in the other arm, and come last."
    return {
        "n_scored": len(ranking.own.rank),
        "n_targeted": int(ranking.own.top.sum()) * (verdict == "recommended"),
        "p_value": ranking.p_value,
        "verdict": verdict,
        "reason": reason,
    }


def _orders(ranking: Ranking) -> dict[str, Indices]:
    own = ranking.own
    responders = ranks(ranking.sign * own.scores.treated, ranking.units.seed, own.has_overlap)
    return {"uplift": own.rank, "responders": responders}


def _is_measurable(ranking: Ranking, picked: Mask) -> bool:
    sample = ranking.basis.fit.sample
    return (
        min(sample.count(picked & arm) for arm in (sample.treated, ~sample.treated)) >= MIN_PICKED
    )


def _effect_on(ranking: Ranking, picked: Mask) -> Estimate:
    if picked.all():
        return ranking.basis.headline
    return ranking.evaluation.mean(picked) if _is_measurable(ranking, picked) else Estimate()


def policy_rows(ranking: Ranking) -> Iterator[Row]:
    k, judged, alpha = int(ranking.own.top.sum()), ranking.basis.fit.rows, ranking.alpha
    picks = {policy: order[judged] <= k for policy, order in _orders(ranking).items()}
    # A random pick's expected effect is everyone's.
    for policy, picked in (picks | {"random": np.ones(judged.sum(), bool)}).items():
        each, advantage = _effect_on(ranking, picked), Estimate()
        if policy != "uplift" and all(
            _is_measurable(ranking, p) for p in (picks["uplift"], picked)
        ):
            advantage = ranking.evaluation.advantage(picks["uplift"], picked)
        row = interval_of(each, alpha) | interval_of(advantage, alpha, "advantage_")
        yield row | interval_of(each.times(k), alpha, "total_") | {"policy": policy, "n_picked": k}


def curve_rows(ranking: Ranking) -> Iterator[Row]:
    """The Qini curve: the total effect of treating each share of the units, in each order."""
    n, orders = int(ranking.own.has_overlap.sum()), _orders(ranking)
    for policy in *orders, "random":
        for step in range(1, _CURVE_STEPS + 1):
            k, each = round(n * step / _CURVE_STEPS), ranking.basis.headline
            if policy in orders:
                each = _effect_on(ranking, orders[policy][ranking.basis.fit.rows] <= k)
            row = {"policy": policy, "share": step / _CURVE_STEPS, "n_picked": k}
            yield row | interval_of(each.times(k), ranking.alpha, "total_")


def calibration_rows(ranking: Ranking) -> Iterator[Row]:
    judged = ranking.basis.fit.rows
    order, cate = np.argsort(ranking.own.rank[judged]), ranking.own.scores.cate[judged]
    for number, rows in enumerate(np.array_split(order, 10 if len(order) >= 2000 else 5), start=1):
        measured = _effect_on(ranking, np.bincount(rows, minlength=len(order)) > 0)
        row = {"bin": number, "n_units": len(rows), "predicted": cate[rows].mean()}
        yield row | interval_of(measured, ranking.alpha)


def group_rows(ranking: Ranking) -> Iterator[Row]:
    fit, scores = ranking.basis.fit, ranking.own.scores
    if (labels := ranking.groups(scores)) is None:
        return
    without, given = ranking.chances(scores)
    measured = arm_scores(fit.sample, fit.fitted)
    if ranking.sign < 0:
        measured = 1 - measured[0], 1 - measured[1]
    bounds = share_bounds(fit.sample, (without[fit.rows], given[fit.rows]), measured, ranking.alpha)
    for i, group in enumerate(GROUPS):
        yield {"unit_group": group, "n_likeliest": int((labels == i).sum())} | asdict(bounds[group])
