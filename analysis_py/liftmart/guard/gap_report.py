"""The message that a gap stops a run with."""

import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from liftmart.config import Config
from liftmart.guard.completeness import LogGap


def clock(moment: datetime | None, zone: ZoneInfo) -> str:
    """A warehouse time as the config would state it."""
    if moment is None:
        return "no time"
    local = moment.replace(tzinfo=UTC).astimezone(zone)
    # An hour that a clock change repeats needs its offset.
    return local.strftime("%Y-%m-%d %H:%M%z" if local.fold else "%Y-%m-%d %H:%M")


def gap_reports(gaps: dict[str, list[LogGap]], config: Config) -> dict[str, str]:
    """For each log that has gaps. A stop gives a text once, however many logs have it."""
    return {name: _report(name, own, config.zone) for name, own in gaps.items() if own}


def _report(name: str, gaps: list[LogGap], zone: ZoneInfo) -> str:
    lines = [f"It is far quieter than its own pattern allows ({zone.key} time):"]
    outages = []
    for gap in gaps:
        start, until, only = clock(gap.start, zone), clock(gap.until, zone), gap.part.only
        lines.append(
            f"  {start} to {until}{_among(only)}: {gap.observed:,.0f} events, "
            f"and about {gap.expected:,.0f} expected"
        )
        selector = f", only: {json.dumps(only, ensure_ascii=False)}" if only else ""
        outages.append(f"      - {{from: {start}, until: {until}{selector}}}")
    key = name if name.isidentifier() else json.dumps(name, ensure_ascii=False)
    lines += ["If events were lost, add this, and the windows that it touches become unknown:"]
    lines += ["", "logs:", f"  {key}:", "    outages:", *dict.fromkeys(outages), ""]
    lines.append("If there was truly no activity, list the same under quiet instead.")
    if any(gap.is_ongoing for gap in gaps):
        lines.append("It has not recovered: leave out until, or bring complete_until forward.")
    return "\n".join(lines)


def _among(only: dict[str, str] | str) -> str:
    if isinstance(only, str):
        return f" where {only}"
    return "".join(f" where {column} is {level!r}" for column, level in only.items())
