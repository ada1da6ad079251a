"""Whether winners' shrunk lifts add up to their true ones: `python -m benchmarks.programme [DATA]`.

DATA is a folder with hillstrom.csv and cookie_cats.csv. A winner is an experiment whose 95% interval
lies above 0. Each cell pools many programmes, since one programme's total is mostly noise.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from liftmart.stats.lifts import Amount, total
from liftmart.stats.moments import Array
from liftmart.stats.shrinkage import Prior

Rng = np.random.Generator
Shape = Callable[[Rng, int], Array]
# From true lifts to what was measured of them: a column for each variant, of lifts and of errors.
Design = Callable[[Rng, Array], tuple[Array, Array]]

# True lifts, in units of a typical standard error. The prior's constants were chosen on the first eight.
SHAPES: dict[str, Shape] = {
    "normal": lambda rng, n: rng.normal(0, 1, n),
    "t with 3 df": lambda rng, n: 0.7 * rng.standard_t(3, n),
    "80% null": lambda rng, n: (rng.random(n) < 0.2) * rng.normal(1, 2, n),
    "uniform above 0": lambda rng, n: rng.uniform(0, 1.6, n),
    "Laplace": lambda rng, n: rng.laplace(0, 0.8, n),
    "exponential, less 0.5": lambda rng, n: rng.exponential(1, n) - 0.5,
    "mostly harmful": lambda rng, n: rng.normal(-0.5, 1.2, n),
    "three values": lambda rng, n: rng.choice([-1, 0, 2.5], n, p=[0.15, 0.65, 0.2]),
    "70% null, t with 4 df": lambda rng, n: (rng.random(n) < 0.3) * 2 * rng.standard_t(4, n),
    "lognormal, less 1": lambda rng, n: rng.lognormal(0, 0.8, n) - 1,
    "uniform about 0": lambda rng, n: rng.uniform(-2, 2, n),
    "logistic above 0": lambda rng, n: rng.logistic(0.5, 0.6, n),
}
_Z, _LOOKS, _BOUNDARY = 1.96, 14, 2.6


def one_look(rng: Rng, truth: Array) -> tuple[Array, Array]:
    """The variants share the control's noise."""
    errors = np.exp(rng.normal(0, 0.4, (len(truth), 1))) * np.ones_like(truth)
    noise = (rng.normal(size=truth.shape) + rng.normal(size=(len(truth), 1))) / np.sqrt(2)
    return truth + errors * noise, errors


def early_stopping(rng: Rng, truth: Array) -> tuple[Array, Array]:
    """Each stops on the first day that it crosses a flat boundary, which overstates the most."""
    days = np.arange(1, _LOOKS + 1)
    daily = np.exp(rng.normal(0, 0.4, truth.shape)) * np.sqrt(_LOOKS)
    lifts = truth + daily * rng.normal(size=(len(truth), _LOOKS)).cumsum(axis=1) / days
    errors = daily / np.sqrt(days)
    last = ((np.abs(lifts) > _BOUNDARY * errors) | (days == _LOOKS)).argmax(axis=1)[:, None]
    return np.take_along_axis(lifts, last, 1), np.take_along_axis(errors, last, 1)


def on_real_outcomes(outcomes: Array, n: int) -> Design:
    """Arms of n are drawn from real profiles, and one arm's outcomes are scaled by its true lift."""

    def design(rng: Rng, truth: Array) -> tuple[Array, Array]:
        arms = rng.choice(outcomes, (2, len(truth), n))
        arms[1] *= 1 + truth * unit
        means, variances = arms.mean(axis=2), arms.var(axis=2, ddof=1) / n
        lifts, errors = means[1] / means[0] - 1, np.sqrt(variances.sum(axis=0)) / means[0]
        return lifts[:, None] / unit, errors[:, None] / unit

    unit = np.sqrt(2 / n) * outcomes.std() / outcomes.mean()
    return design


@dataclass(frozen=True)
class Tally:
    raw: float  # the winners' total, over their true total
    shrunk: float
    coverage: float  # of every result's interval
    winners_coverage: float
    total_coverage: float  # of the interval of each programme's winners' total
    chances: Array  # to win, beside whether the variant truly does. A lift of 0 counts as half

    def __str__(self) -> str:
        shares = self.coverage, self.winners_coverage, self.total_coverage
        return f"raw {self.raw:.2f}  shrunk {self.shrunk:.2f}  " + " ".join(
            f"{s:.1%}" for s in shares
        )


def simulate(
    shape: Shape,
    scale: float,
    size: int,
    n_programmes: int,
    design: Design = one_look,
    n_variants: int = 1,
    seed: int = 2027,
) -> Tally:
    rng, rows, totals = np.random.default_rng(seed), [], []
    names = [str(number) for number in range(size) for _ in range(n_variants)]
    for _ in range(n_programmes):
        truth = scale * shape(rng, size * n_variants).reshape(size, n_variants)
        lifts, errors = design(rng, truth)
        wins = ((lifts > _Z * errors) & (lifts == lifts.max(axis=1, keepdims=True))).ravel()
        truth, lifts, errors = truth.ravel(), lifts.ravel(), errors.ravel()
        found = Prior.fitted(lifts, errors, names).posterior(lifts, errors, names, 0.05)
        holds = (found.low <= truth) & (truth <= found.high)
        rows.append([wins, truth, lifts, found.mean, holds, found.above_zero])
        if wins.any():
            parts = np.transpose([found.mean, found.low, found.high, found.shared])[wins]
            together = total([Amount(*part) for part in parts])
            totals.append(together.low <= truth[wins].sum() <= together.high)
    wins, truth, lifts, shrunk, holds, chance = np.hstack(rows)
    return Tally(
        *(wins @ own / (wins @ truth) for own in (lifts, shrunk)),
        holds.mean(),
        wins @ holds / wins.sum(),
        float(np.mean(totals)),
        np.transpose([chance, (1 + np.sign(truth)) / 2]),
    )


def main(data: Path | None) -> None:
    print(
        "The winners' total over their true one; the coverage of all, of winners, and of their total"
    )
    chances = []
    for name, shape in SHAPES.items():
        for scale in 1, 2:
            for size in 10, 30, 100:
                found = simulate(shape, scale, size, 12_000 // scale**2 // size)
                chances.append(found.chances)
                print(f"{name:22} x{scale} {size:4} experiments  {found}", flush=True)
    for name, shape in SHAPES.items():
        print(f"{name:22} early stopping  {simulate(shape, 1.5, 30, 300, early_stopping)}")
        print(f"{name:22} three variants  {simulate(shape, 1.5, 30, 60, n_variants=3)}")
    real = {"hillstrom": ("visit", 2000), "cookie_cats": ("sum_gamerounds", 2000)}
    for file, (column, n) in real.items() if data else ():
        outcomes = (
            pl.read_csv(f"{data}/{file}.csv", infer_schema=False)[column]
            .cast(pl.Float64)
            .to_numpy()
        )
        for name in "Laplace", "80% null":
            found = simulate(SHAPES[name], 1.5, 30, 150, on_real_outcomes(outcomes, n))
            print(f"{name:22} {file}.{column}  {found}")
    chance, wins = np.vstack(chances).T
    bins = np.digitize(chance, [0.05, 0.2, 0.4, 0.6, 0.8, 0.95])
    for own in np.unique(bins):
        print(f"chance to win {chance[bins == own].mean():.1%}, won {wins[bins == own].mean():.1%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else None)
