{{ config(liftmart.storage('state')) }}

{% set keys = ref('int_liftmart__repeated_keys') %}
{% set since = liftmart.time_range('earliest_at', 'earliest_at', keys).since if liftmart.appended_logs() else none %}
{% set columns = (
    ['log_name', 'log_number', 'event_key', 'event_id', 'profile_id', 'occurred_at', 'ingested_at', 'is_written_as_date']
    + liftmart.group_columns() + liftmart.input_columns()
) | join(', ') %}

with copies as (
    select {{ columns }}
    from ({{ liftmart.select_events(since=since, keys=keys) }}) as events
    where is_visible and event_key is not null

    {{ liftmart.union_unread_rows('int_liftmart__repeated_events', 'occurred_at', columns) }}
)

-- Two ids may share a key by chance. Each is then the first copy of its own id, so both count.
select
    copies.*,
    row_number() over (partition by log_name, event_id order by occurred_at nulls last, ingested_at nulls last) as copy_number,
    {{ liftmart.seconds_between('min(occurred_at) over (partition by log_name, event_id)', 'occurred_at') }} as seconds_after_first,
    dense_rank() over (
        partition by log_name, event_id
        order by
            {% for input in liftmart.inputs() %}
                {{ input.sql }},
            {% endfor %}
            profile_id
    ) as version_number
from copies

{{ liftmart.union_earlier_rows('int_liftmart__repeated_events') }}
{% if liftmart.appended_logs() %}
    and not exists (
        select 1 from {{ keys }} as repeated
        where repeated.event_key = earlier.event_key
    )
{% endif %}
