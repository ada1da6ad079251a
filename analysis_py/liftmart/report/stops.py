"""What a run that stopped means for the reader: what happened, what not to trust, and what to do."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from liftmart.report.sections import Marts, Origin, StudyRows
from liftmart.report.wording import counted, listed

# The guard gives each gap as an entry to paste under its log.
_OUTAGES = re.compile(r'^  "?(.+?)"?:\n    outages:\n((?:      - .*\n?)+)', re.MULTILINE)
_ENTRY = re.compile(r"\{from: (.+?), until: (.+?)(, only: .+)?\}$", re.MULTILINE)
_MAX_NAMED, _MAX_GAPS = 8, 5


@dataclass(frozen=True)
class Stop:
    headline: str
    gaps: dict[str, str]  # a sentence, by log
    happened: str
    affected: str
    remedy: str
    message: str  # the run's own, less any value that it quoted from the data
    run_id: str

    def gaps_of(self, study: StudyRows) -> list[str]:
        return [sentence for log, sentence in self.gaps.items() if log in study.logs]


def find_stop(marts: Marts, studies: Sequence[StudyRows], origin: Origin) -> Stop | None:
    """That of the last run, or an earlier one that a run with --only has not put right."""
    runs, stopped = marts["run_history"], [study for study in studies if study.is_stopped]
    failures = runs.drop_nulls("error")
    is_last = runs["error"][-1] is not None
    if failures.is_empty() or not (is_last or any(_awaits_a_fix(study) for study in studies)):
        return None
    run = failures.row(-1, named=True)
    message = origin.redacted(run["error"])
    gaps = {log: _gaps(log, entries, origin.timezone) for log, entries in _OUTAGES.findall(message)}
    cause = f", because data seem to be missing from {listed(gaps)}" if gaps else ""
    extent = " in part" if len(stopped) < len(studies) else ""
    remedy = "Pass the run's message to whoever looks after the data or the config. Once that is put right, run again."
    if gaps:
        remedy = (
            "Ask whoever looks after the data whether events were lost. Load them if they can be recovered. "
            "If not, add the lines below to the config. Then run again."
        )
    happened = " ".join(gaps.values()) or message.splitlines()[0]
    if gaps and any(study.is_stopped and not gaps.keys() & study.logs for study in studies):
        happened += " The run's message, below, gives what else went wrong."
    return Stop(
        f"{'The last' if is_last else 'An earlier'} run stopped{extent}{cause}.",
        gaps,
        happened,
        _affected(stopped, len(studies)),
        remedy,
        message,
        run["run_id"],
    )


def _awaits_a_fix(study: StudyRows) -> bool:
    """One whose source has expired has a note that says so, and no run failed for it."""
    return study.status["status"] == "stale" or (study.is_stopped and not study.status.get("note"))


def _gaps(log: str, entries: str, timezone: str) -> str:
    spans = [
        f"from {start} to {until}{' (for some kinds of event)' if only else ''}"
        for start, until, only in _ENTRY.findall(entries)
    ]
    spans = list(dict.fromkeys(spans))
    if len(spans) > _MAX_GAPS:
        spans[_MAX_GAPS:] = [f"in {counted(len(spans) - _MAX_GAPS, 'more gap')}"]
    return f"The log {log} has far fewer events than usual {listed(spans)}, {timezone} time."


def _affected(stopped: list[StudyRows], n_studies: int) -> str:
    if not (names := [study.name for study in stopped]):
        return "No result here depends on what failed."
    n_others = n_studies - len(names)
    if len(names) > _MAX_NAMED:
        names = [*names[:_MAX_NAMED], f"{len(names) - _MAX_NAMED:,} more"]
    earlier = " Do not act on the earlier ones." if any(s.status["run_id"] for s in stopped) else ""
    rest = " Everything else here is unaffected." if n_others else ""
    return f"There are no current results for {listed(names)}.{earlier}{rest}"
