"""Exports that cover some of the same time, in a log that has no event_id to tell repeats by.

Where two files overlap, every row there has its twin. Where they are shards, few rows do.
"""

from collections.abc import Collection, Sequence
from pathlib import Path

import duckdb

from liftmart.checks import Check, Status
from liftmart.config import Log
from liftmart.errors import InputError
from liftmart.warehouse import literal, quoted

_OVERLAP_SHARE = 0.9
_SHARD_SHARE = 0.2


def without_overlaps(
    label: str,
    log: Log,
    rows: str,
    facts: Sequence[str],
    destination: Path,
    ignored: Collection[str] = (),
) -> Check | None:
    """If the files overlap, writes each of their events once to `destination`, and says so.

    `rows` is a relation with the column liftmart_file. Rows are twins if their `facts` agree, and
    copies if all else but the `ignored` columns does too.
    """
    if log.repeated_rows == "count_each":
        return None
    time = quoted(log.name_of("occurred_at"))
    key = f"hash(({', '.join(map(quoted, facts))}))"
    with duckdb.connect(config={"temp_directory": f"{destination}.spill"}) as connection:
        unread = {"liftmart_file", *map(str.lower, ignored)}
        cells = [c for c in connection.sql(f"from {rows}").columns if c.lower() not in unread]
        connection.execute(
            _shared_times(rows, time, key, f"hash(({', '.join(map(quoted, cells))}))")
        )
        [(twins, copies, alike, one, other)] = connection.sql(_TWIN_SHARES).fetchall()
        # Twins that differ elsewhere may be two platforms' rows, or differ only by a row number.
        if not twins or (
            not log.repeated_rows and copies <= _SHARD_SHARE and twins < _OVERLAP_SHARE
        ):
            return None
        one, other = Path(one).name, Path(other).name
        if not log.repeated_rows and alike < _OVERLAP_SHARE:
            raise InputError(
                f"{label} ({log.origin}): {one} and {other} hold some of the same rows, and no "
                "event_id tells whether they are the same events. Give it as columns: "
                "{event_id: ...}. Or else set repeated_rows: count_once if the exports overlap, "
                "or repeated_rows: count_each if each row is an event of its own."
            )
        # Twins within one file are real, so the file that has the most of them stands.
        connection.execute("""
            create table surplus as select twin, arg_max(file, (n, file)) as standing, sum(n) - max(n) as n
            from copies group by twin having count(*) > 1
        """)
        connection.execute(f"""
            copy (
                select * exclude (liftmart_twin)
                from (select *, {key} as liftmart_twin from {rows}) as given
                anti join surplus on liftmart_twin = surplus.twin and liftmart_file <> surplus.standing
            ) to {literal(destination)}
        """)
        [(n_repeats,)] = connection.sql("select sum(n) from surplus").fetchall()
    message = (
        f"{n_repeats:,} rows are in more than one file, such as {one} and {other}, and count once. "
        "If each is an event of its own, set repeated_rows: count_each."
    )
    # A config that says so has nothing to learn from it.
    status: Status = "pass" if log.repeated_rows else "warn"
    return Check("overlapping_files", label, status, message, n_repeats)


def _shared_times(rows: str, time: str, key: str, whole: str) -> str:
    """Counts the rows that lie in another file's range of times, which daily files have none of."""
    return f"""
        create table ranges as
        select liftmart_file as file, min({time}) as first, max({time}) as last from {rows} group by all;

        create table shared as
        select own.file, min(greatest(own.first, other.first)) as first, max(least(own.last, other.last)) as last
        from ranges as own join ranges as other
            on own.file <> other.file and own.first <= other.last and other.first <= own.last
        group by all;

        create table copies as
        select twin, file, time, count(*) as n, min(whole) as whole,
            -- The date, however it is written, or about a day of an epoch.
            regexp_extract(regexp_replace(time::varchar, '^(1[0-9]{{4}})[0-9]{{5}}.*', '\\1'), '^[^ T]*') as day
        from (select {key} as twin, {whole} as whole, liftmart_file as file, {time} as time from {rows}) as given
        join shared using (file)
        where time between first and last
        group by twin, file, time
    """


# Each day, between its first twin and its last, in the file where twins are densest.
_TWIN_SHARES = """
    with twins as (
        select twin, min(whole) = max(whole) as is_copy, is_copy and min(n) = max(n) as is_alike,
            min(file) as one, max(file) as other
        from copies group by twin having count(*) > 1
    ),
    stretches as (
        select day, min(time) as first, max(time) as last from copies join twins using (twin) group by day
    ),
    by_file as (
        select day, count(is_alike) as n_twins, count(*) filter (is_copy) as n_copies,
            count(*) filter (is_alike) as n_alike, count(*) as n_nearby,
            arg_min(one, (one, other)) as one, arg_min(other, (one, other)) as other
        from copies join stretches using (day) left join twins using (twin)
        where time between first and last
        group by day, file
        qualify row_number() over (partition by day order by n_twins / n_nearby desc, n_twins desc) = 1
    )
    select sum(n_twins) / sum(n_nearby), sum(n_copies) / sum(n_nearby), sum(n_alike) / sum(n_nearby),
        arg_min(one, day), arg_min(other, day)
    from by_file
"""
