"""Whether the arms that are compared are alike, and what else a reader of a result should know."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from liftmart.checks import Check
from liftmart.stats import randomisation
from liftmart.stats.inference import holm
from liftmart.stats.moments import Moments
from liftmart.stats.sequential import allow_for_looks
from liftmart.studies.experiment.data import ExperimentData
from liftmart.studies.experiment.records import Reduced
from liftmart.studies.experiment.testing import tested

MAX_SHARE_OF_VARIANCE = 0.25


@dataclass(frozen=True)
class _Difference:
    term: str
    covariate: str | None  # None for a metric's unknown flag
    variant: str
    size: float
    p: float
    n_units: float


def likeness_checks(data: ExperimentData) -> Iterator[Check]:
    """Covariates, and how often each metric is unknown, between arms and within strata."""
    differences = list(_differences(data))
    yield from _balance([d for d in differences if d.covariate], data.is_open or data.is_triggering)
    for metric in data.experiment.roles:
        is_changing = data.is_open or data.is_triggering or metric in data.maturing
        own = [d for d in differences if not d.covariate and d.term == metric]
        split = ", ".join(
            f"{row['variant']} {(row['n_assigned'] - row['n_complete']) / row['n_assigned']:.1%}"
            for row in data.coverage[metric]
        )
        yield tested(
            "unknown_outcomes",
            metric,
            min(_adjusted(own, is_changing), default=math.nan),
            f"{data.metric_name(metric)} is unknown more often in one variant ({split}), so those left are not alike.",
            f"Unknown: {split or 'nobody is enrolled'}.",
            data.covered(metric, "n_assigned") - data.covered(metric, "n_complete"),
            one_look=min(_adjusted(own, is_changing=False), default=math.nan),
        )


def metric_checks(data: ExperimentData, metric: str, whole: Reduced | None) -> Iterator[Check]:
    name = data.metric_name(metric)
    if n_masked := data.covered(metric, "n_masked"):
        message = f"{n_masked:,} windows of {name} have masked hours blanked, so it is too low in every arm."
        yield Check("masked_outage", metric, "warn", message, n_masked)
    if metric in data.cut and any(
        part.window != "experiment" for part in data.config.log_metrics_in([metric])
    ):
        message = (
            f"No window of {name} could close before the experiment was stopped, so each is cut there. "
            "Its values are over less time than its definition says."
        )
        yield Check("cut_windows", metric, "warn", message)
    if whole is not None and (data.experiment.strata or data.experiment.phases):
        yield _strata_used(data, metric, whole)
    if isinstance(whole, Moments) and whole.n.sum() >= 100:
        cells = data.record("outcome", metric).cells
        squares = cells["n"] @ cells["mean_square"]
        extreme = np.abs([cells["lowest"], cells["highest"]]).max()
        share = float(extreme**2 / squares) if squares else 0.0
        message = f"One {data.experiment.unit} makes {share:.0%} of the variance of {metric}."
        if share > MAX_SHARE_OF_VARIANCE:
            yield Check("dominance", metric, "warn", f"{message} Check it, or set a cap.", share)
        else:
            yield Check("dominance", metric, "pass", message, share)


def _strata_used(data: ExperimentData, metric: str, whole: Reduced) -> Check:
    is_lacking = (whole.n.min(axis=1) == 0) & (whole.n.sum(axis=1) > 0)
    names = [
        ", ".join(filter(None, [stratum, f"phase {phase}" if phase else ""]))
        for stratum, phase in data.layout.strata.filter(is_lacking).rows()
    ]
    present = set(data.layout.strata.filter(whole.n.sum(axis=1) > 0)["stratum"])
    names += [stratum for stratum in data.experiment.population if stratum not in present]
    if not names:
        return Check("strata", metric, "pass", "Every stratum has every variant.", 0)
    n_profiles = round(whole.n_profiles[is_lacking].sum())
    message = (
        f"{len(names):,} strata ({'; '.join(names[:5])}{'; ...' * (len(names) > 5)}) with "
        f"{n_profiles:,} profiles lack a variant for {data.metric_name(metric)}, "
        "and are left out of its comparisons."
    )
    return Check("strata", metric, "warn", message, n_profiles)


def _differences(data: ExperimentData) -> Iterator[_Difference]:
    """Each metric's record of everyone has the listed covariates too, which count once."""
    seen = set()
    for metric in data.experiment.roles:
        record = data.record("everyone", metric)
        for arm, variant in data.treatments:
            if (
                not isinstance(record.whole, Moments)
                or not (pair := record.whole.pair(0, arm)).n.size
            ):
                continue
            for term, size, p in zip(
                record.terms, *randomisation.balance(pair, data.design_effect), strict=True
            ):
                if term.role != "denominator" and not np.isnan(p) and (term, arm) not in seen:
                    seen.add((term, arm))
                    yield _Difference(
                        term.name, term.covariate, variant, size, p, pair.n[:, :2].sum()
                    )


def _adjusted(differences: list[_Difference], is_changing: bool) -> list[float]:
    return holm([allow_for_looks(d.p, d.n_units) if is_changing else d.p for d in differences])


def _balance(differences: list[_Difference], is_changing: bool) -> Iterator[Check]:
    """One check for each covariate, on its worst term and variant."""
    worst: dict[str, Check] = {}
    tests = zip(
        _adjusted(differences, is_changing), _adjusted(differences, False), differences, strict=True
    )
    # Rounding keeps a tie in the same order on every warehouse.
    for p, one_look, d in sorted(
        tests, key=lambda t: [round(v, 9) for v in (*t[:2], -abs(t[2].size))]
    ):
        found = f"{d.term} differs by {d.size:+.3f} standard deviations in {d.variant}"
        complaint = f"{found}. Either assignment was not random, or this was measured after it."
        all_clear = f"{found}, as chance allows."
        check = tested(
            "balance", str(d.covariate), p, complaint, all_clear, d.size, one_look=one_look
        )
        worst.setdefault(check.subject, check)
    yield from worst.values()
