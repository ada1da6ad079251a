"""Tests that hold their level however often anyone looks.

Each always-valid p-value is one over a likelihood ratio averaged across alternatives. Under the null that
ratio is a martingale, so the chance that it ever reaches 1/α is at most α (Ville's inequality).
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from liftmart.stats.moments import Array, Numbers

DEFAULT_PLANNED_PROFILES = 5000

# The ratio of the mixture's variance to the estimate's at which a 95% boundary is tightest.
_TIGHTEST_AT = 8.2

# Day k gets the share 14 / ((k + 13)(k + 14)) of a level. Half is spent in two weeks, and all in the end.
_HALF_SPENT_DAYS = 14
_TUNING_DAYS, _TUNED_FOR_DAYS, _MIN_UNITS_TO_BEGIN = 7, 21, 100
_SWITCHBACK_DAYS, _MIN_PERIODS = 14, 20

# A check cannot know how large a fault will be, so it averages over mixtures of these sizes.
_CHECK_SIZES = np.array([10.0, 100.0, 1e3, 1e4, 1e5])


def information(n_control: Numbers, n_treatment: Numbers, planned_profiles: float) -> Numbers:
    """The mixture's variance over the estimate's.

    The mixture is on the effect in standard deviations, so no outcome helps to choose it.
    """
    return _TIGHTEST_AT * 4 / (1 / n_control + 1 / n_treatment) / planned_profiles


def tuned_profiles(daily: Array) -> int:
    """The size that the first week's enrolment points to after three, from the units of each day so far."""
    # A trickle of testers before the launch says nothing of its pace.
    first = daily[np.searchsorted(daily.cumsum(), _MIN_UNITS_TO_BEGIN) :][:_TUNING_DAYS]
    pace = first[len(first) // 2 :].mean() if len(first) > 1 else 0
    return max(int(first.sum() + pace * (_TUNED_FOR_DAYS - len(first))), DEFAULT_PLANNED_PROFILES)


def tuned_periods(n_places: float, periods_a_day: float) -> int:
    """Two weeks of a switchback. The least that `tuned_profiles` gives could take one place months."""
    return max(round(n_places * periods_a_day * _SWITCHBACK_DAYS), _MIN_PERIODS)


def share_of_day(day: Numbers) -> Numbers:
    """The part of a level that a look on this day may use, counting from 1.

    While windows grow, a later estimate is no earlier one plus something independent, so no
    martingale is to be had. Shares that add up to 1 hold the level however the looks are related.
    """
    return _HALF_SPENT_DAYS / ((day + _HALF_SPENT_DAYS - 1) * (day + _HALF_SPENT_DAYS))


def anytime_p_value(t: Numbers, df: Numbers, information: Numbers) -> Numbers:
    """The normal-mixture sequential probability ratio test, for an estimated variance."""
    fit = np.log1p(t**2 / df) - np.log1p(t**2 / (df * (1 + information)))
    log_ratio = (df + 1) / 2 * fit - np.log1p(information) / 2
    return np.exp(-np.maximum(log_ratio, 0))


def anytime_critical_value(df: Numbers, information: Numbers, alpha: float) -> Numbers:
    """The t at which `anytime_p_value` is alpha. NaN while no t would be enough."""
    bar = ((1 + information) / alpha**2) ** (1 / (df + 1))
    room = 1 - bar / (1 + information)
    return np.sqrt(df * (bar - 1) / np.where(room > 0, room, np.nan))


def allow_for_looks(p_value: float, n: float) -> float:
    """Turns the p-value of a normal test on n units into one that survives repeated looks."""
    if math.isnan(p_value):
        return p_value
    z = float(special.ndtri(p_value / 2))
    informations = n / _CHECK_SIZES
    return _one_over_mean(z**2 / 2 * informations / (1 + informations) - np.log1p(informations) / 2)


def anytime_multinomial(counts: Sequence[int], shares: Sequence[float]) -> float:
    """Whether counts follow the shares, against a Dirichlet mixture. Exact at any size."""
    observed, expected = np.array(counts), np.array(shares)
    priors = np.outer(_CHECK_SIZES, expected)
    mixture = (special.gammaln(priors + observed) - special.gammaln(priors)).sum(axis=1) - (
        special.gammaln(_CHECK_SIZES + observed.sum()) - special.gammaln(_CHECK_SIZES)
    )
    return _one_over_mean(mixture - observed @ np.log(expected))


def _one_over_mean(log_ratios: np.ndarray) -> float:
    return math.exp(-max(np.logaddexp.reduce(log_ratios) - math.log(len(log_ratios)), 0))
