"""The fastest DuckDB script that we could write for the same duplicate check, table and moments.

It knows what liftmart must find out: that ids are clean, that the ledger has no repeats, and that
everything fits in memory. Its argument names the workload: aggregates, funnel or links.
"""

import sys

import duckdb

WEEK = 7 * 86_400_000_000
AGGREGATES = {
    "viewed": "(coalesce(sum(case when {0} then seconds end), 0) >= 60 - 1e-9)::int",
    "seconds": "coalesce(sum(case when {0} then seconds end), 0)",
    "longest": "coalesce(max(case when {0} then seconds end), 0)",
    "anime_plays": "count(case when {0} and is_anime then 1 end)",
    "viewing_days": f"bit_count(bit_or(case when {{0}} then 1 << ((lag + {WEEK}) // 86400000000)::int end))",
    "series_seen": "list_unique(list(series_id) filter ({0}))",
}


STEPS = "anime", "drama", "film"
SIDES = {"": "lag >= 0", "pre_": "lag < 0"}
# Each linked id reads outcomes for its first profile, and pasts for the first that was linked to it beforehand.
LINKED = """(
    select file_row_number, profile_id, assigned_at, opens, closes from ledger
    union all
    select file_row_number, alias_id, assigned_at, if(has_past, opens, assigned_at), if(has_outcomes, closes, assigned_at)
    from (
        select *,
            row_number() over own = 1 as has_outcomes,
            linked_at < assigned_at and count(*) filter (linked_at < assigned_at) over own = 1 as has_past
        from ledger join 'identities.parquet' using (profile_id)
        window own as (partition by experiment_id, alias_id order by assigned_at, profile_id)
    )
    where has_past or has_outcomes
)"""


def matched(readers: str, columns: str, condition: str = "true") -> str:
    return f"""
        select file_row_number, epoch_us(occurred_at) - epoch_us(assigned_at) as lag, {columns}
        from (from views anti join repeated on hash(event_id) = key union all from copies) as events
        join {readers} as readers
            on events.profile_id = readers.profile_id and occurred_at >= opens and occurred_at < closes
        where {condition}
    """


def aggregates(readers: str) -> str:
    measures = (
        f"{sql.format(side)} as {prefix}{name}"
        for name, sql in AGGREGATES.items()
        for prefix, side in SIDES.items()
    )
    events = matched(readers, "seconds, genre = 'anime' as is_anime, series_id")
    return f"select file_row_number, {', '.join(measures)} from ({events}) group by file_row_number"


def funnel() -> str:
    events = matched(
        "ledger", f"list_position({list(STEPS)}, genre)::tinyint as step", f"genre in {STEPS}"
    )
    return f"""
        with events as materialized (select *, lag < 0 as is_past from ({events})),
        first as (select file_row_number, is_past, min(lag) as taken from events where step = 1 group by all),
        second as (
            select file_row_number, is_past, min(lag) as taken from events join first using (file_row_number, is_past)
            where step = 2 and lag >= first.taken group by all
        )
        select file_row_number, max((not is_past)::int) as journey, max(is_past::int) as pre_journey
        from events join second using (file_row_number, is_past)
        where step = 3 and lag >= taken group by all
    """


def analyse(workload: str = "aggregates") -> None:
    names = ["journey"] if workload == "funnel" else list(AGGREGATES)
    activity = (
        funnel()
        if workload == "funnel"
        else aggregates(LINKED if workload == "links" else "ledger")
    )
    connection = duckdb.connect("by_hand.duckdb")
    connection.execute("""
        create temp view views as from 'views/*.parquet';
        create temp table repeated as
            select distinct key from (
                select key, lag(key) over (order by key) as neighbour from (select hash(event_id) as key from views)
            ) where key = neighbour;
        create temp table copies as select distinct * from views where hash(event_id) in (from repeated);
    """)
    assert not connection.sql(
        "select event_id from copies group by 1 having count(*) > 1"
    ).fetchall()
    columns = (f"coalesce({side}{name}, 0) as {side}{name}" for name in names for side in SIDES)
    connection.execute(f"""
        create temp table ledger as
            select *, assigned_at - interval 7 day as opens, assigned_at + interval 7 day as closes
            from read_parquet('ledger.parquet', file_row_number = true);
        create or replace table experiment_profiles as
        select experiment_id, profile_id, variant, assigned_at, tenure_days, {", ".join(columns)}
        from ledger left join ({activity}) as activity using (file_row_number);
    """)
    moments = []
    for name in names:
        terms = [name, f"pre_{name}", "tenure_days"]
        moments += [f"avg({name}) as {name}", f"avg(pre_{name}) as pre_{name}"]
        moments += [f"covar_samp({a}, {b})" for i, a in enumerate(terms) for b in terms[: i + 1]]
    connection.execute(f"""
        create or replace table moments as
        select experiment_id, variant, count(*) as n, avg(tenure_days), {", ".join(moments)}
        from experiment_profiles group by all
    """)
    connection.close()


if __name__ == "__main__":
    analyse(*sys.argv[1:])
