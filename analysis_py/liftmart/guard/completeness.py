"""Searches each part of one log, and reports the gaps that lie inside windows in use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from liftmart.config import Config
from liftmart.guard.holidays import kinds_from
from liftmart.guard.parts import Part
from liftmart.guard.precedents import Precedents
from liftmart.guard.timeline import DAY, HOUR, Bounds, Timeline, grid_of, naive
from liftmart.stats.gaps import Gap, Kinds, find_gaps, sudden_end
from liftmart.warehouse import Row

_CONTEXT_DAYS = 56
_WINDOW = ["owner", "window_name"]


@dataclass(frozen=True)
class LogGap:
    """Times are in UTC, without a zone, as the warehouse holds them."""

    start: datetime
    until: datetime
    observed: float
    expected: float
    part: Part
    is_ongoing: bool
    # The experiments and studies whose own windows it touches, each with the cause to give.
    stops: dict[str, str] = field(default_factory=dict)


def undeclared_gaps(
    config: Config,
    span: Row,
    parts: list[Part],
    windows: pl.DataFrame,
    readings: pl.DataFrame,
    other_logs: Sequence[tuple[Row, Part]],
) -> list[LogGap]:
    """The first part is the whole log. `readings` say which input each `owner` reads in which window."""
    if parts[0].volume.is_empty() or windows.is_empty():
        return []
    grid = grid_of(config, span, *_with_context(parts[0].volume, windows))
    if grid.is_empty():
        return []
    kinds = kinds_from(config, grid["date"][0], (grid["date"][-1] - grid["date"][0]).days + 1)
    quiet = [(naive(stretch.start), naive(stretch.until)) for stretch in config.quiet]
    n_selected = sum(part.is_selected for part in parts)
    found: list[LogGap] = []
    for part in parts:
        # A gap in the whole log shows in every part of it, and is reported once.
        reported = [(gap.start, gap.until) for gap in found if not gap.part.only]
        timeline = Timeline.of(grid, part, quiet + reported)
        own = windows.with_columns(cause=pl.lit(f"logs.{span['log_name']}"))
        if part.inputs:
            reading = readings.filter(pl.col("input_name").is_in(part.inputs)).sort("cause")
            own = windows.join(reading.unique(_WINDOW, keep="first"), on=_WINDOW)
        gaps = _unexplained(
            Precedents(config, timeline, (span, part), other_logs),
            kinds,
            n_parts=n_selected if part.is_selected else 0,
            must_go_on=part.is_selected and _outlasts_enrolment(part, own),
        )
        for gap in _in_time(_joined(gaps), timeline, part):
            # Before a log begins there is no past to miss, so only outcomes can suffer.
            has_begun = gap.until > part.volume["first_event_at"].min() + HOUR  # type: ignore[operator]
            touched = (pl.col("window_from") < gap.until) & (pl.col("window_until") > gap.start)
            if (hit := own.filter(touched & (pl.col("is_outcome") | has_begun))).height:
                found.append(
                    replace(gap, stops=dict(hit.select("owner", "cause").sort("cause").rows()))
                )
    return found


def _outlasts_enrolment(part: Part, windows: pl.DataFrame) -> bool:
    """An event that assignment itself causes ends when enrolment does, and that is no loss."""
    hours, opens = part.volume["occurred_hour"], windows.filter("is_outcome")["window_from"]
    came_first, ended_first = (opens - DAY > hours.min()).all(), (opens - DAY > hours.max()).any()
    return bool(came_first or ended_first)


def _with_context(volume: pl.DataFrame, windows: pl.DataFrame) -> Bounds:
    """The pattern is learnt from the nearest days that have events, however far off they are."""
    first, last = windows.select(pl.min("window_from"), pl.max("window_until")).row(0)
    days = volume["occurred_hour"].dt.truncate("1d").unique().sort()
    earlier, later = days.filter(days < first).tail(_CONTEXT_DAYS), days.filter(days > last)
    reach = timedelta(days=3 * 365)
    return (
        max(min([first, *earlier]), first - reach),
        min(max([last, *later.head(_CONTEXT_DAYS) + DAY]), last + reach),
    )


def _unexplained(precedents: Precedents, kinds: Kinds, n_parts: int, must_go_on: bool) -> list[Gap]:
    """Searches again without the days that account for a dip, so that no loss hides behind them."""
    counts, weekday = precedents.timeline.counts, precedents.timeline.first_day.weekday()
    kept: list[Gap] = []
    while True:
        gaps = find_gaps(counts, weekday, n_parts, kinds)
        gaps += sudden_end(counts, weekday, kinds) if must_go_on else []
        revised = [precedents.kinds_given(gap, kinds) for gap in gaps]
        unexplained = [g for g, own in zip(gaps, revised, strict=True) if (own == kinds).all()]
        if len(unexplained) == len(gaps):
            return kept + gaps
        # A loss within a surge could not be found again once the surge is set apart.
        kept += unexplained
        counts, kinds = counts.copy(), np.max(revised, axis=0)
        for gap in unexplained:
            counts.flat[gap.start : gap.stop] = np.nan


def _joined(gaps: list[Gap]) -> list[Gap]:
    runs: list[Gap] = []
    for gap in sorted(gaps, key=lambda gap: gap.start):
        if runs and gap.start <= runs[-1].stop:
            last = runs.pop()
            sums = last.observed + gap.observed, last.expected + gap.expected
            runs.append(Gap(last.start, max(last.stop, gap.stop), *sums))
        else:
            runs.append(gap)
    return runs


def _in_time(gaps: list[Gap], timeline: Timeline, part: Part) -> Iterator[LogGap]:
    # The times of an hour's first and last events are not those of a selection from it.
    to_the_minute = timeline.counts.shape[1] > 1 and not part.is_selected
    for gap in gaps:
        start, until = timeline.bounds(gap.start, gap.stop, to_the_minute)
        is_ongoing = not np.nansum(timeline.counts.flat[gap.stop :])
        yield LogGap(start, until, gap.observed, gap.expected, part, is_ongoing)
