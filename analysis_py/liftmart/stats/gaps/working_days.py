"""One weekday far below the weekdays around it.

In real traffic weekdays are much steadier than weekends, so held only against each other they
show a partial loss that the scatter of all days would hide.
"""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import special

from liftmart.stats.gaps.days import BRIEF_DIP_SHARE
from liftmart.stats.gaps.pattern import Mask, nan_quantile
from liftmart.stats.moments import Array

# Shared among a log's weekdays.
_CHANCE = 0.015
_LEAST_DAYS = 12
_LEAST_EVENTS = 20
# The level comes from so many weekdays on each side: whichever has foretold this log best.
_REACHES = 2, 5
# The scatter comes from so many weekdays on each side.
_SCATTER_REACH = 30
# A day must also be below this share of each side taken alone, so that a step does not count.
_SIDE_SHARE = 0.75


def low_weekdays(
    totals: Array, weekdays: NDArray[np.int64], is_ordinary: Mask
) -> Iterator[tuple[int, float]]:
    """Each such day, with its expected total. `totals` are NaN where not to be judged.

    A day beside a holiday is judged, but says nothing of its weekday's habit or of the scatter.
    """
    days = np.flatnonzero((weekdays < 5) & (totals > 0))
    judged = np.flatnonzero((weekdays < 5) & ~np.isnan(totals))
    if len(days) < max(_LEAST_DAYS, 0.9 * len(judged)) or is_ordinary[days].sum() < _LEAST_DAYS / 2:
        return
    seen = totals[judged]
    logs = np.log(np.where(seen > 0, seen, np.nan))
    effects = _weekday_effects(np.where(is_ordinary[judged], logs, np.nan), weekdays[judged])
    logs -= effects
    fits = [np.exp(_middle(_neighbours(logs, reach)) + effects) for reach in _REACHES]
    expected = min(fits, key=lambda fit: np.nanmean(np.minimum(np.abs(_errors(seen, fit)), 0.15)))
    is_low = (seen < BRIEF_DIP_SHARE * expected) & (expected >= _LEAST_EVENTS)
    is_low &= _is_abrupt(np.log(seen) - effects, logs)
    for index in np.flatnonzero(is_low):
        apart = np.abs(np.arange(len(seen)) - index)
        is_peer = (apart > 0) & (apart <= _SCATTER_REACH) & (expected > 0) & is_ordinary[judged]
        chance = _chance(seen[index], expected[index], seen[is_peer], expected[is_peer])
        if chance < _CHANCE / max(len(seen), _SCATTER_REACH):
            yield int(judged[index]), float(expected[index])


def _weekday_effects(logs: Array, weekdays: NDArray[np.int64]) -> Array:
    """Each from the other days of that weekday, and shrunk as far as chance could explain it."""
    errors = logs - _middle(_neighbours(logs, 4))
    effects, spread = np.zeros(len(logs)), np.nanmedian(np.abs(errors)) * 1.5
    for weekday in range(5):
        if len(own := np.flatnonzero(weekdays == weekday)) > 1:
            peers = _neighbours(errors[own], 6)
            # Among a few weeks, two surges on one weekday must not pass for its habit.
            effect = np.nan_to_num(np.minimum(_middle(peers), nan_quantile(peers, 0.34) + 0.1))
            noise = spread**2 / min(len(own) - 1, 12)
            effects[own] = effect * effect**2 / (effect**2 + 2 * noise + 1e-12)
    return effects


def _is_abrupt(own: Array, logs: Array) -> Mask:
    """Low against each side that it has, and not the end of a decline such as a cohort's."""
    around = _neighbours(logs, 10)
    is_abrupt = np.ones(len(own), dtype=bool)
    before, after = around[:, :10][:, ::-1], around[:, 10:]
    for side, other in (before, after), (after, before):
        is_abrupt &= ~(own > nan_quantile(side[:, :3], 0.5) + np.log(_SIDE_SHARE))
        is_declining = side[:, 0] < np.minimum(side[:, 1], _middle(side[:, :5]) + np.log(0.8))
        is_abrupt &= ~(is_declining & np.isnan(other[:, 0]))
    # A normal day between two brief surges is low against both, but not against a week or a month.
    week, month = nan_quantile(around[:, 6:14], 0.15), nan_quantile(around, 0.25)
    is_abrupt &= ~(own > np.fmax(week, month) + np.log(_SIDE_SHARE))
    return is_abrupt


def _chance(seen: float, expected: float, peers: Array, peers_expected: Array) -> float:
    """By Student's t, whether the errors come from a wandering rate or from bursts of events."""
    # Cube roots make a wandering rate close to normal, and square roots a count of bursts.
    wandering = _errors(seen, expected) / np.sqrt(
        _resistant_variance(_errors(peers, peers_expected))
    )
    burstiness = max(_resistant_variance(2 * (np.sqrt(peers) - np.sqrt(peers_expected))), 1)
    in_bursts = 2 * (np.sqrt(seen) - np.sqrt(expected)) / np.sqrt(burstiness)
    return float(special.stdtr(0.8 * len(peers), max(wandering, in_bursts)))


def _errors(seen: Array | float, expected: Array | float) -> Array:
    return np.asarray(np.cbrt(seen / expected) - 1)


def _resistant_variance(errors: Array) -> float:
    """A storm or another loss counts as an error of three standard deviations, and no more."""
    limit = 3 * np.median(np.abs(errors)) / special.ndtri(0.75)
    return float(np.mean(np.minimum(errors**2, limit**2)))


def _neighbours(values: Array, reach: int) -> Array:
    """For each place, so many values before it and so many after it. NaN beyond the ends."""
    padded = np.pad(values, reach, constant_values=np.nan)
    return np.delete(sliding_window_view(padded, 2 * reach + 1), reach, axis=1)


def _middle(rows: Array) -> Array:
    """The mean of each row, once its values are drawn in to its middle third."""
    low, high = nan_quantile(rows, 0.34), -nan_quantile(-rows, 0.34)
    drawn_in = np.clip(rows, low[:, None], high[:, None])
    return np.asarray(np.nansum(drawn_in, axis=1) / (~np.isnan(rows)).sum(axis=1))
