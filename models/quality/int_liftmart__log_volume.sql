with events as (
    select
        *,
        {{ dbt.date_trunc('hour', 'occurred_at') }} as occurred_hour,
        ceil({{ liftmart.seconds_between('occurred_at', 'ingested_at') }} / 3600) as delay_hours
    from {{ ref('int_liftmart__events') }}
    where occurred_at is not null
)

select
    log_name,
    {% for group in liftmart.group_columns() %}
        {{ group }},
    {% endfor %}
    occurred_hour,
    delay_hours,
    count(*) as n_events,
    count(case when is_written_as_date then 1 end) as n_written_as_date,
    min(occurred_at) as first_event_at,
    max(occurred_at) as last_event_at,
    max(ingested_at) as last_ingested_at
from events
group by {{ (['log_name'] + liftmart.group_columns() + ['occurred_hour', 'delay_hours']) | join(', ') }}
