"""Each method from start to end: its fit, its placebos, and the interval that is published."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from liftmart.stats.impact.bsts import Effort, Posterior, Structure, placebo_forecasts
from liftmart.stats.impact.convergence import effective_size, r_hat
from liftmart.stats.impact.did import did_forecast, did_interval
from liftmart.stats.impact.effects import Interval, Trial, posterior_interval, try_placebos
from liftmart.stats.impact.forecast import Forecast, summarise
from liftmart.stats.impact.model import Model, Series
from liftmart.stats.moments import Array

SETTLED_R_HAT = 1.05
MAX_R_HAT = 1.1
LONGER = 4  # times the draws, for chains that have not settled
PATHS_IN_TAILS = 50
MAX_PATHS = 20_000


@dataclass(frozen=True)
class Sampling:
    draws: int = 1000
    chains: int = 4
    seed: int = 0


@dataclass(frozen=True)
class Estimate:
    forecast: Forecast
    own: Interval
    published: Interval
    trial: Trial

    @property
    def widening(self) -> float:
        return (self.published.high - self.published.low) / (self.own.high - self.own.low)


@dataclass(frozen=True)
class Fit:
    posterior: Posterior
    # R-hat and the effective sample size, of the average prediction and of each variance.
    convergence: dict[str, tuple[float, float]]

    @property
    def r_hat(self) -> float:
        return max(r_hat for r_hat, _ in self.convergence.values())


def fit_bsts(series: Series, model: Model, sampling: Sampling, alpha: float) -> Fit:
    rng, structure = np.random.default_rng([sampling.seed, 0]), Structure(series, model)
    starts = structure.scattered_starts(sampling.chains, rng)
    paths = min(math.ceil(2 * PATHS_IN_TAILS / alpha), MAX_PATHS)
    for factor in 1, LONGER:
        each = factor * math.ceil(sampling.draws / sampling.chains)
        posterior = structure.sample(starts, Effort(max(60, each // 4), each, paths), rng)
        prediction = posterior.paths[: len(posterior.variances)].mean(axis=1)
        watched = dict(zip(structure.names, posterior.variances.T, strict=True))
        chains = {
            name: draws.reshape(-1, each)
            for name, draws in ({"prediction": prediction} | watched).items()
        }
        fit = Fit(posterior, {name: (r_hat(c), effective_size(c)) for name, c in chains.items()})
        if fit.r_hat <= SETTLED_R_HAT:
            break
        starts = posterior.variances[each - 1 :: each]
    return fit


def estimate_bsts(series: Series, model: Model, fit: Fit, seed: int, alpha: float) -> Estimate:
    paths = fit.posterior.paths
    forecast = summarise(series, paths, fit.posterior.weights.mean(axis=0))
    own = posterior_interval(average_effects(series, paths), alpha)
    forecaster = partial(placebo_forecasts, model=model, rng=np.random.default_rng([seed, 1]))
    trial = try_placebos(series, model, forecaster, forecast, alpha)
    return Estimate(forecast, own, trial.widen(forecast, own, alpha), trial)


def estimate_did(series: Series, model: Model, alpha: float) -> Estimate:
    def forecaster(launches: list[Series]) -> list[Forecast]:
        return [did_forecast(launch, model) for launch in launches]

    forecast = did_forecast(series, model)
    own = did_interval(series, model, forecast, alpha)
    trial = try_placebos(series, model, forecaster, forecast, alpha)
    return Estimate(forecast, own, trial.widen(forecast, own, alpha), trial)


def average_effects(series: Series, paths: Array) -> Array:
    return np.asarray((series.after - paths)[:, ~np.isnan(series.after)].mean(axis=1))
