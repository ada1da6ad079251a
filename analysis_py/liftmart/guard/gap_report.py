"""The message that a gap stops a run with. Logs that fell quiet together share one."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

from liftmart.config import Config
from liftmart.guard.completeness import LogGap
from liftmart.guard.holidays import holiday_entries, holidays_in
from liftmart.stats.gaps.holidays import HOLIDAY_SILENCE

# A dip of this length may be a holiday that the config does not know of.
_HOLIDAY_LENGTH = timedelta(hours=8), timedelta(days=4)


@dataclass(frozen=True)
class Cause:
    """Gaps that overlap in time, each with its log's name."""

    gaps: list[tuple[str, LogGap]]

    @property
    def start(self) -> datetime:
        return min(gap.start for _, gap in self.gaps)

    @property
    def until(self) -> datetime:
        return max(gap.until for _, gap in self.gaps)

    @property
    def logs(self) -> set[str]:
        return {name for name, _ in self.gaps}


def clock(moment: datetime | None, zone: ZoneInfo) -> str:
    """A warehouse time as the config would state it."""
    if moment is None:
        return "no time"
    local = moment.replace(tzinfo=UTC).astimezone(zone)
    # An hour that a clock change repeats needs its offset.
    return local.strftime("%Y-%m-%d %H:%M%z" if local.fold else "%Y-%m-%d %H:%M")


def gap_reports(gaps: dict[str, list[LogGap]], config: Config) -> dict[str, str]:
    """For each log that has gaps. A stop gives a text once, however many logs have it."""
    causes, reports = _causes(gaps), dict[str, str]()
    for name in (name for name, own in gaps.items() if own and name not in reports):
        logs = {name}
        while (linked := set[str]().union(*(c.logs for c in causes if c.logs & logs))) != logs:
            logs = linked
        reports |= dict.fromkeys(logs, _report([c for c in causes if c.logs & logs], config))
    return reports


def _causes(gaps: dict[str, list[LogGap]]) -> list[Cause]:
    """A gap joins a cause that it shares at least half of the longer one's time with."""
    causes: list[Cause] = []
    named = ((name, gap) for name, own in gaps.items() for gap in own)
    for name, gap in sorted(named, key=lambda pair: (pair[1].start, pair[0])):
        for cause in causes:
            shared = min(cause.until, gap.until) - max(cause.start, gap.start)
            # A log of dates shows a loss of some hours as a whole day.
            longer = max(cause.until - cause.start, gap.until - gap.start)
            if shared > timedelta(0) and (2 * shared >= longer or longer <= timedelta(hours=25)):
                cause.gaps.append((name, gap))
                break
        else:
            causes.append(Cause([(name, gap)]))
    return causes


def _report(causes: list[Cause], config: Config) -> str:
    zone, pairs = config.zone, [pair for cause in causes for pair in cause.gaps]
    names = sorted({name for name, _ in pairs})
    subject = "They are far quieter than their" if len(names) > 1 else "It is far quieter than its"
    lines = [f"{subject} own pattern allows ({zone.key} time):"]
    for cause in causes:
        lines += _findings(cause, zone, names_logs=len(names) > 1)
    lines += ["If events were lost, add this, and the windows that it touches become unknown:"]
    lines += ["", "logs:"]
    for name in names:
        key = name if name.isidentifier() else json.dumps(name, ensure_ascii=False)
        entries = (_entry(g.start, g.until, zone, g.part.only) for log, g in pairs if log == name)
        lines += [f"  {key}:", "    outages:", *(f"      {e}" for e in dict.fromkeys(entries))]
    lines.append("")
    # The project's own quiet would blind the guard to whole logs for the sake of some rows.
    if all(len(c.logs) > 1 for c in causes) and not any(gap.part.only for _, gap in pairs):
        lines += ["If there was truly no activity, add this instead. It holds for every log:"]
        lines += ["", "quiet:", *(f"  {_entry(c.start, c.until, zone, {})}" for c in causes), ""]
    else:
        lines.append("If there was truly no activity, list the same under quiet instead.")
    lines += _holiday_notes(causes, config)
    if any(gap.is_ongoing for _, gap in pairs):
        lines.append("It has not recovered: leave out until, or bring complete_until forward.")
    return "\n".join(lines)


def _findings(cause: Cause, zone: ZoneInfo, names_logs: bool) -> Iterator[str]:
    stretch = f"  {clock(cause.start, zone)} to {clock(cause.until, zone)}"
    if len(cause.gaps) > 1:
        yield f"{stretch}:"
        stretch = "   "
    for name, gap in cause.gaps:
        log = f" in {name}" if names_logs else ""
        yield (
            f"{stretch}{log}{_among(gap.part.only)}: {gap.observed:,.0f} events, "
            f"and about {gap.expected:,.0f} expected"
        )


def _entry(start: datetime, until: datetime, zone: ZoneInfo, only: dict[str, str] | str) -> str:
    selector = f", only: {json.dumps(only, ensure_ascii=False)}" if only else ""
    return f"- {{from: {clock(start, zone)}, until: {clock(until, zone)}{selector}}}"


def _holiday_notes(causes: list[Cause], config: Config) -> Iterator[str]:
    """Names a holiday that did not excuse a gap, or says how to list one that would."""
    unlisted: list[date] = []
    for cause in causes:
        days = _days_of(cause, config.zone)
        holidays = holidays_in(config, days[0], days[-1])
        is_silent = any(g.observed < HOLIDAY_SILENCE * g.expected for _, g in cause.gaps)
        if len(days) <= 2 and (listed := [day for day in days if day in holidays]):
            name = holidays[listed[0]] or "a holiday"
            yield f"{listed[0]} is {name}. A holiday explains a fall, but not a silence."
        elif (
            not is_silent and _HOLIDAY_LENGTH[0] <= cause.until - cause.start <= _HOLIDAY_LENGTH[1]
        ):
            unlisted += [day for day in days if day not in holidays]
    if unlisted and (entries := holiday_entries(config)):
        stated = ", ".join([*entries, *map(str, sorted(set(unlisted)))])
        yield f"If it was a holiday of your own or of your region, add it: holidays: [{stated}]"
    elif unlisted:
        yield "No holidays are known. If it was one, name your country, as in holidays: US"


def _days_of(cause: Cause, zone: ZoneInfo) -> list[date]:
    """The local dates that it covers, less any that it only just reaches into."""
    margin = min(timedelta(hours=6), (cause.until - cause.start) / 2)
    first, last = (
        moment.replace(tzinfo=UTC).astimezone(zone).date()
        for moment in (cause.start + margin, cause.until - margin)
    )
    return [first + timedelta(days=n) for n in range((last - first).days + 1)]


def _among(only: dict[str, str] | str) -> str:
    if isinstance(only, str):
        return f" where {only}"
    return "".join(f" where {column} is {level!r}" for column, level in only.items())
