"""Which regions and periods make up a geo test's panel, in which no value may be missing."""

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


def usable_regions(
    study: Impact, series: Series, names: list[str], periods: list[str]
) -> tuple[Series, list[str], list[str]]:
    """The series with only its usable controls, their names, and notes on the rest."""
    controls = while_open(series.controls)
    reasons = _unfit(study, series, names) if study.finds_controls else {}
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


def summaries(amounts: Array, names: list[str]) -> list[int]:
    """The columns that seem to sum up the others, by their name, their size, or being the others' mean."""
    named = [i for i, name in enumerate(names) if _SUMMARY.fullmatch(" ".join(_words(name)))]
    rest = [i for i in range(len(names)) if i not in named]
    if len(rest) <= _MIN_PARTS:
        return named
    is_known, own = ~np.isnan(amounts[:, rest]), np.nan_to_num(amounts[:, rest])
    others = (own.sum(axis=1, keepdims=True) - own) * is_known
    is_total = (np.abs(own).sum(axis=0) >= _NEARLY * np.abs(others).sum(axis=0)) & own.any(axis=0)
    is_total &= (own >= 0).all() | _follow(own, others, is_known)
    means = others / np.maximum(is_known.sum(axis=1, keepdims=True) - 1, 1)
    is_mean = _follow(own, means, is_known)
    # If many match the mean, the regions are copies of one another.
    is_summary = is_total | is_mean & (is_mean.sum() == 1)
    return named + [rest[i] for i in np.flatnonzero(is_summary)]


def _follow(amounts: Array, targets: Array, is_known: Mask) -> Mask:
    """By column: whether it is its target, but for rounding."""
    steps = np.abs(np.diff(amounts, axis=0)) * is_known[1:] * is_known[:-1]
    return np.asarray(np.abs(amounts - targets).sum(axis=0) < 0.01 * steps.sum(axis=0))


def _unfit(study: Impact, series: Series, names: list[str]) -> dict[int, str]:
    """Among controls that nobody chose, those that may hold a treated region's own rows."""
    # Only the treated regions' sum and their number matter here.
    treated = np.tile(series.response[:, None], len(study.treated))
    amounts = np.hstack([series.controls, treated])[series.is_known]
    found = summaries(amounts, names + [""] * len(study.treated))
    reasons = {i: "looking like a total or an average of regions" for i in found if i < len(names)}
    spellings = {"".join(_words(name)) for name in study.treated} - {""}
    return reasons | {
        i: "being spelt nearly as a treated region is"
        for i, name in enumerate(names)
        if "".join(_words(name)) in spellings
    }


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.casefold())
