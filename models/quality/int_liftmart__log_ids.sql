{{ config(liftmart.storage('state')) }}

{% set reach = liftmart.time_range('reach_from', 'reach_until', ref('int_liftmart__experiments_to_build')) %}
{% set appended = liftmart.literals(liftmart.appended_logs() + ['']) %}

with events as (
    -- These are in order of profile, which makes them much quicker to count.
    select log_name, profile_id, occurred_at
    from {{ ref('int_liftmart__events_in_reach') }}
    where log_name not in ({{ appended }})

    union all

    select log_name, profile_id, occurred_at
    from ({{ liftmart.select_events(is_new=true) }}) as events
    where is_visible and (log_name in ({{ appended }}) or occurred_at not between {{ reach.since }} and {{ reach.until }})
)

select
    log_name,
    profile_id,
    cast(sum(n_rows) as bigint) as n_rows,
    min(first_event_at) as first_event_at,
    max(last_event_at) as last_event_at
from (
    select log_name, profile_id, 1 as n_rows, occurred_at as first_event_at, occurred_at as last_event_at
    from events
    {{ liftmart.union_earlier_rows('int_liftmart__log_ids') }}
) as ids
where profile_id is not null
group by log_name, profile_id
