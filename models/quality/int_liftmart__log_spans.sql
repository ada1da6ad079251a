{{ config(liftmart.storage('table', tags='liftmart_logs')) }}

{% set stalls_at = liftmart.add_seconds('complete_until', 'greatest(lateness_seconds, 86400) + 3 * 86400') %}

with volume as (
    select
        *,
        {{ liftmart.to_epoch('first_event_at') }} as first_microsecond,
        {{ liftmart.to_epoch('last_event_at') }} as last_microsecond,
        {{ liftmart.to_epoch(liftmart.in_log_zone(liftmart.utc_to_local, 'first_event_at')) }} as first_local_microsecond
    from {{ ref('int_liftmart__log_volume') }}
),

extents as (
    select
        log_name,
        min(first_event_at) as first_event_at,
        max(last_event_at) as last_event_at,
        count(delay_hours) > 0 as has_arrival_times,
        mod(min(first_microsecond), 3600000000) as past_the_hour,
        -- Many tools store a date as midnight, which no real clock hits a hundred times running.
        sum(n_written_with_clock) = 0 or (
            sum(n_events) >= 100
            and count(case when last_event_at > first_event_at then 1 end) = 0
            and max(mod(first_local_microsecond, 86400000000)) = 0
        ) as is_date_only,
        -- Each hour's first and last events are sample enough of how finely times are written.
        case
            when
                sum(n_events) >= 100
                and count(case when last_event_at > first_event_at then 1 end) = 0
                and max(mod(first_microsecond, 900000000)) = 0
                and count(distinct mod(first_microsecond, 3600000000)) = 1
                and count(distinct mod(first_microsecond, 86400000000)) >= 6
                then 3600
            when sum(n_events) >= 100 and avg(case when mod(last_microsecond, 60000000) = 0 then 1.0 else 0.0 end) > 0.9
                then 60
            when avg(case when mod(last_microsecond, 1000000) = 0 then 1.0 else 0.0 end) > 0.1 then 1
        end as resolution_seconds
    from volume
    group by log_name
),

expiries as (
    select
        log_name,
        min(occurred_hour) as expired_from,
        {{ liftmart.add_seconds('max(occurred_hour)', 3600) }} as expired_until
    from {{ ref('int_liftmart__expired_hours') }}
    group by log_name
),

spans as (
    select
        logs.log_name,
        logs.log_number,
        logs.complete_until as stated_until,
        extents.first_event_at,
        extents.last_event_at,
        extents.has_arrival_times,
        expiries.expired_from,
        expiries.expired_until,
        {{ liftmart.as_of() }} as as_of,
        coalesce(extents.is_date_only, false) as is_date_only,
        cast(coalesce(extents.resolution_seconds, 0) as bigint) as resolution_seconds,
        case when extents.resolution_seconds = 3600 then extents.past_the_hour else 0 end as tick_offset,
        coalesce(logs.complete_from, extents.first_event_at) as complete_from,
        coalesce(logs.lateness_seconds, measured.lateness_seconds, 86400) as lateness_seconds
    from {{ ref('cfg_liftmart__logs') }} as logs
    left join extents on logs.log_name = extents.log_name
    left join expiries on logs.log_name = expiries.log_name
    left join {{ ref('int_liftmart__log_lateness') }} as measured on logs.log_name = measured.log_name
),

completed as (
    select
        *,
        case
            when stated_until is null then {{ liftmart.add_seconds('last_event_at', '-lateness_seconds') }}
            -- as_of hides events that were still on their way, whatever was stated.
            when has_arrival_times then least(stated_until, {{ liftmart.add_seconds('as_of', '-lateness_seconds') }})
            else least(stated_until, as_of)
        end as complete_until,
        {{ liftmart.add_seconds('last_event_at', 'greatest(lateness_seconds, 86400)') }} as silent_from
    from spans
)

select
    log_name,
    log_number,
    first_event_at,
    last_event_at,
    is_date_only,
    resolution_seconds,
    tick_offset,
    lateness_seconds,
    expired_from,
    case when expired_until > complete_from then expired_until else complete_from end as complete_from,
    complete_until,
    -- Early results read on past the complete span, for as long as the log still shows life.
    case when complete_until > silent_from then complete_until when silent_from > as_of then as_of else silent_from end as seen_until,
    {{ stalls_at }} as stalls_at,
    coalesce(as_of > {{ stalls_at }}, false) as has_stalled
from completed
