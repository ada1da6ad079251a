"""What a study is given: its series, the parts of its model, and their priors."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from liftmart.stats.moments import Array

LONGEST_DRIFTING_SEASON = 31
LONGEST_FULL_SEASON = 60
SMOOTH_HARMONICS = 10


@dataclass(frozen=True)
class Series:
    """Evenly spaced periods. A period that is left out has NaN for its response."""

    response: Array
    controls: Array  # a column each; known wherever the response is
    holidays: Array  # a 0/1 column each
    start: int  # the first treated period

    @property
    def is_known(self) -> NDArray[np.bool_]:
        return np.asarray(~np.isnan(self.response))

    @property
    def after(self) -> Array:
        return self.response[self.start :]

    def launched(self, start: int, end: int) -> Self:
        return type(self)(self.response[:end], self.controls[:end], self.holidays[:end], start)

    def of_control(self, index: int) -> Self:
        """That control as the response, with the others as its controls."""
        response = np.where(self.is_known, self.controls[:, index], np.nan)
        return replace(self, response=response, controls=np.delete(self.controls, index, axis=1))


@dataclass(frozen=True)
class Priors:
    """The defaults of the authors' R package. Each `sd` is a share of the response's own.

    A variance is inverse gamma, as if `weight` earlier shocks had shown that `sd`.
    """

    level_sd: float = 0.01
    level_weight: float = 32
    slope_sd: float = 0.01
    slope_weight: float = 0.01
    season_sd: float = 0.01
    season_weight: float = 0.01
    coefficient_sd: float = 0.01
    coefficient_weight: float = 1
    holiday_sd: float = 1
    expected_controls: float = 3
    slab_weight: float = 0.01
    # The noise. Unset, they are 0.8 and 50 with static controls or among hours, and otherwise vague.
    expected_r2: float | None = None
    noise_weight: float | None = None

    def noise(self, has_other_part: bool) -> tuple[float, float]:
        r2, weight = (0.8, 50) if has_other_part else (0, 0.01)
        r2 = r2 if self.expected_r2 is None else self.expected_r2
        return (1 - r2) ** 0.5, self.noise_weight or weight


@dataclass(frozen=True)
class Model:
    has_slope: bool = False
    seasons: tuple[float, ...] = ()
    is_dynamic: bool = False  # whether the controls' coefficients drift
    priors: Priors = field(default_factory=Priors)
    cycles: tuple[int, ...] = ()  # those of the seasons that are a day or a week of hours

    @property
    def other_seasons(self) -> list[float]:
        return [season for season in self.seasons if season not in self.cycles]

    @property
    def drifting_seasons(self) -> list[int]:
        """The band is as wide as the longest of these, so longer seasons keep a fixed shape."""
        return [int(s) for s in self.other_seasons if s == int(s) and s <= LONGEST_DRIFTING_SEASON]

    @property
    def fixed_seasons(self) -> list[float]:
        return [season for season in self.other_seasons if season not in self.drifting_seasons]


def harmonics(seasons: list[float], periods: int) -> tuple[Array, Array]:
    """Sines and cosines that span each season, and each column's multiple of its base frequency."""
    columns, multiples = [np.empty((periods, 0))], []
    for season in seasons:
        count = int(season / 2) if season <= LONGEST_FULL_SEASON else SMOOTH_HARMONICS
        for multiple in range(1, count + 1):
            angle = 2 * np.pi * multiple / season * np.arange(periods)[:, None]
            waves = [np.cos(angle)] if 2 * multiple == season else [np.cos(angle), np.sin(angle)]
            columns += waves
            multiples += [multiple] * len(waves)
    return np.hstack(columns), np.array(multiples, dtype=float)


def usual_levels(values: Array, is_fitted: NDArray[np.bool_], cycles: tuple[int, ...]) -> Array:
    """Each column's mean over the fitted periods at the same place in the longest cycle that has any.

    A week has 168 hours of its own shape. As states or terms, they would slow the sampler tenfold.
    """
    usual = np.tile(values[is_fitted].mean(axis=0), (len(values), 1))
    for cycle in sorted(cycles):
        places = np.arange(len(values)) % cycle
        sums = np.zeros((cycle, values.shape[1]))
        np.add.at(sums, places[is_fitted], values[is_fitted])
        counts = np.bincount(places[is_fitted], minlength=cycle)[places, None]
        usual = np.where(counts > 0, sums[places] / counts.clip(1), usual)
    return usual


def varies(values: Array) -> NDArray[np.bool_]:
    """By column, and by more than rounding error."""
    return np.asarray(np.ptp(values, axis=0) > 1e-12 * np.abs(values).max(axis=0))
