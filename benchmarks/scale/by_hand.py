"""The fastest DuckDB script that we could write for the same duplicate check, table and moments.

It knows what liftmart must find out: that ids are clean, that the ledger has no repeats, and that
everything fits in memory.
"""

import duckdb

WEEK = 7 * 86_400_000_000
AGGREGATES = {
    "viewed": "(coalesce(sum(case when {0} then seconds end), 0) >= 60)::int",
    "seconds": "coalesce(sum(case when {0} then seconds end), 0)",
    "longest": "coalesce(max(case when {0} then seconds end), 0)",
    "anime_plays": "count(case when {0} and is_anime then 1 end)",
    "viewing_days": f"bit_count(bit_or(case when {{0}} then 1 << ((lag + {WEEK}) // 86400000000)::int end))",
    "series_seen": "list_unique(list(series_id) filter ({0}))",
}


def analyse() -> None:
    measures = [
        (prefix + name, sql.format(side))
        for name, sql in AGGREGATES.items()
        for prefix, side in (("", "lag >= 0"), ("pre_", "lag < 0"))
    ]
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
    connection.execute(f"""
        create temp table ledger as
            select *, assigned_at - interval 7 day as opens, assigned_at + interval 7 day as closes
            from read_parquet('ledger.parquet', file_row_number = true);
        create or replace table experiment_profiles as
        with events as (
            from views anti join repeated on hash(event_id) = key union all from copies
        ), matched as (
            select file_row_number, epoch_us(occurred_at) - epoch_us(assigned_at) as lag,
                seconds, genre = 'anime' as is_anime, series_id
            from events join ledger
                on events.profile_id = ledger.profile_id and occurred_at >= opens and occurred_at < closes
        ), activity as (
            select file_row_number, {", ".join(f"{sql} as {name}" for name, sql in measures)}
            from matched group by file_row_number
        )
        select experiment_id, profile_id, variant, assigned_at, tenure_days,
            {", ".join(f"coalesce({name}, 0) as {name}" for name, _ in measures)}
        from ledger left join activity using (file_row_number);
    """)
    moments = []
    for name in AGGREGATES:
        terms = [name, f"pre_{name}", "tenure_days"]
        moments += [f"avg({name}) as {name}", f"avg(pre_{name})"]
        moments += [f"covar_samp({a}, {b})" for i, a in enumerate(terms) for b in terms[: i + 1]]
    connection.execute(f"""
        create or replace table moments as
        select experiment_id, variant, count(*) as n, avg(tenure_days), {", ".join(moments)}
        from experiment_profiles group by all
    """)
    connection.close()


if __name__ == "__main__":
    analyse()
