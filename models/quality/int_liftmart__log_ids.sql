{{ config(liftmart.storage('state')) }}

{% set reach = liftmart.time_range('reach_from', 'reach_until', ref('int_liftmart__experiments_to_build')) %}
{% set appended = liftmart.literals(liftmart.appended_logs() + ['']) %}

with ids as (
    -- These are in order of profile, which makes them much quicker to count.
    select log_name, profile_id, n_rows, first_event_at, last_event_at
    from (
        select log_number, profile_id, count(*) as n_rows, min(occurred_at) as first_event_at, max(occurred_at) as last_event_at
        from {{ ref('int_liftmart__events_in_reach') }}
        group by log_number, profile_id
    ) as in_reach
    inner join {{ ref('cfg_liftmart__logs') }} using (log_number)
    where log_name not in ({{ appended }}) and {{ 'false' if liftmart.are_all_appended() else 'true' }}

    union all

    select log_name, profile_id, 1 as n_rows, occurred_at as first_event_at, occurred_at as last_event_at
    from ({{ liftmart.select_events(is_new=true) }}) as events
    where is_visible and (log_name in ({{ appended }}) or occurred_at not between {{ reach.since }} and {{ reach.until }})

    {{ liftmart.union_earlier_rows('int_liftmart__log_ids') }}
)

select
    log_name,
    profile_id,
    cast(sum(n_rows) as bigint) as n_rows,
    min(first_event_at) as first_event_at,
    max(last_event_at) as last_event_at
from ids
where profile_id is not null
group by log_name, profile_id
