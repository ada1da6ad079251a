{{ config(liftmart.storage('step')) }}

with arrivals as (
    select
        log_name,
        delay_hours,
        n_events,
        cast(last_ingested_at as date) as arrived_on,
        {{ liftmart.seconds_between('last_ingested_at', 'max(last_ingested_at) over (partition by log_name)') }}
        / 86400 as days_ago
    from {{ ref('int_liftmart__log_volume') }}
    where delay_hours is not null
),

-- Only recent arrivals count, so that an old backfill does not hold results up for good.
pooled as (
    select
        log_name,
        min(delay_hours) as delay_hours
    from (
        select
            log_name,
            delay_hours,
            sum(n_events) over (partition by log_name order by delay_hours) as n_no_later,
            sum(n_events) over (partition by log_name) as n_arrived
        from arrivals
        where days_ago < 14
    ) as ranked
    where n_no_later >= 0.999 * n_arrived
    group by log_name
),

daily as (
    select
        log_name,
        min(delay_hours) as delay_hours,
        row_number() over (partition by log_name order by min(delay_hours) desc) as place,
        count(*) over (partition by log_name) as n_days
    from (
        select
            log_name,
            arrived_on,
            delay_hours,
            sum(n_events) over (partition by log_name, arrived_on order by delay_hours) as n_no_later,
            sum(n_events) over (partition by log_name, arrived_on) as n_arrived
        from arrivals
        where days_ago < 28
    ) as ranked
    where n_no_later >= 0.999 * n_arrived
    group by log_name, arrived_on
)

-- A delay is usual only if it is seen on three days. One or two are a backfill.
select
    pooled.log_name,
    greatest(least(min(pooled.delay_hours), min(daily.delay_hours)), 0) * 3600 as lateness_seconds
from pooled
inner join daily on pooled.log_name = daily.log_name
where daily.place <= 3 and 2 * daily.place <= daily.n_days + 1
group by pooled.log_name
