"""A selection-bias study's rows: the index along φ, its intervals, and whether to believe it."""

import math
from collections.abc import Iterator

import numpy as np

from liftmart.config import Config
from liftmart.errors import InputError
from liftmart.stats.selection.diagnostics import Index, held_out_correlation, tipping_point
from liftmart.stats.selection.means import MeanBias
from liftmart.stats.selection.proportions import ProportionBias
from liftmart.stats.selection.sides import Sample
from liftmart.stats.slopes import UNITS_PER_COEFFICIENT
from liftmart.studies.selection.checks import check_sides, nobody_missing
from liftmart.studies.selection.inputs import read_answers, read_population, read_sample, read_sums
from liftmart.warehouse import Row, Warehouse

PHIS = np.arange(21) / 20
WEAK_PROXY = 0.4
MAX_OVERFIT = 0.1
MIN_ANSWERS = 30
DRAWS = 10_000

_NUMBERS = """
    proxy_correlation held_out_correlation smub smab mub adjusted_mean adjusted_low adjusted_high
    overall_low overall_high overall_mub_low overall_mub_high tipping_phi
""".split()  # noqa: SIM905


def result_rows(config: Config, name: str, warehouse: Warehouse) -> Iterator[Row]:
    study, place = config.selection_bias[name], f"selection_bias.{name}"
    sums = read_sums(place, name, study, warehouse)
    for outcome in study.outcomes:
        own, threshold = sums[outcome], study.thresholds.get(outcome)
        population = read_population(place, study, sums.get(""), own)
        row = dict.fromkeys(_NUMBERS, math.nan) | {
            "outcome": outcome,
            "method": "mubp" if own["is_binary"] else "smub",
            "n_sample": own["n"],
            "n_population": population.size,
            "sample_mean": own["centres"][-1],
            "threshold": threshold,
        }
        sample = None
        if own["n"] >= MIN_ANSWERS:
            sample = read_sample(own, read_answers(name, outcome, own, warehouse))
            check_sides(place, outcome, sample, population, own)
        reason = nobody_missing(config, study, outcome, own["n"] == population.size)
        if reason := reason or _too_little(sample, own["is_binary"]):
            yield from (
                row | {"phi": phi, "verdict": "insufficient_data", "reason": reason} for phi in PHIS
            )
            continue
        assert sample
        if own["is_binary"] and population.covariance is None:
            raise InputError(
                f"{place}: {outcome} is 0/1, and MUBP needs the spread of the proxy in the population, "
                "which population_means can't give. Give population: its rows, or a weighted sample of them."
            )
        index = (ProportionBias if own["is_binary"] else MeanBias)(sample, population)
        yield from (row | point for point in curve(index, threshold, config.alpha))


def _too_little(sample: Sample | None, is_binary: bool) -> str | None:
    if sample is None:
        return f"Fewer than {MIN_ANSWERS} people answered."
    outcome, rank = sample.rows[:, -1], sample.directions()[0].shape[1]
    if outcome.min() == outcome.max() or not rank:
        return "The outcome, or every auxiliary, is the same for all who answered."
    if sample.n < rank + MIN_ANSWERS // 2:
        return f"{sample.n:,} answers can't fit {rank} slopes."
    if is_binary and min(outcome.sum(), (1 - outcome).sum()) < UNITS_PER_COEFFICIENT:
        return f"Fewer than {UNITS_PER_COEFFICIENT} people gave the rarer answer."
    return None


def curve(index: Index, threshold: float | None, alpha: float) -> Iterator[Row]:
    rng, mean = np.random.default_rng(0), float(index.sample.mean[-1])
    held_out = held_out_correlation(index, rng)
    verdict, reason = _judge(index.correlation, held_out)
    shared: Row = {"proxy_correlation": index.correlation, "held_out_correlation": held_out}

    def interval(phi: np.ndarray) -> tuple[float, float]:
        """Of the bias. A proxy that can't bound it gives none."""
        if verdict != "bounded":
            return math.nan, math.nan
        low, high = np.quantile(index.drawn_bias(phi, rng), [alpha / 2, 1 - alpha / 2])
        return float(low), float(high)

    low, high = interval(rng.random(DRAWS))
    shared |= {
        "verdict": verdict,
        "reason": reason,
        "overall_mub_low": low,
        "overall_mub_high": high,
    }
    shared |= {"overall_low": mean - high, "overall_high": mean - low}
    if threshold is not None and verdict == "bounded":
        shared["tipping_phi"] = tipping_point(index, threshold)
    sd = math.sqrt(index.sample.covariance[-1, -1])
    biases = index.bias(PHIS) if index.correlation > 1e-9 else np.full(len(PHIS), np.nan)
    for phi, bias in zip(PHIS, biases, strict=True):
        low, high = interval(np.full(DRAWS, phi))
        point = {"phi": phi, "mub": bias, "smub": bias / sd, "smab": (bias - biases[0]) / sd}
        yield (
            shared
            | point
            | {
                "adjusted_mean": mean - bias,
                "adjusted_low": mean - high,
                "adjusted_high": mean - low,
            }
        )


def _judge(correlation: float, held_out: float) -> tuple[str, str]:
    if correlation - held_out > MAX_OVERFIT and correlation >= WEAK_PROXY:
        return "cannot_bound", (
            f"The data can't bound the bias: the proxy overfits, with r = {correlation:.2f} in the "
            f"sample but {held_out:.2f} on answers held out. Use fewer auxiliaries."
        )
    if not min(correlation, held_out) >= WEAK_PROXY:
        return "cannot_bound", (
            f"The data can't bound the bias: the proxy is weak, with r = {min(correlation, held_out):.2f}, "
            f"below {WEAK_PROXY}. Find auxiliaries that predict the outcome."
        )
    return "bounded", f"The proxy holds up on answers held out, with r = {held_out:.2f}."
