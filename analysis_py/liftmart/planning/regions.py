"""Plans a geo test: which regions to treat, for how long, and the smallest effect it could find."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from liftmart.config import Config, read_config
from liftmart.errors import InputError, suggest
from liftmart.planning.past_panel import PastPanel, read_past
from liftmart.runs.build import Progress, silent
from liftmart.stats.panel.design import Group, Planner, periods_to_plan
from liftmart.stats.panel.placebos import MIN_CONTROLS

USUAL_LENGTHS = {"hour": (168, 336, 672), "day": (14, 28, 56), "period": (2, 4, 8)}


@dataclass(frozen=True)
class RegionChoice:
    """A launch in some regions, for some periods. None stands for undefined."""

    rank: int  # among the sets with as many regions
    regions: list[str]
    share: float | None  # of all the regions' total
    n_periods: int
    detectable_effect: float | None  # on the regions' mean in a period. None if the method misfits
    detectable_lift: float | None  # also None where values can be negative
    n_rehearsals: int
    n_false_verdicts: int


@dataclass(frozen=True)
class RegionPlan:
    study: str
    method: str
    alpha: float
    power: float
    unit: str  # hour, day or period
    first_period: str
    last_period: str
    n_periods: int
    regions: list[str]  # that can be treated, or serve as controls
    left_out: dict[str, str]  # why, by region
    choices: list[RegionChoice]
    lift: float | None
    recommended: RegionChoice | None  # the smallest and then shortest test that finds `lift`


def plan_regions(
    config: str | Path = "liftmart.yml",
    *,
    study: str | None = None,
    count: int | Sequence[int] = (),
    periods: int | Sequence[int] = (),
    include: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    lift: float | None = None,
    power: float = 0.8,
    top: int = 3,
    as_of: str | datetime | None = None,
    target: str | None = None,
    progress: Progress = silent,
) -> RegionPlan:
    """From an impact study's values before `starts`. Its `response` is just one more region.

    Sets of `count` regions are tried, with all of `include`. Those in `exclude` stay controls.
    """
    counts, lengths = (sorted({n} if isinstance(n, int) else {*n}) for n in (count, periods))
    wanted, barred = ([r] if isinstance(r, str) else [*r] for r in (include, exclude))
    _check_options({"count": counts, "periods": lengths, "top": [top]}, lift, power)
    if both := sorted({*wanted} & {*barred}):
        raise InputError(f"{both[0]!r} is in both --include and --exclude.")
    settings = read_config(Path(config))
    name = _pick_study(settings, study)
    impact = settings.impacts[name]
    if not impact.is_geo_test:
        if not (impact.by or impact.controls):
            raise InputError(
                f"impacts.{name} has one series. Give it regions, with by or controls."
            )
        impact = impact.model_copy(update={"method": "sdid"})
    past = read_past(Path(config), settings, name, impact, as_of, target, progress)

    required = _find(past, wanted, "--include")
    unavailable = {
        *required,
        *_find(past, [r for r in barred if r not in past.left_out], "--exclude"),
    }
    optional = tuple(i for i in range(len(past.regions)) if i not in unavailable)
    counts = counts or [max(min(len(past.regions) // 10, len(optional)), len(required), 1)]
    _check_counts(name, past, counts, required, optional)
    lengths = _lengths(name, past, lengths)
    if lift and past.values.min() < 0:
        raise InputError(f"impacts.{name} has negative values, so --lift has no meaning for it.")

    planner = Planner(past.values, lengths, impact.method, settings.alpha, power, impact.seed)
    choices = list[RegionChoice]()
    for size in counts:
        progress(f"Rehearsing launches in {size} of {len(past.regions)} regions")
        for rank, group in enumerate(planner.rank(size, required, optional)[:top], 1):
            choices += _rehearsed(planner, past, rank, group)
    if not choices:
        raise InputError(
            f"impacts.{name}: no weighted mean of the other regions matches those that may be "
            "treated. Use method: sdid, which allows for a gap in level."
        )
    # Only the first of each size counts: the best of several measurements would flatter.
    enough = (
        choice
        for choice in choices
        if lift and choice.rank == 1 and (choice.detectable_lift or math.inf) <= abs(lift)
    )
    return RegionPlan(
        study=name,
        method=impact.method,
        alpha=settings.alpha,
        power=power,
        unit=past.unit,
        first_period=past.periods[0],
        last_period=past.periods[-1],
        n_periods=len(past.periods),
        regions=past.regions,
        left_out=past.left_out,
        choices=choices,
        lift=lift,
        recommended=next(enough, None),
    )


def _rehearsed(
    planner: Planner, past: PastPanel, rank: int, group: Group
) -> Iterator[RegionChoice]:
    names, values = sorted(past.regions[i] for i in group), past.values
    share = float(values[:, group].sum() / values.sum()) if values.min() >= 0 else None
    for length in planner.lengths:
        found = planner.rehearse(group, length)
        effect, lift = (x if math.isfinite(x) else None for x in (found.effect, found.lift))
        yield RegionChoice(
            rank, names, share, length, effect, lift, found.n_rehearsals, found.n_false_verdicts
        )


def _check_options(counted: dict[str, list[int]], lift: float | None, power: float) -> None:
    for option, numbers in counted.items():
        if min(numbers, default=1) < 1:
            raise InputError(f"--{option} must be at least 1.")
    if not 0.5 <= power <= 0.99:
        raise InputError("--power must be from 0.5 to 0.99.")
    if lift is not None and not 0 < abs(lift) <= 1:
        raise InputError("--lift is a share, up to 1 and not 0. Write 5% as 0.05.")


def _pick_study(config: Config, name: str | None) -> str:
    if not config.impacts:
        raise InputError("The config has no impacts. Add one, with any region as its response.")
    if name is None and len(config.impacts) > 1:
        raise InputError(f"Name one with --study: {', '.join(config.impacts)}.")
    if name is not None and name not in config.impacts:
        raise InputError(f"There is no impact study {name!r}. {suggest(name, config.impacts)}")
    return name or next(iter(config.impacts))


def _find(past: PastPanel, names: list[str], option: str) -> Group:
    for name in names:
        if name in past.left_out:
            raise InputError(f"{option}: {name!r} can't be used, since {past.left_out[name]}.")
        if name not in past.regions:
            raise InputError(
                f"{option}: there is no region {name!r}. {suggest(name, past.regions)}"
            )
    return tuple(i for i, name in enumerate(past.regions) if name in names)


def _check_counts(
    name: str, past: PastPanel, counts: list[int], required: Group, optional: Group
) -> None:
    if counts[-1] + MIN_CONTROLS > len(past.regions):
        unusable = "".join(f" {r!r} is left out, since {why}." for r, why in past.left_out.items())
        raise InputError(
            f"impacts.{name} has {len(past.regions)} usable regions, which are too few to treat "
            f"{counts[-1]} and keep {MIN_CONTROLS} as controls.{unusable}"
        )
    if counts[0] < len(required):
        raise InputError(f"--count is {counts[0]}, but --include names {len(required)} regions.")
    if counts[-1] > (allowed := len(required) + len(optional)):
        raise InputError(f"--exclude leaves {allowed} regions, too few to treat {counts[-1]}.")


def _lengths(name: str, past: PastPanel, asked: list[int]) -> list[int]:
    usual, known = USUAL_LENGTHS[past.unit], len(past.periods)
    lengths = asked or [n for n in usual if periods_to_plan(n) <= known] or [usual[0]]
    if (needed := periods_to_plan(lengths[-1])) > known:
        raise InputError(
            f"impacts.{name} has {known:,} usable {past.unit}s before starts, and planning a test "
            f"of {lengths[-1]:,} needs {needed:,}. Give fewer --periods, or a longer past."
        )
    return lengths
