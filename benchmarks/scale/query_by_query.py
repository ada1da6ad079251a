"""A query for each metric and experiment, then tea-tasting with CUPED. Repeats are removed once."""

import duckdb
import tea_tasting

from benchmarks.scale.by_hand import AGGREGATES


def analyse() -> None:
    connection = duckdb.connect()
    connection.execute("""
        create table events as select distinct on (event_id) * from 'views/*.parquet';
        create table ledger as from 'ledger.parquet';
    """)
    for (experiment,) in connection.sql("select distinct experiment_id from ledger").fetchall():
        for name, sql in AGGREGATES.items():
            rows = connection.sql(f"""
                with cohort as (from ledger where experiment_id = '{experiment}'),
                matched as (
                    select profile_id, epoch_us(occurred_at) - epoch_us(assigned_at) as lag,
                        seconds, genre = 'anime' as is_anime, series_id
                    from events join cohort using (profile_id)
                    where occurred_at >= assigned_at - interval 7 day and occurred_at < assigned_at + interval 7 day
                ), activity as (
                    select profile_id, {sql.format("lag >= 0")} as y, {sql.format("lag < 0")} as x
                    from matched group by profile_id
                )
                select variant, coalesce(y, 0)::double as y, coalesce(x, 0)::double as x
                from cohort left join activity using (profile_id)
            """).pl()
            test = tea_tasting.Experiment({name: tea_tasting.Mean("y", covariate="x")})
            print(experiment, name, test.analyze(rows, control="a")[name])


if __name__ == "__main__":
    analyse()
