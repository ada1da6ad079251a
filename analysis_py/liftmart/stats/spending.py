"""Group-sequential boundaries, by Lan and DeMets's (1983) alpha spending.

The share t of the looks' calendar has spent alpha × t². How looks are related follows from their
information, so the level holds at any pace of enrolment. The score is Brownian motion in that
information, and its distribution is carried from look to look on a grid.
"""

import functools
from dataclasses import dataclass

import numpy as np
from scipy import fft, optimize, special

from liftmart.stats.moments import Array

EXPONENT = 2
PLANNED_LOOKS = 28  # stands for daily looks where the real ones are not yet known
_POINTS, _REACH = 4096, 8.0
_STEP = 2 * _REACH / _POINTS
_EDGES = np.linspace(-_REACH, _REACH, _POINTS + 1)
_FREQUENCIES = 2 * np.pi * fft.rfftfreq(_POINTS, _STEP)
_LEVELS = 1e-6, 1e-4, 1e-3, 0.005, 0.0125, 0.025, 0.05, 0.1, 0.25, 0.5, 0.9
_COARSE = 8 * _STEP  # the grid can't resolve a score whose spread is below this


@dataclass(frozen=True)
class Looks:
    information: tuple[float, ...]  # never falling, on any scale
    elapsed: tuple[float, ...]  # the share of the calendar, which rises to 1 at the last look
    # Then a look is not the one before plus something new, and may use only its own share of the level.
    are_refitted: bool = False

    @classmethod
    def even(cls, count: int = PLANNED_LOOKS, are_refitted: bool = False) -> "Looks":
        shares = tuple(np.arange(1, count + 1) / count)
        return cls(shares, shares, are_refitted)


def boundaries(looks: Looks, alpha: float) -> Array:
    """The size of z that decides at each look, on either side."""
    levels, found = _table(looks, alpha)
    return np.asarray(found[:, levels.index(alpha)])


def p_values(looks: Looks, z: Array, alpha: float) -> Array:
    """For each look, the lowest level whose boundary z crosses. It is exact at `alpha`."""
    levels, found = _table(looks, alpha)
    single = -special.ndtri(np.array(levels) / 2)
    # Past the table, a boundary and that of a single look move together.
    alike = [
        np.interp(size, own[::-1], single[::-1], left=0) + max(size - own[0], 0)
        for size, own in zip(np.abs(z), found, strict=True)
    ]
    return np.asarray(2 * special.ndtr(-np.array(alike)))


def crossings(looks: Looks, alpha: float, drift: float) -> Array:
    """The chance of a win at each look, where `drift` is the expected z of the last."""
    shares = np.array(looks.information) / looks.information[-1]
    mass, wins = _start(1), []
    for share, step, z in zip(
        shares, np.diff(shares, prepend=0), boundaries(looks, alpha), strict=True
    ):
        # The grid follows the mean, so the boundaries move instead.
        mass, (low, high) = _spread(mass, step), np.array([-z, z]) * np.sqrt(share) - drift * share
        wins.append(float((mass * _inside(high, np.inf)).sum()))
        mass = mass * _inside(low, high)
    return np.array(wins)


@functools.cache
def needed_drift(alpha: float, power: float = 0.8, are_refitted: bool = False) -> float:
    """The expected z of the last look at which daily looks have this power."""
    looks = Looks.even(are_refitted=are_refitted)
    return float(
        optimize.brentq(lambda d: crossings(looks, alpha, d).sum() - power, 0, 15, xtol=1e-6)
    )


@functools.lru_cache(maxsize=256)
def _table(looks: Looks, alpha: float) -> tuple[list[float], Array]:
    """The boundaries by look and level."""
    levels = sorted({*_LEVELS, alpha})
    shares = np.array(looks.information) / looks.information[-1]
    spent = np.outer(np.power(looks.elapsed, EXPONENT), levels)
    mass, found = _start(len(levels)), []
    for share, step, total, due in zip(
        shares, np.diff(shares, prepend=0), spent, np.diff(spent, axis=0, prepend=0), strict=True
    ):
        mass, scale = _spread(mass, step), np.sqrt(share)
        # No boundary is stricter than if looks were never crossed together, or laxer than a lone look.
        strictest, laxest = -special.ndtri(due / 2), -special.ndtri(total / 2)
        z = strictest
        if scale > _COARSE and not looks.are_refitted:
            beyond = np.append(np.zeros((len(levels), 1)), mass[:, ::-1].cumsum(axis=1), axis=1)
            edges = [np.interp(d / 2, b, _EDGES[::-1]) for d, b in zip(due, beyond, strict=True)]
            z = np.clip(np.array(edges) / scale, laxest, strictest)
            mass = mass * _inside(-z[:, None] * scale, z[:, None] * scale)
        found.append(z)
    return levels, np.array(found)


def _start(count: int) -> Array:
    """A score of 0, as far as the grid can hold one."""
    centred = np.exp(-1j * _FREQUENCIES * (_REACH - _STEP / 2))
    return np.tile(fft.irfft(centred, _POINTS), (count, 1))


def _spread(mass: Array, variance: float) -> Array:
    return np.asarray(
        fft.irfft(fft.rfft(mass) * np.exp(-(_FREQUENCIES**2) * variance / 2), _POINTS)
    )


def _inside(low: Array | float, high: Array | float) -> Array:
    """The part of each cell of the grid that lies between these."""
    return np.asarray(
        ((np.minimum(high, _EDGES[1:]) - np.maximum(low, _EDGES[:-1])) / _STEP).clip(0)
    )
