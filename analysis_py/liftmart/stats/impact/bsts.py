"""Bayesian structural time series: fits the periods before the launch, and forecasts the rest."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from liftmart.stats.impact.forecast import Forecast, summarise
from liftmart.stats.impact.model import Model, Series, harmonics, usual_levels, varies
from liftmart.stats.impact.regression import SpikeAndSlab
from liftmart.stats.impact.sampler import Sampler
from liftmart.stats.impact.state_space import Component, StateSpace
from liftmart.stats.moments import Array


@dataclass(frozen=True)
class Effort:
    """For each chain, but `paths`, which is for them all."""

    warm_up: int
    draws: int
    paths: int
    leaps: int = 4


# A placebo needs only its forecast's mean and spread.
COLD_PLACEBO = Effort(warm_up=60, draws=60, paths=480, leaps=1)
WARM_PLACEBO = replace(COLD_PLACEBO, warm_up=15)

# Hours run high or low in spells, as with the weather. A level that followed those would forecast
# from the last of them, so they are a part of their own, of which this share lasts an hour.
SPELL_PERSISTENCE = 0.9
SPELL_PRIOR = 0.2, 32


@dataclass(frozen=True)
class Posterior:
    """A row for each draw, chain after chain. All is in the series' own units but `variances`."""

    variances: Array  # as shares of the response's, around any cycles
    weights: Array  # the controls' coefficients; at the launch, if they drift
    fitted: Array  # before the launch, without noise or spells
    paths: Array  # after it, with noise. Beyond the number of draws, they are reused in turn
    scatter: float  # the variance that those two add to `fitted`


class Structure:
    """A model laid over one series, standardised on its periods before the launch."""

    def __init__(self, series: Series, model: Model) -> None:
        self.series, self.model = series, model
        start, priors, periods = series.start, model.priors, len(series.response)
        is_known = series.is_known[:start]
        is_fitted = np.pad(is_known, (0, periods - start))
        given = np.column_stack([series.response, series.controls])
        usual = usual_levels(given, is_fitted, model.cycles)
        centred = given - usual
        # A series that only repeats its cycle is still known only to rounding error.
        scales = np.maximum(
            centred[is_fitted].std(axis=0, ddof=1), 1e-6 * given[is_fitted].std(axis=0)
        )
        self.centre, self.scale = usual[:, 0], float(scales[0])
        self._is_used = varies(series.controls[is_fitted])
        self._is_used &= centred[is_fitted, 1:].std(axis=0) > scales[1:] / 2
        self._control_scales = scales[1:][self._is_used]
        controls = np.nan_to_num(centred[:, 1:][:, self._is_used] / self._control_scales)
        static = controls[:, :0] if model.is_dynamic else controls

        # A local linear trend is a random walk plus an integrated one.
        ones = np.ones(periods)
        parts = [("level", Component((1, -1), ones), priors.level_sd, priors.level_weight)]
        if model.has_slope:
            slope = Component((1, -2, 1), ones)
            parts.append(("slope", slope, priors.slope_sd, priors.slope_weight))
        if model.cycles:
            parts.append(("spells", Component((1, -SPELL_PERSISTENCE), ones), *SPELL_PRIOR))
        for length in model.drifting_seasons:
            season = Component((1,) * length, ones)
            parts.append((f"season_{length}", season, priors.season_sd, priors.season_weight))
        for i, control in enumerate(controls.T if model.is_dynamic else (), 1):
            drift = Component((1, -1), control)
            parts.append((f"drift_{i}", drift, priors.coefficient_sd, priors.coefficient_weight))
        names, components, sds, weights = zip(*parts, strict=True)
        self.names = ["noise", *names]

        waves, multiples = harmonics(model.fixed_seasons, periods)
        self._terms = np.hstack([static, series.holidays, waves])
        fixed_sds = np.append(np.full(series.holidays.shape[1], priors.holiday_sd), multiples**-0.5)
        # Zellner's prior, averaged with its diagonal so that collinear controls do no harm.
        information = static[:start][is_known].T @ static[:start][is_known] / is_known.sum()
        slab = priors.slab_weight * (information + np.diag(information.diagonal())) / 2
        inclusion = priors.expected_controls / len(slab) if len(slab) else 1
        response = np.nan_to_num(centred[:start, 0] / self.scale)
        noise_sd, noise_weight = priors.noise(has_other_part=len(slab) > 0 or bool(model.cycles))
        self.sampler = Sampler(
            StateSpace(components, is_known),
            SpikeAndSlab(slab, inclusion, fixed_sds),
            np.vstack([self._terms[:start].T, response]) * is_known,
            np.array([noise_sd, *sds]),
            np.array([noise_weight, *weights]),
        )

    def scattered_starts(self, chains: int, rng: np.random.Generator) -> Array:
        """Variances on both sides of the prior's, so that chains that agree mean something."""
        sds = self.sampler.prior_sds * np.exp(rng.uniform(-1, 2, (chains, len(self.names))))
        return np.asarray(sds.clip(max=1) ** 2)

    def sample(self, starts: Array, effort: Effort, rng: np.random.Generator) -> Posterior:
        """A chain from each row of variances in `starts`."""
        chains = (self.sampler.chain(variances, effort.leaps, rng) for variances in starts)
        space, start = self.sampler.space, self.series.start
        memory = max(component.order for component in space.components)
        is_spells = np.array(self.names[1:]) == "spells"
        kept = [
            (
                draw.variances,
                draw.coefficients,
                draw.states[-memory:].copy(),
                np.einsum("tc,tc->t", draw.states, space.loadings * ~is_spells),
            )
            for chain in chains
            for draw in islice(chain, effort.warm_up, effort.warm_up + effort.draws)
        ]
        variances, coefficients, last, fitted = map(np.array, zip(*kept, strict=True))
        regression = coefficients @ self._terms.T

        rows = np.arange(max(effort.paths, len(kept))) % len(kept)
        sds, shape = np.sqrt(variances[rows]), (len(rows), len(self.series.after))
        future = regression[rows, start:] + sds[:, :1] * rng.standard_normal(shape)
        for i, component in enumerate(space.components):
            shocks = sds[:, [i + 1]] * rng.standard_normal(shape)
            path = component.extend(last[rows, -component.order :, i], shocks)
            future += path * component.loading[start:]

        used = len(self._control_scales)
        slopes = last[:, -1, last.shape[2] - used :] if self.model.is_dynamic else coefficients
        weights = np.zeros((len(kept), len(self._is_used)))
        weights[:, self._is_used] = slopes[:, :used] * self.scale / self._control_scales
        fitted = self.centre[:start] + self.scale * (fitted + regression[:, :start])
        paths = self.centre[start:] + self.scale * future
        means = variances.mean(axis=0)
        scatter = means[0] + means[1:] @ is_spells / (1 - SPELL_PERSISTENCE**2)
        return Posterior(variances, weights, fitted, paths, float(scatter) * self.scale**2)


def placebo_forecasts(
    launches: list[Series], model: Model, rng: np.random.Generator
) -> list[Forecast]:
    """One short chain each. It starts where the last one ended, which has seen no later period."""
    forecasts, ended = [], np.empty((1, 0))
    for series in launches:
        structure = Structure(series, model)
        is_warm = ended.shape[1] == len(structure.names)
        starts = ended if is_warm else structure.scattered_starts(1, rng)
        posterior = structure.sample(starts, WARM_PLACEBO if is_warm else COLD_PLACEBO, rng)
        forecasts.append(summarise(series, posterior.paths, posterior.weights.mean(axis=0)))
        ended = posterior.variances[-1:]
    return forecasts
