"""Proposes the metrics that the files allow."""

from liftmart.starter.column_metrics import has_everyone, of_column, of_columns
from liftmart.starter.files import Files, Log
from liftmart.starter.log_metrics import of_events, of_rows
from liftmart.starter.proposals import Proposal
from liftmart.starter.times import seconds

_LOOKBACK_WEEKS = range(2, 17)


def propose(files: Files) -> list[Proposal]:
    ledger, stated = files.ledger, files.ledger.options.primary or ""
    found: list[Proposal] = []
    for log in files.logs:
        own = of_events(files, log) if len(log.table.events) > 1 else of_rows(files, log)
        found += _with_lookback(list(own), log, files)
    is_logged = any(log.table is ledger.table for log in files.logs)
    if not files.logs:
        found += of_columns(files, ledger.table)
        if not found and files.profiles and has_everyone(files, files.profiles):
            found += of_columns(files, files.profiles)
    elif not is_logged and (column := ledger.table.sheet.named([stated])) and column.is_number:
        found.append(of_column(ledger.table, column, (0,)))
    unique = {proposal.name.lower(): proposal for proposal in reversed(found)}
    return [proposal for proposal in found if unique[proposal.name.lower()] is proposal]


def _with_lookback(proposals: list[Proposal], log: Log, files: Files) -> list[Proposal]:
    """For as many whole weeks as the log has before the first assignment."""
    ledger = files.ledger
    if not (log.table.time and ledger.table.time):
        return proposals
    first_event, first_assignment = (
        table.sheet.rows(f"min({seconds(time)}) // 86400", f"{where} and {seconds(time)} > 4e7")[0][
            0
        ]
        for table, time, where in (
            (log.table, log.table.time, "true"),
            (ledger.table, ledger.table.time, ledger.rows_sql),
        )
    )
    if not (first_event and first_assignment):
        return proposals
    weeks = min((int(first_assignment) - int(first_event) - 1) // 7, _LOOKBACK_WEEKS[-1])
    if weeks in _LOOKBACK_WEEKS:
        ledger.guesses.append(
            f"{log.table.sheet.name} reaches back far enough for its metrics to be adjusted by {weeks} weeks of their past."
        )
        for proposal in proposals:
            if proposal.settings.get("aggregate") not in (None, "mean"):
                proposal.settings["lookback"] = f"{7 * weeks}d"
    return proposals
