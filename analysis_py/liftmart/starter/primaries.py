"""Tries the proposed metrics on the data, and picks each experiment's primary from those that vary."""

from collections import defaultdict

from liftmart.config.metrics import WEEK
from liftmart.errors import InputError, suggest
from liftmart.starter import words
from liftmart.starter.columns import first_filled
from liftmart.starter.files import Files, Log
from liftmart.starter.proposals import Proposal
from liftmart.starter.roles import Table
from liftmart.starter.times import has_clock, seconds

_FEW_PROFILES = 20  # so few may agree within each arm by chance
_NEARLY_ALL = 0.99


def choose_metrics(files: Files, proposals: list[Proposal]) -> dict[str, list[Proposal]]:
    """Each experiment's metrics, with its primary first."""
    ledger, stated = files.ledger, _stated(files, proposals)
    by_source = defaultdict[Log | Table, list[Proposal]](list)
    for proposal in proposals:
        by_source[proposal.source].append(proposal)
    reach = {
        key: share
        for source, own in by_source.items()
        for key, share in _reach(files, source, own).items()
    }
    chosen = {}
    for experiment in ledger.arms:
        varying = [p for p in proposals if (experiment, p) in reach]
        able = [p for p in varying if p.order is not None]
        # What nearly everyone does has no room to rise.
        able.sort(
            key=lambda p: (
                p.settings.get("aggregate") == "any" and reach[experiment, p] > _NEARLY_ALL,
                p.order,
            )
        )
        if primary := stated or next(iter(able), None):
            chosen[experiment] = [primary, *(p for p in varying if p is not primary)]
            n_reached = round(
                reach.get((experiment, primary), 0) * sum(ledger.arms[experiment].values())
            )
            if "log" in primary.settings and 0 < n_reached < _FEW_PROFILES:
                ledger.guesses.append(
                    f"In {experiment}, {primary.name} is 0 for all but {n_reached} of the profiles. "
                    "It may need a longer window than 7 days."
                )
        if stated and stated not in varying:
            ledger.guesses.append(
                f"So far, {stated.name} is the same for everyone in {experiment}."
            )
    if not chosen:
        raise InputError(_refusal(files, proposals))
    if left_out := [name for name in ledger.arms if name not in chosen]:
        ledger.guesses.append(
            f"No metric differs between the profiles of {', '.join(left_out[:10])}. "
            "To include them, name one with --primary."
        )
    return chosen


def _stated(files: Files, proposals: list[Proposal]) -> Proposal | None:
    wanted = files.ledger.options.primary
    if not wanted:
        return None
    for proposal in proposals:
        if words.plain(wanted) in map(words.plain, (proposal.name, *proposal.subjects)):
            return proposal
    events = [event.name for log in files.logs for event in log.table.events]
    raise InputError(
        f"--primary: {wanted!r} is no event, column of numbers or proposed metric. "
        f"{suggest(wanted, [*(p.name for p in proposals), *events])} {_misfits(files)}".strip()
    )


def _refusal(files: Files, proposals: list[Proposal]) -> str:
    path = files.ledger.table.sheet.name
    if proposals:
        return (
            f"No metric can be the primary: each of {', '.join(p.name for p in proposals[:10])} is the same for "
            f"everyone after assignment, or only counts exposures. Check the columns that --id, --time and "
            f"--event name, or name a metric with --primary. {_misfits(files)}"
        ).strip()
    return (
        f"{path} has no column of numbers to be an outcome. Name one with --primary, "
        f"or give a log of events too, that has a time for each. {_misfits(files)}"
    ).strip()


def _misfits(files: Files) -> str:
    return " ".join(guess for guess in files.ledger.guesses if "is no metric" in guess)


def _reach(
    files: Files, source: Log | Table, proposals: list[Proposal]
) -> dict[tuple[str, Proposal], float]:
    """Where a metric varies in an experiment, the share of the profiles for which it is not 0."""
    values = ", ".join(f"{p.sql} as m{n}" for n, p in enumerate(proposals))
    zero = "0" if isinstance(source, Log) else "null"
    cells = [f"coalesce(m{n}, {zero})" for n in range(len(proposals))]
    summaries = (
        f"""case when min({cell}) < max({cell}) and (
            count(*) < {_FEW_PROFILES} or count(distinct (arm, {cell})) filter ({cell} is not null) > count(distinct arm)
        ) then avg(({cell} <> 0)::int) end"""
        for cell in cells
    )
    found = files.ledger.table.sheet.connection.sql(f"""
        with assigned as materialized ({_assigned(files)}),
        measured as (select experiment, person, {values} from {_rows(files, source)} group by all)
        select experiment, {", ".join(summaries)}
        from assigned left join measured using (experiment, person)
        group by experiment
    """).fetchall()
    return {
        (experiment, proposal): share
        for experiment, *shares in found
        for proposal, share in zip(proposals, shares, strict=True)
        if share is not None
    }


def _person(files: Files) -> str:
    ledger = files.ledger
    return first_filled(ledger.ids) if ledger.ids else "file_row_number"


def _assigned(files: Files) -> str:
    ledger = files.ledger
    time = seconds(ledger.table.time) if ledger.table.time else "null::double"
    return f"""
        select {ledger.experiment_sql} as experiment, {_person(files)} as person,
            min(lower({ledger.exposures.variant.sql})) as arm, floor(min({time})) as assigned_at
        from {ledger.table.sheet.table} where {ledger.rows_sql} group by all
    """


def _rows(files: Files, source: Log | Table) -> str:
    """The source's rows that count, each with its experiment and person."""
    ledger = files.ledger
    if source is ledger.table:
        return f"""(
            select {ledger.experiment_sql} as experiment, {_person(files)} as person, *
            from {ledger.table.sheet.table} where {ledger.rows_sql}
        )"""
    owners = "select experiment, person as id, person, assigned_at, 0 as steps from assigned"
    if files.links and files.links.user:
        pair = f"{files.links.user.sql}, {first_filled(files.links.anonymous)}"
        owners += f"""
            union all
            select experiment, id, person, assigned_at, 1 from assigned join (
                select distinct unnest([{pair}]) as person, unnest(list_reverse([{pair}])) as id
                from {files.links.sheet.table}
            ) using (person)
        """
    table = source.table if isinstance(source, Log) else source
    within = "true"
    if isinstance(source, Log) and table.time:
        time = seconds(table.time)
        start = "assigned_at" if has_clock(table.time) else "floor(assigned_at / 86400) * 86400"
        within = f"coalesce({time} >= {start} and {time} < {start} + {WEEK.total_seconds()}, true)"
    if table is ledger.table:
        within = " and ".join([within, *ledger.log_conditions.values()])
    return f"""(
        from ({owners})
        qualify row_number() over (partition by experiment, id order by steps, assigned_at, person) = 1
    ) join {table.sheet.table} on id = {first_filled(source.ids)} where {within}"""
