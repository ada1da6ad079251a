"""Which regions and periods make up a geo test's panel, in which no value may be missing.

`amounts` has a row for each period and a column for each region. NaN stands for unknown.
"""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np

from liftmart.config.impacts import Impact
from liftmart.stats.impact.coverage import Mask
from liftmart.stats.impact.model import Series, varies
from liftmart.stats.moments import Array
from liftmart.studies.impact.wording import counted, some_of

_SUMMARY = re.compile(
    r"(.* )?((sub ?)?totals?|average|avg)( .*)?|all|all \w+s|sum|mean|overall|national|nationwide"
)
_NEARLY = 0.95
_MIN_PARTS = 3
_SPARE_PERIODS = 10  # beyond the regions in a fit, so that no exact fit is chance


def usable_regions(
    study: Impact, series: Series, treated: Array, names: list[str], periods: list[str]
) -> tuple[Series, list[str], list[str]]:
    """The series with only its usable controls, their names, and notes on the rest."""
    controls = while_open(series.controls)
    reasons = {}
    if study.finds_controls:
        amounts, count = np.hstack([treated, series.controls])[series.is_known], len(study.treated)
        found = overlaps(amounts, study.treated + names, count)
        reasons = {i - count: reason for i, reason in found.items()}
    for i, control in enumerate(controls[: series.start].T):
        known = control[series.is_known[: series.start] & ~np.isnan(control)]
        if (len(known) > 1 and not varies(known)) or not np.nan_to_num(series.controls[:, i]).any():
            reasons.setdefault(i, "being constant before the launch")
    fit = [i for i in range(len(names)) if i not in reasons]
    rows = np.flatnonzero(series.is_known)
    has_period, has_region = balance(np.isnan(controls[rows][:, fit]), rows >= series.start)
    used = [i for i, is_used in zip(fit, has_region, strict=True) if is_used]
    reasons |= dict.fromkeys({*fit} - {*used}, "opening late, closing early or lacking periods")

    unused = defaultdict(list)
    for i, reason in sorted(reasons.items()):
        unused[reason].append(names[i])
    notes = [f"Left out of the controls for {why}: {some_of(own)}." for why, own in unused.items()]
    response, lost = series.response.copy(), rows[~has_period]
    response[lost] = np.nan
    if len(lost):
        lacked = counted([periods[at] for at in lost])
        notes.append(f"Controls are unknown in {lacked}, left out for every region.")
    if study.seasons or study.holidays:
        notes.append(f"{study.method} fits no seasons or holidays, since the controls share them.")
    usable = replace(series, response=response, controls=controls[:, used])
    return usable, [names[i] for i in used], notes


def while_open(amounts: Array) -> Array:
    """A region's zeros at either end are unknown, if they last far longer than its quiet spells do."""
    amounts = amounts.copy()
    for own in amounts.T:
        if len(heard := np.flatnonzero(np.nan_to_num(own))):
            usual = 2 * np.diff(np.cumsum(own == 0)[heard]).max(initial=0)
            for edge in own[: heard[0]], own[heard[-1] + 1 :]:
                if (edge == 0).sum() > max(usual, 1):
                    edge[:] = np.nan
    return amounts


def balance(holes: Mask, is_after: Mask) -> tuple[Mask, Mask]:
    """The periods and the regions to keep, so that no hole is left. `holes` has a row for each period.

    Whichever period or region has the largest share of holes goes first. A region's share is taken
    on its worse side of the launch.
    """
    periods, regions = (np.ones(count, bool) for count in holes.shape)
    sides = np.array([~is_after, is_after], int)
    in_period, in_region = holes.sum(axis=1), sides @ holes
    while in_period[periods].any():
        of_period = in_period * periods / regions.sum()
        of_region = (in_region / np.maximum(sides @ periods, 1)[:, None]).max(axis=0) * regions
        if of_region.max() > of_period.max():
            regions[worst := of_region.argmax()] = False
            in_period -= holes[:, worst]
        else:
            periods[worst := of_period.argmax()] = False
            in_region[int(is_after[worst])] -= holes[worst]
    return periods, regions


def overlaps(amounts: Array, names: list[str], n_treated: int) -> dict[int, str]:
    """The columns that may hold a treated region's own rows, each with why. The treated come first."""
    treated = range(n_treated)
    sums = exact_sums(amounts)
    spellings = {"".join(_words(names[i])) for i in treated} - {""}
    found = {
        "looking like a total or an average of regions": summaries(amounts, names),
        "being a part of a treated region": [part for i in treated for part in sums.get(i, [])],
        "being spelt nearly as a treated region is": [
            i for i, name in enumerate(names) if "".join(_words(name)) in spellings
        ],
    }
    return {i: reason for reason, columns in found.items() for i in columns if i not in treated}


def summaries(amounts: Array, names: list[str]) -> list[int]:
    """The columns that seem to sum up others, by their name, their size or their numbers."""
    named = [i for i, name in enumerate(names) if _SUMMARY.fullmatch(" ".join(_words(name)))]
    named = sorted({*named, *exact_sums(amounts)})
    rest = [i for i in range(len(names)) if i not in named]
    if len(rest) <= _MIN_PARTS:
        return named
    is_known, own = ~np.isnan(amounts[:, rest]), np.nan_to_num(amounts[:, rest])
    others = (own.sum(axis=1, keepdims=True) - own) * is_known
    is_total = (own.sum(axis=0) > _NEARLY * others.sum(axis=0)) & (own.sum(axis=0) >= 0).all()
    means = others / np.maximum(is_known.sum(axis=1, keepdims=True) - 1, 1)
    steps = np.nansum(np.abs(np.diff(amounts[:, rest], axis=0)), axis=0)
    is_mean = np.abs(own - means).sum(axis=0) < 0.01 * steps
    # If many match the mean, the regions are copies of one another.
    return named + [rest[i] for i in np.flatnonzero(is_total | is_mean & (is_mean.sum() == 1))]


def exact_sums(amounts: Array) -> dict[int, list[int]]:
    """The columns that are sums of smaller ones, such as a state among its cities, with those parts."""
    own = np.nan_to_num(amounts)
    order = np.argsort(np.abs(own).sum(axis=0), kind="stable")[: max(len(own) - _SPARE_PERIODS, 0)]
    own = own[:, order]
    # What the columns before each one leave unexplained.
    left = np.abs(np.diagonal(np.linalg.qr(own, mode="r")))
    found = {}
    for at in np.flatnonzero(left < 1e-3 * np.linalg.norm(np.diff(own, axis=0), axis=0)):
        parts = [i for i in range(at) if order[i] not in found]
        shares = np.linalg.lstsq(own[:, parts], own[:, at])[0]
        if np.allclose(shares, is_part := shares > 0.5, atol=0.05):
            found[int(order[at])] = order[parts][is_part].tolist()
    return found


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())
