{{ config(liftmart.storage('table')) }}

{% set appended = liftmart.literals(liftmart.appended_logs() + ['']) %}
{% set keyed %}
    select event_key, occurred_at
    from ({{ liftmart.select_events() }}) as events
    where event_key is not null and is_visible
{% endset %}

select
    event_key,
    {{ liftmart.timestamp_of('1000-01-01 00:00Z') }} as earliest_at
from ({{ liftmart.repeated_keys(keyed ~ ' and log_name not in (' ~ appended ~ ')', 'event_key') }}) as repeated

{% if liftmart.appended_logs() %}
    union all

    -- Where a log only gained files, any new repeat has a copy in them.
    select
        event_key,
        min(coalesce(occurred_at, {{ liftmart.timestamp_of('1000-01-01 00:00Z') }})) as earliest_at
    from ({{ keyed }} and log_name in ({{ appended }})) as keyed
    where event_key in (
        select new_events.event_key from ({{ liftmart.select_events(is_new=true) }}) as new_events
        where new_events.log_name in ({{ appended }})
    )
    group by event_key
    having count(*) > 1
{% endif %}

-- An event whose first copy lies before what is read is still a repeat.
{{ liftmart.union_unread_rows('int_liftmart__repeated_events', 'occurred_at', 'event_key, occurred_at') }}
