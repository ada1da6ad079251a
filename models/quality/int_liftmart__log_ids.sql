{{ config(liftmart.storage('state')) }}

{% set partitioned, earlier = liftmart.partitioned_logs(), liftmart.previous('int_liftmart__log_ids') %}
{% set others = liftmart.setting('logs', {}) | reject('in', partitioned) | list %}
{% set appended = liftmart.literals(liftmart.appended_logs() + ['']) %}
{% set in_reach = others | reject('in', liftmart.appended_logs()) | list %}
{% set to_build, no_time = ref('int_liftmart__experiments_to_build'), liftmart.timestamp_of(none) %}
{% set reach = liftmart.time_range('reach_from', 'reach_until', to_build) if in_reach else {'since': no_time, 'until': no_time} %}

-- depends_on: {{ ref('int_liftmart__repeated_events') }}
with ids as (
    -- These are in order of profile, which makes them much quicker to count.
    select log_name, profile_id, n_rows, first_event_at, last_event_at
    from (
        select log_number, profile_id, count(*) as n_rows, min(occurred_at) as first_event_at, max(occurred_at) as last_event_at
        from {{ ref('int_liftmart__events_in_reach') }}
        where {{ 'true' if in_reach else 'false' }}
        group by log_number, profile_id
    ) as in_reach
    inner join {{ ref('cfg_liftmart__logs') }} using (log_number)
    where log_name in ({{ liftmart.literals(in_reach + ['']) }})

    union all

    select log_name, profile_id, 1 as n_rows, occurred_at as first_event_at, occurred_at as last_event_at
    from ({{ liftmart.select_events(is_new=true, logs=others) }}) as events
    where is_visible and (log_name in ({{ appended }}) or occurred_at not between {{ reach.since }} and {{ reach.until }})

    {% if liftmart.appended_logs() %}
        union all
        select log_name, profile_id, n_rows, first_event_at, last_event_at
        from {{ earlier }}
        where log_name in ({{ appended }})
    {% endif %}
)

select
    log_name,
    profile_id,
    cast(sum(n_rows) as bigint) as n_rows,
    min(first_event_at) as first_event_at,
    max(last_event_at) as last_event_at,
    cast(0 as bigint) as n_settled_rows,
    {{ no_time }} as settled_until
from ids
where profile_id is not null
group by log_name, profile_id

{% if partitioned %}
    {% set stored %}
        {% if liftmart.partly_read_logs() %}
            select * from {{ earlier }} where log_name in ({{ liftmart.literals(liftmart.partly_read_logs()) }})
        {% else %}
            {{ liftmart.select_rows({
                'log_name': 'text', 'profile_id': 'text', 'first_event_at': 'timestamp', 'last_event_at': 'timestamp',
                'n_settled_rows': 'integer', 'settled_until': 'timestamp',
            }) }}
        {% endif %}
    {% endset %}
    union all

    -- Rows before settled_until are counted once and carried on, and later ones are counted in each run.
    -- A late row from before that time still makes its id known.
    select
        log_name,
        profile_id,
        cast(greatest(sum(n_rows), sum(n_read)) as bigint),
        min(first_event_at),
        max(last_event_at),
        cast(greatest(sum(n_rows * is_settled), sum(n_read * is_settled)) as bigint),
        max(settled_until)
    from (
        select
            log_name,
            profile_id,
            case when occurred_at < counted_until then 0 else 1 end as n_rows,
            1 as n_read,
            case when occurred_at < {{ liftmart.scan_time('settled_until') }} then 1 else 0 end as is_settled,
            occurred_at as first_event_at,
            occurred_at as last_event_at,
            {{ liftmart.scan_time('settled_until') }} as settled_until
        from ({{ liftmart.select_distinct_events(logs=partitioned) }}) as events
        left join (select log_name, max(settled_until) as counted_until from ({{ stored }}) as carried group by log_name) as marks
            using (log_name)
        where profile_id is not null and occurred_at is not null

        union all

        select log_name, profile_id, n_settled_rows, 0, 1, first_event_at, last_event_at, {{ liftmart.scan_time('settled_until') }}
        from ({{ stored }}) as carried
        where n_settled_rows > 0
    ) as counted
    group by log_name, profile_id
{% endif %}
