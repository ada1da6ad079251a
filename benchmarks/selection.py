"""Whether SMUB and MUBP recover a planted bias, and how often their intervals cover it.

python -m benchmarks.selection [RUNS]
"""

import sys

import numpy as np
from scipy import special

from liftmart.stats.selection.diagnostics import Index
from liftmart.stats.selection.means import MeanBias
from liftmart.stats.selection.proportions import ProportionBias
from liftmart.stats.selection.sides import Population, Sample

SIZE = 10_000
CORRELATION = 0.65
SLOPES = np.array([2, 1, 2, 0]) / 3


def survey(
    rng: np.random.Generator, phi: float, is_binary: bool, reference: int = 0
) -> tuple[Index, float]:
    """About one in five answers, by the mix that φ gives. Returns the index and the true bias.

    With `reference`, the population is known only through a random sample of that size.
    """
    auxiliaries = rng.normal(size=(SIZE, len(SLOPES)))
    proxy = auxiliaries @ SLOPES
    latent = CORRELATION * proxy + np.sqrt(1 - CORRELATION**2) * rng.normal(size=SIZE)
    outcome = (latent > 0.4).astype(float) if is_binary else 50 + 10 * latent
    answers = rng.random(SIZE) < special.ndtr(-0.85 + 0.2 * ((1 - phi) * proxy + phi * latent))
    sample = Sample.of(np.column_stack([auxiliaries, outcome])[answers])
    known = auxiliaries[: reference or SIZE]
    covariance = np.cov(known, rowvar=False, bias=True)
    error = (covariance / reference, reference) if reference else ()
    population = Population(known.mean(axis=0), covariance, SIZE, *error)
    index = (ProportionBias if is_binary else MeanBias)(sample, population)
    return index, outcome[answers].mean() - outcome.mean()


def calibration(is_binary: bool, runs: int, reference: int = 0, seed: int = 1) -> dict[str, float]:
    """φ is drawn uniformly for each run."""
    rng, rows = np.random.default_rng(seed), []
    for phi in rng.random(runs):
        index, bias = survey(rng, phi, is_binary, reference)
        draws = (index.drawn_bias(at, rng) for at in (np.full(1000, phi), rng.random(1000)))
        covered = [np.quantile(d, 0.025) <= bias <= np.quantile(d, 0.975) for d in draws]
        rows.append([float(index.bias(phi)), bias, *covered])
    found, planted, known, uniform = np.mean(rows, axis=0)
    return {
        "recovered": found / planted,
        "covered at the true φ": known,
        "covered with φ uniform": uniform,
    }


if __name__ == "__main__":
    runs = int(sys.argv[1]) if len(sys.argv) > 1 else 2000
    for is_binary in False, True:
        for reference in 0, 1000:
            shares = calibration(is_binary, runs, reference)
            label = f"{'MUBP' if is_binary else 'SMUB'}, {'a sample of 1,000' if reference else 'a full frame'}"
            print(
                label,
                *(f"{name} {share:.1%}" for name, share in shares.items()),
                sep="; ",
                flush=True,
            )
