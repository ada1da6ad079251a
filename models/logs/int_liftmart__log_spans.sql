with logs as (
    select * from {{ ref('stg_liftmart__logs') }}
),

volume as (
    select
        *,
        max(last_ingested_at) over (partition by log_name) as latest_arrival
    from {{ ref('int_liftmart__log_volume') }}
),

extents as (
    select
        log_name,
        min(first_event_at) as first_event_at,
        max(last_event_at) as last_event_at,
        count(delay_hours) > 0 as has_arrival_times,
        -- Many tools store a date as midnight, which no real clock hits a hundred times running.
        sum(n_written_with_clock) = 0 or (
            sum(n_events) >= 100
            and count(
                case
                    when last_event_at > first_event_at then 1
                    when {{ liftmart.utc_to_local('first_event_at') }} > {{ liftmart.local_day('first_event_at') }}
                        then 1
                end
            ) = 0
        ) as is_date_only
    from volume
    group by log_name
),

-- Only recent arrivals count, so that an old backfill does not hold results up for good.
recent_delays as (
    select
        log_name,
        delay_hours,
        sum(n_events) over (partition by log_name order by delay_hours) as n_no_later,
        sum(n_events) over (partition by log_name) as n_recent
    from volume
    where
        delay_hours is not null
        and last_ingested_at > {{ liftmart.add_seconds('latest_arrival', -14 * 86400) }}
),

usual_delays as (
    select
        log_name,
        greatest(min(delay_hours), 0) * 3600 as lateness_seconds
    from recent_delays
    where n_no_later >= 0.999 * n_recent
    group by log_name
),

spans as (
    select
        logs.log_name,
        logs.as_of,
        logs.complete_until as stated_until,
        extents.first_event_at,
        extents.last_event_at,
        extents.has_arrival_times,
        coalesce(extents.is_date_only, false) as is_date_only,
        coalesce(logs.complete_from, extents.first_event_at) as complete_from,
        coalesce(logs.lateness_seconds, usual_delays.lateness_seconds, 86400) as lateness_seconds
    from logs
    left join extents on logs.log_name = extents.log_name
    left join usual_delays on logs.log_name = usual_delays.log_name
)

select
    log_name,
    first_event_at,
    last_event_at,
    is_date_only,
    lateness_seconds,
    complete_from,
    case
        when stated_until is null then {{ liftmart.add_seconds('last_event_at', '-lateness_seconds') }}
        -- as_of hides events that were still on their way, whatever was stated.
        when has_arrival_times then least(stated_until, {{ liftmart.add_seconds('as_of', '-lateness_seconds') }})
        else least(stated_until, as_of)
    end as complete_until
from spans
