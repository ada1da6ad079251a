"""Gaps of up to a day, wherever they fall against midnight."""

from collections.abc import Iterator

import numpy as np

from liftmart.stats.gaps.days import BRIEF_DIP_SHARE
from liftmart.stats.gaps.holidays import HOLIDAY_SILENCE
from liftmart.stats.gaps.noise import Noise
from liftmart.stats.gaps.pattern import Mask
from liftmart.stats.gaps.strictness import Strictness
from liftmart.stats.moments import Array

# The shorter a stretch, the emptier it must be.
_SHARE_BY_HOURS = {1: 0.25, 2: 0.35, 3: 0.4, 4: 0.4, 6: 0.4, 8: 0.45, 12: 0.55, 24: BRIEF_DIP_SHARE}
# Longer stretches are fewer, so each may take a greater chance of a false alarm.
_CHANCE = 1e-7
NEARBY_HOURS = 3
_WEEK = 7 * 24


def quiet_hours(
    counts: Array, expected: Array, is_holiday: Mask, strictness: Strictness
) -> Iterator[tuple[int, int]]:
    """A holiday's hours need only show life, and say nothing of the scatter."""
    is_known = ~np.isnan(counts + expected)
    seen, due = (
        np.concatenate([[0], np.cumsum(np.where(is_known, v, 0))]) for v in (counts, expected)
    )
    on_holidays = np.concatenate([[0], np.cumsum(is_holiday)])
    for hours, share in _SHARE_BY_HOURS.items():
        is_ordinary = on_holidays[hours:] == on_holidays[:-hours]
        shares = np.minimum(np.where(is_ordinary, share, HOLIDAY_SILENCE), strictness.fullest_share)
        observed, wanted = seen[hours:] - seen[:-hours], due[hours:] - due[:-hours]
        judged = np.flatnonzero(wanted >= 3)
        if len(judged) < 6 * hours:
            continue
        # Nights and peaks scatter differently, so like is compared with like.
        n_bands = int(np.clip(len(judged) // (60 * hours), 1, 4))
        for band in np.array_split(judged[np.argsort(wanted[judged])], n_bands):
            got, is_measured = observed[band], is_ordinary[band]
            if is_measured.sum() < 3 * hours:
                continue
            # The pattern errs low. Left in, that bias would pass for scatter.
            usual = wanted[band] * np.clip(np.median((got / wanted[band])[is_measured]), 1, 1.2)
            is_low = got < shares[band] * usual
            if not is_low.any():
                continue
            noise = Noise.measure(
                got[is_measured], usual[is_measured], 2 * is_measured.sum() / hours
            )
            for start in band[
                is_low & noise.is_beyond(got, usual, strictness.chance(_CHANCE) * hours**2)
            ]:
                if strictness.is_part and not _is_within_life(seen, due, start, start + hours):
                    continue
                if not _moved_nearby(seen, due, start, start + hours):
                    yield start, start + hours


def _is_within_life(seen: Array, due: Array, start: int, stop: int) -> bool:
    """The week on each side has half a day's events, so this is no launch or retirement."""
    first, last = max(start - _WEEK, 0), min(stop + _WEEK, len(seen) - 1)
    two_days = due[min(start + 24, last)] - due[max(start - 24, 0)]
    return bool(min(seen[start] - seen[first], seen[last] - seen[stop]) > two_days / 4)


def _moved_nearby(seen: Array, due: Array, start: int, stop: int) -> bool:
    """A batch that ran early or late lost nothing."""
    lost = (due[stop] - due[start]) - (seen[stop] - seen[start])
    for first, last in (start - NEARBY_HOURS, start), (stop, stop + NEARBY_HOURS):
        first, last = max(first, 0), min(last, len(seen) - 1)
        observed, wanted = seen[last] - seen[first], due[last] - due[first]
        if observed > 2 * wanted and observed - wanted > lost / 2:
            return True
    return False
